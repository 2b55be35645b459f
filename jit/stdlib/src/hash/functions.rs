//! Hashing a whole string or file, and deriving keys.

use xxhash_rust::xxh3;

use super::algorithms::{ALGORITHMS, Algorithm, Hasher, MD5, SHA1, hasher};
use crate::common::*;
use crate::file::whole::read_file;
use crate::string::encode::to_hex;

pub fn spelled(digest: Vec<u8>, binary: bool) -> Vec<u8> {
    if binary { digest } else { to_hex(&digest) }
}

/// The algorithm that the first argument names.
pub fn algorithm(vm: &mut Vm, name: &[u8], problem: &str) -> Result<&'static Algorithm> {
    Algorithm::named(name).ok_or_else(|| vm.invalid(1, problem))
}

pub const UNKNOWN: &str = "must be a valid hashing algorithm";

fn cryptographic(vm: &mut Vm, name: &[u8]) -> Result<&'static Algorithm> {
    const PROBLEM: &str = "must be a valid cryptographic hashing algorithm";
    let algorithm = algorithm(vm, name, PROBLEM)?;
    vm.require(algorithm.block_size.is_some(), 1, PROBLEM).map(|()| algorithm)
}

/// Starts a hash with the options that it heeds.
pub fn start(vm: &mut Vm, algorithm: &Algorithm, options: &Array) -> Result<Box<dyn Hasher>> {
    let takes_secret = matches!(algorithm.name, "xxh3" | "xxh128");
    let takes_seed = algorithm.name.starts_with("xxh") || algorithm.name.starts_with("murmur");
    let seed = options.get_named("seed").filter(|_| takes_seed).map(Value::read);
    if let Some(secret) = options.get_named("secret").filter(|_| takes_secret) {
        if seed.is_some() {
            return Err(
                vm.error(format!("{}: Only one of seed or secret is to be passed for initialization", algorithm.name))
            );
        }
        return start_with_secret(vm, algorithm.name, &secret.read());
    }
    if seed.as_ref().is_some_and(|seed| seed.as_int().is_none()) {
        let reason = if takes_secret { "it is ignored" } else { "it is the same as setting the seed to 0" };
        vm.deprecate_here(format!("Passing a seed of a type other than int is deprecated because {reason}"))?;
    }
    Ok((algorithm.start)(seed.and_then(|seed| seed.as_int()).unwrap_or(0) as u64))
}

/// XXH3 with a secret. Its crate takes one of any length only for a whole input, so this collects the input.
fn start_with_secret(vm: &mut Vm, name: &str, secret: &Value) -> Result<Box<dyn Hasher>> {
    const SHORTEST: usize = 136;
    const LONGEST: usize = 256;
    if secret.as_str().is_none() {
        vm.deprecate_here(
            "Passing a secret of a type other than string is deprecated \
             because it implicitly converts to a string, potentially hiding bugs",
        )?;
    }
    let mut secret = vm.to_str(secret)?.to_vec();
    if secret.len() < SHORTEST {
        return Err(
            vm.error(format!("{name}: Secret length must be >= {SHORTEST} bytes, {} bytes passed", secret.len()))
        );
    }
    if secret.len() > LONGEST {
        vm.warn_here(format!("{name}: Secret content exceeding {LONGEST} bytes discarded"))?;
        secret.truncate(LONGEST);
    }
    let finish: fn(&[Vec<u8>; 2]) -> Vec<u8> = match name {
        "xxh3" => |[input, secret]| xxh3::xxh3_64_with_secret(input, secret).to_be_bytes().into(),
        _ => |[input, secret]| xxh3::xxh3_128_with_secret(input, secret).to_be_bytes().into(),
    };
    Ok(hasher([Vec::new(), secret], |[input, _], bytes| input.extend_from_slice(bytes), finish))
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
fn hash_hmac(
    vm: &mut Vm,
    algo: &[u8],
    data: &[u8],
    #[sensitive] key: &[u8],
    #[default(false)] binary: bool,
) -> Result<Vec<u8>> {
    Ok(spelled(cryptographic(vm, algo)?.hmac(vm, key, data)?, binary))
}

#[builtin]
fn hash_hmac_file(
    vm: &mut Vm,
    algo: &[u8],
    filename: Path,
    #[sensitive] key: &[u8],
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
pub fn is_same_secret(known: &[u8], given: &[u8]) -> bool {
    known.len() == given.len()
        && known.iter().zip(given).fold(0, |seen, (a, b)| std::hint::black_box(seen | (a ^ b))) == 0
}

#[builtin]
fn hash_equals(
    vm: &mut Vm,
    #[sensitive]
    #[unchecked("string")]
    known_string: &Value,
    #[sensitive]
    #[unchecked("string")]
    user_string: &Value,
) -> Result<bool> {
    let known = known_string.as_str().ok_or_else(|| vm.wrong_type(1, "string", known_string))?;
    let user = user_string.as_str().ok_or_else(|| vm.wrong_type(2, "string", user_string))?;
    Ok(is_same_secret(known, user))
}

#[builtin]
fn hash_pbkdf2(
    vm: &mut Vm,
    algo: &[u8],
    #[sensitive] password: &[u8],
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
    #[sensitive] key: &[u8],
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
