//! Each variance, and bounds that are declared or implied.

use std::cell::Cell;
use std::marker::PhantomData;

#[derive(Clone, Copy)]
pub struct View<'a>(&'a i32);
pub struct Sink<'a>(fn(&'a i32));
pub struct Brand<'a>(PhantomData<*mut &'a i32>);
pub struct Fixed(&'static i32);
pub struct Nested<'a, 'b>(&'a &'b i32);

impl<'a> Sink<'a> {
    fn new() -> Self { Sink(|_| {}) }
    fn feed(&self, _: &'a i32) {}
}

fn brand<'a>(_: &'a i32) -> Brand<'a> { Brand(PhantomData) }
fn link<'a>(_: &Brand<'a>, _: &'a i32) {}
fn shorten<'a: 'b, 'b>(long: &'a i32, _: &'b i32) -> &'b i32 { long }
fn replace<T>(cell: &Cell<T>, value: T) -> T { cell.replace(value) }
fn forever(_: &'static i32) {}
