//! A whole program as a user would write it: a derived type, a helper, iterators, shared memory, a barrier,
//! atomics and a fault, on the selected device.

use gpu_runtime::prelude::*;

const LONGEST: usize = 16;

/// Where a word is in the text.
#[derive(Clone, Copy, DeviceCopy)]
#[repr(C)]
struct Word {
    start: u32,
    len: u16,
}

#[device]
impl Word {
    fn of<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.start as usize..][..usize::from(self.len)]
    }
}

/// Counts the words by how many letters they have.
#[kernel]
fn count_lengths(text: &[u8], words: &[Word], counts: &mut [u32]) {
    let in_block = shared::<[u32; LONGEST]>();
    let thread = thread_idx().x;
    if let Some(count) = in_block.get_mut(thread) {
        *count = 0;
    }
    sync_threads();
    if let Some(word) = words.get(global_id().x) {
        let letters = word.of(text).iter().filter(|byte| matches!(byte, b'a'..=b'z')).count();
        atomic_add(&mut in_block[letters], 1);
    }
    sync_threads();
    if thread < LONGEST {
        atomic_add(&mut counts[thread], in_block[thread]);
    }
}

fn main() -> gpu_runtime::Result<()> {
    let device = Device::best()?;
    let text = "one function, on every device; a wrong index is an error! ".repeat(37);
    let (mut words, mut expected) = (Vec::new(), [0; LONGEST]);
    for word in text.split_whitespace() {
        words.push(Word {
            start: (word.as_ptr().addr() - text.as_ptr().addr()) as u32,
            len: word.len() as u16,
        });
        expected[word.bytes().filter(u8::is_ascii_lowercase).count()] += 1;
    }
    let (on_device, grid) = (device.upload(text.as_bytes())?, Grid::cover(words.len(), 64));

    // One thread faults while the rest of its block goes on to the barrier.
    let mut stray = words.clone();
    stray[70].start = 1 << 20;
    let fault =
        count_lengths(&on_device, &stray, &mut [0; LONGEST]).launch(&device, grid).unwrap_err().to_string();
    assert!(fault.contains("word_lengths.rs:19") && fault.contains("range start index 1048576"), "{fault}");

    let mut counts = [0; LONGEST];
    count_lengths(&on_device, &words, &mut counts).launch(&device, grid)?;
    assert_eq!(counts, expected);
    println!("all correct on {device}");
    Ok(())
}
