//! A damaged shader gives a diagnostic or a module that verifies, and never a panic.
//!
//! `CHIARO_MUTANTS` sets the number of mutants of each shader.

use std::path::{Path, PathBuf};

use chiaro::{DebugInfo, Environment, FileIncluder, Optimization, Options, Outcome, Source, Stage, dxil};

/// What is put in, besides the shader's own tokens.
const SPARE_TOKENS: &str = "( ) [ ] { } , ; . = += ++ - ! ~ ? : * / % << == < && ^^ & # ## \\ \" /* é 0 1 -1 2u 0.5 1e39 \
    2147483647 4294967295u true void bool int uint float double vec2 ivec3 bvec4 mat2 mat3x4 sampler2D struct const in \
    out inout uniform buffer shared flat precise layout if else for do while switch case default break continue return \
    discard x xyz length main";

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Words, and other characters one by one, each with the white space after it. Comments are dropped.
fn tokens(text: &str) -> Vec<String> {
    let code: String = text.lines().flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect();
    let mut tokens: Vec<String> = Vec::new();
    for character in code.chars() {
        match tokens.last_mut() {
            Some(last) if character.is_whitespace() || is_word(character) && last.ends_with(is_word) => {
                last.push(character)
            }
            _ => tokens.push(character.into()),
        }
    }
    tokens
}

fn mutate(original: &[String], random: &mut Random) -> String {
    let spare: Vec<_> = SPARE_TOKENS.split(' ').collect();
    let mut tokens = original.to_vec();
    for _ in 0..=random.below(2) {
        let (at, other) = (random.below(tokens.len()), random.below(tokens.len()));
        let statement = |from: usize| {
            from + tokens[from..].iter().position(|token| token.starts_with(';')).map_or(0, |end| end + 1)
        };
        let is_alike = |token: &&String| token.starts_with(is_word) == tokens[at].starts_with(is_word);
        match random.below(8) {
            0 => _ = tokens.remove(at),
            1 => tokens.swap(at, other),
            2 => tokens.insert(at, format!(" {} ", spare[random.below(spare.len())])),
            3 => tokens[at] = format!(" {} ", spare[random.below(spare.len())]),
            // The rest are likelier to keep the syntax whole, and so to reach the later stages.
            4 => {
                let (start, place) = (statement(other), statement(at));
                let copy = tokens[start..statement(start)].concat();
                tokens.insert(place, copy);
            }
            _ => tokens[at] = format!(" {}", tokens[other..].iter().find(is_alike).unwrap_or(&tokens[at])),
        }
    }
    tokens.concat()
}

fn compile(path: &Path, text: &str, variant: usize) -> Outcome<Vec<u32>> {
    let mut options = Options::default();
    options.environment = Some([Environment::Vulkan1_3, Environment::Vulkan1_0][variant / 4 % 2]);
    options.debug_info = [DebugInfo::Names, DebugInfo::Full][variant % 2];
    options.optimization = [Optimization::None, Optimization::Speed][variant / 2 % 2];
    (options.automatic_bindings, options.automatic_locations, options.always_include) = (true, true, true);
    options.verify = true;
    let source = Source::new(path.to_string_lossy(), text);
    let outcome = chiaro::compile(std::slice::from_ref(&source), &options, &mut FileIncluder::default());
    if outcome.output.is_some() {
        let direct3d = dxil::compile(&source, &options, &dxil::Options::default(), &mut FileIncluder::default());
        match direct3d.output {
            Some(shader) => _ = dxil::disassemble(&shader.container).unwrap(),
            None => assert!(!direct3d.diagnostics.is_empty()),
        }
    }
    outcome
}

fn shaders(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let inside = |path: PathBuf| {
        if path.is_dir() { shaders(&path) } else { Vec::from_iter(Stage::from_path(&path).map(|_| path)) }
    };
    paths.into_iter().flat_map(inside).collect()
}

#[test]
fn mutants_are_refused_or_verify() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let chosen = std::env::var("CHIARO_MUTANTS").ok().map(|count| count.parse().unwrap());
    let (mut accepted, mut refused, mut faults) = (0, 0, Vec::new());
    for (folder, count) in [("examples", 1000), ("tests", 40)] {
        for path in shaders(&root.join(folder)) {
            let text = Source::read(&path).unwrap().text().to_owned();
            if compile(&path, &text, 0).output.is_none() {
                assert_ne!(folder, "examples", "{} does not compile", path.display());
                continue;
            }
            let (original, mut random) = (tokens(&text), Random(1));
            for variant in 0..chosen.unwrap_or(count) {
                let mutant = mutate(&original, &mut random);
                match std::panic::catch_unwind(|| compile(&path, &mutant, variant)) {
                    Ok(Outcome { output: Some(_), .. }) => accepted += 1,
                    Ok(Outcome { diagnostics, .. }) => {
                        let report: String = diagnostics.iter().map(ToString::to_string).collect();
                        if !report.contains("error[") || report.contains("[internal-error]") {
                            faults.push(format!("{report}\n{mutant}"));
                        }
                        refused += 1;
                    }
                    Err(_) => faults.push(format!("a panic\n{mutant}")),
                }
            }
        }
    }
    faults.sort_by_key(String::len);
    assert!(
        faults.is_empty(),
        "{} faults; the shortest:\n{}",
        faults.len(),
        faults[..faults.len().min(5)].join("\n---\n")
    );
    assert!(accepted > refused / 50 && refused > 0, "{accepted} accepted, {refused} refused");
}
