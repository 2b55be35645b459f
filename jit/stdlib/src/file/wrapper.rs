//! Streams whose backend is a class that the program has registered.

use std::io::SeekFrom;

use howdah_runtime::Class;
use howdah_runtime::host::{Lock, Metadata};

use super::backend::Backend;
use super::open::{Opened, split_scheme};
use super::stream::Stream;
use super::transfer::{LOCK_EX, LOCK_NB, LOCK_SH, LOCK_UN, SEEK_CUR, SEEK_END, SEEK_SET};
use crate::common::*;

constants! {
    Int: STREAM_USE_PATH = 1, STREAM_REPORT_ERRORS = 8, STREAM_URL_STAT_LINK = 1, STREAM_URL_STAT_QUIET = 2,
    STREAM_MKDIR_RECURSIVE = 1, STREAM_IS_URL = 1,
}

const BUILT_IN: [&str; 3] = ["php", "file", "data"];

#[derive(Default)]
struct Registered(Vec<(Str, Rc<Class>)>);

pub fn registered_for(vm: &mut Vm, path: &[u8]) -> Option<Rc<Class>> {
    let (scheme, _) = split_scheme(path)?;
    vm.extension::<Registered>().0.iter().find(|(known, _)| **known == *scheme).map(|(_, class)| class.clone())
}

#[builtin("stream_wrapper_register", "stream_register_wrapper")]
fn stream_wrapper_register(vm: &mut Vm, protocol: &Str, class: &Str, #[default(0)] _flags: i64) -> Result<bool> {
    let class = vm
        .find_class(class, true)?
        .ok_or_else(|| vm.argument_error("TypeError", 2, &format!("must be a valid class name, {class} given")))?;
    if stream_get_wrappers(vm).values().any(|known| known.as_str() == Some(protocol)) {
        return vm.fail_with(format!("Protocol {protocol}:// is already defined."));
    }
    vm.skip_resource_id();
    vm.extension::<Registered>().0.push((protocol.clone(), class));
    Ok(true)
}

#[builtin]
fn stream_wrapper_unregister(vm: &mut Vm, protocol: &Str) -> Result<bool> {
    if BUILT_IN.contains(&&*lossy(protocol)) {
        return Err(vm.unsupported("unregistering a built-in stream wrapper"));
    }
    let was_known = vm.extension::<Registered>().0.extract_if(.., |(known, _)| known == protocol).count() > 0;
    if was_known { Ok(true) } else { vm.fail_with(format!("Unable to unregister {protocol}://")) }
}

#[builtin]
fn stream_get_wrappers(vm: &mut Vm) -> Array {
    BUILT_IN
        .into_iter()
        .map(Value::from)
        .chain(vm.extension::<Registered>().0.iter().map(|(scheme, _)| scheme.into()))
        .collect()
}

/// An instance of a wrapper's class.
pub struct Wrapper(Object);

impl Wrapper {
    pub fn new(vm: &mut Vm, class: &Rc<Class>) -> Result<Self> {
        let wrapper = Self(vm.instantiate(class)?);
        wrapper.try_call(vm, "__construct", []).map(|_| wrapper)
    }

    /// `None` if the class has no such method.
    pub fn try_call<const N: usize>(&self, vm: &mut Vm, method: &str, args: [Value; N]) -> Result<Option<Value>> {
        let callable = vm.resolve_callable(&list![&self.0, method].into())?.ok();
        callable.map(|callable| vm.call(&callable, args)).transpose()
    }

    /// False, after a warning, if the class has no such method.
    pub fn call<const N: usize>(&self, vm: &mut Vm, method: &str, args: [Value; N]) -> Result<Value> {
        match self.try_call(vm, method, args)? {
            Some(result) => Ok(result),
            None => {
                vm.warn_here(format!("{}::{method} is not implemented!", vm.class_of(&self.0))).map(|()| Value::FALSE)
            }
        }
    }
}

pub fn open(vm: &mut Vm, class: &Rc<Class>, path: &[u8], mode: &[u8]) -> Result<Opened> {
    let wrapper = Wrapper::new(vm, class)?;
    Ok(
        match wrapper.try_call(vm, "stream_open", [path.into(), mode.into(), 0.into(), Ref::new(Value::NULL).into()])? {
            Some(result) if result.to_bool() => Ok(Stream::new(wrapper, mode, path)),
            Some(_) => Err(format!("\"{class}::stream_open\" call failed")),
            None => Err(format!("\"{class}::stream_open\" is not implemented")),
        },
    )
}

impl Backend for Wrapper {
    fn kind(&self) -> (&'static str, &'static str) {
        ("user-space", "user-space")
    }

    fn read(&self, vm: &mut Vm, count: usize) -> Result<Option<(Vec<u8>, bool)>> {
        let result = self.call(vm, "stream_read", [count.into()])?;
        if result.as_bool() == Some(false) {
            return Ok(None);
        }
        let bytes = vm.to_str(&result)?;
        Ok(Some((
            bytes[..count.min(bytes.len())].to_vec(),
            self.try_call(vm, "stream_eof", [])?.is_none_or(|ended| ended.to_bool()),
        )))
    }

    fn write(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Option<usize>> {
        let result = self.call(vm, "stream_write", [bytes.into()])?;
        Ok((result.as_bool() != Some(false)).then_some(span::to_size(vm.to_int(&result)?).min(bytes.len())))
    }

    fn reads_fully(&self) -> bool {
        false
    }

    fn is_seekable(&self) -> bool {
        true
    }

    fn seek(&self, vm: &mut Vm, to: SeekFrom) -> Result<Option<u64>> {
        let args = match to {
            SeekFrom::Start(offset) => [offset as i64, SEEK_SET],
            SeekFrom::Current(offset) => [offset, SEEK_CUR],
            SeekFrom::End(offset) => [offset, SEEK_END],
        };
        if !self.try_call(vm, "stream_seek", args.map(Value::from))?.is_some_and(|moved| moved.to_bool()) {
            return Ok(None);
        }
        Ok(self.call(vm, "stream_tell", [])?.as_int().map(|position| position as u64))
    }

    fn truncate(&self, vm: &mut Vm, size: u64) -> Result<bool> {
        let result = self.try_call(vm, "stream_truncate", [(size as i64).into()])?;
        result.map_or_else(|| vm.fail_with("Can't truncate this stream!"), |result| Ok(result.to_bool()))
    }

    fn metadata(&self, vm: &mut Vm) -> Result<Option<Metadata>> {
        Ok(self.call(vm, "stream_stat", [])?.as_array().map(super::status::from_array))
    }

    fn lock(&self, vm: &mut Vm, lock: Lock, wait: bool) -> Result<bool> {
        let operation = match lock {
            Lock::Shared => LOCK_SH,
            Lock::Exclusive => LOCK_EX,
            Lock::Release => LOCK_UN,
        };
        Ok(self.call(vm, "stream_lock", [(operation | if wait { 0 } else { LOCK_NB }).into()])?.to_bool())
    }

    fn flush(&self, vm: &mut Vm) -> Result<bool> {
        Ok(self.try_call(vm, "stream_flush", [])?.is_some_and(|flushed| flushed.to_bool()))
    }

    fn close(&self, vm: &mut Vm) -> Result<()> {
        self.try_call(vm, "stream_close", []).map(drop)
    }
}
