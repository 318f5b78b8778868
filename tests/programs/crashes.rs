// build: -g -C opt-level=1
// Usage: crashes overflow|write. Dies of a signal within `fail`.
use std::hint::black_box;

#[inline(never)]
fn recurse(depth: u64) -> u64 {
    let frame = black_box([depth; 32]);
    if black_box(true) { recurse(depth + 1) + black_box(&frame)[1] } else { 0 }
}

#[inline(never)]
fn fail(way: &str) {
    if way == "overflow" {
        black_box(recurse(0));
    }
    unsafe { black_box(0x1234 as *mut u32).write_volatile(1) };
}

fn main() {
    fail(&std::env::args().nth(1).unwrap());
    println!("survived");
}
