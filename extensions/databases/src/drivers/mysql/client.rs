//! Commands, and their replies. Each reply is read whole, so the connection is always ready for another command.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use howdah_system::net::address::Address;
use howdah_system::net::connection::timeout_of;

use super::login::{Greeting, log_in};
use super::packets::{END, ERROR, Fields, NULL, OK, Packets, refusal};
use super::rows::{Column, RowFormat, parse_row};
use super::statement::Query;
use crate::bridge::database_as;
use crate::common::*;
use crate::drivers::wire::Wire;
use crate::drivers::{Binding, Database, GENERAL, Statement, hex, in_quotes, sql_error, text_option};

const QUIT: u8 = 1;
pub const QUERY: u8 = 3;
const CLOSE_STATEMENT: u8 = 25;

/// The bits of the server's status.
const IN_TRANSACTION: u64 = 1;
const MORE_RESULTS: u64 = 8;
const NO_BACKSLASH_ESCAPES: u64 = 0x200;

/// What one statement has come to.
#[derive(Default)]
pub struct Outcome {
    pub columns: Vec<Column>,
    pub rows: VecDeque<Array>,
    pub changes: i64,
    pub insert_id: i64,
    pub warnings: i64,
    pub info: Vec<u8>,
}

/// An outcome, or an error packet.
pub type Reply = std::result::Result<Outcome, Vec<u8>>;

pub struct MySql {
    pub packets: Packets,
    greeting: Greeting,
    status: Cell<u64>,
    insert_id: Cell<i64>,
    /// The prepared statements that have been dropped. The server is told with the next command.
    pub dropped: RefCell<Vec<u32>>,
}

/// Where the options say that the server is. As in PHP, `localhost` means its Unix socket.
fn address_of(options: &Array) -> Address {
    let port = text_option(options, "port").and_then(|port| port.to_string().parse().ok()).unwrap_or(3306);
    match text_option(options, "host").filter(|host| **host != *b"localhost") {
        Some(host) => Address::tcp(&lossy(&host), port),
        None => Address::unix(&text_option(options, "unix_socket").unwrap_or("/run/mysqld/mysqld.sock".into())),
    }
}

impl MySql {
    pub fn connect(vm: &mut Vm, options: &Array) -> Result<Self> {
        let address = address_of(options);
        let timeout =
            options.get_named("timeout").and_then(Value::as_int).and_then(|seconds| timeout_of(seconds as f64));
        let connection =
            address.connect(vm, timeout)?.map_err(|unopened| sql_error(vm, GENERAL, 2002, unopened.reason))?;
        connection.timeout.set(timeout);
        let packets = Packets::new(Wire::new(connection, (GENERAL, 2006, "MySQL server has gone away")));
        let greeting = log_in(vm, &packets, address.host(), options)?;
        packets.wire.wait_without_end();
        let client = Self { packets, greeting, status: 0.into(), insert_id: 0.into(), dropped: RefCell::default() };
        // The answer has the server's status, which quoting depends on.
        client.execute(vm, b"DO 0").map(|_| client)
    }

    pub fn has_backslash_escapes(&self) -> bool {
        self.status.get() & NO_BACKSLASH_ESCAPES == 0
    }

    /// Sends a command, and has `read` take all of the answer.
    pub fn command<T>(
        &self,
        vm: &mut Vm,
        code: u8,
        payload: &[u8],
        read: impl FnOnce(&mut Vm) -> Result<T>,
    ) -> Result<T> {
        let first_packet = |code: u8, payload: &[u8]| {
            self.packets.sequence.set(0);
            self.packets.framed(&[&[code], payload].concat())
        };
        self.packets.wire.exchange(vm, |vm| {
            let mut bytes: Vec<u8> =
                self.dropped.take().iter().flat_map(|id| first_packet(CLOSE_STATEMENT, &id.to_le_bytes())).collect();
            bytes.extend(first_packet(code, payload));
            self.packets.wire.send(vm, &bytes)?;
            read(vm)
        })
    }

    /// Gives a reply for each statement, up to the first that fails.
    pub fn run(&self, vm: &mut Vm, code: u8, payload: &[u8], format: RowFormat) -> Result<VecDeque<Reply>> {
        self.command(vm, code, payload, |vm| {
            let mut replies = VecDeque::new();
            loop {
                replies.push_back(self.read_reply(vm, format)?);
                if replies.back().is_some_and(Reply::is_err) || self.status.get() & MORE_RESULTS == 0 {
                    return Ok(replies);
                }
            }
        })
    }

    pub fn understood<T>(&self, vm: &mut Vm, parsed: Option<T>) -> Result<T> {
        parsed.ok_or_else(|| self.packets.wire.lost(vm))
    }

    fn parse_ok(&self, packet: &[u8]) -> Option<Outcome> {
        let mut fields = Fields(&packet[1..]);
        let (changes, insert_id) = (fields.count()? as i64, fields.count()? as i64);
        self.status.set(fields.int(2)?);
        self.insert_id.set(insert_id);
        Some(Outcome {
            changes,
            insert_id,
            warnings: fields.int(2)? as i64,
            info: fields.text().unwrap_or_default().into(),
            ..Outcome::default()
        })
    }

    /// Gives the count of warnings.
    fn parse_end(&self, packet: &[u8]) -> Option<i64> {
        let mut fields = Fields(&packet[1..]);
        let warnings = fields.int(2)?;
        self.status.set(fields.int(2)?);
        Some(warnings as i64)
    }

    pub fn read_columns(&self, vm: &mut Vm, count: u64) -> Result<Vec<Column>> {
        let mut columns = Vec::new();
        for _ in 0..count {
            let packet = self.packets.receive(vm)?;
            columns.push(self.understood(vm, Column::parse(&packet))?);
        }
        if count > 0 {
            self.packets.receive(vm)?;
        }
        Ok(columns)
    }

    fn read_reply(&self, vm: &mut Vm, format: RowFormat) -> Result<Reply> {
        let packet = self.packets.receive(vm)?;
        let count = match packet.first() {
            Some(&ERROR) => return Ok(Err(packet)),
            Some(&OK) => return self.understood(vm, self.parse_ok(&packet)).map(Ok),
            Some(&END) => return self.understood(vm, self.parse_end(&packet)).map(|_| Ok(Outcome::default())),
            // We didn't offer to send local files, so a server that asks for one is not to be trusted.
            Some(&NULL) => None,
            _ => Fields(&packet).count(),
        };
        let count = self.understood(vm, count)?;
        let mut outcome = Outcome { columns: self.read_columns(vm, count)?, ..Outcome::default() };
        loop {
            let packet = self.packets.receive(vm)?;
            vm.reserve(packet.len(), 1)?;
            match packet.first() {
                Some(&ERROR) => return Ok(Err(packet)),
                Some(&END) if packet.len() < 9 => {
                    let warnings = self.understood(vm, self.parse_end(&packet))?;
                    self.insert_id.set(0);
                    return Ok(Ok(Outcome { changes: outcome.rows.len() as i64, warnings, ..outcome }));
                }
                _ => outcome.rows.push_back(self.understood(vm, parse_row(&packet, &outcome.columns, format))?),
            }
        }
    }
}

impl Drop for MySql {
    fn drop(&mut self) {
        self.packets.sequence.set(0);
        self.packets.wire.send_last(&self.packets.framed(&[QUIT]));
    }
}

impl Database for MySql {
    fn execute(&self, vm: &mut Vm, sql: &[u8]) -> Result<i64> {
        let replies: std::result::Result<Vec<_>, _> = self.run(vm, QUERY, sql, RowFormat::Text)?.into_iter().collect();
        Ok(replies.map_err(|packet| refusal(vm, &packet))?.first().map_or(0, |first| first.changes))
    }

    fn prepare(self: Rc<Self>, vm: &mut Vm, sql: &[u8], binding: Binding) -> Result<Rc<dyn Statement>> {
        Ok(Rc::new(Query::prepare(vm, self, sql, binding)?))
    }

    /// The character set must be one in which no character hides a quote or a backslash. The prelude sees to that.
    fn quote(&self, text: &[u8], is_binary: bool) -> Vec<u8> {
        if is_binary {
            return format!("X'{}'", hex(text)).into();
        }
        if !self.has_backslash_escapes() {
            return in_quotes(text);
        }
        let mut quoted = vec![b'\''];
        for &byte in text {
            match b"\0\n\r\x1a\\'\"".iter().position(|&special| special == byte) {
                Some(position) => quoted.extend([b'\\', b"0nrZ\\'\""[position]]),
                None => quoted.push(byte),
            }
        }
        quoted.push(b'\'');
        quoted
    }

    fn fact(&self, name: &[u8]) -> Value {
        match name {
            b"in_transaction" => (self.status.get() & IN_TRANSACTION != 0).into(),
            b"insert_id" => self.insert_id.get().into(),
            b"version" => self.greeting.version[..].into(),
            b"process" => self.greeting.thread.into(),
            _ => Value::NULL,
        }
    }
}

/// Sends a command that has one packet for an answer, and gives that.
#[builtin("Howdah\\mysql_command")]
fn command(vm: &mut Vm, owner: &Object, code: i64, payload: &[u8]) -> Result<Vec<u8>> {
    let client = database_as::<MySql>(vm, owner)?;
    let packet = client.command(vm, code as u8, payload, |vm| client.packets.receive(vm))?;
    if packet.starts_with(&[ERROR]) { Err(refusal(vm, &packet)) } else { Ok(packet) }
}
