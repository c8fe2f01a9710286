//! Functions as people write them. Each is read as `f`, with the items before the first.

use std::cell::Cell;

struct Token;
struct Lock<'a>(&'a mut i32);
impl Drop for Lock<'_> {
    fn drop(&mut self) {}
}
struct Locked<'a>(Lock<'a>);
struct Holder<'a> {
    view: &'a i32,
    count: i32,
}
enum Shape {
    Point,
    Pair(Token, Box<i32>),
}
enum Owned {
    Empty,
    Full(Token),
}
impl Drop for Owned {
    fn drop(&mut self) {}
}
struct Node {
    next: Option<Box<Node>>,
}
fn cond() -> bool { true }
fn count<T>(items: &Vec<T>) -> usize { items.len() }
fn push<T>(items: &mut Vec<T>, item: T) { items.push(item) }
fn first<T>(items: &Vec<T>) -> &T { &items[0] }
fn first_mut<T>(items: &mut Vec<T>) -> &mut T { &mut items[0] }
fn lock(value: &mut i32) -> Option<Lock<'_>> { Some(Lock(value)) }
fn set<T>(cell: &Cell<T>, value: T) { cell.set(value) }
fn is_held(lock: &Option<Lock>) -> bool { lock.is_some() }
fn read(_: &i32) {}
fn touch<T>(_: T) {}
fn keep<T: 'static>(_: T) {}

// case: a two-phase borrow allows a later read
fn f(v: &mut Vec<usize>) { push(v, count(v)); }
// case: an explicit borrow is not two-phase
fn f(mut v: Vec<usize>) { push(&mut v, count(&v)); }
// case: a shared loan may end between reservation and activation
fn f(v: &mut Vec<i32>) { let a = first(v); push(v, *a); }
// case: but not after the activation
fn f(v: &mut Vec<i32>) { let a = first(v); push(v, *a); read(a); }
// case: a reserved borrow still conflicts with a mutable one
fn f(v: &mut Vec<i32>) { push(v, *first_mut(v)); }
// case: a temporary dies with its statement
fn f() { let a = first(&Vec::new()); read(a); }
// case: a `let` extends a borrowed temporary
fn f() { let a = &mut Vec::new(); push(a, 1); }
// case: also through a constructor
fn f() { let a = Some(&mut Box::new(0)); let b = Holder { view: &Box::new(1), count: 0 }; touch((a, b)); }
// case: an assignment does not
fn f() { let a; a = &mut 0; read(a); }
// case: a constant is promoted
fn f() -> &'static Option<i32> { keep(&0); &None }
// case: a mutable one is not
fn f() -> &'static mut i32 { &mut 0 }
// case: a generic argument moves a `&mut`
fn f(a: &mut i32) { touch(a); *a = 1; }
// case: one of a known type is reborrowed
fn f(a: &mut i32) { touch::<&mut i32>(a); let b: &mut i32 = a; *a = 1; }
// case: a coercion dereferences a box
fn f(mut a: Box<Box<i32>>) { let b: &i32 = &a; **a = 1; read(b); }
// case: a coercion to `&` keeps the mutable loan
fn f(mut a: i32) { let b: &i32 = &mut a; read(&a); read(b); }
// case: the contents of a box can be moved out and back
fn f(mut a: Box<Token>) { let b = *a; *a = b; touch(a); }
// case: the box cannot be used in between
fn f(a: Box<Token>) { let b = *a; touch(a); }
// case: a reborrow outlives the box of its reference
fn f<'a>(a: Box<&'a mut i32>) -> &'a mut i32 { &mut **a }
// case: but not the contents of the box
fn f(a: &i32) -> &i32 { let b = Box::new(0); if cond() { a } else { &*b } }
// case: fields are disjoint
fn f(a: &mut Holder) { let b = &mut a.count; read(a.view); *b = 1; }
// case: a pattern moves one field and borrows another
fn f(a: Shape) { if let Shape::Pair(b, ref c) = a { touch(b); read(c); } touch(a); }
// case: a pattern without a binding moves nothing
fn f(a: Shape) { if let Shape::Pair(..) = a {} else if let Shape::Point = a {} touch(a); }
// case: the test of a pattern is a read
fn f(mut a: Shape) { let b = &mut a; if let Shape::Point = a {} touch(b); }
// case: a pattern cannot move out of a destructor
fn f(a: Owned) { if let Owned::Full(b) = a {} }
// case: a scrutinee lives through the `else` arm
fn f(mut a: i32) { if let Some(b) = lock(&mut a) {} else { a = 1; } }
// case: and dies before the next iteration
fn f(mut a: i32) { while let Some(b) = lock(&mut a) {} a = 1; }
// case: the temporary of a condition dies before the body
fn f(mut a: i32) { if is_held(&lock(&mut a)) { a = 1; } }
// case: a cursor that always advances
fn f(mut a: &mut Node) { while let Some(b) = &mut a.next { a = b; } }
// case: a cursor that is used after the loop
fn f(mut a: &mut Node) { while let Some(b) = &mut a.next { if cond() { break; } a = b; } a.next = None; }
// case: a `break` ends the scope of the loop's variables
fn f() { let a; loop { let b = 0; a = &b; break; } read(a); }
// case: a variable is assigned on each path
fn f() { let a; if cond() { a = 1; } else { a = 2; } read(&a); }
// case: or on only one
fn f() { let a; while cond() { a = 1; } read(&a); }
// case: a loop without an end can still unwind
fn f(mut a: i32) { let b = Lock(&mut a); a = 1; loop {} }
// case: variables are dropped in reverse order
fn f() { let a; let mut b = 0; a = Lock(&mut b); }
// case: a vector may hold a dangling reference when it is dropped
fn f() { let mut a = Vec::new(); let b = 0; push(&mut a, &b); }
// case: but no dangling destructor
fn f() { let mut a = Vec::new(); let mut b = 0; push(&mut a, Lock(&mut b)); }
// case: a moved value is not dropped
fn f(mut a: i32) { let b = Lock(&mut a); drop(b); a = 1; }
// case: an overwritten one is
fn f(mut a: i32, mut c: i32) { let mut b = Lock(&mut a); a = 1; b = Lock(&mut c); }
// case: a cell is invariant
fn f<'a>(a: &Cell<&'a i32>, b: &i32) { set(a, b); }
// case: a declared bound is transitive
fn f<'a: 'b, 'b: 'c, 'c>(a: &'a i32) -> &'c i32 { a }
// case: an implied bound counts
fn f<'a, 'b>(a: &'a &'b i32) -> &'a i32 { *a }
// case: an annotation names a lifetime
fn f<'a>(a: &'a i32) { let b = 0; let c: &'a i32 = &b; }
// case: a shadowed variable keeps its loan
fn f() { let mut a = 0; let b = &mut a; let a = &a; *b = 1; }
// case: dead code is not checked
fn f(a: Token) { return; touch(a); touch(a); }
// case: a flow that only the whole function has
fn f<'a>(a: &'a mut Vec<i32>) -> &'a i32 { let b = first(a); if cond() { return b; } push(a, 0); first(a) }
// case: a `&` is reborrowed as an argument
fn f(mut a: Holder) { let b = &mut a; read(a.view); touch(b); }
// case: but copied by a `let`
fn f(mut a: Holder) { let b = &mut a; let c = a.view; touch(b); }
// case: a constructor that moves a field can unwind before the assignment
fn f(mut a: Locked) { let b = Lock(&mut *a.0.0); a = Locked(b); }
// case: a tuple cannot
fn f(mut a: (Lock, i32)) { let b = Lock(&mut *a.0.0); a = (b, 0); }
// case: a pattern on a partly moved enum
fn f(g: Result<&mut i32, i32>) { if let Ok(h) = g {} if let Err(o) = g {} }
