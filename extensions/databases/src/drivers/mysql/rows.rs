//! Columns, and the values in rows.

use super::packets::{Fields, NULL};
use crate::common::*;

/// The types of columns.
pub const TINY: u8 = 1;
const SHORT: u8 = 2;
const LONG: u8 = 3;
const FLOAT: u8 = 4;
pub const DOUBLE: u8 = 5;
pub const NOTHING: u8 = 6;
const TIMESTAMP: u8 = 7;
pub const LONGLONG: u8 = 8;
const INT24: u8 = 9;
const DATE: u8 = 10;
const TIME: u8 = 11;
const DATETIME: u8 = 12;
const YEAR: u8 = 13;
const BIT: u8 = 16;
pub const BLOB: u8 = 252;
pub const VAR_STRING: u8 = 253;

const UNSIGNED: u64 = 32;
const ZERO_FILLED: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowFormat {
    Text,
    /// It comes as text, and numbers are made of that.
    TypedText,
    Binary,
}

pub struct Column {
    kind: u8,
    flags: u64,
    length: usize,
    decimals: usize,
    /// What `mysqli_fetch_field` gives.
    pub description: Array,
}

/// An integer, or its digits if PHP has none so large.
fn unsigned(int: u64) -> Value {
    i64::try_from(int).map_or_else(|_| int.to_string().into(), Value::from)
}

impl Column {
    pub fn parse(packet: &[u8]) -> Option<Self> {
        let mut fields = Fields(packet);
        let (catalog, schema, table, own_table) = (fields.text()?, fields.text()?, fields.text()?, fields.text()?);
        let (name, own_name, _) = (fields.text()?, fields.text()?, fields.count()?);
        let (charset, length, kind, flags, decimals) =
            (fields.int(2)?, fields.int(4)?, fields.int(1)?, fields.int(2)?, fields.int(1)?);
        let description = record! {
            "name" => name, "orgname" => own_name, "table" => table, "orgtable" => own_table, "def" => "", "db" => schema,
            "catalog" => catalog, "max_length" => 0, "length" => length as i64, "charsetnr" => charset as i64,
            "flags" => flags as i64, "type" => kind as i64, "decimals" => decimals as i64,
        };
        Some(Self { kind: kind as u8, flags, length: length as usize, decimals: decimals as usize, description })
    }

    fn typed(&self, text: &[u8]) -> Value {
        let digits = str::from_utf8(text).unwrap_or_default();
        match self.kind {
            TINY | SHORT | LONG | LONGLONG | INT24 if self.flags & ZERO_FILLED == 0 => {
                digits.parse::<i64>().ok().map(Value::from)
            }
            FLOAT | DOUBLE => digits.parse::<f64>().ok().map(Value::from),
            BIT => Some(unsigned(text.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))),
            _ => None,
        }
        .unwrap_or_else(|| text.into())
    }

    fn integer(&self, fields: &mut Fields<'_>, width: usize) -> Option<Value> {
        let (bits, unused) = (fields.int(width)?, 64 - 8 * width);
        Some(match self.flags & (UNSIGNED | ZERO_FILLED) {
            0 => ((bits << unused) as i64 >> unused).into(),
            UNSIGNED => unsigned(bits),
            _ => format!("{bits:0width$}", width = self.length.min(255)).into(),
        })
    }

    /// Parts at the end that are zero are left out of the packet.
    fn moment(&self, packed: &[u8]) -> String {
        let mut fields = Fields(packed);
        let mut next = |width| fields.int(width).unwrap_or(0);
        let (start, hours) = match self.kind {
            TIME => (if next(1) == 0 { "" } else { "-" }.to_owned(), next(4) * 24 + next(1)),
            _ => (format!("{:04}-{:02}-{:02} ", next(2), next(1), next(1)), next(1)),
        };
        let clock = format!("{hours:02}:{:02}:{:02}", next(1), next(1));
        match (self.kind, self.decimals) {
            (DATE, _) => start.trim_end().to_owned(),
            (_, digits @ 1..=6) => format!("{start}{clock}.{}", &format!("{:06}", next(4))[..digits]),
            _ => start + &clock,
        }
    }

    fn binary(&self, fields: &mut Fields<'_>) -> Option<Value> {
        match self.kind {
            TINY => self.integer(fields, 1),
            SHORT | YEAR => self.integer(fields, 2),
            LONG | INT24 => self.integer(fields, 4),
            LONGLONG => self.integer(fields, 8),
            // By way of its shortest digits, so that 0.1 stays 0.1.
            FLOAT => f32::from_bits(fields.int(4)? as u32).to_string().parse::<f64>().ok().map(Value::from),
            DOUBLE => Some(f64::from_bits(fields.int(8)?).into()),
            TIMESTAMP | DATE | TIME | DATETIME => Some(self.moment(fields.text()?).into()),
            _ => Some(self.typed(fields.text()?)),
        }
    }
}

pub fn parse_row(packet: &[u8], columns: &[Column], format: RowFormat) -> Option<Array> {
    let mut fields = Fields(packet);
    if format == RowFormat::Binary {
        // After a zero come bits that say which values are null, of which the first two are unused.
        let nulls = &fields.bytes(1 + (columns.len() + 2).div_ceil(8))?[1..];
        let is_null = |position: usize| nulls[(position + 2) / 8] >> ((position + 2) % 8) & 1 != 0;
        let value = |(position, column): (usize, &Column)| {
            if is_null(position) { Some(Value::NULL) } else { column.binary(&mut fields) }
        };
        return columns.iter().enumerate().map(value).collect();
    }
    let value = |column: &Column| match *fields.0.first()? {
        NULL => fields.bytes(1).map(|_| Value::NULL),
        _ if format == RowFormat::Text => fields.text().map(Value::from),
        _ => fields.text().map(|text| column.typed(text)),
    };
    columns.iter().map(value).collect()
}
