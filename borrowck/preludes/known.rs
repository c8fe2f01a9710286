// The standard library's types that every prelude may name. This file is parsed and never compiled.
// A private field stands for what the type owns, and determines its variance and its drop check.

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Option<T> {
    None,
    Some(T),
}
impl<T> Default for Option<T> {}

#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Box<T>(T);
impl<T: Default> Default for Box<T> {}
unsafe impl<#[may_dangle] T> Drop for Box<T> {}
impl<T> Box<T> {
    pub fn new(value: T) -> Self {}
}

#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Vec<T>(T);
impl<T> Default for Vec<T> {}
unsafe impl<#[may_dangle] T> Drop for Vec<T> {}
impl<T> Vec<T> {
    pub fn new() -> Self {}
}

#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct String(Vec<u8>);
impl Default for String {}
impl String {
    pub fn new() -> Self {}
}

#[module = "std::cell"]
pub struct Cell<T>(T, *mut T);
impl<T: Default> Default for Cell<T> {}
impl<T> Cell<T> {
    pub fn new(value: T) -> Self {}
}

#[module = "std::marker"]
#[covariant]
pub struct PhantomData<T: ?Sized>;
impl<T> Clone for PhantomData<T> {}
impl<T> Copy for PhantomData<T> {}
impl<T> Default for PhantomData<T> {}
impl<T> Debug for PhantomData<T> {}

pub fn drop<T>(value: T) {}
