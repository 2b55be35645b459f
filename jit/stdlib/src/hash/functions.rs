//! Hashing a whole string or file, and deriving keys.

use super::algorithms::{ALGORITHMS, Algorithm, Hasher, MD5, SHA1};
use crate::common::*;
use crate::file::whole::read_file;
use crate::string::encode::to_hex;

pub fn spelled(digest: Vec<u8>, binary: bool) -> Vec<u8> {
    if binary { digest } else { to_hex(&digest) }
}

/// The algorithm that the first argument names. One of PHP's that is missing here is refused by name.
pub fn algorithm(vm: &mut Vm, name: &[u8], problem: &str) -> Result<&'static Algorithm> {
    let is_missing =
        ["tiger1", "snefru", "gost", "haval", "murmur3"].iter().any(|family| name.starts_with(family.as_bytes()));
    Algorithm::named(name).ok_or_else(|| {
        if is_missing { vm.unsupported(format!("the hash {}", lossy(name))) } else { vm.invalid(1, problem) }
    })
}

pub const UNKNOWN: &str = "must be a valid hashing algorithm";

fn cryptographic(vm: &mut Vm, name: &[u8]) -> Result<&'static Algorithm> {
    const PROBLEM: &str = "must be a valid cryptographic hashing algorithm";
    let algorithm = algorithm(vm, name, PROBLEM)?;
    vm.require(algorithm.block_size.is_some(), 1, PROBLEM).map(|()| algorithm)
}

pub fn start(vm: &mut Vm, algorithm: &Algorithm, options: &Array) -> Result<Box<dyn Hasher>> {
    if options.get_named("secret").is_some() {
        return Err(vm.unsupported("a hash's secret option"));
    }
    Ok((algorithm.start)(options.get_named("seed").and_then(|seed| seed.read().as_int()).unwrap_or(0) as u64))
}

#[builtin]
fn hash(
    vm: &mut Vm,
    algo: &[u8],
    data: &[u8],
    #[default(false)] binary: bool,
    #[default([])] options: &Array,
) -> Result<Vec<u8>> {
    let algorithm = algorithm(vm, algo, UNKNOWN)?;
    let mut hasher = start(vm, algorithm, options)?;
    hasher.feed(vm, data)?;
    Ok(spelled(hasher.finish(), binary))
}

#[builtin]
fn hash_file(
    vm: &mut Vm,
    algo: &[u8],
    filename: Path,
    #[default(false)] binary: bool,
    #[default([])] options: &Array,
) -> Result<Option<Vec<u8>>> {
    algorithm(vm, algo, UNKNOWN)?;
    read_file(vm, filename)?.map(|data| hash(vm, algo, &data, binary, options)).transpose()
}

#[builtin]
fn hash_hmac(vm: &mut Vm, algo: &[u8], data: &[u8], key: &[u8], #[default(false)] binary: bool) -> Result<Vec<u8>> {
    Ok(spelled(cryptographic(vm, algo)?.hmac(vm, key, data)?, binary))
}

#[builtin]
fn hash_hmac_file(
    vm: &mut Vm,
    algo: &[u8],
    filename: Path,
    key: &[u8],
    #[default(false)] binary: bool,
) -> Result<Option<Vec<u8>>> {
    let algorithm = cryptographic(vm, algo)?;
    read_file(vm, filename)?.map(|data| Ok(spelled(algorithm.hmac(vm, key, &data)?, binary))).transpose()
}

#[builtin]
fn hash_algos() -> Array {
    ALGORITHMS.iter().map(|algorithm| Value::from(algorithm.name)).collect()
}

#[builtin]
fn hash_hmac_algos() -> Array {
    ALGORITHMS
        .iter()
        .filter(|algorithm| algorithm.block_size.is_some())
        .map(|algorithm| Value::from(algorithm.name))
        .collect()
}

/// Takes a time that depends only on the lengths.
#[builtin]
pub fn hash_equals(vm: &mut Vm, known_string: &Value, user_string: &Value) -> Result<bool> {
    let known = known_string.as_str().ok_or_else(|| vm.wrong_type(1, "string", known_string))?;
    let user = user_string.as_str().ok_or_else(|| vm.wrong_type(2, "string", user_string))?;
    Ok(known.len() == user.len()
        && known.iter().zip(user.iter()).fold(0, |seen, (a, b)| std::hint::black_box(seen | (a ^ b))) == 0)
}

#[builtin]
fn hash_pbkdf2(
    vm: &mut Vm,
    algo: &[u8],
    password: &[u8],
    salt: &[u8],
    iterations: i64,
    #[default(0)] length: i64,
    #[default(false)] binary: bool,
    #[default([])] _options: &Array,
) -> Result<Vec<u8>> {
    let (algorithm, iterations, length) =
        (cryptographic(vm, algo)?, vm.positive(4, iterations)?, vm.non_negative(5, length)?);
    vm.reserve(length, 1)?;
    let mut key = Vec::new();
    for number in 1u32.. {
        let mut round = algorithm.hmac(vm, password, &[salt, &number.to_be_bytes()].concat())?;
        let mut block = round.clone();
        for _ in 1..iterations {
            round = algorithm.hmac(vm, password, &round)?;
            block.iter_mut().zip(&round).for_each(|(byte, other)| *byte ^= other);
        }
        key.extend(spelled(block, binary));
        if key.len() >= length {
            break;
        }
    }
    key.truncate(if length == 0 { key.len() } else { length });
    Ok(key)
}

#[builtin]
fn hash_hkdf(
    vm: &mut Vm,
    algo: &[u8],
    key: &[u8],
    #[default(0)] length: i64,
    #[default("")] info: &[u8],
    #[default("")] salt: &[u8],
) -> Result<Vec<u8>> {
    let algorithm = cryptographic(vm, algo)?;
    vm.not_empty(2, key)?;
    let secret = algorithm.hmac(vm, salt, key)?;
    let length = if vm.non_negative(3, length)? == 0 { secret.len() } else { span::to_size(length) };
    vm.require(length <= secret.len() * 255, 3, &format!("must be less than or equal to {}", secret.len() * 255))?;
    let mut derived = Vec::new();
    for number in (1..=255).take(length.div_ceil(secret.len())) {
        let previous = &derived[derived.len().saturating_sub(secret.len())..];
        derived.extend(algorithm.hmac(vm, &secret, &[previous, info, &[number]].concat())?);
    }
    derived.truncate(length);
    Ok(derived)
}

#[builtin]
fn md5(vm: &mut Vm, string: &[u8], #[default(false)] binary: bool) -> Result<Vec<u8>> {
    Ok(spelled(MD5.digest(vm, &[string])?, binary))
}

#[builtin]
fn sha1(vm: &mut Vm, string: &[u8], #[default(false)] binary: bool) -> Result<Vec<u8>> {
    Ok(spelled(SHA1.digest(vm, &[string])?, binary))
}

#[builtin]
fn md5_file(vm: &mut Vm, filename: Path, #[default(false)] binary: bool) -> Result<Option<Vec<u8>>> {
    read_file(vm, filename)?.map(|data| md5(vm, &data, binary)).transpose()
}

#[builtin]
fn sha1_file(vm: &mut Vm, filename: Path, #[default(false)] binary: bool) -> Result<Option<Vec<u8>>> {
    read_file(vm, filename)?.map(|data| sha1(vm, &data, binary)).transpose()
}

#[builtin]
fn crc32(string: &[u8]) -> u32 {
    crc32fast::hash(string)
}
