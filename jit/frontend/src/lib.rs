//! Howdah's front end: PHP source to bytecode.
//!
//! This crate is internal to Howdah and has no stable API.
//!
//! `syntax` parses a file and words what is wrong with it as PHP would. The `Compiler` then walks
//! the tree a function at a time: a `survey` finds what must be known before the first instruction,
//! and `decl`, `stmt` and `expr` write the code through an `emitter`. `constant` evaluates what
//! needs no running program, and `export` prints the expressions that programs can see as text.

#![forbid(unsafe_code)]

mod compiler;
mod constant;
mod decl;
mod emitter;
mod export;
mod expr;
mod names;
mod stmt;
mod survey;
mod syntax;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use howdah_bytecode::{Diagnostic, Literal, MAX_SOURCE_BYTES, Rejection, Severity, SourceKind, Unit};
use php_rs_parser::bumpalo::Bump;

use crate::{compiler::Compiler, syntax::Source};

/// The most operators in one chain. Each takes two bytes of source at least, and some of the parser's stack.
const MAX_CHAIN: usize = 1_000_000;
/// A source shorter than this compiles within a few dozen milliseconds.
const QUICK_SOURCE: usize = 64 << 10;

/// What compiling depends on besides the source. Keep one for a whole run.
#[derive(Clone, Debug)]
pub struct Options {
    /// Whether `assert()` is compiled, as `zend.assertions` decides.
    pub assertions: bool,
    /// Whether `<?` opens PHP code, as `short_open_tag` decides.
    pub short_open_tags: bool,
    /// Under `zend.multibyte`, what says whether `declare(encoding=...)` names an encoding.
    pub is_encoding: Option<fn(&[u8]) -> bool>,
    /// The value of a built-in constant that may be folded: one that is neither deprecated nor
    /// different from run to run.
    pub builtin_constant: fn(&[u8]) -> Option<Literal>,
    /// How many bytes of stack the caller is sure to have left. Compiling that may need more gets its own.
    pub spare_stack: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self { assertions: true, short_open_tags: true, is_encoding: None, builtin_constant: |_| None, spare_stack: 0 }
    }
}

/// Compiles a file or an `eval` string, or returns the error that PHP would stop at.
pub fn compile(source: &[u8], path: &[u8], kind: SourceKind, options: &Options) -> Result<Unit, Rejection> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(refusal(&format!("The source is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20)));
    }
    let source = match source {
        [0xef, 0xbb, 0xbf, rest @ ..] if options.is_encoding.is_some() => rest,
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] if options.is_encoding.is_some() => {
            return Err(refusal("Howdah does not support scripts in UTF-16 yet"));
        }
        _ => source,
    };
    let source = Source::new(source, kind, options.short_open_tags);
    if source.text().len() > 2 * MAX_CHAIN && source.has_chain_longer_than(MAX_CHAIN) {
        return Err(refusal(&format!("An expression is longer than the limit of {MAX_CHAIN} operators")));
    }
    let arena = Bump::with_capacity(source.text().len().min(1 << 20) * 8);
    with_stack_for(&source, options.spare_stack, || {
        let (tree, error) = syntax::parse(&arena, &source);
        let compiler = Compiler::new(&source, &tree.comments, path, kind, options);
        match error {
            None => compiler.unit(&tree.program.stmts),
            Some(error) if error.severity == Severity::Syntax => Err(error.into()),
            Some(error) => {
                // The statements before the first that the parser complains of are sound.
                let first = tree.errors.iter().map(|error| error.span().start).min().unwrap_or(0);
                let sound = tree.program.stmts.iter().take_while(|statement| statement.span.end <= first).count();
                let warnings = match compiler.unit(&tree.program.stmts[..sound]) {
                    Ok(unit) => unit.diagnostics,
                    Err(earlier) => earlier.warnings,
                };
                Err(Rejection { error, warnings })
            }
        }
    })
}

/// Compiles as [`compile`] does, but gives up once `is_over` says so. The parser can't be stopped, so a long
/// source is compiled on another thread, which is then left to finish by itself.
pub fn compile_until(
    source: &[u8],
    path: &[u8],
    kind: SourceKind,
    options: &Options,
    is_over: impl Fn() -> bool,
) -> Result<Unit, Rejection> {
    if cfg!(target_family = "wasm") || !(QUICK_SOURCE..=MAX_SOURCE_BYTES).contains(&source.len()) {
        return compile(source, path, kind, options);
    }
    let ((sender, outcome), job) =
        (mpsc::channel(), (source.to_vec(), path.to_vec(), Options { spare_stack: 0, ..options.clone() }));
    let work = move || _ = sender.send(compile(&job.0, &job.1, kind, &job.2));
    if std::thread::Builder::new().name("front end".to_owned()).spawn(work).is_err() {
        return compile(source, path, kind, options);
    }
    loop {
        match outcome.recv_timeout(Duration::from_millis(10)) {
            Ok(unit) => return unit,
            Err(RecvTimeoutError::Timeout) if !is_over() => {}
            Err(_) => return Err(refusal("Compilation was abandoned")),
        }
    }
}

fn refusal(message: &str) -> Rejection {
    Diagnostic { severity: Severity::Fatal, message: message.as_bytes().into(), line: 1 }.into()
}

/// The parser recurses along a chain of operators in a constant expression, so the stack that it may
/// need grows with the source. Pages that it doesn't touch cost nothing.
#[cfg(not(target_family = "wasm"))]
fn with_stack_for<T>(source: &Source, spare: usize, compile: impl FnOnce() -> T) -> T {
    let length = source.text().len();
    // Nesting takes more for each byte than a chain does, but its depth is limited.
    let (nesting, chains) = (length.clamp(64, 1024) * 4096, length.min(2 * MAX_CHAIN) * 512);
    let needed = nesting + chains;
    if needed <= spare { compile() } else { stacker::grow(needed, compile) }
}

#[cfg(target_family = "wasm")]
fn with_stack_for<T>(_: &Source, _: usize, compile: impl FnOnce() -> T) -> T {
    compile()
}
