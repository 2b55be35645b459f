//! The list of encodings, and their names.

use super::encoding::{Encoding, Form};
use super::shifted::Family;
use super::table::Table;
use super::transfer::Transfer;
use super::units::{Order, Units};
use super::utf7::Utf7;

const fn plain(name: &'static str, mime_name: &'static str, aliases: &'static str, form: Form) -> Encoding {
    Encoding { name, mime_name, aliases, form }
}

const fn ucs(size: usize, order: Order) -> Form {
    Form::Units(Units { size, order, is_utf: false })
}

const fn utf(size: usize, order: Order) -> Form {
    Form::Units(Units { size, order, is_utf: true })
}

macro_rules! table {
    ($name:literal, $mime_name:literal, $aliases:literal) => {{
        static TABLE: Table = Table::new($name);
        &plain($name, $mime_name, $aliases, Form::Table(&TABLE))
    }};
}

macro_rules! shifted {
    ($name:literal, $mime_name:literal, $family:ident, $aliases:literal) => {{
        static TABLE: Table = Table::new($name);
        &plain($name, $mime_name, $aliases, Form::Shifted(Family::$family, &TABLE))
    }};
}

pub static UTF_8: Encoding = plain("UTF-8", "UTF-8", "utf8", Form::Utf8);
pub static BYTES: Encoding = plain("8bit", "8bit", "binary", Form::Bytes(0x100));

/// In PHP's order.
pub static ENCODINGS: &[&Encoding] = &[
    &plain("BASE64", "BASE64", "", Form::Transfer(Transfer::Base64)),
    &plain("UUENCODE", "x-uuencode", "", Form::Transfer(Transfer::Uuencode)),
    &plain("HTML-ENTITIES", "HTML-ENTITIES", "HTML html", Form::Transfer(Transfer::Entities)),
    &plain("Quoted-Printable", "Quoted-Printable", "qprint", Form::Transfer(Transfer::QuotedPrintable)),
    &plain("7bit", "7bit", "", Form::Bytes(0x80)),
    &BYTES,
    &plain("UCS-4", "UCS-4", "ISO-10646-UCS-4 UCS4", ucs(4, Order::Marked)),
    &plain("UCS-4BE", "UCS-4BE", "byte4be", ucs(4, Order::Big)),
    &plain("UCS-4LE", "UCS-4LE", "byte4le", ucs(4, Order::Little)),
    &plain("UCS-2", "UCS-2", "ISO-10646-UCS-2 UCS2 UNICODE", ucs(2, Order::Marked)),
    &plain("UCS-2BE", "UCS-2BE", "byte2be", ucs(2, Order::Big)),
    &plain("UCS-2LE", "UCS-2LE", "byte2le", ucs(2, Order::Little)),
    &plain("UTF-32", "UTF-32", "utf32", utf(4, Order::Marked)),
    &plain("UTF-32BE", "UTF-32BE", "", utf(4, Order::Big)),
    &plain("UTF-32LE", "UTF-32LE", "", utf(4, Order::Little)),
    &plain("UTF-16", "UTF-16", "utf16", utf(2, Order::Marked)),
    &plain("UTF-16BE", "UTF-16BE", "", utf(2, Order::Big)),
    &plain("UTF-16LE", "UTF-16LE", "", utf(2, Order::Little)),
    &UTF_8,
    &plain("UTF-7", "UTF-7", "utf7", Form::Utf7(Utf7::Plain)),
    &plain("UTF7-IMAP", "", "mUTF-7", Form::Utf7(Utf7::Imap)),
    &plain(
        "ASCII",
        "US-ASCII",
        "ANSI_X3.4-1968 iso-ir-6 ANSI_X3.4-1986 ISO_646.irv:1991 US-ASCII ISO646-US us IBM367 IBM-367 cp367 csASCII",
        Form::Bytes(0x80),
    ),
    table!("EUC-JP", "EUC-JP", "EUC EUC_JP eucJP x-euc-jp"),
    table!("SJIS", "Shift_JIS", "x-sjis SHIFT-JIS"),
    table!("eucJP-win", "EUC-JP", "eucJP-open eucJP-ms"),
    table!("EUC-JP-2004", "EUC-JP", "EUC_JP-2004"),
    table!("SJIS-Mobile#DOCOMO", "Shift_JIS", "SJIS-DOCOMO shift_jis-imode x-sjis-emoji-docomo"),
    table!("SJIS-Mobile#KDDI", "Shift_JIS", "SJIS-KDDI shift_jis-kddi x-sjis-emoji-kddi"),
    table!("SJIS-Mobile#SOFTBANK", "Shift_JIS", "SJIS-SOFTBANK shift_jis-softbank x-sjis-emoji-softbank"),
    table!("SJIS-mac", "Shift_JIS", "MacJapanese x-Mac-Japanese"),
    table!("SJIS-2004", "Shift_JIS", "SJIS2004 Shift_JIS-2004"),
    table!("CP932", "Shift_JIS", "MS932 Windows-31J MS_Kanji"),
    table!("SJIS-win", "Shift_JIS", "SJIS-ms SJIS-open"),
    table!("CP51932", "CP51932", "cp51932"),
    shifted!("JIS", "ISO-2022-JP", Jis, ""),
    shifted!("ISO-2022-JP", "ISO-2022-JP", Iso2022Jp, ""),
    shifted!("ISO-2022-JP-MS", "ISO-2022-JP", Jis, "ISO2022JPMS"),
    table!("GB18030", "GB18030", "gb-18030 gb-18030-2000"),
    table!("GB18030-2022", "GB18030-2022", ""),
    table!("Windows-1252", "Windows-1252", "cp1252"),
    table!("Windows-1254", "Windows-1254", "CP1254 CP-1254 WINDOWS-1254"),
    &plain("ISO-8859-1", "ISO-8859-1", "ISO8859-1 latin1", Form::Bytes(0x100)),
    table!("ISO-8859-2", "ISO-8859-2", "ISO8859-2 latin2"),
    table!("ISO-8859-3", "ISO-8859-3", "ISO8859-3 latin3"),
    table!("ISO-8859-4", "ISO-8859-4", "ISO8859-4 latin4"),
    table!("ISO-8859-5", "ISO-8859-5", "ISO8859-5 cyrillic"),
    table!("ISO-8859-6", "ISO-8859-6", "ISO8859-6 arabic"),
    table!("ISO-8859-7", "ISO-8859-7", "ISO8859-7 greek"),
    table!("ISO-8859-8", "ISO-8859-8", "ISO8859-8 hebrew"),
    table!("ISO-8859-9", "ISO-8859-9", "ISO8859-9 latin5"),
    table!("ISO-8859-10", "ISO-8859-10", "ISO8859-10 latin6"),
    table!("ISO-8859-13", "ISO-8859-13", "ISO8859-13"),
    table!("ISO-8859-14", "ISO-8859-14", "ISO8859-14 latin8"),
    table!("ISO-8859-15", "ISO-8859-15", "ISO8859-15"),
    table!("ISO-8859-16", "ISO-8859-16", "ISO8859-16"),
    table!("EUC-CN", "CN-GB", "CN-GB EUC_CN eucCN x-euc-cn gb2312"),
    table!("CP936", "CP936", "CP-936 GBK"),
    shifted!("HZ", "HZ-GB-2312", Hz, ""),
    table!("EUC-TW", "EUC-TW", "EUC_TW eucTW x-euc-tw"),
    table!("BIG-5", "BIG5", "CN-BIG5 BIG-FIVE BIGFIVE"),
    table!("CP950", "BIG5", ""),
    table!("EUC-KR", "EUC-KR", "EUC_KR eucKR x-euc-kr"),
    table!("UHC", "UHC", "CP949"),
    shifted!("ISO-2022-KR", "ISO-2022-KR", Korean, ""),
    table!("Windows-1251", "Windows-1251", "CP1251 CP-1251 WINDOWS-1251"),
    table!("CP866", "CP866", "CP-866 IBM866 IBM-866"),
    table!("KOI8-R", "KOI8-R", "KOI8R"),
    table!("KOI8-U", "KOI8-U", "KOI8U"),
    table!("ArmSCII-8", "ArmSCII-8", "ArmSCII8 ARMSCII-8 ARMSCII8"),
    table!("CP850", "CP850", "CP-850 IBM850 IBM-850"),
    shifted!("CP50220", "ISO-2022-JP", WideKana, "cp50220raw cp50220-raw JIS-ms"),
    shifted!("CP50221", "ISO-2022-JP", Jis, ""),
    shifted!("CP50222", "ISO-2022-JP", ShiftedKana, ""),
];

/// The names of the encodings that PHP has and Howdah lacks.
pub const MISSING: &str = "UTF-8-Mobile#DOCOMO UTF-8-DOCOMO UTF8-DOCOMO UTF-8-Mobile#KDDI-A UTF-8-Mobile#KDDI-B \
    UTF-8-Mobile#KDDI UTF-8-KDDI UTF8-KDDI UTF-8-Mobile#SOFTBANK UTF-8-SOFTBANK UTF8-SOFTBANK ISO-2022-JP-2004 \
    ISO-2022-JP-MOBILE#KDDI ISO-2022-JP-KDDI";

/// Looks for an encoding by its own name first, then by its name in MIME, and then by its aliases.
pub fn find(name: &[u8]) -> Option<&'static Encoding> {
    let is_it = |known: &str| !known.is_empty() && known.as_bytes().eq_ignore_ascii_case(name);
    if is_it(UTF_8.name) {
        return Some(&UTF_8);
    }
    let all = || ENCODINGS.iter().copied();
    (all().find(|encoding| is_it(encoding.name)))
        .or_else(|| all().find(|encoding| is_it(encoding.mime_name)))
        .or_else(|| all().find(|encoding| encoding.aliases.split(' ').any(is_it)))
}
