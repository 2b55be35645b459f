//! Functions, aggregates and collations that are written in PHP.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{CString, c_int, c_void};

use libsqlite3_sys as ffi;

use super::connection::{Shared, Sqlite};
use crate::bridge::database_as;
use crate::common::*;

/// What SQLite hands back to each call of one function. SQLite owns it.
struct Registration {
    shared: *const Shared,
    /// Its position among the callbacks. An aggregate's last step follows it.
    callback: usize,
    /// For an aggregate: what each group has come to, and from how many rows, by the address of its context.
    groups: RefCell<HashMap<usize, (Value, i64)>>,
}

impl Registration {
    fn register(database: &Sqlite, callbacks: impl IntoIterator<Item = Callable>) -> *mut c_void {
        let mut all = database.0.callbacks.borrow_mut();
        let registration = Self { shared: &raw const *database.0, callback: all.len(), groups: RefCell::default() };
        all.extend(callbacks);
        Box::into_raw(Box::new(registration)).cast()
    }

    /// Calls one of its callbacks, with arguments that may take the VM to make.
    fn call<T>(
        &self,
        offset: usize,
        args: impl FnOnce(&mut Vm) -> Result<Vec<Value>>,
        finish: impl FnOnce(&mut Vm, Value) -> Result<T>,
    ) -> Option<T> {
        // SAFETY: it outlives the database, and so all that is registered with that.
        let shared = unsafe { &*self.shared };
        shared.call_back(|vm| {
            let (callee, args) = (shared.callbacks.borrow()[self.callback + offset].clone(), args(vm)?);
            let result = vm.call(&callee, args)?;
            finish(vm, result)
        })
    }
}

unsafe extern "C" fn forget(registration: *mut c_void) {
    // SAFETY: it was made by `Registration::register`, and SQLite says this once.
    drop(unsafe { Box::from_raw(registration.cast::<Registration>()) });
}

/// # Safety
/// `length` bytes must be there, unless that is 0.
unsafe fn bytes_at<'a>(start: *const c_void, length: c_int) -> &'a [u8] {
    // SAFETY: the caller says so.
    if length <= 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length as usize) } }
}

/// # Safety
/// The value must be valid.
pub unsafe fn value_of(vm: &mut Vm, value: *mut ffi::sqlite3_value) -> Result<Value> {
    // SAFETY: the caller says so, and the bytes are copied at once.
    unsafe {
        let start = match ffi::sqlite3_value_type(value) {
            ffi::SQLITE_NULL => return Ok(Value::NULL),
            ffi::SQLITE_INTEGER => return Ok(ffi::sqlite3_value_int64(value).into()),
            ffi::SQLITE_FLOAT => return Ok(ffi::sqlite3_value_double(value).into()),
            ffi::SQLITE_TEXT => ffi::sqlite3_value_text(value).cast(),
            _ => ffi::sqlite3_value_blob(value),
        };
        let bytes = bytes_at(start, ffi::sqlite3_value_bytes(value));
        vm.reserve(bytes.len(), 1).map(|()| bytes.into())
    }
}

/// One call of a function by SQLite.
struct Call<'a> {
    context: *mut ffi::sqlite3_context,
    registration: &'a Registration,
    args: &'a [*mut ffi::sqlite3_value],
}

impl Call<'_> {
    /// # Safety
    /// All must be as SQLite gave them, and the call must not have ended.
    unsafe fn new(context: *mut ffi::sqlite3_context, count: c_int, args: *mut *mut ffi::sqlite3_value) -> Self {
        // SAFETY: the caller says so.
        unsafe {
            let args = if count == 0 { &[][..] } else { std::slice::from_raw_parts(args, count as usize) };
            Self { context, registration: &*ffi::sqlite3_user_data(context).cast(), args }
        }
    }

    fn args(&self, vm: &mut Vm) -> Result<Vec<Value>> {
        // SAFETY: see `new`.
        self.args.iter().map(|&value| unsafe { value_of(vm, value) }).collect()
    }

    fn group(&self) -> usize {
        // SAFETY: see `new`. Only the address is used.
        unsafe { ffi::sqlite3_aggregate_context(self.context, 1).addr() }
    }

    fn answer(&self, vm: &mut Vm, result: Value) -> Result<()> {
        // SAFETY: see `new`. SQLite copies the text.
        unsafe {
            match result.view() {
                View::Null => ffi::sqlite3_result_null(self.context),
                View::Int(int) => ffi::sqlite3_result_int64(self.context, int),
                View::Float(float) => ffi::sqlite3_result_double(self.context, float),
                _ => {
                    let text = vm.to_str(&result)?;
                    let (start, length) = (text.as_ptr().cast(), text.len() as u64);
                    ffi::sqlite3_result_text64(
                        self.context,
                        start,
                        length,
                        ffi::SQLITE_TRANSIENT(),
                        ffi::SQLITE_UTF8 as u8,
                    );
                }
            }
        }
        Ok(())
    }

    fn fail_unless(&self, outcome: Option<()>) {
        if outcome.is_none() {
            // SAFETY: see `new`.
            unsafe { ffi::sqlite3_result_error(self.context, c"failed to invoke callback".as_ptr(), -1) };
        }
    }
}

unsafe extern "C" fn call_function(
    context: *mut ffi::sqlite3_context,
    count: c_int,
    args: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: they are SQLite's.
    let call = unsafe { Call::new(context, count, args) };
    call.fail_unless(call.registration.call(0, |vm| call.args(vm), |vm, result| call.answer(vm, result)));
}

unsafe extern "C" fn step_aggregate(
    context: *mut ffi::sqlite3_context,
    count: c_int,
    args: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: they are SQLite's.
    let call = unsafe { Call::new(context, count, args) };
    let groups = &call.registration.groups;
    let (state, rows) = groups.borrow_mut().remove(&call.group()).unwrap_or((Value::NULL, 0));
    let args = |vm: &mut Vm| Ok([vec![state, (rows + 1).into()], call.args(vm)?].concat());
    let keep = |_: &mut Vm, state| {
        groups.borrow_mut().insert(call.group(), (state, rows + 1));
        Ok(())
    };
    call.fail_unless(call.registration.call(0, args, keep));
}

unsafe extern "C" fn finish_aggregate(context: *mut ffi::sqlite3_context) {
    // SAFETY: it is SQLite's.
    let call = unsafe { Call::new(context, 0, std::ptr::null_mut()) };
    let (state, rows) = call.registration.groups.borrow_mut().remove(&call.group()).unwrap_or((Value::NULL, 0));
    call.fail_unless(call.registration.call(
        1,
        |_| Ok(vec![state, (rows + 1).into()]),
        |vm, result| call.answer(vm, result),
    ));
}

unsafe extern "C" fn collate(
    registration: *mut c_void,
    left_length: c_int,
    left: *const c_void,
    right_length: c_int,
    right: *const c_void,
) -> c_int {
    // SAFETY: they are SQLite's.
    let (registration, texts) = unsafe {
        (&*registration.cast::<Registration>(), [bytes_at(left, left_length), bytes_at(right, right_length)])
    };
    let order = registration.call(0, |_| Ok(texts.map(Value::from).into()), |vm, order| vm.to_int(&order));
    order.unwrap_or(0).signum() as c_int
}

/// With `finish`, it is an aggregate.
#[builtin("Howdah\\sqlite_function")]
fn create_function(
    vm: &mut Vm,
    owner: &Object,
    name: &[u8],
    arity: i64,
    flags: i64,
    callback: Callable,
    finish: Option<Callable>,
) -> Result<bool> {
    let database = database_as::<Sqlite>(vm, owner)?;
    let Ok((name, arity)) = CString::new(name).map(|name| (name, arity.try_into().unwrap_or(c_int::MAX))) else {
        return Ok(false);
    };
    let (function, step, last) = match finish {
        None => (Some(call_function as _), None, None),
        Some(_) => (None, Some(step_aggregate as _), Some(finish_aggregate as _)),
    };
    let flags = flags as c_int & ffi::SQLITE_DETERMINISTIC | ffi::SQLITE_UTF8;
    let data = Registration::register(&database, std::iter::once(callback).chain(finish));
    // SAFETY: the name is a C string, and each function expects that data.
    let status = unsafe {
        ffi::sqlite3_create_function_v2(
            database.0.raw,
            name.as_ptr(),
            arity,
            flags,
            data,
            function,
            step,
            last,
            Some(forget),
        )
    };
    Ok(status == ffi::SQLITE_OK)
}

#[builtin("Howdah\\sqlite_collation")]
fn create_collation(vm: &mut Vm, owner: &Object, name: &[u8], callback: Callable) -> Result<bool> {
    let database = database_as::<Sqlite>(vm, owner)?;
    let Ok(name) = CString::new(name) else { return Ok(false) };
    let data = Registration::register(&database, [callback]);
    // SAFETY: the name is a C string. Unlike for a function, SQLite doesn't take the data if it fails.
    unsafe {
        let status = ffi::sqlite3_create_collation_v2(
            database.0.raw,
            name.as_ptr(),
            ffi::SQLITE_UTF8,
            data,
            Some(collate),
            Some(forget),
        );
        if status != ffi::SQLITE_OK {
            forget(data);
        }
        Ok(status == ffi::SQLITE_OK)
    }
}

#[builtin("Howdah\\sqlite_authorizer")]
fn set_authorizer(vm: &mut Vm, owner: &Object, callback: Option<Callable>) -> Result<()> {
    database_as::<Sqlite>(vm, owner).map(|database| drop(database.0.authorizer.replace(callback)))
}

#[builtin("Howdah\\sqlite_busy_timeout")]
fn set_busy_timeout(vm: &mut Vm, owner: &Object, milliseconds: i64) -> Result<()> {
    database_as::<Sqlite>(vm, owner).map(|database| database.0.busy_milliseconds.set(milliseconds))
}

#[builtin("Howdah\\sqlite_backup")]
fn back_up(vm: &mut Vm, owner: &Object, from: &[u8], target: &Object, to: &[u8]) -> Result<()> {
    let (source, target) = (database_as::<Sqlite>(vm, owner)?, database_as::<Sqlite>(vm, target)?);
    source.back_up(vm, from, &target, to)
}
