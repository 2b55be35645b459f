//! The `tokenizer` extension.

pub(crate) mod kinds;
mod lexer;

use crate::common::*;
use crate::registry::{CONSTANTS, Constant};

constants! { Int: TOKEN_PARSE = 1 }

#[builtin]
fn token_get_all(vm: &mut Vm, code: &[u8], #[default(0)] flags: i64) -> Result<Array> {
    let mut tokens = lexer::tokenize(vm, code)?;
    if flags & TOKEN_PARSE != 0 {
        vm.compile(code, b"", howdah_bytecode::SourceKind::Included)?;
        lexer::demote_keywords(&mut tokens);
    }
    let describe = |token: lexer::Token| match token.kind {
        ..256 => Value::from(token.text),
        _ => list![token.kind, token.text, token.line].into(),
    };
    paced::list(vm, tokens.into_iter().map(describe))
}

#[builtin]
fn token_name(id: i64) -> &'static str {
    let is_named = |(name, constant): &&(&str, Constant)| {
        name.starts_with("T_") && matches!(constant, Constant::Int(kind) if *kind == id)
    };
    let tokens = &CONSTANTS[CONSTANTS.partition_point(|(name, _)| *name < "T_")..];
    tokens.iter().find(is_named).map_or("UNKNOWN", |(name, _)| name)
}
