//! Matrix operations, as PTX's `wmma` instructions. Each leaves its results in the thread's array [`RESULTS`].

use std::collections::HashSet;

use super::{Printer, dialect::Space, memory::space, type_name};
use crate::{
    ir::{
        Address, AllocationKind, Expr, FRAGMENT_WORDS, MatrixInput, MatrixOp, MatrixOrder, MatrixRole, TILE,
        ValueId,
    },
    scalar::{Op, Type},
};

pub const RESULTS: &str = "fragment";
/// The most that an instruction asks of a tile's start.
pub const ALIGNMENT: usize = 32;
/// What CUDA asks of a stride, in bytes.
const STRIDE_ALIGNMENT: usize = 16;
/// An instruction computes its rows' offsets in 32 bits.
const MAX_STRIDE: usize = 1 << 24;

impl MatrixInput {
    fn ptx(self, role: MatrixRole) -> &'static str {
        match (self, role) {
            (Self::I8, MatrixRole::C) => "s32",
            (_, MatrixRole::C) => "f32",
            (Self::F16, _) => "f16",
            (Self::I8, _) => "s8",
            (Self::Bf16, _) => "bf16",
            (Self::Tf32, _) => "tf32",
        }
    }

    /// The terms of each sum that one instruction adds.
    fn depth(self) -> usize {
        if self == Self::Tf32 { TILE / 2 } else { TILE }
    }

    /// The first term of each instruction of a product, and the words that it takes of each factor.
    fn steps(self) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
        let word = move |term: usize| term * self.words() / TILE;
        (0..TILE).step_by(self.depth()).map(move |first| (first, word(first)..word(first + self.depth())))
    }

    /// The type in memory.
    fn scalar(self) -> Type {
        match self {
            Self::I8 => Type::I8,
            Self::F16 | Self::Bf16 => Type::U16,
            Self::Tf32 => Type::F32,
        }
    }
}

impl MatrixOrder {
    fn ptx(self) -> &'static str {
        if self == Self::Row { "row" } else { "col" }
    }
}

/// An instruction that sets some words of `d`. Each group of `operands` is a vector of registers.
fn asm(name: &str, results: std::ops::Range<usize>, operands: &[Vec<String>]) -> String {
    let outputs = Vec::from_iter(results.map(|word| format!("\"=r\"(d[{word}])")));
    let mut numbers = 0..;
    let mut vector = |group: &Vec<String>| {
        Vec::from_iter(numbers.by_ref().take(group.len()).map(|number| format!("%{number}"))).join(", ")
    };
    let (list, clobber) = match operands {
        [address, stride] => {
            (format!("{{{}}}, [{}], {}", vector(&outputs), vector(address), vector(stride)), " : \"memory\"")
        }
        _ => {
            let vectors =
                [&outputs].into_iter().chain(operands).map(|group| format!("{{{}}}", vector(group)));
            (Vec::from_iter(vectors).join(", "), "")
        }
    };
    format!(
        "asm volatile(\"{name} {list};\" : {} : {}{clobber});",
        outputs.join(", "),
        operands.concat().join(", ")
    )
}

/// The instructions that load a fragment from the bytes at `at`, with `stride` elements from one line to the next.
fn loads(input: MatrixInput, role: MatrixRole, order: MatrixOrder, space: Space) -> Vec<String> {
    let (matrix, memory) =
        (format!("{role:?}").to_lowercase(), if space == Space::Shared { "shared" } else { "global" });
    let name = format!(
        "wmma.load.{matrix}.sync.aligned.{}.m16n16k{}.{memory}.{}",
        order.ptx(),
        input.depth(),
        input.ptx(role)
    );
    let terms_are_neighbours = (role == MatrixRole::A) == (order == MatrixOrder::Row);
    let load = |(first, words): (usize, _)| {
        let at = match first * input.size() {
            0 => "at".into(),
            bytes if terms_are_neighbours => format!("at + {bytes}"),
            bytes => format!("at + {bytes} * stride"),
        };
        let address = match space {
            Space::Shared => format!("\"r\"((u32)__cvta_generic_to_shared({at}))"),
            _ => format!("\"l\"(__cvta_generic_to_global({at}))"),
        };
        asm(&name, words, &[vec![address], vec!["\"r\"((u32)stride)".into()]])
    };
    if role == MatrixRole::C { vec![load((0, 0..FRAGMENT_WORDS))] } else { input.steps().map(load).collect() }
}

impl Printer<'_> {
    pub(super) fn matrix(&mut self, op: MatrixOp, input: MatrixInput, operands: &[ValueId]) {
        self.used.fragment = true;
        match (op, operands) {
            (MatrixOp::Positions(role, order), _) => {
                let helper = self.positions(input, role, order);
                self.line(format!("{helper}({RESULTS});"));
            }
            (MatrixOp::Load(role, order), &[allocation, offset, stride]) => {
                self.load_tile(input, role, order, Address { allocation, offset }, stride);
            }
            (MatrixOp::Load(..), _) => unreachable!("a load has three operands"),
            (MatrixOp::Multiply(a, b), _) => {
                let words = Vec::from_iter(operands.iter().map(|&word| self.expr(word)));
                let helper = self.multiply(input, a, b);
                self.line(format!("{helper}({RESULTS}, {});", words.join(", ")));
            }
        }
    }

    fn positions(&mut self, input: MatrixInput, role: MatrixRole, order: MatrixOrder) -> String {
        let ty = type_name(if role == MatrixRole::C { Type::U32 } else { input.scalar().unsigned() });
        let table = format!("counting_{ty}");
        if self.helpers.iter().all(|(known, _)| *known != table) {
            let row = |row| String::from_iter((0..TILE).map(|column| format!(" {},", row * TILE + column)));
            let rows = String::from_iter((0..TILE).map(|index| format!("   {}\n", row(index))));
            let text =
                format!("{} __align__({ALIGNMENT}) {ty} {table}[] = {{\n{rows}}};\n", self.spelling.table);
            self.helpers.push((table.clone(), text));
        }
        let mut body =
            vec![format!("const u8* at = (const u8*){table};"), format!("const u32 stride = {TILE};")];
        body.extend(loads(input, role, order, Space::Global));
        self.helper(format!("positions_{role:?}_{order:?}_{input:?}").to_lowercase(), "void", "u32* d", &body)
    }

    fn load_tile(
        &mut self,
        input: MatrixInput,
        role: MatrixRole,
        order: MatrixOrder,
        at: Address,
        stride: ValueId,
    ) {
        let (offset, stride) = (self.operand(at.offset), self.expr(stride));
        let mut text = format!("{RESULTS}[{FRAGMENT_WORDS}] = ");
        let (mut targets, mut otherwise) =
            (self.function.targets(at, input.scalar(), false), "0".to_string());
        let is_chosen = targets.len() > 1;
        targets.retain(|&id| matches!(space(&self.function[id]), Space::Shared | Space::Global));
        for id in targets {
            let (helper, first) = (
                self.loader(input, role, order, space(&self.function[id])),
                self.place(id, "0", input.scalar()),
            );
            self.used.indexed.insert(id);
            self.used.tiled.insert(id);
            let start = format!("(const u8*)&{first} + {offset}");
            // NVRTC 12 seldom finds out by itself that it can drop the test, and the code for other tiles with it.
            let excess = match self.function[id].kind {
                AllocationKind::Shared
                    if self.is_multiple(at.offset, ALIGNMENT as u64, &mut HashSet::new()) =>
                {
                    "0".into()
                }
                AllocationKind::Shared => offset.clone(),
                _ => format!("(u64)({start})"),
            };
            let call = format!("{helper}({RESULTS}, {start}, {excess}, {stride})");
            if is_chosen {
                text += &format!("{} == {}u ? {call} : ", self.operand(at.allocation), id.0);
            } else {
                otherwise = call;
            }
        }
        self.line(format!("{text}{otherwise};"));
    }

    /// Whether sums and products show an integer to be a multiple of a power of two. It is enough that a variable stays one.
    fn is_multiple(&self, value: ValueId, of: u64, assumed: &mut HashSet<(ValueId, u64)>) -> bool {
        let function = self.function;
        if of == 1 || !assumed.insert((value, of)) {
            return true;
        }
        match function[value].expr {
            Expr::Const(word) => word % of == 0,
            Expr::Cast(a) => function[a].ty.is_integer() && self.is_multiple(a, of, assumed),
            Expr::Binary(Op::Add | Op::Sub, a, b)
            | Expr::Exact(Op::Add | Op::Sub, a, b)
            | Expr::Select(_, a, b) => self.is_multiple(a, of, assumed) && self.is_multiple(b, of, assumed),
            Expr::Binary(Op::Mul, a, b) | Expr::Exact(Op::Mul, a, b) => {
                let zeros = function.constant(b).map_or(0, u64::trailing_zeros);
                self.is_multiple(a, of >> zeros.min(of.ilog2()), assumed)
            }
            Expr::Phi => self
                .assignments
                .get(&value)
                .is_some_and(|all| all.iter().all(|&next| self.is_multiple(next, of, assumed))),
            _ => false,
        }
    }

    /// The helper that loads a fragment if the instruction's rules allow it, and returns whether they do. The start is `excess`
    /// bytes past a multiple of [`ALIGNMENT`].
    fn loader(&mut self, input: MatrixInput, role: MatrixRole, order: MatrixOrder, space: Space) -> String {
        // PTX wants a tile to start at a multiple of the size of one instruction's fragment.
        let alignment = (size_of::<u32>() * input.words() * input.depth() / TILE).max(STRIDE_ALIGNMENT);
        let multiple = STRIDE_ALIGNMENT / input.size();
        let mut body = vec![
            format!("if (excess % {alignment} != 0) return false;"),
            format!(
                "if (stride % {multiple} != 0 || stride < {TILE} || stride > {MAX_STRIDE}) return false;"
            ),
        ];
        body.extend(loads(input, role, order, space));
        body.push("return true;".into());
        let memory = if space == Space::Shared { "shared" } else { "global" };
        let name = format!("load_{role:?}_{order:?}_{input:?}_{memory}").to_lowercase();
        self.helper(name, "bool", "u32* d, const u8* at, u64 excess, u64 stride", &body)
    }

    fn multiply(&mut self, input: MatrixInput, a: MatrixOrder, b: MatrixOrder) -> String {
        let (factor, sum) = (input.ptx(MatrixRole::A), input.ptx(MatrixRole::C));
        let factors = if input == MatrixInput::F16 { String::new() } else { format!(".{factor}.{factor}") };
        let name = format!(
            "wmma.mma.sync.aligned.{}.{}.m16n16k{}.{sum}{factors}.{sum}",
            a.ptx(),
            b.ptx(),
            input.depth()
        );
        let convert = if input == MatrixInput::Tf32 {
            let body = [r#"asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(a) : "r"(a));"#.into(), "return a;".into()];
            self.helper("to_tf32".into(), "u32", "u32 a", &body)
        } else {
            String::new()
        };
        let step = |(first, words): (usize, std::ops::Range<usize>)| {
            let [a, b] = ["a", "b"].map(|tile| {
                Vec::from_iter(words.clone().map(|word| match input {
                    MatrixInput::Tf32 => format!("\"r\"({convert}({tile}{word}))"),
                    _ => format!("\"r\"({tile}{word})"),
                }))
            });
            let so_far =
                |word| if first == 0 { format!("\"r\"(c{word})") } else { format!("\"r\"(d[{word}])") };
            asm(&name, 0..FRAGMENT_WORDS, &[a, b, (0..FRAGMENT_WORDS).map(so_far).collect()])
        };
        let body = Vec::from_iter(input.steps().map(step));
        let tiles = [("a", input.words()), ("b", input.words()), ("c", FRAGMENT_WORDS)].into_iter();
        let words = tiles.flat_map(|(tile, count)| (0..count).map(move |word| format!(", u32 {tile}{word}")));
        let helper = format!("multiply_{a:?}_{b:?}_{input:?}").to_lowercase();
        self.helper(helper, "void", &format!("u32* d{}", String::from_iter(words)), &body)
    }
}
