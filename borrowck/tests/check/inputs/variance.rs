//! Functions that NLL rejects, and whose verdict under Polonius Alpha depends on a variance.

use std::cell::Cell;

pub struct Sink<'a>(fn(&'a i32));

fn feed<'a>(_: &Sink<'a>, _: &'a i32) {}

fn touch<T>(_: T) {}

pub fn covariant_foreign_type(flag: bool) {
    let mut x = 0;
    let (mut holder, borrowed) = (Some(&1), &x);
    if flag {
        holder = Some(borrowed);
    } else {
        x = 1;
    }
    touch(holder);
}

pub fn invariant_foreign_type(flag: bool) {
    let mut x = 0;
    let (holder, borrowed) = (Cell::new(&1), &x);
    if flag {
        holder.set(borrowed);
    } else {
        x = 1; // E0506
    }
    touch(holder);
}

pub fn covariant_type_that_is_borrowed_mutably(flag: bool) {
    let mut x = 0;
    let (mut holder, borrowed) = (Vec::new(), &x);
    if flag {
        holder.push(borrowed);
    } else {
        x = 1;
    }
    touch(holder);
}

pub fn invariant_closure(flag: bool) {
    let mut x = 0;
    let mut holder = &1;
    let (mut store, borrowed) = (|value| holder = value, &x);
    if flag {
        store(borrowed);
    } else {
        x = 1; // E0506
    }
    touch(store);
}

pub fn contravariant_type_before_a_write() {
    let mut x = 0;
    let sink = Sink(|_| ());
    feed(&sink, &x);
    x = 1;
    touch(sink);
}

pub fn contravariant_type_in_a_loop() {
    let mut x = 0;
    let sink = Sink(|_| ());
    loop {
        feed(&sink, &x);
        x = 1; // E0506
    }
}

pub fn reference_parameter<'a>(flag: bool, x: &'a mut i32, mut holder: &'a i32, live: &'a i32) {
    let borrowed = &*x;
    if flag {
        holder = borrowed;
        touch(*live);
    } else {
        *x = 1;
    }
}

pub fn covariant_parameter<'a>(flag: bool, x: &'a mut i32, mut holder: &'a i32, live: Vec<&'a i32>) {
    let borrowed = &*x;
    if flag {
        holder = borrowed;
        touch(live);
    } else {
        *x = 1;
    }
}

pub fn invariant_parameter<'a>(flag: bool, x: &'a mut i32, holder: &Cell<&'a i32>) {
    let borrowed = &*x;
    if flag {
        holder.set(borrowed);
    } else {
        *x = 1; // E0506
    }
}

pub fn parameter_under_mut<'a>(flag: bool, x: &'a mut i32, holder: &mut &'a i32) {
    let borrowed = &*x;
    if flag {
        *holder = borrowed;
    } else {
        *x = 1; // E0506
    }
}
