// build: -O -g
// Its time goes to mix, which is inlined into hash_all. build_table keeps 800,000 bytes.
#[inline(always)]
fn mix(mut x: u64) -> u64 {
    let mut left = 400;
    while left > 0 {
        x = (x ^ x >> 31) ^ (x << 7);
        left -= 1;
    }
    x
}

#[inline(never)]
fn hash_all(table: &[u64]) -> u64 {
    table.iter().fold(1, |hash, entry| mix(hash ^ entry))
}

#[inline(never)]
fn build_table(length: u64) -> Vec<u64> {
    (0..length).collect() // <- here
}

fn main() {
    let table = build_table(100_000 * std::env::args().count() as u64).leak();
    for _ in 0..5 {
        table[0] = hash_all(table);
    }
    println!("{:x}", table[0]);
}
