//! Unicode's normal forms: the one part of `intl` that is here.

use unicode_normalization::UnicodeNormalization;

use crate::common::*;

#[builtin("normalizer_normalize", "Normalizer::normalize")]
fn normalize(vm: &mut Vm, string: &[u8], #[default(16)] form: i64) -> Result<Option<String>> {
    vm.require([4, 8, 16, 32].contains(&form), 2, "must be a a valid normalization form")?;
    vm.pace(string.len())?;
    Ok(str::from_utf8(string).ok().map(|text| match form {
        4 => text.nfd().collect(),
        8 => text.nfkd().collect(),
        16 => text.nfc().collect(),
        _ => text.nfkc().collect(),
    }))
}

#[builtin("normalizer_is_normalized", "Normalizer::isNormalized")]
fn is_normalized(vm: &mut Vm, string: &[u8], #[default(16)] form: i64) -> Result<bool> {
    Ok(normalize(vm, string, form)?.is_some_and(|normal| normal.as_bytes() == string))
}
