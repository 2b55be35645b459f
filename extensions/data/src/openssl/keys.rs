//! RSA keys, and those on the curve P-256.

use p256::elliptic_curve::sec1::ToEncodedPoint;
use rsa::pkcs1::{DecodeRsaPrivateKey, DecodeRsaPublicKey};
use rsa::pkcs8::der::{Encode, pem};
use rsa::pkcs8::{DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, LineEnding};
use rsa::rand_core::OsRng;
use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{RsaPrivateKey, RsaPublicKey};

use super::{certificates, fail};
use crate::common::*;
use crate::engine::new_native_object;

constants! { Int: OPENSSL_KEYTYPE_RSA = 0, OPENSSL_KEYTYPE_DSA = 1, OPENSSL_KEYTYPE_DH = 2, OPENSSL_KEYTYPE_EC = 3 }

const CURVE: &str = "prime256v1";
const KEY_BITS: std::ops::RangeInclusive<i64> = 384..=4096;

/// A public key, perhaps with its private one.
#[derive(Clone)]
pub enum KeyPair {
    Rsa(RsaPublicKey, Option<Box<RsaPrivateKey>>),
    Curve(p256::PublicKey, Option<p256::SecretKey>),
}

impl Native for KeyPair {}

/// The text itself, or that of the file which a `file://` URL names.
pub fn text_of(vm: &mut Vm, given: &Value) -> Result<Vec<u8>> {
    let text = vm.to_str(given)?;
    match text.strip_prefix(b"file://") {
        Some(path) if howdah_stdlib::file::basedir::allows(vm, path)? => {
            Ok(vm.host.read_file(path).unwrap_or_default())
        }
        _ => Ok(text.to_vec()),
    }
}

/// Each PEM block in a text, with its label. Lines may be of any length and end in any way.
pub fn pem_blocks(text: &[u8]) -> Vec<(String, Vec<u8>)> {
    let block = |block: &str| {
        let (label, rest) = block.split_once("-----")?;
        let digits: String = rest.split_once("-----END")?.0.split_whitespace().collect();
        Some((label.to_owned(), base64::Engine::decode(&base64::prelude::BASE64_STANDARD, digits).ok()?))
    };
    lossy(text).split("-----BEGIN ").skip(1).filter_map(block).collect()
}

pub fn to_pem(label: &str, der: &[u8]) -> Option<String> {
    pem::encode_string(label, LineEnding::LF, der).ok()
}

impl KeyPair {
    fn of_rsa(private: RsaPrivateKey) -> Self {
        Self::Rsa(private.to_public_key(), Some(private.into()))
    }

    fn of_curve(private: p256::SecretKey) -> Self {
        Self::Curve(private.public_key(), Some(private))
    }

    pub fn of_public(der: &[u8]) -> Option<Self> {
        let rsa = RsaPublicKey::from_public_key_der(der).map(|public| Self::Rsa(public, None));
        rsa.or_else(|_| p256::PublicKey::from_public_key_der(der).map(|public| Self::Curve(public, None))).ok()
    }

    fn of_block(label: &str, der: &[u8]) -> Option<Self> {
        match label {
            "PRIVATE KEY" => RsaPrivateKey::from_pkcs8_der(der)
                .map(Self::of_rsa)
                .or_else(|_| p256::SecretKey::from_pkcs8_der(der).map(Self::of_curve))
                .ok(),
            "RSA PRIVATE KEY" => RsaPrivateKey::from_pkcs1_der(der).map(Self::of_rsa).ok(),
            "EC PRIVATE KEY" => p256::SecretKey::from_sec1_der(der).map(Self::of_curve).ok(),
            "PUBLIC KEY" => Self::of_public(der),
            "RSA PUBLIC KEY" => RsaPublicKey::from_pkcs1_der(der).map(|public| Self::Rsa(public, None)).ok(),
            "CERTIFICATE" => {
                Self::of_public(&certificates::parse(der)?.tbs_certificate.subject_public_key_info.to_der().ok()?)
            }
            _ => None,
        }
    }

    fn is_private(&self) -> bool {
        matches!(self, Self::Rsa(_, Some(_)) | Self::Curve(_, Some(_)))
    }

    /// The key that an argument stands for: a key, a certificate, the text of one, or a list of that and a passphrase.
    pub fn given(vm: &mut Vm, given: &Value, must_be_private: bool) -> Result<Option<Self>> {
        let given = given.as_array().and_then(|pair| pair.get(0)).unwrap_or(given).read();
        if let Some(key) = given.as_object().and_then(Object::native::<Self>) {
            if must_be_private && !key.is_private() {
                return vm.fail_with("Supplied key param is a public key");
            }
            return Ok(Some((*key).clone()));
        }
        let blocks = match given.as_object().and_then(Object::native::<certificates::Encoded>) {
            Some(certificate) => vec![("CERTIFICATE".into(), certificate.0.clone())],
            None => {
                let text = text_of(vm, &given)?;
                if lossy(&text).contains("ENCRYPTED") {
                    return Err(vm.unsupported("keys that have a passphrase"));
                }
                pem_blocks(&text)
            }
        };
        let mut keys = blocks.iter().filter_map(|(label, der)| Self::of_block(label, der));
        Ok(keys
            .find(|key| key.is_private() == must_be_private)
            .or_else(|| fail(vm, "1E08010C:DECODER routines::unsupported")))
    }

    fn public_pem(&self) -> Option<String> {
        match self {
            Self::Rsa(public, _) => public.to_public_key_pem(LineEnding::LF).ok(),
            Self::Curve(public, _) => public.to_public_key_pem(LineEnding::LF).ok(),
        }
    }

    fn private_pem(&self) -> Option<String> {
        let der = match self {
            Self::Rsa(_, private) => private.as_ref()?.to_pkcs8_der(),
            Self::Curve(_, private) => private.as_ref()?.to_pkcs8_der(),
        };
        to_pem("PRIVATE KEY", der.ok()?.as_bytes())
    }
}

fn object_of(vm: &mut Vm, key: Option<KeyPair>) -> Result<Option<Object>> {
    key.map(|key| new_native_object(vm, "OpenSSLAsymmetricKey", key)).transpose()
}

#[builtin("openssl_pkey_get_private", "openssl_get_privatekey", returns = "OpenSSLAsymmetricKey|false")]
fn openssl_pkey_get_private(
    vm: &mut Vm,
    #[sensitive] private_key: &Value,
    #[sensitive] _passphrase: Option<&[u8]>,
) -> Result<Option<Object>> {
    let key = KeyPair::given(vm, private_key, true)?;
    object_of(vm, key)
}

#[builtin("openssl_pkey_get_public", "openssl_get_publickey", returns = "OpenSSLAsymmetricKey|false")]
fn openssl_pkey_get_public(vm: &mut Vm, public_key: &Value) -> Result<Option<Object>> {
    let key = KeyPair::given(vm, public_key, false)?;
    object_of(vm, key)
}

#[builtin(
    "openssl_pkey_free",
    "openssl_free_key",
    deprecated = "8.0, as OpenSSLAsymmetricKey objects are freed automatically"
)]
fn openssl_pkey_free(#[typed("OpenSSLAsymmetricKey")] _key: &Object) {}

#[builtin(returns = "OpenSSLAsymmetricKey|false")]
fn openssl_pkey_new(vm: &mut Vm, options: Option<&Array>) -> Result<Option<Object>> {
    let option = |name: &str| options?.get_named(name).map(Value::read);
    let is_from_parts = ["rsa", "dsa", "dh", "ec"].into_iter().any(|name| option(name).is_some());
    let bits = option("private_key_bits").and_then(|bits| bits.as_int()).unwrap_or(2048);
    let is_on_curve =
        option("curve_name").is_some_and(|name| name.as_str().is_some_and(|name| **name == *CURVE.as_bytes()));
    let key = match option("private_key_type").and_then(|kind| kind.as_int()).unwrap_or(OPENSSL_KEYTYPE_RSA) {
        _ if is_from_parts => return Err(vm.unsupported("making a key from its parts")),
        OPENSSL_KEYTYPE_RSA if !KEY_BITS.contains(&bits) => {
            return vm.fail_with(format!("Private key length must be between 384 and 4096 bits, configured to {bits}"));
        }
        OPENSSL_KEYTYPE_RSA => RsaPrivateKey::new(&mut OsRng, bits as usize).ok().map(KeyPair::of_rsa),
        OPENSSL_KEYTYPE_EC if is_on_curve => Some(KeyPair::of_curve(p256::SecretKey::random(&mut OsRng))),
        _ => return Err(vm.unsupported(format!("keys other than RSA and {CURVE}"))),
    };
    object_of(vm, key)
}

#[builtin]
fn openssl_pkey_export(
    vm: &mut Vm,
    #[sensitive] key: &Value,
    output: &Ref,
    #[sensitive] passphrase: Option<&[u8]>,
    _options: Option<&Array>,
) -> Result<bool> {
    if passphrase.is_some_and(|passphrase| !passphrase.is_empty()) {
        return Err(vm.unsupported("keys that have a passphrase"));
    }
    match KeyPair::given(vm, key, true)?.and_then(|key| key.private_pem()) {
        Some(text) => vm.give_back(Some(output), text).map(|()| true),
        None => vm.fail_with("Cannot get key from parameter 1"),
    }
}

#[builtin]
fn openssl_pkey_get_details(#[typed("OpenSSLAsymmetricKey")] key: &Object) -> Option<Array> {
    let key = key.native::<KeyPair>()?;
    let text = key.public_pem()?;
    Some(match &*key {
        KeyPair::Rsa(public, private) => {
            let mut parts = record! { "n" => public.n().to_bytes_be(), "e" => public.e().to_bytes_be() };
            if let Some(private) = private {
                let factor = private.crt_coefficient();
                let secrets = [
                    Some(private.d()),
                    private.primes().first(),
                    private.primes().get(1),
                    private.dp(),
                    private.dq(),
                    factor.as_ref(),
                ];
                for (name, number) in ["d", "p", "q", "dmp1", "dmq1", "iqmp"].into_iter().zip(secrets) {
                    parts.insert_named(name, number?.to_bytes_be());
                }
            }
            record! { "bits" => public.n().bits(), "key" => text, "rsa" => parts, "type" => OPENSSL_KEYTYPE_RSA }
        }
        KeyPair::Curve(public, private) => {
            let point = public.to_encoded_point(false);
            let mut parts = record! {
                "curve_name" => CURVE, "curve_oid" => "1.2.840.10045.3.1.7", "x" => point.x()?.to_vec(), "y" => point.y()?.to_vec(),
            };
            private.iter().for_each(|private| parts.insert_named("d", private.to_bytes().to_vec()));
            record! { "bits" => 256, "key" => text, "ec" => parts, "type" => OPENSSL_KEYTYPE_EC }
        }
    })
}

#[builtin]
fn openssl_get_curve_names() -> Array {
    list![CURVE]
}
