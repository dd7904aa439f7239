//! `_Pragma("...")`, with which a macro can give a pragma (C99 §6.10.9).

use std::sync::Arc;

use chiaro_base::{Source, Span};

use crate::directive::unquote;
use crate::lexer::Lexer;
use crate::preprocessor::Host;
use crate::{Code, DirectiveKind, Preprocessor, Token, TokenKind};

impl Preprocessor<'_> {
    /// Reads the operand that follows the name at `span`, and obeys it.
    #[cold]
    pub(crate) fn pragma_operator(&mut self, host: &mut Host<'_>, span: Span) {
        self.is_in_pragma = true;
        let mut expect = |kind| Some(self.next_expanded(host)).filter(|token| token.kind == kind);
        let string = expect(TokenKind::LeftParen)
            .and_then(|_| expect(TokenKind::String))
            .filter(|_| expect(TokenKind::RightParen).is_some());
        self.is_in_pragma = false;
        let Some(string) = string else {
            host.session.error(Code::MalformedDirective, span, "`_Pragma` needs a string in parentheses").emit();
            return;
        };
        let mut lexer = Lexer::new(Arc::new(Source::new("", unquote(&host.session.symbols[string.symbol]))), 0);
        lexer.is_quiet = true;
        let tokens = std::iter::from_fn(|| lexer.next_on_line(host.session)).map(|token| Token { span, ..token });
        let outer = std::mem::replace(&mut self.line, tokens.collect());
        self.delegate_line(host, span, DirectiveKind::Pragma);
        self.line = outer;
    }
}
