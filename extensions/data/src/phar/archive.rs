//! The phar format: a stub of PHP, a manifest, the files, and a signature.

use std::collections::BTreeMap;

use howdah_stdlib::hash::algorithms::Algorithm;

use crate::common::*;
use crate::zlib::codec::{self, GZIP_MAGIC, ZLIB_ENCODING_GZIP, ZLIB_ENCODING_RAW};

const HALT: &[u8] = b"__HALT_COMPILER();";
const IS_SIGNED: u32 = 0x10000;
const GZIP: u32 = 0x1000;
const BZIP2: u32 = 0x2000;
/// By the number that a signature has: the algorithm, its name in `Phar::getSignature`, and its length.
const SIGNATURES: [(u32, &str, &str, usize); 4] =
    [(1, "md5", "MD5", 16), (2, "sha1", "SHA-1", 20), (3, "sha256", "SHA-256", 32), (4, "sha512", "SHA-512", 64)];

pub type Read<T> = std::result::Result<T, String>;

pub struct Entry {
    pub size: u32,
    pub modified: u32,
    pub checksum: u32,
    /// Its permissions, and how it is compressed.
    pub flags: u32,
    pub metadata: Vec<u8>,
    place: std::ops::Range<usize>,
}

pub struct Archive {
    pub path: Vec<u8>,
    pub alias: Vec<u8>,
    pub metadata: Vec<u8>,
    /// By name. A directory's ends in a slash.
    pub entries: BTreeMap<Vec<u8>, Entry>,
    pub signature: Option<(&'static str, Vec<u8>)>,
    stub_length: usize,
    bytes: Vec<u8>,
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    fn number(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.0.split_off(..4)?.try_into().ok()?))
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.number()? as usize;
        self.0.split_off(..length)
    }
}

fn stub_length(bytes: &[u8]) -> Option<usize> {
    let mut rest = &bytes[bytes.windows(HALT.len()).position(|window| window == HALT)? + HALT.len()..];
    if let Some(closed) = rest.strip_prefix(b" ?>").or(rest.strip_prefix(b"\n?>")) {
        rest = closed.strip_prefix(b"\r\n").or(closed.strip_prefix(b"\n")).unwrap_or(closed);
    }
    Some(bytes.len() - rest.len())
}

impl Archive {
    /// Also gives whether it says that it is signed.
    fn of_manifest(path: &[u8], bytes: Vec<u8>) -> Option<(Self, bool)> {
        let stub_length = stub_length(&bytes)?;
        let mut manifest = Cursor(Cursor(&bytes[stub_length..]).text()?);
        let mut offset = stub_length + 4 + manifest.0.len();
        let count = manifest.number()?;
        let _version = manifest.0.split_off(..2)?;
        let is_signed = manifest.number()? & IS_SIGNED != 0;
        let (alias, metadata) = (manifest.text()?.to_vec(), manifest.text()?.to_vec());
        let mut entries = BTreeMap::new();
        for _ in 0..count {
            let name = manifest.text()?;
            let (size, modified, stored) = (manifest.number()?, manifest.number()?, manifest.number()? as usize);
            let (checksum, flags, metadata) = (manifest.number()?, manifest.number()?, manifest.text()?.to_vec());
            bytes.get(offset..offset + stored)?;
            let entry = Entry { size, modified, checksum, flags, metadata, place: offset..offset + stored };
            entries.insert(name.strip_prefix(b"/").unwrap_or(name).to_vec(), entry);
            offset += stored;
        }
        Some((Self { path: path.to_vec(), alias, metadata, entries, signature: None, stub_length, bytes }, is_signed))
    }

    fn checked_signature(&self, vm: &mut Vm) -> Result<Option<(&'static str, Vec<u8>)>> {
        let Some((rest, kind)) = self.bytes.strip_suffix(b"GBMB").and_then(<[u8]>::split_last_chunk) else {
            return Ok(None);
        };
        let Some(&(_, algorithm, name, length)) = SIGNATURES.iter().find(|it| it.0 == u32::from_le_bytes(*kind)) else {
            return Err(vm.unsupported("archives that are signed with OpenSSL"));
        };
        let (signed, signature) = rest.split_at(rest.len().saturating_sub(length));
        let digest = Algorithm::named(algorithm.as_bytes()).map(|it| it.digest(vm, &[signed])).transpose()?;
        Ok(digest.filter(|digest| digest == signature).map(|digest| (name, digest)))
    }

    pub fn parse(vm: &mut Vm, path: &[u8], mut bytes: Vec<u8>) -> Result<Read<Self>> {
        if bytes.starts_with(GZIP_MAGIC) {
            bytes = codec::decode(vm, &bytes, ZLIB_ENCODING_GZIP, usize::MAX)?.unwrap_or_default();
        }
        let name = lossy(path);
        let Some((mut archive, is_signed)) = Self::of_manifest(path, bytes) else {
            return Ok(Err(format!("internal corruption of phar \"{name}\" (truncated manifest)")));
        };
        if is_signed {
            archive.signature = archive.checked_signature(vm)?;
        }
        Ok(match archive.signature {
            None if is_signed => Err(format!("phar \"{name}\" has a broken signature")),
            None if vm.ini.flag("phar.require_hash") => Err(format!("phar \"{name}\" does not have a signature")),
            _ => Ok(archive),
        })
    }

    pub fn stub(&self) -> &[u8] {
        &self.bytes[..self.stub_length]
    }

    pub fn contents(&self, vm: &mut Vm, entry: &Entry) -> Result<Read<Vec<u8>>> {
        let stored = &self.bytes[entry.place.clone()];
        let contents = match entry.flags & (GZIP | BZIP2) {
            0 => stored.to_vec(),
            GZIP => codec::decode(vm, stored, ZLIB_ENCODING_RAW, entry.size as usize)?.unwrap_or_default(),
            _ => return Err(vm.unsupported("files compressed with bzip2")),
        };
        if crc32fast::hash(&contents) != entry.checksum {
            return Ok(Err(format!(
                "phar error: internal corruption of phar \"{}\" (crc32 mismatch)",
                lossy(&self.path)
            )));
        }
        Ok(Ok(contents))
    }

    /// What is under a directory, at any depth, by the path from there.
    fn under<'a>(&'a self, directory: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        let prefix = if directory.is_empty() { Vec::new() } else { [directory, b"/"].concat() };
        self.entries.range(prefix.clone()..).map_while(move |(name, _)| name.strip_prefix(&prefix[..]))
    }

    pub fn is_directory(&self, path: &[u8]) -> bool {
        path.is_empty() || self.under(path).next().is_some()
    }

    pub fn names_in(&self, directory: &[u8]) -> Vec<Vec<u8>> {
        let names = self.under(directory).filter_map(|path| path.split(|&byte| byte == b'/').next());
        let names: std::collections::BTreeSet<_> = names.filter(|name| !matches!(*name, b"" | b".phar")).collect();
        names.into_iter().map(Vec::from).collect()
    }
}
