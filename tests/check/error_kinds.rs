// Not a module of the tests: one function for each kind of message.

use std::fmt::Display;

pub struct Pair {
    left: String,
    right: String,
}

pub struct Guard<'a>(&'a mut u8);

impl Drop for Guard<'_> {
    fn drop(&mut self) {}
}

pub fn mutable_twice_in_a_loop(mut cell: u8) {
    let mut handles = Vec::new();
    loop {
        handles.push(&mut cell);
    }
}

pub fn shared_then_mutable(items: &mut Vec<u8>) {
    for item in items.iter() {
        items.push(*item);
    }
}

pub fn read_before_a_destructor(mut count: u8) -> u8 {
    let _guard = Guard(&mut count);
    count
}

pub fn moved_while_borrowed(pair: Pair) -> usize {
    let left = &pair.left;
    drop(pair.left);
    left.len()
}

pub fn two_closures(target: &mut u8) {
    let mut first = || *target = 1;
    let mut second = || *target = 2;
    first();
    second();
}

pub fn moved_by_an_update(pair: Pair) -> (Pair, String) {
    let next = Pair { left: String::new(), ..pair };
    (next, pair.right)
}

pub fn used_twice_after_one_move(pair: (&mut u8, u8)) {
    drop(pair);
    let _first = *pair.0;
    let _second = *pair.0;
}

pub fn assigned_on_one_branch(flag: bool) -> u8 {
    let value;
    if flag {
        value = 1;
    }
    value
}

pub fn returns_a_parameter(value: u8) -> &'static u8 {
    &value
}

pub fn keeps_a_temporary() -> usize {
    let text = String::new().as_str();
    text.len()
}

pub fn closure_outlives(count: u8) -> impl Fn() -> u8 {
    || count
}

pub fn capture_escapes(mut count: u8) {
    let _next = || &mut count;
}

pub fn wrong_lifetime<'a>(_: &'a u8, other: &u8) -> Box<dyn Display + 'a> {
    Box::new(other)
}

pub fn beyond_the_facts(fixed: u8) {
    fixed = 1;
}
