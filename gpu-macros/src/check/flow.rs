//! What is known at one point of a body, and how that combines where paths meet.

use proc_macro2::Span;

use super::dependence::{Cause, Dependence};

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub value: Dependence,
    /// Tells the assignment that gave the value from all others.
    pub assignment: usize,
}

/// A `return`, `?`, `break` or `continue`.
#[derive(Clone, Copy)]
pub struct Exit {
    pub keyword: &'static str,
    pub span: Span,
    /// The position of what it leaves among the open targets, of which the function is the first.
    pub target: usize,
}

#[derive(Clone, Copy, Default)]
pub enum Reach {
    Live,
    /// Every thread that came this way has taken the exit.
    Left(Exit),
    /// No thread comes this way, or none without a panic, which ends the whole kernel.
    #[default]
    Never,
}

#[derive(Clone, Default)]
pub struct State {
    pub reach: Reach,
    /// In the order of declaration.
    pub variables: Vec<Variable>,
    /// The exits that some threads have taken, and others not.
    pub partial_exits: Vec<(Exit, Cause)>,
}

impl State {
    pub fn is_live(&self) -> bool {
        matches!(self.reach, Reach::Live)
    }

    pub fn variable(&mut self, name: &str) -> Option<&mut Variable> {
        self.variables.iter_mut().rfind(|variable| variable.name == name)
    }

    /// The state after two branches, between which threads are split if there is a cause.
    pub fn join(mut self, other: Self, split: Option<Cause>) -> Self {
        let leaves = split.filter(|cause| !cause.is_gated);
        match (self.reach, other.reach) {
            (Reach::Live, Reach::Live) => {}
            (Reach::Live, Reach::Left(exit)) => {
                self.partial_exits.extend(leaves.map(|cause| (exit, cause)));
                return self;
            }
            (Reach::Left(a), Reach::Left(b)) => return if a.target >= b.target { self } else { other },
            (_, Reach::Never) => return self,
            _ => return other.join(self, split),
        }
        self.variables.truncate(other.variables.len());
        for (own, other) in self.variables.iter_mut().zip(&other.variables) {
            own.value = match leaves {
                Some(_) if own.assignment != other.assignment => Dependence::derived(leaves),
                _ => own.value.meet(&other.value),
            };
            own.assignment = own.assignment.max(other.assignment);
        }
        if leaves.is_some() {
            self.add_exits(&other);
        } else {
            self.partial_exits.retain(|(exit, _)| other.has_left(exit.target));
        }
        self
    }

    fn has_left(&self, target: usize) -> bool {
        self.partial_exits.iter().any(|(exit, _)| exit.target == target)
    }

    /// Says whether `other` had any that are new.
    pub fn add_exits(&mut self, other: &Self) -> bool {
        let known = self.partial_exits.len();
        for &(exit, cause) in other.partial_exits.iter().filter(|_| other.is_live()) {
            if !self.has_left(exit.target) {
                self.partial_exits.push((exit, cause));
            }
        }
        self.partial_exits.len() > known
    }

    /// Keeps of each variable what also holds in `other`, and says whether anything was lost.
    pub fn weaken(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (own, other) in self.variables.iter_mut().zip(&other.variables).filter(|_| other.is_live()) {
            let value = own.value.meet(&other.value);
            changed |= value != own.value;
            own.value = value;
        }
        changed
    }
}
