//! Files that are cut short or corrupt give an error or a report, and never a panic.

use std::path::Path;

use chiaro_inspect::view::{Shown, html, text};
use chiaro_inspect::{Files, Filter, Query};

use crate::{chiaro, folder, rustc};

struct Nothing;

impl Files for Nothing {
    fn open(&self, _: &Path) -> Option<&[u8]> {
        None
    }
}

/// Both verdicts must come up, or the mutations reach too little or too much.
fn mutate(file: &Path, rounds: usize) {
    let (original, mut state, mut verdicts) = (std::fs::read(file).unwrap(), 0x2545_f491_4f6c_dd1du64, [0; 2]);
    let mut random = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    for round in 0..rounds {
        let mut bytes = original.clone();
        for _ in 0..=random(3) {
            let at = random(bytes.len());
            bytes[at] = [0, 0xff, bytes[at] ^ 1 << random(8), bytes[at].wrapping_add(1)][random(4)];
        }
        bytes.truncate(if round % 16 == 0 { random(bytes.len()) } else { usize::MAX });
        let outcome = chiaro_inspect::read(file, &bytes, &Nothing, &Query::all(Filter::default()));
        verdicts[usize::from(outcome.is_ok())] += 1;
        match outcome {
            Ok(program) => {
                let shown =
                    Shown { functions: true, variables: true, units: true, inline_depth: 9, ..Shown::default() };
                drop((text::report(&program, shown), html::report(&program, shown)));
                text::frames(&program.graph.frames(&Filter::default()));
            }
            Err(error) => {
                assert!(["byte ", "offset ", "bit "].iter().any(|word| error.to_string().contains(word)), "{error}")
            }
        }
    }
    assert!(verdicts.iter().all(|&count| count > rounds / 50), "{verdicts:?}");
}

#[test]
fn spirv() {
    let folder = folder();
    chiaro(folder.path(), "compile -g -O sample.comp -o a");
    mutate(&folder.path().join("a"), 1000);
}

#[test]
fn dxil() {
    let folder = folder();
    chiaro(folder.path(), "asm sample.ll -o a");
    mutate(&folder.path().join("a"), 3000);
}

#[test]
#[cfg(unix)]
fn native() {
    let folder = folder();
    rustc(folder.path(), "-g sample.rs --crate-type=lib --emit=obj -o a");
    mutate(&folder.path().join("a"), 1000);
}
