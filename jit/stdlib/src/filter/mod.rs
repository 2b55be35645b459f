//! The `filter` extension. This file has the table of filters, and applies one to a value.

pub(crate) mod addresses;
pub(crate) mod functions;
pub(crate) mod sanitize;
pub(crate) mod scalars;

use crate::array::Ancestors;
use crate::common::*;

constants! {
    Int: FILTER_VALIDATE_INT = 257, FILTER_VALIDATE_BOOL = 258, FILTER_VALIDATE_BOOLEAN = 258,
    FILTER_VALIDATE_FLOAT = 259, FILTER_VALIDATE_REGEXP = 272, FILTER_VALIDATE_URL = 273, FILTER_VALIDATE_EMAIL = 274,
    FILTER_VALIDATE_IP = 275, FILTER_VALIDATE_MAC = 276, FILTER_VALIDATE_DOMAIN = 277, FILTER_SANITIZE_STRING = 513,
    FILTER_SANITIZE_STRIPPED = 513, FILTER_SANITIZE_ENCODED = 514, FILTER_SANITIZE_SPECIAL_CHARS = 515,
    FILTER_UNSAFE_RAW = 516, FILTER_DEFAULT = 516, FILTER_SANITIZE_EMAIL = 517, FILTER_SANITIZE_URL = 518,
    FILTER_SANITIZE_NUMBER_INT = 519, FILTER_SANITIZE_NUMBER_FLOAT = 520, FILTER_SANITIZE_FULL_SPECIAL_CHARS = 522,
    FILTER_SANITIZE_ADD_SLASHES = 523, FILTER_CALLBACK = 1024,
}

constants! {
    Int: FILTER_FLAG_NONE = 0, FILTER_REQUIRE_ARRAY = 1 << 24, FILTER_REQUIRE_SCALAR = 1 << 25,
    FILTER_FORCE_ARRAY = 1 << 26, FILTER_NULL_ON_FAILURE = 1 << 27, FILTER_THROW_ON_FAILURE = 1 << 28,
}

/// Input reaches a script as it came. Filtering all of it unasked is deprecated in PHP.
pub const SETTINGS: &[Setting] = &[
    Setting::new("filter.default", "unsafe_raw").per_directory().default_only(),
    Setting::unset("filter.default_flags").per_directory().default_only(),
];

/// Gives what text becomes, or `None` if it isn't valid.
type Filter = fn(&mut Vm, &Str, &Rule) -> Result<Option<Value>>;

/// Each filter's name and id, in the order of `filter_list`.
const NAMED_FILTERS: [(&str, i64, Filter); 21] = [
    ("int", FILTER_VALIDATE_INT, scalars::int),
    ("boolean", FILTER_VALIDATE_BOOL, scalars::boolean),
    ("float", FILTER_VALIDATE_FLOAT, scalars::float),
    ("validate_regexp", FILTER_VALIDATE_REGEXP, scalars::regexp),
    ("validate_domain", FILTER_VALIDATE_DOMAIN, addresses::domain),
    ("validate_url", FILTER_VALIDATE_URL, addresses::url),
    ("validate_email", FILTER_VALIDATE_EMAIL, addresses::email),
    ("validate_ip", FILTER_VALIDATE_IP, addresses::ip),
    ("validate_mac", FILTER_VALIDATE_MAC, addresses::mac),
    ("string", FILTER_SANITIZE_STRING, sanitize::string),
    ("stripped", FILTER_SANITIZE_STRIPPED, sanitize::string),
    ("encoded", FILTER_SANITIZE_ENCODED, sanitize::encoded),
    ("special_chars", FILTER_SANITIZE_SPECIAL_CHARS, sanitize::special_chars),
    ("full_special_chars", FILTER_SANITIZE_FULL_SPECIAL_CHARS, sanitize::full_special_chars),
    ("unsafe_raw", FILTER_UNSAFE_RAW, sanitize::raw),
    ("email", FILTER_SANITIZE_EMAIL, sanitize::email),
    ("url", FILTER_SANITIZE_URL, sanitize::url),
    ("number_int", FILTER_SANITIZE_NUMBER_INT, sanitize::number_int),
    ("number_float", FILTER_SANITIZE_NUMBER_FLOAT, sanitize::number_float),
    ("add_slashes", FILTER_SANITIZE_ADD_SLASHES, sanitize::add_slashes),
    ("callback", FILTER_CALLBACK, callback),
];

/// A filter, with its flags and options.
pub struct Rule {
    filter: i64,
    flags: i64,
    /// An array, or the callback of `FILTER_CALLBACK`.
    options: Value,
}

/// Flags that ask for no array ask for a scalar.
fn with_shape(flags: i64) -> i64 {
    if flags & (FILTER_REQUIRE_ARRAY | FILTER_FORCE_ARRAY) == 0 { flags | FILTER_REQUIRE_SCALAR } else { flags }
}

fn throw_failure(vm: &mut Vm, message: impl AsRef<[u8]>) -> Thrown {
    vm.throw("Filter\\FilterFailedException", message)
}

impl Rule {
    /// Reads the flags, or else an array with any of `filter`, `flags` and `options`.
    fn read(vm: &mut Vm, filter: i64, given: &Value) -> Result<Self> {
        let Some(given) = given.as_array() else {
            return Ok(Self { filter, flags: with_shape(vm.to_int(given)?), options: Value::NULL });
        };
        let mut rule = Self { filter, flags: FILTER_REQUIRE_SCALAR, options: Value::NULL };
        if let Some(filter) = given.get_named("filter") {
            rule.filter = vm.to_int(&filter.read())?;
        }
        if let Some(options) = given.get_named("options") {
            rule.options = options.read();
            if rule.filter == FILTER_CALLBACK {
                rule.flags = FILTER_FLAG_NONE;
            }
        }
        if let Some(flags) = given.get_named("flags") {
            rule.flags = with_shape(vm.to_int(&flags.read())?);
        }
        Ok(rule)
    }

    fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    fn option(&self, name: &str) -> Option<Value> {
        self.options.as_array()?.get_named(name).map(Value::read)
    }

    fn text_option(&self, name: &str) -> Option<Str> {
        self.option(name)?.into_str().ok()
    }

    /// What stands for a value that isn't valid.
    fn failure(&self, vm: &mut Vm, reason: impl FnOnce(&Vm) -> Vec<u8>) -> Result<Value> {
        if self.has(FILTER_THROW_ON_FAILURE) {
            let message = [b"filter validation failed: ".to_vec(), reason(vm)].concat();
            return Err(throw_failure(vm, message));
        }
        Ok(if self.has(FILTER_NULL_ON_FAILURE) { Value::NULL } else { false.into() })
    }

    /// `argument` is the number of the one that the rule came from.
    fn apply(&self, vm: &mut Vm, value: &Value, argument: usize) -> Result<Value> {
        let is_at_odds = self.has(FILTER_NULL_ON_FAILURE) && self.has(FILTER_THROW_ON_FAILURE);
        vm.require(!is_at_odds, argument, "cannot use both FILTER_NULL_ON_FAILURE and FILTER_THROW_ON_FAILURE")?;
        match value.tag() {
            Tag::Array if self.has(FILTER_REQUIRE_SCALAR) => {
                self.failure(vm, |_| b"not a scalar value (got an array)".into())
            }
            Tag::Array => self.apply_throughout(vm, value, &mut Ancestors::default()),
            _ if self.has(FILTER_REQUIRE_ARRAY) => {
                self.failure(vm, |vm| format!("not an array (got {})", vm.type_name(value)).into())
            }
            _ if self.has(FILTER_FORCE_ARRAY) => Ok(list![self.apply_to_scalar(vm, value)?].into()),
            _ => self.apply_to_scalar(vm, value),
        }
    }

    /// An array that contains itself is left as it is where it recurs.
    fn apply_throughout(&self, vm: &mut Vm, value: &Value, path: &mut Ancestors) -> Result<Value> {
        let Some(array) = value.as_array() else { return self.apply_to_scalar(vm, value) };
        let mut filtered = array.clone();
        path.within(vm, value.payload() as u32, |vm, path| {
            for (key, element) in array {
                let result = self.apply_throughout(vm, &element.read(), path)?;
                match element.as_reference().filter(|reference| reference.count() > 1) {
                    Some(reference) => vm.give_back(Some(reference), result)?,
                    None => filtered.insert(key, result),
                }
            }
            Ok(())
        })?;
        Ok(filtered.into())
    }

    fn apply_to_scalar(&self, vm: &mut Vm, value: &Value) -> Result<Value> {
        let known = NAMED_FILTERS.iter().find(|(_, id, _)| *id == self.filter);
        let (name, _, filter) = known.copied().unwrap_or(("unsafe_raw", FILTER_UNSAFE_RAW, sanitize::raw));
        let text = match value.as_object() {
            Some(object) => vm.stringify(object)?,
            None => Some(vm.to_str(value)?),
        };
        let result = match text {
            None => self.failure(vm, |vm| {
                format!("object of type {} has no __toString() method", vm.type_name(value)).into()
            })?,
            Some(text) => {
                vm.pace_bytes(text.len())?;
                match filter(vm, &text, self)? {
                    Some(result) => result,
                    None => self
                        .failure(vm, |_| [b"filter ", name.as_bytes(), b" not satisfied by '", &text, b"'"].concat())?,
                }
            }
        };
        let looks_failed =
            if self.has(FILTER_NULL_ON_FAILURE) { result.is_null() } else { result.as_bool() == Some(false) };
        Ok(self.option("default").filter(|_| looks_failed).unwrap_or(result))
    }
}

fn callback(vm: &mut Vm, text: &Str, rule: &Rule) -> Result<Option<Value>> {
    match vm.resolve_callable(&rule.options)? {
        Ok(callback) => vm.call(&callback, [text.into()]).map(|result| Some(result.into_read())),
        Err(_) => Err(vm.throw_here("TypeError", "Option must be a valid callback")),
    }
}
