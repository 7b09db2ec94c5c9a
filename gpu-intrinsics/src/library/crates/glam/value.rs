//! How machines hold glam's types.
//!
//! On most hosts several are SIMD registers, whose fields are reached through `Deref`. So each type takes its fields
//! from a struct here, which has the layout of its first bytes on every host.

#![allow(dead_code, reason = "the structs are only looked through")]

macro_rules! shapes {
    ($($name:ident { $($field:ident: $ty:ty),* })*) => {$(
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name<T> { $($field: $ty),* }

        gpu_macros::foreign_values!(struct $name<T> { $($field: $ty),* });
    )*};
}

// An affine transform has two sets of fields for the same bytes. A field's type comes from the code that names it, so
// an empty one is enough to give the second name its offset.
shapes! {
    Lanes2 { x: T, y: T }
    Lanes3 { x: T, y: T, z: T }
    Lanes4 { x: T, y: T, z: T, w: T }
    Columns2 { x_axis: T, y_axis: T }
    Columns3 { x_axis: T, y_axis: T, z_axis: T }
    Columns4 { x_axis: T, y_axis: T, z_axis: T, w_axis: T }
    Affine2 { matrix2: (), x_axis: T, y_axis: T, translation: (), z_axis: T }
    Affine3 { matrix3: (), x_axis: T, y_axis: T, z_axis: T, translation: (), w_axis: T }
}

/// Lets kernels hold a type that starts as `$shape<$part>` does, and puts it in the family of all glam's types.
macro_rules! glam_type {
    ($ty:ty: $shape:ident, $len:literal of $part:ty, $scalar:ty; $($item:item)*) => {
        glam_type!(@value $ty, super::value::$shape<$part>);

        impl Parts for $ty {
            type Part = $part;
            type Scalar = $scalar;
            const LEN: usize = $len;
            $($item)*
        }

        impl Len<$len> for $ty {}
        impl NeedsImport<[(); 2]> for LeftOperand<$ty> {}
        ops::plain_operand!([] $ty);
        ops::constant_defaults!([] $ty);
    };
    (@value $ty:ty, $shape:ty) => {
        const _: () = assert!(size_of::<$shape>() <= size_of::<$ty>() && align_of::<$shape>() <= align_of::<$ty>());

        // SAFETY: it is not a reference.
        unsafe impl PlaceType for $ty {
            crate::__plain_place_type!();
            type SequenceItem = Self;

            #[inline]
            fn places_equal<M: Machine, A: Handle<M>, U: PlaceType + ?Sized, B: Handle<M>>(
                a: Place<M, Self, A>,
                b: Place<M, U, B>,
                m: &mut M,
            ) -> M::Reg<bool> {
                if refuse_mixed_equality::<M, Self, U>(m) {
                    return m.constant(false);
                }
                Self::equal_on_machine(a.handle, b.handle, true, m)
            }
        }

        // SAFETY: the shape describes it.
        unsafe impl Value for $ty {
            type OnMachine<S: Storage> = S::Block<Self::CellLayout<S>>;
            type CellLayout<S: Storage> = <$shape as Value>::CellLayout<S>;
            type VariantTag = u8;

            const HAS_HOST_LAYOUT: bool = true;
            const VARIANT_TABLE: Variants = <$shape>::VARIANT_TABLE;

            #[inline]
            fn visit_field_types(visitor: &mut impl FieldVisitor) {
                <$shape>::visit_field_types(visitor);
            }

            #[inline]
            fn visit_host_parts(&self, visitor: &mut impl PartVisitor) {
                // SAFETY: it starts as its shape does, which glam's own `AsRef` and `Deref` rely on too.
                unsafe { &*std::ptr::from_ref(self).cast::<$shape>() }.visit_host_parts(visitor);
            }
        }

        // SAFETY: it is passed as one value.
        #[diagnostic::do_not_recommend]
        unsafe impl Parameter for $ty {
            type ParameterKind = Whole;
        }

        // SAFETY: past its shape it has only padding, or a lane that may hold anything.
        unsafe impl DeviceCopy for $ty {
            const NEEDS_REPAIR: bool = <$shape>::NEEDS_REPAIR;

            #[inline]
            unsafe fn read_from_device(from: *const u8, to: *mut Self) {
                // SAFETY: the caller vouches for the pointers, and the shape is inside the value.
                unsafe {
                    to.cast::<u8>().copy_from(from, size_of::<Self>());
                    <$shape>::read_from_device(from, to.cast());
                }
            }
        }
    };
}
pub(super) use glam_type;
