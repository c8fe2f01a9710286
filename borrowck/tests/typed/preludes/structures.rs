//! Recursive types, enums with several fields, tuples and an alias.

type Link = Option<Box<Node>>;

pub struct Node {
    value: i32,
    next: Link,
}

pub enum Shape<'a> {
    Point,
    Line { start: &'a mut i32, end: Box<i32> },
    Label(String),
}

fn split(node: &mut Node) -> (&mut i32, &mut Link) { (&mut node.value, &mut node.next) }
fn find<'a>(node: &'a Node, _: &i32) -> Result<&'a Node, i32> { Ok(node) }
fn choose<T>(first: T, _: T, _: bool) -> T { first }
fn describe<'a>(shape: &'a Shape) -> &'a str { "" }
