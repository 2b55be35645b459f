//! What the source attaches to a declaration: lines, doc comments, attributes and modifiers.

use howdah_bytecode::*;
use php_ast::{CommentKind, Span};
use php_lexer::TokenKind;

use crate::compiler::Compiler;

pub(super) fn visibility(written: php_ast::Visibility) -> Visibility {
    match written {
        php_ast::Visibility::Private => Visibility::Private,
        php_ast::Visibility::Protected => Visibility::Protected,
        _ => Visibility::Public,
    }
}

pub(super) fn modifiers(written: &php_ast::Modifiers) -> Modifiers {
    Modifiers {
        visibility: written.visibility.map_or(Visibility::Public, visibility),
        set_visibility: written.set_visibility.map(visibility),
        is_static: written.is_static,
        is_abstract: written.is_abstract,
        is_final: written.is_final,
        is_readonly: written.is_readonly,
    }
}

impl Compiler<'_> {
    /// The origin, without attributes, of a declaration whose keyword or name is at `start`.
    pub fn origin(&self, start: u32, span: Span, doc_comment: Option<Span>) -> Origin {
        Origin {
            file: self.path.clone(),
            first_line: self.source.line(start),
            last_line: self.source.last_line(span),
            doc_comment: doc_comment.map(|doc| self.source.bytes(self.source.slice(doc))),
            attributes: Vec::new(),
        }
    }

    /// Where a declaration without a name starts, once past its attributes.
    pub(super) fn start_after(&self, attributes: &[php_ast::Attribute], span: Span) -> u32 {
        let keyword = attributes.last().and_then(|last| {
            self.source
                .tokens(last.span.end)
                .find(|token| !matches!(token.kind, TokenKind::Comma | TokenKind::RightBracket))
        });
        keyword.map_or(span.start, |token| token.span.start)
    }

    /// The last doc comment between two offsets that the parser has attached to nothing.
    pub(super) fn loose_doc_comment(&self, from: u32, to: u32) -> Option<Span> {
        let before = &self.comments[..self.comments.partition_point(|comment| comment.span.start < to)];
        let mut between = before.iter().rev().take_while(|comment| comment.span.start >= from);
        between.find(|comment| comment.kind == CommentKind::Doc).map(|comment| comment.span)
    }

    /// The doc comment of a closure or an anonymous class, which may precede its whole statement.
    pub(super) fn expression_doc_comment(&mut self, start: u32) -> Option<Span> {
        let of_statement = self.statement_doc.take();
        self.loose_doc_comment(self.statement_start, start).or(of_statement)
    }
}
