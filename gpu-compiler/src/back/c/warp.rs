//! Warp operations: CUDA's own, and on OpenCL what `exchange` builds.
//!
//! CUDA's masks always name all 32 lanes, as a warp does not wait for threads that have exited or never were.

use super::{Printer, exchange, expr::Text, type_name};
use crate::{
    analysis::proof::Claim,
    ir::{Shuffle, ValueId, WarpOp},
    scalar::Type,
};

impl Printer<'_> {
    /// Whether a thread that faults ends at once, even if the kernel has barriers. Its warp would otherwise wait
    /// for it at a warp operation, while it waits for them at the next barrier.
    pub(super) fn exits_on_fault(&self) -> bool {
        self.capabilities.early_exit && self.facts.uses_warps
    }

    pub(super) fn warp(&mut self, op: WarpOp, [value, by]: [ValueId; 2], ty: Type) -> Text {
        let [value, by] = [value, by].map(|operand| self.expr(operand));
        let call = match (op, self.capabilities.warp_instructions) {
            (WarpOp::Shuffle(shuffle), _) => {
                let helper = self.shuffle(shuffle, ty);
                self.exchanging(&helper, &format!("{value}, {by}"))
            }
            (WarpOp::Ballot, true) => format!("__ballot_sync(~0u, {value})"),
            (WarpOp::Barrier, true) => "__syncwarp()".into(),
            (WarpOp::IsWhole, true) => {
                return Text(format!("__ballot_sync(~0u, 1) == ~0u >> (31 - {}())", self.last_lane()), false);
            }
            (WarpOp::Ballot, false) => {
                let helper = self.exchange_ballot();
                self.exchanging(&helper, &value)
            }
            (WarpOp::AnyInBlock, _) if self.capabilities.voting_barriers => {
                format!("__syncthreads_or({value})")
            }
            (WarpOp::AnyInBlock, _) => {
                let helper = self.any_in_block();
                self.exchanging(&helper, &value)
            }
            (WarpOp::Barrier, false) => self.spelling.barrier.trim_end_matches(';').into(),
            (WarpOp::IsWhole, false) | (WarpOp::Converged | WarpOp::BlockConverged, _) => {
                unreachable!("predication replaces {op:?}")
            }
        };
        Text(call, true)
    }

    pub(super) fn lockstep(&mut self, op: WarpOp, result: ValueId, operands: [ValueId; 2]) {
        let call = self.warp(op, operands, self.function[result].ty).0;
        let target = self.values.get(&result).filter(|_| op != WarpOp::Barrier);
        self.line(target.map_or_else(|| format!("{call};"), |name| format!("{name} = {call};")));
    }

    /// A call of a helper that on OpenCL needs [`exchange::ARGUMENTS`].
    fn exchanging(&mut self, helper: &str, arguments: &str) -> String {
        self.used.exchange |= !self.capabilities.warp_instructions;
        format!(
            "{helper}({}{arguments})",
            if self.capabilities.warp_instructions { "" } else { exchange::ARGUMENTS }
        )
    }

    /// The helper that gives the thread's number in its block.
    pub(super) fn rank(&mut self) -> String {
        let ([x, y, z], [width, height, _]) =
            (self.axes(self.spelling.thread), self.axes(self.spelling.block_size));
        self.helper(
            "thread_rank".into(),
            "u32",
            "void",
            &[format!("return ({z} * {height} + {y}) * {width} + {x};")],
        )
    }

    /// The helper that gives the highest lane of the warp that is a thread.
    pub(super) fn last_lane(&mut self) -> String {
        if self.variant.proof.has(Claim::FullWarps) {
            return self.helper("last_lane".into(), "u32", "void", &["return 31u;".into()]);
        }
        let (threads, rank) = (self.axes(self.spelling.block_size).join(" * "), self.rank());
        let body = [
            format!("const u32 last = {threads} - 1u - ({rank}() & ~31u);"),
            "return last < 31u ? last : 31u;".into(),
        ];
        self.helper("last_lane".into(), "u32", "void", &body)
    }

    fn axes(&self, pattern: &str) -> [String; 3] {
        self.spelling.axes.map(|axis| pattern.replace("{}", axis))
    }

    /// Every type goes as words of 32 bits.
    fn shuffle(&mut self, shuffle: Shuffle, ty: Type) -> String {
        let (name, helper) = (type_name(ty), format!("shuffle_{shuffle:?}_{}", type_name(ty)).to_lowercase());
        let body = if ty == Type::U32 {
            self.shuffle_word(shuffle)
        } else {
            let word = self.shuffle(shuffle, Type::U32);
            let bits = self.to_bits(ty, "value");
            let mut body =
                vec![format!("const u32 low = {};", self.exchanging(&word, &format!("(u32){bits}, by")))];
            if ty.size() == 8 {
                let high = self.exchanging(&word, &format!("(u32)((u64){bits} >> 32), by"));
                body.push(format!("const u64 high = {high};"));
            }
            let whole = if ty.size() == 8 { "high << 32 | low" } else { "low" };
            body.push(format!("return ({name})({});", self.with_bits(ty, whole)));
            body
        };
        let exchange = if self.capabilities.warp_instructions { "" } else { exchange::PARAMETERS };
        self.helper(helper, name, &format!("{exchange}{name} value, u32 by"), &body)
    }

    fn shuffle_word(&mut self, shuffle: Shuffle) -> Vec<String> {
        let (rank, last) = (self.rank(), self.last_lane());
        let (mode, source) = match shuffle {
            Shuffle::Lane => ("idx", "by"),
            Shuffle::Up => ("up", "lane - by"),
            Shuffle::Down => ("down", "lane + by"),
            Shuffle::Xor => ("bfly", "lane ^ by"),
        };
        let find = [
            format!("const u32 lane = {rank}() & 31u, wanted = {source};"),
            format!("const u32 source = wanted <= {last}() ? wanted : lane;"),
        ];
        if self.capabilities.warp_instructions {
            // The instruction takes the last lane at no cost, but the intrinsics have no way to pass it.
            let limit = if shuffle == Shuffle::Up { "0u".into() } else { format!("{last}()") };
            let native = [
                "#ifdef __CUDA_ARCH__".into(),
                format!(
                    r#"asm volatile("shfl.sync.{mode}.b32 %0, %0, %1, %2, -1;" : "+r"(value) : "r"(by), "r"({limit}));"#
                ),
                "return value;".into(),
                "#else".into(),
            ];
            return [
                &native[..],
                &find,
                &["return __shfl_sync(~0u, value, source);".into(), "#endif".into()],
            ]
            .concat();
        }
        [&find[..], &self.exchange_word()].concat()
    }
}
