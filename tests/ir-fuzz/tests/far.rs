//! Indices of 2^31 and more, which the fuzzer's arguments are too short for.

#![cfg(unix)]

use gpu_compiler_tests::Argument;
use gpu_cpu::{CompiledJob, HostArgument};
use gpu_ir_fuzz::{Case, Compiler, Setting, instruction_sets};

const THREADS: usize = 77;

/// Copies bytes between two long slices, of which only the elements at the indices exist.
fn copy(start: u32, index: &str) {
    let source = format!(
        "; threads {THREADS} 1 1\n; block 1 1 1\n; lengths 0 0\n; seed 0
        @from = argument 0 global rank 1, size 1 of u8
        @to = argument 1 mutable rank 1, size 1 of u8
        %x: u32 = cast global_id.x
        %first: u32 = add %x, {start}:u32
        %second: u32 = add %x, 5:u32
        %wide_first: u64 = cast %first
        %wide_second: u64 = cast %second
        %difference: u64 = sub %wide_first, %wide_second
        %byte: u8 = read @from[{index}]
        store @to[{index}], %byte"
    );
    let (is_uniform, case) = (index == "%difference", source.parse::<Case>().unwrap());
    let (first, len) = if is_uniform { (start as usize - 5, 1) } else { (start as usize, THREADS) };
    let extents = [first + len, 1, 1];
    let arguments = [(); 2].map(|()| Argument { bytes: Vec::new(), extents });
    for isa in instruction_sets() {
        for is_proven in [false, true] {
            let setting = Setting { isa, is_proven, is_small: false };
            let (code, _) = Compiler::new(&case, &arguments).compile(setting, false);
            let (mut from, mut to) = (Vec::from_iter(1..=len as u8), vec![0; len]);
            let placed = [&mut from, &mut to]
                .map(|bytes| HostArgument { address: bytes.as_mut_ptr().wrapping_sub(first), extents });
            // SAFETY: the code is for this launch and this CPU, and the elements that it uses exist.
            let job = unsafe { CompiledJob::new(&code, case.geometry, &placed) };
            job.run(0..job.units());
            assert_eq!((job.finish().fault, to), (None, from), "{setting:?} from {start}");
        }
    }
}

#[test]
fn an_index_of_32_bits_is_unsigned() {
    for start in [(1 << 31) - 70, 1 << 31, 3 << 30, u32::MAX - THREADS as u32] {
        copy(start, "%wide_first");
        copy(start, "%difference");
    }
}
