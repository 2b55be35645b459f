//! Character encodings, and text as code points.

use encoding_rs as web;

use crate::common::*;

/// Stands for a malformed character among code points.
pub const BAD: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Utf8,
    /// Each byte below this bound is its own code point.
    Bytes(u32),
    /// Code units of a size, which may pair up as surrogates.
    Units {
        size: usize,
        order: Order,
        is_utf: bool,
    },
    Table(&'static web::Encoding),
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Big,
    Little,
    /// As a leading mark says, or else big-endian.
    Marked,
}

pub struct Encoding {
    /// Its own name, and then its aliases, with spaces between.
    names: &'static str,
    form: Form,
}

const fn units(names: &'static str, size: usize, order: Order, is_utf: bool) -> Encoding {
    Encoding { names, form: Form::Units { size, order, is_utf } }
}

const fn table(names: &'static str, table: &'static web::Encoding) -> Encoding {
    Encoding { names, form: Form::Table(table) }
}

pub static ENCODINGS: &[Encoding] = &[
    Encoding { names: "UTF-8 utf8", form: Form::Utf8 },
    Encoding { names: "ASCII US-ASCII us ANSI_X3.4-1968 ISO646-US", form: Form::Bytes(0x80) },
    Encoding { names: "7bit", form: Form::Bytes(0x80) },
    Encoding { names: "8bit binary", form: Form::Bytes(0x100) },
    Encoding { names: "ISO-8859-1 ISO8859-1 latin1", form: Form::Bytes(0x100) },
    units("UCS-4 ISO-10646-UCS-4 UCS4", 4, Order::Marked, false),
    units("UCS-4BE byte4be", 4, Order::Big, false),
    units("UCS-4LE byte4le", 4, Order::Little, false),
    units("UCS-2 ISO-10646-UCS-2 UCS2 UNICODE", 2, Order::Marked, false),
    units("UCS-2BE byte2be", 2, Order::Big, false),
    units("UCS-2LE byte2le", 2, Order::Little, false),
    units("UTF-32 utf32", 4, Order::Marked, true),
    units("UTF-32BE", 4, Order::Big, true),
    units("UTF-32LE", 4, Order::Little, true),
    units("UTF-16 utf16", 2, Order::Marked, true),
    units("UTF-16BE", 2, Order::Big, true),
    units("UTF-16LE", 2, Order::Little, true),
    table("EUC-JP EUC EUC_JP eucjp X-EUC-JP", &web::EUC_JP_INIT),
    table("SJIS x-sjis SHIFT-JIS Shift_JIS", &web::SHIFT_JIS_INIT),
    table("eucJP-win eucJP-open eucJP-ms", &web::EUC_JP_INIT),
    table("CP932 MS932 Windows-31J MS_Kanji", &web::SHIFT_JIS_INIT),
    table("SJIS-win SJIS-open SJIS-ms", &web::SHIFT_JIS_INIT),
    table("CP51932", &web::EUC_JP_INIT),
    table("JIS", &web::ISO_2022_JP_INIT),
    table("ISO-2022-JP", &web::ISO_2022_JP_INIT),
    table("GB18030 gb-18030", &web::GB18030_INIT),
    table("CP936 CP-936 GBK", &web::GBK_INIT),
    table("EUC-CN CN-GB EUC_CN eucCN GB2312", &web::GBK_INIT),
    table("BIG-5 CN-BIG5 BIG-FIVE BIGFIVE BIG5", &web::BIG5_INIT),
    table("CP950", &web::BIG5_INIT),
    table("EUC-KR EUC_KR eucKR", &web::EUC_KR_INIT),
    table("UHC CP949", &web::EUC_KR_INIT),
    table("Windows-1251 CP1251 CP-1251", &web::WINDOWS_1251_INIT),
    table("Windows-1252 cp1252", &web::WINDOWS_1252_INIT),
    table("Windows-1254 CP1254 CP-1254", &web::WINDOWS_1254_INIT),
    table("ISO-8859-2 ISO8859-2 latin2", &web::ISO_8859_2_INIT),
    table("ISO-8859-3 ISO8859-3 latin3", &web::ISO_8859_3_INIT),
    table("ISO-8859-4 ISO8859-4 latin4", &web::ISO_8859_4_INIT),
    table("ISO-8859-5 ISO8859-5 cyrillic", &web::ISO_8859_5_INIT),
    table("ISO-8859-6 ISO8859-6 arabic", &web::ISO_8859_6_INIT),
    table("ISO-8859-7 ISO8859-7 greek", &web::ISO_8859_7_INIT),
    table("ISO-8859-8 ISO8859-8 hebrew", &web::ISO_8859_8_INIT),
    table("ISO-8859-9 ISO8859-9 latin5", &web::WINDOWS_1254_INIT),
    table("ISO-8859-10 ISO8859-10 latin6", &web::ISO_8859_10_INIT),
    table("ISO-8859-13 ISO8859-13", &web::ISO_8859_13_INIT),
    table("ISO-8859-14 ISO8859-14 latin8", &web::ISO_8859_14_INIT),
    table("ISO-8859-15 ISO8859-15 LATIN-9", &web::ISO_8859_15_INIT),
    table("ISO-8859-16 ISO8859-16", &web::ISO_8859_16_INIT),
    table("CP866 CP-866 IBM866 IBM-866", &web::IBM866_INIT),
    table("KOI8-R KOI8R", &web::KOI8_R_INIT),
    table("KOI8-U KOI8U", &web::KOI8_U_INIT),
];

/// How the names start of the encodings that PHP has and Howdah lacks.
const MISSING: &str = "utf-7 utf7 base64 uuencode html qprint quoted-printable sjis- euc- iso-2022 cp5022 cp850 hz armscii utf-8- gb18030-";

/// What stands for a character that is malformed, or that an encoding lacks.
#[derive(Clone, Copy)]
pub enum Substitute {
    Char(u32),
    Nothing,
    /// `U+20AC`
    Long,
    /// `&#x20AC;`
    Entity,
}

/// The extension's settings for a run.
pub struct Settings {
    pub internal: Option<&'static Encoding>,
    pub substitute: Substitute,
    pub detect_order: Vec<&'static Encoding>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            internal: None,
            substitute: Substitute::Char('?'.into()),
            detect_order: vec![&ENCODINGS[1], &ENCODINGS[0]],
        }
    }
}

impl Encoding {
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(' ')
    }

    pub fn name(&self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    pub fn find(vm: &mut Vm, name: &[u8]) -> Result<Option<&'static Self>> {
        match ENCODINGS
            .iter()
            .find(|encoding| encoding.names().any(|known| known.as_bytes().eq_ignore_ascii_case(name)))
        {
            None if MISSING.split(' ').any(|start| name.to_ascii_lowercase().starts_with(start.as_bytes())) => {
                Err(vm.unsupported(format!("the encoding {}", lossy(name))))
            }
            found => Ok(found),
        }
    }

    /// The encoding that an argument names, or else the internal one.
    #[inline]
    pub fn given(vm: &mut Vm, name: Option<&[u8]>, number: usize) -> Result<&'static Self> {
        match name {
            Some(b"UTF-8" | b"utf-8") => Ok(&ENCODINGS[0]),
            Some(name) => Self::find(vm, name)?
                .ok_or_else(|| vm.invalid(number, format!("must be a valid encoding, \"{}\" given", lossy(name)))),
            None if let Some(internal) = vm.extension::<Settings>().internal => Ok(internal),
            None => {
                let name =
                    vm.ini.get("internal_encoding").filter(|name| !name.is_empty()).or(vm.ini.get("default_charset"));
                Ok(Self::find(vm, &Str::from(name.unwrap_or_default()))?.unwrap_or(&ENCODINGS[0]))
            }
        }
    }

    /// The text as it is, if it is valid and the encoding is UTF-8. Most calls take this short cut.
    #[inline]
    pub fn as_utf8<'a>(&self, bytes: &'a [u8]) -> Option<&'a str> {
        str::from_utf8(bytes).ok().filter(|_| self.is_utf8())
    }

    pub fn is_utf8(&self) -> bool {
        matches!(self.form, Form::Utf8)
    }

    /// How many bytes each character has, if that is fixed.
    pub fn fixed_width(&self) -> Option<usize> {
        match self.form {
            Form::Bytes(_) => Some(1),
            Form::Units { size, is_utf, .. } => (size == 4 || !is_utf).then_some(size),
            Form::Table(table) => table.is_single_byte().then_some(1),
            Form::Utf8 => None,
        }
    }

    pub fn is_valid(&self, vm: &mut Vm, bytes: &[u8]) -> Result<bool> {
        Ok(self.as_utf8(bytes).is_some() || !self.decode(vm, bytes)?.contains(&BAD))
    }

    pub fn decode(&self, vm: &mut Vm, bytes: &[u8]) -> Result<Vec<u32>> {
        match self.form {
            Form::Utf8 => {
                let malformed = |chunk: std::str::Utf8Chunk<'_>| chunk.invalid().first().map(|_| BAD);
                paced::collect(
                    vm,
                    bytes.utf8_chunks().flat_map(|it| it.valid().chars().map(u32::from).chain(malformed(it))),
                )
            }
            Form::Bytes(bound) => {
                paced::collect(vm, bytes.iter().map(|&byte| if u32::from(byte) < bound { byte.into() } else { BAD }))
            }
            Form::Units { size, order, is_utf } => decode_units(vm, bytes, size, order, is_utf),
            Form::Table(table) => {
                let code = |char| if char == char::REPLACEMENT_CHARACTER { BAD } else { u32::from(char) };
                paced::collect(vm, table.decode_without_bom_handling(bytes).0.chars().map(code))
            }
        }
    }

    /// Decodes two texts, such as a haystack and its needle.
    pub fn decode_both(&self, vm: &mut Vm, [first, second]: [&[u8]; 2]) -> Result<[Vec<u32>; 2]> {
        Ok([self.decode(vm, first)?, self.decode(vm, second)?])
    }

    pub fn has(&self, code: u32) -> bool {
        match self.form {
            Form::Bytes(bound) => code < bound,
            Form::Units { size, is_utf: false, .. } => code != BAD && (size == 4 || code <= 0xffff),
            Form::Utf8 | Form::Units { .. } => char::from_u32(code).is_some(),
            Form::Table(table) => {
                char::from_u32(code).is_some_and(|char| !table.encode(char.encode_utf8(&mut [0; 4])).2)
            }
        }
    }

    pub fn encode(&self, vm: &mut Vm, codes: &[u32]) -> Result<Vec<u8>> {
        let substitute = vm.extension::<Settings>().substitute;
        let mut known = Vec::with_capacity(codes.len());
        for &code in codes {
            vm.pace(1)?;
            match substitute {
                _ if self.has(code) => known.push(code),
                Substitute::Nothing => {}
                Substitute::Char(char) if self.has(char) => known.push(char),
                Substitute::Long if code != BAD => known.extend(format!("U+{code:X}").chars().map(u32::from)),
                Substitute::Entity if code != BAD => known.extend(format!("&#x{code:X};").chars().map(u32::from)),
                _ => known.push('?'.into()),
            }
        }
        let text = || known.iter().copied().filter_map(char::from_u32).collect::<String>();
        Ok(match self.form {
            Form::Utf8 => text().into(),
            Form::Bytes(_) => known.iter().map(|&code| code as u8).collect(),
            Form::Table(table) => table.encode(&text()).0.into(),
            Form::Units { size, order, is_utf } => {
                let units = if size == 2 && is_utf { text().encode_utf16().map(u32::from).collect() } else { known };
                let bytes = |unit: u32| {
                    if order == Order::Little { unit.to_le_bytes() } else { (unit << (32 - 8 * size)).to_be_bytes() }
                };
                units.into_iter().flat_map(|unit| bytes(unit).into_iter().take(size)).collect()
            }
        })
    }
}

fn decode_units(vm: &mut Vm, mut bytes: &[u8], size: usize, mut order: Order, is_utf: bool) -> Result<Vec<u32>> {
    let read = |unit: &[u8], order| {
        let append = |code: u32, &byte: &u8| code << 8 | u32::from(byte);
        if order == Order::Little { unit.iter().rev().fold(0, append) } else { unit.iter().fold(0, append) }
    };
    if let Some((mark, rest)) = bytes.split_at_checked(size).filter(|_| order == Order::Marked)
        && let Some(marked) = [Order::Big, Order::Little].into_iter().find(|&order| read(mark, order) == 0xfeff)
    {
        (bytes, order) = (rest, marked);
    }
    let units = bytes.chunks_exact(size).map(|unit| read(unit, order));
    let mut codes: Vec<u32> = match (is_utf, size) {
        (true, 2) => paced::collect(
            vm,
            char::decode_utf16(units.map(|unit| unit as u16)).map(|char| char.map_or(BAD, u32::from)),
        )?,
        (true, _) => paced::collect(vm, units.map(|code| char::from_u32(code).map_or(BAD, u32::from)))?,
        (false, _) => paced::collect(vm, units)?,
    };
    codes.extend((!bytes.len().is_multiple_of(size)).then_some(BAD));
    Ok(codes)
}
