//! `var_dump`, `debug_zval_dump` and `print_r`.

use howdah_runtime::object::{LazyKind, unmangle};

use crate::array::Ancestors;
use crate::common::*;

/// What an object shows, by mangled name.
struct Shown {
    props: Array,
    /// The types of the properties that are listed with `null` because they have no value.
    unset_types: Array,
}

fn shown(vm: &mut Vm, object: &Object) -> Result<Shown> {
    let class = vm.class_of(object).clone();
    let mut shown = Shown { props: Array::new(), unset_types: Array::new() };
    if class.is_closure() {
        shown.props = crate::engine::closure::debug_info(vm, object);
    } else if class.method(b"__debuginfo").is_some() {
        match vm.call_method(object, "__debuginfo", [])?.into_array() {
            Ok(props) => shown.props = props,
            Err(other) if other.is_null() => {
                vm.deprecated(format!(
                    "Returning null from {class}::__debugInfo() is deprecated, return an empty array instead"
                ))?;
            }
            Err(_) => return Err(vm.fatal("__debuginfo() must return an array")),
        }
    } else if class.has_builtin_method("__·dump") {
        shown.props = vm.call_method(object, "__·dump", [])?.into_array().unwrap_or_default();
    } else if let Some(properties) = class.behavior.properties {
        shown.props = properties(vm, object)?;
    } else if let Some(instance) = vm.lazy_state(object).and_then(|lazy| lazy.instance()) {
        shown.props = record! { "instance" => instance };
    } else {
        for entry in vm.object_props(object) {
            let name = entry.prop.as_ref().map_or(entry.name, |prop| vm.mangled_name(prop));
            if entry.value.is_uninit() {
                let Some((prop, check)) = entry.prop.as_ref().and_then(|prop| Some((prop, prop.type_check.as_ref()?)))
                else {
                    continue;
                };
                shown.unset_types.insert(Key::Str(&name), vm.type_text(check, Some(prop.owner)));
            }
            shown.props.insert(Key::Str(&name), entry.value.or_null());
        }
    }
    Ok(shown)
}

/// A property's name and visibility, with each name between quotes.
fn property_label(key: Key, quote: &[u8]) -> Vec<u8> {
    let Key::Str(mangled) = key else { return key.to_str().to_vec() };
    match unmangle(mangled) {
        (None, name) => [quote, name, quote].concat(),
        (Some(b"*"), name) => [quote, name, quote, b":protected"].concat(),
        (Some(class), name) => [quote, name, quote, b":", quote, until_nul(class), quote, b":private"].concat(),
    }
}

pub fn until_nul(name: &[u8]) -> &[u8] {
    &name[..memchr::memchr(0, name).unwrap_or(name.len())]
}

/// Writes a line as soon as it is known, since `__debugInfo` may write too.
fn line(vm: &mut Vm, depth: usize, parts: &[&[u8]]) -> Result<()> {
    let mut text = vec![b' '; depth * 2];
    parts.iter().for_each(|part| text.extend_from_slice(part));
    text.push(b'\n');
    vm.pace_bytes(text.len())?;
    vm.echo(&text)
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    /// That of `debug_zval_dump`.
    WithCounts,
}

/// How `debug_zval_dump` describes the owners of a value that the dump itself holds no count of.
fn ownership(value: &Value) -> String {
    let count = match value.view() {
        _ if howdah_runtime::heap::Lasting::of(value).is_some() => return " interned".to_owned(),
        View::Str(string) => string.count(),
        View::Array(array) => array.count(),
        View::Object(object) => object.count(),
        View::Resource(resource) => resource.count(),
        _ => 0,
    };
    format!(" refcount({count})")
}

fn dump(vm: &mut Vm, value: &Value, style: Style, depth: usize, path: &mut Ancestors) -> Result<()> {
    if let (Some(reference), Style::WithCounts) = (value.as_reference(), style) {
        line(vm, depth, &[format!("reference refcount({}) {{", reference.count()).as_bytes()])?;
        dump(vm, &reference.get(), style, depth + 1, path)?;
        return line(vm, depth, &[b"}"]);
    }
    let owners = if style == Style::WithCounts { ownership(value) } else { String::new() };
    let mark: &[u8] = if value.as_reference().is_some_and(|reference| reference.count() > 1) { b"&" } else { b"" };
    let value = value.read();
    let scalar = match value.view() {
        View::Null | View::Ref(_) => "NULL".to_owned(),
        View::Bool(bool) => format!("bool({bool})"),
        View::Int(int) => format!("int({int})"),
        View::Float(float) => format!("float({})", ops::float_to_str(float, vm.ini.serialize_precision)),
        View::Resource(resource) => {
            format!("resource({}) of type ({}){owners}", resource.id(), resource.kind().unwrap_or("Unknown"))
        }
        View::Str(text) => {
            return line(
                vm,
                depth,
                &[mark, format!("string({}) \"", text.len()).as_bytes(), text, b"\"", owners.as_bytes()],
            );
        }
        View::Object(case) if vm.class_of(case).is_enum() && style == Style::Plain => {
            format!("enum({}::{})", vm.class_of(case), case.slot_value(0).into_str().unwrap_or_default())
        }
        View::Array(_) | View::Object(_) => {
            let opening = match (style, owners.as_str()) {
                (Style::Plain, _) => " {".to_owned(),
                (_, " interned") => " interned {".to_owned(),
                _ if value.as_array().is_some_and(Array::is_packed) => format!(" packed{owners}{{"),
                _ => format!("{owners}{{"),
            };
            let members = |vm: &mut Vm, path: &mut Ancestors| {
                dump_members(vm, &value, [mark, opening.as_bytes()], style, depth, path)
            };
            let dumped = path.within(vm, value.payload() as u32, members)?;
            return line(vm, depth, &[if dumped.is_some() { b"}" } else { b"*RECURSION*" }]);
        }
    };
    line(vm, depth, &[mark, scalar.as_bytes()])
}

/// `mark` goes before the first line, and `opening` after it.
fn dump_members(
    vm: &mut Vm,
    container: &Value,
    [mark, opening]: [&[u8]; 2],
    style: Style,
    depth: usize,
    path: &mut Ancestors,
) -> Result<()> {
    path.pace_printing(vm, b"")?;
    if let Some(array) = container.as_array() {
        line(vm, depth, &[mark, format!("array({})", array.len()).as_bytes(), opening])?;
        for (key, value) in array {
            let quote: &[u8] = if matches!(key, Key::Str(_)) { b"\"" } else { b"" };
            line(vm, depth + 1, &[b"[", quote, &key.to_str(), quote, b"]=>"])?;
            dump(vm, value, style, depth + 1, path)?;
        }
    } else if let Some(object) = container.as_object() {
        let Shown { props, unset_types } = shown(vm, object)?;
        let header = format!(")#{} ({})", object.id(), props.len() - unset_types.len());
        let laziness: &[u8] = match vm.lazy_state(object).map(|lazy| lazy.kind) {
            Some(LazyKind::Ghost) => b"lazy ghost ",
            Some(LazyKind::Proxy) => b"lazy proxy ",
            None => b"",
        };
        line(
            vm,
            depth,
            &[mark, laziness, b"object(", until_nul(&vm.class_of(object).name.clone()), header.as_bytes(), opening],
        )?;
        for (key, value) in &props {
            line(vm, depth + 1, &[b"[", &property_label(key, b"\""), b"]=>"])?;
            match unset_types.get(key).and_then(Value::as_str) {
                Some(declared) => line(vm, depth + 1, &[b"uninitialized(", declared, b")"])?,
                None => dump(vm, value, style, depth + 1, path)?,
            }
        }
    }
    Ok(())
}

#[builtin]
fn var_dump(vm: &mut Vm, value: &Value, values: &[Value]) -> Result<()> {
    std::iter::once(value)
        .chain(values)
        .try_for_each(|value| dump(vm, value, Style::Plain, 0, &mut Ancestors::default()))
}

#[builtin]
fn debug_zval_dump(vm: &mut Vm, value: &Value, values: &[Value]) -> Result<()> {
    let mut all = std::iter::once(value).chain(values);
    all.try_for_each(|value| dump(vm, value, Style::WithCounts, 0, &mut Ancestors::default()))
}

fn append(out: &mut Vec<u8>, parts: &[&[u8]]) {
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

fn print_readably(vm: &mut Vm, out: &mut Vec<u8>, value: &Value, indent: usize, path: &mut Ancestors) -> Result<()> {
    match value.view() {
        View::Array(_) => out.extend(b"Array\n"),
        View::Object(object) => {
            let class = vm.class_of(object);
            let backing = class.decl.backing_type.map_or_else(String::new, |backing| format!(":{backing}"));
            let kind: &[u8] = if class.is_enum() { b" Enum" } else { b" Object" };
            append(out, &[until_nul(&class.name), kind, backing.as_bytes(), b"\n"]);
        }
        _ => return vm.to_str(value).map(|text| out.extend_from_slice(&text)),
    }
    let margin = vec![b' '; indent];
    let printed = path.within(vm, value.payload() as u32, |vm, path| {
        let Shown { props, unset_types } = match value.as_object() {
            Some(object) => shown(vm, object)?,
            None => Shown { props: vm.to_array(value)?, unset_types: Array::new() },
        };
        append(out, &[&margin, b"(\n"]);
        for (key, member) in props.iter().filter(|(key, _)| !unset_types.contains_key(*key)) {
            path.pace_printing(vm, out)?;
            let label = if value.tag() == Tag::Object { property_label(key, b"").into() } else { key.to_str() };
            append(out, &[&margin, b"    [", &label, b"] => "]);
            print_readably(vm, out, &member.read(), indent + 8, path)?;
            out.push(b'\n');
        }
        path.pace_printing(vm, out)
    })?;
    match printed {
        Some(()) => append(out, &[&margin, b")\n"]),
        None => out.extend(b" *RECURSION*"),
    }
    Ok(())
}

#[builtin]
fn print_r(vm: &mut Vm, value: &Value, #[default(false)] r#return: bool) -> Result<Value> {
    let mut out = Vec::with_capacity(256);
    print_readably(vm, &mut out, value, 0, &mut Ancestors::default())?;
    if r#return { Ok(out.into()) } else { vm.echo(&out).map(|()| Value::TRUE) }
}
