//! `var_export`.

use howdah_runtime::object::unmangle;

use crate::array::Ancestors;
use crate::common::*;

fn export_string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'\'');
    for &byte in text {
        match byte {
            b'\'' | b'\\' => out.extend([b'\\', byte]),
            0 => out.extend(br#"' . "\0" . '"#),
            _ => out.push(byte),
        }
    }
    out.push(b'\'');
}

/// Appends a float so that it reads back as a float.
pub fn write_float_literal(out: &mut Vec<u8>, float: f64, precision: i32) {
    let start = out.len();
    ops::write_float(out, float, precision);
    if float.is_finite() && !out[start..].contains(&b'.') {
        out.extend(b".0");
    }
}

fn export(vm: &mut Vm, out: &mut Vec<u8>, value: &Value, depth: usize, path: &mut Ancestors) -> Result<()> {
    match value.view() {
        View::Null | View::Resource(_) => out.extend(b"NULL"),
        View::Bool(bool) => out.extend(bool.to_string().bytes()),
        // The literal without its sign would be a float.
        View::Int(i64::MIN) => out.extend(format!("{}-1", i64::MIN + 1).bytes()),
        View::Int(int) => out.extend(itoa::Buffer::new().format(int).bytes()),
        View::Float(float) => write_float_literal(out, float, vm.ini.serialize_precision),
        View::Str(text) => export_string(out, text),
        View::Ref(reference) => export(vm, out, &reference.get(), depth, path)?,
        View::Array(_) | View::Object(_) => {
            if path
                .within(vm, value.payload() as u32, |vm, path| export_container(vm, out, value, depth, path))?
                .is_none()
            {
                out.extend(b"NULL");
                vm.warn("var_export does not handle circular references")?;
            }
        }
    }
    Ok(())
}

fn export_container(
    vm: &mut Vm,
    out: &mut Vec<u8>,
    container: &Value,
    depth: usize,
    path: &mut Ancestors,
) -> Result<()> {
    let margin = " ".repeat(depth * 2);
    if depth > 0 {
        out.extend(format!("\n{margin}").bytes());
    }
    let (members, opening, closing) = match container.as_object().map(|object| (object, vm.class_of(object).clone())) {
        None => (vm.to_array(container)?, b"array (".to_vec(), ")"),
        Some((case, class)) if class.is_enum() => {
            out.extend([b"\\", &*class.name, b"::", vm.to_str(&case.slot_value(0))?.as_bytes()].concat());
            return Ok(());
        }
        Some((object, class)) if *class.name == *b"stdClass" => {
            (object.dynamic_props().unwrap_or_default(), b"(object) array(".to_vec(), ")")
        }
        Some((object, class)) => {
            (super::exported_props(vm, object)?, [b"\\", &*class.name, b"::__set_state(array("].concat(), "))")
        }
    };
    out.extend(opening);
    for (key, value) in &members {
        path.pace_printing(vm, out)?;
        out.extend(format!("\n{margin}{}", if container.tag() == Tag::Object { "   " } else { "  " }).bytes());
        match key {
            Key::Str(name) if container.tag() == Tag::Object => export_string(out, unmangle(name).1),
            Key::Int(index) => out.extend(index.to_string().bytes()),
            Key::Str(name) => export_string(out, name),
        }
        out.extend(b" => ");
        export(vm, out, value, depth + 1, path)?;
        out.push(b',');
    }
    out.extend(format!("\n{margin}{closing}").bytes());
    path.pace_printing(vm, out)
}

#[builtin]
fn var_export(vm: &mut Vm, value: &Value, #[default(false)] r#return: bool) -> Result<Nullable<Vec<u8>>> {
    let mut out = Vec::new();
    export(vm, &mut out, value, 0, &mut Ancestors::default())?;
    if r#return { Ok(Nullable(Some(out))) } else { vm.echo(&out).map(|()| Nullable(None)) }
}
