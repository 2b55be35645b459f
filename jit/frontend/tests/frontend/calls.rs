//! Calls and their arguments.

use expect_test::expect;

use crate::check;

#[test]
fn each_kind_of_argument_is_passed_its_own_way() {
    check(
        "f($a, 1, g(), $b[0]);",
        expect![[r#"
        function {main}()
            0  InitCall f
            1  PassLocal $a #0
            2  Push 1
            3  InitCall g
            4  Call ref
            5  PassResult #2
            6  JumpIfByRef #3 -> 10
            7  Get $b[0] read
            8  Call args=4 unused
            9  Return null
           10  RefMember $b[0]
           11  Jump -> 8
    "#]],
    );
}

#[test]
fn an_append_can_only_be_passed_by_reference() {
    check(
        "f($a[]);",
        expect![[r#"
        function {main}()
            0  InitCall f
            1  JumpIfByRef #0 -> 5
            2  Raise "Cannot use [] for reading"
            3  Call args=1 unused
            4  Return null
            5  RefMember $a[]
            6  Jump -> 3
    "#]],
    );
}

#[test]
fn named_and_unpacked_arguments_are_listed() {
    check(
        "f(1, ...$a, b: $c);",
        expect![[r#"
        function {main}()
            0  InitCall f
            1  Push 1
            2  Unpack $a #1
            3  PassLocal $c b:
            4  CallWith [_, ..., b:] unused
            5  Return null
    "#]],
    );
}

#[test]
fn an_unqualified_name_falls_back_to_the_global_one() {
    check(
        r"namespace A; use function B\g; f(); g(); \h(); C\i();",
        expect![[r#"
        function {main}()
            0  InitCall A\f
            1  Call unused
            2  InitCall B\g
            3  Call unused
            4  InitCall h
            5  Call unused
            6  InitCall A\C\i
            7  Call unused
            8  Return null
    "#]],
    );
}

#[test]
fn new_leaves_its_object() {
    check(
        "$x = new A($b);",
        expect![[r#"
        function {main}()
            0  New A
            1  PassLocal $b #0
            2  Call args=1 constructed
            3  SetLocal $x pop
            4  Return null
    "#]],
    );
}

#[test]
fn a_pipe_into_a_first_class_callable_is_a_direct_call() {
    check(
        "$x = $a |> f(...) |> $g;",
        expect![[r#"
        function {main}()
            0  Push $a
            1  InitCall f
            2  Pull depth=2
            3  Call args=1 value
            4  InitDynamic $g
            5  Pull depth=2
            6  Call args=1 value
            7  SetLocal $x pop
            8  Return null
    "#]],
    );
}

#[test]
fn assert_gets_its_argument_in_normal_form() {
    check(
        r#"assert(($a+1)*2 and !$b["c"]);"#,
        expect![[r#"
        function {main}()
            0  InitCall assert
            1  Binary + $a 1
            2  Binary * pop 2
            3  JumpUnless pop -> 8
            4  Get $b["c"] read
            5  JumpIf pop -> 8
            6  Push true
            7  Jump -> 9
            8  Push false
            9  Push "assert(($a + 1) * 2 && !$b[\'c\'])"
           10  Call args=2 unused
           11  Return null
    "#]],
    );
}

#[test]
fn a_method_call_is_on_the_line_of_its_name() {
    check(
        "$a\n->b(\n$c\n)\n->d();",
        expect![[r#"
        function {main}()
            0  InitMethod $a "b"                               ; line 2
            1  PassLocal $c #0                                 ; line 3
            2  Call args=1 value                               ; line 2
            3  InitMethod pop "d"                              ; line 5
            4  Call unused
            5  Return null
    "#]],
    );
}

#[test]
fn a_parent_hook_is_called_directly() {
    check(
        "class B extends A { public $p { get => parent::$p::get(); } }",
        expect![[r#"
        function {main}()
            0  DeclareClass B hoisted
            1  Return null

        function B::$p::get()
            0  InitParentHook "p" get
            1  Call value
            2  Return pop
    "#]],
    );
}
