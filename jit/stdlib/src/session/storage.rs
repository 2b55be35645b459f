//! Where sessions are kept, as `session.save_handler` says.

use super::handler::{self, Hook};
use super::{files, id, setting};
use crate::common::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Files,
    /// What the script gave `session_set_save_handler`.
    User,
}

impl Storage {
    pub fn named(name: &[u8]) -> Option<Self> {
        [Self::Files, Self::User].into_iter().find(|storage| name.eq_ignore_ascii_case(storage.name().as_bytes()))
    }

    /// `None` if the setting names a module that isn't here, which disables sessions.
    pub fn configured(vm: &Vm) -> Option<Self> {
        Self::named(vm.ini.get("session.save_handler")?)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Files => "files",
            Self::User => "user",
        }
    }

    /// A message that says which storage has failed.
    pub fn failure(self, vm: &Vm, problem: &str) -> String {
        format!("{problem}: {} (path: {})", self.name(), setting(vm, "session.save_path"))
    }

    pub fn open(self, vm: &mut Vm) -> Result<bool> {
        let path = setting(vm, "session.save_path");
        match self {
            Self::Files => files::open(vm, &path),
            Self::User => handler::open(vm, path, setting(vm, "session.name")),
        }
    }

    pub fn close(self, vm: &mut Vm) -> Result<bool> {
        match self {
            Self::Files => Ok(files::close(vm)),
            Self::User => handler::close(vm),
        }
    }

    /// A session that doesn't exist has empty data. `None` is a failure.
    pub fn read(self, vm: &mut Vm, id: &Str) -> Result<Option<Str>> {
        match self {
            Self::Files => files::read(vm, id),
            Self::User => Ok(handler::call(vm, Hook::Read, &[id.into()])?.and_then(|data| data.into_str().ok())),
        }
    }

    pub fn write(self, vm: &mut Vm, id: &Str, data: &Str) -> Result<bool> {
        match self {
            Self::Files => files::write(vm, id, data),
            Self::User => handler::ask(vm, Hook::Write, &[id.into(), data.into()]),
        }
    }

    /// Keeps a session alive whose data hasn't changed.
    pub fn touch(self, vm: &mut Vm, id: &Str, data: &Str) -> Result<bool> {
        match self {
            Self::Files if files::touch(vm, id) => Ok(true),
            Self::User if handler::has(vm, Hook::Touch) => handler::ask(vm, Hook::Touch, &[id.into(), data.into()]),
            _ => self.write(vm, id, data),
        }
    }

    pub fn destroy(self, vm: &mut Vm, id: &Str) -> Result<bool> {
        match self {
            Self::Files => Ok(files::destroy(vm, id)),
            Self::User => handler::ask(vm, Hook::Destroy, &[id.into()]),
        }
    }

    /// Removes the sessions that have expired, and counts them.
    pub fn collect_garbage(self, vm: &mut Vm) -> Result<Option<i64>> {
        let lifetime = vm.ini.int("session.gc_maxlifetime");
        if self == Self::Files {
            return files::collect_garbage(vm, lifetime);
        }
        let result = handler::call(vm, Hook::Collect, &[lifetime.into()])?.unwrap_or_default();
        Ok(if result.as_bool() == Some(true) { Some(1) } else { result.as_int().filter(|&count| count >= 0) })
    }

    pub fn create_id(self, vm: &mut Vm) -> Result<Str> {
        if self == Self::Files || !handler::has(vm, Hook::CreateId) {
            return id::generate(vm);
        }
        match handler::call(vm, Hook::CreateId, &[])? {
            Some(id) => id.into_str().map_err(|_| vm.error("Session id must be a string")),
            None => Err(vm.error("No session id returned by function")),
        }
    }

    /// Whether a session has this id. `None` if the storage can't tell.
    pub fn knows(self, vm: &mut Vm, id: &Str) -> Result<Option<bool>> {
        match self {
            Self::Files => Ok(Some(files::exists(vm, id))),
            Self::User if handler::has(vm, Hook::Validate) => handler::ask(vm, Hook::Validate, &[id.into()]).map(Some),
            Self::User => Ok(None),
        }
    }

    /// Makes an id that no session has. `None` if three tries all find one.
    pub fn create_unused_id(self, vm: &mut Vm) -> Result<Option<Str>> {
        for _ in 0..3 {
            let id = self.create_id(vm)?;
            if self.knows(vm, &id)? != Some(true) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }
}
