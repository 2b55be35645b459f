//! The languages, each of which chooses the encodings for mail and for detection.

use super::catalog;
use super::encoding::Encoding;
use crate::common::*;

pub struct Language {
    /// Its own name, and then the others, with commas between.
    names: &'static str,
    pub mail_charset: &'static str,
    pub header_encoding: &'static str,
    pub body_encoding: &'static str,
    /// What `auto` stands for, after ASCII.
    detected: &'static str,
}

const fn language(names: &'static str, mail: [&'static str; 3], detected: &'static str) -> Language {
    Language { names, mail_charset: mail[0], header_encoding: mail[1], body_encoding: mail[2], detected }
}

const QUOTED: &str = "Quoted-Printable";

static LANGUAGES: &[Language] = &[
    language("neutral", ["UTF-8", "BASE64", "BASE64"], "UTF-8"),
    language("uni,universal", ["UTF-8", "BASE64", "BASE64"], "UTF-8"),
    language("English,en", ["ISO-8859-1", QUOTED, "8bit"], "UTF-8"),
    language("German,de,Deutsch", ["ISO-8859-15", QUOTED, "8bit"], "UTF-8"),
    language("Japanese,ja", ["ISO-2022-JP", "BASE64", "7bit"], "JIS UTF-8 EUC-JP SJIS"),
    language("Korean,ko", ["ISO-2022-KR", "BASE64", "7bit"], "UTF-8 EUC-KR UHC"),
    language("Russian,ru", ["KOI8-R", QUOTED, "8bit"], "UTF-8 KOI8-R Windows-1251 CP866"),
    language("Simplified Chinese,zh-cn", ["HZ", "BASE64", "7bit"], "UTF-8 EUC-CN CP936"),
    language("Traditional Chinese,zh-tw", ["BIG-5", "BASE64", "8bit"], "UTF-8 EUC-TW BIG-5"),
    language("Armenian,hy", ["ArmSCII-8", QUOTED, "8bit"], "UTF-8 ArmSCII-8"),
    language("Turkish,tr", ["ISO-8859-9", QUOTED, "8bit"], "UTF-8 Windows-1254 ISO-8859-9"),
    language("Ukrainian,ua", ["KOI8-U", QUOTED, "8bit"], "UTF-8 KOI8-U"),
];

impl Language {
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        LANGUAGES.iter().find(|it| it.names.split(',').any(|known| known.as_bytes().eq_ignore_ascii_case(name)))
    }

    pub fn current(vm: &Vm) -> &'static Self {
        vm.ini.get("mbstring.language").and_then(Self::named).unwrap_or(&LANGUAGES[0])
    }

    pub fn name(&self) -> &'static str {
        self.names.split(',').next().unwrap_or_default()
    }

    pub fn detect_order(&self) -> Vec<&'static Encoding> {
        let names = std::iter::once("ASCII").chain(self.detected.split(' '));
        names.filter_map(|name| catalog::find(name.as_bytes())).collect()
    }
}

#[builtin(returns = "string|bool")]
fn mb_language(vm: &mut Vm, language: Option<&Str>) -> Result<Value> {
    match language {
        None => Ok(Language::current(vm).name().into()),
        Some(name) if Language::named(name).is_some() => Ok(vm.change_ini(b"mbstring.language", name)?.into()),
        Some(name) => {
            vm.set_ini(b"mbstring.language", b"neutral");
            Err(vm.invalid(1, format!("must be a valid language, \"{name}\" given")))
        }
    }
}
