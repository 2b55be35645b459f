//! A compiled statement.

use std::cell::Cell;
use std::ffi::{CString, c_int};

use libsqlite3_sys as ffi;

use super::callbacks::value_of;
use super::connection::{Sqlite, text_at};
use crate::common::*;
use crate::drivers::{Database, GENERAL, Statement, as_binary, sql_error};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Idle,
    /// It is on a row that hasn't been fetched.
    Ahead,
    /// It is on the row that was fetched last.
    Fetched,
    /// SQLite is running it, and a callback must leave it alone.
    Running,
}

pub struct Query {
    database: Rc<Sqlite>,
    /// Null for a text without a statement. SQLite takes that as one that has no columns and no parameters.
    raw: *mut ffi::sqlite3_stmt,
    stage: Cell<Stage>,
    changes: Cell<i64>,
}

impl Query {
    pub fn new(database: Rc<Sqlite>, raw: *mut ffi::sqlite3_stmt) -> Self {
        Self { database, raw, stage: Stage::Idle.into(), changes: 0.into() }
    }

    fn refuse_while_running(&self, vm: &mut Vm) -> Result<()> {
        match self.stage.get() {
            Stage::Running => {
                Err(sql_error(vm, GENERAL, ffi::SQLITE_MISUSE.into(), "bad parameter or other API misuse"))
            }
            _ => Ok(()),
        }
    }

    fn bind(&self, key: Key<'_>, value: &Value) -> c_int {
        let raw = self.raw;
        // SAFETY: the statement is valid. SQLite copies text and bytes.
        unsafe {
            let position = match key {
                Key::Int(position) => position.try_into().unwrap_or(0),
                Key::Str(name) => {
                    ffi::sqlite3_bind_parameter_index(raw, CString::new(name.to_vec()).unwrap_or_default().as_ptr())
                }
            };
            let copied = ffi::SQLITE_TRANSIENT();
            match (value.view(), as_binary(value)) {
                (_, Some(bytes)) => {
                    ffi::sqlite3_bind_blob64(raw, position, bytes.as_ptr().cast(), bytes.len() as u64, copied)
                }
                (View::Bool(bool), _) => ffi::sqlite3_bind_int64(raw, position, bool.into()),
                (View::Int(int), _) => ffi::sqlite3_bind_int64(raw, position, int),
                (View::Float(float), _) => ffi::sqlite3_bind_double(raw, position, float),
                (View::Str(text), _) => ffi::sqlite3_bind_text64(
                    raw,
                    position,
                    text.as_ptr().cast(),
                    text.len() as u64,
                    copied,
                    ffi::SQLITE_UTF8 as u8,
                ),
                _ => ffi::sqlite3_bind_null(raw, position),
            }
        }
    }

    fn step(&self, vm: &mut Vm) -> Result<()> {
        self.stage.set(Stage::Running);
        // SAFETY: the statement is valid.
        let status = self.database.with_vm(vm, || unsafe { ffi::sqlite3_step(self.raw) });
        self.stage.set(Stage::Ahead);
        if !matches!(status, Ok(ffi::SQLITE_ROW)) {
            self.reset();
        }
        self.database.check(vm, status?)
    }

    fn column_count(&self) -> c_int {
        // SAFETY: the statement is valid or null.
        unsafe { ffi::sqlite3_column_count(self.raw) }
    }
}

impl Drop for Query {
    fn drop(&mut self) {
        // SAFETY: whatever runs it owns it, so it isn't running.
        unsafe { ffi::sqlite3_finalize(self.raw) };
    }
}

impl Statement for Query {
    fn execute(&self, vm: &mut Vm, parameters: &Array) -> Result<()> {
        self.refuse_while_running(vm)?;
        if self.raw.is_null() {
            return Ok(());
        }
        self.reset();
        // SAFETY: the statement is valid.
        unsafe { ffi::sqlite3_clear_bindings(self.raw) };
        for (key, value) in parameters {
            self.database.check(vm, self.bind(key, &value.read()))?;
        }
        super::guard::check_memory(vm, &self.database.0)?;
        self.step(vm)?;
        if self.stage.get() == Stage::Idle {
            self.changes.set(self.database.fact(b"changes").as_int().unwrap_or(0));
        }
        Ok(())
    }

    fn fetch(&self, vm: &mut Vm) -> Result<Option<Array>> {
        self.refuse_while_running(vm)?;
        if self.stage.get() == Stage::Fetched {
            self.step(vm)?;
        }
        if self.stage.get() == Stage::Idle {
            return Ok(None);
        }
        self.stage.set(Stage::Fetched);
        // SAFETY: it is on a row, and no other thread has the database.
        let column = |position| unsafe { value_of(vm, ffi::sqlite3_column_value(self.raw, position)) };
        (0..self.column_count()).map(column).collect::<Result<Array>>().map(Some)
    }

    fn columns(&self) -> Array {
        (0..self.column_count()).map(|position| self.column(position.into())).collect()
    }

    fn column(&self, position: i64) -> Value {
        let Some(position) = (0..self.column_count()).nth(position as usize) else { return Value::NULL };
        let is_on_row = matches!(self.stage.get(), Stage::Ahead | Stage::Fetched);
        // SAFETY: the position is that of a column, and each text is copied at once.
        let record = unsafe {
            record! {
                "name" => text_at(ffi::sqlite3_column_name(self.raw, position)),
                "declared" => text_at(ffi::sqlite3_column_decltype(self.raw, position)),
                "table" => text_at(ffi::sqlite3_column_table_name(self.raw, position)),
                "type" => is_on_row.then(|| ffi::sqlite3_column_type(self.raw, position)),
            }
        };
        record.into()
    }

    fn column_names(&self) -> Array {
        // SAFETY: the position is that of a column, and the text is copied at once.
        (0..self.column_count())
            .map(|position| unsafe { text_at(ffi::sqlite3_column_name(self.raw, position)) })
            .collect()
    }

    fn fact(&self, name: &[u8]) -> Value {
        // SAFETY: the statement is valid or null. The expanded text is ours to free.
        unsafe {
            match name {
                b"changes" => self.changes.get().into(),
                b"is_busy" => (self.stage.get() != Stage::Idle).into(),
                b"is_read_only" => (ffi::sqlite3_stmt_readonly(self.raw) != 0).into(),
                b"parameters" => (1..=ffi::sqlite3_bind_parameter_count(self.raw))
                    .map(|position| text_at(ffi::sqlite3_bind_parameter_name(self.raw, position)))
                    .collect::<Array>()
                    .into(),
                b"sql" => text_at(ffi::sqlite3_sql(self.raw)),
                b"expanded_sql" => {
                    let expanded = ffi::sqlite3_expanded_sql(self.raw);
                    let copy = text_at(expanded);
                    ffi::sqlite3_free(expanded.cast());
                    copy
                }
                _ => Value::NULL,
            }
        }
    }

    fn reset(&self) {
        if self.stage.get() != Stage::Running {
            self.stage.set(Stage::Idle);
            // SAFETY: the statement is valid or null, and isn't running.
            unsafe { ffi::sqlite3_reset(self.raw) };
        }
    }

    fn bind_only(&self, parameters: &Array) {
        if !self.raw.is_null() && self.stage.get() == Stage::Idle {
            // SAFETY: the statement is valid.
            unsafe { ffi::sqlite3_clear_bindings(self.raw) };
            // What can't be bound shows as null, and is reported when the statement runs.
            parameters.iter().for_each(|(key, value)| _ = self.bind(key, &value.read()));
        }
    }
}
