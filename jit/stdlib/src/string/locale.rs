//! Locales. Howdah has only `C`, so asking for another fails as it does where none is installed.

use crate::common::*;

constants! {
    Int: LC_CTYPE = 0, LC_NUMERIC = 1, LC_TIME = 2, LC_COLLATE = 3, LC_MONETARY = 4, LC_MESSAGES = 5, LC_ALL = 6,
    CHAR_MAX = 127,
}

#[builtin]
fn setlocale(vm: &mut Vm, _category: i64, locales: &Value, rest: &[Value]) -> Result<Option<&'static str>> {
    for argument in std::iter::once(locales).chain(rest) {
        for name in argument.as_array().cloned().unwrap_or_else(|| list![argument.clone()]).values() {
            match vm.to_str(&name)?.as_bytes() {
                b"" | b"0" | b"C" | b"POSIX" => return Ok(Some("C")),
                name if name.len() >= 255 => vm.warn_here("Specified locale name is too long")?,
                _ => {}
            }
        }
    }
    Ok(None)
}

#[builtin]
fn localeconv() -> Array {
    let mut conventions = record! { "decimal_point" => "." };
    let texts =
        "thousands_sep int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep positive_sign negative_sign";
    let numbers =
        "int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn";
    for (names, unspecified) in
        [(texts, "".into()), (numbers, CHAR_MAX.into()), ("grouping mon_grouping", Value::from(Array::new()))]
    {
        names.split(' ').for_each(|name| conventions.insert_named(name, unspecified.clone()));
    }
    conventions
}

#[builtin(deprecated = "8.2, visit the php.net documentation for various alternatives")]
fn utf8_encode(string: &[u8]) -> String {
    string.iter().copied().map(char::from).collect()
}

#[builtin(deprecated = "8.2, visit the php.net documentation for various alternatives")]
fn utf8_decode(string: &[u8]) -> Vec<u8> {
    let latin1 = |char: Option<char>| char.and_then(|char| char.try_into().ok()).unwrap_or(b'?');
    crate::utf8::decode_leniently(string).map(latin1).collect()
}
