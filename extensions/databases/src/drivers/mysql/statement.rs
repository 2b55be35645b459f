//! A statement, whose parameters are either quoted into it or sent beside it.

use std::cell::RefCell;
use std::collections::VecDeque;

use super::client::{MySql, Outcome, QUERY, Reply};
use super::packets::{ERROR, Fields, put_text, refusal};
use super::rows::{BLOB, DOUBLE, LONGLONG, NOTHING, RowFormat, TINY, VAR_STRING};
use crate::common::*;
use crate::drivers::placeholders::{Dialect, Template};
use crate::drivers::{Binding, Database, GENERAL, Statement, as_binary, sql_error};

const PREPARE: u8 = 22;
const EXECUTE: u8 = 23;

pub struct Query {
    client: Rc<MySql>,
    template: Template,
    binding: Binding,
    /// The server's number for it, and how many parameters it has.
    prepared: Option<(u32, usize)>,
    current: RefCell<Outcome>,
    later: RefCell<VecDeque<Reply>>,
}

/// The command that runs a prepared statement.
fn execution(id: u32, arguments: &[Value]) -> Vec<u8> {
    let (mut nulls, mut types, mut values) = (vec![0; arguments.len().div_ceil(8)], Vec::new(), Vec::new());
    for (position, argument) in arguments.iter().enumerate() {
        let (kind, fixed) = match argument.view() {
            View::Bool(bool) => (TINY, vec![bool.into()]),
            View::Int(int) => (LONGLONG, int.to_le_bytes().into()),
            View::Float(float) => (DOUBLE, float.to_le_bytes().into()),
            View::Str(_) => (VAR_STRING, Vec::new()),
            View::Array(_) => (BLOB, Vec::new()),
            _ => (NOTHING, Vec::new()),
        };
        nulls[position / 8] |= u8::from(kind == NOTHING) << (position % 8);
        types.extend([kind, 0]);
        values.extend(fixed);
        argument.as_str().or(as_binary(argument)).into_iter().for_each(|text| put_text(&mut values, text));
    }
    // No cursor, one iteration, and then word that the types follow.
    let has_types: &[u8] = if arguments.is_empty() { &[] } else { &[1] };
    [&id.to_le_bytes()[..], &[0, 1, 0, 0, 0], &nulls, has_types, &types, &values].concat()
}

impl Query {
    pub fn prepare(vm: &mut Vm, client: Rc<MySql>, sql: &[u8], binding: Binding) -> Result<Self> {
        let template = match binding {
            Binding::Nothing | Binding::NothingTyped | Binding::Verbatim => Template::verbatim(sql),
            _ => Template::parse(vm, sql, Dialect::MySql { has_backslash_escapes: client.has_backslash_escapes() })?,
        };
        let mut query =
            Self { client, template, binding, prepared: None, current: RefCell::default(), later: RefCell::default() };
        if matches!(binding, Binding::Server | Binding::Verbatim) {
            query.prepare_on_server(vm)?;
        }
        Ok(query)
    }

    fn prepare_on_server(&mut self, vm: &mut Vm) -> Result<()> {
        let client = self.client.clone();
        let answer = client.command(vm, PREPARE, &self.template.fill(|_| Ok(b"?".into()))?, |vm| {
            let packet = client.packets.receive(vm)?;
            if packet.starts_with(&[ERROR]) {
                return Ok(Err(packet));
            }
            let mut fields = Fields(&packet);
            let counts = [1, 4, 2, 2].map(|width| fields.int(width));
            let [_, Some(id), Some(columns), Some(parameters)] = counts else {
                return Err(client.packets.wire.lost(vm));
            };
            client.read_columns(vm, parameters)?;
            Ok(Ok((id as u32, parameters as usize, client.read_columns(vm, columns)?)))
        })?;
        let (id, parameters, columns) = answer.map_err(|packet| refusal(vm, &packet))?;
        self.prepared = Some((id, parameters));
        self.current.get_mut().columns = columns;
        Ok(())
    }

    fn literal(&self, vm: &mut Vm, argument: &Value) -> Result<Vec<u8>> {
        Ok(match (argument.view(), as_binary(argument)) {
            (_, Some(bytes)) => self.client.quote(bytes, true),
            (View::Null, _) => b"NULL".into(),
            (View::Bool(bool), _) => vec![b'0' + u8::from(bool)],
            (View::Int(int), _) => int.to_string().into(),
            _ => self.client.quote(&vm.to_str(argument)?, false),
        })
    }
}

impl Drop for Query {
    fn drop(&mut self) {
        self.client.dropped.borrow_mut().extend(self.prepared.map(|(id, _)| id));
    }
}

impl Statement for Query {
    fn execute(&self, vm: &mut Vm, parameters: &Array) -> Result<()> {
        self.reset();
        let arguments = self.template.arguments(vm, parameters, self.binding == Binding::Verbatim)?;
        let replies = match self.prepared {
            Some((_, count)) if count != arguments.len() => {
                return Err(sql_error(vm, GENERAL, 2031, "No data supplied for parameters in prepared statement"));
            }
            Some((id, _)) => self.client.run(vm, EXECUTE, &execution(id, &arguments), RowFormat::Binary)?,
            None => {
                let sql = self.template.fill(|position| self.literal(vm, &arguments[position]))?;
                let format = if self.binding == Binding::Nothing { RowFormat::Text } else { RowFormat::TypedText };
                self.client.run(vm, QUERY, &sql, format)?
            }
        };
        self.later.replace(replies);
        self.next_result(vm).map(drop)
    }

    fn fetch(&self, _: &mut Vm) -> Result<Option<Array>> {
        Ok(self.current.borrow_mut().rows.pop_front())
    }

    fn columns(&self) -> Array {
        self.current.borrow().columns.iter().map(|column| Value::from(&column.description)).collect()
    }

    fn fact(&self, name: &[u8]) -> Value {
        let current = self.current.borrow();
        match name {
            b"changes" => current.changes.into(),
            b"insert_id" => current.insert_id.into(),
            b"warnings" => current.warnings.into(),
            b"info" => Some(&current.info[..]).filter(|info| !info.is_empty()).into(),
            b"has_more" => (!self.later.borrow().is_empty()).into(),
            b"parameter_count" => self.prepared.map_or(0, |(_, count)| count).into(),
            _ => Value::NULL,
        }
    }

    fn reset(&self) {
        self.current.borrow_mut().rows.clear();
        self.later.take();
    }

    fn next_result(&self, vm: &mut Vm) -> Result<bool> {
        let Some(reply) = self.later.borrow_mut().pop_front() else { return Ok(false) };
        self.current.replace(reply.map_err(|packet| refusal(vm, &packet))?);
        Ok(true)
    }
}
