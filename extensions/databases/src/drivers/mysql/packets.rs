//! The framing of MySQL's protocol, and its integers and strings.

use std::cell::{Cell, RefCell};

use bytes::{Buf, BytesMut};

use crate::common::*;
use crate::drivers::wire::Wire;
use crate::drivers::{GENERAL, sql_error};

/// A payload of this length goes on in the next packet.
const FULL: usize = 0xff_ffff;
const HEADER: usize = 4;
pub const OK: u8 = 0;
pub const NULL: u8 = 0xfb;
pub const END: u8 = 0xfe;
pub const ERROR: u8 = 0xff;

pub struct Packets {
    pub wire: Wire,
    unread: RefCell<BytesMut>,
    /// It starts again with each command.
    pub sequence: Cell<u8>,
}

impl Packets {
    pub fn new(wire: Wire) -> Self {
        Self { wire, unread: RefCell::default(), sequence: 0.into() }
    }

    pub fn framed(&self, payload: &[u8]) -> Vec<u8> {
        let last = payload.len().is_multiple_of(FULL).then_some(&[][..]);
        let mut bytes = Vec::with_capacity(HEADER + payload.len());
        for piece in payload.chunks(FULL).chain(last) {
            bytes.extend(&piece.len().to_le_bytes()[..3]);
            bytes.push(self.sequence.replace(self.sequence.get().wrapping_add(1)));
            bytes.extend(piece);
        }
        bytes
    }

    pub fn send(&self, vm: &mut Vm, payload: &[u8]) -> Result<()> {
        self.wire.send(vm, &self.framed(payload))
    }

    pub fn receive(&self, vm: &mut Vm) -> Result<Vec<u8>> {
        let (mut unread, mut payload) = (self.unread.take(), Vec::new());
        loop {
            let length = Fields(&unread).int(3).map(|length| length as usize);
            let Some(length) = length.filter(|length| unread.len() >= HEADER + length) else {
                self.wire.receive(vm, &mut unread)?;
                continue;
            };
            self.sequence.set(unread[3].wrapping_add(1));
            payload.extend(&unread[HEADER..HEADER + length]);
            unread.advance(HEADER + length);
            if length < FULL {
                self.unread.replace(unread);
                return Ok(payload);
            }
        }
    }
}

/// Reads the fields of a payload in turn. Each gives `None` if the payload is too short.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    pub fn int(&mut self, width: usize) -> Option<u64> {
        Some(self.bytes(width)?.iter().rev().fold(0, |int, &byte| int << 8 | u64::from(byte)))
    }

    /// An integer whose first byte says how long it is.
    pub fn count(&mut self) -> Option<u64> {
        match self.int(1)? {
            0xfc => self.int(2),
            0xfd => self.int(3),
            0xfe => self.int(8),
            small => Some(small),
        }
    }

    pub fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.count()?;
        self.bytes(length.try_into().ok()?)
    }

    /// Up to a zero, or to the end.
    pub fn terminated(&mut self) -> &'a [u8] {
        let text = self.0.split(|&byte| byte == 0).next().unwrap_or_default();
        self.0 = self.0.get(text.len() + 1..).unwrap_or_default();
        text
    }
}

/// Writes what [`Fields::text`] reads.
pub fn put_text(payload: &mut Vec<u8>, text: &[u8]) {
    match u8::try_from(text.len()) {
        Ok(length @ ..NULL) => payload.push(length),
        _ => payload.extend([END].into_iter().chain((text.len() as u64).to_le_bytes())),
    }
    payload.extend(text);
}

/// Throws what an error packet says.
pub fn refusal(vm: &mut Vm, packet: &[u8]) -> Thrown {
    let mut fields = Fields(packet.get(1..).unwrap_or_default());
    let code = fields.int(2).unwrap_or(0) as i64;
    let state = fields.0.starts_with(b"#").then(|| fields.bytes(6)).flatten();
    sql_error(vm, &state.map_or(GENERAL.into(), |state| lossy(&state[1..])), code, fields.0)
}
