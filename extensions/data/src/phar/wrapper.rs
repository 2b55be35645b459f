//! The wrapper `phar`, which only reads.

use howdah_runtime::host::Metadata;
use howdah_stdlib::file::backends::listing::Listing;
use howdah_stdlib::file::backends::memory::{Memory, Writing};
use howdah_stdlib::file::basedir;
use howdah_stdlib::file::stream::Stream;
use howdah_stdlib::file::wrappers::{Change, Opened, Opening, Wrapper, WrapperKind, refuse};

use super::archive::{Archive, Read};
use crate::common::*;

pub const WRAPPERS: &[WrapperKind] = &[("phar", || Rc::new(Phar))];

pub const SETTINGS: &[Setting] = &[
    Setting::new("phar.readonly", "1").default_only(),
    Setting::new("phar.require_hash", "1"),
    Setting::new("phar.cache_list", "").system().default_only(),
];

const READ_ONLY: &str = "phar error: write operations disabled by the php.ini setting phar.readonly";

/// The archives that the request has opened, under their paths and their aliases.
#[derive(Default)]
struct Opens(Vec<(Vec<u8>, Rc<Archive>)>);

fn known(vm: &mut Vm, name: &[u8]) -> Option<Rc<Archive>> {
    vm.extension::<Opens>().0.iter().find(|(known, _)| known == name).map(|(_, archive)| archive.clone())
}

pub fn load(vm: &mut Vm, path: &[u8], alias: Option<&[u8]>) -> Result<Read<Rc<Archive>>> {
    let unreadable = || Ok(Err(format!("unable to open phar for reading \"{}\"", lossy(path))));
    let Some(real) = vm.host.real_path(path).ok().filter(|real| basedir::quietly_allows(vm, real)) else {
        return unreadable();
    };
    let archive = match known(vm, &real) {
        Some(archive) => archive,
        None => {
            let Some(bytes) = howdah_stdlib::file::whole::read_file(vm, Path(&real))? else { return unreadable() };
            match Archive::parse(vm, &real, bytes)? {
                Ok(archive) => Rc::new(archive),
                Err(reason) => return Ok(Err(reason)),
            }
        }
    };
    let absolute = Some(path).filter(|path| path.starts_with(b"/"));
    for name in [Some(&real[..]), absolute, Some(&archive.alias), alias].into_iter().flatten() {
        if !name.is_empty() && known(vm, name).is_none() {
            vm.extension::<Opens>().0.push((name.to_vec(), archive.clone()));
        }
    }
    Ok(Ok(archive))
}

/// A path in an archive, without dots. It can't lead out of the archive.
fn tidy(path: &[u8]) -> Vec<u8> {
    let mut parts = Vec::new();
    for part in path.split(|&byte| byte == b'/') {
        match part {
            b"" | b"." => {}
            b".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join(&b'/')
}

/// The archive that a URL starts with, and the path in it.
pub fn locate(vm: &mut Vm, url: &[u8]) -> Result<Read<(Rc<Archive>, Vec<u8>)>> {
    let path = url.get("phar://".len()..).unwrap_or_default();
    let splits =
        || (1..=path.len()).filter(|&end| path.get(end).is_none_or(|&byte| byte == b'/')).map(|end| path.split_at(end));
    if let Some(found) = splits().find_map(|(outer, inner)| Some((known(vm, outer)?, tidy(inner)))) {
        return Ok(Ok(found));
    }
    match splits().find(|(outer, _)| vm.host.metadata(outer, true).is_ok_and(|status| status.kind() == Metadata::FILE))
    {
        Some((outer, inner)) => Ok(load(vm, outer, None)?.map(|archive| (archive, tidy(inner)))),
        None => Ok(Err(format!("phar error: invalid url or non-existent phar \"{}\"", lossy(url)))),
    }
}

struct Phar;

impl Wrapper for Phar {
    fn label(&self) -> &'static str {
        "phar"
    }

    fn open(&self, vm: &mut Vm, opening: Opening<'_>) -> Result<Opened> {
        if opening.mode.iter().any(|letter| b"waxc+".contains(letter)) {
            return refuse(READ_ONLY);
        }
        let (archive, inner) = match locate(vm, opening.path)? {
            Ok(found) => found,
            Err(reason) => return refuse(reason),
        };
        let Some(entry) = archive.entries.get(&inner) else {
            return refuse(format!(
                "phar error: \"{}\" is not a file in phar \"{}\"",
                lossy(&inner),
                lossy(&archive.path)
            ));
        };
        archive.contents(vm, entry)?.map_or_else(refuse, |contents| {
            let stream = Stream::open(vm, Memory::new("phar-stream", contents.into(), Writing::Refused), opening.mode);
            stream.origin.borrow_mut().opened_path = Some([b"phar://", &archive.path[..], b"/", &inner].concat());
            Ok(Ok(stream))
        })
    }

    fn open_directory(&self, vm: &mut Vm, path: &[u8], _: Option<&Resource>) -> Result<Opened> {
        match locate(vm, path)? {
            Ok((archive, inner)) if archive.is_directory(&inner) => {
                Ok(Ok(Stream::open(vm, Listing::of_matches(archive.names_in(&inner)), b"r")))
            }
            Ok(_) => refuse("operation failed"),
            Err(reason) => refuse(reason),
        }
    }

    fn status(&self, vm: &mut Vm, path: &[u8], _: i64, _: Option<&Resource>) -> Result<Option<Metadata>> {
        let Ok((archive, inner)) = locate(vm, path)? else { return Ok(None) };
        let (mode, size, time) = match archive.entries.get(&inner) {
            Some(entry) => (Metadata::FILE | i64::from(entry.flags & 0o555), entry.size.into(), entry.modified.into()),
            None if archive.is_directory(&inner) => (Metadata::DIRECTORY | 0o555, 0, 0),
            None => return Ok(None),
        };
        Ok(Some(Metadata {
            mode,
            size,
            links: 1,
            accessed: time,
            modified: time,
            changed: time,
            ..Metadata::default()
        }))
    }

    fn change(&self, vm: &mut Vm, _: &[u8], _: Change<'_>, _: Option<&Resource>) -> Result<bool> {
        vm.fail_with(READ_ONLY)
    }
}
