//! Character encodings, and text as code points.

use super::catalog::{self, BYTES, MISSING, UTF_8};
use super::settings::{State, Substitute, internal_encoding};
use super::shifted::Family;
use super::table::Table;
use super::transfer::Transfer;
use super::units::Units;
use super::utf7::Utf7;
use crate::common::*;

/// Stands for a malformed character among code points.
pub const BAD: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Form {
    Utf8,
    /// Each byte below this bound is its own code point.
    Bytes(u32),
    Units(Units),
    Utf7(Utf7),
    Table(&'static Table),
    Shifted(Family, &'static Table),
    Transfer(Transfer),
}

pub struct Encoding {
    pub name: &'static str,
    /// Empty if it has none.
    pub mime_name: &'static str,
    /// With spaces between.
    pub aliases: &'static str,
    pub form: Form,
}

impl Encoding {
    /// The encoding with a name. One of PHP's that is missing here ends the script.
    pub fn find(vm: &mut Vm, name: &[u8]) -> Result<Option<&'static Self>> {
        match catalog::find(name) {
            None if MISSING.split(' ').any(|missing| missing.as_bytes().eq_ignore_ascii_case(name)) => {
                Err(vm.unsupported(format!("the encoding {}", lossy(name))))
            }
            found => Ok(found),
        }
    }

    /// The encoding that an argument names.
    pub fn named(vm: &mut Vm, name: &[u8], number: usize) -> Result<&'static Self> {
        let found = Self::find(vm, name)?;
        found.ok_or_else(|| vm.invalid(number, format!("must be a valid encoding, \"{}\" given", lossy(name))))
    }

    /// The encoding that an argument names, or else the internal one. A deprecated one says so, unless it was
    /// also the last to be named.
    #[inline]
    pub fn given(vm: &mut Vm, name: Option<&[u8]>, number: usize) -> Result<&'static Self> {
        let encoding = match name {
            None => return Ok(internal_encoding(vm)),
            Some(b"UTF-8" | b"utf-8") => &UTF_8,
            Some(name) => Self::named(vm, name, number)?,
        };
        let previous = vm.extension::<State>().last_named.replace(encoding);
        if let Form::Transfer(transfer) = encoding.form
            && previous.is_none_or(|previous| previous.name != encoding.name)
        {
            vm.deprecate_here(transfer.deprecation())?;
        }
        Ok(encoding)
    }

    /// The text as it is, if it is valid and the encoding is UTF-8. Most calls take this short cut.
    #[inline]
    pub fn as_utf8<'a>(&self, bytes: &'a [u8]) -> Option<&'a str> {
        if self.is_utf8() { crate::utf8::checked(bytes) } else { None }
    }

    pub fn is_utf8(&self) -> bool {
        matches!(self.form, Form::Utf8)
    }

    /// Whether it encodes bytes rather than characters.
    fn is_for_bytes(&self) -> bool {
        matches!(self.form, Form::Transfer(transfer) if transfer != Transfer::Entities)
    }

    /// How many bytes each character has, if that is fixed.
    pub fn fixed_width(&self) -> Option<usize> {
        match self.form {
            Form::Bytes(_) | Form::Transfer(Transfer::Uuencode) => Some(1),
            Form::Units(units) if !units.has_pairs() => Some(units.size),
            Form::Table(table) if table.is_single_byte() => Some(1),
            _ => None,
        }
    }

    /// How many bytes the first character should have, in an encoding without shift states.
    pub fn char_length(&self, bytes: &[u8]) -> Option<usize> {
        match (self.form, bytes) {
            (Form::Utf8, [0xc2..0xe0, ..]) => Some(2),
            (Form::Utf8, [0xe0..0xf0, ..]) => Some(3),
            (Form::Utf8, [0xf0..0xf8, ..]) => Some(4),
            (Form::Utf8, _) => Some(1),
            (Form::Table(table), _) => Some(table.char_length(bytes)),
            _ => self.fixed_width(),
        }
    }

    /// Whether a text keeps the rules that decoding doesn't insist on.
    pub fn is_orderly(&self, bytes: &[u8]) -> bool {
        match self.form {
            Form::Utf7(utf7) => utf7.is_orderly(bytes),
            Form::Shifted(family, _) if matches!(self.name, "JIS" | "ISO-2022-JP") => family.is_orderly(bytes),
            _ => true,
        }
    }

    pub fn is_valid(&self, vm: &mut Vm, bytes: &[u8]) -> Result<bool> {
        if self.is_utf8() {
            return Ok(crate::utf8::checked(bytes).is_some());
        }
        Ok(!self.decode(vm, bytes)?.contains(&BAD) && self.is_orderly(bytes))
    }

    pub fn decode(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Vec<u32>> {
        let codes = match self.form {
            Form::Utf8 if let Some(text) = crate::utf8::checked(bytes) => {
                vm.pace_bytes(bytes.len())?;
                vm.reserve(bytes.len(), size_of::<u32>())?;
                let mut codes = Vec::with_capacity(bytes.len());
                codes.extend(text.chars().map(u32::from));
                codes
            }
            Form::Utf8 => {
                let malformed = |chunk: std::str::Utf8Chunk<'_>| chunk.invalid().first().map(|_| BAD);
                let codes = bytes.utf8_chunks().flat_map(|it| it.valid().chars().map(u32::from).chain(malformed(it)));
                return paced::collect(vm, codes);
            }
            Form::Bytes(bound) => {
                let codes = bytes.iter().map(|&byte| if u32::from(byte) < bound { byte.into() } else { BAD });
                return paced::collect(vm, codes);
            }
            Form::Units(units) => return units.decode(vm, bytes),
            Form::Table(table) => return paced::collect(vm, table.decode(bytes)),
            Form::Utf7(utf7) => utf7.decode(bytes),
            Form::Shifted(family, table) => family.decode(table, bytes),
            Form::Transfer(transfer) => transfer.decode(bytes),
        };
        vm.pace(codes.len()).map(|()| codes)
    }

    /// Decodes two texts, such as a haystack and its needle.
    pub fn decode_both(&self, vm: &mut Vm, [first, second]: [&[u8]; 2]) -> Result<[Vec<u32>; 2]> {
        Ok([self.decode(vm, first)?, self.decode(vm, second)?])
    }

    pub fn has(&self, code: u32) -> bool {
        match self.form {
            Form::Bytes(bound) => code < bound,
            Form::Units(units) => units.has(code),
            Form::Utf8 => code <= char::MAX.into(),
            Form::Utf7(_) => char::from_u32(code).is_some(),
            Form::Table(table) | Form::Shifted(_, table) => table.key(&[code]).is_some(),
            Form::Transfer(_) => code != BAD,
        }
    }

    /// How many code points at the start make one character, if the encoding has that.
    fn first_length(&self, codes: &[u32]) -> Option<usize> {
        match self.form {
            Form::Table(table) => table.key(codes).map(|(_, count)| count),
            _ => self.has(codes[0]).then_some(1),
        }
    }

    /// Encodes text, with the script's choice of substitute for what is malformed or missing.
    pub fn encode(&self, vm: &mut Vm, codes: &[u32]) -> Result<Vec<u8>> {
        let substitute = vm.extension::<State>().substitute;
        Ok(self.encode_with(vm, codes, substitute)?.0)
    }

    /// Also gives the number of characters that needed the substitute.
    pub fn encode_with(&self, vm: &mut Vm, mut codes: &[u32], substitute: Substitute) -> Result<(Vec<u8>, usize)> {
        // These two forms are the commonest, and have all the codes up to their highest.
        if matches!(self.form, Form::Utf8 | Form::Bytes(_)) && self.has(codes.iter().copied().max().unwrap_or(0)) {
            vm.pace_bytes(codes.len())?;
            return Ok((self.encode_known(codes), 0));
        }
        let mut known = Vec::with_capacity(codes.len());
        let mut errors = 0;
        while let Some(&code) = codes.first() {
            vm.pace(1)?;
            let length = self.first_length(codes);
            errors += usize::from(length.is_none());
            match (length, substitute) {
                (Some(length), _) => known.extend_from_slice(&codes[..length]),
                (_, Substitute::Nothing) => {}
                (_, Substitute::Char(char)) if self.has(char) => known.push(char),
                (_, Substitute::Long) if code != BAD => known.extend(format!("U+{code:X}").chars().map(u32::from)),
                (_, Substitute::Entity) if code != BAD => known.extend(format!("&#x{code:X};").chars().map(u32::from)),
                _ => known.push('?'.into()),
            }
            codes = &codes[length.unwrap_or(1)..];
        }
        Ok((self.encode_known(&known), errors))
    }

    /// The encoding has all of these.
    fn encode_known(&self, known: &[u32]) -> Vec<u8> {
        match self.form {
            Form::Utf8 => to_utf8(known),
            Form::Bytes(_) => known.iter().map(|&code| code as u8).collect(),
            Form::Units(units) => units.encode(known),
            Form::Utf7(utf7) => utf7.encode(known),
            Form::Table(table) => table.encode(known),
            Form::Shifted(family, table) => family.encode(table, known),
            Form::Transfer(transfer) => transfer.encode(known),
        }
    }

    /// Converts text to another encoding, and counts the characters that are lost.
    pub fn convert(&self, vm: &mut Vm, bytes: &[u8], to: &Self) -> Result<Vec<u8>> {
        if to.is_utf8() && self.as_utf8(bytes).is_some() {
            return Ok(bytes.to_vec());
        }
        let (from, to) = match (self.is_for_bytes(), to.is_for_bytes()) {
            (_, true) => (&BYTES, to),
            (true, _) => (self, &BYTES),
            _ => (self, to),
        };
        let codes = from.decode(vm, bytes)?;
        let substitute = vm.extension::<State>().substitute;
        let (converted, errors) = to.encode_with(vm, &codes, substitute)?;
        vm.extension::<State>().illegal_chars += errors;
        Ok(converted)
    }
}

/// PHP encodes a surrogate as if it were a character.
fn to_utf8(codes: &[u32]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(codes.len());
    for &code in codes {
        match char::from_u32(code) {
            Some(char) => crate::utf8::push(&mut bytes, char),
            None => bytes.extend([0xed, 0x80 | (code >> 6 & 63) as u8, 0x80 | (code & 63) as u8]),
        }
    }
    bytes
}
