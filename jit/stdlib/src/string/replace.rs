//! Replacing parts of strings.

use smallvec::SmallVec;

use super::byte_set::ByteSet;
use super::search::for_each_occurrence;
use crate::common::*;

struct Replacer {
    ignores_case: bool,
    count: usize,
}

impl Replacer {
    fn replace_one(&mut self, vm: &mut Leaf, subject: Str, search: &Str, replacement: &[u8]) -> Result<Str> {
        vm.pace_bytes(subject.len())?;
        if search.is_empty() || search.len() > subject.len() {
            return Ok(subject);
        }
        let mut starts = SmallVec::<[u32; 32]>::new();
        let found = |at: usize| starts.push(at as u32);
        if self.ignores_case {
            for_each_occurrence(vm, &subject.to_lower(), &search.to_lower(), found)?;
        } else {
            for_each_occurrence(vm, &subject, search, found)?;
        }
        if starts.is_empty() {
            return Ok(subject);
        }
        self.count += starts.len();
        vm.reserve(starts.len(), replacement.len())?;
        let mut out =
            Str::with_capacity(subject.len() - starts.len() * search.len() + starts.len() * replacement.len());
        let mut copied = 0;
        for start in starts {
            vm.pace(1)?;
            out.push(&subject[copied..start as usize]);
            out.push(replacement);
            copied = start as usize + search.len();
        }
        out.push(&subject[copied..]);
        Ok(out)
    }

    fn replace_each(&mut self, vm: &mut Leaf, mut subject: Str, search: &Value, replace: &Value) -> Result<Str> {
        let Some(searches) = search.as_array() else {
            let (search, replacement) = (vm.to_str(search)?, vm.to_str(replace)?);
            return self.replace_one(vm, subject, &search, &replacement);
        };
        let mut replacements = replace.as_array().map(Array::iter);
        for (_, search) in searches {
            if subject.is_empty() {
                break;
            }
            let search = vm.to_str(search)?;
            let replacement = match &mut replacements {
                Some(rest) => rest.next().map_or(Ok(Str::empty()), |(_, value)| vm.to_str(value))?,
                None => vm.to_str(replace)?,
            };
            subject = self.replace_one(vm, subject, &search, &replacement)?;
        }
        Ok(subject)
    }

    fn run(mut self, vm: &mut Leaf, [search, replace, subject]: [&Value; 3], count: Option<&Ref>) -> Result<Value> {
        if search.tag() == Tag::Str && replace.tag() == Tag::Array {
            return Err(vm.argument_error(
                "TypeError",
                2,
                "must be of type string when argument #1 ($search) is a string",
            ));
        }
        let result = map_subjects(vm, subject, |vm, subject| self.replace_each(vm, subject, search, replace))?;
        vm.give_back(count, self.count).map(|()| result)
    }
}

/// Changes a string, or each element of an array as a string.
fn map_subjects(
    vm: &mut Leaf,
    subject: &Value,
    mut change: impl FnMut(&mut Leaf, Str) -> Result<Str>,
) -> Result<Value> {
    let mut change = |subject: &Value| vm.to_str(subject).and_then(|subject| change(vm, subject)).map(Value::from);
    match subject.as_array() {
        Some(subjects) => {
            subjects.iter().map(|(key, value)| Ok((key, change(value)?))).collect::<Result<Array>>().map(Value::from)
        }
        None => change(subject),
    }
}

#[builtin]
fn str_replace(
    vm: &mut Leaf,
    #[typed("array|string")] search: &Value,
    #[typed("array|string")] replace: &Value,
    #[typed("array|string")] subject: &Value,
    count: Option<&Ref>,
) -> Result<Value> {
    Replacer { ignores_case: false, count: 0 }.run(vm, [search, replace, subject], count)
}

#[builtin]
fn str_ireplace(
    vm: &mut Leaf,
    #[typed("array|string")] search: &Value,
    #[typed("array|string")] replace: &Value,
    #[typed("array|string")] subject: &Value,
    count: Option<&Ref>,
) -> Result<Value> {
    Replacer { ignores_case: true, count: 0 }.run(vm, [search, replace, subject], count)
}

/// An array's values in turn, or else the same value for ever.
fn in_turn(value: &Value) -> impl FnMut() -> Option<Value> {
    let mut values = value.as_array().map(Array::values);
    move || values.as_mut().map_or_else(|| Some(value.clone()).filter(|value| !value.is_null()), Iterator::next)
}

#[builtin]
fn substr_replace(
    vm: &mut Vm,
    #[typed("array|string")] string: &Value,
    #[typed("array|string")] replace: &Value,
    #[typed("array|int")] offset: &Value,
    #[typed("array|int|null")]
    #[default(null)]
    length: &Value,
) -> Result<Value> {
    for (number, value) in [(3, offset), (4, length)] {
        if string.tag() == Tag::Str && value.tag() == Tag::Array {
            return Err(vm.argument_error("TypeError", number, "cannot be an array when working on a single string"));
        }
    }
    let [mut replacements, mut offsets, mut lengths] = [replace, offset, length].map(in_turn);
    map_subjects(&mut vm.leaf(), string, |vm, subject| {
        let vm = vm.framed()?;
        let offset = vm.to_int(&offsets().unwrap_or_default())?;
        let length = lengths().map(|length| vm.to_int(&length)).transpose()?;
        let replacement = vm.to_str(&replacements().unwrap_or_default())?;
        let range = span::clamped(subject.len(), offset, length);
        vm.reserve(subject.len() + replacement.len(), 1)?;
        vm.pace_bytes(subject.len() + replacement.len())?;
        Ok(Str::concat(&[&subject[..range.start], &replacement, &subject[range.end..]]))
    })
}

#[builtin]
fn strtr(vm: &mut Leaf, string: &Str, #[typed("array|string")] from: &Value, to: Option<&[u8]>) -> Result<Str> {
    match (from.view(), to) {
        (View::Array(pairs), None) => translate_words(vm, string, pairs),
        (View::Str(from), Some(to)) => {
            let mut table: [u8; 256] = std::array::from_fn(|byte| byte as u8);
            from.iter().zip(to).for_each(|(&from, &to)| table[usize::from(from)] = to);
            let mut string = string.clone();
            string.make_mut().iter_mut().for_each(|byte| *byte = table[usize::from(*byte)]);
            Ok(string)
        }
        (_, None) => Err(vm.wrong_type(2, "array", from)),
        (_, Some(_)) => Err(vm.wrong_type(2, "string", from)),
    }
}

/// At each position, the longest key that matches is replaced.
fn translate_words(vm: &mut Leaf, string: &Str, pairs: &Array) -> Result<Str> {
    if string.is_empty() {
        return Ok(string.clone());
    }
    let (mut firsts, mut lengths, mut has_integers) = (ByteSet::of(b""), SmallVec::<[usize; 16]>::new(), false);
    let mut last_length = 0;
    for key in pairs.keys() {
        has_integers |= matches!(key, Key::Int(_));
        let spelled;
        let word = match key {
            Key::Str(word) => word,
            Key::Int(_) => {
                spelled = key.to_str();
                &spelled
            }
        };
        let Some(&first) = word.first() else {
            vm.warn_here("Ignoring replacement of empty string")?;
            continue;
        };
        firsts.insert(first);
        if std::mem::replace(&mut last_length, word.len()) != word.len()
            && let Err(at) = lengths.binary_search(&word.len())
        {
            lengths.insert(at, word.len());
        }
    }
    // Text is looked up as it is, so it must find an integer key too.
    let mut words = pairs.clone();
    if has_integers {
        for (key, value) in pairs.iter().filter(|(key, _)| matches!(key, Key::Int(_))) {
            words.insert_named(key.to_str(), value.clone());
        }
    }
    let hashed_per_try = lengths.iter().sum();
    let (mut out, mut copied, mut at) = (Str::empty(), 0, 0);
    while let Some(skipped) = string[at..].iter().position(|&byte| firsts.contains(byte)) {
        at += skipped;
        vm.pace_bytes(hashed_per_try)?;
        match lengths.iter().rev().find_map(|&length| Some((length, words.get_named(string.get(at..at + length)?)?))) {
            Some((length, replacement)) => {
                let replacement = vm.to_str(replacement)?;
                vm.reserve(out.len() + replacement.len(), 1)?;
                out.push(&string[copied..at]);
                out.push(&replacement);
                at += length;
                copied = at;
            }
            None => at += 1,
        }
    }
    if copied == 0 {
        return Ok(string.clone());
    }
    out.push(&string[copied..]);
    Ok(out)
}
