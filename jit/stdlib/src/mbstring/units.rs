//! UTF-16, UTF-32 and the UCS encodings, whose code units have two or four bytes.

use super::encoding::BAD;
use crate::common::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Big,
    Little,
    /// As a leading mark says, or else big-endian.
    Marked,
}

#[derive(Clone, Copy)]
pub struct Units {
    pub size: usize,
    pub order: Order,
    /// Whether only Unicode's characters are valid, with pairs of surrogates for those that need them.
    pub is_utf: bool,
}

impl Order {
    pub fn read(self, unit: &[u8]) -> u32 {
        let append = |code: u32, &byte: &u8| code << 8 | u32::from(byte);
        if self == Self::Little { unit.iter().rev().fold(0, append) } else { unit.iter().fold(0, append) }
    }
}

pub fn from_utf16(units: impl Iterator<Item = u16>) -> impl Iterator<Item = u32> {
    char::decode_utf16(units).map(|char| char.map_or(BAD, u32::from))
}

pub fn to_utf16(codes: &[u32]) -> Vec<u16> {
    codes.iter().copied().filter_map(char::from_u32).collect::<String>().encode_utf16().collect()
}

impl Units {
    pub fn has_pairs(self) -> bool {
        self.is_utf && self.size == 2
    }

    pub fn has(self, code: u32) -> bool {
        match self.size {
            _ if self.is_utf => char::from_u32(code).is_some(),
            2 => code <= 0xffff,
            _ => code != BAD,
        }
    }

    /// The order that a text's mark says, if it has one.
    pub fn marked_order(self, bytes: &[u8]) -> Option<Order> {
        let mark = bytes.get(..self.size).filter(|_| self.order == Order::Marked)?;
        [Order::Big, Order::Little].into_iter().find(|order| order.read(mark) == 0xfeff)
    }

    pub fn decode(self, vm: &mut Vm, bytes: &[u8]) -> Result<Vec<u32>> {
        let (order, bytes) = self.marked_order(bytes).map_or((self.order, bytes), |order| (order, &bytes[self.size..]));
        let units = bytes.chunks_exact(self.size).map(|unit| order.read(unit));
        let mut codes = match self.has_pairs() {
            true => paced::collect(vm, from_utf16(units.map(|unit| unit as u16)))?,
            false => paced::collect(vm, units.map(|code| if self.has(code) { code } else { BAD }))?,
        };
        if !bytes.len().is_multiple_of(self.size) {
            codes.push(BAD);
        }
        Ok(codes)
    }

    pub fn encode(self, codes: &[u32]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(codes.len() * self.size);
        let mut put = |unit: u32| match (self.order == Order::Little, self.size) {
            (true, 2) => bytes.extend((unit as u16).to_le_bytes()),
            (false, 2) => bytes.extend((unit as u16).to_be_bytes()),
            (true, _) => bytes.extend(unit.to_le_bytes()),
            (false, _) => bytes.extend(unit.to_be_bytes()),
        };
        for &code in codes {
            match char::from_u32(code) {
                Some(char) if self.has_pairs() => {
                    char.encode_utf16(&mut [0; 2]).iter().for_each(|&unit| put(unit.into()))
                }
                None if self.has_pairs() => {}
                _ => put(code),
            }
        }
        bytes
    }
}
