//! What the compiler is told of a launch, to prove its checks away.

use gpu_compiler::{
    Arguments, Geometry, LaunchInputs, Program, Proof, Target,
    scalar::{Type, Word},
};

use super::{Operand, Place};

/// The operands must match the program's parameters. A driver takes `most_blocks` in one piece.
pub(crate) fn launch_inputs(
    target: Target,
    most_blocks: [usize; 3],
    program: &Program,
    geometry: Geometry,
    operands: &[Operand],
) -> LaunchInputs {
    let is_split = geometry.blocks.into_iter().zip(most_blocks).any(|(count, most)| count > most);
    program.launch_inputs(target, geometry, is_split, &Operands(operands))
}

pub(crate) struct Operands<'a>(pub &'a [Operand]);

impl Arguments for Operands<'_> {
    fn extent(&self, parameter: usize, axis: usize) -> usize {
        match self.0[parameter] {
            Operand::Elements { extents, .. } => extents[axis],
            Operand::Shared { len, .. } => len,
            Operand::Value(_) => unreachable!("a value has no extents"),
        }
    }

    fn scalar(&self, parameter: usize, offset: usize, ty: Type) -> Word {
        let Operand::Value(value) = &self.0[parameter] else { unreachable!("only a value is read") };
        let mut bytes = [0; 8];
        // SAFETY: the compiler asks only for scalars that are inside the value and always initialised.
        unsafe { value.bytes().cast::<u8>().add(offset).copy_to(bytes.as_mut_ptr(), ty.size()) };
        ty.wrap(Word::from_le_bytes(bytes))
    }

    fn is_aligned(&self, parameter: usize) -> bool {
        match self.0[parameter] {
            Operand::Elements { place: Place::Device(address), bytes: 1.., .. } => {
                address.pointer().addr().is_multiple_of(Proof::ALIGNMENT)
            }
            // Elements from the host get an allocation of their own, and no elements a null pointer.
            _ => true,
        }
    }
}
