// build: -Copt-level=3 -g
// Costly uses of Rust's library. Run as `library HABIT [mended]`.
use std::collections::HashMap;
use std::hint::black_box;
use std::io::{BufWriter, Write};

extern "C" {
    fn clock() -> i64;
}

#[inline(never)]
fn work(steps: u64) {
    let mut state = black_box(1u64);
    for _ in 0..steps {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(state >> 33);
    }
    black_box(state);
}

#[inline(never)]
fn fill(mended: bool) {
    let mut squares = Vec::with_capacity(if mended { 100 } else { 0 });
    for i in 0..black_box(100u64) {
        squares.push(i * i); // <- reserve
    }
    black_box(squares);
    work(300);
}

#[inline(never)]
fn copy(text: &String, mended: bool) {
    if mended {
        black_box(text);
    } else {
        black_box(text.clone()); // <- temporaries
    }
    work(30);
}

#[inline(never)]
fn count(counts: &mut HashMap<u64, u64>, slots: &mut [u64], key: u64, mended: bool) {
    if mended {
        slots[key as usize] += 1;
    } else {
        *counts.entry(key).or_default() += 1; // <- hashing
    }
    work(5);
}

#[inline(never)]
fn log(out: &mut dyn Write) {
    out.write_all(b"a line\n").unwrap(); // <- write
    work(100);
}

fn main() {
    let words: Vec<String> = std::env::args().collect();
    let mended = words.len() > 2;
    let text = "x".repeat(100);
    let (mut counts, mut slots) = (HashMap::new(), [0; 1000]);
    let file = std::fs::File::create("/dev/null").unwrap();
    let mut out: Box<dyn Write> = if mended { Box::new(BufWriter::new(file)) } else { Box::new(file) };
    let habit = ["reserve", "temporaries", "hashing", "write"].iter().position(|name| *name == words[1]);
    while unsafe { clock() } < 250_000 {
        for key in 0..1000 {
            match habit.unwrap() {
                0 => fill(mended),
                1 => copy(&text, mended),
                2 => count(&mut counts, &mut slots, key, mended),
                _ => log(&mut out),
            }
        }
    }
}
