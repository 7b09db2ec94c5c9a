//! How the parts of a fused kernel get their data from the host.

use std::mem::MaybeUninit;

use super::Index;
use crate::{
    BufferView, BufferViewMut, DeviceCopy,
    in_kernels::{Description, Indirect, Machine, Parameter, Place, Reference, referent},
    memory::{Binding, Bindings},
};

/// A part of a kernel, which owns or borrows some of its arguments. The three functions take those in one order.
pub trait Operands: Sized {
    /// What a thread has of them.
    type State<M: Machine>: Copy;

    fn describe(description: &mut Description);
    fn bind<'k>(&'k mut self, bindings: &mut Bindings<'k>);
    /// Takes the operands from `next` on, and moves that past them.
    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Self::State<M>;
}

/// Implements [`Operands`] for a type that has those of some of its fields. Its state is a tuple of theirs.
macro_rules! operands {
    ([$($generics:tt)*] $ty:ty { $($field:tt: $part:ty),* }) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($generics)*> $crate::algorithms::fused::Operands for $ty {
            type State<M: $crate::in_kernels::Machine> =
                ($(<$part as $crate::algorithms::fused::Operands>::State<M>,)*);

            fn describe(description: &mut $crate::in_kernels::Description) {
                $(<$part as $crate::algorithms::fused::Operands>::describe(description);)*
            }

            #[inline]
            fn bind<'k>(&'k mut self, bindings: &mut $crate::memory::Bindings<'k>) {
                $($crate::algorithms::fused::Operands::bind(&mut self.$field, bindings);)*
            }

            #[inline]
            fn receive<M: $crate::in_kernels::Machine>(next: &mut usize, m: &mut M) -> Self::State<M> {
                ($(<$part as $crate::algorithms::fused::Operands>::receive(next, m),)*)
            }
        }
    };
}
pub(crate) use operands;

operands!([] () {});
operands!([A: Operands, B: Operands] (A, B) { 0: A, 1: B });

impl<O: Operands> Operands for &mut O {
    type State<M: Machine> = O::State<M>;

    fn describe(description: &mut Description) {
        O::describe(description);
    }

    fn bind<'k>(&'k mut self, bindings: &mut Bindings<'k>) {
        O::bind(self, bindings);
    }

    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> O::State<M> {
        O::receive(next, m)
    }
}

/// A value, which a thread has in the place where it was passed.
pub struct Plain<T>(pub T);

impl<T: DeviceCopy> Operands for Plain<T> {
    type State<M: Machine> = Place<M, T, Indirect<M>>;

    #[inline(never)]
    fn describe(description: &mut Description) {
        description.add::<T>("value");
    }

    #[inline(never)]
    fn bind<'k>(&'k mut self, bindings: &mut Bindings<'k>) {
        bindings.push(Binding::value(Some(&self.0)));
    }

    #[inline(never)]
    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Self::State<M> {
        let index = std::mem::replace(next, *next + 1);
        Place::sized(Indirect(m.argument::<T>(index, gpu_compiler::Passing::Value)))
    }
}

/// A number of elements.
pub trait Count: Operands {
    fn get(&self) -> usize;
    fn index<M: Machine>(state: Self::State<M>, m: &mut M) -> Index<M>;
}

impl Operands for usize {
    type State<M: Machine> = Index<M>;

    #[inline(never)]
    fn describe(description: &mut Description) {
        description.add::<usize>("count");
    }

    #[inline(never)]
    fn bind<'k>(&'k mut self, bindings: &mut Bindings<'k>) {
        bindings.push(Binding::value(Some(&*self)));
    }

    #[inline(never)]
    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Index<M> {
        usize::receive_argument(next, m).0
    }
}

impl Count for usize {
    fn get(&self) -> usize {
        *self
    }

    fn index<M: Machine>(state: Index<M>, _: &mut M) -> Index<M> {
        state
    }
}

/// A count that is a constant of the kernel, which lets compilers unroll loops and choose their loads.
pub struct Literal<const N: usize>;

operands!([const N: usize] Literal<N> {});

impl<const N: usize> Count for Literal<N> {
    fn get(&self) -> usize {
        N
    }

    fn index<M: Machine>((): (), m: &mut M) -> Index<M> {
        m.constant(N)
    }
}

/// Elements on the host or on a device.
pub trait Store {
    type Element: DeviceCopy;
    /// What it lends of one element, and of several.
    type One: Reference<Referent = Self::Element>;
    type Many: Reference<Referent = [Self::Element]> + Parameter;

    fn elements(&self) -> usize;
    fn binding(&mut self) -> Binding<'_>;
}

/// Where a kernel writes its results.
pub enum Room<'a, T> {
    Host(&'a mut [MaybeUninit<T>]),
    Device(BufferViewMut<'a, T>),
}

macro_rules! stores {
    ($($ty:ty: $one:ty, $many:ty, |$store:ident| $len:expr, $binding:expr;)*) => {$(
        #[allow(clippy::extra_unused_lifetimes)]
        impl<'a, T: DeviceCopy> Store for $ty {
            type Element = T;
            type One = $one;
            type Many = $many;

            fn elements(&self) -> usize {
                let $store = self;
                $len
            }

            fn binding(&mut self) -> Binding<'_> {
                let $store = self;
                $binding
            }
        }
    )*};
}

stores! {
    &'a [T]: &'a T, &'a [T], |slice| slice.len(), Binding::host(slice, [slice.len()]);
    &'a mut [T]: &'a mut T, &'a mut [T], |slice| slice.len(), { let len = slice.len(); Binding::host_mut(slice, [len]) };
    Vec<T>: &'static T, &'static [T], |vec| vec.len(), Binding::host(vec, [vec.len()]);
    BufferView<'a, T>: &'a T, &'a [T], |view| view.len(), view.bind();
    BufferViewMut<'a, T>: &'a mut T, &'a mut [T], |view| view.len(), view.as_view_mut().bind();
    Room<'a, T>: &'a mut T, &'a mut [T], |room| match room {
        Room::Host(room) => room.len(),
        Room::Device(view) => view.len(),
    }, match room {
        Room::Host(room) => Binding::host_uninit(room),
        Room::Device(view) => view.as_view_mut().bind(),
    };
}

/// A store as an operand. As a chain, it gives a reference to each element.
pub struct Array<S>(pub S);

impl<S: Store> Operands for Array<S> {
    type State<M: Machine> = Place<M, [S::Element], Indirect<M>>;

    #[inline(never)]
    fn describe(description: &mut Description) {
        description.add::<S::Many>("items");
    }

    #[inline(never)]
    fn bind<'k>(&'k mut self, bindings: &mut Bindings<'k>) {
        bindings.push(self.0.binding());
    }

    #[inline(never)]
    fn receive<M: Machine>(next: &mut usize, m: &mut M) -> Self::State<M> {
        referent(S::Many::receive_argument(next, m), m)
    }
}
