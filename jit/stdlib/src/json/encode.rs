//! `json_encode`.

use super::*;
use crate::string::byte_set::ByteSet;

constants! {
    Int: JSON_HEX_TAG = 1, JSON_HEX_AMP = 2, JSON_HEX_APOS = 4, JSON_HEX_QUOT = 8, JSON_FORCE_OBJECT = 16,
    JSON_NUMERIC_CHECK = 32, JSON_UNESCAPED_SLASHES = 64, JSON_PRETTY_PRINT = 128, JSON_UNESCAPED_UNICODE = 256,
    JSON_PARTIAL_OUTPUT_ON_ERROR = 512, JSON_PRESERVE_ZERO_FRACTION = 1024, JSON_UNESCAPED_LINE_TERMINATORS = 2048,
}

/// The objects whose `jsonSerialize` is being encoded, by id. It may call `json_encode` itself.
#[derive(Default)]
struct Serializing(rustc_hash::FxHashSet<u32>);

struct Encoder {
    out: Vec<u8>,
    flags: i64,
    max_depth: i64,
    open: ops::Ancestors,
    /// The last error that was passed over.
    error: i64,
}

impl Encoder {
    fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    /// Stops, or writes a stand-in if partial output is wanted.
    fn fail(&mut self, code: i64, stand_in: &[u8]) -> Progress<()> {
        self.error = code;
        self.out.extend_from_slice(stand_in);
        if self.has(JSON_PARTIAL_OUTPUT_ON_ERROR) { Ok(()) } else { Err(Stop::Invalid(code)) }
    }

    fn value(&mut self, vm: &mut Vm, value: &Value) -> Progress<()> {
        match value.view() {
            View::Null => self.out.extend_from_slice(b"null"),
            View::Bool(bool) => self.out.extend_from_slice(if bool { b"true" } else { b"false" }),
            View::Int(int) => self.out.extend_from_slice(itoa::Buffer::new().format(int).as_bytes()),
            View::Float(float) if float.is_finite() => self.float(vm, float),
            View::Float(_) => self.fail(JSON_ERROR_INF_OR_NAN, b"0")?,
            View::Str(text) => match self.has(JSON_NUMERIC_CHECK).then(|| ops::parse_numeric(text).whole()).flatten() {
                Some(number) if number.to_float().is_finite() => self.value(vm, &number.into())?,
                _ => self.string(vm, text, b"null")?,
            },
            View::Array(array) => self.container(vm, value, array, !self.has(JSON_FORCE_OBJECT) && array.is_list())?,
            View::Object(object) if vm.is_instance(object, "JsonSerializable") => self.serializable(vm, object)?,
            View::Object(case) if vm.class_of(case).is_enum() => match case.slot_value(1) {
                backing if backing.is_uninit() => self.fail(JSON_ERROR_NON_BACKED_ENUM, b"0")?,
                backing => self.value(vm, &backing)?,
            },
            View::Object(object) => self.properties(vm, object)?,
            View::Resource(_) => self.fail(JSON_ERROR_UNSUPPORTED_TYPE, b"null")?,
            View::Ref(reference) => self.value(vm, &reference.get())?,
        }
        Ok(())
    }

    fn float(&mut self, vm: &Vm, float: f64) {
        let start = self.out.len();
        let write = if self.has(JSON_PRESERVE_ZERO_FRACTION) {
            crate::var::export::write_float_literal
        } else {
            ops::write_float
        };
        write(&mut self.out, float, vm.ini.serialize_precision);
        self.out[start..].make_ascii_lowercase();
    }

    fn serializable(&mut self, vm: &mut Vm, object: &Object) -> Progress<()> {
        let Serializing(active) = vm.extension();
        if !active.insert(object.id()) {
            return self.fail(JSON_ERROR_RECURSION, b"null");
        }
        let encoded = vm.call_method(object, "jsonserialize", []).map_err(Stop::from).and_then(|replacement| {
            if replacement.as_object() == Some(object) {
                self.properties(vm, object)
            } else {
                self.value(vm, &replacement)
            }
        });
        vm.extension::<Serializing>().0.remove(&object.id());
        encoded
    }

    fn properties(&mut self, vm: &mut Vm, object: &Object) -> Progress<()> {
        let props = crate::var::exported_props(vm, object)?;
        self.container(vm, &object.into(), &props, false)
    }

    fn new_line(&mut self) {
        if self.has(JSON_PRETTY_PRINT) {
            self.out.push(b'\n');
            self.out.extend(std::iter::repeat_n(b' ', self.open.depth() * 4));
        }
    }

    fn container(&mut self, vm: &mut Vm, owner: &Value, members: &Array, is_list: bool) -> Progress<()> {
        let address = owner.payload() as u32;
        if !self.open.enter(vm, address)? {
            return self.fail(JSON_ERROR_RECURSION, b"null");
        }
        self.out.push(if is_list { b'[' } else { b'{' });
        let mut is_empty = true;
        for (key, value) in members {
            if owner.tag() == Tag::Object && matches!(key, Key::Str(name) if name.first() == Some(&0)) {
                continue;
            }
            if self.has(JSON_PRETTY_PRINT) {
                self.open.pace_printing(vm, &self.out)
            } else {
                vm.pace_output(&self.out)
            }?;
            self.out.extend((!std::mem::take(&mut is_empty)).then_some(b','));
            self.new_line();
            if !is_list {
                self.string(vm, &key.to_str(), b"\"\"")?;
                self.out.extend_from_slice(if self.has(JSON_PRETTY_PRINT) { b": " } else { b":" });
            }
            self.value(vm, value)?;
        }
        if self.open.depth() as i64 > self.max_depth {
            self.fail(JSON_ERROR_DEPTH, b"")?;
        }
        self.open.leave(address);
        if !is_empty {
            self.new_line();
        }
        self.out.push(if is_list { b']' } else { b'}' });
        Ok(())
    }

    fn string(&mut self, vm: &mut Vm, mut text: &[u8], stand_in: &[u8]) -> Progress<()> {
        const SPECIAL: ByteSet = ByteSet::of(b"\"\\/<>&'");
        let start = self.out.len();
        self.out.push(b'"');
        loop {
            let plain =
                text.iter().take_while(|&&byte| (0x20..0x80).contains(&byte) && !SPECIAL.contains(byte)).count();
            self.out.extend_from_slice(&text[..plain]);
            text = &text[plain..];
            let Some(decoded) = crate::utf8::take_char(&mut text) else { break };
            vm.pace_output(&self.out)?;
            match decoded {
                Some(char) => self.char(char),
                None if self.has(JSON_INVALID_UTF8_IGNORE) => {}
                None if self.has(JSON_INVALID_UTF8_SUBSTITUTE) => self.char(char::REPLACEMENT_CHARACTER),
                None => {
                    self.out.truncate(start);
                    return self.fail(JSON_ERROR_UTF8, stand_in);
                }
            }
        }
        self.out.push(b'"');
        Ok(())
    }

    fn char(&mut self, char: char) {
        let mut buffer = [0; 4];
        let is_plain = match char {
            '\u{2028}' | '\u{2029}' => self.has(JSON_UNESCAPED_UNICODE) && self.has(JSON_UNESCAPED_LINE_TERMINATORS),
            _ => char >= ' ' && (char.is_ascii() || self.has(JSON_UNESCAPED_UNICODE)),
        };
        let text = match char {
            '"' if self.has(JSON_HEX_QUOT) => "\\u0022",
            '&' if self.has(JSON_HEX_AMP) => "\\u0026",
            '\'' if self.has(JSON_HEX_APOS) => "\\u0027",
            '<' if self.has(JSON_HEX_TAG) => "\\u003C",
            '>' if self.has(JSON_HEX_TAG) => "\\u003E",
            '/' if !self.has(JSON_UNESCAPED_SLASHES) => "\\/",
            '"' => "\\\"",
            '\\' => "\\\\",
            '\x08' => "\\b",
            '\x0c' => "\\f",
            '\n' => "\\n",
            '\r' => "\\r",
            '\t' => "\\t",
            _ if is_plain => char.encode_utf8(&mut buffer),
            _ => return char.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| self.escaped_unit(unit)),
        };
        self.out.extend_from_slice(text.as_bytes());
    }

    fn escaped_unit(&mut self, unit: u16) {
        let digits = [12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(unit >> shift & 15)]);
        self.out.extend_from_slice(b"\\u");
        self.out.extend_from_slice(&digits);
    }
}

#[builtin]
fn json_encode(
    vm: &mut Vm,
    value: &Value,
    #[default(0)] flags: i64,
    #[default(512)] depth: i64,
) -> Result<Option<Vec<u8>>> {
    let mut encoder = Encoder {
        out: Vec::with_capacity(256),
        flags,
        max_depth: depth,
        open: Default::default(),
        error: JSON_ERROR_NONE,
    };
    match encoder.value(vm, value) {
        Ok(()) if encoder.has(JSON_PARTIAL_OUTPUT_ON_ERROR) => {
            vm.extension::<LastError>().0 = encoder.error;
            Ok(Some(encoder.out))
        }
        progress => conclude(vm, progress.map(|()| encoder.out), flags),
    }
}
