//! Reading X.509 certificates.

use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::DB;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, SubjectAltName};
use x509_cert::name::Name;

use super::digests::openssl_digest;
use super::keys::{pem_blocks, text_of, to_pem};
use crate::common::*;
use crate::engine::new_native_object;

/// The parts of a name: by identifier, the short word and the long one.
const PARTS: [(&str, &str, &str); 7] = [
    ("2.5.4.3", "CN", "commonName"),
    ("2.5.4.6", "C", "countryName"),
    ("2.5.4.7", "L", "localityName"),
    ("2.5.4.8", "ST", "stateOrProvinceName"),
    ("2.5.4.10", "O", "organizationName"),
    ("2.5.4.11", "OU", "organizationalUnitName"),
    ("1.2.840.113549.1.9.1", "emailAddress", "emailAddress"),
];

/// A certificate in DER.
pub struct Encoded(pub Vec<u8>);

impl Native for Encoded {}

pub fn parse(der: &[u8]) -> Option<Certificate> {
    Certificate::from_der(der).ok()
}

fn given(vm: &mut Vm, certificate: &Value) -> Result<Option<Vec<u8>>> {
    if let Some(encoded) = certificate.as_object().and_then(Object::native::<Encoded>) {
        return Ok(Some(encoded.0.clone()));
    }
    let mut blocks = pem_blocks(&text_of(vm, certificate)?).into_iter();
    Ok(blocks.find(|(label, der)| label == "CERTIFICATE" && parse(der).is_some()).map(|(_, der)| der))
}

fn given_or_warn(vm: &mut Vm, certificate: &Value) -> Result<Option<Vec<u8>>> {
    given(vm, certificate)?.map_or_else(|| vm.fail_with("X.509 Certificate cannot be retrieved"), |der| Ok(Some(der)))
}

#[builtin(returns = "OpenSSLCertificate|false")]
fn openssl_x509_read(vm: &mut Vm, #[typed("OpenSSLCertificate|string")] certificate: &Value) -> Result<Option<Object>> {
    given_or_warn(vm, certificate)?.map(|der| new_native_object(vm, "OpenSSLCertificate", Encoded(der))).transpose()
}

#[builtin]
fn openssl_x509_export(
    vm: &mut Vm,
    #[typed("OpenSSLCertificate|string")] certificate: &Value,
    output: &Ref,
) -> Result<bool> {
    let text = given_or_warn(vm, certificate)?.and_then(|der| to_pem("CERTIFICATE", &der));
    text.map_or(Ok(false), |text| vm.give_back(Some(output), text).map(|()| true))
}

#[builtin]
fn openssl_x509_fingerprint(
    vm: &mut Vm,
    #[typed("OpenSSLCertificate|string")] certificate: &Value,
    #[default("sha1")] digest_algo: &[u8],
    #[default(false)] binary: bool,
) -> Result<Option<Vec<u8>>> {
    given_or_warn(vm, certificate)?.map_or(Ok(None), |der| openssl_digest(vm, &der, digest_algo, binary))
}

fn parts_of(name: &Name, is_short: bool) -> Array {
    let mut parts = Array::new();
    for part in name.0.iter().flat_map(|part| part.0.iter()) {
        let identifier = part.oid.to_string();
        let word = PARTS
            .iter()
            .find(|(known, ..)| *known == identifier)
            .map(|(_, short, long)| if is_short { *short } else { *long });
        parts.insert_named(word.or(DB.by_oid(&part.oid)).unwrap_or(&identifier), part.value.value());
    }
    parts
}

fn extensions_of(certificate: &Certificate) -> Array {
    let mut extensions = Array::new();
    if let Ok(Some((_, SubjectAltName(names)))) = certificate.tbs_certificate.get() {
        let spell = |name: &GeneralName| match name {
            GeneralName::DnsName(name) => Some(format!("DNS:{name}")),
            GeneralName::Rfc822Name(address) => Some(format!("email:{address}")),
            GeneralName::IpAddress(address) => <[u8; 4]>::try_from(address.as_bytes())
                .ok()
                .map(|it| format!("IP Address:{}", std::net::Ipv4Addr::from(it))),
            _ => None,
        };
        extensions.insert_named("subjectAltName", names.iter().filter_map(spell).collect::<Vec<_>>().join(", "));
    }
    if let Ok(Some((_, BasicConstraints { ca, .. }))) = certificate.tbs_certificate.get() {
        extensions.insert_named("basicConstraints", if ca { "CA:TRUE" } else { "CA:FALSE" });
    }
    extensions
}

#[builtin]
fn openssl_x509_parse(
    vm: &mut Vm,
    #[typed("OpenSSLCertificate|string")] certificate: &Value,
    #[default(true)] short_names: bool,
) -> Result<Option<Array>> {
    let Some(certificate) = given(vm, certificate)?.and_then(|der| parse(&der)) else { return Ok(None) };
    let body = &certificate.tbs_certificate;
    let path: String = parts_of(&body.subject, true)
        .iter()
        .map(|(word, value)| format!("/{word}={}", value.as_str().cloned().unwrap_or_default()))
        .collect();
    let serial = num_bigint::BigUint::from_bytes_be(body.serial_number.as_bytes());
    let [from, to] = [body.validity.not_before, body.validity.not_after];
    let spell =
        |time: x509_cert::time::Time| time.to_date_time().to_string().replace(['-', ':', 'T'], "")[2..].to_owned();
    Ok(Some(record! {
        "name" => path, "subject" => parts_of(&body.subject, short_names), "issuer" => parts_of(&body.issuer, short_names),
        "version" => body.version as i64, "serialNumber" => serial.to_string(),
        "serialNumberHex" => serial.to_bytes_be().iter().map(|byte| format!("{byte:02X}")).collect::<String>(),
        "validFrom" => spell(from), "validTo" => spell(to),
        "validFrom_time_t" => from.to_unix_duration().as_secs() as i64, "validTo_time_t" => to.to_unix_duration().as_secs() as i64,
        "extensions" => extensions_of(&certificate),
    }))
}
