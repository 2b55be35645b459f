//! What surrounds a place in the source, found by scanning up to it. Only errors need this.

use php_lexer::{Token, TokenKind};

use super::Source;

struct Bracket {
    token: Token,
    previous: Option<TokenKind>,
    /// The first token of the statement that the bracket is part of.
    statement: Option<TokenKind>,
}

#[derive(Default)]
pub struct Context {
    /// The first token at or after the place, unless the file ends first.
    pub token: Option<Token>,
    pub previous: Option<TokenKind>,
    pub before_previous: Option<TokenKind>,
    /// The first token of the statement, or of what is in the innermost brackets.
    pub statement: Option<TokenKind>,
    /// Whether the last `use` so far is followed by `function` or `const`.
    pub use_has_kind: bool,
    /// Whether `function` has been seen since the last statement ended or block began.
    pub has_function: bool,
    /// Outermost first.
    open: Vec<Bracket>,
}

/// The characters of the bracket that a token opens.
fn pair(kind: TokenKind) -> Option<(char, char)> {
    match kind {
        TokenKind::LeftParen => Some(('(', ')')),
        TokenKind::LeftBracket | TokenKind::HashBracket => Some(('[', ']')),
        TokenKind::LeftBrace => Some(('{', '}')),
        _ => None,
    }
}

fn closer(kind: TokenKind) -> Option<char> {
    match kind {
        TokenKind::RightParen => Some(')'),
        TokenKind::RightBracket => Some(']'),
        TokenKind::RightBrace => Some('}'),
        _ => None,
    }
}

impl Context {
    pub fn at(source: &Source, offset: u32) -> Self {
        let mut context = Self::default();
        for token in source.tokens(0) {
            if token.span.end > offset {
                context.token = Some(token);
                break;
            }
            context.pass(token);
        }
        context
    }

    fn pass(&mut self, token: Token) {
        use TokenKind::{CloseTag, InlineHtml, OpenTag, RightBrace, Semicolon};
        self.statement.get_or_insert(token.kind);
        if pair(token.kind).is_some() {
            self.open.push(Bracket { token, previous: self.previous, statement: self.statement.take() });
        } else if closer(token.kind).is_some() {
            self.statement = self.open.pop().and_then(|bracket| bracket.statement);
        }
        if matches!(token.kind, Semicolon | RightBrace | OpenTag | CloseTag | InlineHtml) {
            self.statement = None;
        }
        match token.kind {
            TokenKind::Function => self.has_function = self.previous != Some(TokenKind::Use),
            Semicolon | TokenKind::LeftBrace | RightBrace => self.has_function = false,
            _ => {}
        }
        if self.previous == Some(TokenKind::Use) {
            self.use_has_kind = matches!(token.kind, TokenKind::Function | TokenKind::Const);
        }
        self.before_previous = self.previous.replace(token.kind);
    }

    /// The innermost open bracket, and the token before it.
    pub fn bracket(&self) -> Option<(TokenKind, Option<TokenKind>)> {
        self.open.last().map(|bracket| (bracket.token.kind, bracket.previous))
    }

    /// Whether the place is in the braces of `use A\{B, C}`.
    pub fn is_in_group_use(&self) -> bool {
        self.bracket() == Some((TokenKind::LeftBrace, Some(TokenKind::Backslash)))
    }

    /// The complaint of PHP's scanner, if the token closes the wrong bracket or the file ends in one.
    pub fn imbalance(&self, source: &Source, line: u32) -> Option<String> {
        let found = match self.token {
            Some(token) => Some(closer(token.kind)?),
            None => None,
        };
        let Some(bracket) = self.open.last() else { return found.map(|found| format!("Unmatched '{found}'")) };
        let (opening, _) = pair(bracket.token.kind).filter(|(_, closing)| Some(*closing) != found)?;
        let opened = source.line(bracket.token.span.start);
        let place = if opened == line { String::new() } else { format!(" on line {opened}") };
        let mismatch = found.map(|found| format!(" does not match '{found}'")).unwrap_or_default();
        Some(format!("Unclosed '{opening}'{place}{mismatch}"))
    }

    /// If the place is in an attribute, where the declaration that has the attribute starts.
    pub fn attributed_declaration(&self, source: &Source) -> Option<u32> {
        let attribute = self.open.iter().rev().find(|bracket| bracket.token.kind == TokenKind::HashBracket)?;
        let mut depth = 0;
        let declaration = source.tokens(attribute.token.span.start).find(|token| {
            let is_outside = depth == 0 && token.kind != TokenKind::HashBracket;
            depth += i32::from(pair(token.kind).is_some()) - i32::from(closer(token.kind).is_some());
            is_outside
        });
        declaration.map(|token| token.span.start)
    }
}
