//! Proves things about one launch of a kernel, so that its C source need not allow for anything else.
//!
//! A launch's lengths, integer arguments and grid are known before it starts. They give each index a range,
//! which mostly shows that its check cannot fail and that it fits in 32 bits. The variant is made from those
//! *claims* and never from the numbers, so it serves every launch that the same claims hold for.

mod knowledge;
mod launch_inputs;
mod range;
mod survey;
mod walk;

use std::{
    collections::BTreeSet,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

pub(crate) use launch_inputs::threshold;
pub use launch_inputs::{Arguments, LaunchInputs};
pub(crate) use survey::Input;

use self::{range::Range, survey::Survey};
use crate::{
    geometry::Geometry,
    ir::{self, Coordinate, Expr, Function, Stmt, ValueId},
    scalar::{Op, Type},
};

/// No device has a block this long along an axis.
const MAX_BLOCK: i128 = 1 << 24;
/// Nor a grid.
const MAX_GRID: i128 = 1 << 49;

/// One thing that holds for a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Claim {
    /// The check with this note does not fail.
    Passes(usize),
    /// A 64-bit integer fits this 32-bit type.
    Fits(ValueId, Type),
    /// An operation on `i32`s does not overflow.
    Exact(ValueId),
    /// This integer argument, which a thread's position along x is multiplied by, is 1.
    UnitStride(ValueId),
    /// The driver takes the grid in one piece, and all its coordinates fit an `i32`.
    SmallGrid,
    /// The blocks end where the grid does along this axis.
    Flush(usize),
    /// The kernel has warp operations, and each row of a block is whole warps.
    FullWarps,
    /// This parameter's elements start at a multiple of [`Proof::ALIGNMENT`].
    Aligned(usize),
    /// There are very many streaming blocks, of this width, and [`Proof::BUNDLE`] of them may run as one. A thread
    /// then has the loads of several under way, which it takes to use all of a GPU's bandwidth.
    Bundled(usize),
    /// The launch is large, and a driver vectorises it for a CPU.
    OnCpu,
}

/// The types that can stand in for `ty`, the better one first, and the numbers that each is used for.
fn holders(ty: Type) -> &'static [(Type, Range)] {
    const MOST: i128 = i32::MAX as i128;
    match ty {
        Type::U64 => const { &[(Type::I32, Range::new(0, MOST)), (Type::U32, Range::of_type(Type::U32))] },
        // Without `i32::MIN`, whose division by -1 overflows.
        Type::I64 => const { &[(Type::I32, Range::new(-MOST, MOST))] },
        _ => &[],
    }
}

/// What holds for some launches of a kernel.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Proof(BTreeSet<Claim>);

impl Proof {
    /// The bytes of the widest access that a GPU has.
    pub const ALIGNMENT: usize = 16;
    /// How many blocks run as one, where they are bundled.
    pub const BUNDLE: usize = 4;

    /// Whether a variant that was made for `other` is right where this holds.
    pub fn implies(&self, other: &Self) -> bool {
        self.0.is_superset(&other.0)
    }

    /// How much it says.
    pub fn claims(&self) -> usize {
        self.0.len()
    }

    /// Only what it says of the kernel's values and checks.
    pub fn without_geometry(mut self) -> Self {
        self.0.retain(|claim| matches!(claim, Claim::Passes(_) | Claim::Fits(..)));
        self
    }

    /// Whether it makes this claim.
    pub fn has(&self, claim: Claim) -> bool {
        self.0.contains(&claim)
    }

    /// Claims of a new value what is claimed of the one that it is a copy of.
    pub fn extend_to(&mut self, old: ValueId, new: ValueId) {
        let claims =
            |value| [Claim::Fits(value, Type::I32), Claim::Fits(value, Type::U32), Claim::Exact(value)];
        for (old, new) in claims(old).into_iter().zip(claims(new)) {
            self.0.extend(self.has(old).then_some(new));
        }
    }

    /// The width of the blocks, if they are bundled.
    pub fn bundled(&self) -> Option<usize> {
        self.0.iter().find_map(|claim| if let &Claim::Bundled(width) = claim { Some(width) } else { None })
    }

    /// The best type for a value.
    pub fn holder(&self, function: &Function, value: ValueId) -> Type {
        let ir::Value { expr, ty, .. } = function[value];
        let fits = |&&(holder, room): &&(Type, Range)| match expr {
            Expr::Const(word) => Range::of_word(word, ty).is_within(room),
            Expr::Coordinate(coordinate, _) => self.coordinate_type(coordinate) == holder,
            _ => self.has(Claim::Fits(value, holder)),
        };
        holders(ty).iter().find(fits).map_or(ty, |&(holder, _)| holder)
    }

    /// The narrowest type that holds a coordinate.
    pub fn coordinate_type(&self, coordinate: Coordinate) -> Type {
        let is_in_block = matches!(coordinate, Coordinate::ThreadIdx | Coordinate::BlockDim);
        if is_in_block || self.has(Claim::SmallGrid) { Type::I32 } else { Type::U64 }
    }
}

/// Makes proofs about one function, as `passes::simplify` left it.
pub struct Prover {
    function: Function,
    survey: Survey,
    /// All that can be claimed about the function's values and checks.
    claims: BTreeSet<Claim>,
    general: OnceLock<Proof>,
    /// Set once a proof has taken too long, since the next ones would too.
    is_hopeless: AtomicBool,
}

impl Prover {
    /// Surveys the function once, for all of its proofs.
    pub fn new(function: Function) -> Self {
        let (survey, mut claims) = (Survey::new(&function), BTreeSet::new());
        let mut add = |value: ValueId| {
            let ir::Value { expr, ty, .. } = function[value];
            claims.extend(holders(ty).iter().map(|&(holder, _)| Claim::Fits(value, holder)));
            let can_overflow = matches!(expr, Expr::Binary(Op::Add | Op::Sub | Op::Mul, ..));
            claims.extend((can_overflow && ty == Type::I32).then_some(Claim::Exact(value)));
        };
        let mut notes = Vec::new();
        survey.inputs.iter().for_each(|&(value, _)| add(value));
        ir::visit(&function.body, &mut |statement| match *statement {
            Stmt::Let(value) if survey.matters(value) => add(value),
            Stmt::Check { note, .. } => notes.push(note),
            _ => {}
        });
        claims.extend(notes.into_iter().map(Claim::Passes));
        let is_hopeless = (!ir::is_shallow(&function.body)).into();
        Self { function, survey, claims, general: OnceLock::new(), is_hopeless }
    }

    /// The function that the claims are about.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// What holds for any launch.
    pub fn general(&self) -> &Proof {
        self.general.get_or_init(|| self.run(None))
    }

    /// What holds for one launch. `has_whole_blocks` says that the kernel runs in no others.
    pub fn prove(&self, launch: &LaunchInputs, has_whole_blocks: bool) -> Proof {
        let mut proof = self.run(Some(launch));
        proof.0.extend(&self.general().0);
        let mut checks = self.claims.iter().filter(|claim| matches!(claim, Claim::Passes(_)));
        let is_streaming = self.survey.is_streaming && checks.all(|&check| proof.has(check));
        proof.0.extend(launch.claims(has_whole_blocks, self.survey.has_warps, is_streaming));
        if launch.is_large() { self.with_unit_strides(proof, launch) } else { proof }
    }

    /// Adds the claims that remove no check, and only make the code faster.
    pub fn with_unit_strides(&self, mut proof: Proof, launch: &LaunchInputs) -> Proof {
        let ones = self.survey.inputs.iter().zip(&launch.inputs).filter(|&(_, &word)| word == 1);
        let strides = ones.map(|(&(value, _), _)| value).filter(|value| self.survey.strides.contains(value));
        proof.0.extend(strides.map(Claim::UnitStride));
        proof
    }

    fn run(&self, launch: Option<&LaunchInputs>) -> Proof {
        let function = &self.function;
        if self.is_hopeless.load(Relaxed) {
            return Proof::default();
        }
        let inputs = self.survey.inputs.iter().enumerate().map(|(index, &(value, _))| {
            let ty = function[value].ty;
            (value, launch.map_or(Range::of_type(ty), |launch| Range::of_word(launch.inputs[index], ty)))
        });
        let coordinates = function.values.iter().enumerate().filter_map(|(index, value)| match value.expr {
            Expr::Coordinate(coordinate, axis) => {
                Some((ValueId(index as u32), coordinate_range(coordinate, axis, launch)))
            }
            _ => None,
        });
        let claims = walk::run(function, &self.survey, self.claims.clone(), inputs.chain(coordinates));
        self.is_hopeless.fetch_or(claims.is_none(), Relaxed);
        Proof(claims.unwrap_or_default())
    }
}

fn coordinate_range(coordinate: Coordinate, axis: usize, launch: Option<&LaunchInputs>) -> Range {
    let (is_index, extent, most): (_, fn(&Geometry) -> [usize; 3], _) = match coordinate {
        Coordinate::ThreadIdx => (true, |geometry| geometry.block, MAX_BLOCK),
        Coordinate::BlockDim => (false, |geometry| geometry.block, MAX_BLOCK),
        Coordinate::BlockIdx => (true, |geometry| geometry.blocks, MAX_GRID),
        Coordinate::GridDim => (false, |geometry| geometry.blocks, MAX_GRID),
        Coordinate::GlobalId => (true, |geometry| geometry.threads, MAX_GRID),
        Coordinate::GlobalSize => (false, |geometry| geometry.threads, MAX_GRID),
    };
    let size =
        launch.map_or(Range::new(1, most), |launch| Range::exactly(extent(&launch.geometry)[axis] as i128));
    if is_index { Range::new(0, size.high - 1) } else { size }
}
