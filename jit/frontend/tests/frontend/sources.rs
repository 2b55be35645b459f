//! Encodings, tags, and sources of extreme shape.

use howdah_bytecode::{Literal, Op, Severity, SourceKind, Src};

use crate::{compile_as, unit};

/// What a script that only echoes literals would print.
fn output(source: &[u8]) -> Vec<u8> {
    let main = compile_as(SourceKind::Script, source).expect("the script compiles").main;
    let echoed = main.code.iter().filter_map(|op| match op {
        Op::Echo { src: Src::Lit(lit) } => Some(main.name_at(*lit).to_vec()),
        _ => None,
    });
    echoed.flatten().collect()
}

#[test]
fn bytes_that_are_not_utf8_survive() {
    assert_eq!(output(b"\xe9<?php echo '\xff\xf4\x8f\xbb\xbf', \"\\xe9\xe9\";"), b"\xe9\xff\xf4\x8f\xbb\xbf\xe9\xe9");
}

#[test]
fn a_byte_order_mark_is_output_but_a_shebang_is_not() {
    assert_eq!(output(b"\xef\xbb\xbf<?php "), b"\xef\xbb\xbf");
    assert_eq!(output(b"#!/usr/bin/php\r\na"), b"a");
}

#[test]
fn a_close_tag_swallows_one_line_break() {
    assert_eq!(output(b"<?php ?>\r\n\r\n"), b"\r\n");
}

#[test]
fn a_short_tag_opens_code_only_outside_code() {
    assert_eq!(output(b"a<? echo '<? b'; ?>c<?echo 'd';"), b"a<? bcd");
}

#[test]
fn every_kind_of_line_break_counts() {
    assert_eq!(*unit("\r\n\r\rreturn __LINE__;").main.literals, [Literal::Int(4)]);
}

#[test]
fn the_halt_offset_counts_the_original_bytes() {
    for code in [&b"<? '\xe9'; __halt_compiler();"[..], b"<?php __halt_compiler() ?>\r\n"] {
        let unit = compile_as(SourceKind::Script, &[code, b"\n\xff<? '"].concat()).expect("the script compiles");
        assert_eq!(unit.halt_offset, Some(code.len() as u32));
    }
}

#[test]
fn chains_may_be_very_long() {
    for (start, link) in
        [("$a", " + $a"), ("$a", " . f()"), ("$a", " && $b"), ("$a", "?->b()[0]"), ("const A = B", " . 'c'")]
    {
        unit(&format!("{start}{};", link.repeat(50_000)));
    }
}

#[test]
fn excessive_nesting_is_refused() {
    for code in [format!("{}1{};", "(".repeat(5000), ")".repeat(5000)), format!("f{};", "()".repeat(5000))] {
        let error = compile_as(SourceKind::Eval, code.as_bytes()).expect_err("the code is too deep");
        assert_eq!(error.severity, Severity::Fatal);
        assert!(error.message.starts_with(b"Maximum nesting depth"));
    }
}
