//! Warp operations on OpenCL, where the whole block comes to each, and words go through local memory.
//!
//! The runtime defines `SUBGROUP_WARPS` for a device whose subgroups can be 32 wide. Which threads form one is up to
//! the driver, so each block first checks that they are its warps, and only then leaves local memory alone.

use super::{Printer, entry::EntryPoint};

/// The most threads in a block of a kernel with warp operations.
const MAX_THREADS: usize = 1024;

/// What every helper here takes. Operations take turns with two words for each thread, so that one needs no barrier
/// between its reads and the writes of the next.
pub const PARAMETERS: &str = "volatile __local u32* exchange, u32* turn, bool in_subgroups, ";
pub const ARGUMENTS: &str = "exchange, turn, in_subgroups, ";

const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);";

/// Goes right before the entry point.
pub const ATTRIBUTE: &str = "#ifdef SUBGROUP_WARPS\n__attribute__((intel_reqd_sub_group_size(32)))\n#endif\n";

fn if_subgroups(line: &str) -> [String; 3] {
    ["#ifdef SUBGROUP_WARPS", line, "#endif"].map(String::from)
}

impl Printer<'_> {
    /// The words of one turn. A vote on a barrier takes just one.
    fn turn_words(&self) -> usize {
        if self.facts.uses_warps { MAX_THREADS } else { 1 }
    }

    fn take_turn(&self) -> String {
        format!("exchange += *turn ^= {}u;", self.turn_words())
    }

    /// Declares the [`ARGUMENTS`].
    pub(super) fn declare_exchange(&mut self, entry: &mut EntryPoint) {
        let words = 2 * self.turn_words();
        entry.shared_bytes += words * size_of::<u32>();
        entry
            .prologue
            .push(format!("__local u32 exchange[{words}]; u32 turn[1] = {{0}}; bool in_subgroups = false;"));
        if self.facts.uses_warps {
            let (rank, any) = (self.rank(), self.any_in_block());
            let is_astray =
                format!("get_sub_group_id() != {rank}() / 32u || get_sub_group_local_id() != {rank}() % 32u");
            entry.prologue.extend(if_subgroups(&format!("in_subgroups = !{any}({ARGUMENTS}{is_astray});")));
        }
    }

    /// The statements that return the `value` of the lane `source`.
    pub(super) fn exchange_word(&mut self) -> Vec<String> {
        let rank = self.rank();
        let local = [
            format!("{} exchange[{rank}()] = value;", self.take_turn()),
            BARRIER.into(),
            format!("return exchange[({rank}() & ~31u) + source];"),
        ];
        [if_subgroups("if (in_subgroups) return intel_sub_group_shuffle(value, source);"), local].concat()
    }

    pub(super) fn exchange_ballot(&mut self) -> String {
        let (rank, last) = (self.rank(), self.last_lane());
        let native = format!("if (in_subgroups) return sub_group_reduce_add((u32)test << {rank}() % 32u);");
        let local = [
            format!("{} exchange[{rank}()] = test;", self.take_turn()),
            BARRIER.into(),
            "u32 bits = 0;".into(),
            format!(
                "for (u32 lane = 0; lane <= {last}(); lane++) bits |= exchange[({rank}() & ~31u) + lane] << lane;"
            ),
            "return bits;".into(),
        ];
        let body = [&if_subgroups(&native)[..], &local].concat();
        self.helper("warp_ballot".into(), "u32", &format!("{PARAMETERS}bool test"), &body)
    }

    pub(super) fn any_in_block(&mut self) -> String {
        let body = [
            &self.take_turn(),
            "exchange[0] = 0;",
            self.spelling.barrier,
            "if (test) exchange[0] = 1;",
            BARRIER,
            "return exchange[0];",
        ];
        self.helper("any_in_block".into(), "bool", &format!("{PARAMETERS}bool test"), &body.map(String::from))
    }
}
