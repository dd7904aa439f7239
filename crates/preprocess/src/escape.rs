//! What C's strings and characters stand for.

/// The text of a string token.
pub fn unescape(token: &str) -> String {
    let inner = token.strip_prefix('"').unwrap_or(token);
    let (mut letters, mut text) = (inner.strip_suffix('"').unwrap_or(inner).chars().peekable(), String::new());
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            text.push(letter);
            continue;
        }
        let (radix, most) = if letters.next_if_eq(&'x').is_some() { (16, 2) } else { (8, 3) };
        let digits = std::iter::from_fn(|| letters.next_if(|digit| digit.is_digit(radix))?.to_digit(radix)).take(most);
        let escaped = digits.reduce(|code, digit| code * radix + digit).and_then(char::from_u32).or_else(|| {
            let letter = letters.next()?;
            Some("abtnvfr".find(letter).map_or(letter, |index| char::from(7 + index as u8)))
        });
        text.extend(escaped);
    }
    text
}

/// The value of a token such as `'a'`.
pub fn character_code(token: &str) -> Option<u32> {
    let quoted = token.strip_prefix('\'')?.strip_suffix('\'')?;
    unescape(&format!("\"{quoted}\"")).chars().next().map(u32::from)
}
