//! Loops, switches, jumps and exceptions.

use expect_test::expect;

use crate::check;

#[test]
fn a_loop_tests_its_condition_after_its_head() {
    check(
        "for ($i = 0; $i < $n; $i++) { if ($a) continue; f(); }",
        expect![[r#"
            function {main}()
                0  SetLocal $i 0
                1  LoopHead
                2  Compare < $i $n
                3  JumpUnless pop -> 9
                4  JumpIf $a -> 7
                5  InitCall f
                6  Call unused
                7  StepLocal $i ++x
                8  Jump -> 1
                9  Return null
        "#]],
    );
}

#[test]
fn foreach_reaches_other_targets_through_temporaries() {
    check(
        "foreach ($a as $k => $o->v) {}",
        expect![[r#"
        function {main}()
            0  Push $a
            1  IterInit keyed
            2  LoopHead
            3  IterNext $3 $4 -> 9
            4  TakeLocal $4
            5  TakeLocal $3
            6  Set $o->"v" top-0 drop=1
            7  SetLocal $k pop
            8  Jump -> 2
            9  Drop count=2
           10  Return null
    "#]],
    );
}

#[test]
fn leaving_a_loop_drops_its_iterator() {
    check(
        "foreach ($a as $b) foreach ($b as $c) { if ($c) break 2; return $c; }",
        expect![[r#"
        function {main}()
            0  Push $a
            1  IterInit
            2  LoopHead
            3  IterNext $b -> 17
            4  Push $b
            5  IterInit
            6  LoopHead
            7  IterNext $c -> 15
            8  JumpUnless $c -> 11
            9  Drop count=2
           10  Jump -> 17
           11  Push $c
           12  DropUnder count=2
           13  DropUnder count=2
           14  Return pop
           15  Drop count=2
           16  Jump -> 2
           17  Drop count=2
           18  Return null
    "#]],
    );
}

#[test]
fn only_a_label_that_is_reached_backwards_is_a_loop_head() {
    check(
        "back: if ($a) goto back; goto ahead; ahead:",
        expect![[r#"
            function {main}()
                0  LoopHead
                1  JumpIf $a -> 0
                2  Return null
        "#]],
    );
}

#[test]
fn a_switch_table_falls_through_to_comparisons() {
    check(
        "switch ($a) { case 1: case 2: f(); break; case 3: g(); }",
        expect![[r#"
        function {main}()
            0  Switch $a [1 -> 8, 2 -> 8, 3 -> 11, default -> 13]
            1  Compare == $a 1
            2  JumpIf pop -> 8
            3  Compare == $a 2
            4  JumpIf pop -> 8
            5  Compare == $a 3
            6  JumpIf pop -> 11
            7  Jump -> 13
            8  InitCall f
            9  Call unused
           10  Jump -> 13
           11  InitCall g
           12  Call unused
           13  Return null
    "#]],
    );
}

#[test]
fn numeric_strings_get_no_switch_table() {
    check(
        r#"switch ($a) { case "1": case "a": case "b": }"#,
        expect![[r#"
        function {main}()
            0  Compare == $a "1"
            1  JumpIf pop -> 7
            2  Compare == $a "a"
            3  JumpIf pop -> 7
            4  Compare == $a "b"
            5  JumpIf pop -> 7
            6  Jump -> 7
            7  Return null
    "#]],
    );
}

#[test]
fn a_match_table_falls_through_to_the_error() {
    check(
        r#"$x = match (f()) { "1", "a" => 1, "b" => 2 };"#,
        expect![[r#"
        function {main}()
            0  InitCall f
            1  Call value
            2  Switch top-0 ["1" -> 4, "a" -> 4, "b" -> 6, default -> 3]
            3  NoMatch top-0
            4  Push 1
            5  Jump -> 7
            6  Push 2
            7  DropUnder count=1
            8  SetLocal $x pop
            9  Return null
    "#]],
    );
}

#[test]
fn an_uncaught_class_is_thrown_again() {
    check(
        "try { f(); } catch (A | B $e) { g(); }",
        expect![[r#"
        function {main}()
            0  InitCall f
            1  Call unused
            2  Jump -> 11
            3  InstanceOf top-0 A
            4  JumpIf pop -> 8
            5  InstanceOf top-0 B
            6  JumpIf pop -> 8
            7  Throw rethrow
            8  SetLocal $e pop
            9  InitCall g
           10  Call unused
           11  Return null
          catch 0..2 -> 3 at depth 0
    "#]],
    );
}

#[test]
fn a_return_waits_for_finally() {
    check(
        "try { return f(); } finally { g(); }",
        expect![[r#"
        function {main}()
            0  InitCall f
            1  Call value
            2  SetLocal $1 pop
            3  SetLocal $0 2
            4  InitCall g
            5  Call unused
            6  AssertLocal $0 int
            7  Compare !== $0 2
            8  JumpIf pop -> 11
            9  TakeLocal $1
           10  Return pop
           11  TakeLocal $2
           12  Throw rethrow
           13  SetLocal $2 pop
           14  SetLocal $0 1
           15  Jump -> 4
           16  ChainException $2
           17  UnsetLocal $2
           18  UnsetLocal $1
           19  Throw rethrow
          catch 4..6 -> 16 at depth 0
          finally 0..2 -> 13 at depth 0
    "#]],
    );
}

#[test]
fn a_return_from_finally_discards_the_exception() {
    check(
        "try { f(); } finally { return 1; }",
        expect![[r#"
        function {main}()
            0  InitCall f
            1  Call unused
            2  SetLocal $0 0
            3  Push 1
            4  UnsetLocal $2
            5  Return pop
            6  SetLocal $2 pop
            7  SetLocal $0 1
            8  Jump -> 3
            9  ChainException $2
           10  UnsetLocal $2
           11  Throw rethrow
          catch 3..4 -> 9 at depth 0
          finally 0..2 -> 6 at depth 0
    "#]],
    );
}

#[test]
fn a_handler_does_not_cover_leaving_an_outer_loop() {
    check(
        "foreach ($a as $b) try { return f(); } catch (A) {}",
        expect![[r#"
        function {main}()
            0  Push $a
            1  IterInit
            2  LoopHead
            3  IterNext $b -> 13
            4  InitCall f
            5  Call value
            6  DropUnder count=2
            7  Return pop
            8  InstanceOf top-0 A
            9  JumpIf pop -> 11
           10  Throw rethrow
           11  Drop count=1
           12  Jump -> 2
           13  Drop count=2
           14  Return null
          catch 4..6 -> 8 at depth 2
    "#]],
    );
}
