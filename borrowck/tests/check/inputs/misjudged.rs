//! Each function needs some correction. A line that rustc rejects ends in its code.

use std::mem::ManuallyDrop;

async fn pause() {}

async fn borrow_across_await() -> u8 {
    let value = 1;
    let view = &value;
    pause().await;
    *view
}

static mut TABLE: &mut [u8] = &mut [1, 2];

fn move_in_guard(text: Option<String>) {
    match text {
        Some(_) if { drop(text); false } => {}
        Some(_kept) => {} // E0382
        None => {}
    }
}

fn reserve_under_shared_loan(items: &mut Vec<u8>) {
    let first = &items[0];
    items.push(*first);
}

fn reserve_and_never_call(items: &mut Vec<u8>) {
    let first = &items[0];
    items.push(todo!("{first}"));
}

fn borrow_for_nothing(items: &mut Vec<u8>) -> u8 {
    let first = &items[0];
    &mut *items; // E0502
    *first
}

fn activate_under_shared_loan(items: &mut Vec<u8>) -> u8 {
    let first = &items[0];
    items.push(*first); // E0502
    *first
}

fn read_beside_a_moved_field(pair: ((String, u8), u8)) -> u8 {
    drop(pair.0.0);
    pair.0.1 + pair.1
}

fn read_around_a_moved_field(pair: ((String, u8), u8)) {
    drop(pair.0.0);
    let _view = &pair.0; // E0382
}

fn mention_after_move(text: String) {
    drop(text);
    let _ = text;
}

fn move_a_slice_twice(texts: [String; 3]) {
    let [_first, ..] = texts;
    let [_front @ .., _] = texts; // E0382
}

fn borrow_a_moved_slice(texts: [String; 3]) {
    let [_first, ..] = texts;
    let [ref _front @ .., _] = texts; // E0382
}

fn borrow_the_other_slice(texts: [String; 3]) {
    let [_first, ..] = texts;
    let [_, ref _rest @ ..] = texts;
}

fn store_through_moved(target: &mut (u8, u8)) {
    let _taken = target;
    target.0 = 1; // E0382
}

fn store_in_moved_field(mut pair: ((String, u8), u8)) {
    drop(pair.0);
    pair.0.1 = 1; // E0382
}

fn store_beside_a_moved_field(mut pair: (String, u8)) {
    drop(pair.0);
    pair.1 = 1;
}

union Either {
    text: ManuallyDrop<String>,
    number: u8,
}

fn store_in_moved_union(mut either: Either) {
    drop(unsafe { either.text });
    either.text = ManuallyDrop::new(String::new());
}

fn store_in_new_union() {
    let mut either: Either;
    either.text = ManuallyDrop::new(String::new()); // E0381
    drop(unsafe { &either.text });
}

fn point_at_moved(mut text: String) -> *mut String {
    drop(text);
    &raw mut text // E0382
}

fn requirement_met_by_parent<'long: 'short, 'short>(slot: &mut &'short u8, value: &'long u8) {
    let mut assign = || *slot = value;
    assign();
}

fn reborrow_in_closure<'a>(slot: &mut &'a u8, value: &'a u8) {
    fn apply<'x, 'y>(_: &'x u8, _: &'y u8, _: impl for<'z> FnOnce(&'x &'z u8) -> &'y u8) {}
    apply(value, *slot, |nested| *nested);
}

fn detached<'a>(_: &'a u8) -> impl Sized + 'static + use<'a> {}

fn capture_that_cannot_be_used() {
    let mut value = 1;
    let opaque = detached(&value);
    value = 2;
    drop((opaque, value));
}

fn hidden_type_of_two_returns(early: bool) -> impl Sized {
    let local = 1;
    if early {
        return &local; // E0597
    }
    &0
}

fn for_every_lifetime<T>() where for<'x> &'x T: OnlyStatic {}

trait OnlyStatic {}

impl OnlyStatic for &'static u8 {}

fn not_general_enough() {
    for_every_lifetime::<u8>(); // lifetime
}

trait Ordered<'x, 'y> {}

impl<'x: 'between, 'between: 'y, 'y> Ordered<'x, 'y> for u8 {}

fn for_every_pair<T: for<'x, 'y> Ordered<'x, 'y>>() {}

fn not_general_enough_in_two_steps() {
    for_every_pair::<u8>(); // lifetime
}

fn outlives_every<'a>(_: &'a u8) where for<'x> &'a u8: Outlives<'x> {}

trait Outlives<'x> {}

impl<'a: 'x, 'x> Outlives<'x> for &'a u8 {}

fn local_for_every_lifetime() {
    let local = 1;
    outlives_every(&local); // E0597
}

fn more_general_than_needed(identity: for<'x> fn(&'x u8, &'x u8) -> &'x u8) {
    let _: for<'y> fn(&'y u8, &'static u8) -> &'y u8 = identity;
}

fn escapes_with_no_loan(name: &str) {
    fn keep(_: &'static str) {}
    keep(name); // E0521
}

fn drop_that_uses_no_region() -> usize {
    let path = std::ffi::OsString::new();
    std::env::split_paths(&path).by_ref().count()
}

fn require_static(_: &mut &'static u8) {}

fn first<'a, 'b, 'c>(slot: &'a mut &'b u8, _: &'c ()) -> &'b u8 {
    slot
}

type First<'a, 'b> = for<'x> fn(&'a mut &'b u8, &'x ()) -> &'x u8;

fn loan_through_a_bound_region(target: &'static mut u8, flag: bool) -> u8 {
    let slot = Box::leak(Box::new(&*target));
    let view = (first as First<'_, '_>)(slot, &());
    if flag {
        require_static(slot);
        return 0;
    }
    *target = 1; // E0506
    *view
}

fn two_bounds<'a: 'b, 'b>(value: &'a u8) -> impl Copy + Send + 'a + 'b {
    value
}

fn keep_forever<T: 'static>(_: T) {}

fn type_test_against_static() {
    let mut opaque = two_bounds::<'static, 'static>(&0);
    let local = 1;
    opaque = two_bounds(&local); // E0597
    keep_forever(opaque);
}

fn type_test_of_a_closure() {
    let mut opaque = two_bounds::<'static, 'static>(&0);
    let local = 1;
    opaque = two_bounds(&local); // E0597
    let _future = async move { keep_forever(opaque) };
}

fn type_test_in_a_cast() -> Box<dyn Send> {
    let mut boxed = Box::new(two_bounds::<'static, 'static>(&0));
    let local = 1;
    *boxed = two_bounds(&local); // E0597
    boxed
}

fn store<'r>(slots: &mut Vec<Box<dyn Send + 'r>>, value: impl Send + 'r) {
    slots.push(Box::new(value));
}

fn type_test_in_the_parent<'long: 'short, 'short>(
    seed: &'long u8,
    slots: &mut Vec<Box<dyn Send + 'short>>,
) {
    let _fill = || {
        let mut opaque = two_bounds::<'long, 'long>(seed);
        let local = 1;
        opaque = two_bounds(&local); // E0597
        store(slots, opaque);
    };
}

fn second<'b, T, U>(_: &T, value: &'b U) -> &'b U {
    value
}

fn no_type_test_between_locals<T>(mut left: T, right: T, text: String) {
    let view = second(&left, &right);
    let copy = view;
    let _writer = &mut left;
    drop(copy);
    drop(text);
    drop(text); // E0382
}

fn no_type_test_between_parameters<'a, 'b, T>(left: &mut &'a T, right: &mut &'b T, text: String) {
    second(left, right);
    drop(text);
    drop(text); // E0382
}
