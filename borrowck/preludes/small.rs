//! The prelude under `execution` if none is given: the items of the small language.

struct S;

fn get<T>(target: &mut T) -> &mut T { target }
fn keep<T: 'static>(_: T) {}
