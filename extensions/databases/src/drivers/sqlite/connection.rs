//! An open database.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::{null, null_mut};

use libsqlite3_sys as ffi;

use super::guard;
use super::statement::Query;
use crate::common::*;
use crate::drivers::{Binding, Database, GENERAL, Statement, hex, in_quotes, sql_error};

/// What SQLite's callbacks need. It stays at one address for as long as the database is open.
pub struct Shared {
    /// Set only while SQLite runs.
    vm: Cell<*mut Vm>,
    /// What a callback has failed with. No other is called after that.
    thrown: RefCell<Option<Thrown>>,
    pub callbacks: RefCell<Vec<Callable>>,
    pub authorizer: RefCell<Option<Callable>>,
    pub busy_milliseconds: Cell<i64>,
    pub raw: *mut ffi::sqlite3,
}

pub struct Sqlite(pub Box<Shared>);

impl Shared {
    /// Does a callback's work. Gives `None` if that has failed, or if SQLite wasn't called by [`Sqlite::with_vm`].
    pub fn call_back<T>(&self, work: impl FnOnce(&mut Vm) -> Result<T>) -> Option<T> {
        if self.thrown.borrow().is_some() {
            return None;
        }
        // SAFETY: `with_vm` has lent the VM, and doesn't use it until SQLite returns.
        let vm = unsafe { self.vm.get().as_mut() }?;
        work(vm).map_err(|thrown| self.thrown.replace(Some(thrown))).ok()
    }
}

/// Copies one of SQLite's C strings.
///
/// # Safety
/// It must be null or valid.
pub unsafe fn text_at(text: *const c_char) -> Value {
    // SAFETY: the caller says so.
    if text.is_null() { Value::NULL } else { unsafe { CStr::from_ptr(text) }.to_bytes().into() }
}

impl Sqlite {
    pub fn open(vm: &mut Vm, path: &[u8], flags: i64) -> Result<Self> {
        let Some((path, flags)) = guard::permitted(vm, path, flags as c_int) else {
            return Err(sql_error(vm, GENERAL, ffi::SQLITE_CANTOPEN.into(), "unable to open database file"));
        };
        let mut raw = null_mut();
        // SAFETY: the path is a C string. Even on failure there is a handle to ask why, and to close.
        let status =
            unsafe { ffi::sqlite3_open_v2(path.as_ptr(), &raw mut raw, flags | ffi::SQLITE_OPEN_NOMUTEX, null()) };
        let database = Self(Box::new(Shared {
            vm: null_mut::<Vm>().into(),
            thrown: RefCell::default(),
            callbacks: RefCell::default(),
            authorizer: RefCell::default(),
            busy_milliseconds: 0.into(),
            raw,
        }));
        database.check(vm, status)?;
        guard::install(vm, &database).map(|()| database)
    }

    /// Calls SQLite, which may call back.
    pub fn with_vm<T>(&self, vm: &mut Vm, call: impl FnOnce() -> T) -> Result<T> {
        vm.check_native_stack()?;
        let outer = self.0.vm.replace(vm);
        let result = call();
        self.0.vm.set(outer);
        self.0.thrown.take().map_or(Ok(result), Err)
    }

    /// Throws the latest error, unless the status says that all is well.
    pub fn check(&self, vm: &mut Vm, status: c_int) -> Result<()> {
        let state = match status & 0xff {
            ffi::SQLITE_OK | ffi::SQLITE_ROW | ffi::SQLITE_DONE => return Ok(()),
            ffi::SQLITE_NOTFOUND => "42S02",
            ffi::SQLITE_INTERRUPT => "01002",
            ffi::SQLITE_TOOBIG => "22001",
            ffi::SQLITE_CONSTRAINT => "23000",
            _ => GENERAL,
        };
        let (code, message) = (self.fact(b"error_code"), self.fact(b"error"));
        Err(sql_error(vm, state, code.as_int().unwrap_or(0), message.as_str().cloned().unwrap_or_default()))
    }

    /// Compiles the first statement in a text, and leaves the rest there. It is null if there is only space.
    pub fn compile(&self, vm: &mut Vm, sql: &mut &[u8]) -> Result<*mut ffi::sqlite3_stmt> {
        let (mut statement, mut tail, start) = (null_mut(), null(), sql.as_ptr().cast::<c_char>());
        let length = sql.iter().position(|&byte| byte == 0).unwrap_or(sql.len()).min(c_int::MAX as usize);
        // SAFETY: the length is within the text.
        let compile = || unsafe {
            ffi::sqlite3_prepare_v2(self.0.raw, start, length as c_int, &raw mut statement, &raw mut tail)
        };
        let status = self.with_vm(vm, compile)?;
        self.check(vm, status)?;
        *sql = sql.get(tail.addr().wrapping_sub(start.addr())..length).unwrap_or_default();
        Ok(statement)
    }

    /// Copies one of its schemas over one of another database's.
    pub fn back_up(&self, vm: &mut Vm, from: &[u8], target: &Self, to: &[u8]) -> Result<()> {
        let [from, to] = [from, to].map(|name| CString::new(name).unwrap_or_default());
        // SAFETY: both databases are open. The backup is finished before either is used again.
        let status = unsafe {
            match ffi::sqlite3_backup_init(target.0.raw, to.as_ptr(), self.0.raw, from.as_ptr()) {
                backup if backup.is_null() => ffi::SQLITE_ERROR,
                backup => {
                    let stepped = ffi::sqlite3_backup_step(backup, -1);
                    ffi::sqlite3_backup_finish(backup);
                    stepped
                }
            }
        };
        target.check(vm, status)
    }
}

impl Drop for Sqlite {
    fn drop(&mut self) {
        // SAFETY: each statement keeps its database alive, so none is left. An open transaction is rolled back.
        unsafe { ffi::sqlite3_close(self.0.raw) };
    }
}

impl Database for Sqlite {
    fn execute(&self, vm: &mut Vm, sql: &[u8]) -> Result<i64> {
        let sql = CString::new(sql.split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default();
        // SAFETY: the text is a C string, and there is no callback for rows.
        let status =
            self.with_vm(vm, || unsafe { ffi::sqlite3_exec(self.0.raw, sql.as_ptr(), None, null_mut(), null_mut()) })?;
        self.check(vm, status).map(|()| self.fact(b"changes").as_int().unwrap_or(0))
    }

    fn prepare(self: Rc<Self>, vm: &mut Vm, sql: &[u8], _: Binding) -> Result<Rc<dyn Statement>> {
        let raw = self.compile(vm, &mut { sql })?;
        Ok(Rc::new(Query::new(self, raw)))
    }

    fn quote(&self, text: &[u8], is_binary: bool) -> Vec<u8> {
        if is_binary { format!("X'{}'", hex(text)).into() } else { in_quotes(text) }
    }

    fn fact(&self, name: &[u8]) -> Value {
        let raw = self.0.raw;
        // SAFETY: the handle is valid, and each text is copied at once.
        unsafe {
            match name {
                b"in_transaction" => (ffi::sqlite3_get_autocommit(raw) == 0).into(),
                b"insert_id" => ffi::sqlite3_last_insert_rowid(raw).into(),
                b"changes" => ffi::sqlite3_changes(raw).into(),
                b"error_code" => ffi::sqlite3_extended_errcode(raw).into(),
                b"error" => text_at(ffi::sqlite3_errmsg(raw)),
                b"version" => text_at(ffi::sqlite3_libversion()),
                _ => Value::NULL,
            }
        }
    }

    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        self.0
            .callbacks
            .borrow()
            .iter()
            .chain(&*self.0.authorizer.borrow())
            .for_each(|callback| visit(&callback.context));
    }
}

#[builtin("Howdah\\sqlite_version")]
fn version() -> Array {
    // SAFETY: both only give constants.
    unsafe {
        record! { "versionString" => text_at(ffi::sqlite3_libversion()), "versionNumber" => ffi::sqlite3_libversion_number() }
    }
}
