//! Functions, closures and classes.

use expect_test::expect;
use howdah_bytecode::Initializer;

use crate::{check, unit};

#[test]
fn defaults_have_entries_after_the_body() {
    check(
        "function f(int $a, float $b = 1, $c = C) {}",
        expect![[r#"
        function {main}()
            0  Return null

        function f($a, $b -> 5, $c -> 7)
            0  VerifyParam $a
            1  AssertLocal $a int
            2  VerifyParam $b
            3  AssertLocal $b float
            4  Return null
            5  JumpIfPassed $b -> 7
            6  SetLocal $b 1.0
            7  JumpIfPassed $c -> 10
            8  Constant C
            9  SetLocal $c pop
           10  Jump -> 0
    "#]],
    );
}

#[test]
fn a_literal_that_fits_the_return_type_is_not_checked() {
    check(
        "function f($a): int { if ($a) return 1; if (g()) return $a; }",
        expect![[r#"
        function {main}()
            0  Return null

        function f($a)
            0  JumpUnless $a -> 2
            1  Return 1
            2  InitCall g
            3  Call value
            4  JumpUnless pop -> 8
            5  Push $a
            6  VerifyReturn
            7  Return pop
            8  NoReturn
    "#]],
    );
}

#[test]
fn a_generator_is_made_after_its_captures_are_bound() {
    check(
        "$f = function () use ($a, &$b) { yield $a; };",
        expect![[r#"
        function {main}()
            0  Push $a
            1  RefLocal $b
            2  MakeClosure {closure:/app/test.php:1} captures=2
            3  SetLocal $f pop
            4  Return null

        function {closure:/app/test.php:1}()
            0  BindCapture $a
            1  BindCapture $b index=1
            2  CreateGenerator
            3  Yield $a
            4  Drop count=1
            5  Return null
    "#]],
    );
}

#[test]
fn an_arrow_function_captures_for_those_inside_it() {
    check(
        "$f = fn($a) => fn($b) => $a + $b + $c;",
        expect![[r#"
        function {main}()
            0  Capture $c
            1  MakeClosure {closure:/app/test.php:1} captures=1
            2  SetLocal $f pop
            3  Return null

        function {closure:/app/test.php:1}($a)
            0  BindCapture $c
            1  Capture $a
            2  Capture $c
            3  MakeClosure {closure:{closure:/app/test.php:1}:1} captures=2
            4  Return pop

        function {closure:{closure:/app/test.php:1}:1}($b)
            0  BindCapture $a
            1  BindCapture $c index=1
            2  Binary + $a $b
            3  Binary + pop $c
            4  Return pop
    "#]],
    );
}

#[test]
fn promoted_parameters_are_stored_first() {
    check(
        "class A { function __construct(public $a, public &$b) {} }",
        expect![[r#"
        function {main}()
            0  DeclareClass A hoisted
            1  Return null

        function A::__construct($a, $b)
            0  Set $this->"a" $a
            1  RefLocal $b
            2  BindMember $this->"b" top-0 drop=1
            3  Return null
    "#]],
    );
}

#[test]
fn a_short_set_hook_stores_its_result() {
    check(
        "class A { public int $p { set => $value + 1; } }",
        expect![[r#"
        function {main}()
            0  DeclareClass A hoisted
            1  Return null

        function A::$p::set($value)
            0  VerifyParam $value
            1  AssertLocal $value int
            2  Binary + $value 1
            3  Set $this->"p" top-0 drop=1
            4  Return null
    "#]],
    );
}

#[test]
fn a_trait_learns_its_class_when_it_runs() {
    check(
        "trait T { function f() { return [__CLASS__, __TRAIT__]; } }",
        expect![[r#"
        function {main}()
            0  DeclareClass T hoisted
            1  Return null

        function T::f()
            0  ClassName self
            1  Push "T"
            2  NewList count=2
            3  Return pop
    "#]],
    );
}

#[test]
fn a_static_variable_is_initialized_once() {
    check(
        "function f() { static $a = g(); }",
        expect![[r#"
        function {main}()
            0  Return null

        function f()
            0  JumpIfStatic -> 4
            1  InitCall g
            2  Call value
            3  DefineStatic
            4  BindStatic $a
            5  Return null
    "#]],
    );
}

#[test]
fn only_functions_that_reach_variables_by_name_need_their_frame() {
    let unit = unit("function a() { compact('x'); } function b() { $$x; } function c() { A::$$x; fn() => $$x; }");
    assert_eq!(unit.functions.iter().map(|function| function.needs_frame).collect::<Vec<_>>(), [true, true, false]);
}

#[test]
fn a_property_is_virtual_unless_a_hook_uses_it() {
    let unit = unit("class A { public $a { get => $this->b; } public $b { get => $this->b; } }");
    assert_eq!(
        unit.classes[0].properties.iter().map(|property| property.is_virtual).collect::<Vec<_>>(),
        [true, false]
    );
}

#[test]
fn a_computed_default_is_printed_with_full_names() {
    let unit = unit("namespace N; function f($a = new B(1 + 1, c: D::E)) {}");
    let default = unit.functions[0].params[0].default.as_ref().map(|default| &default.value);
    let Some(Initializer::Computed(_, text)) = default else { panic!("the default is computed") };
    assert_eq!(text.to_string(), r"new \N\B(2, c: \N\D::E)");
}
