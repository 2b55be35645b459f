//! The connection to a database server.

use std::cell::Cell;
use std::io;

use howdah_system::net::connection::Connection;
use howdah_system::net::tls;

use super::sql_error;
use crate::common::*;

const READ_SIZE: usize = 16 << 10;

pub struct Wire {
    connection: Connection,
    /// Set while an exchange is under way. If one was cut short, what comes next can't be understood.
    is_out_of_step: Cell<bool>,
    /// The SQLSTATE, the number and the message for a connection that is lost.
    loss: (&'static str, i64, &'static str),
}

impl Wire {
    pub fn new(connection: Connection, loss: (&'static str, i64, &'static str)) -> Self {
        // Without this, small messages are only slower.
        let _ = connection.socket.set_tcp_nodelay(true);
        Self { connection, is_out_of_step: false.into(), loss }
    }

    /// From now on, only a limit on the script cuts a wait short.
    pub fn wait_without_end(&self) {
        self.connection.timeout.set(None);
    }

    pub fn is_secure(&self) -> bool {
        self.connection.tls.borrow().is_some()
    }

    pub fn secure(&self, vm: &mut Vm, host: &str, options: Array) -> Result<io::Result<()>> {
        let options = tls::Options { values: options, context: None };
        options.secure(vm, &self.connection, host, options.method("tls", true))
    }

    pub fn lost(&self, vm: &mut Vm) -> Thrown {
        self.is_out_of_step.set(true);
        sql_error(vm, self.loss.0, self.loss.1, self.loss.2)
    }

    /// Sends a request and reads all of its answer.
    pub fn exchange<T>(&self, vm: &mut Vm, talk: impl FnOnce(&mut Vm) -> Result<T>) -> Result<T> {
        if self.is_out_of_step.replace(true) {
            return Err(self.lost(vm));
        }
        talk(vm).inspect(|_| self.is_out_of_step.set(false))
    }

    pub fn send(&self, vm: &mut Vm, bytes: &[u8]) -> Result<()> {
        self.connection.write_all(vm, bytes)?.map_err(|_| self.lost(vm))
    }

    /// Sends what needs no answer, if that takes no waiting.
    pub fn send_last(&self, bytes: &[u8]) {
        if !self.is_out_of_step.get() && !self.is_secure() {
            // The server copes without it.
            let _ = self.connection.socket.send(bytes);
        }
    }

    /// Adds at least one byte to a buffer.
    pub fn receive(&self, vm: &mut Vm, buffer: &mut bytes::BytesMut) -> Result<()> {
        let mut more = [0; READ_SIZE];
        vm.reserve(buffer.len(), 1)?;
        let Ok(count @ 1..) = self.connection.read(vm, &mut more)? else { return Err(self.lost(vm)) };
        buffer.extend_from_slice(&more[..count]);
        Ok(())
    }
}
