//! The prelude `std`: a few calls on the standard library's types.

use std::cell::Cell;

fn push<T>(items: &mut Vec<T>, item: T) { items.push(item) }
fn first<T>(items: &Vec<T>) -> &T { &items[0] }
fn last_mut<T>(items: &mut Vec<T>) -> Option<&mut T> { items.last_mut() }
fn take<T>(option: &mut Option<T>) -> Option<T> { option.take() }
fn ok<T, E>(result: Result<T, E>) -> Option<T> { result.ok() }
fn unbox<T>(boxed: Box<T>) -> T { *boxed }
fn get<T: Copy>(cell: &Cell<T>) -> T { cell.get() }
fn set<T>(cell: &Cell<T>, value: T) { cell.set(value) }
fn keep<T: 'static>(_: T) {}
fn make<T>() -> T { unimplemented!() }
