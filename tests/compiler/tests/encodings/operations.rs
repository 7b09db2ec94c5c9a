//! Every operation of the vector IR, on every type and class that it is defined for.

use gpu_compiler::{
    back::cpu::{
        isa::InstructionSet,
        vir::{
            Class::{self, Mask, Scalar, Vector},
            Inst, Mode,
            Opcode::{self, *},
            Operands, Reg,
        },
    },
    scalar::{
        Op::*,
        Type::{self, *},
    },
};

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Operation,
    /// As a test that jumps if it comes out so.
    Branch(bool),
    /// Only the class counts. The operand goes to the result's register, or to this place in the frame.
    Copy(Option<i32>),
}

pub struct Operation {
    pub name: String,
    /// The type, where one matters.
    pub suffix: String,
    pub used: Use,
    /// An access has no index, and a mode to be filled in.
    pub inst: Inst,
    pub access: Option<fn(Mode) -> Opcode>,
    pub result: Option<Class>,
    pub operands: Operands<Class>,
}

const PLAIN: Mode = Mode { scale: 1, offset: 0 };

#[derive(Default)]
struct List(Vec<Operation>);

impl List {
    fn push(
        &mut self,
        opcode: Opcode,
        types: &[Type],
        class: Class,
        operands: Operands<Class>,
    ) -> &mut [Operation] {
        let first = self.0.len();
        for &ty in types {
            let inst =
                Inst { opcode, ty, class, operands: operands.map(|it| it.map(|_| Reg(1))), result: None };
            let shown = inst.to_string();
            let details = match opcode {
                AddScaled(scale) => format!(" by {scale}"),
                Shuffle(picks) => format!(
                    " {}",
                    String::from_iter(picks.map(|pick| pick.map_or('_', |pick| (b'0' + pick) as char)))
                ),
                ShuffleRows(picks) => {
                    format!(" {}", String::from_iter(picks.map(|pick| (b'0' + pick) as char)))
                }
                _ if operands[3] == Some(Mask) => " with a mask".into(),
                _ => String::new(),
            };
            self.0.push(Operation {
                name: format!("{}{details}", shown.split_once('.').unwrap().0),
                suffix: format!(" {}", ty.name()),
                used: Use::Operation,
                inst,
                access: None,
                result: (!matches!(opcode, Store(_) | Prefetch(_) | Fence | Call)).then_some(class),
                operands,
            });
        }
        &mut self.0[first..]
    }

    fn add(&mut self, opcodes: &[Opcode], types: &[Type], class: Class, operands: &[Class]) {
        for &opcode in opcodes {
            self.push(opcode, types, class, std::array::from_fn(|at| operands.get(at).copied()));
        }
    }

    fn access(&mut self, access: fn(Mode) -> Opcode, types: &[Type], class: Class, rest: [Option<Class>; 2]) {
        let indices = matches!(access(PLAIN), Gather(_) | GatherRows(_)).then_some(Vector);
        let added = self.push(access(PLAIN), types, class, [Some(Scalar), indices, rest[0], rest[1]]);
        for operation in added {
            let scale = operation.inst.ty.size() as u8;
            (operation.access, operation.inst.opcode) = (Some(access), access(Mode { scale, ..PLAIN }));
        }
    }

    fn branch(&mut self, opcode: Opcode, types: &[Type], class: Class) {
        for (when, word) in [(true, "if"), (false, "unless")] {
            let operands = [Some(class), (class == Scalar).then_some(class), None, None];
            for operation in self.push(opcode, types, class, operands) {
                (operation.used, operation.result) = (Use::Branch(when), None);
                operation.name = format!("jump to the start {word} {}", operation.name);
            }
        }
    }

    fn copy(&mut self, class: Class, to: Option<i32>) {
        let [copy] = self.push(Fence, &[U64], class, [Some(class), None, None, None]) else { unreachable!() };
        (copy.used, copy.result) = (Use::Copy(to), to.is_none().then_some(class));
        copy.name = format!("copy {class:?}").to_lowercase();
        copy.suffix = to.map_or(String::new(), |offset| format!(" to frame[{offset:#x}]"));
    }
}

/// Those that the instruction set has.
pub fn all(isa: &dyn InstructionSet) -> Vec<Operation> {
    let (words, integers, floats) = ([U64, I64], [U32, I32, U64, I64], [F32, F64]);
    let (widths, unsigned, lanes) = ([U32, U64], [U8, U16, U32, U64], [U32, I32, U64, I64, F32, F64]);
    let (comparisons, bitwise) =
        ([Eq, Ne, Lt, Le, Gt, Ge].map(Compare), [Alu(BitAnd), Alu(BitOr), Alu(BitXor), AndNot]);
    let mut list = List::default();
    for class in [Scalar, Vector, Mask].into_iter().filter(|&class| !isa.registers(class).is_empty()) {
        [None, Some(0x140), Some(0x12340)].into_iter().for_each(|to| list.copy(class, to));
    }
    list.add(&[Fence, Call], &[U64], Scalar, &[]);
    comparisons.into_iter().for_each(|test| list.branch(test, &words, Scalar));
    [Any, All].into_iter().for_each(|test| list.branch(test, &[U32], Mask));

    for (class, types, sizes) in [(Scalar, &words[..], &[U64][..]), (Vector, &integers, &widths)] {
        list.add(&[Add, Sub, Mul, Shl].map(Alu), sizes, class, &[class; 2]);
        list.add(&bitwise, sizes, class, &[class; 2]);
        list.add(&[Shr, Min, Max, MulHigh].map(Alu), types, class, &[class; 2]);
        list.add(&[CountOnes, LeadingZeros, TrailingZeros].map(Alu), sizes, class, &[class]);
        list.add(&[RotateLeft], sizes, class, &[class, Scalar]);
    }
    list.add(&[Add, Sub, Mul].map(Alu), &[U32], Scalar, &[Scalar; 2]);
    list.add(&[Alu(Div), AddScaled(1), AddScaled(8)], &[U64], Scalar, &[Scalar; 2]);
    list.add(&comparisons, &words, Scalar, &[Scalar; 2]);
    list.add(&[Select], &[U64], Scalar, &[Scalar; 3]);
    list.add(&[Wrap], &[U8, I8, U16, I16, U32, I32], Scalar, &[Scalar]);

    list.add(&[Alu(Shl)], &widths, Vector, &[Vector, Scalar]);
    list.add(&[Alu(Shr)], &integers, Vector, &[Vector, Scalar]);
    list.add(&[Add, Sub, Mul, MulHigh, Min, Max].map(Halves), &[U32], Vector, &[Vector; 2]);
    list.add(&[Shl, Shr].map(Halves), &[U32], Vector, &[Vector, Scalar]);
    list.add(&[[0, 1, 0, 1], [3, 2, 1, 0]].map(ShuffleRows), &[U32], Vector, &[Vector; 2]);
    list.add(&[MulHalves], &[U64], Vector, &[Vector; 2]);
    list.add(&[Add, Sub, Mul, Div, Min, Max].map(Alu), &floats, Vector, &[Vector; 2]);
    list.add(&[Lesser, Greater], &floats, Vector, &[Vector; 2]);
    list.add(&[Sqrt, Floor, Ceil, Trunc, Round, RoundTiesEven].map(Alu), &floats, Vector, &[Vector]);
    list.add(&[MulAdd], &floats, Vector, &[Vector; 3]);
    list.add(&comparisons, &lanes, Mask, &[Vector; 2]);
    list.add(&bitwise, &widths, Mask, &[Mask; 2]);
    list.add(&[Select], &widths, Vector, &[Mask, Vector, Vector]);
    list.add(&[Splat], &widths, Vector, &[Scalar]);
    list.add(&[Splat], &[U32], Mask, &[Scalar]);
    list.add(&[First], &widths, Scalar, &[Vector]);
    list.add(&[Bits], &[U32], Scalar, &[Mask]);
    list.add(&[Permute, PermuteBytes], &[U32], Vector, &[Vector; 2]);
    list.add(&[PermutePair], &[U32], Vector, &[Vector; 3]);
    for picks in "0246 1357 0415 2637 0426 1537 0145 2367 1234 2345 3456 _56_ 5140 0127 03__ 7025".split(' ')
    {
        let pick = |lane: usize| picks[lane..][..1].parse().ok();
        list.add(&[Shuffle(std::array::from_fn(pick))], &[U32], Vector, &[Vector; 2]);
    }

    let resizes = [(U32, U64), (I32, I64), (U64, U32)];
    let to_floats =
        lanes.into_iter().flat_map(|from| floats.map(|to| (from, to))).filter(|(from, to)| from != to);
    let to_integers = [(F32, U32), (F32, I32)].into_iter().chain(integers.map(|to| (F64, to)));
    let of_vectors = resizes.into_iter().chain(to_floats).chain(to_integers).map(|pair| (Vector, pair));
    for (class, (from, to)) in resizes.map(|pair| (Mask, pair)).into_iter().chain(of_vectors) {
        for half in 0..=u8::from(to.size() > from.size()) {
            list.add(&[Convert { to, half }], &[from], class, &[class; 2][..from.size().div_ceil(to.size())]);
        }
    }

    list.access(Load, &[U8, I8, U16, I16, U32, I32, U64, I64], Scalar, [None; 2]);
    list.access(Store, &unsigned, Scalar, [Some(Scalar), None]);
    list.access(FetchAdd, &unsigned, Scalar, [Some(Scalar), None]);
    list.access(CompareExchange, &unsigned, Scalar, [Some(Scalar); 2]);
    list.access(Broadcast, &[U32, F32, U64, F64], Vector, [None; 2]);
    for mask in [None, Some(Mask)] {
        list.access(Load, &[U8, I8, U16, I16, U32, I32, F32, U64, I64, F64], Vector, [None, mask]);
        list.access(Store, &unsigned, Vector, [Some(Vector), mask]);
    }
    list.access(Gather, &widths, Vector, [None; 2]);
    list.access(GatherRows, &[U32], Vector, [None; 2]);
    list.access(Prefetch, &[U64], Scalar, [None; 2]);
    list.0.retain(|operation| operation.used != Use::Operation || isa.has(&operation.inst));
    list.0
}
