//! Digests, by OpenSSL's names.

use howdah_stdlib::hash::algorithms::Algorithm;

use crate::common::*;

const NAMES: &str = "md4 md5 ripemd160 sha1 sha224 sha256 sha3-224 sha3-256 sha3-384 sha3-512 sha384 sha512 \
    sha512-224 sha512-256 whirlpool";

/// The algorithm with a name, or a warning.
pub fn named(vm: &mut Vm, name: &[u8]) -> Result<Option<&'static Algorithm>> {
    let name =
        lossy(name).to_ascii_lowercase().replace("rsa-", "").replace("withrsaencryption", "").replace("sha-", "sha");
    match NAMES.split(' ').find(|known| *known == name) {
        Some(name) => Ok(Algorithm::named(name.replace("512-", "512/").as_bytes())),
        None => vm.fail_with("Unknown digest algorithm"),
    }
}

#[builtin]
fn openssl_get_md_methods(#[default(false)] _aliases: bool) -> Array {
    NAMES.split(' ').map(Value::from).collect()
}

#[builtin]
pub fn openssl_digest(
    vm: &mut Vm,
    data: &[u8],
    digest_algo: &[u8],
    #[default(false)] binary: bool,
) -> Result<Option<Vec<u8>>> {
    let Some(algorithm) = named(vm, digest_algo)? else { return Ok(None) };
    let digest = algorithm.digest(vm, &[data])?;
    Ok(Some(if binary { digest } else { digest.iter().flat_map(|byte| format!("{byte:02x}").into_bytes()).collect() }))
}

#[builtin]
fn openssl_pbkdf2(
    vm: &mut Vm,
    #[sensitive] password: &Str,
    salt: &Str,
    key_length: i64,
    iterations: i64,
    #[default("sha1")] digest_algo: &[u8],
) -> Result<Option<Str>> {
    vm.positive(3, key_length)?;
    let Some(algorithm) = named(vm, digest_algo)? else { return Ok(None) };
    let derive = vm.dynamic_callee(&"hash_pbkdf2".into())?;
    let key = vm.call(&derive, list![algorithm.name, password, salt, iterations, key_length, true].values())?;
    Ok(key.as_str().cloned())
}
