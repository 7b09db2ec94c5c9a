//! A kernel's arguments, copied to where LLVM can see that no store changes them.

use std::mem::MaybeUninit;

use gpu_compiler::{Parameter, Passing, scalar::Word};
use gpu_macros::flatten;

use crate::native::{HostArgument, fiber::Fiber};

/// How many are copied. Any more are read where they are.
const COPIED: usize = 16;

pub struct Arguments {
    arguments: [MaybeUninit<HostArgument>; COPIED],
    /// The bytes of those that are values, and small enough.
    scalars: [MaybeUninit<Word>; COPIED],
}

#[flatten]
impl Arguments {
    pub fn new(parameters: &[Parameter], fiber: &Fiber) -> Self {
        let mut copy =
            Self { arguments: [MaybeUninit::uninit(); COPIED], scalars: [MaybeUninit::uninit(); COPIED] };
        let (arguments, mut index) = (&fiber.job.arguments[..parameters.len()], 0);
        while index < parameters.len().min(COPIED) {
            let (size, argument) = (parameters[index].element.size, arguments[index]);
            copy.arguments[index].write(argument);
            if matches!(parameters[index].passing, Passing::Value) && size <= size_of::<Word>() {
                // SAFETY: the argument is a value of that size.
                unsafe {
                    argument.address.copy_to_nonoverlapping(copy.scalars[index].as_mut_ptr().cast(), size)
                };
            }
            index += 1;
        }
        copy
    }

    pub fn get(&self, index: usize, fiber: &Fiber) -> HostArgument {
        if index < COPIED {
            // SAFETY: the form asks only for parameters that there are.
            unsafe { self.arguments[index].assume_init() }
        } else {
            fiber.job.arguments[index]
        }
    }

    /// The address of a scalar that is passed by value.
    pub fn scalar(&self, index: usize, fiber: &Fiber) -> *mut u8 {
        if index < COPIED {
            self.scalars[index].as_ptr().cast_mut().cast()
        } else {
            self.get(index, fiber).address
        }
    }
}
