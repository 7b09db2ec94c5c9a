//! Which threads of a block are active, and where the others wait.

use gpu_compiler::ir::Label;

use super::column::Operand;

/// All lanes in one list, the active ones first. A region only reorders those that entered it, so they stay first.
#[derive(Default)]
pub struct Lanes {
    order: Vec<usize>,
    active: usize,
    /// For each lane that is not active, the region at whose end it waits.
    waits_for: Vec<Label>,
    /// Whether `order` is still 0, 1, 2 and so on.
    is_in_order: bool,
}

impl Lanes {
    pub fn start(&mut self, threads: usize) {
        if !self.is_in_order || self.order.len() != threads {
            self.order.clear();
            self.order.extend(0..threads);
            self.waits_for.resize(threads, Label(0));
        }
        (self.active, self.is_in_order) = (threads, true);
    }

    pub fn active(&self) -> &[usize] {
        &self.order[..self.active]
    }

    pub fn sort(&mut self) {
        self.order[..self.active].sort_unstable();
    }

    /// Sends the active lanes to the end of a region, but for those that pass a test.
    pub fn exit(&mut self, label: Label, unless: Option<Operand<'_>>) {
        let stays = unless.unwrap_or(Operand { words: &[0], mask: 0 });
        if stays.is_uniform() && stays.words[0] != 0 {
            return;
        }
        let (order, waits_for) = (&mut self.order[..], &mut self.waits_for[..]);
        let (mut kept, mut index, active) = (0, 0, self.active);
        while index < active {
            let lane = order[index];
            if word!(stays, lane) == 0 {
                waits_for[lane] = label;
            } else {
                if kept != index {
                    (order[index], order[kept], self.is_in_order) = (order[kept], lane, false);
                }
                kept += 1;
            }
            index += 1;
        }
        self.active = kept;
    }

    /// Adds the lanes that wait for a region, of the first `entered`, to the active ones.
    pub fn wake(&mut self, label: Label, entered: usize) {
        let (order, waits_for) = (&mut self.order[..], &self.waits_for[..]);
        let (mut active, mut index) = (self.active, self.active);
        while index < entered {
            let lane = order[index];
            if waits_for[lane].0 == label.0 {
                if active != index {
                    (order[index], order[active], self.is_in_order) = (order[active], lane, false);
                }
                active += 1;
            }
            index += 1;
        }
        self.active = active;
    }
}
