//! bcrypt: `$2y$`, and its older variants.

use crate::common::*;
use crate::string::encode::{BASE64, base64_decode, to_base64};

/// bcrypt's own order of the digits of base 64.
const DIGITS: &[u8; 64] = b"./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const SALT_DIGITS: usize = 22;
const HASH_LENGTH: usize = 60;
const KEY_LENGTH: usize = 72;

fn translate(text: &[u8], from: &[u8; 64], to: &[u8; 64]) -> Vec<u8> {
    text.iter().map_while(|&digit| Some(to[memchr::memchr(digit, from)?])).collect()
}

pub fn encode(bytes: &[u8]) -> Vec<u8> {
    translate(&to_base64(bytes), BASE64, DIGITS)
}

/// The cost and the salt's digits, in text that starts as `$2y$12$` does.
fn parse_setting(setting: &[u8]) -> Option<(u32, Vec<u8>)> {
    let [b'$', b'2', b'a' | b'b' | b'x' | b'y', b'$', tens @ b'0'..=b'3', ones @ b'0'..=b'9', b'$', rest @ ..] =
        setting
    else {
        return None;
    };
    let salt = Some(translate(rest.get(..SALT_DIGITS)?, DIGITS, BASE64)).filter(|salt| salt.len() == SALT_DIGITS)?;
    Some((u32::from((tens - b'0') * 10 + (ones - b'0')), salt)).filter(|(cost, _)| (4..=31).contains(cost))
}

/// The cost of a hash that `password_hash` could have made.
pub fn cost_of(hash: &[u8]) -> Option<i64> {
    let cost = hash.strip_prefix(b"$2y").filter(|_| hash.len() == HASH_LENGTH)?;
    Some(ops::str_to_int(&cost[1..3]))
}

/// A key as an old implementation read it, whose bytes above 127 overwrote those before them in their word.
fn with_sign_bug(key: &[u8]) -> Vec<u8> {
    let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | i32::from(byte as i8));
    key.chunks(4).flat_map(|bytes| word(bytes).to_be_bytes()).collect()
}

/// The key for the first expansion, and that for the others.
fn keys(password: &[u8], variant: u8) -> [Vec<u8>; 2] {
    let key: Vec<u8> = password.iter().copied().chain([0]).cycle().take(KEY_LENGTH).collect();
    let mut first = key.clone();
    match variant {
        b'x' => return [with_sign_bug(&key), with_sign_bug(&key)],
        // `$2a$` sets apart the keys for which the bug would have gone unnoticed.
        b'a' if key.chunks(4).any(|word| !word[1..].is_ascii()) && with_sign_bug(&key) == key => first[1] ^= 1,
        _ => {}
    }
    [first, key]
}

pub fn crypt(vm: &mut Vm, password: &[u8], setting: &[u8]) -> Result<Option<Vec<u8>>> {
    let Some((cost, salt_digits)) = parse_setting(setting) else { return Ok(None) };
    let salt = base64_decode(vm, &salt_digits, false)?.unwrap_or_default();
    let [first_key, key] = keys(password, setting[2]);
    let mut cipher = blowfish::Blowfish::bc_init_state();
    cipher.salted_expand_key(&salt, &first_key);
    for _ in 0..1u64 << cost {
        vm.pace(1000)?;
        cipher.bc_expand_key(&key);
        cipher.bc_expand_key(&salt);
    }
    let words: Vec<_> =
        b"OrpheanBeholderScryDoubt".as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect();
    let encrypted =
        words.as_chunks().0.iter().flat_map(|&block| (0..64).fold(block, |block, _| cipher.bc_encrypt(block)));
    let digest: Vec<u8> = encrypted.flat_map(u32::to_be_bytes).collect();
    Ok(Some([&setting[..7], &encode(&salt), &encode(&digest[..23])].concat()))
}
