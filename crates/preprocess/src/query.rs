//! Clang's `__has_include(...)` and its kin, in the conditions of dialects that follow C.

use crate::preprocessor::Host;
use crate::{Code, IncludeRequest, Preprocessor, Token, TokenKind};

pub(crate) const QUERIES: [&str; 5] =
    ["__has_include", "__has_feature", "__has_extension", "__has_builtin", "__has_attribute"];

impl Preprocessor<'_> {
    /// Reads the operand in its parentheses, and returns the number 0 or 1.
    pub(crate) fn query(&mut self, host: &mut Host<'_>, operator: Token) -> Token {
        let (mut operand, mut token) = (String::new(), self.next_unexpanded(host));
        if token.kind == TokenKind::LeftParen {
            token = self.next_unexpanded(host);
            while !matches!(token.kind, TokenKind::RightParen | TokenKind::End) {
                operand += token.spelling(&host.session.symbols);
                token = self.next_unexpanded(host);
            }
        }
        let name = &host.session.symbols[operator.symbol];
        let is_true = if name == QUERIES[0] {
            let path = operand.trim_matches(['"', '<', '>']).replace('\\', "/");
            let request = IncludeRequest { path: &path, system: operand.starts_with('<'), includers: &self.sources };
            self.includer.include(request).is_ok()
        } else {
            host.dialect.predefined(&format!("{name}({operand})")).is_some()
        };
        if operand.is_empty() || token.kind != TokenKind::RightParen {
            let message = format!("`{name}` needs an operand in parentheses");
            host.session.error(Code::DirectiveExpression, operator.span, message).emit();
        }
        let symbol = host.session.symbols.intern(if is_true { "1" } else { "0" });
        Token { kind: TokenKind::Number, symbol, ..operator }
    }
}
