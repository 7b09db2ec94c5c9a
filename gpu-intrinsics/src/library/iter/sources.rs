//! The functions of `core::iter`, and the iterators of `Option` and `Result`.

use std::{iter, option, result};

use gpu_macros::library;

use super::{
    BackStep, Bounds, Step, Stepped, exactly,
    original::{Makes, Tests},
};
use crate::library::primitive::{clone, recast};

/// At most one item.
#[library]
pub struct Single<T>(pub Option<T>);

#[library(local_self)]
impl<T> Step for Single<T> {
    type Item = T;

    fn step(&mut self) -> Option<T> {
        self.0.take()
    }
    fn bounds(&self) -> Bounds {
        exactly(self.0.is_some() as usize)
    }
}

#[library(local_self)]
impl<T> BackStep for Single<T> {
    fn step_back(&mut self) -> Option<T> {
        self.step()
    }
}

/// The iterator `I`, which is held as a [`Single`].
#[library]
pub fn single<T, I>(item: Option<T>) -> I {
    recast(Stepped::<_, T>(Single(item), None))
}

#[library]
pub fn once<T>(item: T) -> iter::Once<T> {
    single(Some(item))
}

#[library]
pub fn empty<T>() -> iter::Empty<T> {
    single::<T, _>(None)
}

macro_rules! singles {
    ($([$($generics:tt)*] $ty:ty => $iterator:ty, |$this:ident| $item:expr;)*) => {$(
        #[library]
        impl<$($generics)*> IntoIterator for $ty {
            fn into_iter($this) -> $iterator {
                single($item)
            }
        }
    )*};
}

singles! {
    [T] Option<T> => option::IntoIter<T>, |self| self;
    ['a, T] &'a Option<T> => option::Iter<'a, T>, |self| self.as_ref();
    ['a, T] &'a mut Option<T> => option::IterMut<'a, T>, |self| self.as_mut();
    [T, E] Result<T, E> => result::IntoIter<T>, |self| self.ok();
    ['a, T, E] &'a Result<T, E> => result::Iter<'a, T>, |self| self.as_ref().ok();
    ['a, T, E] &'a mut Result<T, E> => result::IterMut<'a, T>, |self| self.as_mut().ok();
}

/// Clones of an item, without end unless it is `COUNTED`. The last is then the item itself.
#[library]
pub struct Repeat<T, const COUNTED: bool>(T, usize);

#[library(local_self)]
impl<T, const COUNTED: bool> Step for Repeat<T, COUNTED> {
    type Item = T;

    fn step(&mut self) -> Option<T> {
        if COUNTED {
            self.1 = self.1.checked_sub(1)?;
        }
        Some(if COUNTED && self.1 == 0 { self.0 } else { clone(&self.0) })
    }

    fn bounds(&self) -> Bounds {
        if COUNTED { exactly(self.1) } else { (usize::MAX, None) }
    }
}

#[library(local_self)]
impl<T, const COUNTED: bool> BackStep for Repeat<T, COUNTED> {
    fn step_back(&mut self) -> Option<T> {
        self.step()
    }
}

#[library]
pub fn repeat<T: Clone>(item: T) -> iter::Repeat<T> {
    recast(Stepped::<_, T>(Repeat::<T, false>(item, 0), None))
}

#[library]
pub fn repeat_n<T: Clone>(item: T, count: usize) -> iter::RepeatN<T> {
    recast(Stepped::<_, T>(Repeat::<T, true>(item, count), None))
}

/// What a closure returns, without end unless it is called `ONCE`. The flag says that it has been.
#[library]
pub struct Results<F, const ONCE: bool>(F, bool);

#[library(local_self)]
impl<F: FnMut() -> T, T, const ONCE: bool> Step for Results<F, ONCE> {
    type Item = T;

    fn step(&mut self) -> Option<T> {
        if ONCE && self.1 {
            return None;
        }
        self.1 = true;
        Some((self.0)())
    }
}

#[library]
pub fn repeat_with<T, F: FnMut() -> T>(make: F) -> iter::RepeatWith<Makes<F, T>> {
    recast(Stepped::<_, T>(Results::<F, false>(make, false), None))
}

#[library]
pub fn once_with<T, F: FnOnce() -> T>(make: F) -> iter::OnceWith<Makes<F, T>> {
    recast(Stepped::<_, T>(Results::<F, true>(make, false), None))
}

#[library]
pub struct FromFn<F>(F);

#[library(local_self)]
impl<F: FnMut() -> Option<T>, T> Step for FromFn<F> {
    type Item = T;

    fn step(&mut self) -> Option<T> {
        (self.0)()
    }
}

#[library]
pub fn from_fn<T, F: FnMut() -> Option<T>>(next: F) -> iter::FromFn<Makes<F, Option<T>>> {
    recast(Stepped::<_, T>(FromFn(next), None))
}

#[library]
pub struct Successors<T, F>(Option<T>, F);

#[library(local_self)]
impl<T, F: FnMut(&T) -> Option<T>> Step for Successors<T, F> {
    type Item = T;

    fn step(&mut self) -> Option<T> {
        let item = self.0?;
        self.0 = (self.1)(&item);
        Some(item)
    }
}

#[library]
pub fn successors<T, F: FnMut(&T) -> Option<T>>(
    first: Option<T>,
    next: F,
) -> iter::Successors<T, Tests<F, T, Option<T>>> {
    recast(Stepped::<_, T>(Successors(first, next), None))
}

#[library]
pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> iter::Zip<A::IntoIter, B::IntoIter> {
    a.into_iter().zip(b)
}

#[library]
pub fn chain<A: IntoIterator, B: IntoIterator<Item = A::Item>>(
    a: A,
    b: B,
) -> iter::Chain<A::IntoIter, B::IntoIter> {
    a.into_iter().chain(b)
}
