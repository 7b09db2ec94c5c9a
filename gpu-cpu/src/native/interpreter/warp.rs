//! Warp operations. A kernel that has one runs in whole blocks, so a lane is its thread's rank.

use gpu_compiler::{
    Message,
    ir::{ValueId, WARP, WarpOp},
    scalar::Word,
};

use super::{Interpreter, Job, Stopped};

/// A bit for each lane of each warp.
type Bits = [u32; Job::MAX_BLOCK_THREADS / WARP];

impl Interpreter<'_> {
    pub(super) fn warp(&mut self, value: ValueId, op: WarpOp, operands: [ValueId; 2]) -> Result<(), Stopped> {
        let (plan, lanes, threads) = (self.plan, self.room.lanes.active(), self.room.columns.width);
        let mut present = Bits::default();
        if lanes.len() != threads {
            for_each!(lanes, |lane| present[lane / WARP] |= 1 << (lane % WARP));
        }
        let is_split = |(warp, bits): (usize, u32)| {
            bits != 0 && bits.count_ones() as usize != WARP.min(threads - warp * WARP)
        };
        if present.into_iter().enumerate().any(is_split) {
            let message = Message::DIVERGENT_WARP;
            self.job.fail(self.function[value].site, message.kind, message.text(&[]));
            return Err(Stopped);
        }
        let operands = operands.map(|operand| plan.column(operand));
        self.room.columns.compute(
            plan.column(value),
            operands,
            lanes,
            true,
            |out, [a, by], lanes| match op {
                WarpOp::Shuffle(shuffle) => for_each!(lanes, |lane| {
                    let (first, seat) = (lane / WARP * WARP, (lane % WARP) as u32);
                    let len = if threads - first < WARP { threads - first } else { WARP };
                    out[lane] = word!(a, first + shuffle.source(seat, word!(by, lane) as u32, len as u32));
                }),
                WarpOp::Ballot => {
                    let mut votes = Bits::default();
                    for_each!(lanes, |lane| votes[lane / WARP] |= (word!(a, lane) as u32) << (lane % WARP));
                    for_each!(lanes, |lane| out[lane] = votes[lane / WARP] as Word);
                }
                WarpOp::Barrier => {}
                _ => unreachable!("only later passes make {op:?}"),
            },
        );
        Ok(())
    }
}
