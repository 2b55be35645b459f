//! Values crossing between Rust and PHP.

use std::collections::BTreeMap;
use std::fmt::Debug;

use howdah::ErrorKind;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::engine_with;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Point,
    Circle(f64),
    Line(i32, i32),
    Box { width: u8 },
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Drawing {
    title: Option<String>,
    shapes: Vec<Shape>,
}

/// Checks what PHP sees of a value, and that it comes back the same.
#[track_caller]
fn check<T: Debug + PartialEq + Serialize + DeserializeOwned>(value: T, in_php: &str) {
    let mut engine = engine_with(&format!("function check($x) {{ return [$x, $x === {in_php}]; }}"));
    assert_eq!(engine.call::<(T, bool)>("check", (&value,)).unwrap(), (value, true));
}

#[test]
fn values_go_there_and_back() {
    check(
        (i64::MIN, f64::INFINITY, true, (), 'é', "a\0b".to_owned()),
        r#"[PHP_INT_MIN, INF, true, null, 'é', "a\0b"]"#,
    );
    check(BTreeMap::from([("0".to_owned(), 1), ("1".to_owned(), 2)]), "[1, 2]");
    check(BTreeMap::from([(-1, 1), (5, 2)]), "[-1 => 1, 5 => 2]");
    check(BTreeMap::<String, u8>::new(), "[]");
    check(json!({"a": [1, 2.5, null], "7": "x"}), "[7 => 'x', 'a' => [1, 2.5, null]]");
    check(
        Drawing {
            title: None,
            shapes: vec![Shape::Point, Shape::Circle(1.0), Shape::Line(1, 2), Shape::Box { width: 3 }],
        },
        "['title' => null, 'shapes' => ['Point', ['Circle' => 1.0], ['Line' => [1, 2]], ['Box' => ['width' => 3]]]]",
    );
}

#[test]
fn objects_enums_and_binary_strings_can_be_read() {
    let mut engine = engine_with("enum Shape { case Point; } enum Size: int { case Big = 9; }");
    let object = "return new class { public $title = 't'; public $shapes = [Shape::Point]; private $hidden = 1; };";
    assert_eq!(engine.eval::<serde_json::Value>(object).unwrap(), json!({"title": "t", "shapes": ["Point"]}));
    assert_eq!(engine.eval::<Drawing>("return [];").unwrap(), Drawing::default());
    assert_eq!(engine.eval::<(u8, f64, Vec<u8>)>(r#"return [Size::Big, 2, "\xff"];"#).unwrap(), (9, 2.0, vec![255]));
}

#[test]
fn what_cannot_cross_is_an_error() {
    let mut engine = engine_with("function f($x) {}");
    let cases = [
        ("return fn() => 1;", "a Closure can't leave PHP"),
        ("$a = [1]; $a[] = &$a; return $a;", "contains itself"),
        ("for ($a = [], $i = 0; $i < 100000; $i++) $a = [$a]; return $a;", "nests more than 256 levels"),
        ("return array_fill(0, 10000, str_repeat('x', 1 << 20));", "too large to copy"),
    ];
    for (code, message) in cases {
        let error = engine.eval::<serde::de::IgnoredAny>(code).unwrap_err();
        assert!(error.kind() == ErrorKind::Conversion && error.message().contains(message), "{code}: {error}");
    }
    assert_eq!(engine.eval::<u8>("return 256;").unwrap_err().kind(), ErrorKind::Conversion);
    assert_eq!(engine.eval::<String>(r#"return "\xff";"#).unwrap_err().kind(), ErrorKind::Conversion);
    assert_eq!(engine.call::<()>("f", (u64::MAX,)).unwrap_err().kind(), ErrorKind::Conversion);
    assert_eq!(engine.call::<()>("f", (BTreeMap::from([((1, 2), 3)]),)).unwrap_err().kind(), ErrorKind::Conversion);
}
