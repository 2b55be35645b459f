//! Operators, strings, arrays and member chains.

use expect_test::expect;

use crate::check;

#[test]
fn a_variable_is_read_when_its_operator_runs() {
    check(
        "$x = $a + $a++;",
        expect![[r#"
        function {main}()
            0  StepLocal $a x++ keep
            1  Binary + $a pop
            2  SetLocal $x pop
            3  Return null
    "#]],
    );
}

#[test]
fn constants_are_folded() {
    check(
        r#"$x = [-1, 2 ** 4 => "a" . 1, !0, Foo::class][$i] + (1 << 3);"#,
        expect![[r#"
        function {main}()
            0  Get array(4)[$i] read
            1  Binary + pop 8
            2  SetLocal $x pop
            3  Return null
    "#]],
    );
}

#[test]
fn what_would_throw_or_warn_is_not_folded() {
    check(
        r#"$x = 1 % 0; $y = "5 apples" + 1;"#,
        expect![[r#"
        function {main}()
            0  Binary % 1 0
            1  SetLocal $x pop
            2  Binary + "5 apples" 1
            3  SetLocal $y pop
            4  Return null
    "#]],
    );
}

#[test]
fn logical_operators_in_a_condition_are_jumps() {
    check(
        "if ($a < 1 && !($b || $c)) echo 1;",
        expect![[r#"
        function {main}()
            0  Compare < $a 1
            1  JumpUnless pop -> 5
            2  JumpIf $b -> 5
            3  JumpIf $c -> 5
            4  Echo 1
            5  Return null
    "#]],
    );
}

#[test]
fn xor_compares_two_booleans() {
    check(
        "$x = (f() xor $b);",
        expect![[r#"
        function {main}()
            0  InitCall f
            1  Call value
            2  Cast bool pop
            3  Cast bool $b
            4  Compare !== pop pop
            5  SetLocal $x pop
            6  Return null
    "#]],
    );
}

#[test]
fn an_interpolated_part_is_converted_before_a_later_call() {
    check(
        r#"echo "a $b {$c->d()} $e";"#,
        expect![[r#"
        function {main}()
            0  Push "a "
            1  Cast string $b
            2  Push " "
            3  InitMethod $c "d"
            4  Call value
            5  Push " "
            6  Push $e
            7  Concat count=6
            8  Echo pop
            9  Return null
    "#]],
    );
}

#[test]
fn a_variable_before_a_dot_is_read_after_the_call_that_follows() {
    check(
        r#"echo $a . f() . "b" . "c";"#,
        expect![[r#"
            function {main}()
                0  InitCall f
                1  Call value
                2  Binary . $a pop
                3  Push "bc"
                4  Binary . pop pop
                5  Echo pop
                6  Return null
        "#]],
    );
}

#[test]
fn a_lone_interpolated_variable_is_a_cast() {
    check(
        r#"echo "$a";"#,
        expect![[r#"
        function {main}()
            0  Cast string $a
            1  Echo pop
            2  Return null
    "#]],
    );
}

#[test]
fn an_array_starts_from_its_longest_simple_prefix() {
    check(
        r#"$x = ["a" => $a, "b" => $b, $k => &$c, ...$d];"#,
        expect![[r#"
        function {main}()
            0  Push $a
            1  Push $b
            2  NewShape ["a", "b"]
            3  RefLocal $c
            4  AddElem $k pop
            5  AddSpread $d
            6  SetLocal $x pop
            7  Return null
    "#]],
    );
}

#[test]
fn keys_and_value_are_evaluated_before_any_step() {
    check(
        "$a[f()]->b[] = g();",
        expect![[r#"
        function {main}()
            0  InitCall f
            1  Call value
            2  InitCall g
            3  Call value
            4  Dim $a[top-1] write
            5  Dim top-0->"b" write drop=1
            6  Set top-0[] top-1 drop=3
            7  Return null
    "#]],
    );
}

#[test]
fn a_variable_stored_in_itself_is_copied_first() {
    check(
        "$a[0][1] = $a;",
        expect![[r#"
        function {main}()
            0  Push $a
            1  Dim $a[0] write
            2  Set top-0[1] top-1 drop=2
            3  Return null
    "#]],
    );
}

#[test]
fn a_null_coalescing_assignment_evaluates_its_key_once() {
    check(
        "$x = $a[f()] ??= 1;",
        expect![[r#"
        function {main}()
            0  InitCall f
            1  Call value
            2  Get $a[top-0] quiet
            3  JumpUnlessNull top-0 -> 7
            4  Drop count=1
            5  Set $a[top-0] 1 drop=1 keep
            6  Jump -> 8
            7  DropUnder count=1
            8  SetLocal $x pop
            9  Return null
    "#]],
    );
}

#[test]
fn nullsafe_skips_the_rest_of_the_chain() {
    check(
        "$x = $a?->b->c(f())->d;",
        expect![[r#"
        function {main}()
            0  Push $a
            1  JumpIfNull top-0 -> 9
            2  Get top-0->"b" read drop=1
            3  InitMethod pop "c"
            4  InitCall f
            5  Call ref
            6  PassResult #0
            7  Call args=1 value
            8  Get top-0->"d" read drop=1
            9  SetLocal $x pop
           10  Return null
    "#]],
    );
}

#[test]
fn isset_is_false_when_nullsafe_cuts_it_short() {
    check(
        "$x = isset($a->b?->c);",
        expect![[r#"
        function {main}()
            0  Get $a->"b" quiet
            1  JumpIfNull top-0 -> 4
            2  Isset top-0->"c" drop=1
            3  Jump -> 6
            4  Drop count=1
            5  Push false
            6  SetLocal $x pop
            7  Return null
    "#]],
    );
}

#[test]
fn a_pattern_with_a_reference_takes_one_to_its_source() {
    check(
        "[$a, , [&$b]] = $c;",
        expect![[r#"
        function {main}()
            0  RefLocal $c
            1  Get top-0[0] list
            2  SetLocal $a pop
            3  RefMember top-0[2]
            4  RefMember top-0[0]
            5  BindLocal $b
            6  Drop count=1
            7  Drop count=1
            8  Return null
    "#]],
    );
}

#[test]
fn globals_are_members() {
    check(
        r#"global $a; $GLOBALS["b"] = $_GET["c"];"#,
        expect![[r#"
        function {main}()
            0  RefMember $GLOBALS["a"]
            1  BindLocal $a
            2  Dim $GLOBALS["_GET"] read
            3  Get top-0["c"] read drop=1
            4  Set $GLOBALS["b"] top-0 drop=1
            5  Return null
    "#]],
    );
}

#[test]
fn silence_is_undone_by_an_exception() {
    check(
        "$x = @f();",
        expect![[r#"
        function {main}()
            0  Silence $1
            1  InitCall f
            2  Call value
            3  Unsilence $1
            4  SetLocal $x pop
            5  Return null
            6  Unsilence $1
            7  Throw rethrow
          catch 1..3 -> 6 at depth 0
    "#]],
    );
}
