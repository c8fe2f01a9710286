//! Types with destructors, and types that own them.

pub struct Token;
pub struct Owner(Token, i32);
impl Drop for Owner {
    fn drop(&mut self) {}
}

pub struct Lock<'a>(&'a mut i32);
impl Drop for Lock<'_> {
    fn drop(&mut self) {}
}

pub struct Watch<T> {
    inner: T,
}
impl<T> Drop for Watch<T> {
    fn drop(&mut self) {}
}

pub struct Pair<'a> {
    lock: Lock<'a>,
    view: &'a i32,
}

pub enum Slot<'a> {
    Empty,
    Held(Lock<'a>),
}

fn lock(value: &mut i32) -> Option<Lock<'_>> { Some(Lock(value)) }
fn store<T>(items: &mut Vec<T>, item: T) { items.push(item) }
fn consume<T>(_: T) {}
