//! Asks rustc which of the types that are not the user's have an inherent function of some name.
//!
//! Such a function hides that of a blanket impl, which cannot name its types. A list of the names would fall behind
//! Rust, so the user's crate looks the name up on a *sample* of each type that has inherent functions at all.

use std::any::type_name;

/// Whether the type of this name has a function, if it has a sample. The answers say for each group which of its samples
/// have it, and any without an answer may.
pub fn sample_has(ty: &str, answers: &[&[bool]]) -> Option<bool> {
    fn without_arguments(ty: &str) -> &str {
        match ty.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(inside) if inside.rsplit_once("; ").is_some_and(|(_, len)| len.parse::<u64>().is_ok()) => {
                "array"
            }
            Some(_) => "slice",
            None => ty.split('<').next().unwrap_or(ty),
        }
    }

    let all = GROUPS.iter().enumerate().flat_map(|(group, samples)| {
        let answer = move |index| answers.get(group).and_then(|answers| answers.get(index)).copied();
        samples.iter().enumerate().map(move |(index, name)| (name(), answer(index).unwrap_or(true)))
    });
    all.filter(|(sample, _)| without_arguments(sample) == without_arguments(ty))
        .map(|(_, has)| has)
        .reduce(|a, b| a || b)
}

macro_rules! sample {
    ($group:ident $name:ident = $ty:ty) => {
        pub type $name = $ty;
    };
    (primitives $name:ident) => {
        pub use std::primitive::$name;
    };
    (glam $name:ident) => {
        sample!("glam" $name = glam::$name);
    };
    (half $name:ident) => {
        sample!("half" $name = half::$name);
    };
    (complex $name:ident) => {
        sample!("num-complex" $name = num_complex::$name);
    };
    ($feature:literal $name:ident = $ty:ty) => {
        #[cfg(feature = $feature)]
        pub type $name = $ty;
        #[cfg(not(feature = $feature))]
        pub type $name = ();
    };
}

/// Each group ends with the functions that it cannot be asked for: a path to a generic one does not compile without its
/// arguments, and some exist only for other arguments than the sample's.
macro_rules! groups {
    ($d:tt $($group:ident: $($name:ident $(= $ty:ty)?),*; $($generic:ident)*;)*) => {
        #[allow(non_camel_case_types)]
        pub mod sample_types {
            use std::{array, cell, cmp, iter, num, ops, slice};

            $($(sample!($group $name $(= $ty)?);)*)*
        }

        const GROUPS: &[&[fn() -> &'static str]] = &[$(&[$(type_name::<sample_types::$name>),*]),*];

        /// The `Answers` for a name.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! __ask_samples {
            ($d function:ident) => {{
                #[no_implicit_prelude]
                mod ask {
                    // It is found only where nothing is inherent, and unlike a function it has a size.
                    trait Otherwise { const $d function: u8 = 0; }
                    impl<T: ?::core::marker::Sized> Otherwise for T {}
                    // Inside the impl of a trait, only another impl takes that trait out of scope.
                    pub struct Samples;
                    impl Samples {
                        pub const ANSWERS: &'static [&'static [::core::primitive::bool]] =
                            &[$($crate::in_kernels::ask_samples!($group $d function)),*];
                    }
                }
                |ty| $crate::in_kernels::sample_has(ty, ask::Samples::ANSWERS)
            }};
            $(
                $(($group $generic) => { &[] };)*
                ($group $d function:ident) => {
                    &[$(::core::mem::size_of_val(&<$crate::in_kernels::sample_types::$name>::$d function) == 0),*]
                };
            )*
        }
        pub use __ask_samples as ask_samples;
    };
}

groups! { $
    primitives: u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64, char; to_int_unchecked decode_utf16;
    wrappers:
        Unsigned = num::NonZeroU32, Signed = num::NonZeroI32, Wrapping = num::Wrapping<i32>,
        Saturating = num::Saturating<i32>, SaturatingUnsigned = num::Saturating<u32>, Dim3 = crate::Dim3,
        ParseIntError = num::ParseIntError, Utf8Error = std::str::Utf8Error;;
    tests: Bool = bool, Ordering = cmp::Ordering; then then_some then_with;
    ranges:
        Range = ops::Range<u8>, From = ops::RangeFrom<u8>, To = ops::RangeTo<u8>, Inclusive = ops::RangeInclusive<u8>,
        ToInclusive = ops::RangeToInclusive<u8>;
        contains;
    options:
        Optional = Option<Box<u8>>, Fallible = Result<Box<u8>, u8>, ControlFlow = ops::ControlFlow<u8>;
        and and_then filter get_or_insert_with inspect inspect_err is_err_and is_none_or is_ok_and is_some_and map map_break
        map_continue map_err map_or map_or_else ok_or ok_or_else or or_else take_if unwrap_or_else zip
        cloned copied flatten transpose unzip;
    arrays: Array = [u8; 1]; map;
    cells: Cell = cell::Cell<u8>; update as_array_of_cells as_slice_of_cells;
    slices: Bytes = [u8], Rows = [[u8; 1]];
        align_to align_to_mut array_windows as_array as_chunks as_chunks_mut as_chunks_unchecked as_chunks_unchecked_mut
        as_mut_array as_rchunks as_rchunks_mut binary_search_by binary_search_by_key chunk_by chunk_by_mut concat connect
        copy_within fill_with first_chunk first_chunk_mut get get_disjoint_mut get_disjoint_unchecked_mut get_mut get_unchecked
        get_unchecked_mut into_vec is_sorted_by is_sorted_by_key join last_chunk last_chunk_mut partition_point rsplit rsplit_mut
        rsplitn rsplitn_mut select_nth_unstable_by select_nth_unstable_by_key sort_by sort_by_cached_key sort_by_key
        sort_unstable_by sort_unstable_by_key split split_first_chunk split_first_chunk_mut split_inclusive split_inclusive_mut
        split_last_chunk split_last_chunk_mut split_mut split_off split_off_mut splitn splitn_mut strip_prefix strip_suffix;
    text: Text = str;
        contains ends_with find get get_mut get_unchecked get_unchecked_mut match_indices matches parse replace replacen rfind
        rmatch_indices rmatches rsplit rsplit_once rsplit_terminator rsplitn split split_inclusive split_once split_terminator
        splitn starts_with strip_prefix strip_suffix trim_end_matches trim_left_matches trim_matches trim_right_matches
        trim_start_matches;
    iterators:
        Elements = slice::Iter<'static, u8>, ElementsMut = slice::IterMut<'static, u8>, Owned = array::IntoIter<u8, 1>,
        Chunks = slice::ChunksExact<'static, u8>, ChunksMut = slice::ChunksExactMut<'static, u8>,
        RChunks = slice::RChunksExact<'static, u8>, RChunksMut = slice::RChunksExactMut<'static, u8>,
        Chars = std::str::Chars<'static>, CharIndices = std::str::CharIndices<'static>;;
    peekable: Peekable = iter::Peekable<ops::Range<u8>>; next_if next_if_eq next_if_map next_if_map_mut;
    views: View = crate::StridedView<'static, u8, 2>, ViewMut = crate::StridedViewMut<'static, u8, 2>; broadcast reshape slice_axis;
    half: f16, bf16; serialize_as_f32 serialize_as_string;
    complex: Complex32;;
    glam:
        BVec2, BVec3, BVec3A, BVec4, BVec4A, Vec2, Vec3, Vec3A, Vec4, DVec2, DVec3, DVec4, I8Vec2, I8Vec3, I8Vec4, U8Vec2, U8Vec3,
        U8Vec4, I16Vec2, I16Vec3, I16Vec4, U16Vec2, U16Vec3, U16Vec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, I64Vec2, I64Vec3,
        I64Vec4, U64Vec2, U64Vec3, U64Vec4, ISizeVec2, ISizeVec3, ISizeVec4, USizeVec2, USizeVec3, USizeVec4, Quat, DQuat, Mat2,
        Mat3, Mat3A, Mat4, DMat2, DMat3, DMat4, Affine2, Affine3, Affine3A, DAffine2, DAffine3;
        map;
}
