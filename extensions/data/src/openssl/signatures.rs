//! Signing and encrypting with a pair of keys.

use p256::ecdsa::signature::hazmat::{PrehashSigner, PrehashVerifier};
use p256::ecdsa::{Signature, SigningKey, VerifyingKey};
use rsa::rand_core::OsRng;
use rsa::{Oaep, Pkcs1v15Encrypt, Pkcs1v15Sign};
use sha1::Sha1;
use sha2::{Sha224, Sha256, Sha384, Sha512};

use super::keys::KeyPair;
use super::{digests, fail};
use crate::common::*;

constants! {
    Int: OPENSSL_ALGO_SHA1 = 1, OPENSSL_ALGO_MD5 = 2, OPENSSL_ALGO_MD4 = 3, OPENSSL_ALGO_SHA224 = 6, OPENSSL_ALGO_SHA256 = 7,
    OPENSSL_ALGO_SHA384 = 8, OPENSSL_ALGO_SHA512 = 9, OPENSSL_ALGO_RMD160 = 10, OPENSSL_PKCS1_PADDING = 1,
    OPENSSL_NO_PADDING = 3, OPENSSL_PKCS1_OAEP_PADDING = 4,
}

/// The digest of some data, and the scheme that signs one of its kind with RSA.
pub fn digest(vm: &mut Vm, data: &[u8], algorithm: &Value, padding: i64) -> Result<Option<(Vec<u8>, Pkcs1v15Sign)>> {
    let name = match algorithm.as_int() {
        Some(number) => ["", "sha1", "md5", "md4", "", "", "sha224", "sha256", "sha384", "sha512", "ripemd160"]
            .get(number as usize)
            .map_or(Str::empty(), |&name| name.into()),
        None => vm.to_str(algorithm)?,
    };
    let Some(algorithm) = digests::named(vm, &name)? else { return Ok(None) };
    let scheme = match algorithm.name {
        _ if padding > OPENSSL_PKCS1_PADDING => return Err(vm.unsupported("signing with that padding")),
        "sha1" => Pkcs1v15Sign::new::<Sha1>(),
        "sha224" => Pkcs1v15Sign::new::<Sha224>(),
        "sha256" => Pkcs1v15Sign::new::<Sha256>(),
        "sha384" => Pkcs1v15Sign::new::<Sha384>(),
        "sha512" => Pkcs1v15Sign::new::<Sha512>(),
        other => return Err(vm.unsupported(format!("signing with {other}"))),
    };
    Ok(Some((algorithm.digest(vm, &[data])?, scheme)))
}

#[builtin]
fn openssl_sign(
    vm: &mut Vm,
    data: &[u8],
    signature: &Ref,
    #[sensitive] private_key: &Value,
    #[typed("string|int")]
    #[default(OPENSSL_ALGO_SHA1)]
    algorithm: &Value,
    #[default(0)] padding: i64,
) -> Result<bool> {
    let Some(key) = KeyPair::given(vm, private_key, true)? else {
        return vm.fail_with("Supplied key param cannot be coerced into a private key");
    };
    let Some((digest, scheme)) = digest(vm, data, algorithm, padding)? else { return Ok(false) };
    let signed = match key {
        KeyPair::Rsa(_, private) => private.and_then(|private| private.sign_with_rng(&mut OsRng, scheme, &digest).ok()),
        KeyPair::Curve(_, private) => private
            .and_then(|private| PrehashSigner::<Signature>::sign_prehash(&SigningKey::from(private), &digest).ok())
            .map(|signed| signed.to_der().as_bytes().to_vec()),
    };
    match signed {
        Some(signed) => vm.give_back(Some(signature), signed).map(|()| true),
        None => Ok(fail(vm, "02000070:rsa routines::digest too big for rsa key")),
    }
}

#[builtin]
pub fn openssl_verify(
    vm: &mut Vm,
    data: &[u8],
    signature: &[u8],
    public_key: &Value,
    #[typed("string|int")]
    #[default(OPENSSL_ALGO_SHA1)]
    algorithm: &Value,
    #[default(0)] padding: i64,
) -> Result<Option<i64>> {
    let Some((digest, scheme)) = digest(vm, data, algorithm, padding)? else { return Ok(None) };
    Ok(Some(match KeyPair::given(vm, public_key, false)? {
        Some(KeyPair::Rsa(public, _)) => public.verify(scheme, &digest, signature).is_ok().into(),
        Some(KeyPair::Curve(public, _)) => match Signature::from_der(signature) {
            Ok(signature) => VerifyingKey::from(public).verify_prehash(&digest, &signature).is_ok().into(),
            Err(_) => -1,
        },
        None => return vm.fail_with("Supplied key param cannot be coerced into a public key"),
    }))
}

fn is_oaep(vm: &mut Vm, padding: i64) -> Result<bool> {
    match padding {
        OPENSSL_PKCS1_PADDING | OPENSSL_PKCS1_OAEP_PADDING => Ok(padding == OPENSSL_PKCS1_OAEP_PADDING),
        _ => Err(vm.unsupported("encrypting with that padding")),
    }
}

fn give(vm: &mut Vm, target: &Ref, result: rsa::Result<Vec<u8>>) -> Result<bool> {
    match result {
        Ok(bytes) => vm.give_back(Some(target), bytes).map(|()| true),
        Err(error) => Ok(fail(vm, format!("02000072:rsa routines::{error}"))),
    }
}

#[builtin]
fn openssl_public_encrypt(
    vm: &mut Vm,
    #[sensitive] data: &[u8],
    encrypted_data: &Ref,
    public_key: &Value,
    #[default(OPENSSL_PKCS1_PADDING)] padding: i64,
) -> Result<bool> {
    let Some(KeyPair::Rsa(key, _)) = KeyPair::given(vm, public_key, false)? else {
        return vm.fail_with("key parameter is not a valid public key");
    };
    let encrypted = match is_oaep(vm, padding)? {
        true => key.encrypt(&mut OsRng, Oaep::new::<Sha1>(), data),
        false => key.encrypt(&mut OsRng, Pkcs1v15Encrypt, data),
    };
    give(vm, encrypted_data, encrypted)
}

#[builtin]
fn openssl_private_decrypt(
    vm: &mut Vm,
    data: &[u8],
    decrypted_data: &Ref,
    #[sensitive] private_key: &Value,
    #[default(OPENSSL_PKCS1_PADDING)] padding: i64,
) -> Result<bool> {
    let Some(KeyPair::Rsa(_, Some(key))) = KeyPair::given(vm, private_key, true)? else {
        return vm.fail_with("key parameter is not a valid private key");
    };
    let decrypted = match is_oaep(vm, padding)? {
        true => key.decrypt_blinded(&mut OsRng, Oaep::new::<Sha1>(), data),
        false => key.decrypt_blinded(&mut OsRng, Pkcs1v15Encrypt, data),
    };
    give(vm, decrypted_data, decrypted)
}
