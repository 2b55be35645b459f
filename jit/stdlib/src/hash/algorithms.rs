//! The table of hash algorithms.

use sha2::digest::Digest;
use sha2::digest::core_api::BlockSizeUser;
use sha2::digest::typenum::Unsigned;

use super::blocks::{BlockHash, by_blocks};
use super::checksums::{adler32, crc32_bzip2, crc32_castagnoli, fnv, joaat};
use super::haval::Haval;
use super::murmur::{Murmur3A, Murmur3C, Murmur3F};
use super::snefru::Snefru;
use super::tiger::Tiger;
use crate::common::{Result, Vm};

/// A hash in progress.
pub trait Hasher {
    fn update(&mut self, bytes: &[u8]);

    fn finish(&self) -> Vec<u8>;

    fn duplicate(&self) -> Box<dyn Hasher>;
}

impl dyn Hasher {
    /// Takes in bytes a piece at a time, so that a limit can end the script meanwhile.
    pub fn feed(&mut self, vm: &mut Vm, bytes: &[u8]) -> Result<()> {
        bytes.chunks(16 << 10).try_for_each(|piece| vm.pace_bytes(piece.len()).map(|()| self.update(piece)))
    }
}

/// A state, with the functions that feed it and read it.
#[derive(Clone)]
struct Adapter<T>(T, fn(&mut T, &[u8]), fn(&T) -> Vec<u8>);

impl<T: Clone + 'static> Hasher for Adapter<T> {
    fn update(&mut self, bytes: &[u8]) {
        self.1(&mut self.0, bytes);
    }

    fn finish(&self) -> Vec<u8> {
        self.2(&self.0)
    }

    fn duplicate(&self) -> Box<dyn Hasher> {
        Box::new(self.clone())
    }
}

pub fn hasher<T: Clone + 'static>(state: T, update: fn(&mut T, &[u8]), finish: fn(&T) -> Vec<u8>) -> Box<dyn Hasher> {
    Box::new(Adapter(state, update, finish))
}

pub struct Algorithm {
    pub name: &'static str,
    /// Only a cryptographic algorithm has one, and so can be keyed.
    pub block_size: Option<usize>,
    /// Takes a seed, which most ignore.
    pub start: fn(u64) -> Box<dyn Hasher>,
}

const fn cryptographic<D: Digest + BlockSizeUser + Clone + 'static>(name: &'static str) -> Algorithm {
    let start = |_| hasher(D::new(), |state, bytes| state.update(bytes), |state| state.clone().finalize().to_vec());
    Algorithm { name, block_size: Some(D::BlockSize::USIZE), start }
}

const fn checksum(name: &'static str, start: fn(u64) -> Box<dyn Hasher>) -> Algorithm {
    Algorithm { name, block_size: None, start }
}

/// A checksum from a crate, whose state has `update` and gives an integer.
macro_rules! integer_checksum {
    ($name:literal, $start:expr, $finish:ident) => {
        checksum($name, |seed| {
            hasher(
                $start(seed),
                |state, bytes| state.update(bytes),
                |state| state.clone().$finish().to_be_bytes().into(),
            )
        })
    };
}

/// A variant of a hash that has several lengths and numbers of passes.
macro_rules! variant {
    ($family:literal, $hash:ident, $bits:literal, $passes:literal) => {
        Algorithm {
            name: concat!($family, $bits, ",", $passes),
            block_size: Some($hash::BLOCK_SIZE),
            start: |_| by_blocks($hash::new($bits, $passes)),
        }
    };
}

const fn snefru(name: &'static str) -> Algorithm {
    Algorithm { name, block_size: Some(Snefru::BLOCK_SIZE), start: |_| by_blocks(Snefru::default()) }
}

pub const MD5: Algorithm = cryptographic::<md5::Md5>("md5");
pub const SHA1: Algorithm = cryptographic::<sha1::Sha1>("sha1");
pub const SHA256: Algorithm = cryptographic::<sha2::Sha256>("sha256");
pub const SHA512: Algorithm = cryptographic::<sha2::Sha512>("sha512");

pub static ALGORITHMS: &[Algorithm] = &[
    cryptographic::<md2::Md2>("md2"),
    cryptographic::<md4::Md4>("md4"),
    MD5,
    SHA1,
    cryptographic::<sha2::Sha224>("sha224"),
    SHA256,
    cryptographic::<sha2::Sha384>("sha384"),
    cryptographic::<sha2::Sha512_224>("sha512/224"),
    cryptographic::<sha2::Sha512_256>("sha512/256"),
    SHA512,
    cryptographic::<sha3::Sha3_224>("sha3-224"),
    cryptographic::<sha3::Sha3_256>("sha3-256"),
    cryptographic::<sha3::Sha3_384>("sha3-384"),
    cryptographic::<sha3::Sha3_512>("sha3-512"),
    cryptographic::<ripemd::Ripemd128>("ripemd128"),
    cryptographic::<ripemd::Ripemd160>("ripemd160"),
    cryptographic::<ripemd::Ripemd256>("ripemd256"),
    cryptographic::<ripemd::Ripemd320>("ripemd320"),
    cryptographic::<whirlpool::Whirlpool>("whirlpool"),
    variant!("tiger", Tiger, 128, 3),
    variant!("tiger", Tiger, 160, 3),
    variant!("tiger", Tiger, 192, 3),
    variant!("tiger", Tiger, 128, 4),
    variant!("tiger", Tiger, 160, 4),
    variant!("tiger", Tiger, 192, 4),
    snefru("snefru"),
    snefru("snefru256"),
    cryptographic::<gost94::Gost94Test>("gost"),
    cryptographic::<gost94::Gost94CryptoPro>("gost-crypto"),
    checksum("adler32", |_| adler32()),
    checksum("crc32", |_| crc32_bzip2()),
    integer_checksum!("crc32b", |_| crc32fast::Hasher::new(), finalize),
    checksum("crc32c", |_| crc32_castagnoli()),
    checksum("fnv132", |_| fnv::<4, false>()),
    checksum("fnv1a32", |_| fnv::<4, true>()),
    checksum("fnv164", |_| fnv::<8, false>()),
    checksum("fnv1a64", |_| fnv::<8, true>()),
    checksum("joaat", |_| joaat()),
    checksum("murmur3a", |seed| by_blocks(Murmur3A(seed as u32))),
    checksum("murmur3c", |seed| by_blocks(Murmur3C([seed as u32; 4]))),
    checksum("murmur3f", |seed| by_blocks(Murmur3F([u64::from(seed as u32); 2]))),
    integer_checksum!("xxh32", |seed| xxhash_rust::xxh32::Xxh32::new(seed as u32), digest),
    integer_checksum!("xxh64", xxhash_rust::xxh64::Xxh64::new, digest),
    integer_checksum!("xxh3", xxhash_rust::xxh3::Xxh3::with_seed, digest),
    integer_checksum!("xxh128", xxhash_rust::xxh3::Xxh3::with_seed, digest128),
    variant!("haval", Haval, 128, 3),
    variant!("haval", Haval, 160, 3),
    variant!("haval", Haval, 192, 3),
    variant!("haval", Haval, 224, 3),
    variant!("haval", Haval, 256, 3),
    variant!("haval", Haval, 128, 4),
    variant!("haval", Haval, 160, 4),
    variant!("haval", Haval, 192, 4),
    variant!("haval", Haval, 224, 4),
    variant!("haval", Haval, 256, 4),
    variant!("haval", Haval, 128, 5),
    variant!("haval", Haval, 160, 5),
    variant!("haval", Haval, 192, 5),
    variant!("haval", Haval, 224, 5),
    variant!("haval", Haval, 256, 5),
];

impl Algorithm {
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        ALGORITHMS.iter().find(|algorithm| algorithm.name.as_bytes().eq_ignore_ascii_case(name))
    }

    pub fn digest(&self, vm: &mut Vm, parts: &[&[u8]]) -> Result<Vec<u8>> {
        let mut hasher = (self.start)(0);
        parts.iter().try_for_each(|part| hasher.feed(vm, part))?;
        Ok(hasher.finish())
    }

    /// The blocks that start HMAC's inner and outer hashes.
    pub fn padded_keys(&self, vm: &mut Vm, key: &[u8]) -> Result<[Vec<u8>; 2]> {
        let size = self.block_size.unwrap_or(0);
        let mut key = if key.len() > size { self.digest(vm, &[key])? } else { key.to_vec() };
        key.resize(size, 0);
        Ok([0x36, 0x5c].map(|pad| key.iter().map(|byte| byte ^ pad).collect()))
    }

    pub fn hmac(&self, vm: &mut Vm, key: &[u8], message: &[u8]) -> Result<Vec<u8>> {
        let [inner, outer] = self.padded_keys(vm, key)?;
        let digest = self.digest(vm, &[&inner, message])?;
        self.digest(vm, &[&outer, &digest])
    }
}
