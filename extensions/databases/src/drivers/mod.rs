//! What every kind of database can do. A driver reports a failure by throwing a `Howdah\SqlError`.

pub mod mysql;
mod placeholders;
pub mod postgres;
pub mod sqlite;
mod wire;

use std::any::Any;

use crate::common::*;

/// The SQLSTATE of a failure that has no better one.
pub const GENERAL: &str = "HY000";

/// Where a statement's parameters are put in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    /// It has none, and every value in its rows is text.
    Nothing,
    /// It has none, and numbers in its rows are numbers.
    NothingTyped,
    /// They are quoted into the text.
    Client,
    Server,
    /// The same, and the text is sent as it is, with the database's own placeholders.
    Verbatim,
}

pub trait Database: Any {
    /// Runs any number of statements, and gives how many rows they changed.
    fn execute(&self, vm: &mut Vm, sql: &[u8]) -> Result<i64>;

    fn prepare(self: Rc<Self>, vm: &mut Vm, sql: &[u8], binding: Binding) -> Result<Rc<dyn Statement>>;

    /// A literal for some text, with its quotes.
    fn quote(&self, text: &[u8], is_binary: bool) -> Vec<u8>;

    /// One fact about the connection, such as `in_transaction`, or null.
    fn fact(&self, name: &[u8]) -> Value;

    /// See [`Native::trace`].
    fn trace(&self, _visit: &mut dyn FnMut(&Value)) {}
}

pub trait Statement {
    /// The keys are positions from 1, or names with their colon. A value in a list of its own is binary.
    fn execute(&self, vm: &mut Vm, parameters: &Array) -> Result<()>;

    /// The next row, as a list.
    fn fetch(&self, vm: &mut Vm) -> Result<Option<Array>>;

    /// A record for each column, with at least its `name`.
    fn columns(&self) -> Array;

    /// The record for one column, or null.
    fn column(&self, position: i64) -> Value {
        self.columns().get(position).cloned().unwrap_or_default()
    }

    fn column_names(&self) -> Array {
        let name = |column: Value| column.as_array()?.get_named("name").cloned();
        self.columns().values().filter_map(name).collect()
    }

    /// One fact about it, such as `changes`, or null.
    fn fact(&self, name: &[u8]) -> Value;

    /// Lets go of the rows that are left.
    fn reset(&self);

    /// Sets the parameters without running it, for the fact `expanded_sql`.
    fn bind_only(&self, _parameters: &Array) {}

    /// Moves to the result of the next statement, if the text had several.
    fn next_result(&self, _vm: &mut Vm) -> Result<bool> {
        Ok(false)
    }
}

/// `code` is the database's own number for it.
pub fn sql_error(vm: &mut Vm, state: &str, code: i64, message: impl AsRef<[u8]>) -> Thrown {
    match vm.new_exception("Howdah\\SqlError", message.as_ref()) {
        Ok(error) => {
            vm.set_exception_field(&error, "code", code.into());
            vm.set_declared_prop(&error, "state", state.into());
            vm.throw_object(error)
        }
        Err(thrown) => thrown,
    }
}

/// The bytes of a parameter that is binary.
pub fn as_binary(parameter: &Value) -> Option<&Str> {
    parameter.as_array()?.get(0)?.as_str()
}

/// Doubles each single quote.
pub fn in_quotes(text: &[u8]) -> Vec<u8> {
    [b"'", &text.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&b"''"[..])[..], b"'"].concat()
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The text of one of the options for connecting, unless it is null or empty.
pub fn text_option(options: &Array, name: &str) -> Option<Str> {
    let value = options.get_named(name)?;
    value.as_str().cloned().or(value.as_int().map(|int| int.to_string().into())).filter(|text| !text.is_empty())
}
