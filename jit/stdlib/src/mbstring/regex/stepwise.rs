//! The `mb_ereg_search` functions, which go through a subject one match at a time.

use super::options::Options;
use super::pattern::{Match, Pattern, Subject};
use crate::common::*;

#[derive(Default)]
struct Search {
    text: Option<Str>,
    /// `None` if the text is not valid.
    subject: Option<Rc<Subject>>,
    pattern: Option<Rc<Pattern>>,
    position: usize,
    last: Option<Match>,
}

/// Makes a pattern the current one, if one is given. False if it doesn't compile.
fn choose_pattern(vm: &mut Vm, pattern: Option<&Str>, options: Option<&[u8]>) -> Result<bool> {
    let options = Options::given(vm, options)?;
    vm.extension::<Search>().last = None;
    let Some(source) = pattern else { return Ok(true) };
    let pattern = Pattern::get(vm, source, options)?;
    let search = vm.extension::<Search>();
    search.pattern = pattern;
    Ok(search.pattern.is_some())
}

#[builtin]
fn mb_ereg_search_init(vm: &mut Vm, string: &Str, pattern: Option<&Str>, options: Option<&[u8]>) -> Result<bool> {
    vm.require(pattern.is_none_or(|pattern| !pattern.is_empty()), 2, "must not be empty")?;
    if !choose_pattern(vm, pattern, options)? {
        return Ok(false);
    }
    let subject = Subject::new(vm, string)?.map(Rc::new);
    let search = vm.extension::<Search>();
    search.position = if subject.is_some() { 0 } else { string.len() };
    search.text = Some(string.clone());
    search.subject = subject;
    Ok(search.subject.is_some())
}

#[builtin]
fn mb_ereg_search(vm: &mut Vm, pattern: Option<&Str>, options: Option<&[u8]>) -> Result<bool> {
    if !choose_pattern(vm, pattern, options)? {
        return Ok(false);
    }
    let search = vm.extension::<Search>();
    let start = search.position;
    let (pattern, subject) = match (&search.pattern, &search.text, &search.subject) {
        (None, _, _) => return Err(vm.error("No pattern was provided")),
        (_, None, _) => return Err(vm.error("No string was provided")),
        (_, _, None) => return Ok(false),
        (Some(pattern), _, Some(subject)) => (pattern.clone(), subject.clone()),
    };
    let Some(found) = pattern.search(vm, &subject, start)? else {
        return vm.fail_with("mbregex search failure in mbregex_search(): retry-limit-in-match over");
    };
    let search = vm.extension::<Search>();
    search.position = found.as_ref().map_or(subject.text.len(), |found| found.whole.end);
    search.last = found;
    Ok(search.last.is_some())
}

#[builtin]
fn mb_ereg_search_pos(vm: &mut Vm, pattern: Option<&Str>, options: Option<&[u8]>) -> Result<Option<Array>> {
    mb_ereg_search(vm, pattern, options)?;
    Ok(vm.extension::<Search>().last.as_ref().map(|found| list![found.whole.start, found.whole.len()]))
}

#[builtin]
fn mb_ereg_search_regs(vm: &mut Vm, pattern: Option<&Str>, options: Option<&[u8]>) -> Result<Option<Array>> {
    mb_ereg_search(vm, pattern, options).map(|_| mb_ereg_search_getregs(vm))
}

#[builtin]
fn mb_ereg_search_getregs(vm: &mut Vm) -> Option<Array> {
    let search = vm.extension::<Search>();
    Some(search.last.as_ref()?.to_array(search.text.as_ref()?, |group| group.map_or(Value::FALSE, Value::from)))
}

#[builtin]
fn mb_ereg_search_getpos(vm: &mut Vm) -> usize {
    vm.extension::<Search>().position
}

#[builtin]
fn mb_ereg_search_setpos(vm: &mut Vm, offset: i64) -> Result<bool> {
    let position = match &vm.extension::<Search>().text {
        Some(text) => span::position(text.len(), offset),
        None => offset.try_into().ok(),
    };
    vm.extension::<Search>().position = position.ok_or_else(|| vm.invalid(1, "is out of range"))?;
    Ok(true)
}
