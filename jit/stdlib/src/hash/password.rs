//! Password hashing, with bcrypt.

use crate::common::*;
use crate::random::functions::random_bytes;
use crate::string::encode::{BASE64, base64_decode, to_base64};

constants! { Text: PASSWORD_DEFAULT = "2y", PASSWORD_BCRYPT = "2y" }

constants! { Int: PASSWORD_BCRYPT_DEFAULT_COST = 12 }

fn is_bcrypt(algo: &Value) -> bool {
    algo.is_null()
        || matches!(algo.as_int(), Some(0 | 1))
        || algo.as_str().is_some_and(|name| **name == *PASSWORD_BCRYPT.as_bytes())
}

fn wanted_cost(vm: &mut Vm, options: &Array) -> Result<i64> {
    options.get_named("cost").map_or(Ok(PASSWORD_BCRYPT_DEFAULT_COST), |cost| vm.to_int(cost))
}

/// bcrypt's own order of the digits of base 64.
const DIGITS: &[u8; 64] = b"./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const SALT_DIGITS: usize = 22;
const HASH_LENGTH: usize = 60;

fn translate(text: &[u8], from: &[u8; 64], to: &[u8; 64]) -> Vec<u8> {
    text.iter().map_while(|&digit| Some(to[memchr::memchr(digit, from)?])).collect()
}

fn encode(bytes: &[u8]) -> Vec<u8> {
    translate(&to_base64(bytes), BASE64, DIGITS)
}

/// The cost and the salt's digits, in text that starts as `$2y$12$` does.
fn parse_setting(setting: &[u8]) -> Option<(u32, Vec<u8>)> {
    let [b'$', b'2', b'a' | b'b' | b'y', b'$', tens @ b'0'..=b'3', ones @ b'0'..=b'9', b'$', rest @ ..] = setting
    else {
        return None;
    };
    let salt = Some(translate(rest.get(..SALT_DIGITS)?, DIGITS, BASE64)).filter(|salt| salt.len() == SALT_DIGITS)?;
    Some((u32::from((tens - b'0') * 10 + (ones - b'0')), salt)).filter(|(cost, _)| (4..=31).contains(cost))
}

/// The cost of a hash that `password_hash` could have made.
fn cost_of(hash: &[u8]) -> Option<i64> {
    parse_setting(hash).filter(|_| hash.starts_with(b"$2y") && hash.len() == HASH_LENGTH).map(|(cost, _)| cost.into())
}

/// The rounds are run here, as a limit must be able to end the 2³¹ that a script can ask for.
fn bcrypt(vm: &mut Vm, cost: u32, salt: &[u8], key: &[u8]) -> Result<Vec<u8>> {
    let mut cipher = blowfish::Blowfish::bc_init_state();
    cipher.salted_expand_key(salt, key);
    for _ in 0..1u64 << cost {
        vm.pace(1000)?;
        cipher.bc_expand_key(key);
        cipher.bc_expand_key(salt);
    }
    let words =
        b"OrpheanBeholderScryDoubt".as_chunks().0.iter().map(|&word| u32::from_be_bytes(word)).collect::<Vec<_>>();
    let encrypted =
        words.as_chunks().0.iter().flat_map(|&block| (0..64).fold(block, |block, _| cipher.bc_encrypt(block)));
    Ok(encrypted.flat_map(u32::to_be_bytes).collect())
}

/// A failure is a result that can't equal the salt.
#[builtin]
fn crypt(vm: &mut Vm, string: &[u8], salt: &[u8]) -> Result<Vec<u8>> {
    let is_des = translate(salt, DIGITS, DIGITS).len() >= 2;
    if is_des || ["$argon2", "$1$", "$5$", "$6$", "$2x$", "_"].iter().any(|scheme| salt.starts_with(scheme.as_bytes()))
    {
        return Err(vm.unsupported("password hashes other than bcrypt"));
    }
    let Some((cost, salt_digits)) = parse_setting(salt) else {
        return Ok(if salt.starts_with(b"*0") { "*1" } else { "*0" }.into());
    };
    let salt_bytes = base64_decode(vm, &salt_digits, false)?.unwrap_or_default();
    let key: Vec<u8> = crate::var::dump::until_nul(string).iter().copied().chain([0]).take(72).collect();
    Ok([&salt[..7], &encode(&salt_bytes), &encode(&bcrypt(vm, cost, &salt_bytes, &key)?[..23])].concat())
}

#[builtin]
fn password_hash(
    vm: &mut Vm,
    password: &[u8],
    #[typed("string|int|null")] algo: &Value,
    #[default([])] options: &Array,
) -> Result<Vec<u8>> {
    vm.require(is_bcrypt(algo), 2, "must be a valid password hashing algorithm")?;
    if password.contains(&0) {
        return Err(vm.throw("ValueError", "Bcrypt password must not contain null character"));
    }
    let cost = wanted_cost(vm, options)?;
    if !(4..=31).contains(&cost) {
        return Err(vm.throw("ValueError", format!("Invalid bcrypt cost parameter specified: {cost}")));
    }
    let setting = [format!("$2y${cost:02}$").into_bytes(), encode(&random_bytes(vm, 16)?)].concat();
    crypt(vm, password, &setting)
}

#[builtin]
fn password_verify(vm: &mut Vm, password: &[u8], hash: &[u8]) -> Result<bool> {
    // Text of any other length can't be a DES hash, whatever it starts with.
    if hash.len() != 13 && !matches!(hash, [b'$' | b'_', ..]) {
        return Ok(false);
    }
    let computed = crypt(vm, password, hash)?;
    super::functions::hash_equals(vm, &computed.into(), &hash.into())
}

#[builtin]
fn password_needs_rehash(
    vm: &mut Vm,
    hash: &[u8],
    #[typed("string|int|null")] algo: &Value,
    #[default([])] options: &Array,
) -> Result<bool> {
    if !is_bcrypt(algo) {
        let name = vm.to_str(algo)?;
        return vm.fail_with(format!("Unknown password hashing algorithm: {name}"));
    }
    Ok(cost_of(hash) != Some(wanted_cost(vm, options)?))
}

#[builtin]
fn password_get_info(hash: &[u8]) -> Array {
    match cost_of(hash) {
        Some(cost) => {
            record! { "algo" => PASSWORD_BCRYPT, "algoName" => "bcrypt", "options" => record! { "cost" => cost } }
        }
        None => record! { "algo" => (), "algoName" => "unknown", "options" => Array::new() },
    }
}

#[builtin]
fn password_algos() -> Array {
    list![PASSWORD_BCRYPT]
}
