//! The forms in which modules and dependencies are written.

use chiaro::spirv::{self, Ids};

use crate::Result;

pub fn binary(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub fn listing(words: &[u32], ids: Ids) -> Result<String> {
    spirv::disassemble(words, ids).map_err(|error| error.to_string())
}

/// The elements of a C array, with `indent` before each line and no final line break.
pub fn numbers(words: &[u32], per_line: usize, indent: &str) -> String {
    let line = |words: &[u32]| words.iter().map(|word| format!("{word:#010x}")).collect::<Vec<_>>().join(",");
    words.chunks(per_line).map(|words| format!("{indent}{}", line(words))).collect::<Vec<_>>().join(",\n")
}

/// One rule for Make or Ninja. `target` is written as it stands.
pub fn dependency_rule(target: &str, dependencies: &[String]) -> String {
    let files = dependencies.iter().filter(|name| *name != crate::files::STDIN_NAME);
    files.fold(format!("{target}:"), |rule, name| rule + " " + &escape_for_make(name)) + "\n"
}

pub fn escape_for_make(path: &str) -> String {
    let mut escaped = String::new();
    for (index, character) in path.char_indices() {
        match character {
            // Backslashes only escape when a blank follows them; then they must be doubled.
            ' ' | '\t' => {
                escaped.extend(path[..index].chars().rev().take_while(|&before| before == '\\').chain(['\\']))
            }
            '#' => escaped.push('\\'),
            // Both tools know the colon of a drive.
            ':' if index > 1 => escaped.push('\\'),
            '$' => escaped.push('$'),
            _ => {}
        }
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_stay_single_words_for_make() {
        assert_eq!(super::escape_for_make(r"C:\a b\ #$:é"), r"C:\a\ b\\\ \#$$\:é");
    }
}
