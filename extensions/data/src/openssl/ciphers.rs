//! AES, in the modes that a name such as `aes-256-cbc` chooses at run time.

use aes::cipher::{BlockDecrypt, BlockEncrypt, KeyInit};
use aes::{Aes128, Aes192, Aes256, Block};
use base64::prelude::{BASE64_STANDARD, Engine};
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

use super::fail;
use crate::common::*;

constants! { Int: OPENSSL_RAW_DATA = 1, OPENSSL_ZERO_PADDING = 2, OPENSSL_DONT_ZERO_PAD_KEY = 4 }

const BLOCK: usize = 16;
const GCM_NONCE: usize = 12;
const MODES: [(&str, Mode); 6] = [
    ("cbc", Mode::Cbc),
    ("cfb", Mode::Cfb),
    ("ctr", Mode::Ctr),
    ("ecb", Mode::Ecb),
    ("gcm", Mode::Gcm),
    ("ofb", Mode::Ofb),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Cbc,
    Cfb,
    Ctr,
    Ecb,
    Gcm,
    Ofb,
}

#[derive(Clone, Copy)]
struct Method {
    key_length: usize,
    mode: Mode,
}

fn methods() -> impl Iterator<Item = (String, Method)> {
    let named =
        |bits: usize| MODES.map(|(name, mode)| (format!("aes-{bits}-{name}"), Method { key_length: bits / 8, mode }));
    [128, 192, 256].into_iter().flat_map(named)
}

impl Method {
    fn named(vm: &mut Vm, name: &[u8]) -> Result<Option<Self>> {
        let name = lossy(name).to_ascii_lowercase();
        let name = name
            .strip_prefix("aes")
            .filter(|bits| bits.len() == 3)
            .map_or(name.clone(), |bits| format!("aes-{bits}-cbc"));
        match methods().find(|(known, _)| *known == name) {
            Some((_, method)) => Ok(Some(method)),
            None => vm.fail_with("Unknown cipher algorithm"),
        }
    }

    fn iv_length(self) -> usize {
        match self.mode {
            Mode::Ecb => 0,
            Mode::Gcm => GCM_NONCE,
            _ => BLOCK,
        }
    }

    fn is_padded(self) -> bool {
        matches!(self.mode, Mode::Cbc | Mode::Ecb)
    }

    /// Pads or cuts the key and the IV, as PHP does.
    fn prepare(self, vm: &mut Vm, key: &[u8], iv: &[u8], options: i64) -> Result<Option<Cipher>> {
        let (given, expected) = (iv.len(), self.iv_length());
        let mut iv = iv.to_vec();
        match self.mode {
            Mode::Gcm if given == 0 => return vm.fail_with("Setting of IV length for AEAD mode failed"),
            Mode::Gcm => {}
            _ if given > expected => vm.warn_here(format!(
                "IV passed is {given} bytes long which is longer than the {expected} expected by selected cipher, truncating"
            ))?,
            _ if given > 0 && given < expected => vm.warn_here(format!(
                "IV passed is only {given} bytes long, cipher expects an IV of precisely {expected} bytes, padding with \\0"
            ))?,
            _ => {}
        }
        if self.mode != Mode::Gcm {
            iv.resize(BLOCK, 0);
        }
        if key.len() < self.key_length && options & OPENSSL_DONT_ZERO_PAD_KEY != 0 {
            return vm.fail_with("Key length cannot be set for the cipher algorithm");
        }
        let mut key = key.to_vec();
        key.resize(self.key_length, 0);
        let aes: Box<dyn Aes> = match self.key_length {
            16 => Box::new(Aes128::new(key[..].into())),
            24 => Box::new(Aes192::new(key[..].into())),
            _ => Box::new(Aes256::new(key[..].into())),
        };
        Ok(Some(Cipher { aes, iv, mode: self.mode }))
    }
}

/// AES with a key of any size.
trait Aes {
    fn encrypted(&self, block: Block) -> Block;

    fn decrypted(&self, block: Block) -> Block;
}

impl<T: BlockEncrypt<BlockSize = aes::cipher::consts::U16> + BlockDecrypt> Aes for T {
    fn encrypted(&self, mut block: Block) -> Block {
        self.encrypt_block(&mut block);
        block
    }

    fn decrypted(&self, mut block: Block) -> Block {
        self.decrypt_block(&mut block);
        block
    }
}

struct Cipher {
    aes: Box<dyn Aes>,
    iv: Vec<u8>,
    mode: Mode,
}

fn xor(mut block: Block, other: Block) -> Block {
    block.iter_mut().zip(other).for_each(|(byte, other)| *byte ^= other);
    block
}

impl Cipher {
    fn ghash(&self, associated: &[u8], text: &[u8]) -> Block {
        let mut hash = GHash::new(&self.aes.encrypted(Block::default()));
        hash.update_padded(associated);
        hash.update_padded(text);
        hash.update_padded(&[associated, text].map(|part| (part.len() as u64 * 8).to_be_bytes()).concat());
        hash.finalize()
    }

    /// What the first block is chained to.
    fn start(&self) -> Block {
        match (self.mode, self.iv.len()) {
            (Mode::Gcm, GCM_NONCE) => Block::clone_from_slice(&[&self.iv[..], &1u32.to_be_bytes()].concat()),
            (Mode::Gcm, _) => self.ghash(&[], &self.iv),
            _ => Block::clone_from_slice(&self.iv),
        }
    }

    fn tag(&self, associated: &[u8], encrypted: &[u8]) -> Block {
        xor(self.ghash(associated, encrypted), self.aes.encrypted(self.start()))
    }

    fn run(&self, vm: &mut Vm, data: &[u8], encrypts: bool) -> Result<Vec<u8>> {
        let (aes, mut chain, mut output) = (&self.aes, self.start(), Vec::with_capacity(data.len()));
        for piece in data.chunks(BLOCK) {
            vm.pace(1)?;
            let mut input = Block::default();
            input[..piece.len()].copy_from_slice(piece);
            let counter = u128::from_be_bytes(chain.into());
            let result = match self.mode {
                Mode::Ecb if encrypts => aes.encrypted(input),
                Mode::Ecb => aes.decrypted(input),
                Mode::Cbc if encrypts => aes.encrypted(xor(input, chain)),
                Mode::Cbc => xor(aes.decrypted(input), chain),
                Mode::Cfb | Mode::Ofb | Mode::Ctr => xor(input, aes.encrypted(chain)),
                Mode::Gcm => {
                    // Only the last 32 bits count.
                    chain = (counter >> 32 << 32 | u128::from((counter as u32).wrapping_add(1))).to_be_bytes().into();
                    xor(input, aes.encrypted(chain))
                }
            };
            chain = match self.mode {
                Mode::Cbc | Mode::Cfb if encrypts => result,
                Mode::Cbc | Mode::Cfb => input,
                Mode::Ofb => xor(input, result),
                Mode::Ctr => counter.wrapping_add(1).to_be_bytes().into(),
                Mode::Ecb | Mode::Gcm => chain,
            };
            output.extend(&result[..piece.len()]);
        }
        Ok(output)
    }
}

#[builtin]
#[allow(clippy::too_many_arguments, reason = "they are PHP's")]
fn openssl_encrypt(
    vm: &mut Vm,
    #[sensitive] data: &[u8],
    cipher_algo: &[u8],
    #[sensitive] passphrase: &[u8],
    #[default(0)] options: i64,
    #[default("")] iv: &[u8],
    tag: Option<&Ref>,
    #[default("")] aad: &[u8],
    #[default(16)] tag_length: i64,
) -> Result<Option<Vec<u8>>> {
    let Some(method) = Method::named(vm, cipher_algo)? else { return Ok(None) };
    if iv.is_empty() && method.iv_length() == BLOCK {
        vm.warn_here("Using an empty Initialization Vector (iv) is potentially insecure and not recommended")?;
    }
    let Some(cipher) = method.prepare(vm, passphrase, iv, options)? else { return Ok(None) };
    let padding =
        if method.is_padded() && options & OPENSSL_ZERO_PADDING == 0 { BLOCK - data.len() % BLOCK } else { 0 };
    let data = [data, &vec![padding as u8; padding]].concat();
    if method.is_padded() && !data.len().is_multiple_of(BLOCK) {
        return Ok(fail(vm, "1C80006B:Provider routines::wrong final block length"));
    }
    let encrypted = cipher.run(vm, &data, true)?;
    match (method.mode, tag, tag_length) {
        (Mode::Gcm, None, _) => return vm.fail_with("A tag should be provided when using AEAD mode"),
        (Mode::Gcm, _, 1..=16) => vm.give_back(tag, &cipher.tag(aad, &encrypted)[..tag_length as usize])?,
        (Mode::Gcm, ..) => return vm.fail_with("Retrieving verification tag failed"),
        _ => vm.give_back(tag, Value::NULL)?,
    }
    Ok(Some(if options & OPENSSL_RAW_DATA == 0 { BASE64_STANDARD.encode(encrypted).into() } else { encrypted }))
}

/// Takes as long whichever bytes differ.
fn differs(left: &[u8], right: impl Iterator<Item = u8>) -> bool {
    left.iter().zip(right).fold(0, |differences, (left, right)| differences | left ^ right) != 0
}

#[builtin]
#[allow(clippy::too_many_arguments, reason = "they are PHP's")]
fn openssl_decrypt(
    vm: &mut Vm,
    data: &Str,
    cipher_algo: &[u8],
    #[sensitive] passphrase: &[u8],
    #[default(0)] options: i64,
    #[default("")] iv: &[u8],
    tag: Option<&[u8]>,
    #[default("")] aad: &[u8],
) -> Result<Option<Vec<u8>>> {
    vm.not_empty(2, cipher_algo)?;
    let Some(method) = Method::named(vm, cipher_algo)? else { return Ok(None) };
    let mut data = data.clone();
    if options & OPENSSL_RAW_DATA == 0 {
        let decode = vm.dynamic_callee(&"base64_decode".into())?;
        data = vm.call(&decode, [data.into()])?.as_str().cloned().unwrap_or_default();
    }
    let Some(cipher) = method.prepare(vm, passphrase, iv, options)? else { return Ok(None) };
    let tag = tag.unwrap_or_default();
    if method.mode == Mode::Gcm
        && (!(1..=BLOCK).contains(&tag.len()) || differs(tag, cipher.tag(aad, &data).into_iter()))
    {
        return Ok(None);
    }
    if method.is_padded() && !data.len().is_multiple_of(BLOCK) {
        return Ok(fail(vm, "1C80006B:Provider routines::wrong final block length"));
    }
    let mut decrypted = cipher.run(vm, &data, false)?;
    if method.is_padded() && options & OPENSSL_ZERO_PADDING == 0 {
        let padding = decrypted.last().copied().unwrap_or(0);
        let length = decrypted.len().saturating_sub(padding.into());
        if !(1..=BLOCK).contains(&padding.into()) || differs(&decrypted[length..], std::iter::repeat(padding)) {
            return Ok(fail(vm, "1C800064:Provider routines::bad decrypt"));
        }
        decrypted.truncate(length);
    }
    Ok(Some(decrypted))
}

#[builtin]
fn openssl_cipher_iv_length(vm: &mut Vm, cipher_algo: &[u8]) -> Result<Option<usize>> {
    vm.not_empty(1, cipher_algo)?;
    Ok(Method::named(vm, cipher_algo)?.map(Method::iv_length))
}

#[builtin]
fn openssl_cipher_key_length(vm: &mut Vm, cipher_algo: &[u8]) -> Result<Option<usize>> {
    vm.not_empty(1, cipher_algo)?;
    Ok(Method::named(vm, cipher_algo)?.map(|method| method.key_length))
}

#[builtin]
fn openssl_get_cipher_methods(#[default(false)] _aliases: bool) -> Array {
    methods().map(|(name, _)| Value::from(name)).collect()
}
