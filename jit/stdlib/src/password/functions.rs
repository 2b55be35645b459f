//! `crypt`, and the `password_*` functions.

use super::argon2::{self, Variant};
use super::{bcrypt, des, digests};
use crate::common::*;
use crate::hash::functions::is_same_secret;
use crate::random::functions::random_bytes;
use crate::var::dump::until_nul;

constants! {
    Text: PASSWORD_DEFAULT = "2y", PASSWORD_BCRYPT = "2y", PASSWORD_ARGON2I = "argon2i", PASSWORD_ARGON2ID = "argon2id",
    PASSWORD_ARGON2_PROVIDER = "standard",
}

constants! {
    Int: PASSWORD_BCRYPT_DEFAULT_COST = 12, PASSWORD_ARGON2_DEFAULT_MEMORY_COST = 65536,
    PASSWORD_ARGON2_DEFAULT_TIME_COST = 4, PASSWORD_ARGON2_DEFAULT_THREADS = 1, CRYPT_SALT_LENGTH = 123,
    CRYPT_STD_DES = 1, CRYPT_EXT_DES = 1, CRYPT_MD5 = 1, CRYPT_BLOWFISH = 1, CRYPT_SHA256 = 1, CRYPT_SHA512 = 1,
}

const SALT_LENGTH: i64 = 16;
const ARGON2_DIGEST_LENGTH: usize = 32;

#[derive(Clone, Copy)]
enum Scheme {
    Bcrypt,
    Argon2(Variant),
}

impl Scheme {
    /// The numbers are what the constants were before PHP 7.4.
    fn named(algo: &Value) -> Option<Self> {
        match (algo.view(), algo.as_str().map(Str::as_bytes)) {
            (View::Null | View::Int(0 | 1), _) | (_, Some(b"2y")) => Some(Self::Bcrypt),
            (View::Int(2), _) | (_, Some(b"argon2i")) => Some(Self::Argon2(Variant::Independent)),
            (View::Int(3), _) | (_, Some(b"argon2id")) => Some(Self::Argon2(Variant::Hybrid)),
            _ => None,
        }
    }
}

fn option(vm: &mut Vm, options: &Array, name: &str, default: i64) -> Result<i64> {
    options.get_named(name).map_or(Ok(default), |value| vm.to_int(&value.read()))
}

/// The memory, the passes and the lanes that options ask for.
fn argon2_costs(vm: &mut Vm, options: &Array) -> Result<[i64; 3]> {
    Ok([
        option(vm, options, "memory_cost", PASSWORD_ARGON2_DEFAULT_MEMORY_COST)?,
        option(vm, options, "time_cost", PASSWORD_ARGON2_DEFAULT_TIME_COST)?,
        option(vm, options, "threads", PASSWORD_ARGON2_DEFAULT_THREADS)?,
    ])
}

fn argon2_setting(vm: &mut Vm, variant: Variant, options: &Array) -> Result<argon2::Setting> {
    let problem = match argon2_costs(vm, options)?.map(u32::try_from) {
        [Ok(..8) | Err(_), _, _] => "Memory cost is outside of allowed memory range",
        [_, Ok(0) | Err(_), _] => "Time cost is outside of allowed time range",
        [_, _, Ok(0 | 0x100_0000..) | Err(_)] => "Invalid number of threads",
        [Ok(memory), Ok(passes), Ok(lanes)] => match (argon2::Setting { variant, memory, passes, lanes }) {
            setting if setting.is_usable() => return Ok(setting),
            _ => "Memory cost is too small",
        },
    };
    Err(vm.throw("ValueError", problem))
}

/// Hashes a password by the scheme that a salt, or an existing hash, starts with.
fn try_crypt(vm: &mut Vm, password: &[u8], salt: &[u8]) -> Result<Option<Vec<u8>>> {
    let password = until_nul(password);
    match until_nul(salt) {
        [b'$', b'1', b'$', rest @ ..] => digests::md5_crypt(vm, password, rest).map(Some),
        salt @ [b'$', b'5' | b'6', b'$', ..] => digests::sha_crypt(vm, password, salt),
        salt @ [b'$', b'2', ..] => bcrypt::crypt(vm, password, salt),
        salt => des::crypt(vm, password, salt),
    }
}

/// A failure is a result that can't equal the salt.
#[builtin]
fn crypt(vm: &mut Vm, #[sensitive] string: &[u8], salt: &[u8]) -> Result<Vec<u8>> {
    let failure = if salt.starts_with(b"*0") { "*1" } else { "*0" };
    Ok(try_crypt(vm, string, salt)?.unwrap_or_else(|| failure.into()))
}

fn new_salt(vm: &mut Vm, options: &Array) -> Result<Vec<u8>> {
    if options.get_named("salt").is_some() {
        vm.warn_here("The \"salt\" option has been ignored, since providing a custom salt is no longer supported")?;
    }
    Ok(random_bytes(vm, SALT_LENGTH)?.to_vec())
}

#[builtin]
fn password_hash(
    vm: &mut Vm,
    #[sensitive] password: &[u8],
    #[typed("string|int|null")] algo: &Value,
    #[default([])] options: &Array,
) -> Result<Vec<u8>> {
    let scheme = Scheme::named(algo).ok_or_else(|| vm.invalid(2, "must be a valid password hashing algorithm"))?;
    if let Scheme::Argon2(variant) = scheme {
        let setting = argon2_setting(vm, variant, options)?;
        let salt = new_salt(vm, options)?;
        return setting.hash(vm, password, &salt, ARGON2_DIGEST_LENGTH);
    }
    if password.contains(&0) {
        return Err(vm.throw("ValueError", "Bcrypt password must not contain null character"));
    }
    let cost = option(vm, options, "cost", PASSWORD_BCRYPT_DEFAULT_COST)?;
    if !(4..=31).contains(&cost) {
        return Err(vm.throw("ValueError", format!("Invalid bcrypt cost parameter specified: {cost}")));
    }
    let setting = [format!("$2y${cost:02}$").into_bytes(), bcrypt::encode(&new_salt(vm, options)?)].concat();
    crypt(vm, password, &setting)
}

#[builtin]
fn password_verify(vm: &mut Vm, #[sensitive] password: &[u8], hash: &[u8]) -> Result<bool> {
    let scheme = if hash.starts_with(b"$argon2") { argon2::crypt } else { try_crypt };
    Ok(scheme(vm, password, hash)?.is_some_and(|computed| is_same_secret(&computed, hash)))
}

#[builtin]
fn password_needs_rehash(
    vm: &mut Vm,
    hash: &[u8],
    #[typed("string|int|null")] algo: &Value,
    #[default([])] options: &Array,
) -> Result<bool> {
    match Scheme::named(algo) {
        Some(Scheme::Bcrypt) => {
            Ok(bcrypt::cost_of(hash) != Some(option(vm, options, "cost", PASSWORD_BCRYPT_DEFAULT_COST)?))
        }
        Some(Scheme::Argon2(variant)) => {
            let wanted = argon2_costs(vm, options)?;
            let is_wanted = |had: argon2::Setting| {
                had.variant == variant && [had.memory, had.passes, had.lanes].map(i64::from) == wanted
            };
            Ok(!argon2::Setting::parse(hash).is_some_and(|(had, _)| is_wanted(had)))
        }
        None => {
            let name = vm.to_str(algo)?;
            vm.fail_with(format!("Unknown password hashing algorithm: {name}"))
        }
    }
}

#[builtin]
fn password_get_info(hash: &[u8]) -> Array {
    if let Some(cost) = bcrypt::cost_of(hash) {
        return record! { "algo" => PASSWORD_BCRYPT, "algoName" => "bcrypt", "options" => record! { "cost" => cost } };
    }
    match argon2::Setting::parse(hash) {
        Some((argon2::Setting { variant, memory, passes, lanes }, _)) => {
            let options = record! { "memory_cost" => memory, "time_cost" => passes, "threads" => lanes };
            record! { "algo" => variant.name(), "algoName" => variant.name(), "options" => options }
        }
        None => record! { "algo" => (), "algoName" => "unknown", "options" => Array::new() },
    }
}

#[builtin]
fn password_algos() -> Array {
    list![PASSWORD_BCRYPT, PASSWORD_ARGON2I, PASSWORD_ARGON2ID]
}
