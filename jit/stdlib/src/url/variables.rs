//! Input variables: how names such as `a[b][]` in a query, a form or a cookie become nested arrays.

use super::query::{assign_path, urldecode};
use crate::common::*;
use crate::var::dump::until_nul;

/// Assigning recurses, so no setting may allow more levels than this.
const MOST_LEVELS: i64 = 1000;

/// Gathers variables, within the limits on their number and depth.
pub struct Variables {
    pub array: Array,
    /// `max_input_vars`
    pub most_vars: i64,
    most_levels: usize,
    count: i64,
    is_too_deep: bool,
}

impl Variables {
    pub fn new(vm: &Vm) -> Self {
        Self {
            array: Array::new(),
            most_vars: vm.ini.int("max_input_vars"),
            most_levels: vm.ini.int("max_input_nesting_level").clamp(0, MOST_LEVELS) as usize,
            count: 0,
            is_too_deep: false,
        }
    }

    /// Counts a variable, and says whether there is room for it.
    pub fn admit(&mut self) -> bool {
        self.count += 1;
        self.count <= self.most_vars
    }

    pub fn set(&mut self, name: &[u8], value: Value) {
        if let Some(keys) = self.keys_for(name) {
            self.assign(&keys, value);
        }
    }

    /// Of two cookies with one name the first has the more specific path, so it stays.
    pub fn set_cookie(&mut self, name: &[u8], value: Value) {
        if let Some(keys) = self.keys_for(name)
            && !(keys.len() == 1 && self.array.contains_key(&keys[0]))
        {
            self.assign(&keys, value);
        }
    }

    fn assign(&mut self, keys: &[Str], value: Value) {
        self.array.update(&keys[0], |variable| assign_path(variable, &keys[1..], value));
    }

    /// `None` if the name is refused. One that is too deep takes its whole variable with it.
    fn keys_for(&mut self, name: &[u8]) -> Option<Vec<Str>> {
        let keys = key_path(name, self.most_levels + 2);
        // Browsers protect cookies with these prefixes, so no other name may turn into one.
        let is_forged = |prefix: &[u8]| keys[0].starts_with(prefix) && !name.starts_with(prefix);
        if keys[0].is_empty() || is_forged(b"__Host-") || is_forged(b"__Secure-") {
            return None;
        }
        if keys.len() > self.most_levels + 1 {
            self.array.remove(&keys[0]);
            self.is_too_deep = true;
            return None;
        }
        Some(keys)
    }

    /// Adds the `name=value` pairs of a query or a form.
    pub fn add_encoded(&mut self, text: &[u8], separators: &[u8]) {
        for pair in text.split(|byte| separators.contains(byte)).filter(|pair| !pair.is_empty()) {
            if !self.admit() {
                break;
            }
            let (name, value) = split_pair(pair);
            self.set(&urldecode(name), urldecode(value).into());
        }
    }

    /// Adds a query string's pairs, which `arg_separator.input` separates.
    pub fn add_query(&mut self, vm: &Vm, query: &[u8]) {
        self.add_encoded(until_nul(query), vm.ini.get("arg_separator.input").unwrap_or(b"&"));
    }

    /// PHP's warnings for the limits that were passed.
    pub fn complaints(&self, vm: &Vm) -> Vec<String> {
        let advice = |setting| format!("To increase the limit change {setting} in php.ini.");
        let mut complaints = Vec::new();
        // PHP only ever logs this one, so that a stranger can't learn the limit.
        if self.is_too_deep && !vm.ini.flag("display_errors") {
            let advice = advice("max_input_nesting_level");
            complaints.push(format!("Input variable nesting level exceeded {}. {advice}", self.most_levels));
        }
        if self.count > self.most_vars.max(0) {
            complaints.push(format!("Input variables exceeded {}. {}", self.most_vars, advice("max_input_vars")));
        }
        complaints
    }
}

/// The two sides of `name=value`. Without `=`, the value is empty.
pub fn split_pair(pair: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(b'=', pair).map_or((pair, b""), |at| (&pair[..at], &pair[at + 1..]))
}

/// At most `limit` of the keys in a name such as `a.b[c][]`, where an empty one appends.
fn key_path(name: &[u8], limit: usize) -> Vec<Str> {
    let name = until_nul(name);
    let name = &name[name.iter().take_while(|&&byte| byte == b' ').count()..];
    let open = memchr::memchr(b'[', name).filter(|&open| open == 0 || name[open..].contains(&b']'));
    let (variable, mut rest) = name.split_at(open.unwrap_or(name.len()));
    let variable: Vec<u8> = variable.iter().map(|&byte| if b" .[".contains(&byte) { b'_' } else { byte }).collect();
    let mut keys = vec![variable.into()];
    while keys.len() < limit
        && rest.starts_with(b"[")
        && let Some(close) = memchr::memchr(b']', rest)
    {
        keys.push(if matches!(rest[1..close], [b' ']) { Str::empty() } else { rest[1..close].into() });
        rest = &rest[close + 1..];
    }
    keys
}

#[builtin]
fn parse_str(vm: &mut Vm, string: &[u8], result: &Ref) -> Result<()> {
    let mut variables = Variables::new(vm);
    variables.add_query(vm, string);
    for complaint in variables.complaints(vm) {
        vm.warn_here(complaint)?;
    }
    vm.give_back(Some(result), variables.array)
}
