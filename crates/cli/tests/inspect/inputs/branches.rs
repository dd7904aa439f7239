use std::hint::black_box;

#[inline(always)]
fn pick(is_first: bool, value: u32) -> u32 {
    if is_first {
        let first = black_box(value);
        black_box(first)
    } else {
        let second = black_box(!value);
        black_box(second)
    }
}

#[inline(never)]
pub fn only_second(value: u32) -> u32 {
    pick(false, value)
}

#[inline(never)]
pub fn only_first(value: u32) -> u32 {
    pick(true, value)
}
