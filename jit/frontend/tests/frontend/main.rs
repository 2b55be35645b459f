//! PHP in, bytecode or an error out.

mod calls;
mod control;
mod declarations;
mod diagnostics;
mod expressions;
mod sources;

use expect_test::Expect;
use howdah_bytecode::{Diagnostic, Function, SourceKind, Unit, Use, verify};
use howdah_frontend::{Options, compile};

fn compile_as(kind: SourceKind, source: &[u8]) -> Result<Unit, Diagnostic> {
    let unit = compile(source, b"/app/test.php", kind, &Options::default()).map_err(|it| it.error)?;
    unit.functions.iter().chain([&unit.main]).for_each(|function| verify_all(function));
    Ok(unit)
}

fn verify_all(function: &Function) {
    verify(function).unwrap_or_else(|error| panic!("{error}\n{function}"));
    for op in &function.code {
        op.uses(|used| match used {
            Use::Function(function) => verify_all(&function),
            Use::Class(class) => class.methods.iter().for_each(|method| verify_all(method)),
            _ => {}
        });
    }
}

/// Compiles code that needs no open tag.
fn unit(code: &str) -> Unit {
    compile_as(SourceKind::Eval, code.as_bytes()).expect("the code compiles")
}

/// Compares the error, or else the warnings, or else the bytecode. Lines are shown if there are several.
/// Run with `UPDATE_EXPECT=1` to refresh the expectations.
fn check(code: &str, expected: Expect) {
    let show = |diagnostic: &Diagnostic| {
        format!("{:?} on line {}: {}\n", diagnostic.severity, diagnostic.line, diagnostic.message)
    };
    let text = match compile_as(SourceKind::Eval, code.as_bytes()) {
        Err(error) => show(&error),
        Ok(unit) if !unit.diagnostics.is_empty() => unit.diagnostics.iter().map(show).collect(),
        Ok(unit) => unit.to_string(),
    };
    let without_line = |line: &'_ str| line.split(" ; line").next().unwrap_or_default().trim_end().to_owned();
    let lines =
        text.trim_end().lines().map(|line| if code.contains('\n') { line.to_owned() } else { without_line(line) });
    expected.assert_eq(&lines.map(|line| line + "\n").collect::<String>());
}
