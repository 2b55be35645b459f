//! TLS, by the `ssl` options of a context.

use std::io;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use howdah_runtime::host;
use howdah_stdlib::engine::functions::call_by_name;
use howdah_stdlib::file::context::{options_of, set_option_of};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    ClientConfig, DigitallySignedStruct, RootCertStore, ServerConfig, SignatureScheme, SupportedProtocolVersion,
};

use super::connection::Connection;
use crate::common::*;

constants! {
    Int: STREAM_CRYPTO_METHOD_SSLv2_CLIENT = 3, STREAM_CRYPTO_METHOD_SSLv3_CLIENT = 5,
    STREAM_CRYPTO_METHOD_SSLv23_CLIENT = 57, STREAM_CRYPTO_METHOD_ANY_CLIENT = 127, STREAM_CRYPTO_METHOD_TLS_CLIENT = 121,
    STREAM_CRYPTO_METHOD_TLSv1_0_CLIENT = 9, STREAM_CRYPTO_METHOD_TLSv1_1_CLIENT = 17,
    STREAM_CRYPTO_METHOD_TLSv1_2_CLIENT = 33, STREAM_CRYPTO_METHOD_TLSv1_3_CLIENT = 65,
    STREAM_CRYPTO_METHOD_SSLv2_SERVER = 2, STREAM_CRYPTO_METHOD_SSLv3_SERVER = 4, STREAM_CRYPTO_METHOD_SSLv23_SERVER = 120,
    STREAM_CRYPTO_METHOD_ANY_SERVER = 126, STREAM_CRYPTO_METHOD_TLS_SERVER = 120, STREAM_CRYPTO_METHOD_TLSv1_0_SERVER = 8,
    STREAM_CRYPTO_METHOD_TLSv1_1_SERVER = 16, STREAM_CRYPTO_METHOD_TLSv1_2_SERVER = 32,
    STREAM_CRYPTO_METHOD_TLSv1_3_SERVER = 64, STREAM_CRYPTO_PROTO_SSLv3 = 4, STREAM_CRYPTO_PROTO_TLSv1_0 = 8,
    STREAM_CRYPTO_PROTO_TLSv1_1 = 16, STREAM_CRYPTO_PROTO_TLSv1_2 = 32, STREAM_CRYPTO_PROTO_TLSv1_3 = 64,
}

pub const SETTINGS: &[Setting] = &[
    Setting::unset("openssl.cafile").per_directory().in_extension("openssl"),
    Setting::unset("openssl.capath").per_directory().in_extension("openssl"),
];

/// The bit of a method that makes it a client's.
const CLIENT: i64 = 1;
/// Options that would weaken a check if they were passed over.
const UNSUPPORTED: [&str; 3] = ["peer_fingerprint", "passphrase", "SNI_server_certs"];

type Certificate = CertificateDer<'static>;
type Made<T> = std::result::Result<T, String>;

#[allow(deprecated, reason = "the provider with post-quantum algorithms takes several minutes more to build")]
static PROVIDER: LazyLock<Arc<CryptoProvider>> = LazyLock::new(|| rustls::crypto::ring::default_provider().into());
static SYSTEM_ROOTS: LazyLock<Vec<Certificate>> = LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// Checks a server's certificate as far as the options say.
#[derive(Debug)]
struct Verifier {
    /// `None` if any will do.
    trusted: Option<Vec<Certificate>>,
    allows_self_signed: bool,
    checks_name: bool,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _: &[u8],
        now: UnixTime,
    ) -> std::result::Result<ServerCertVerified, rustls::Error> {
        if let Some(trusted) = &self.trusted {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted.iter().cloned());
            if self.allows_self_signed {
                roots.add_parsable_certificates([own.clone()]);
            }
            let algorithms = PROVIDER.signature_verification_algorithms.all;
            let parsed = ParsedCertificate::try_from(own)?;
            match verify_server_cert_signed_by_trust_anchor(&parsed, &roots, intermediates, now, algorithms) {
                // OpenSSL lets a server show the very certificate that is trusted, even if that is an authority's.
                Err(error)
                    if error.to_string().contains("CaUsedAsEndEntity")
                        && (trusted.contains(own) || self.allows_self_signed && intermediates.is_empty()) => {}
                result => result?,
            }
        }
        if self.checks_name {
            verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> std::result::Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &PROVIDER.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> std::result::Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &PROVIDER.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        PROVIDER.signature_verification_algorithms.supported_schemes()
    }
}

/// The `ssl` options of a context.
pub struct Options {
    pub values: Array,
    pub context: Option<Resource>,
}

impl Options {
    pub fn of(context: Option<&Resource>) -> Self {
        Self { values: options_of(context, "ssl"), context: context.cloned() }
    }

    fn flag(&self, name: &str, default: bool) -> bool {
        self.values.get_named(name).map_or(default, Value::to_bool)
    }

    fn text(&self, name: &str) -> Option<Vec<u8>> {
        Some(self.values.get_named(name)?.as_str()?.to_vec()).filter(|text| !text.is_empty())
    }

    fn trusted(&self, vm: &mut Vm) -> Made<Vec<Certificate>> {
        let named = |option, setting| self.text(option).or(vm.ini.text(setting).map(<[u8]>::to_vec));
        let (file, folder) = (named("cafile", "openssl.cafile"), named("capath", "openssl.capath"));
        if file.is_none() && folder.is_none() {
            return Ok(SYSTEM_ROOTS.clone());
        }
        let mut trusted = file.map(|file| certificates_in(vm, &file)).transpose()?.unwrap_or_default();
        if let Some(folder) = folder {
            for name in vm.host.read_directory(&folder).unwrap_or_default() {
                trusted.extend(certificates_in(vm, &[&folder[..], b"/", &name].concat()).unwrap_or_default());
            }
        }
        Ok(trusted)
    }

    /// The certificates and the key that this side shows.
    fn identity(&self, vm: &mut Vm) -> Made<Option<(Vec<Certificate>, PrivateKeyDer<'static>)>> {
        let Some(chain) = self.text("local_cert") else { return Ok(None) };
        let path = self.text("local_pk").unwrap_or(chain.clone());
        let key = vm.host.read_file(&path).ok().and_then(|text| PrivateKeyDer::from_pem_slice(&text).ok());
        let key = key.ok_or(format!("Unable to set private key file `{}'", lossy(&path)))?;
        Ok(Some((certificates_in(vm, &chain)?, key)))
    }

    fn protocols(&self) -> Vec<Vec<u8>> {
        self.text("alpn_protocols").iter().flat_map(|list| list.split(|&byte| byte == b',')).map(Vec::from).collect()
    }

    fn client(
        &self,
        vm: &mut Vm,
        host: &str,
        versions: &[&'static SupportedProtocolVersion],
    ) -> Made<rustls::Connection> {
        let verifier = Verifier {
            trusted: self.flag("verify_peer", true).then(|| self.trusted(vm)).transpose()?,
            allows_self_signed: self.flag("allow_self_signed", false),
            checks_name: self.flag("verify_peer_name", true),
        };
        let builder = ClientConfig::builder_with_provider(PROVIDER.clone()).with_protocol_versions(versions);
        let builder = builder.map_err(in_words)?.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match self.identity(vm)? {
            Some((chain, key)) => builder.with_client_auth_cert(chain, key).map_err(in_words)?,
            None => builder.with_no_client_auth(),
        };
        config.enable_sni = self.flag("SNI_enabled", true);
        config.alpn_protocols = self.protocols();
        let name = self.text("peer_name").map_or(host.to_owned(), |name| lossy(&name).into_owned());
        let name = ServerName::try_from(name).map_err(in_words)?;
        Ok(rustls::ClientConnection::new(config.into(), name).map_err(in_words)?.into())
    }

    fn server(&self, vm: &mut Vm, versions: &[&'static SupportedProtocolVersion]) -> Made<rustls::Connection> {
        if self.flag("verify_peer", false) {
            return Err("Howdah does not support checking a client's certificate yet".into());
        }
        let (chain, key) = self.identity(vm)?.ok_or("A server needs the option local_cert")?;
        let builder = ServerConfig::builder_with_provider(PROVIDER.clone()).with_protocol_versions(versions);
        let mut config =
            builder.map_err(in_words)?.with_no_client_auth().with_single_cert(chain, key).map_err(in_words)?;
        config.alpn_protocols = self.protocols();
        Ok(rustls::ServerConnection::new(config.into()).map_err(in_words)?.into())
    }

    fn session(&self, vm: &mut Vm, host: &str, method: i64) -> Made<rustls::Connection> {
        if let Some(name) = UNSUPPORTED.into_iter().find(|name| self.flag(name, false)) {
            return Err(format!("Howdah does not support the option {name} yet"));
        }
        let known = [
            (STREAM_CRYPTO_PROTO_TLSv1_3, &rustls::version::TLS13),
            (STREAM_CRYPTO_PROTO_TLSv1_2, &rustls::version::TLS12),
        ];
        let least = self.values.get_named("min_proto_version").and_then(Value::as_int).unwrap_or(0);
        let most = self.values.get_named("max_proto_version").and_then(Value::as_int).unwrap_or(i64::MAX);
        let is_allowed = |bit: i64| method & bit != 0 && (least..=most).contains(&bit);
        let versions: Vec<_> = known.into_iter().filter(|(bit, _)| is_allowed(*bit)).map(|(_, it)| it).collect();
        if method & CLIENT == 0 { self.server(vm, &versions) } else { self.client(vm, host, &versions) }
    }

    /// The versions that a transport allows, unless the options choose others.
    pub fn method(&self, transport: &str, is_client: bool) -> i64 {
        let versions = match transport {
            "tlsv1.2" => STREAM_CRYPTO_PROTO_TLSv1_2,
            "tlsv1.3" => STREAM_CRYPTO_PROTO_TLSv1_3,
            _ => self
                .values
                .get_named("crypto_method")
                .and_then(Value::as_int)
                .unwrap_or(STREAM_CRYPTO_METHOD_TLS_SERVER),
        };
        // Clients give the least version that they take, and OpenSSL then has no gaps above it.
        let newer = if is_client && transport != "tlsv1.2" { STREAM_CRYPTO_PROTO_TLSv1_3 } else { 0 };
        versions & !CLIENT | newer | i64::from(is_client)
    }

    /// Starts TLS on a connection, or goes on with a handshake that didn't wait.
    pub fn secure(&self, vm: &mut Vm, connection: &Connection, host: &str, method: i64) -> Result<io::Result<()>> {
        if connection.tls.borrow().is_none() {
            match self.session(vm, host, method) {
                Ok(session) => connection.tls.replace(Some(session)),
                Err(reason) => return Ok(Err(io::Error::other(reason))),
            };
        }
        let shaken = connection.handshake(vm)?;
        if shaken.as_ref().is_err_and(|error| error.kind() != io::ErrorKind::WouldBlock) {
            connection.tls.take();
        }
        if shaken.is_ok() {
            self.capture_certificates(vm, connection)?;
        }
        Ok(shaken)
    }

    /// Leaves the peer's certificates in the context, if the options ask for them.
    fn capture_certificates(&self, vm: &mut Vm, connection: &Connection) -> Result<()> {
        let wants_first = self.flag("capture_peer_cert", false);
        let wants_chain = self.flag("capture_peer_cert_chain", false);
        let Some(context) = self.context.as_ref().filter(|_| wants_first || wants_chain) else { return Ok(()) };
        let shown = connection.tls.borrow().as_ref().and_then(|tls| tls.peer_certificates().map(<[_]>::to_vec));
        let mut chain = Vec::new();
        for certificate in shown.unwrap_or_default() {
            let digits = BASE64_STANDARD.encode(certificate);
            let pem = format!("-----BEGIN CERTIFICATE-----\n{digits}\n-----END CERTIFICATE-----\n");
            chain.push(call_by_name(vm, "openssl_x509_read", [pem.into()])?);
        }
        if let Some(first) = chain.first().filter(|_| wants_first) {
            set_option_of(context, "ssl", "peer_certificate", first.clone());
        }
        if wants_chain {
            set_option_of(context, "ssl", "peer_certificate_chain", Array::from_iter(chain).into());
        }
        Ok(())
    }
}

fn in_words(error: impl std::fmt::Display) -> String {
    error.to_string()
}

fn certificates_in(vm: &mut Vm, path: &[u8]) -> Made<Vec<Certificate>> {
    let text = howdah_stdlib::file::whole::read_file(vm, Path(path)).ok().flatten().unwrap_or_default();
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(&text).flatten().collect();
    if certificates.is_empty() { Err(format!("no valid certs found in `{}'", lossy(path))) } else { Ok(certificates) }
}

pub fn warn_of_failure(vm: &mut Vm, error: &io::Error) -> Result<()> {
    let reason = host::describe(error);
    match reason.strip_prefix("invalid peer certificate: ") {
        Some(flaw) => vm.warn_here(format!("SSL operation failed with code 1. certificate verify failed: {flaw}")),
        None => vm.warn_here(format!("SSL: {reason}")),
    }
}

/// The `crypto` of `stream_get_meta_data`.
pub fn describe(tls: &rustls::Connection) -> Array {
    let protocol = tls.protocol_version().and_then(|version| version.as_str()).map(|name| name.replace('_', "."));
    let cipher = tls.negotiated_cipher_suite().and_then(|suite| suite.suite().as_str());
    let mut data = record! { "protocol" => protocol, "cipher_name" => cipher.map(|name| name.replace("TLS13", "TLS")) };
    if let Some(chosen) = tls.alpn_protocol() {
        data.insert_named("alpn_protocol", chosen);
    }
    data
}
