//! The compiler's names for things, as a PHP programmer would say them.

use crate::Bytecode;

/// A location of the guard map, as PHP's source has it.
pub(super) fn subject(location: &str) -> String {
    match location {
        "context" | "bound" => "$this".to_owned(),
        "base" => "the array or object being indexed".to_owned(),
        _ if location.starts_with("func(") => "the closure being called".to_owned(),
        _ if location.trim_start_matches('*').starts_with('$') => location.trim_start_matches('*').to_owned(),
        _ => "a value in this expression".to_owned(),
    }
}

/// A type of the compiler's, as PHP's manual has it.
pub(super) fn plain_type(ty: &str) -> String {
    let part = |part: &str| match part {
        "packed" => "a list".to_owned(),
        "hash" => "an array with keys".to_owned(),
        "uninit" => "undefined".to_owned(),
        "ref" => "a reference".to_owned(),
        _ => ["object#", "func=", "class="].iter().find_map(|it| part.strip_prefix(it)).unwrap_or(part).to_owned(),
    };
    ty.split('|').map(part).collect::<Vec<_>>().join("|")
}

/// What an instruction does. One that has no phrase here goes by its name.
pub(super) fn operation(code: &Bytecode) -> String {
    let word = |nth: usize| code.text.split(' ').nth(nth).unwrap_or_default();
    let phrase = match code.opcode() {
        "Binary" | "Compare" => return format!("the {} operator", word(1)),
        "ModifyLocal" => return format!("the {}= operator", word(2)),
        "Cast" => "a cast",
        "Concat" => "joining strings",
        "Echo" => "printing",
        "Get" | "Dim" => "reaching an element or a property",
        "Set" | "Modify" | "Step" => "writing an element or a property",
        "Isset" | "Empty" => "testing an element or a property",
        "Unset" => "unsetting an element or a property",
        "RefLocal" | "BindLocal" | "RefMember" | "BindMember" => "taking or binding a reference",
        "IterInit" | "IterNext" | "IterNextRef" => "this foreach",
        "InitCall" | "InitMethod" | "InitStatic" | "InitDynamic" => "finding the function to call",
        "New" => "creating an object",
        "VerifyParam" | "VerifyReturn" => "checking a declared type",
        "JumpIf" | "JumpUnless" => "testing a condition",
        "Throw" => "throwing",
        other => return format!("the instruction {other}"),
    };
    phrase.to_owned()
}
