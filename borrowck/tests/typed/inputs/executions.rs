// Each case is named for its verdict under the operational semantics. rustc rejects them all.
use std::cell::Cell;
struct Pair<'a>(&'a i32, &'a i32);
struct Guard<'a>(&'a mut i32);
impl Drop for Guard<'_> {
    fn drop(&mut self) {}
}
struct List<'a> {
    value: &'a i32,
    next: Option<Box<List<'a>>>,
}
fn cond() -> bool { true }
fn show(_: &i32) {}
fn both(_: &mut i32, _: &mut i32) {}
fn finish(_: Guard<'_>) {}
fn keep<T: 'static>(_: T) {}
fn push<T>(items: &mut Vec<T>, item: T) { items.push(item) }
fn first<T>(items: &Vec<T>) -> &T { &items[0] }
fn first_mut<T>(items: &mut Vec<T>) -> &mut T { &mut items[0] }
fn set<T>(cell: &Cell<T>, value: T) { cell.set(value) }
fn get<T: Copy>(cell: &Cell<T>) -> T { cell.get() }
fn find(items: &Vec<i32>) -> Option<&i32> { items.first() }
// case: unsafe: a write before the use
fn f() { let mut x = 0; let r = &x; x = 1; show(r); }
// case: unsafe: the end of a block
fn f() { let r; { let x = 0; r = &x; } show(r); }
// case: unsafe: two arguments
fn f(mut x: i32) { both(&mut x, &mut x); }
// case: unsafe: a reborrow after its parent is used
fn f(p: &mut i32) { let q = &mut *p; *p = 1; *q = 2; }
// case: unsafe: the parent of a reborrow is invalidated
fn f(mut x: i32) { let p = &mut x; let q = &mut *p; x = 1; *q = 2; }
// case: unsafe: a store through a pointer
fn f(y: i32) { let mut r = &y; let p = &mut r; { let x = 0; *p = &x; } show(r); }
// case: unsafe: a store through a pointer that a call returns
fn f(y: i32) { let mut v = Vec::new(); push(&mut v, &y); let p = first_mut(&mut v); { let x = 0; *p = &x; } show(*first(&v)); }
// case: unsafe: a store that an older alias of a cell sees
fn f(y: i32) { let c = Cell::new(&y); let alias = &c; { let x = 0; set(&c, &x); } show(get(alias)); }
// case: unsafe: an element after a push
fn f(mut v: Vec<i32>) { let r = first(&v); push(&mut v, 0); show(r); }
// case: unsafe: the contents of a replaced box
fn f(mut b: Box<i32>) { let r = &*b; b = Box::new(0); show(r); }
// case: unsafe: a local in the memory of the caller
fn f(p: &mut &i32) { let x = 0; *p = &x; }
// case: unsafe: a result with another lifetime
fn f<'a, 'b>(p: &'a i32) -> &'b i32 { p }
// case: unsafe: a kept reference
fn f() { let x = 0; keep(&x); }
// case: unsafe: the else arm
fn f(y: i32) { let mut x = 0; let r; if cond() { r = &y; } else { r = &x; } x = 1; show(r); }
// case: unsafe: the next iteration
fn f(y: i32) { let mut r = &y; while cond() { show(r); let x = 0; r = &x; } }
// case: unsafe: the bodies of two loops
fn f(y: i32, mut x: i32) { let mut r = &y; while cond() { r = &x; } while cond() { x = 1; } show(r); }
// case: unsafe: a destructor after the end of its referent
fn f() { let g; let mut x = 0; g = Guard(&mut x); }
// case: unsafe: the destructor of an overwritten value
fn f(mut x: i32, mut y: i32) { let mut g = Guard(&mut x); x = 1; g = Guard(&mut y); }
// case: unsafe: a destructor reaches the borrowed place
fn f<'a>(g: Guard<'a>) -> &'a i32 { &*g.0 }
// case: unsafe: only after a panic
fn f(y: i32) { let g; let mut x = Box::new(0); g = Guard(&mut *x); show(&y); finish(g); }
// case: unsafe: a temporary
fn f() { let r = first(&Vec::new()); show(r); }
// case: unsafe: one level of a list is overwritten and another is used
fn f(y: i32) { let mut x = 0; let mut l = List { value: &x, next: Some(Box::new(List { value: &y, next: None })) }; if let Some(ref mut n) = l.next { n.value = &y; } x = 1; show(l.value); }
// case: safe: the other field
fn f(y: i32) { let mut x = 0; let p = Pair(&x, &y); x = 1; show(p.1); }
// case: safe: an overwritten field
fn f(y: i32) { let mut x = 0; let mut p = Pair(&x, &y); p.0 = &y; x = 1; show(p.0); }
// case: safe: a reference that is overwritten through a pointer
fn f(y: i32) { let mut x = 0; let mut r = &x; let p = &mut r; *p = &y; x = 1; show(r); }
// case: safe: the memory of the caller is restored
fn f(p: &mut &i32) { let x = 0; let old = *p; *p = &x; *p = old; }
// case: safe: a parameter that is not used again
fn f(mut p: &i32) { let x = 0; p = &x; }
// case: safe: a conditional return
fn f(v: &mut Vec<i32>) -> &i32 { if let Some(r) = find(v) { return r; } push(v, 0); first(v) }
// case: safe: the write and the use are on different paths
fn f(y: i32, mut x: i32) { let mut r = &y; let mut s = &y; if cond() { r = &x; } else { s = r; } let p = Pair(s, r); x = 1; show(p.0); }
// case: safe: a function that never returns
fn f(p: &mut &i32) { let x = 0; *p = &x; loop {} }
// case: safe: a moved value is not dropped
fn f(mut y: i32) { let mut g = Some(Guard(&mut y)); { let mut x = 0; g = Some(Guard(&mut x)); let h = (g, 0); let i = h.0; g = None; } }
