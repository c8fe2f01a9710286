use std::cell::Cell;

pub fn read(is_stored: bool) -> i32 {
    let mut count = 0;
    let cell = Cell::new(&1);
    let borrowed = &count;
    if is_stored {
        cell.set(borrowed);
    } else {
        count = 1;
    }
    *cell.get() + count
}
