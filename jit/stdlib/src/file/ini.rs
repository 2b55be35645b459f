//! Reading files in the syntax of `php.ini`.

use crate::common::*;
use crate::url::query::assign_path;

constants! { Int: INI_SCANNER_NORMAL = 0, INI_SCANNER_RAW = 1, INI_SCANNER_TYPED = 2 }

/// A result, or what was unexpected.
type Parsed<T> = std::result::Result<T, String>;

/// How deep parentheses and negations may nest.
const MAX_DEPTH: usize = 200;

struct Parser<'a> {
    /// Set if a limit has ended the script, which a failure to parse then stands for.
    thrown: Option<Thrown>,
    rest: &'a [u8],
    mode: i64,
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn without_quotes(text: &[u8]) -> &[u8] {
    if let [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] = text { inner } else { text }
}

impl<'a> Parser<'a> {
    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.rest.split_off(..self.rest.iter().take_while(|&&byte| wanted(byte)).count()).unwrap_or_default()
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.take_while(is_blank);
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn pace(&mut self, vm: &mut Vm, text: &[u8]) -> Parsed<()> {
        self.thrown = vm.pace_output(text).err();
        if self.thrown.is_some() { self.unexpected() } else { Ok(()) }
    }

    fn unexpected<T>(&self) -> Parsed<T> {
        Err(self.rest.first().map_or("end of file".into(), |&byte| format!("'{}'", char::from(byte))))
    }

    fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { self.unexpected() }
    }

    fn document(&mut self, vm: &mut Vm, has_sections: bool) -> Parsed<Array> {
        let (mut document, mut section) = (Array::new(), None);
        loop {
            self.pace(vm, b"")?;
            self.take_while(crate::string::is_space);
            if self.rest.is_empty() {
                return Ok(document);
            }
            if self.eat(b';') {
                self.take_while(|byte| !matches!(byte, b'\n' | b'\r'));
            } else if self.eat(b'[') {
                let name = Str::from(without_quotes(self.take_while(|byte| !matches!(byte, b']' | b'\n'))));
                self.expect(b']')?;
                section = has_sections.then_some(name).inspect(|name| document.insert(name, Array::new()));
            } else if let Some((mut keys, value)) = self.entry(vm)? {
                keys.splice(..0, section.clone());
                document.update(&keys[0], |target| assign_path(target, &keys[1..], value));
            }
        }
    }

    /// A name with its offset, if it has one, and its value.
    fn entry(&mut self, vm: &mut Vm) -> Parsed<Option<(Vec<Str>, Value)>> {
        let name = self.take_while(|byte| !b"=\n\r\t;&|^$~(){}!\"[".contains(&byte)).trim_ascii();
        if name.is_empty() {
            return self.unexpected();
        }
        let mut keys = vec![name.into()];
        if self.eat(b'[') {
            keys.push(self.text(vm, b"]")?.0.into());
            self.expect(b']')?;
        }
        if !self.eat(b'=') {
            return Ok(None);
        }
        self.take_while(is_blank);
        let value = if self.mode == INI_SCANNER_RAW { self.raw_value().into() } else { self.expression(vm, 0)? };
        self.take_while(is_blank);
        if matches!(self.rest, [] | [b'\n' | b'\r' | b';', ..]) { Ok(Some((keys, value))) } else { self.unexpected() }
    }

    fn raw_value(&mut self) -> &'a [u8] {
        let line = self.take_while(|byte| !matches!(byte, b'\n' | b'\r'));
        let quoted = memchr::memrchr(b'"', line).filter(|_| line[0] == b'"').unwrap_or(0);
        let text =
            line[..memchr::memchr(b';', &line[quoted..]).map_or(line.len(), |comment| quoted + comment)].trim_ascii();
        if text.starts_with(b"\"") { without_quotes(text) } else { text }
    }

    fn expression(&mut self, vm: &mut Vm, depth: usize) -> Parsed<Value> {
        let mut value = self.operand(vm, depth)?;
        while let Some(operator) = b"|&^".iter().find(|&&operator| self.eat(operator)) {
            let (a, b) = (integer(&value), integer(&self.operand(vm, depth)?));
            value = ops::int_to_str(if *operator == b'|' {
                a | b
            } else if *operator == b'&' {
                a & b
            } else {
                a ^ b
            })
            .into();
        }
        Ok(value)
    }

    fn operand(&mut self, vm: &mut Vm, depth: usize) -> Parsed<Value> {
        match b"~!(".iter().find(|&&prefix| self.eat(prefix)) {
            Some(_) if depth > MAX_DEPTH => return self.unexpected(),
            Some(b'(') => return self.expression(vm, depth + 1).and_then(|value| self.expect(b')').map(|()| value)),
            Some(b'~') => return Ok(ops::int_to_str(!integer(&self.operand(vm, depth + 1)?)).into()),
            Some(_) => return Ok(ops::int_to_str((integer(&self.operand(vm, depth + 1)?) == 0).into()).into()),
            None => {}
        }
        let ((text, is_word), is_typed) = (self.text(vm, b"=&|^~()!")?, self.mode == INI_SCANNER_TYPED);
        let is_decimal =
            text.iter().all(|byte| b"-.0123456789".contains(byte)) && !matches!(text[..], [b'0', b'0'..=b'9', ..]);
        Ok(match (&text.to_ascii_lowercase()[..], ops::parse_numeric(&text).whole()) {
            _ if !is_word => text.into(),
            (b"true" | b"on" | b"yes", _) => {
                if is_typed {
                    Value::TRUE
                } else {
                    "1".into()
                }
            }
            (b"false" | b"off" | b"no" | b"none", _) => {
                if is_typed {
                    Value::FALSE
                } else {
                    "".into()
                }
            }
            (b"null", _) => {
                if is_typed {
                    Value::NULL
                } else {
                    "".into()
                }
            }
            (_, Some(Number::Int(int))) if is_typed && is_decimal => int.into(),
            (_, Some(Number::Float(float))) if is_typed && is_decimal && text.contains(&b'.') => float.into(),
            _ => text.into(),
        })
    }

    /// Joins words, constants, quotations and variables. Also says whether there were only words.
    fn text(&mut self, vm: &mut Vm, stops: &[u8]) -> Parsed<(Vec<u8>, bool)> {
        let (mut text, mut blanks, mut is_word) = (Vec::new(), &[][..], true);
        loop {
            self.pace(vm, &text)?;
            match self.rest {
                [b'"', ..] => self.quotation(vm, &mut text)?,
                [b'\'', rest @ ..] => {
                    self.rest = rest;
                    text.extend([blanks, self.take_while(|byte| byte != b'\'')].concat());
                    self.expect(b'\'')?;
                }
                [b'$', b'{', ..] => text.extend([blanks, &self.variable(vm)?].concat()),
                _ => {
                    let ends = |at: usize| {
                        b" \t\n\r;\"'".contains(&self.rest[at])
                            || stops.contains(&self.rest[at])
                            || self.rest[at..].starts_with(b"${")
                    };
                    let length = (0..self.rest.len()).find(|&at| ends(at)).unwrap_or(self.rest.len());
                    let Some(word @ [_, ..]) = self.rest.split_off(..length) else { return Ok((text, is_word)) };
                    let constant = vm.find_constant(word).filter(|value| !value.is_null() && value.as_bool().is_none());
                    text.extend(
                        [blanks, constant.and_then(|value| scalar_text(vm, &value)).as_deref().unwrap_or(word)]
                            .concat(),
                    );
                    blanks = self.take_while(is_blank);
                    continue;
                }
            }
            self.take_while(is_blank);
            (blanks, is_word) = (&[], false);
        }
    }

    fn quotation(&mut self, vm: &mut Vm, text: &mut Vec<u8>) -> Parsed<()> {
        self.rest = &self.rest[1..];
        loop {
            self.pace(vm, text)?;
            let (kept, rest) = match self.rest {
                [] => return Err("end of file, expecting TC_DOLLAR_CURLY or TC_QUOTED_STRING or '\"'".into()),
                [b'"', ..] => return self.expect(b'"'),
                [b'$', b'{', ..] => {
                    text.extend_from_slice(&self.variable(vm)?);
                    continue;
                }
                // A path may end in a backslash.
                [b'\\', b'"'] | [b'\\', b'"', b'\n' | b'\r', ..] => (b'\\', &self.rest[1..]),
                [b'\\', byte @ (b'"' | b'\\' | b'$'), rest @ ..] | [byte, rest @ ..] => (*byte, rest),
            };
            text.push(kept);
            self.rest = rest;
        }
    }

    /// `${name}` or `${name:-fallback}`, from the settings or the environment.
    fn variable(&mut self, vm: &mut Vm) -> Parsed<Str> {
        let inside = lossy(&self.take_while(|byte| byte != b'}')[2..]);
        self.expect(b'}')?;
        let (name, fallback) = inside.split_once(":-").unwrap_or((&inside, ""));
        let value = vm
            .ini
            .get(name)
            .map(Value::from)
            .or_else(|| crate::engine::environment::getenv(vm, Some(&name.into()), false));
        Ok(value.and_then(|value| value.into_str().ok()).unwrap_or_else(|| fallback.into()))
    }
}

fn scalar_text(vm: &Vm, value: &Value) -> Option<Str> {
    let float = || value.as_float().map(|float| ops::float_to_str(float, vm.ini.precision));
    value.as_str().cloned().or_else(|| value.as_int().map(ops::int_to_str)).or_else(float)
}

fn integer(value: &Value) -> i64 {
    value.as_int().or_else(|| value.as_str().map(|text| ops::str_to_int(text))).unwrap_or(value.to_bool().into())
}

fn parse(vm: &mut Vm, text: &[u8], name: &[u8], has_sections: bool, mode: i64) -> Result<Option<Array>> {
    vm.require(
        (INI_SCANNER_NORMAL..=INI_SCANNER_TYPED).contains(&mode),
        3,
        "must be one of INI_SCANNER_NORMAL, INI_SCANNER_RAW, or INI_SCANNER_TYPED",
    )?;
    let mut parser = Parser { thrown: None, rest: text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text), mode };
    parser.document(vm, has_sections).map(Some).or_else(|unexpected| {
        parser.thrown.take().map_or(Ok(()), Err)?;
        let line = 1 + memchr::memchr_iter(b'\n', &text[..text.len() - parser.rest.len()]).count();
        vm.warn(format!("syntax error, unexpected {unexpected} in {} on line {line}\n", lossy(name))).map(|()| None)
    })
}

#[builtin]
fn parse_ini_string(
    vm: &mut Vm,
    ini_string: &[u8],
    #[default(false)] process_sections: bool,
    #[default(INI_SCANNER_NORMAL)] scanner_mode: i64,
) -> Result<Option<Array>> {
    parse(vm, ini_string, b"Unknown", process_sections, scanner_mode)
}

#[builtin]
fn parse_ini_file(
    vm: &mut Vm,
    filename: Path,
    #[default(false)] process_sections: bool,
    #[default(INI_SCANNER_NORMAL)] scanner_mode: i64,
) -> Result<Option<Array>> {
    vm.not_empty(1, &filename)?;
    let resolved = vm.resolve_include(&filename);
    let text = super::whole::read_file(vm, resolved.as_deref().map_or(filename, Path))?;
    text.map_or(Ok(None), |text| parse(vm, &text, &filename, process_sections, scanner_mode))
}
