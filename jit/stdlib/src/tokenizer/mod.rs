//! The `tokenizer` extension.

pub(crate) mod kinds;
mod lexer;

use crate::common::*;
use crate::registry::{CATALOG, Constant};

constants! { Int: TOKEN_PARSE = 1 }

#[builtin]
fn token_get_all(vm: &mut Vm, code: &[u8], #[default(0)] flags: i64) -> Result<Array> {
    let mut tokens = lexer::tokenize(vm, code)?;
    if flags & TOKEN_PARSE != 0 {
        vm.check_syntax(code)?;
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
    let constants = CATALOG.constants;
    let mut tokens = constants[constants.partition_point(|it| it.key < "T_")..].iter();
    let token = tokens.find(|it| it.key.starts_with("T_") && matches!(it.item, Constant::Int(kind) if kind == id));
    token.map_or("UNKNOWN", |it| it.key)
}
