//! The text that Reflection's objects turn into.

use std::fmt::Write;
use std::rc::Rc;

use howdah_bytecode::{Bytes, ClassKind, Initializer, Literal, LiteralKey, Op, Origin, Visibility};
use howdah_runtime::class::{Constant, Prop, Storage, has_tentative_return_type, lowercase};
use howdah_runtime::types::expand_iterable;
use howdah_runtime::{Class, Func, Key, Object, Result, Value, View, Vm, ops};

use super::extension::{extension_of_class, extension_of_function};
use super::function::has_deprecation;

/// The words that apply, each followed by a space.
fn keywords<const N: usize>(words: [(bool, &str); N]) -> String {
    words.into_iter().filter(|(applies, _)| *applies).map(|(_, word)| format!("{word} ")).collect()
}

fn doc_comment(origin: &Origin, indent: &str) -> String {
    origin.doc_comment.as_ref().map(|comment| format!("{indent}{comment}\n")).unwrap_or_default()
}

pub fn initializer(initializer: &Initializer) -> String {
    match initializer {
        Initializer::Literal(value) => literal(value),
        Initializer::Computed(_, text) => text.to_string(),
    }
}

fn literal(value: &Literal) -> String {
    match value {
        Literal::Null => "NULL".to_owned(),
        Literal::Bool(bool) => bool.to_string(),
        Literal::Int(int) => int.to_string(),
        Literal::Float(float) => match ops::float_to_str(*float, 14).to_string() {
            whole if whole.parse::<i64>().is_ok() => whole + ".0",
            text => text,
        },
        Literal::Str(text) => quoted(text),
        Literal::Array(entries) => {
            let is_list = entries.iter().zip(0..).all(|((key, _), index)| *key == LiteralKey::Int(index));
            let entry = |(key, value): &(LiteralKey, Literal)| match key {
                _ if is_list => literal(value),
                LiteralKey::Int(index) => format!("{index} => {}", literal(value)),
                LiteralKey::Str(name) => format!("{} => {}", quoted(name), literal(value)),
            };
            format!("[{}]", entries.iter().map(entry).collect::<Vec<_>>().join(", "))
        }
    }
}

fn quoted(text: &Bytes) -> String {
    format!("'{}'", ops::escape(text))
}

pub fn parameter(func: &Func, position: usize) -> String {
    let param = &func.decl.params[position];
    let need = if position < func.required as usize { "required" } else { "optional" };
    let accepts = param.type_decl.as_ref().map(|decl| format!("{} ", expand_iterable(decl))).unwrap_or_default();
    let (by_ref, variadic) = (if param.by_ref { "&" } else { "" }, if param.is_variadic { "..." } else { "" });
    let default = match param.default.as_ref().map(|default| &default.value) {
        None => String::new(),
        Some(Initializer::Literal(Literal::Null)) if func.is_internal() => " = null".to_owned(),
        Some(Initializer::Literal(Literal::Str(text))) if func.is_internal() => format!(" = \"{text}\""),
        Some(value) => format!(" = {}", initializer(value)),
    };
    format!("Parameter #{position} [ <{need}> {accepts}{by_ref}{variadic}${}{default} ]", param.name)
}

/// How a function relates to the class that it is seen from, as in `<user, overwrites A, ctor>`.
fn provenance(vm: &Vm, func: &Func, seen_from: Option<&Class>) -> String {
    let mut text = String::from(if func.is_internal() { "internal" } else { "user" });
    if has_deprecation(func) {
        text += ", deprecated";
    }
    if let Some(extension) = extension_of_function(vm, func) {
        let _ = write!(text, ":{extension}");
    }
    if let (Some(class), Some(owner)) = (seen_from, func.scope.map(|id| vm.class(id))) {
        let overwritten = owner.parent.as_ref().and_then(|parent| parent.method(&lowercase(&func.name)));
        match overwritten.filter(|it| it.modifiers.visibility != Visibility::Private).and_then(|it| it.scope) {
            _ if owner.id != class.id => text += &format!(", inherits {owner}"),
            Some(first) => text += &format!(", overwrites {}", vm.class(first)),
            None => {}
        }
    }
    if let Some(first) = vm.prototype(func).and_then(|prototype| prototype.scope) {
        let _ = write!(text, ", prototype {}", vm.class(first));
    }
    if func.scope.is_some() && func.name.eq_ignore_ascii_case(b"__construct") {
        text += ", ctor";
    }
    text
}

pub fn function(vm: &Vm, func: &Func, seen_from: Option<&Class>, is_closure: bool, indent: &str) -> String {
    let (decl, modifiers) = (&func.decl, func.modifiers);
    let kind = if is_closure {
        "Closure"
    } else if func.scope.is_some() {
        "Method"
    } else {
        "Function"
    };
    let keywords =
        keywords([(modifiers.is_abstract, "abstract"), (modifiers.is_final, "final"), (modifiers.is_static, "static")]);
    let noun = if func.scope.is_some() { format!("{} method", modifiers.visibility) } else { "function".to_owned() };
    let by_ref = if decl.returns_ref { "&" } else { "" };
    let mut text = doc_comment(&decl.origin, indent);
    text += &format!(
        "{indent}{kind} [ <{}> {keywords}{noun} {by_ref}{} ] {{\n",
        provenance(vm, func, seen_from),
        func.name
    );
    if !func.is_internal() {
        text += &format!("{indent}  @@ {} {} - {}\n", decl.origin.file, decl.origin.first_line, decl.origin.last_line);
    }
    let bound: Vec<_> = decl
        .captures
        .iter()
        .map(|&local| decl.local_name(local))
        .chain(decl.statics.iter().map(|name| format!("${name}")))
        .collect();
    if is_closure && !bound.is_empty() {
        let lines: String = bound
            .iter()
            .zip(0..)
            .map(|(name, index)| format!("{indent}      Variable #{index} [ {name} ]\n"))
            .collect();
        text += &format!("\n{indent}  - Bound Variables [{}] {{\n{lines}{indent}  }}\n", bound.len());
    }
    if func.is_internal() || !decl.params.is_empty() || decl.return_type.is_some() {
        let lines: String =
            (0..decl.params.len()).map(|position| format!("{indent}    {}\n", parameter(func, position))).collect();
        text += &format!("\n{indent}  - Parameters [{}] {{\n{lines}{indent}  }}\n", decl.params.len());
    }
    if let Some(result) = decl.return_type.as_ref().map(expand_iterable) {
        let is_tentative = func.scope.is_some_and(|owner| has_tentative_return_type(func, vm.class(owner)));
        text += &format!("  {indent}- {} [ {result} ]\n", if is_tentative { "Tentative return" } else { "Return" });
    }
    text + indent + "}\n"
}

/// A default's value once its class has worked that out, and until then its source.
fn default_text(vm: &mut Vm, prop: &Prop, default: &Initializer) -> String {
    let is_known = matches!(default, Initializer::Computed(..)) && vm.class(prop.owner).is_initialized();
    let value = is_known.then(|| vm.default_value(prop).ok()).flatten();
    value.and_then(|value| as_literal(&value)).map_or_else(|| initializer(default), |value| literal(&value))
}

fn as_literal(value: &Value) -> Option<Literal> {
    let entry = |(key, value): (Key<'_>, &Value)| {
        let key = match key {
            Key::Int(index) => LiteralKey::Int(index),
            Key::Str(name) => LiteralKey::Str(name[..].into()),
        };
        Some((key, as_literal(value)?))
    };
    Some(match value.view() {
        View::Null => Literal::Null,
        View::Bool(bool) => Literal::Bool(bool),
        View::Int(int) => Literal::Int(int),
        View::Float(float) => Literal::Float(float),
        View::Str(text) => Literal::Str(text[..].into()),
        View::Array(array) => Literal::Array(array.iter().map(entry).collect::<Option<_>>()?),
        View::Object(_) | View::Resource(_) | View::Ref(_) => return None,
    })
}

pub fn property(vm: &mut Vm, prop: &Prop, indent: &str) -> String {
    let is_abstract = prop.hooks().any(|hook| hook.modifiers.is_abstract);
    let set_visibility = format!("{}(set)", prop.set_visibility);
    let keywords = keywords([
        (is_abstract, "abstract"),
        (prop.is_final(), "final"),
        (true, prop.visibility.spelling()),
        (prop.set_visibility != prop.visibility, &set_visibility),
        (prop.is_static(), "static"),
        (prop.is_readonly, "readonly"),
        (prop.storage == Storage::Virtual, "virtual"),
    ]);
    let holds = prop.decl.type_decl.as_ref().map(|decl| format!("{} ", expand_iterable(decl))).unwrap_or_default();
    let default = match &prop.decl.default {
        Some(value) => format!(" = {}", default_text(vm, prop, value)),
        None if holds.is_empty() && prop.storage != Storage::Virtual => " = NULL".to_owned(),
        None => String::new(),
    };
    let hook = |(hook, name): (&Option<Rc<Func>>, &str)| {
        hook.as_ref().map(|hook| format!(" {}{name};", if hook.modifiers.is_final { "final " } else { "" }))
    };
    let hooks: String = [(&prop.get_hook, "get"), (&prop.set_hook, "set")].into_iter().filter_map(hook).collect();
    let hooks = if hooks.is_empty() { hooks } else { format!(" {{{hooks} }}") };
    format!(
        "{}{indent}Property [ {keywords}{holds}${}{default}{hooks} ]\n",
        doc_comment(&prop.decl.origin, indent),
        prop.name
    )
}

pub fn dynamic_property(name: impl std::fmt::Display, indent: &str) -> String {
    format!("{indent}Property [ <dynamic> public ${name} ]\n")
}

/// A constant's type, and its value in short.
pub fn constant_value(vm: &mut Vm, value: &Value) -> Result<(String, String)> {
    let shown = match value.view() {
        View::Array(_) => "Array".to_owned(),
        View::Object(_) => "Object".to_owned(),
        _ => vm.to_str(value)?.to_string(),
    };
    Ok((if value.as_bool().is_some() { "bool".to_owned() } else { vm.type_name(value).to_string() }, shown))
}

pub fn class_constant(vm: &mut Vm, constant: &Constant, indent: &str) -> Result<String> {
    let (decl, value) = (&constant.decl, vm.constant_value(constant)?);
    let (holds, shown) = constant_value(vm, &value)?;
    let holds = decl.type_decl.as_ref().map_or(holds, |decl| expand_iterable(decl).to_string());
    let keywords = keywords([(decl.modifiers.is_final, "final"), (true, decl.modifiers.visibility.spelling())]);
    Ok(format!(
        "{}{indent}Constant [ {keywords}{holds} {} ] {{ {shown} }}\n",
        doc_comment(&decl.origin, indent),
        decl.name
    ))
}

fn enum_case(vm: &mut Vm, case: &Constant, indent: &str) -> Result<String> {
    let backing =
        vm.constant_value(case)?.as_object().map(|case| case.slot_value(1)).filter(|value| !value.is_uninit());
    let value = backing.map(|value| vm.to_str(&value)).transpose()?.map(|text| format!(" = {text}"));
    Ok(format!(
        "{}{indent}Case {}{}\n",
        doc_comment(&case.decl.origin, indent),
        case.decl.name,
        value.unwrap_or_default()
    ))
}

fn class_heading(vm: &Vm, class: &Class, is_object: bool) -> String {
    let (decl, title) = (&class.decl, if is_object { "Object of class".to_owned() } else { class.kind_title() });
    let source =
        extension_of_class(vm, class).map_or_else(|| "user".to_owned(), |extension| format!("internal:{extension}"));
    let is_plain = decl.kind == ClassKind::Class;
    let keywords = keywords([
        (
            class.is_traversable() && !class.is_interface() || class.props.values().any(|prop| prop.has_hooks()),
            "<iterateable>",
        ),
        (is_plain && decl.modifiers.is_abstract, "abstract"),
        (is_plain && decl.modifiers.is_final, "final"),
        (is_plain && decl.modifiers.is_readonly, "readonly"),
    ]);
    let mut text = format!("{title} [ <{source}> {keywords}{} {class}", class.kind_name());
    text.extend(class.parent.iter().map(|parent| format!(" extends {parent}")));
    text.extend(decl.backing_type.map(|mask| format!(": {mask}")));
    if !class.interfaces.is_empty() {
        let names: Vec<_> = class.interfaces.iter().map(ToString::to_string).collect();
        text += &format!(" {} {}", if class.is_interface() { "extends" } else { "implements" }, names.join(", "));
    }
    text += " ] {\n";
    if !decl.is_prelude {
        text += &format!("  @@ {} {}-{}\n", decl.origin.file, decl.origin.first_line, decl.origin.last_line);
    }
    text
}

pub fn class(vm: &mut Vm, class: &Class, object: Option<&Object>) -> Result<String> {
    const INDENT: &str = "    ";
    let section = |title: &str, entries: Vec<String>, gap: &str| {
        format!("\n  - {title} [{}] {{\n{}  }}\n", entries.len(), entries.join(gap))
    };
    let mut text = doc_comment(&class.decl.origin, "") + &class_heading(vm, class, object.is_some());
    let (cases, constants): (Vec<_>, Vec<_>) = class.constants.values().partition(|constant| constant.decl.is_case);
    if !cases.is_empty() {
        text += &section(
            "Enum cases",
            cases.into_iter().map(|case| enum_case(vm, case, INDENT)).collect::<Result<_>>()?,
            "",
        );
    }
    text += &section(
        "Constants",
        constants.into_iter().map(|it| class_constant(vm, it, INDENT)).collect::<Result<_>>()?,
        "",
    );

    let is_listed = |visibility, owner| visibility != Visibility::Private || owner == Some(class.id);
    let mut props = |is_static| {
        let listed = super::members::own_props(class).filter(|it| it.is_static() == is_static);
        listed.map(|prop| property(vm, prop, INDENT)).collect()
    };
    let (static_props, instance_props) = (props(true), props(false));
    let methods = |is_static| {
        let listed = class
            .methods
            .values()
            .filter(|it| !it.is_hidden())
            .filter(|it| it.modifiers.is_static == is_static && is_listed(it.modifiers.visibility, it.scope));
        listed.map(|method| function(vm, method, Some(class), false, INDENT)).collect()
    };
    text += &section("Static properties", static_props, "");
    text += &section("Static methods", methods(true), "\n");
    text += &section("Properties", instance_props, "");
    if let Some(props) = object.map(|object| object.dynamic_props().unwrap_or_default()) {
        text += &section(
            "Dynamic properties",
            props.keys().map(|name| dynamic_property(name.to_str(), INDENT)).collect(),
            "",
        );
    }
    Ok(text + &section("Methods", methods(false), "\n") + "}\n")
}

pub fn constant(vm: &mut Vm, name: &Bytes) -> Result<String> {
    let value = vm.find_constant(name).unwrap_or_default();
    let (holds, shown) = constant_value(vm, &value)?;
    let flags =
        [(vm.constant_origin(name).is_none(), "persistent"), (vm.constant_deprecation(name).is_some(), "deprecated")];
    let flags = keywords(flags).trim_end().replace(' ', ", ");
    let flags = if flags.is_empty() { flags } else { format!("<{flags}> ") };
    Ok(format!("Constant [ {flags}{holds} {name} ] {{ {shown} }}\n"))
}

pub fn attribute(attribute: &howdah_bytecode::Attribute) -> String {
    let line = |((name, value), index): (&(Option<Bytes>, Initializer), usize)| {
        let name = name.as_ref().map(|name| format!("{name} = ")).unwrap_or_default();
        let shown = match value {
            Initializer::Computed(code, _) if let [Op::MakeClosure { body, .. }, _] = &code.code[..] => {
                format!("Closure({})", body.name)
            }
            _ => initializer(value),
        };
        format!("    Argument #{index} [ {name}{shown} ]\n")
    };
    match attribute.args.iter().zip(0..).map(line).collect::<String>() {
        lines if lines.is_empty() => format!("Attribute [ {} ]\n", attribute.name),
        lines => format!(
            "Attribute [ {} ] {{\n  - Arguments [{}] {{\n{lines}  }}\n}}\n",
            attribute.name,
            attribute.args.len()
        ),
    }
}
