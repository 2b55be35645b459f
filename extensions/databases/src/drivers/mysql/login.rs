//! Greeting a server, and proving who we are.

use rsa::pkcs8::DecodePublicKey;
use rsa::rand_core::OsRng;
use rsa::{Oaep, RsaPublicKey};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::packets::{END, ERROR, Fields, OK, Packets, put_text, refusal};
use crate::common::*;
use crate::drivers::{GENERAL, sql_error, text_option};

const WITH_DATABASE: u32 = 8;
const SSL: u32 = 0x800;
/// Long passwords and flags, protocol 4.1, transactions, several results from both kinds of statement, and plugins.
const CAPABILITIES: u32 = 0x1 | 0x4 | 0x200 | 0x2000 | 0x8000 | 0x2_0000 | 0x4_0000 | 0x8_0000 | 0x20_0000;
/// Those that a program may add: found rows, no schema, ignoring space, interactive, multiple statements and TLS.
const OPTIONAL: u32 = 0x2 | 0x10 | 0x100 | 0x400 | 0x1_0000 | SSL;
const LARGEST_PACKET: u32 = 1 << 30;
const UTF8MB4: u8 = 45;
const MORE: u8 = 1;
const CANNOT_CONNECT: i64 = 2002;

pub struct Greeting {
    pub version: Vec<u8>,
    pub thread: u32,
    capabilities: u32,
    challenge: Vec<u8>,
    plugin: Vec<u8>,
}

impl Greeting {
    fn parse(packet: &[u8]) -> Option<Self> {
        let mut fields = Fields(packet.strip_prefix(&[10])?);
        let version = fields.terminated();
        let thread = fields.int(4)? as u32;
        let start = &fields.bytes(9)?[..8];
        let capabilities = fields.int(2)? as u32;
        // The character set, the status, more capabilities, a length and a gap.
        fields.bytes(16)?;
        let challenge = [start, fields.terminated()].concat();
        // MariaDB has this before its own version, for the sake of old clients.
        let version = version.strip_prefix(b"5.5.5-").unwrap_or(version).to_vec();
        Some(Self { version, thread, capabilities, challenge, plugin: fields.terminated().to_vec() })
    }
}

fn xor(bytes: &[u8], mask: &[u8]) -> Vec<u8> {
    bytes.iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask).collect()
}

/// The answer to a challenge, if the plugin is known.
fn proof(plugin: &[u8], password: &[u8], challenge: &[u8]) -> Option<Vec<u8>> {
    match plugin {
        _ if password.is_empty() => Some(Vec::new()),
        b"mysql_native_password" => {
            let hashed = Sha1::digest(password);
            Some(xor(&hashed, &Sha1::digest([challenge, &Sha1::digest(hashed)].concat())))
        }
        b"caching_sha2_password" => {
            let hashed = Sha256::digest(password);
            Some(xor(&hashed, &Sha256::digest([&Sha256::digest(hashed), challenge].concat())))
        }
        _ => None,
    }
}

fn encrypted(key: &[u8], password: &[u8], challenge: &[u8]) -> Option<Vec<u8>> {
    let key = RsaPublicKey::from_public_key_pem(str::from_utf8(key).ok()?).ok()?;
    key.encrypt(&mut OsRng, Oaep::new::<Sha1>(), &xor(&[password, b"\0"].concat(), challenge)).ok()
}

/// Answers the server until it accepts or refuses.
fn authenticate(
    vm: &mut Vm,
    packets: &Packets,
    password: &[u8],
    mut challenge: Vec<u8>,
    is_private: bool,
) -> Result<()> {
    loop {
        let packet = packets.receive(vm)?;
        let answer = match &packet[..] {
            [OK, ..] => return Ok(()),
            // PHP leaves out the SQLSTATE here.
            [ERROR, low, high, b'#', _, _, _, _, _, message @ ..] => {
                return Err(sql_error(vm, GENERAL, u16::from_le_bytes([*low, *high]).into(), message));
            }
            [ERROR, ..] => return Err(refusal(vm, &packet)),
            [END, switch @ ..] => {
                let mut fields = Fields(switch);
                let plugin = fields.terminated();
                challenge = fields.terminated().to_vec();
                proof(plugin, password, &challenge)
            }
            // The server had the password's hash in its cache, or it wants the password itself.
            [MORE, 3] => continue,
            [MORE, 4] if is_private => Some([password, b"\0"].concat()),
            [MORE, 4] => Some(vec![2]),
            [MORE, key @ ..] => encrypted(key, password, &challenge),
            _ => return Err(packets.wire.lost(vm)),
        };
        let unknown = "The server requested authentication method unknown to the client";
        let answer = answer.ok_or_else(|| sql_error(vm, GENERAL, 2054, unknown))?;
        packets.send(vm, &answer)?;
    }
}

/// `host` is empty for a Unix socket.
pub fn log_in(vm: &mut Vm, packets: &Packets, host: &str, options: &Array) -> Result<Greeting> {
    let packet = packets.receive(vm)?;
    if packet.starts_with(&[ERROR]) {
        return Err(refusal(vm, &packet));
    }
    let greeting = Greeting::parse(&packet).ok_or_else(|| packets.wire.lost(vm))?;
    let [user, password, database] =
        ["user", "password", "dbname"].map(|name| text_option(options, name).unwrap_or_default());
    let tls = options.get_named("ssl").and_then(Value::as_array).cloned().unwrap_or_default();
    let mut capabilities =
        CAPABILITIES | options.get_named("flags").and_then(Value::as_int).unwrap_or(0) as u32 & OPTIONAL;
    capabilities |= if database.is_empty() { 0 } else { WITH_DATABASE } | if tls.is_empty() { 0 } else { SSL };

    let mut response = [&capabilities.to_le_bytes()[..], &LARGEST_PACKET.to_le_bytes(), &[UTF8MB4], &[0; 23]].concat();
    if capabilities & SSL != 0 {
        if greeting.capabilities & SSL == 0 {
            return Err(sql_error(vm, GENERAL, CANNOT_CONNECT, "The server does not support SSL"));
        }
        packets.send(vm, &response)?;
        if let Err(error) = packets.wire.secure(vm, host, tls)? {
            return Err(sql_error(vm, GENERAL, CANNOT_CONNECT, format!("Cannot connect to MySQL using SSL: {error}")));
        }
    }
    // Given the answer of another plugin than its own, the server asks again with the one that the user has.
    let plugin =
        Some(&greeting.plugin[..]).filter(|it| *it == b"caching_sha2_password").unwrap_or(b"mysql_native_password");
    response.extend([&user[..], b"\0"].concat());
    put_text(&mut response, &proof(plugin, &password, &greeting.challenge).unwrap_or_default());
    if !database.is_empty() {
        response.extend([&database[..], b"\0"].concat());
    }
    response.extend([plugin, b"\0"].concat());
    packets.send(vm, &response)?;
    authenticate(vm, packets, &password, greeting.challenge.clone(), host.is_empty() || packets.wire.is_secure())?;
    Ok(greeting)
}
