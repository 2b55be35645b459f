//! What the class `Phar` needs of an archive.

use super::archive::{Archive, Read};
use super::wrapper::{load, locate};
use crate::common::*;

fn or_throw(vm: &mut Vm, class: &str, loaded: Read<Rc<Archive>>) -> Result<Rc<Archive>> {
    loaded.map_err(|reason| vm.throw(class, reason))
}

#[builtin("Phar::loadPhar")]
fn load_phar(vm: &mut Vm, filename: Path, alias: Option<&[u8]>) -> Result<bool> {
    let loaded = load(vm, &filename, alias)?;
    or_throw(vm, "PharException", loaded).map(|_| true)
}

#[builtin("Phar::mapPhar")]
fn map_phar(vm: &mut Vm, alias: Option<&[u8]>, #[default(0)] _offset: i64) -> Result<bool> {
    let (script, _) = vm.location();
    load_phar(vm, Path(&script), alias)
}

#[builtin("Phar::running")]
fn running(
    vm: &mut Vm,
    #[default(true)]
    #[named("returnPhar")]
    as_url: bool,
) -> Result<Vec<u8>> {
    let (script, _) = vm.location();
    let found = if script.starts_with(b"phar://") { locate(vm, &script)?.ok() } else { None };
    let scheme: &[u8] = if as_url { b"phar://" } else { b"" };
    Ok(found.map(|(archive, _)| [scheme, &archive.path].concat()).unwrap_or_default())
}

/// All that an archive says of itself.
#[builtin("Howdah\\phar_manifest")]
fn manifest(vm: &mut Vm, filename: Path, alias: Option<&[u8]>) -> Result<Array> {
    let loaded = match filename.starts_with(b"phar://") {
        true => locate(vm, &filename)?.map(|(archive, _)| archive),
        false => load(vm, &filename, alias)?,
    };
    let archive = or_throw(vm, "UnexpectedValueException", loaded)?;
    let entries = archive.entries.iter().map(|(name, entry)| {
        let entry = record! { "checksum" => entry.checksum, "flags" => entry.flags, "metadata" => &entry.metadata[..] };
        (KeyBuf::from(Str::from(&name[..])), Value::from(entry))
    });
    let signature = archive.signature.as_ref().map(|(kind, digest)| {
        record! { "hash" => digest.iter().map(|byte| format!("{byte:02X}")).collect::<String>(), "hash_type" => *kind }
    });
    Ok(record! {
        "path" => &archive.path[..], "alias" => &archive.alias[..], "metadata" => &archive.metadata[..],
        "stub" => archive.stub(), "signature" => signature, "entries" => entries.collect::<Array>(),
    })
}
