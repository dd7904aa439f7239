//! The language of root signatures, in which everything is a call with arguments. Its words have no case.

/// Calls are nested twice at most: a range in a table.
const MOST_DEPTH: usize = 2;

pub type Parsed<T> = Result<T, String>;

#[derive(Default)]
pub struct Call<'a> {
    pub name: &'a str,
    /// Each with its name, or none, and with the words that `|` joins.
    arguments: Vec<(&'a str, Vec<&'a str>)>,
    pub calls: Vec<Call<'a>>,
}

pub fn parse(text: &str) -> Parsed<Vec<Call<'_>>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let length =
            rest.find(|letter: char| !letter.is_ascii_alphanumeric() && !"_.+-".contains(letter)).unwrap_or(rest.len());
        let (token, after) = rest.split_at(length.max(first.len_utf8()));
        tokens.push(token);
        rest = after.trim_start();
    }
    tokens.push(")");
    let (rest, mut whole) = (&mut &tokens[..], Call::default());
    whole.read_arguments(rest, 0)?;
    match (rest.is_empty(), whole.arguments.first()) {
        (true, None) => Ok(whole.calls),
        (true, Some((_, words))) => Err(format!("`{}` needs brackets", words[0])),
        _ => Err("a `)` closes nothing".into()),
    }
}

impl<'a> Call<'a> {
    fn read_arguments(&mut self, rest: &mut &[&'a str], depth: usize) -> Parsed<()> {
        loop {
            match **rest {
                [")", ref after @ ..] => {
                    *rest = after;
                    return Ok(());
                }
                [name, "(", ref after @ ..] if depth < MOST_DEPTH => {
                    let mut call = Self { name, ..Self::default() };
                    *rest = after;
                    call.read_arguments(rest, depth + 1)?;
                    self.calls.push(call);
                }
                [name, "=", ref after @ ..] => {
                    *rest = after;
                    self.arguments.push((name, words(rest)?));
                }
                _ => self.arguments.push(("", words(rest)?)),
            }
            match **rest {
                [",", ref after @ ..] => *rest = after,
                [")", ..] => {}
                [other, ..] => return Err(format!("`{other}` stands where a `,` or a `)` belongs")),
                [] => return Err("a `)` is missing".into()),
            }
        }
    }

    /// Takes the argument called `name`, as the union of what `read` makes of its words.
    pub fn take(&mut self, name: &str, read: impl Fn(&str) -> Option<u32>) -> Parsed<Option<u32>> {
        let Some(position) = self.arguments.iter().position(|argument| argument.0.eq_ignore_ascii_case(name)) else {
            return Ok(None);
        };
        let add = |all: u32, word: &&str| {
            Ok(all | read(word).ok_or_else(|| format!("`{word}` cannot stand here in `{}`", self.name))?)
        };
        self.arguments.remove(position).1.iter().try_fold(0, add).map(Some)
    }

    /// Fails if any argument has not been taken.
    pub fn finish(&self) -> Parsed<()> {
        let extra = self.arguments.first().map(|(name, words)| if name.is_empty() { words[0] } else { name });
        extra
            .or(self.calls.first().map(|call| call.name))
            .map_or(Ok(()), |extra| Err(format!("`{}` cannot take `{extra}`", self.name)))
    }
}

fn words<'a>(rest: &mut &[&'a str]) -> Parsed<Vec<&'a str>> {
    let mut words = Vec::new();
    loop {
        words.push(*rest.split_off_first().ok_or("a `)` is missing")?);
        match **rest {
            ["|", ref after @ ..] => *rest = after,
            _ => return Ok(words),
        }
    }
}
