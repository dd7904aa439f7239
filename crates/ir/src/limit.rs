//! SPIR-V's universal limits (§2.17).

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    pub most: usize,
    what: &'static str,
}

impl Limit {
    pub const WORDS: Self = Self { most: 65_535, what: "words in one instruction" };
    pub const IDS: Self = Self { most: 4_194_302, what: "ids in one module" };
    pub const NESTING: Self = Self { most: 1023, what: "nested control-flow constructs" };
    pub const GLOBALS: Self = Self { most: 65_535, what: "global variables" };
    pub const LOCALS: Self = Self { most: 524_287, what: "variables in one function" };
    pub const INDICES: Self = Self { most: 255, what: "indices in one access" };
    pub const PARAMETERS: Self = Self { most: 255, what: "parameters of one function" };
    pub const CASES: Self = Self { most: 16_383, what: "cases in one switch" };
    pub const MEMBERS: Self = Self { most: 16_383, what: "members of one struct" };
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "SPIR-V allows at most {} {}", self.most, self.what)
    }
}
