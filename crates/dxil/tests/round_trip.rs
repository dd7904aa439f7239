//! `sample.ll` has most kinds of instruction and constant, spelt as DXC lists them.

use chiaro_dxil::container::{Container, Part};
use chiaro_dxil::{Error, assemble, listing, read_module, text};

const SAMPLE: &str = include_str!("sample.ll");

fn relist(source: &str) -> String {
    text::print(&read_module(&assemble(source).unwrap()).unwrap())
}

/// xorshift64, which gives a number below `bound`.
fn below(state: &mut u64, bound: usize) -> usize {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    (*state >> 11) as usize % bound
}

#[test]
fn text_survives_bitcode() {
    assert_eq!(relist(SAMPLE).trim(), SAMPLE.trim());
}

#[test]
fn windows_line_ends_change_nothing() {
    assert_eq!(assemble(&SAMPLE.replace('\n', "\r\n")), assemble(SAMPLE));
}

#[test]
fn unknown_parts_are_kept() {
    let file = assemble(SAMPLE).unwrap();
    let mut container = Container::read(&file).unwrap();
    container.parts.insert(0, Part { name: *b"MINE", bytes: b"12345678", offset: 0 });
    let longer = container.write();
    assert_eq!(Container::read(&longer).unwrap().parts[0].bytes, b"12345678");
    assert_ne!(longer[4..20], file[4..20], "the digest covers every part");
    assert_eq!(listing::list(&longer), listing::list(&file));
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    for (right, wrong) in
        [("icmp ult", "icmp below"), ("%scaled to half", "%missing to half"), ("line: 3,", "lyne: 3,")]
    {
        let expected = SAMPLE.lines().position(|line| line.contains(right)).unwrap() + 1;
        let error = assemble(&SAMPLE.replace(right, wrong)).unwrap_err();
        assert!(matches!(error, Error::Text { line, .. } if line == expected), "{wrong}: {error}");
    }
}

#[test]
fn every_truncation_is_an_error() {
    let file = assemble(SAMPLE).unwrap();
    for length in 0..file.len() {
        assert!(matches!(listing::list(&file[..length]), Err(Error::Binary { .. })), "{length}");
    }
}

#[test]
fn corrupt_containers_are_refused_or_listed() {
    let (file, mut state, mut refused) = (assemble(SAMPLE).unwrap(), 1, 0);
    for _ in 0..1000 {
        let mut corrupt = file.clone();
        corrupt[below(&mut state, file.len())] ^= 1 << below(&mut state, 8);
        match listing::list(&corrupt) {
            Ok(_) => _ = chiaro_dxil::bitcode::write(&read_module(&corrupt).unwrap()),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 250, "{refused}");
}

#[test]
fn corrupt_text_is_refused_or_gives_a_readable_container() {
    let (words, mut state, mut accepted) = (SAMPLE.split(' ').collect::<Vec<_>>(), 2, 0);
    for _ in 0..1000 {
        let mut corrupt = words.clone();
        corrupt[below(&mut state, words.len())] = words[below(&mut state, words.len())];
        let corrupt = corrupt.join(" ");
        if let Ok(file) = assemble(&corrupt) {
            listing::list(&file).unwrap_or_else(|error| panic!("{error}\n{corrupt}"));
            accepted += 1;
        }
    }
    assert!((25..750).contains(&accepted), "{accepted}");
}
