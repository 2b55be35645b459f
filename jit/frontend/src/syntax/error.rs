//! Turns the parser's complaints into the one error that PHP would report.
//!
//! The parser words most compile errors as PHP does, but not syntax errors. For those, PHP names the
//! token, and also what it expects where its grammar leaves at most four choices. That depends on the
//! state of its parser, which the surrounding tokens suggest well enough.

use howdah_bytecode::{Diagnostic, Severity};
use php_ast::Span;
use php_lexer::TokenKind;
use php_rs_parser::diagnostics::{ForbiddenRule, ParseError, Phase};

use super::{
    Source, TOO_DEEP,
    context::Context,
    token::{after_number, describe, is_identifier},
};

const MEMBER_ACCESS: &str = r#""->" or "?->" or "[""#;

fn is_modifier(kind: TokenKind) -> bool {
    use TokenKind::*;
    matches!(kind, Public | Protected | Private | Static | Abstract | Final | Readonly)
}

pub fn first(errors: &[ParseError], source: &Source) -> Option<Diagnostic> {
    // PHP parses a whole file before it compiles any of it.
    let error = errors.iter().min_by_key(|error| (error.phase() == Phase::Compile, error.span().start))?;
    let span = error.span();
    let report = Report { source, span, context: Context::at(source, span.start) };
    Some(match error {
        ParseError::Forbidden { rule, message, .. } if error.phase() == Phase::Compile => {
            report.compile_error(*rule, message)
        }
        ParseError::Forbidden { rule, message, .. } => report.forbidden(*rule, message),
        ParseError::Expected { expected, .. } => report.expected(expected),
        ParseError::ExpectedAfter { expected, .. } => report.expected(expected),
        ParseError::UnclosedDelimiter { delimiter, .. } => report.expected(delimiter),
        ParseError::UnterminatedString { .. } => report.unterminated_string(),
        ParseError::NestingTooDeep { .. } => report.fatal(TOO_DEEP),
        ParseError::SourceTooLarge { .. } => report.fatal(&error.to_string()),
        _ => report.unexpected(None),
    })
}

struct Report<'a> {
    source: &'a Source<'a>,
    span: Span,
    context: Context,
}

impl Report<'_> {
    fn diagnostic(&self, severity: Severity, message: &str, offset: u32) -> Diagnostic {
        Diagnostic { severity, message: self.source.bytes(message), line: self.source.line(offset) }
    }

    fn fatal(&self, message: &str) -> Diagnostic {
        self.diagnostic(Severity::Fatal, message, self.span.start)
    }

    fn syntax(&self, message: &str) -> Diagnostic {
        self.diagnostic(Severity::Syntax, message, self.span.start)
    }

    fn end_of_file(&self) -> u32 {
        self.source.text().len() as u32
    }

    fn text(&self) -> &str {
        self.context.token.map_or("", |token| self.source.slice(token.span))
    }

    /// The same complaint, about the token at another offset.
    fn at(&self, offset: u32) -> Self {
        Self { source: self.source, span: Span::new(offset, offset), context: Context::at(self.source, offset) }
    }

    /// Where the first token from the error on is whose text passes a test.
    fn next_token(&self, test: impl Fn(&str) -> bool) -> u32 {
        let mut spans = self.source.tokens(0).map(|token| token.span).filter(|span| span.start >= self.span.start);
        spans.find(|span| test(self.source.slice(*span))).unwrap_or(self.span).start
    }

    fn compile_error(&self, rule: ForbiddenRule, message: &str) -> Diagnostic {
        let message = message.replacen("get-only virtual", "Read-only virtual", 1).replacen(
            "set-only virtual",
            "Write-only virtual",
            1,
        );
        let rest = self.source.after(self.span.start);
        let is_first = |wanted: char, other: char| rest.find([wanted, other]) == rest.find(wanted);
        let message = match &*message {
            "Namespace declarations cannot be nested" if is_first(';', '{') => {
                "Cannot mix bracketed namespace declarations with unbracketed namespace declarations"
            }
            _ if message.starts_with("Unparenthesized `a ? b : c ? d") && self.follows_short_ternary() => {
                "Unparenthesized `a ?: b ? c : d` is not supported. Use either `(a ?: b) ? c : d` or `a ?: (b ? c : d)`"
            }
            message => message,
        };
        let offset = match rule {
            ForbiddenRule::NamespaceNotFirst => self.next_token(|text| text.eq_ignore_ascii_case("namespace")),
            // PHP names the line of the element before.
            _ if message == "Cannot use empty array elements in arrays" => {
                let before = self.source.slice(Span::new(0, self.span.start));
                before.trim_end_matches(|it: char| it == ',' || it.is_ascii_whitespace()).len() as u32
            }
            _ => self.context.attributed_declaration(self.source).unwrap_or(self.span.start),
        };
        self.diagnostic(Severity::Fatal, message, offset)
    }

    /// Whether the first `?` in the statement is that of a `?:`.
    fn follows_short_ternary(&self) -> bool {
        let before = self.source.slice(Span::new(0, self.span.end));
        let statement = before.rsplit([';', '{', '}']).next().unwrap_or_default().trim_start_matches("<?php");
        statement.split_once('?').is_some_and(|(_, rest)| rest.trim_start().starts_with(':'))
    }

    fn unexpected(&self, expecting: Option<&str>) -> Diagnostic {
        // After `new A`, PHP takes `::` to lead to a static property.
        if let Some(token) = self.context.token.filter(|token| token.kind == TokenKind::DoubleColon)
            && self.context.before_previous == Some(TokenKind::New)
            && self.context.previous == Some(TokenKind::Identifier)
        {
            return self.at(token.span.end).unexpected(Some(r#"variable or "$""#));
        }
        let offset = self.context.token.map_or(self.end_of_file(), |token| token.span.start);
        let message = self.context.imbalance(self.source, self.source.line(offset)).unwrap_or_else(|| {
            let expecting = expecting.map(|tokens| format!(", expecting {tokens}")).unwrap_or_default();
            format!("syntax error, unexpected {}{expecting}", describe(self.source, self.context.token))
        });
        self.diagnostic(Severity::Syntax, &message, offset)
    }

    fn unterminated_heredoc(&self) -> Diagnostic {
        let (opening, body) = self.source.after(self.span.start).split_once('\n').unwrap_or_default();
        let is_only_text = !body.is_empty() && (opening.contains('\'') || !body.contains('$'));
        let expecting = if is_only_text { r#", expecting variable or heredoc end or "${" or "{$""# } else { "" };
        self.diagnostic(
            Severity::Syntax,
            &format!("syntax error, unexpected end of file{expecting}"),
            self.end_of_file(),
        )
    }

    fn unterminated_string(&self) -> Diagnostic {
        let message = match self.source.after(self.span.start) {
            rest if rest.starts_with('\'') => {
                let content = rest[1..].lines().next().unwrap_or_default();
                return self.syntax(&format!("syntax error, unexpected string content \"{content}\""));
            }
            rest if rest.contains('$') => "syntax error, unexpected end of file",
            _ => r#"syntax error, unexpected end of file, expecting variable or "${" or "{$""#,
        };
        self.diagnostic(Severity::Syntax, message, self.end_of_file())
    }

    /// Reports a token where the parser wanted something else, which it describes in its own words.
    fn expected(&self, wanted: &str) -> Diagnostic {
        use TokenKind::*;
        let (context, found) = (&self.context, self.context.token.map(|token| token.kind));
        let quoted = wanted.replace('\'', "\"");
        let expecting = match wanted {
            _ if self.source.after(self.span.start).starts_with("<<<") && found == Some(ShiftLeft) => {
                return self.unterminated_heredoc();
            }
            _ if context.previous == Some(Namespace) && context.before_previous == Some(Namespace) => {
                let name = self.source.slice(Span::new(0, self.span.start)).trim_end();
                let name = name.rsplit(|letter: char| !letter.is_ascii_alphabetic()).next().unwrap_or_default();
                return self.fatal(&format!("Cannot use '{name}' as namespace name"));
            }
            _ if context.is_in_group_use() => Some(match context.previous {
                Some(LeftBrace) if context.use_has_kind => "identifier or namespaced name",
                Some(LeftBrace) => r#"identifier or namespaced name or "function" or "const""#,
                _ => r#""}""#,
            }),
            "class member" if found == Some(Case) => return self.fatal("Case can only be used in enums"),
            "class name" if context.previous == Some(New) && matches!(found, Some(Abstract | Final)) => {
                return self.fatal(&format!("Cannot use the {} modifier on an anonymous class", self.text()));
            }
            "class member" | "enum member" if context.statement.is_some_and(is_modifier) => Some("variable"),
            "class member" | "enum member" | "modifier" | "'function' or 'const'" => Some(r#""function""#),
            "'get' or 'set'" => Some("identifier"),
            "'&'" => Some(r#"token "&""#),
            _ if context.previous == Some(New) => Some(r#""class""#),
            _ if matches!(context.previous, Some(Arrow | NullsafeArrow)) => {
                Some(r#"identifier or variable or "{" or "$""#)
            }
            _ if context.previous == Some(Namespace) => Some(r#""{""#),
            _ if matches!(context.previous, Some(DoubleColon | Extends | Implements | HashBracket | Colon)) => None,
            "expression" if context.statement.is_none() && context.bracket().is_none() => Some("end of file"),
            "identifier" if context.bracket().is_some_and(|(kind, _)| kind == LeftParen) => None,
            "function name" => Some(r#""(""#),
            "'class'" => Some(r#""abstract" or "final" or "readonly" or "class""#),
            "expression" => self.closing_bracket().filter(|_| matches!(context.previous, Some(Comma | LeftBracket))),
            "';'" | "';' or '?>'" => self.end_of_statement(),
            "')'" | "']'" => self.closing_bracket(),
            "'}'" | "name" => None,
            "variable" | "identifier" => Some(wanted),
            _ if wanted.ends_with(" name") => Some("identifier"),
            _ => wanted.starts_with('\'').then_some(quoted.as_str()),
        };
        self.unexpected(expecting)
    }

    /// After an expression, PHP names the closing bracket only of a list.
    fn closing_bracket(&self) -> Option<&'static str> {
        use TokenKind::*;
        match self.context.bracket()? {
            (LeftBracket | HashBracket, _) => Some(r#""]""#),
            (
                LeftParen,
                Some(Identifier | Variable | RightParen | RightBracket | Array | List | Isset | Unset | Function | Fn_),
            ) => Some(r#"")""#),
            _ => None,
        }
    }

    fn end_of_statement(&self) -> Option<&'static str> {
        use TokenKind::*;
        match (self.context.statement, self.context.bracket()) {
            (_, Some((LeftParen, Some(For)))) | (Some(Return | Break | Continue | Goto | Unset | Do | While), _) => {
                Some(r#"";""#)
            }
            _ if self.context.has_function => Some(r#"";" or "{""#),
            (Some(Use), Some(_)) => Some(r#""," or ";" or "{""#),
            (Some(Echo | Global | Static | Const | Use | Public | Protected | Private), _) => Some(r#""," or ";""#),
            (Some(Readonly), None) => Some(r#""abstract" or "final" or "readonly" or "class""#),
            _ => None,
        }
    }

    /// Reports something that the parser understood, but that PHP refuses before it compiles.
    fn forbidden(&self, rule: ForbiddenRule, message: &str) -> Diagnostic {
        use ForbiddenRule::*;
        let is = |word: &str| self.text().eq_ignore_ascii_case(word);
        match rule {
            ReservedClassName if !self.context.token.is_some_and(|token| is_identifier(token.kind)) => {
                self.expected("identifier")
            }
            _ if message.ends_with("name as it is reserved") && message.starts_with("Cannot") && !is("static") => {
                self.fatal(message)
            }
            MultipleVisibilityModifiers
            | MultipleSetVisibilityModifiers
            | DuplicateModifier
            | AbstractFinalConflict
            | InvalidConstantModifier
            | ModifierNotAllowed
            | ReservedClassName => self.fatal(message),
            _ if message.starts_with("__HALT_COMPILER") || message.starts_with("Cannot assign reference") => {
                self.fatal(message)
            }
            StaticTypePosition if self.context.bracket().is_some_and(|(kind, _)| kind == TokenKind::LeftParen) => {
                self.fatal("Cannot use the static modifier on a parameter")
            }
            KeywordAsDeclarationName if is("true") || is("false") || is("null") => {
                self.fatal(&format!("Cannot redeclare constant '{}'", self.text()))
            }
            KeywordAsDeclarationName if message.contains("function name") => self.expected("function name"),
            KeywordAsDeclarationName => self.expected("identifier"),
            InvalidCodepointEscape => self.syntax(message.trim_end_matches(": empty code point")),
            MixedHeredocIndentation | UnterminatedComment => self.syntax(message),
            HeredocBodyIndentation => self.heredoc_indentation(message),
            RealCast => self.syntax("The (real) cast has been removed, use (float) instead"),
            InvalidNumericLiteral => match after_number(self.source.after(self.span.start)) {
                "" => self.syntax("Invalid numeric literal"),
                name => self.syntax(&format!("syntax error, unexpected identifier \"{name}\"")),
            },
            UnexpectedCharacter => {
                let byte = self.source.after(self.span.start).bytes().next().unwrap_or_default();
                self.syntax(&format!("syntax error, unexpected character 0x{byte:02X}"))
            }
            VoidCastInExpression if self.context.bracket() == Some((TokenKind::LeftParen, Some(TokenKind::For))) => {
                self.at(self.next_token(|text| text == ";")).unexpected(Some(r#"",""#))
            }
            VoidCastInExpression => self.syntax("syntax error, unexpected token \"(void)\""),
            InvalidInterpolationOffset | EmptyInterpolationIndex => self.syntax(
                r#"syntax error, unexpected string content "", expecting "-" or identifier or variable or number"#,
            ),
            InvalidAssignTarget | IncDecAsAssignTarget | CompoundAssignToDestructuring => {
                let is_assignment =
                    |text: &str| text.ends_with('=') && !matches!(text, "==" | "===" | "!=" | "!==" | "<=" | ">=");
                self.at(self.next_token(is_assignment)).unexpected(None)
            }
            ListOutsideDestructuring => self.at(self.span.end).unexpected(Some(r#""=""#)),
            InvalidWriteContext | IncDecNonVariable | ReferenceToNonReferenceable | ReferenceToParenthesized => {
                self.at(self.span.end).unexpected(Some(MEMBER_ACCESS))
            }
            CurlyOffsetAccess | UnparenthesizedNewDereference | InvalidDereference => {
                self.unexpected(self.end_of_statement())
            }
            _ => self.unexpected(None),
        }
    }

    fn heredoc_indentation(&self, message: &str) -> Diagnostic {
        let closing_line = self.text().rsplit(['\n', '\r']).next().unwrap_or_default();
        let level = closing_line.len() - closing_line.trim_start_matches([' ', '\t']).len();
        self.syntax(&format!("{message} (expecting an indentation level of at least {level})"))
    }
}
