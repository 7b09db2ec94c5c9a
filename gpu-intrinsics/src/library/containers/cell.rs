//! `Cell`. The machines assume nothing of what a shared reference points to, so it is only its value.

use std::cell::Cell;

use gpu_macros::library;

use crate::{
    library::{
        memory::{replace, swap, take},
        primitive::recast,
    },
    semantics::held_as,
};

held_as! {
    [T: Value] Cell<T> => (T,);

    // A constant may be a table, which nothing can write to.
    fn write_host_value<N: Machine>(&self, _: Direct<N>, m: &mut N) {
        m.refuse(format_args!("a kernel cannot take a `Cell` from a constant; make it with `Cell::new`"));
    }
}

#[library]
fn inside<T>(cell: &Cell<T>) -> &mut T {
    &mut recast::<_, &mut (T,)>(cell).0
}

#[library(extension = CellMethods)]
impl<T> Cell<T> {
    fn new(value: T) -> Cell<T> {
        recast((value,))
    }
    fn get(&self) -> T {
        *inside(self)
    }
    fn set(&self, value: T) {
        *inside(self) = value;
    }
    fn update(&self, change: impl FnOnce(T) -> T) {
        *inside(self) = change(*inside(self));
    }
    fn replace(&self, value: T) -> T {
        replace(inside(self), value)
    }
    fn take(&self) -> T
    where
        T: Default,
    {
        take(inside(self))
    }
    fn swap(&self, other: &Cell<T>) {
        swap(inside(self), inside(other))
    }
    fn get_mut(&mut self) -> &mut T {
        inside(self)
    }
    fn into_inner(self) -> T {
        *inside(&self)
    }
}
