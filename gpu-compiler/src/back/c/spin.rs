//! Spin loops, in a form that a warp in lock step can get through.
//!
//! There a thread that leaves a loop waits for the rest of its warp to leave it too. A compiler moves code out of a
//! loop if the thread is sure to leave after it, as it is after releasing a lock. So all ways out of a spin loop go
//! through one test of a volatile variable at its end, and what is inside the loop in the source stays there.

use std::collections::HashSet;

use super::Printer;
use crate::ir::{self, Expr, Label, Region, Stmt};

#[derive(Clone, PartialEq)]
pub(super) enum Destination {
    /// The end of a region.
    After(Label),
    /// The C label that a thread goes to once it has faulted.
    Fault(String),
}

/// A spin loop that is being printed.
pub(super) struct Spin {
    label: Label,
    inner: HashSet<Label>,
    /// Where threads go from it. The variable holds one more than an index into these.
    destinations: Vec<Destination>,
}

impl Printer<'_> {
    /// The threads of a loop with a barrier or a warp operation stay together anyway.
    pub(super) fn is_spin_loop(&self, region: &Region) -> bool {
        matches!(region.body.first(), Some(&Stmt::Let(value)) if self.function[value].expr == Expr::Healthy)
            && region.repeats
            && !ir::contains(&region.body, &Stmt::is_barrier)
            && !self.function.has_warp_operations(&region.body)
    }

    pub(super) fn spin_loop(&mut self, region: &Region) {
        let (Label(number), mut inner) = (region.label, HashSet::new());
        ir::visit(&region.body, &mut |statement| {
            if let Stmt::Region(region) = statement {
                inner.insert(region.label);
            }
        });
        self.spins.push(Spin { label: region.label, inner, destinations: Vec::new() });
        self.line(format!("volatile u32 leave{number} = 0;"));
        self.line(format!("while (!leave{number}) {{ {{"));
        self.indented(&region.body);
        self.line(format!("}} next{number}:; }}"));
        let destinations = self.spins.pop().expect("it was pushed above").destinations;
        for (destination, way) in destinations.into_iter().zip(1..) {
            if destination != Destination::After(region.label) {
                let jump = self.go_to(destination);
                self.line(format!("if (leave{number} == {way}u) {jump}"));
            }
        }
    }

    /// The statement that starts a thread on its way, if that leads out of a spin loop.
    pub(super) fn detour(&mut self, destination: Destination) -> Option<String> {
        let spin = self.spins.last_mut()?;
        if matches!(destination, Destination::After(label) if spin.inner.contains(&label)) {
            return None;
        }
        let index = spin.destinations.iter().position(|known| *known == destination).unwrap_or_else(|| {
            spin.destinations.push(destination);
            spin.destinations.len() - 1
        });
        Some(format!("{{ leave{0} = {1}u; goto next{0}; }}", spin.label.0, index + 1))
    }
}
