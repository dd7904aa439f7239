use std::io::Write;

const TINT: &[u32] = include!(concat!(env!("OUT_DIR"), "/tint.rs"));

fn main() -> std::io::Result<()> {
    TINT.iter().try_for_each(|word| std::io::stdout().write_all(&word.to_le_bytes()))
}
