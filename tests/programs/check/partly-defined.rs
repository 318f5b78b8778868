// build: -C debuginfo=1
// Correct Rust, whose enums, padding and hash tables are partly undefined.
use std::collections::{BTreeMap, HashMap};
use std::hint::black_box;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
enum Token {
    End,
    Byte(u8),
    Number(Option<u32>, bool),
    Word(String),
}

#[inline(never)]
fn token(value: u32) -> Token {
    match value % 4 {
        0 => Token::End,
        1 => Token::Byte(value as u8),
        2 => Token::Number(value.checked_sub(50), value % 3 == 0),
        _ => Token::Word(value.to_string()),
    }
}

fn main() {
    let mut tokens: Vec<Token> = (0..black_box(200)).map(|value| token(value * 37 % 101)).collect();
    tokens.sort_by(|a, b| a.partial_cmp(b).unwrap());
    tokens.dedup();
    let mut counts: HashMap<String, Option<u16>> = HashMap::new();
    for token in &tokens {
        let count = counts.entry(format!("{token:?}")[..3].to_string()).or_default();
        *count = Some(count.map_or(1, |count| count + 1));
    }
    let sorted: BTreeMap<_, _> = std::thread::spawn(|| counts.into_iter().collect()).join().unwrap();
    println!("{sorted:?}\nok");
}
