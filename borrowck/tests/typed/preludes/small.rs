//! Few enough types for a search in an unoptimized build.

pub struct Guard<'a>(&'a mut i32);
impl Drop for Guard<'_> {
    fn drop(&mut self) {}
}

fn peek<'a>(guard: &'a Guard) -> Option<&'a i32> { Some(guard.0) }
fn keep(_: &'static i32) {}
