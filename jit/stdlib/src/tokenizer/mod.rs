//! The `tokenizer` extension.

pub(crate) mod kinds;
mod lexer;

use kinds::{T_COMMENT, T_DOC_COMMENT, T_END_HEREDOC, T_WHITESPACE};

use crate::common::*;
use crate::registry::{CATALOG, Constant};

constants! { Int: TOKEN_PARSE = 1 }

fn tokens_of<'a>(vm: &mut Vm, code: &'a [u8], flags: i64) -> Result<Vec<lexer::Token<'a>>> {
    let mut tokens = lexer::tokenize(vm, code)?;
    if flags & TOKEN_PARSE != 0 {
        vm.check_syntax(code)?;
        lexer::demote_keywords(&mut tokens);
    }
    Ok(tokens)
}

#[builtin]
fn token_get_all(vm: &mut Vm, code: &[u8], #[default(0)] flags: i64) -> Result<Array> {
    let tokens = tokens_of(vm, code, flags)?;
    let describe = |token: lexer::Token| match token.kind {
        ..256 => Value::from(token.text),
        _ => list![token.kind, token.text, token.line].into(),
    };
    paced::list(vm, tokens.into_iter().map(describe))
}

#[builtin("PhpToken::tokenize")]
fn tokenize(vm: &mut Vm, called: &Value, code: &[u8], #[default(0)] flags: i64) -> Result<Array> {
    let class = vm.class(called.as_class().expect("a static method has a class")).clone();
    let tokens = tokens_of(vm, code, flags)?;
    let mut objects = Array::with_capacity(tokens.len());
    let mut position = 0;
    for token in tokens {
        vm.pace(8)?;
        let object = vm.instantiate(&class)?;
        let fields = [token.kind.into(), token.text.into(), token.line.into(), Value::from(position)];
        object.fill_first_slots(fields);
        objects.push(object);
        position += token.text.len();
    }
    Ok(objects)
}

/// What `php -w` prints: the source without its comments, and with one space for each run of white space.
#[builtin("Howdah\\strip_whitespace")]
fn strip_whitespace(vm: &mut Vm, source: &[u8]) -> Result<Vec<u8>> {
    let shebang_end = source.starts_with(b"#!").then(|| memchr::memchr(b'\n', source)).flatten();
    let source = shebang_end.map_or(source, |end| &source[end + 1..]);
    let (mut stripped, mut previous) = (Vec::with_capacity(source.len()), None);
    for token in lexer::tokenize(vm, source)? {
        let is_after_heredoc = previous == Some(T_END_HEREDOC);
        match token.kind {
            T_WHITESPACE if is_after_heredoc || previous == Some(T_WHITESPACE) => {}
            T_WHITESPACE => stripped.push(b' '),
            T_COMMENT | T_DOC_COMMENT if !is_after_heredoc => continue,
            _ => stripped.extend_from_slice(token.text),
        }
        if is_after_heredoc {
            stripped.push(b'\n');
        }
        previous = Some(if is_after_heredoc { T_WHITESPACE } else { token.kind });
    }
    Ok(stripped)
}

#[builtin]
fn token_name(id: i64) -> &'static str {
    let constants = CATALOG.constants;
    let mut tokens = constants[constants.partition_point(|it| it.key < "T_")..].iter();
    let token = tokens.find(|it| it.key.starts_with("T_") && matches!(it.item, Constant::Int(kind) if kind == id));
    token.map_or("UNKNOWN", |it| it.key)
}
