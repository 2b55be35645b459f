//! `unserialize`.

mod objects;

use howdah_runtime::heap::ObjectFlags;
use objects::restore_prop;
use rustc_hash::FxHashSet;

use super::dump::until_nul;
use crate::common::*;

/// What has been read so far.
#[derive(Default)]
struct History {
    /// By their number, less one. An array that is still being read is undefined.
    values: Vec<Value>,
    /// The numbers that an `R:` may point at. Those values are made as references from the start.
    referenced: FxHashSet<i64>,
    /// The objects to wake once all is read, each with the argument for `__unserialize` if it has that.
    sleeping: Vec<(Object, Option<Array>)>,
    /// Lower case. `None` allows all.
    allowed_classes: Option<Vec<Vec<u8>>>,
    depth: i64,
    max_depth: i64,
}

/// The history that `Serializable::unserialize` goes on with if it calls `unserialize` itself.
#[derive(Default)]
struct Lent(Option<History>);

enum Stop {
    Malformed,
    Thrown(Thrown),
}

impl From<Thrown> for Stop {
    fn from(thrown: Thrown) -> Self {
        Self::Thrown(thrown)
    }
}

type Progress<T> = std::result::Result<T, Stop>;

struct Reader<'a> {
    data: &'a [u8],
    /// After a failure, the offset to report.
    at: usize,
    history: History,
}

fn complain<T>(vm: &mut Vm, message: impl AsRef<[u8]>) -> Progress<T> {
    vm.warn_here(message)?;
    Err(Stop::Malformed)
}

impl<'a> Reader<'a> {
    fn expect(&mut self, text: &[u8]) -> Progress<()> {
        let matched = self.data[self.at..].iter().zip(text).take_while(|(a, b)| a == b).count();
        self.at += matched;
        if matched == text.len() { Ok(()) } else { Err(Stop::Malformed) }
    }

    /// The text from `skip` bytes on up to a terminator, which is taken too, if `parse` accepts it.
    fn field<T>(&mut self, skip: usize, end: u8, parse: impl FnOnce(&[u8]) -> Option<T>) -> Progress<T> {
        let rest = self.data.get(self.at + skip..).unwrap_or_default();
        let length = memchr::memchr(end, rest).ok_or(Stop::Malformed)?;
        parse(&rest[..length]).inspect(|_| self.at += skip + length + 1).ok_or(Stop::Malformed)
    }

    fn size(&mut self, skip: usize, end: u8) -> Progress<usize> {
        self.field(skip, end, |text| {
            text.first().filter(|_| text.iter().all(u8::is_ascii_digit)).map(|_| span::to_size(ops::str_to_int(text)))
        })
    }

    /// Reads `s:3:"abc"` and the byte after it.
    fn quoted(&mut self, end: u8) -> Progress<&'a [u8]> {
        let start = self.at;
        let length = self.size(2, b':')?;
        let text = self.data[self.at..].strip_prefix(b"\"").map(|rest| rest.get(..length));
        self.at = text.map_or(start, |text| if text.is_some() { self.at + 1 + length } else { start + 2 });
        let text = text.flatten().ok_or(Stop::Malformed)?;
        self.expect(&[b'"', end]).map(|()| text)
    }

    /// Reads `S:2:"a\62";`, in which a backslash starts a byte in hexadecimal.
    fn escaped(&mut self) -> Progress<Vec<u8>> {
        let length = self.size(2, b':')?;
        self.expect(b"\"")?;
        let mut text = Vec::new();
        while text.len() < length {
            let (byte, width) = match self.data[self.at..] {
                [b'\\', high, low, ..] => {
                    let digit = |digit: u8| char::from(digit).to_digit(16).ok_or(Stop::Malformed);
                    ((digit(high)? * 16 + digit(low)?) as u8, 3)
                }
                [] | [b'\\', ..] => return Err(Stop::Malformed),
                [byte, ..] => (byte, 1),
            };
            text.push(byte);
            self.at += width;
        }
        self.expect(b"\";").map(|()| text)
    }

    fn scalar(&mut self, vm: &mut Vm) -> Progress<Value> {
        Ok(match self.data[self.at..] {
            [b'N', b';', ..] => self.field(1, b';', |_| Some(Value::NULL))?,
            [b'b', b':', digit @ (b'0' | b'1'), b';', ..] => self.field(3, b';', |_| Some((digit == b'1').into()))?,
            [b's', b':', ..] => self.quoted(b';')?.into(),
            [b'S', b':', ..] => {
                let text = self.escaped()?;
                vm.deprecate_here("Unserializing the 'S' format is deprecated")?;
                text.into()
            }
            [b'i', b':', ..] => {
                let is_int = |text: &[u8]| text.iter().all(|byte| b"+-0123456789".contains(byte));
                match self.field(2, b';', |text| ops::parse_numeric(text).whole().filter(|_| is_int(text)))? {
                    Number::Int(int) => int.into(),
                    Number::Float(huge) => {
                        vm.warn_here("Numerical result out of range").map(|()| (huge as i64).into())?
                    }
                }
            }
            [b'd', b':', ..] => self.field(2, b';', |text| {
                let special = [("NAN", f64::NAN), ("INF", f64::INFINITY), ("-INF", f64::NEG_INFINITY)];
                let special = special.into_iter().find(|(name, _)| name.as_bytes() == text).map(|(_, float)| float);
                special.or_else(|| ops::parse_numeric(text).whole().map(|_| ops::str_to_float(text))).map(Value::from)
            })?,
            [b'}', ..] => return complain(vm, "Unexpected end of serialized data"),
            _ => return Err(Stop::Malformed),
        })
    }

    /// A value, which may be a reference.
    fn value(&mut self, vm: &mut Vm) -> Progress<Value> {
        if let [kind @ (b'R' | b'r'), b':', ..] = self.data[self.at..] {
            let earlier = self.size(2, b';')?.checked_sub(1).and_then(|index| self.history.values.get(index).cloned());
            let earlier = earlier
                .filter(|earlier| earlier.tag() == Tag::Ref || earlier.tag() == Tag::Object)
                .ok_or(Stop::Malformed)?;
            if kind == b'R' {
                return Ok(earlier);
            }
            let slot = self.open_slot();
            return Ok(self.fill_slot(slot, earlier.read().into_object().map_err(|_| Stop::Malformed)?.into()));
        }
        let slot = self.open_slot();
        let value = match self.data[self.at..] {
            [b'a', b':', ..] => {
                let start = self.at;
                let count = self
                    .size(2, b':')
                    .and_then(|count| self.expect(b"{").map(|()| count))
                    .inspect_err(|_| self.at = start)?;
                self.array(vm, count)?.into()
            }
            [b'O' | b'C', b':', ..] => return self.object(vm, slot).map(|()| self.history.values[slot].clone()),
            [b'E', b':', ..] => self.enum_case(vm)?,
            _ => self.scalar(vm)?,
        };
        Ok(self.fill_slot(slot, value))
    }

    fn open_slot(&mut self) -> usize {
        let History { values, referenced, .. } = &mut self.history;
        values.push(if referenced.contains(&(values.len() as i64 + 1)) {
            Ref::new(Value::NULL).into()
        } else {
            Value::UNINIT
        });
        values.len() - 1
    }

    fn fill_slot(&mut self, slot: usize, value: Value) -> Value {
        let held = &mut self.history.values[slot];
        match held.as_reference() {
            Some(reference) => reference.set_unchecked(value),
            None => *held = value,
        }
        held.clone()
    }

    /// Reads keys and values up to the closing brace.
    fn members(
        &mut self,
        vm: &mut Vm,
        count: usize,
        mut add: impl FnMut(&mut Vm, KeyBuf, Value) -> Progress<()>,
    ) -> Progress<()> {
        let History { depth, max_depth, .. } = self.history;
        if count > self.data.len() - self.at {
            return Err(Stop::Malformed);
        }
        if count > 0 && (1..=depth).contains(&max_depth) {
            return complain(
                vm,
                format!(
                    "Maximum depth of {max_depth} exceeded. The depth limit can be changed using the max_depth \
                 unserialize() option or the unserialize_max_depth ini setting"
                ),
            );
        }
        vm.check_native_stack()?;
        self.history.depth += 1;
        for _ in 0..count {
            vm.pace(2)?;
            let key = match self.scalar(vm)?.into_str() {
                Ok(name) => name.into(),
                Err(other) => KeyBuf::Int(other.as_int().ok_or(Stop::Malformed)?),
            };
            let value = self.value(vm)?;
            add(vm, key, value)?;
        }
        self.history.depth -= 1;
        self.expect(b"}")
    }

    fn array(&mut self, vm: &mut Vm, count: usize) -> Progress<Array> {
        let mut array = Array::new();
        self.members(vm, count, |_, key, value| {
            array.insert(&key, value);
            Ok(())
        })?;
        Ok(array)
    }
}

/// Gives an object the properties that its `__serialize` listed.
#[builtin("Howdah\\restore_properties")]
pub fn restore_properties(vm: &mut Vm, object: &Object, members: &Array) -> Result<()> {
    members.iter().try_for_each(|(key, value)| restore_prop(vm, object, &key.to_str(), value.copy_element()))
}

/// An element of the option `allowed_classes`, in lower case.
fn allowed_class(vm: &mut Vm, name: &Value) -> Result<Vec<u8>> {
    const WANTED: &str = "Option \"allowed_classes\" must be an array of class names";
    if !matches!(name.tag(), Tag::Str | Tag::Object) {
        return Err(vm.throw_here("TypeError", &format!("{WANTED}, {} given", vm.type_name(name))));
    }
    let name = vm.to_str(name)?;
    if !name.iter().all(objects::is_class_name_byte) {
        return Err(vm.throw_here("ValueError", &format!("{WANTED}, \"{}\" given", lossy(until_nul(&name)))));
    }
    Ok(name.to_ascii_lowercase())
}

fn apply_options(vm: &mut Vm, history: &mut History, options: &Array) -> Result<()> {
    let mistyped = |vm: &mut Vm, option: &str, expected: &str, given: &Value| {
        vm.throw_here(
            "TypeError",
            &format!("Option \"{option}\" must be of type {expected}, {} given", vm.type_name(given)),
        )
    };
    if let Some(allowed) = options.get_named("allowed_classes").map(Value::read) {
        history.allowed_classes = match allowed.view() {
            View::Bool(allows_all) => (!allows_all).then(Vec::new),
            View::Array(names) => Some(names.values().map(|name| allowed_class(vm, &name)).collect::<Result<_>>()?),
            _ => return Err(mistyped(vm, "allowed_classes", "array|bool", &allowed)),
        };
    }
    match options.get_named("max_depth").map(|depth| (depth.read().as_int(), depth)) {
        Some((Some(depth @ 0..), _)) => (history.max_depth, history.depth) = (depth, 0),
        Some((Some(_), _)) => return Err(vm.throw_here("ValueError", "Option \"max_depth\" must be greater than 0")),
        Some((None, other)) => return Err(mistyped(vm, "max_depth", "int", other)),
        None => {}
    }
    Ok(())
}

/// Reads one value from an offset on. Gives it, unless the data is malformed, and where reading stopped.
/// `report` is told whether there is a value and of that offset, before any object is woken.
fn read_from(
    vm: &mut Vm,
    data: &[u8],
    at: usize,
    options: &Array,
    report: impl FnOnce(&mut Vm, bool, usize) -> Result<()>,
) -> Result<(Option<Value>, usize)> {
    let lent = vm.extension::<Lent>().0.take();
    let is_nested = lent.is_some();
    let mut history =
        lent.unwrap_or_else(|| History { max_depth: vm.ini.int("unserialize_max_depth"), ..History::default() });
    apply_options(vm, &mut history, options)?;
    if !is_nested {
        history.referenced.extend(memchr::memmem::find_iter(data, b"R:").map(|at| ops::str_to_int(&data[at + 2..])));
    }
    let mut reader = Reader { data, at, history };
    let known = reader.history.values.len();
    let progress = reader.value(vm).map(Value::into_read);
    if progress.is_err() {
        // Nothing that is read later may point into what is unfinished.
        reader.history.values.iter_mut().skip(known).for_each(|value| *value = Value::UNINIT);
    }
    let sleeping = if is_nested { Vec::new() } else { std::mem::take(&mut reader.history).sleeping };
    vm.extension::<Lent>().0 = is_nested.then_some(reader.history);
    let value = match progress {
        Ok(value) => Some(value),
        Err(Stop::Malformed) => None,
        Err(Stop::Thrown(thrown)) => return Err(thrown),
    };
    report(vm, value.is_some(), reader.at)?;
    wake(vm, sleeping)?;
    Ok((value, reader.at))
}

/// Reads what [`serialize_series`](super::serialize::serialize_series) wrote. `read_label` gives the length of the
/// label that its argument starts with. `None` if the data is malformed.
pub fn unserialize_series(
    vm: &mut Vm,
    data: &[u8],
    mut read_label: impl FnMut(&[u8]) -> Option<usize>,
) -> Result<Option<Vec<Value>>> {
    let mut history = History { max_depth: vm.ini.int("unserialize_max_depth"), ..History::default() };
    history.referenced.extend(memchr::memmem::find_iter(data, b"R:").map(|at| ops::str_to_int(&data[at + 2..])));
    let mut reader = Reader { data, at: 0, history };
    let mut values = Vec::new();
    while reader.at < data.len() {
        let Some(length) = read_label(&data[reader.at..]) else { return Ok(None) };
        reader.at += length;
        match reader.value(vm) {
            Ok(value) => values.push(value),
            Err(Stop::Malformed) => return Ok(None),
            Err(Stop::Thrown(thrown)) => return Err(thrown),
        }
    }
    wake(vm, std::mem::take(&mut reader.history).sleeping)?;
    Ok(Some(values))
}

fn wake(vm: &mut Vm, sleeping: Vec<(Object, Option<Array>)>) -> Result<()> {
    for (object, members) in sleeping {
        vm.call_method(
            &object,
            if members.is_some() { "__unserialize" } else { "__wakeup" },
            members.map(Value::from),
        )?;
        object.mark(ObjectFlags::DESTRUCTIBLE, vm.class_of(&object).magic.destruct.is_some());
    }
    Ok(())
}

#[builtin(returns = "mixed")]
fn unserialize(vm: &mut Vm, data: &[u8], #[default([])] options: &Array) -> Result<Option<Value>> {
    let report = |vm: &mut Vm, has_value: bool, at: usize| match has_value {
        true if at == data.len() => Ok(()),
        true => vm.warn_here(format!("Extra data starting at offset {at} of {} bytes", data.len())),
        false if data.is_empty() => Ok(()),
        false => vm.warn_here(format!("Error at offset {at} of {} bytes", data.len())),
    };
    Ok(read_from(vm, data, 0, options, report)?.0)
}

/// For the containers' own formats: reads a value that follows a prefix, and moves the offset past it.
#[builtin("Howdah\\unserialize_next")]
fn unserialize_next(vm: &mut Vm, data: &[u8], offset: &Ref, prefix: &[u8]) -> Result<Value> {
    let start = span::to_size(vm.to_int(&offset.get())?).min(data.len());
    let (value, at) = if data[start..].starts_with(prefix) {
        read_from(vm, data, start + prefix.len(), &Array::new(), |_, _, _| Ok(()))?
    } else {
        (None, start)
    };
    offset.set_unchecked(at.into());
    value.ok_or_else(|| vm.throw("UnexpectedValueException", format!("Error at offset {at} of {} bytes", data.len())))
}
