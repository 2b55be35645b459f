//! Converting strictly, as C's `iconv` does, or as `//IGNORE` and `//TRANSLIT` allow.

use howdah_stdlib::mbstring::encoding::{BAD, Encoding};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::common::*;

pub const LONGEST_NAME: usize = 64;
pub const ILLEGAL: &str = "Detected an illegal character in input string";
pub const INCOMPLETE: &str = "Detected an incomplete multibyte character in input string";

/// The names that mean something else to `mbstring`, or nothing.
const ALIASES: [(&str, &str); 8] = [
    ("UCS-2", "UCS-2LE"),
    ("UNICODE", "UTF-16"),
    ("WCHAR_T", "UCS-4LE"),
    ("GBK", "CP936"),
    ("GB2312", "EUC-CN"),
    ("MS-ANSI", "Windows-1252"),
    ("ISO-2022-JP-2", "JIS"),
    ("SHIFT-JIS", "SJIS"),
];

/// What stands for a character that doesn't come apart into plainer ones.
const LOOKALIKES: &str = "Æ=AE æ=ae Œ=OE œ=oe ß=ss Ø=O ø=o Đ=D đ=d Ð=D ð=d Ł=L ł=l Þ=TH þ=th ı=i €=EUR £=GBP ¥=JPY ¢=c \
    ©=(C) ®=(R) ™=(TM) «=<< »=>> ‹=< ›=> ‘=' ’=' ‚=, “=\" ”=\" „=,, ‐=- –=- —=-- −=- •=o ×=x ÷=/ µ=u ⁄=/ ¡=! ←=<- →=->";

#[derive(Clone, Copy)]
pub struct Charset {
    pub encoding: &'static Encoding,
    /// Whether what is written starts with a byte order mark.
    is_marked: bool,
    ignores: bool,
    transliterates: bool,
}

pub type Converted<T> = std::result::Result<T, &'static str>;

impl Charset {
    pub fn find(vm: &mut Vm, spelled: &[u8]) -> Result<Option<Self>> {
        let spelled = lossy(spelled).to_ascii_uppercase();
        let name = spelled.split('/').next().filter(|name| !name.is_empty()).unwrap_or("UTF-8");
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, name)| name);
        if matches!(name, "BASE64" | "HTML" | "HTML-ENTITIES" | "UUENCODE") {
            return Ok(None);
        }
        let encoding = match Encoding::find(vm, name.as_bytes())? {
            None => Encoding::find(vm, name.replace("ISO8859", "ISO-8859").replace("CP125", "Windows-125").as_bytes())?,
            found => found,
        };
        Ok(encoding.map(|encoding| Self {
            encoding,
            is_marked: matches!(encoding.name, "UTF-16" | "UTF-32"),
            ignores: spelled.contains("IGNORE"),
            transliterates: spelled.contains("TRANSLIT"),
        }))
    }

    /// The charsets at the two ends of a conversion, or a warning.
    pub fn pair(vm: &mut Vm, from: &[u8], to: &[u8]) -> Result<Option<(Self, Self)>> {
        if from.len().max(to.len()) >= LONGEST_NAME {
            return vm.fail_with(format!(
                "Encoding parameter exceeds the maximum allowed length of {LONGEST_NAME} characters"
            ));
        }
        match Self::find(vm, from)?.zip(Self::find(vm, to)?) {
            None => vm.fail_with(format!(
                "Wrong encoding, conversion from \"{}\" to \"{}\" is not allowed",
                lossy(from),
                lossy(to)
            )),
            pair => Ok(pair),
        }
    }

    /// Whether bytes that end badly would be whole with more after them.
    fn is_cut_short(&self, vm: &mut Vm, bytes: &[u8]) -> Result<bool> {
        if self.encoding.is_utf8() {
            return Ok(str::from_utf8(&bytes[bytes.len().saturating_sub(3)..]).is_err()
                && bytes
                    .utf8_chunks()
                    .last()
                    .is_some_and(|it| str::from_utf8(it.invalid()).is_err_and(|it| it.error_len().is_none())));
        }
        for more in [&b"\xa1"[..], b"\x21", b"\0", b"\0\0", b"\0\0\0", b"\xdc\xdc"] {
            if self.encoding.decode(vm, &[bytes, more].concat())?.last() != Some(&BAD)
                && self.encoding.fixed_width() != Some(1)
            {
                return self.encoding.is_valid(vm, &[bytes, more].concat());
            }
        }
        Ok(false)
    }

    pub fn decode(&self, vm: &mut Vm, bytes: &[u8], ignores: bool) -> Result<Converted<Vec<u32>>> {
        let mut codes = self.encoding.decode(vm, bytes)?;
        let is_cut_short = codes.last() == Some(&BAD) && self.is_cut_short(vm, bytes)?;
        match codes.iter().position(|&code| code == BAD) {
            Some(first) if is_cut_short && (ignores || first + 1 == codes.len()) => return Ok(Err(INCOMPLETE)),
            Some(_) if !ignores => return Ok(Err(ILLEGAL)),
            _ => codes.retain(|&code| code != BAD),
        }
        Ok(Ok(codes))
    }

    fn lookalike(&self, code: u32) -> Vec<u32> {
        let listed =
            |letter: char| LOOKALIKES.split(' ').find_map(|entry| entry.strip_prefix(letter)?.strip_prefix('='));
        let spell = |letter: char| listed(letter).map_or(letter.to_string(), str::to_owned);
        let spelled = char::from_u32(code).map_or("?".into(), spell);
        let plain: String = spelled.nfkd().filter(|&letter| !is_combining_mark(letter)).map(spell).collect();
        let codes: Vec<u32> = plain.chars().map(u32::from).collect();
        if codes.iter().all(|&code| self.encoding.has(code)) { codes } else { vec!['?'.into()] }
    }

    pub fn encode(&self, vm: &mut Vm, codes: &[u32]) -> Result<Converted<Vec<u8>>> {
        let mut kept = Vec::from_iter((self.is_marked && !codes.is_empty()).then_some(0xfeff));
        for &code in codes {
            vm.pace(1)?;
            match code {
                _ if self.encoding.has(code) => kept.push(code),
                _ if self.transliterates => kept.extend(self.lookalike(code)),
                _ if self.ignores => {}
                _ => return Ok(Err(ILLEGAL)),
            }
        }
        self.written_as(vm)?.encode(vm, &kept).map(Ok)
    }

    pub fn convert(&self, vm: &mut Vm, bytes: &[u8], to: &Self) -> Result<Converted<Vec<u8>>> {
        if to.encoding.is_utf8() && self.encoding.as_utf8(bytes).is_some() {
            return Ok(Ok(bytes.to_vec()));
        }
        self.decode(vm, bytes, to.ignores)?.map_or_else(|flaw| Ok(Err(flaw)), |codes| to.encode(vm, &codes))
    }

    /// The same, for what follows text that has been written already.
    pub fn continued(self, vm: &mut Vm) -> Result<Self> {
        Ok(Self { is_marked: false, encoding: self.written_as(vm)?, ..self })
    }

    /// After a byte order mark, the bytes are little-endian.
    fn written_as(&self, vm: &mut Vm) -> Result<&'static Encoding> {
        let name = [self.encoding.name, if self.is_marked { "LE" } else { "" }].concat();
        Ok(Encoding::find(vm, name.as_bytes())?.unwrap_or(self.encoding))
    }
}

/// Raises PHP's notice for a failure.
pub fn report<T>(vm: &mut Vm, converted: Converted<T>) -> Result<Option<T>> {
    converted.map_or_else(|flaw| vm.notice_here(flaw).map(|()| None), |value| Ok(Some(value)))
}
