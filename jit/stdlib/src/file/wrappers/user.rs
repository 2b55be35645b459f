//! Wrappers that the program has registered. Each operation gets a new object of their class.

use std::io::SeekFrom;

use howdah_runtime::Class;
use howdah_runtime::host::Metadata;
use howdah_runtime::object::Access;

use super::{Change, FOR_INCLUDE, Opened, Opening, STREAM_MKDIR_RECURSIVE, STREAM_REPORT_ERRORS, Wrapper, refuse};
use crate::common::*;
use crate::file::backends::user::{UserDirectory, UserStream};
use crate::file::stream::Stream;

constants! {
    Int: STREAM_META_TOUCH = 1, STREAM_META_OWNER_NAME = 2, STREAM_META_OWNER = 3, STREAM_META_GROUP_NAME = 4,
    STREAM_META_GROUP = 5, STREAM_META_ACCESS = 6,
}

pub struct UserWrapper {
    pub class: Rc<Class>,
    pub is_url: bool,
}

/// The innermost `stream_open` or `dir_opendir` that is running.
#[derive(Default)]
struct Current {
    path: Option<Vec<u8>>,
    is_including: bool,
}

/// Whether a wrapper is opening code to include, which it must not fetch from a URL unless that is allowed.
pub fn is_including(vm: &mut Vm) -> bool {
    vm.extension::<Current>().is_including
}

/// An object whose methods the library calls by name, any of which may be missing.
pub struct Instance(Object);

impl Instance {
    pub fn of(object: Object) -> Self {
        Self(object)
    }

    pub fn object(&self) -> &Object {
        &self.0
    }

    /// Sets a property, whatever its visibility.
    pub fn set(&self, vm: &mut Vm, name: &str, value: impl Into<Value>) -> Result<()> {
        let access = Access::from_scope(Some(vm.class_of(&self.0).id));
        let step = vm.set_prop(&self.0, &name.into(), value.into(), &access)?;
        vm.finish(step).map(drop)
    }

    /// `None` if the class has no such method.
    pub fn try_call<const N: usize>(&self, vm: &mut Vm, method: &str, args: [Value; N]) -> Result<Option<Value>> {
        let callable = match vm.class_of(&self.0).method(method.to_ascii_lowercase().as_bytes()) {
            Some(method) => Some(Callable::method(method, &self.0)),
            None => vm.resolve_callable(&list![&self.0, method].into())?.ok(),
        };
        callable.map(|callable| vm.call(&callable, args)).transpose()
    }

    /// False, after a warning, if the class has no such method.
    pub fn call<const N: usize>(&self, vm: &mut Vm, method: &str, args: [Value; N]) -> Result<Value> {
        match self.try_call(vm, method, args)? {
            Some(result) => Ok(result),
            None => self.complain(vm, &format!("{method} is not implemented!")).map(|()| Value::FALSE),
        }
    }

    /// Warns about a method. The problem starts with its name.
    pub fn complain(&self, vm: &mut Vm, problem: &str) -> Result<()> {
        vm.warn_here(format!("{}::{problem}", vm.class_of(&self.0)))
    }
}

impl UserWrapper {
    fn instantiate(&self, vm: &mut Vm, context: Option<&Resource>) -> Result<Instance> {
        let instance = Instance(vm.instantiate(&self.class)?);
        instance.set(vm, "context", context.map_or(Value::NULL, Value::from))?;
        if let Some(constructor) = self.class.method(b"__construct") {
            vm.call(&Callable::method(constructor, &instance.0), [])?;
        }
        Ok(instance)
    }

    /// Makes an object, and has it open a path. Gives the object, or PHP's words for why there is none.
    fn begin<const N: usize>(
        &self,
        vm: &mut Vm,
        opening: Opening<'_>,
        method: &str,
        args: [Value; N],
    ) -> Result<std::result::Result<Instance, String>> {
        let current = vm.extension::<Current>();
        if current.path.as_deref() == Some(opening.path) {
            return Ok(Err("infinite recursion prevented".into()));
        }
        let is_including = current.is_including || opening.options & FOR_INCLUDE != 0 && !self.is_url;
        let outer = std::mem::replace(current, Current { path: Some(opening.path.to_vec()), is_including });
        let called = self.instantiate(vm, opening.context).and_then(|it| Ok((it.try_call(vm, method, args)?, it)));
        *vm.extension() = outer;
        Ok(match called? {
            (Some(result), instance) if result.to_bool() => Ok(instance),
            (Some(_), _) => Err(format!("\"{}::{method}\" call failed", self.class)),
            (None, _) => Err(format!("\"{}::{method}\" is not implemented", self.class)),
        })
    }
}

impl Wrapper for UserWrapper {
    fn label(&self) -> &'static str {
        "user-space"
    }

    fn is_url(&self) -> bool {
        self.is_url
    }

    fn open(&self, vm: &mut Vm, opening: Opening<'_>) -> Result<Opened> {
        let opened_path = Ref::new(Value::NULL);
        let args = [opening.path.into(), opening.mode.into(), opening.options.into(), (&opened_path).into()];
        let stream = match self.begin(vm, opening, "stream_open", args)? {
            Ok(instance) => Stream::open(vm, UserStream::new(instance), opening.mode),
            Err(reason) => return refuse(reason),
        };
        stream.origin.borrow_mut().opened_path = opened_path.get().as_str().map(|path| path.to_vec());
        if opening.mode.contains(&b'a') {
            stream.locate(vm, SeekFrom::Current(0))?;
        }
        Ok(Ok(stream))
    }

    fn open_directory(&self, vm: &mut Vm, path: &[u8], context: Option<&Resource>) -> Result<Opened> {
        match self.begin(vm, Opening { context, ..Opening::new(path, b"r") }, "dir_opendir", [path.into(), 0.into()])? {
            Ok(instance) => Ok(Ok(Stream::open(vm, UserDirectory(instance), b"r"))),
            Err(reason) => refuse(reason),
        }
    }

    fn status(&self, vm: &mut Vm, path: &[u8], flags: i64, context: Option<&Resource>) -> Result<Option<Metadata>> {
        let status = self.instantiate(vm, context)?.call(vm, "url_stat", [path.into(), flags.into()])?;
        crate::file::status::from_value(vm, &status)
    }

    fn change(&self, vm: &mut Vm, path: &[u8], change: Change<'_>, context: Option<&Resource>) -> Result<bool> {
        let instance = self.instantiate(vm, context)?;
        let set_metadata = |vm: &mut Vm, option: i64, value: Value| {
            instance.call(vm, "stream_metadata", [path.into(), option.into(), value])
        };
        let result = match change {
            Change::Unlink => instance.call(vm, "unlink", [path.into()]),
            Change::Rename { to } => instance.call(vm, "rename", [path.into(), to.into()]),
            Change::RemoveDirectory => instance.call(vm, "rmdir", [path.into(), STREAM_REPORT_ERRORS.into()]),
            Change::MakeDirectory { mode, is_recursive } => {
                let options = STREAM_REPORT_ERRORS | if is_recursive { STREAM_MKDIR_RECURSIVE } else { 0 };
                instance.call(vm, "mkdir", [path.into(), mode.into(), options.into()])
            }
            Change::Touch(times) => {
                let times: Array = times.into_iter().flatten().map(Value::from).collect();
                set_metadata(vm, STREAM_META_TOUCH, times.into())
            }
            Change::Mode(mode) => set_metadata(vm, STREAM_META_ACCESS, mode.into()),
            Change::Owner { who, is_group, .. } => {
                let option = match (is_group, who.as_str().is_some()) {
                    (false, false) => STREAM_META_OWNER,
                    (false, true) => STREAM_META_OWNER_NAME,
                    (true, false) => STREAM_META_GROUP,
                    (true, true) => STREAM_META_GROUP_NAME,
                };
                set_metadata(vm, option, who.clone())
            }
        };
        Ok(result?.as_bool() == Some(true))
    }
}
