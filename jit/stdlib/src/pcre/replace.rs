//! Replacing matches, by a template or by a callback.

use super::pattern::{Pattern, Scanner};
use crate::common::*;

enum Replacement {
    Template(Str),
    /// With the flags for the array that it is given.
    Callback(Callable, i64),
}

/// Reads `\1`, `$1` or `${1}`, and gives the group's number and what follows.
fn group_reference(text: &[u8]) -> Option<(usize, &[u8])> {
    let (is_braced, text) = if let [b'$', b'{', rest @ ..] = text { (true, rest) } else { (false, &text[1..]) };
    let (digits, rest) = text.split_at(text.iter().take(2).take_while(|byte| byte.is_ascii_digit()).count());
    let rest = if is_braced { rest.strip_prefix(b"}")? } else { rest };
    (!digits.is_empty()).then(|| (digits.iter().fold(0, |number, digit| number * 10 + usize::from(digit - b'0')), rest))
}

fn expand(vm: &mut Leaf, out: &mut Str, mut template: &[u8], scanner: &Scanner, subject: &[u8]) -> Result<()> {
    while let Some(at) = memchr::memchr2(b'\\', b'$', template) {
        out.push(&template[..at]);
        let (text, rest) = match (&template[at..], group_reference(&template[at..])) {
            ([b'\\', b'\\' | b'$', rest @ ..], _) => (&template[at + 1..at + 2], rest),
            (_, Some((group, rest))) => (&subject[scanner.span(group).unwrap_or(0..0)], rest),
            (plain, None) => plain.split_at(1),
        };
        vm.pace_output(out)?;
        out.push(text);
        template = rest;
    }
    out.push(template);
    Ok(())
}

struct Replacer {
    limit: i64,
    count: usize,
}

impl Replacer {
    /// `None` if the pattern or the search fails.
    fn replace(
        &mut self,
        vm: &mut Leaf,
        pattern: &Str,
        replacement: &Replacement,
        subject: &Str,
    ) -> Result<Option<Str>> {
        let Some(pattern) = Pattern::get(vm, pattern)? else { return Ok(None) };
        let mut scanner = Scanner::new(vm, &pattern, subject, 0);
        let (mut out, mut copied, mut done) = (None, 0, 0);
        while done != self.limit
            && let Some(found) = scanner.next(vm)?
        {
            let out = out.get_or_insert_with(|| Str::with_capacity(subject.len()));
            out.push(&subject[copied..found.start]);
            match replacement {
                Replacement::Template(template) => expand(vm, out, template, &scanner, subject)?,
                Replacement::Callback(callback, flags) => {
                    let result = vm.framed()?.call_with(callback, [scanner.groups(*flags).into()])?;
                    out.push(&vm.to_str(&result)?);
                }
            }
            vm.pace_output(out)?;
            (copied, done) = (found.end, done + 1);
        }
        self.count += done as usize;
        out.iter_mut().for_each(|out| out.push(&subject[copied..]));
        Ok((!scanner.has_failed).then(|| out.unwrap_or_else(|| subject.clone())))
    }

    /// Applies one pattern or an array of them, each with the next replacement.
    fn replace_each(
        &mut self,
        vm: &mut Leaf,
        patterns: &Value,
        mut next_replacement: impl FnMut(&mut Leaf) -> Result<Replacement>,
        mut subject: Str,
    ) -> Result<Option<Str>> {
        let single = patterns.as_str().map(|_| patterns);
        for pattern in patterns.as_array().into_iter().flatten().map(|(_, pattern)| pattern).chain(single) {
            let (pattern, replacement) = (vm.to_str(pattern)?, next_replacement(vm)?);
            let Some(replaced) = self.replace(vm, &pattern, &replacement, &subject)? else { return Ok(None) };
            subject = replaced;
        }
        Ok(Some(subject))
    }
}

/// Changes a string, or each element of an array. One that fails is null, or is left out.
fn map_subjects(
    vm: &mut Leaf,
    subject: &Value,
    mut change: impl FnMut(&mut Leaf, Str) -> Result<Option<Str>>,
) -> Result<Value> {
    let mut change = |subject: &Value| vm.to_str(subject).and_then(|subject| change(vm, subject));
    let Some(subjects) = subject.as_array() else { return change(subject).map(Value::from) };
    let changed = subjects
        .iter()
        .filter_map(|(key, subject)| change(subject).map(|text| Some((key, Value::from(text?)))).transpose());
    changed.collect::<Result<Array>>().map(Value::from)
}

fn replace_by_template(
    vm: &mut Leaf,
    [pattern, replacement, subject]: [&Value; 3],
    limit: i64,
    count: Option<&Ref>,
    filters: bool,
) -> Result<Value> {
    if replacement.tag() == Tag::Array && pattern.tag() != Tag::Array {
        return Err(vm.argument_error(
            "TypeError",
            1,
            "must be of type array when argument #2 ($replacement) is an array, string given",
        ));
    }
    let mut replacer = Replacer { limit, count: 0 };
    if let (Some(pattern), Some(template), Some(subject), false) =
        (pattern.as_str(), replacement.as_str(), subject.as_str(), filters)
    {
        let replaced = replacer.replace(vm, pattern, &Replacement::Template(template.clone()), subject)?;
        return vm.give_back(count, replacer.count).map(|()| replaced.into());
    }
    let result = map_subjects(vm, subject, |vm, subject| {
        let (mut templates, before) = (replacement.as_array().map(Array::values), replacer.count);
        let next = |vm: &mut Leaf| {
            let template =
                templates.as_mut().map_or_else(|| replacement.clone(), |rest| rest.next().unwrap_or_default());
            vm.to_str(&template).map(Replacement::Template)
        };
        Ok(replacer.replace_each(vm, pattern, next, subject)?.filter(|_| !filters || replacer.count > before))
    })?;
    vm.give_back(count, replacer.count).map(|()| result)
}

#[builtin]
fn preg_replace(
    vm: &mut Leaf,
    #[typed("array|string")] pattern: &Value,
    #[typed("array|string")] replacement: &Value,
    #[typed("array|string")] subject: &Value,
    #[default(-1)] limit: i64,
    count: Option<&Ref>,
) -> Result<Value> {
    replace_by_template(vm, [pattern, replacement, subject], limit, count, false)
}

#[builtin]
fn preg_filter(
    vm: &mut Leaf,
    #[typed("array|string")] pattern: &Value,
    #[typed("array|string")] replacement: &Value,
    #[typed("array|string")] subject: &Value,
    #[default(-1)] limit: i64,
    count: Option<&Ref>,
) -> Result<Value> {
    replace_by_template(vm, [pattern, replacement, subject], limit, count, true)
}

#[builtin]
fn preg_replace_callback(
    vm: &mut Vm,
    #[typed("array|string")] pattern: &Value,
    callback: Callable,
    #[typed("array|string")] subject: &Value,
    #[default(-1)] limit: i64,
    count: Option<&Ref>,
    #[default(0)] flags: i64,
) -> Result<Value> {
    let mut replacer = Replacer { limit, count: 0 };
    let next = |_: &mut Leaf| Ok(Replacement::Callback(callback.clone(), flags));
    let result =
        map_subjects(&mut vm.leaf(), subject, |vm, subject| replacer.replace_each(vm, pattern, next, subject))?;
    vm.give_back(count, replacer.count).map(|()| result)
}

#[builtin]
fn preg_replace_callback_array(
    vm: &mut Vm,
    pattern: &Array,
    #[typed("array|string")] subject: &Value,
    #[default(-1)] limit: i64,
    count: Option<&Ref>,
    #[default(0)] flags: i64,
) -> Result<Value> {
    let (mut replacer, mut subject) = (Replacer { limit, count: 0 }, subject.clone());
    for (pattern, callback) in pattern {
        let Key::Str(pattern) = pattern else {
            return Err(vm.argument_error("TypeError", 1, "must contain only string patterns as keys"));
        };
        let callback = vm
            .resolve_callable(callback)?
            .map_err(|_| vm.argument_error("TypeError", 1, "must contain only valid callbacks"))?;
        let replacement = Replacement::Callback(callback, flags);
        subject = map_subjects(&mut vm.leaf(), &subject, |vm, subject| {
            replacer.replace(vm, pattern, &replacement, &subject)
        })?;
        if subject.is_null() {
            return Ok(subject);
        }
    }
    vm.give_back(count, replacer.count).map(|()| subject)
}
