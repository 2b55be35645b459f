//! Sending queries, and reading each answer whole.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};

use bytes::BytesMut;
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{DataRowBody, ErrorFields, Message, RowDescriptionBody};
use postgres_protocol::message::frontend;

pub use super::login::connect;
use super::statement::Query;
use crate::common::*;
use crate::drivers::wire::Wire;
use crate::drivers::{Binding, Database, GENERAL, Statement, hex, in_quotes, sql_error};

/// The number that PDO gives every error from PostgreSQL.
pub const FATAL: i64 = 7;
/// The ids of types.
const BOOL: u32 = 16;
const BYTES: u32 = 17;
const INTEGERS: [u32; 4] = [20, 21, 23, 26];
const FLOATS: [u32; 2] = [700, 701];
const IDLE: u8 = b'I';

pub struct Failure {
    state: String,
    pub message: String,
}

impl Failure {
    pub fn of(fields: ErrorFields<'_>) -> Self {
        let fields = fields.map(|field| Ok((field.type_(), lossy(field.value_bytes()).into_owned())));
        let mut fields: HashMap<u8, String> = fields.collect().unwrap_or_default();
        let mut message =
            format!("{}:  {}", fields.remove(&b'S').unwrap_or_default(), fields.remove(&b'M').unwrap_or_default());
        for (kind, label) in [(b'D', "DETAIL"), (b'H', "HINT"), (b'W', "CONTEXT")] {
            message.extend(fields.remove(&kind).map(|text| format!("\n{label}:  {text}")));
        }
        Self { state: fields.remove(&b'C').unwrap_or(GENERAL.into()), message }
    }
}

/// What the last statement of a query has come to.
#[derive(Default)]
pub struct Outcome {
    pub columns: Array,
    types: Vec<u32>,
    pub rows: VecDeque<Array>,
    pub changes: i64,
}

/// A value from its text. Bytes come in a list of their own, as a parameter's do.
fn typed(text: &[u8], kind: u32) -> Value {
    let digits = str::from_utf8(text).unwrap_or_default();
    let byte_at = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    match kind {
        BOOL => Some((text == b"t").into()),
        BYTES => (2..text.len()).step_by(2).map(byte_at).collect::<Option<Vec<u8>>>().map(|bytes| list![bytes].into()),
        _ if INTEGERS.contains(&kind) => digits.parse::<i64>().ok().map(Value::from),
        _ if FLOATS.contains(&kind) => digits.parse::<f64>().ok().map(Value::from),
        _ => None,
    }
    .unwrap_or_else(|| text.into())
}

impl Outcome {
    fn describing(body: &RowDescriptionBody) -> std::io::Result<Self> {
        let mut outcome = Self::default();
        body.fields().for_each(|field| {
            outcome.types.push(field.type_oid());
            outcome.columns.push(record! {
                "name" => field.name(), "type" => field.type_oid(), "table" => field.table_oid(),
                "length" => i64::from(field.type_size()), "modifier" => field.type_modifier(),
            });
            Ok(())
        })?;
        Ok(outcome)
    }

    fn add_row(&mut self, body: &DataRowBody) -> std::io::Result<()> {
        let places: Vec<_> = body.ranges().collect()?;
        let value = |(place, &kind): (Option<std::ops::Range<usize>>, &u32)| {
            place.map_or(Value::NULL, |place| typed(&body.buffer()[place], kind))
        };
        self.rows.push_back(places.into_iter().zip(&self.types).map(value).collect());
        Ok(())
    }
}

pub struct Postgres {
    pub wire: Wire,
    unread: RefCell<BytesMut>,
    /// What the server says of itself, such as `server_version`.
    parameters: RefCell<HashMap<String, String>>,
    transaction: Cell<u8>,
    pub process: Cell<i32>,
}

impl Postgres {
    pub fn new(wire: Wire) -> Self {
        Self {
            wire,
            unread: RefCell::default(),
            parameters: RefCell::default(),
            transaction: IDLE.into(),
            process: 0.into(),
        }
    }

    /// The next message, other than those that the server may send at any time.
    pub fn receive(&self, vm: &mut Vm) -> Result<Message> {
        let mut unread = self.unread.take();
        loop {
            match Message::parse(&mut unread).map_err(|_| self.wire.lost(vm))? {
                None => self.wire.receive(vm, &mut unread)?,
                Some(Message::NoticeResponse(_) | Message::NotificationResponse(_)) => {}
                Some(Message::ParameterStatus(body)) => {
                    let named = body.name().and_then(|name| Ok((name.to_owned(), body.value()?.to_owned())));
                    self.parameters.borrow_mut().extend(named);
                }
                Some(message) => {
                    self.unread.replace(unread);
                    return Ok(message);
                }
            }
        }
    }

    fn read_answer(&self, vm: &mut Vm) -> Result<std::result::Result<Outcome, Failure>> {
        let (mut last, mut current) = (Ok(Outcome::default()), Outcome::default());
        loop {
            match self.receive(vm)? {
                Message::RowDescription(body) => {
                    current = Outcome::describing(&body).map_err(|_| self.wire.lost(vm))?
                }
                Message::DataRow(body) => {
                    vm.reserve(body.buffer().len(), 1)?;
                    current.add_row(&body).map_err(|_| self.wire.lost(vm))?;
                }
                Message::CommandComplete(body) => {
                    let changes = body.tag().ok().and_then(|tag| tag.rsplit(' ').next()?.parse().ok()).unwrap_or(0);
                    last = Ok(Outcome { changes, ..std::mem::take(&mut current) });
                }
                Message::ErrorResponse(body) => last = Err(Failure::of(body.fields())),
                Message::CopyInResponse(_) | Message::CopyOutResponse(_) => {
                    return Err(vm.unsupported("COPY to or from the client"));
                }
                Message::ReadyForQuery(body) => {
                    self.transaction.set(body.status());
                    return Ok(last);
                }
                _ => {}
            }
        }
    }

    /// Sends the messages that `write` makes for a statement, which end with one that has the server get ready again.
    pub fn run(
        &self,
        vm: &mut Vm,
        sql: &[u8],
        write: impl FnOnce(&str, &mut BytesMut) -> Option<()>,
    ) -> Result<Outcome> {
        let mut messages = BytesMut::new();
        if str::from_utf8(sql).ok().and_then(|sql| write(sql, &mut messages)).is_none() {
            return Err(sql_error(vm, "22021", FATAL, "ERROR:  invalid byte sequence for encoding \"UTF8\""));
        }
        let answer = self.wire.exchange(vm, |vm| self.wire.send(vm, &messages).and_then(|()| self.read_answer(vm)))?;
        answer.map_err(|failure| sql_error(vm, &failure.state, FATAL, failure.message))
    }

    pub fn run_text(&self, vm: &mut Vm, sql: &[u8]) -> Result<Outcome> {
        self.run(vm, sql, |sql, messages| frontend::query(sql, messages).ok())
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let mut farewell = BytesMut::new();
        frontend::terminate(&mut farewell);
        self.wire.send_last(&farewell);
    }
}

impl Database for Postgres {
    fn execute(&self, vm: &mut Vm, sql: &[u8]) -> Result<i64> {
        self.run_text(vm, sql).map(|outcome| if outcome.types.is_empty() { outcome.changes } else { 0 })
    }

    fn prepare(self: Rc<Self>, vm: &mut Vm, sql: &[u8], binding: Binding) -> Result<Rc<dyn Statement>> {
        Ok(Rc::new(Query::prepare(vm, self, sql, binding)?))
    }

    fn quote(&self, text: &[u8], is_binary: bool) -> Vec<u8> {
        let quoted = if is_binary { format!("'\\x{}'", hex(text)).into() } else { in_quotes(text) };
        if self.parameters.borrow().get("standard_conforming_strings").is_some_and(|setting| setting == "on") {
            return quoted;
        }
        quoted.split(|&byte| byte == b'\\').collect::<Vec<_>>().join(&b"\\\\"[..])
    }

    fn fact(&self, name: &[u8]) -> Value {
        match name {
            b"in_transaction" => (self.transaction.get() != IDLE).into(),
            b"version" => self.parameters.borrow().get("server_version").cloned().into(),
            b"process" => self.process.get().into(),
            _ => Value::NULL,
        }
    }
}
