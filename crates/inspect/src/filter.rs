//! Which entries are selected. In a pattern, `*` stands for any text and `?` for any one byte.

use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    Name(String),
    Namespace(String),
    Unit(String),
    Inline(bool),
    Recursive(bool),
}

const KEYS: [&str; 5] = ["name", "namespace", "unit", "function-inline", "recursive"];

/// An entry must match one term of each kind that is given. It parses from `KEY=VALUE`, or several between commas.
#[derive(Clone, Debug, Default)]
pub struct Filter(pub Vec<Term>);

impl FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Only a comma before a key ends a value, since the names of generic types have commas too.
        let is_key = |rest: &str| rest.split_once('=').is_some_and(|(key, _)| KEYS.contains(&key));
        let ends = text.match_indices(',').map(|(at, _)| at).filter(|&at| is_key(&text[at + 1..])).chain([text.len()]);
        let mut start = 0;
        ends.map(|end| term(&text[std::mem::replace(&mut start, end + 1)..end])).collect::<Result<_, _>>().map(Self)
    }
}

fn term(text: &str) -> Result<Term, String> {
    Ok(match text.split_once('=').unwrap_or_default() {
        ("name", pattern) => Term::Name(pattern.into()),
        ("namespace", pattern) => Term::Namespace(pattern.into()),
        ("unit", pattern) => Term::Unit(pattern.into()),
        ("function-inline", answer @ ("yes" | "no")) => Term::Inline(answer == "yes"),
        ("recursive", answer @ ("yes" | "no")) => Term::Recursive(answer == "yes"),
        _ => {
            return Err(
                "use name=, namespace= or unit= with a pattern, or function-inline= or recursive= with yes or no"
                    .into(),
            );
        }
    })
}

impl Filter {
    /// `verdict` is `None` for the terms of other kinds.
    fn allows(&self, verdict: impl Fn(&Term) -> Option<bool>) -> bool {
        self.0.iter().filter_map(verdict).reduce(|first, second| first || second).unwrap_or(true)
    }

    /// Whether it picks entries, rather than whole units.
    pub fn picks_entries(&self) -> bool {
        self.0.iter().any(|term| !matches!(term, Term::Unit(_)))
    }

    pub fn asks_about_recursion(&self) -> bool {
        self.0.iter().any(|term| matches!(term, Term::Recursive(_)))
    }

    /// A pattern that does not start at the root may start after any `/`.
    pub(crate) fn allows_unit(&self, path: &str) -> bool {
        self.allows(|term| {
            let Term::Unit(pattern) = term else { return None };
            let tails = path.match_indices(['/', '\\']).map(|(at, _)| &path[at + 1..]);
            Some([path].into_iter().chain(tails).any(|tail| matches(pattern.as_bytes(), tail.as_bytes())))
        })
    }

    /// A quick test of an entry's own name, which all that [`allows_entry`](Self::allows_entry) takes will pass.
    pub(crate) fn may_allow(&self, name: &[u8]) -> bool {
        self.allows(|term| match term {
            Term::Name(pattern) => Some(is_qualified(pattern) || matches_name(pattern, name)),
            _ => None,
        })
    }

    /// `full` is `name` after its namespaces.
    pub(crate) fn allows_entry(&self, full: &str, name: &str) -> bool {
        let outer = full.strip_suffix(name).unwrap_or_default().trim_start_matches('<');
        let has_name = self.allows(|term| match term {
            Term::Name(pattern) => {
                Some(matches_name(pattern, if is_qualified(pattern) { full } else { name }.as_bytes()))
            }
            _ => None,
        });
        has_name
            && self.allows(|term| {
                let Term::Namespace(pattern) = term else { return None };
                Some(outer.match_indices("::").any(|(at, _)| matches(pattern.as_bytes(), &outer.as_bytes()[..at])))
            })
    }

    /// For an entry of which only the whole name is known.
    pub(crate) fn allows_path(&self, full: &str) -> bool {
        self.allows_entry(full, last_name(full))
    }

    pub(crate) fn allows_inline(&self, is_inline: bool) -> bool {
        self.allows(|term| if let &Term::Inline(wanted) = term { Some(wanted == is_inline) } else { None })
    }

    pub(crate) fn allows_recursive(&self, is_recursive: bool) -> bool {
        self.allows(|term| if let &Term::Recursive(wanted) = term { Some(wanted == is_recursive) } else { None })
    }
}

/// What follows the last `::` outside brackets.
fn last_name(full: &str) -> &str {
    let (mut depth, mut start) = (0usize, 0);
    for (at, letter) in full.char_indices() {
        match letter {
            _ if at == start && full[at..].starts_with("operator") && !full[at..].contains("::") => break,
            '<' | '(' => depth += 1,
            '>' | ')' if !full[..at].ends_with('-') => depth = depth.saturating_sub(1),
            ':' if depth == 0 && full[at..].starts_with("::") && !full[at..].starts_with("::<") => start = at + 2,
            _ => {}
        }
    }
    &full[start..]
}

fn is_qualified(pattern: &str) -> bool {
    last_name(pattern).len() < pattern.len()
}

/// The arguments of a generic name may be left out.
fn matches_name(pattern: &str, name: &[u8]) -> bool {
    let bare = || {
        let is_open = |&at: &usize| {
            name[at] == b'<' && matches(pattern.as_bytes(), name[..at].strip_suffix(b"::").unwrap_or(&name[..at]))
        };
        name.ends_with(b">")
            && (1..name.len()).take_while(|&at| name[at - 1] != b'<' || is_qualified(pattern)).any(|at| is_open(&at))
    };
    matches(pattern.as_bytes(), name)
        || pattern.bytes().next().is_some_and(|first| b"*?".contains(&first) || name.first() == Some(&first)) && bare()
}

fn matches(pattern: &[u8], text: &[u8]) -> bool {
    let (mut in_pattern, mut in_text, mut retry) = (0, 0, None);
    while in_text < text.len() {
        match (pattern.get(in_pattern), retry) {
            (Some(b'*'), _) => (in_pattern, retry) = (in_pattern + 1, Some((in_pattern + 1, in_text))),
            (Some(&byte), _) if byte == b'?' || byte == text[in_text] => {
                (in_pattern, in_text) = (in_pattern + 1, in_text + 1)
            }
            (_, Some((after_star, tried))) => {
                (in_pattern, in_text, retry) = (after_star, tried + 1, Some((after_star, tried + 1)))
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(|&byte| byte == b'*')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_select_names_and_namespaces() {
        let full = "back::msl::Writer<a::B, c::D>::put<a::B>";
        let selects = |text: &str| text.parse::<Filter>().unwrap().allows_path(full);
        for text in
            ["name=put", "name=p?t<*", "name=*::msl::*::put", "namespace=back::m*,name=put<a::B>", "name=a,name=put"]
        {
            assert!(selects(text), "{text}");
        }
        for text in ["name=pu", "name=Writer", "namespace=msl", "namespace=back::ms", "namespace=back,name=B"] {
            assert!(!selects(text), "{text}");
        }
        assert!("size=3".parse::<Filter>().is_err());
    }

    #[test]
    fn a_unit_is_found_by_the_end_of_its_path() {
        let filter: Filter = "unit=src/*.c".parse().unwrap();
        assert!(filter.allows_unit("/home/a/src/b.c") && !filter.allows_unit("/home/a/mysrc/b.c"));
    }
}
