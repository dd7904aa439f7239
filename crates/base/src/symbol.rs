//! Interned strings.

use std::hash::Hasher;
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxHasher;

crate::define_id! {
    /// An interned string. Symbols are dense, so an [`IdMap`](crate::IdMap) can stand in for a hash map: a stage
    /// classifies a word when it first meets it, and nothing is interned at start-up.
    pub struct Symbol;
}

impl Symbol {
    /// The empty string, which is the name of whatever has none.
    pub const EMPTY: Self = Self::new(0);
}

/// The strings of one compile. Index it with a [`Symbol`] to get the text.
pub struct Interner {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<usize>,
    table: HashTable<Symbol>,
}

impl Default for Interner {
    fn default() -> Self {
        let mut interner = Self { text: String::new(), bounds: vec![0], table: HashTable::with_capacity(1024) };
        interner.intern("");
        interner
    }
}

impl Interner {
    #[inline]
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| self.insert(text))
    }

    /// The symbol of `text`, if it has been interned.
    #[inline]
    pub fn find(&self, text: &str) -> Option<Symbol> {
        let is_match = |&symbol: &Symbol| bytes(&self.text, &self.bounds, symbol) == text.as_bytes();
        self.table.find(hash(text.as_bytes()), is_match).copied()
    }

    fn insert(&mut self, text: &str) -> Symbol {
        let symbol = Symbol::new(self.bounds.len() - 1);
        self.text.push_str(text);
        self.bounds.push(self.text.len());
        self.table.insert_unique(hash(text.as_bytes()), symbol, |&old| hash(bytes(&self.text, &self.bounds, old)));
        symbol
    }
}

impl Index<Symbol> for Interner {
    type Output = str;

    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        &self.text[self.bounds[symbol.index()]..self.bounds[symbol.index() + 1]]
    }
}

#[inline]
fn bytes<'a>(text: &'a str, bounds: &[usize], symbol: Symbol) -> &'a [u8] {
    &text.as_bytes()[bounds[symbol.index()]..bounds[symbol.index() + 1]]
}

#[inline]
fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write(bytes);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_text_gives_one_symbol() {
        let mut symbols = Interner::default();
        let names: Vec<_> = (0..3000).map(|number| symbols.intern(&format!("n{number}"))).collect();
        assert_eq!(symbols.intern("n17"), names[17]);
        assert_eq!(&symbols[names[2999]], "n2999");
        assert_eq!(symbols.intern(""), Symbol::EMPTY);
        assert_eq!(symbols.find("absent"), None);
    }
}
