//! `json_decode` and `json_validate`.

use super::*;

constants! { Int: JSON_OBJECT_AS_ARRAY = 1, JSON_BIGINT_AS_STRING = 2 }

struct Decoder<'a> {
    rest: &'a [u8],
    flags: i64,
    /// How many more levels may be opened.
    depth_left: i64,
}

fn invalid<T>(code: i64) -> Progress<T> {
    Err(Stop::Invalid(code))
}

impl Decoder<'_> {
    fn document(&mut self, vm: &mut Vm) -> Progress<Value> {
        let value = self.value(vm)?;
        if self.peek().is_some() { self.unexpected() } else { Ok(value) }
    }

    /// The next byte that isn't white space.
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        while let [b' ' | b'\t' | b'\n' | b'\r', rest @ ..] = self.rest {
            self.rest = rest;
        }
        self.rest.first().copied()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    /// A token that is malformed in itself is reported as that, rather than as out of place.
    #[cold]
    fn unexpected<T>(&mut self) -> Progress<T> {
        match self.peek() {
            Some(..0x20) => invalid(JSON_ERROR_CTRL_CHAR),
            Some(b'"') => self.string().and_then(|_| invalid(JSON_ERROR_SYNTAX)),
            _ if crate::utf8::decode_leniently(self.rest).next() == Some(None) => invalid(JSON_ERROR_UTF8),
            _ => invalid(JSON_ERROR_SYNTAX),
        }
    }

    fn value(&mut self, vm: &mut Vm) -> Progress<Value> {
        vm.pace(1)?;
        match self.peek() {
            Some(b'"') => return self.string().map(Value::from),
            Some(b'[') => return self.container(vm, b']'),
            Some(b'{') => return self.container(vm, b'}'),
            Some(b'-' | b'0'..=b'9') => return self.number(),
            _ => {}
        }
        for (word, value) in [("true", Value::TRUE), ("false", Value::FALSE), ("null", Value::NULL)] {
            if let Some((_, rest)) =
                self.rest.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word.as_bytes()))
            {
                self.rest = rest;
                return Ok(value);
            }
        }
        self.unexpected()
    }

    fn container(&mut self, vm: &mut Vm, close: u8) -> Progress<Value> {
        self.rest = &self.rest[1..];
        self.depth_left -= 1;
        if self.depth_left <= 0 {
            return invalid(JSON_ERROR_DEPTH);
        }
        vm.check_native_stack()?;
        let is_object = close == b'}' && self.flags & JSON_OBJECT_AS_ARRAY == 0;
        let (mut members, mut object) = (Array::new(), None);
        let mut has_more = !matches!(self.peek(), Some(b']' | b'}'));
        while has_more {
            if close == b']' {
                members.push(self.value(vm)?);
            } else {
                let (name, value) = self.member(vm)?;
                match is_object {
                    true if name.first() == Some(&0) => return invalid(JSON_ERROR_INVALID_PROPERTY_NAME),
                    true => members.insert(Key::Str(&name), value),
                    false => members.insert(&name, value),
                }
                // PHP makes the object after its first member, which decides the objects' ids.
                if is_object && object.is_none() {
                    object = Some(vm.new_std_object()?);
                }
            }
            has_more = self.eat(b',');
        }
        if !self.eat(close) {
            return if matches!(self.peek(), Some(b']' | b'}')) {
                invalid(JSON_ERROR_STATE_MISMATCH)
            } else {
                self.unexpected()
            };
        }
        self.depth_left += 1;
        if !is_object {
            return Ok(members.into());
        }
        let object = object.map_or_else(|| vm.new_std_object(), Ok)?;
        object.update_dynamic_props(|props| *props = members);
        Ok(object.into())
    }

    fn member(&mut self, vm: &mut Vm) -> Progress<(Str, Value)> {
        let name = if self.peek() == Some(b'"') { self.string()? } else { self.unexpected()? };
        if self.eat(b':') { Ok((name, self.value(vm)?)) } else { self.unexpected() }
    }

    fn number(&mut self) -> Progress<Value> {
        let text = self.rest;
        let digits_end = |from: usize| {
            Some(from + text.get(from..)?.iter().take_while(|byte| byte.is_ascii_digit()).count())
                .filter(|&end| end > from)
        };
        let start = usize::from(text[0] == b'-');
        let Some(int_end) = (if text.get(start) == Some(&b'0') { Some(start + 1) } else { digits_end(start) }) else {
            return invalid(JSON_ERROR_SYNTAX);
        };
        let mut end = int_end;
        if text.get(end) == Some(&b'.') {
            end = digits_end(end + 1).unwrap_or(end);
        }
        if matches!(text.get(end), Some(b'e' | b'E')) {
            end = digits_end(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')))).unwrap_or(end);
        }
        self.rest = &text[end..];
        Ok(match ops::parse_numeric(&text[..end]).or_zero() {
            Number::Int(0) if start == 1 => (-0.0).into(),
            Number::Float(_) if end == int_end && self.flags & JSON_BIGINT_AS_STRING != 0 => text[..end].into(),
            number => number.into(),
        })
    }

    fn string(&mut self) -> Progress<Str> {
        self.rest = &self.rest[1..];
        let mut out = Vec::new();
        loop {
            let (run, rest) = self
                .rest
                .split_at(self.rest.iter().take_while(|&&byte| !matches!(byte, ..0x20 | b'"' | b'\\')).count());
            self.rest = rest.get(1..).unwrap_or_default();
            if out.is_empty() && rest.first() == Some(&b'"') && run.is_ascii() {
                return Ok(run.into());
            }
            for chunk in run.utf8_chunks() {
                out.extend_from_slice(chunk.valid().as_bytes());
                match chunk.invalid().len() {
                    0 => {}
                    count if self.flags & JSON_INVALID_UTF8_SUBSTITUTE != 0 => {
                        out.extend("\u{fffd}".repeat(count).bytes())
                    }
                    _ if self.flags & JSON_INVALID_UTF8_IGNORE != 0 => {}
                    _ => return invalid(JSON_ERROR_UTF8),
                }
            }
            match rest.first() {
                Some(b'"') => return Ok(out.into()),
                Some(b'\\') => crate::utf8::push(&mut out, self.escape()?),
                _ => return invalid(JSON_ERROR_CTRL_CHAR),
            }
        }
    }

    fn escape(&mut self) -> Progress<char> {
        Ok(match self.rest.split_off_first() {
            Some(&byte @ (b'"' | b'\\' | b'/')) => byte.into(),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => {
                let Some(first) = self.code_unit(b"") else { return invalid(JSON_ERROR_SYNTAX) };
                let units = std::iter::once(first).chain(std::iter::from_fn(|| self.code_unit(b"\\u")));
                return char::decode_utf16(units)
                    .next()
                    .and_then(|char| char.ok())
                    .ok_or(Stop::Invalid(JSON_ERROR_UTF16));
            }
            _ => return invalid(JSON_ERROR_SYNTAX),
        })
    }

    fn code_unit(&mut self, prefix: &[u8]) -> Option<u16> {
        let (digits, rest) = self.rest.strip_prefix(prefix)?.split_at_checked(4)?;
        self.rest = rest;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    }
}

fn decode(vm: &mut Vm, json: &[u8], depth: i64, depth_number: usize, flags: i64) -> Result<Option<Value>> {
    if !json.is_empty() {
        vm.positive(depth_number, depth)?;
        vm.require(depth <= i32::MAX.into(), depth_number, "must be less than 2147483647")?;
    }
    let progress = Decoder { rest: json, flags, depth_left: depth }.document(vm);
    conclude(vm, progress, flags)
}

#[builtin]
fn json_decode(
    vm: &mut Vm,
    json: &[u8],
    associative: Option<bool>,
    #[default(512)] depth: i64,
    #[default(0)] flags: i64,
) -> Result<Value> {
    let flags = associative.map_or(flags, |associative| flags & !JSON_OBJECT_AS_ARRAY | i64::from(associative));
    decode(vm, json, depth, 3, flags).map(Value::from)
}

#[builtin]
fn json_validate(vm: &mut Vm, json: &[u8], #[default(512)] depth: i64, #[default(0)] flags: i64) -> Result<bool> {
    vm.require(
        flags & !JSON_INVALID_UTF8_IGNORE == 0,
        3,
        "must be a valid flag (allowed flags: JSON_INVALID_UTF8_IGNORE)",
    )?;
    Ok(decode(vm, json, depth, 2, flags | JSON_OBJECT_AS_ARRAY)?.is_some())
}
