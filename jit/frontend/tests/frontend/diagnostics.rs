//! Errors, warnings and deprecations, in PHP's words.

use expect_test::expect;

use crate::check;

#[test]
fn a_syntax_error_names_the_token_and_the_choices() {
    check(
        "echo 1\n$a;",
        expect![[r#"
        Syntax on line 2: syntax error, unexpected variable "$a", expecting "," or ";"
    "#]],
    );
}

#[test]
fn a_stray_keyword_is_not_the_end_of_the_file() {
    check(
        "public $a;",
        expect![[r#"
        Syntax on line 1: syntax error, unexpected token "public", expecting end of file
    "#]],
    );
}

#[test]
fn an_unclosed_brace_is_reported_with_its_line() {
    check(
        "if ($a) {\nf();\n",
        expect![[r#"
        Syntax on line 3: Unclosed '{' on line 1
    "#]],
    );
}

#[test]
fn a_mismatched_bracket_is_reported() {
    check(
        "f(1];",
        expect![[r#"
        Syntax on line 1: Unclosed '(' does not match ']'
    "#]],
    );
}

#[test]
fn a_repeated_modifier_is_fatal() {
    check(
        "class A { static static $a; }",
        expect![[r#"
        Fatal on line 1: Multiple static modifiers are not allowed
    "#]],
    );
}

#[test]
fn a_syntax_error_comes_before_an_earlier_compile_error() {
    check(
        "break;\n$a = ;",
        expect![[r#"
        Syntax on line 2: syntax error, unexpected token ";"
    "#]],
    );
}

#[test]
fn an_attribute_error_is_on_the_line_of_its_declaration() {
    check(
        "#[Attribute]\nfunction f() {}",
        expect![[r#"
        Fatal on line 2: Attribute "Attribute" cannot target function (allowed targets: class)
    "#]],
    );
}

#[test]
fn an_import_cannot_hide_a_declared_class() {
    check(
        r"class A {} use B\A;",
        expect![[r#"
        Fatal on line 1: Cannot use B\A as A because the name is already in use
    "#]],
    );
}

#[test]
fn continue_in_a_switch_warns() {
    check(
        "while (1) switch ($a) { case 1: continue; }",
        expect![[r#"
        Warning on line 1: "continue" targeting switch is equivalent to "break". Did you mean to use "continue 2"?
    "#]],
    );
}

#[test]
fn doubtful_defaults_are_deprecated() {
    check(
        "function f($a = 1, int $b = null, $c) {}",
        expect![[r#"
        Deprecated on line 1: f(): Optional parameter $a declared before required parameter $c is implicitly treated as a required parameter
        Deprecated on line 1: f(): Implicitly marking parameter $b as nullable is deprecated, the explicit nullable type must be used instead
    "#]],
    );
}

#[test]
fn old_spellings_are_deprecated() {
    check(
        r#"(integer) "${a}"; `ls`; switch ($a) { case 1; }"#,
        expect![[r#"
        Deprecated on line 1: Non-canonical cast (integer) is deprecated, use the (int) cast instead
        Deprecated on line 1: Using ${var} in strings is deprecated, use {$var} instead
        Deprecated on line 1: The backtick (`) operator is deprecated, use shell_exec() instead
        Deprecated on line 1: Case statements followed by a semicolon (;) are deprecated, use a colon (:) instead
    "#]],
    );
}

#[test]
fn an_octal_escape_that_overflows_warns() {
    check(
        r#"echo "\400", '\400', "\\400";"#,
        expect![[r#"
        Warning on line 1: Octal escape sequence overflow \400 is greater than \377
    "#]],
    );
}
