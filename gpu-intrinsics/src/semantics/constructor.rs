//! Tuple structs and variants that are passed as functions, as in `.map(Some)`.

use std::{any::type_name, marker::PhantomData};

use gpu_macros::inline_all;

use super::{
    DeviceFn, Handle, Key, Machine, Place, Val, Value, Witness, construct, constructed, held_as, place::copy,
    retype, set_field, slot, witness,
};

/// What a capitalised path names: a constant, a variant without fields, or a constructor.
pub struct Capitalised<T>(pub T);

/// The constructor `F` of a variant, or of a struct.
pub struct Constructor<const VARIANT: Key, F>(PhantomData<Witness<F>>);

copy!([const VARIANT: Key, F] Constructor<VARIANT, F>);
held_as!([const VARIANT: Key, F] Constructor<VARIANT, F> => (), |_constructor| ());

/// A function of the parameters `P`.
pub trait Constructs<F, P>: Sized {
    #[inline(always)]
    fn held<const VARIANT: Key>(self) -> Constructor<VARIANT, F> {
        Constructor(PhantomData)
    }
}

/// Anything else, which rustc tries next.
pub trait NotConstructor<T> {
    fn held<const VARIANT: Key>(&self) -> T;
}

impl<T> NotConstructor<T> for Capitalised<T> {
    #[inline(always)]
    fn held<const VARIANT: Key>(&self) -> T {
        // SAFETY: this is a temporary that is not used again, and kernels hold no type that has a destructor.
        unsafe { std::ptr::read(&self.0) }
    }
}

/// Refuses a function that is only named like a constructor of `R`. A constructor's path is its struct's, or
/// its enum's and one more name.
fn require_constructor<M: Machine, F, R: Value>(m: &mut M) {
    let [function, ty] = [type_name::<F>(), type_name::<R>()]
        .map(|name| name.split('<').next().unwrap_or(name).trim_end_matches("::{{constructor}}"));
    let owner = function.rsplit_once("::").filter(|_| R::VARIANT_TABLE.is_enum);
    if function != ty && owner.is_none_or(|(owner, _)| owner != ty) {
        m.refuse(format_args!("`{function}` is named like a constructor; give it a name in lower case"));
    }
}

macro_rules! list {
    () => { () };
    ($first:tt $($rest:tt)*) => { ($first, list!($($rest)*)) };
}

macro_rules! constructors {
    ($($($ty:ident $value:ident $position:literal),*;)*) => {$(
        impl<F: Fn($($ty),*) -> R, R, $($ty),*> Constructs<F, ($($ty,)*)> for Capitalised<F> {}

        #[inline_all]
        impl<const VARIANT: Key, F: Fn($($ty),*) -> R, R: Value, $($ty: Value),*> DeviceFn<list!($($ty)*)>
            for Constructor<VARIANT, F>
        {
            type Output = R;

            fn call_place<M: Machine, H: Handle<M>, P>(_: Place<M, Self, H>, arguments: P, m: &mut M) -> Val<M, R> {
                if const { M::RECORDS } {
                    require_constructor::<M, F, R>(m);
                }
                #[allow(unused_parens)]
                // SAFETY: a call passes the values of the parameters, which are these.
                let list!($($value)*): list!($((Val<M, $ty>))*) = unsafe { retype(arguments) };
                let mut slot = slot();
                let whole = construct::<VARIANT, M, R>(witness(), &mut slot, m);
                $(set_field::<VARIANT, $position, M, $ty, R, $ty>($value, whole, witness(), m);)*
                constructed(whole, &mut slot)
            }
        }
    )*};
}

constructors! {
    A a 0;
    A a 0, B b 1;
    A a 0, B b 1, C c 2;
    A a 0, B b 1, C c 2, D d 3;
}
