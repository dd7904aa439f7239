//! Preprocessing tokens.

use chiaro_base::{Interner, Span, Symbol};

macro_rules! token_kinds {
    ($($name:ident = $text:literal,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TokenKind {
            /// A name or a keyword: the front end tells them apart.
            Identifier,
            /// Digits, with whatever point, exponent and suffix adhere to them. The front end reads the value.
            Number,
            /// Text in double quotes. The symbol holds it with its quotes, and with its escapes unread.
            String,
            /// A character that belongs to no token. The front end reports it.
            Stray,
            /// The end of the input. It repeats for ever.
            End,
            $(#[doc = concat!("`", $text, "`")] $name,)+
        }

        impl TokenKind {
            /// The text of a punctuator.
            pub const fn punctuation(self) -> Option<&'static str> {
                match self {
                    $(Self::$name => Some($text),)+
                    _ => None,
                }
            }
        }
    };
}

token_kinds! {
    LeftParen = "(", RightParen = ")", LeftBracket = "[", RightBracket = "]", LeftBrace = "{", RightBrace = "}",
    Dot = ".", Ellipsis = "...", Comma = ",", Colon = ":", Semicolon = ";", Question = "?", Hash = "#", HashHash = "##",
    Plus = "+", Minus = "-", Star = "*", Slash = "/", Percent = "%", Bang = "!", Tilde = "~",
    Ampersand = "&", Bar = "|", Caret = "^", ShiftLeft = "<<", ShiftRight = ">>",
    PlusPlus = "++", MinusMinus = "--", AndAnd = "&&", OrOr = "||", CaretCaret = "^^",
    Less = "<", Greater = ">", LessEqual = "<=", GreaterEqual = ">=", EqualEqual = "==", BangEqual = "!=",
    Equal = "=", PlusEqual = "+=", MinusEqual = "-=", StarEqual = "*=", SlashEqual = "/=", PercentEqual = "%=",
    AmpersandEqual = "&=", BarEqual = "|=", CaretEqual = "^=", ShiftLeftEqual = "<<=", ShiftRightEqual = ">>=",
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct TokenFlags: u8 {
        /// White space or a comment comes before the token.
        const SPACED = 1;
        /// The name was met inside its own macro, so it never expands (C++98 §16.3.4).
        const PAINTED = 2;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub flags: TokenFlags,
    /// The spelling, with line continuations removed. [`Symbol::EMPTY`] for a punctuator.
    pub symbol: Symbol,
    pub span: Span,
}

const _: () = assert!(size_of::<Token>() == 20);

impl Token {
    pub fn spelling<'a>(&self, symbols: &'a Interner) -> &'a str {
        self.kind.punctuation().unwrap_or_else(|| &symbols[self.symbol])
    }
}
