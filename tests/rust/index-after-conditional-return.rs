//! The bounds check reads the slice's length while an earlier loan may have been returned.

pub fn first_zero_or(cells: &mut [u8], fallback: usize) -> &mut u8 {
    for cell in cells.iter_mut() {
        if *cell == 0 {
            return cell;
        }
    }
    &mut cells[fallback]
}
