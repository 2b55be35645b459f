//! Finding out what a path names, and whether that file is still the one that was compiled.
//!
//! A request resolves each folder once. So if a symbolic link is swapped for one to a new release, a request
//! that has gone through it stays in the old release, and the next is wholly in the new.

use std::borrow::Cow;
use std::io;
use std::rc::Rc;

use howdah_bytecode::SourceKind;
use rustc_hash::FxHashMap;

use super::LoadedUnit;
use super::settled::{Settled, SettledPaths};
use crate::host::{Metadata, PathChange};
use crate::{Result, Str, Vm};

/// A file that was changed this recently may be changed again without its times showing that.
const UNSETTLED_SECONDS: i64 = 2;
/// A request that makes up paths without end forgets them past this many.
const MAX_FOLDERS: usize = 20_000;
const RECENT_NANOS: u64 = 10_000_000;

#[derive(Default)]
pub(crate) struct Files {
    /// The real path of each folder, by its absolute path as it was spelled. The root's is empty.
    folders: FxHashMap<Vec<u8>, Vec<u8>>,
    /// The real path of the current folder, once a relative path has needed it.
    current_folder: Option<Vec<u8>>,
    /// Whether the host is watching all that `folders` depends on, and has seen none of it change.
    are_folders_settled: bool,
    /// Whether the request has yet to resolve a path.
    is_request_new: bool,
    settled: SettledPaths,
    /// What `realpath` has found lately, and until when that is taken to hold.
    recent: FxHashMap<Vec<u8>, Vec<u8>>,
    recent_until: u64,
    /// By real path.
    compiled: FxHashMap<(Vec<u8>, SourceKind), Compiled>,
    /// What was seen of the path that has just been resolved, so that loading it needn't look again.
    just_seen: Option<(Vec<u8>, Metadata)>,
    /// What has been looked at in one period is trusted until the next. See [`Vm::start_period_if_due`].
    period: u64,
    period_start: u64,
    is_trusting: bool,
}

struct Compiled {
    /// `None` if the file was too new to be known by it.
    stamp: Option<Stamp>,
    checked_in: u64,
    unit: Rc<LoadedUnit>,
}

/// Why a path could not be resolved.
enum Unresolved {
    /// The host has been asked about this real path, which is the first part that isn't there.
    Missing(Vec<u8>),
    Failed(io::Error),
}

impl From<io::Error> for Unresolved {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

/// What changes whenever a file does.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp([i64; 5]);

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self([file.device, file.inode, file.size, file.modified, file.changed])
    }
}

/// A path's folder, and its last part. The folder is `None` for a path that starts in the current one.
fn split(path: &[u8]) -> (Option<&[u8]>, &[u8]) {
    match path.iter().rposition(|&byte| byte == b'/') {
        Some(slash) => (Some(&path[..slash]), &path[slash + 1..]),
        None => (None, path),
    }
}

impl Files {
    /// It goes by the last part alone, as a path can be spelled in many ways. A plain file's is seldom a folder's too.
    fn forget_folders_through(&mut self, path: &[u8]) {
        let Some(name) = path.rsplit(|&byte| byte == b'/').find(|part| !part.is_empty()) else { return };
        let has_name = |folder: &[u8]| folder.split(|&byte| byte == b'/').any(|part| part == name);
        self.folders.retain(|spelled, real| !has_name(spelled) && !has_name(real));
        self.current_folder.take_if(|real| has_name(real));
    }
}

impl Vm {
    /// Has files looked at again in the request that is starting, unless `opcache.revalidate_freq` says not yet.
    pub(crate) fn start_period_if_due(&mut self) {
        let seconds = match self.ini.flag("opcache.validate_timestamps") {
            _ if !self.ini.flag("opcache.enable") => 0,
            true => self.ini.int("opcache.revalidate_freq").max(0) as u64,
            false => u64::MAX,
        };
        let now = self.host.monotonic_nanos();
        let files = &mut self.program.files;
        files.recent.clear();
        files.is_trusting = seconds > 0;
        files.is_request_new = true;
        if now.saturating_sub(files.period_start) >= seconds.saturating_mul(1_000_000_000) {
            files.period += 1;
            files.period_start = now;
            if files.is_trusting {
                files.folders.clear();
            }
        }
        files.current_folder = None;
    }

    /// Forgets what the host has seen change. Folders are kept until the next request, so that this one has one view.
    fn catch_up_with_files(&mut self) {
        if self.program.counts.requests == 0 {
            return;
        }
        let files = &mut self.program.files;
        match self.host.take_changed_files().filter(|_| !files.is_trusting) {
            Some(changed) => changed.iter().for_each(|file| files.settled.forget(file)),
            None => {
                files.settled.clear();
                files.are_folders_settled = false;
            }
        }
        if std::mem::take(&mut files.is_request_new) && !files.are_folders_settled && !files.is_trusting {
            files.folders.clear();
            files.are_folders_settled = true;
        }
    }

    /// Does something to a path, and forgets the real paths that this may change.
    pub fn change_path(&mut self, path: &[u8], change: PathChange<'_>) -> io::Result<()> {
        self.host.change_path(path, change)?;
        let files = &mut self.program.files;
        files.recent.clear();
        match change {
            PathChange::Enter => files.current_folder = None,
            PathChange::RemoveFile | PathChange::RemoveDirectory => files.forget_folders_through(path),
            PathChange::Rename { to } => [path, to].into_iter().for_each(|path| files.forget_folders_through(path)),
            _ => {}
        }
        Ok(())
    }

    /// Has a file read again when it is next included, or all files. Gives whether anything was compiled from it.
    pub fn forget_compiled(&mut self, real_path: Option<&[u8]>) -> bool {
        self.program.files.settled.clear();
        let mut was_compiled = false;
        for ((path, _), compiled) in &mut self.program.files.compiled {
            if real_path.is_none_or(|wanted| wanted == path) {
                // No period is numbered so, and no file has no stamp.
                (compiled.checked_in, compiled.stamp, was_compiled) = (u64::MAX, None, true);
            }
        }
        was_compiled
    }

    pub fn is_compiled(&self, real_path: &[u8]) -> bool {
        self.program.files.compiled.iter().any(|((path, _), it)| path == real_path && it.checked_in != u64::MAX)
    }

    /// Has each folder resolved again when it is next used.
    pub fn forget_real_paths(&mut self) {
        self.program.files.folders.clear();
        self.program.files.current_folder = None;
        self.program.files.settled.clear();
        self.program.files.recent.clear();
    }

    /// Takes the caller's word that a folder's path has no links or dots.
    pub fn note_real_folder(&mut self, path: Vec<u8>) {
        self.catch_up_with_files();
        if !path.is_empty() && !path.ends_with(b"/") {
            self.program.files.folders.insert(path.clone(), path);
        }
    }

    /// Makes the folder of a script the current one.
    pub fn enter_folder_of(&mut self, script: &[u8]) -> io::Result<()> {
        let (Some(folder), _) = split(script) else { return Ok(()) };
        self.catch_up_with_files();
        match self.absolute(folder).map(|folder| self.real_folder(&folder)) {
            Some(Ok(real)) if !real.is_empty() => {
                self.program.files.current_folder = None;
                self.host.enter_real_folder(&real)?;
                self.program.files.current_folder = Some(real);
                Ok(())
            }
            _ => self.change_path(&script[..folder.len().max(1)], PathChange::Enter),
        }
    }

    /// A path that starts at the root. `None` if it is relative, and the current folder has gone or is hidden.
    fn absolute<'p>(&mut self, path: &'p [u8]) -> Option<Cow<'p, [u8]>> {
        if path.is_empty() || path.starts_with(b"/") {
            return Some(path.into());
        }
        let files = &mut self.program.files;
        if files.current_folder.is_none() {
            let real = self.host.real_path(b".").ok()?;
            let real = if real == b"/" { Vec::new() } else { real };
            files.folders.insert(real.clone(), real.clone());
            files.current_folder = Some(real);
        }
        Some([files.current_folder.as_deref()?, b"/", path].concat().into())
    }

    /// Whether nothing was at a path when the host last looked for changes, as far as that is known without looking.
    pub fn was_missing(&mut self, path: &[u8]) -> bool {
        self.catch_up_with_files();
        self.absolute(path).is_some_and(|path| self.program.files.settled.is_missing(&path))
    }

    /// A path without links or dots. Its folders are resolved as they were when the request first used them.
    pub fn cached_real_path(&mut self, path: &[u8]) -> Option<Vec<u8>> {
        self.catch_up_with_files();
        self.program.files.just_seen = None;
        let spelled = self.absolute(if path.is_empty() { b"." } else { path })?;
        if let Some(settled) = self.program.files.settled.get_mut(&spelled) {
            return Some(settled.real_path(&spelled));
        }
        let resolved = self.resolve_by_parts(&spelled);
        let files = &mut self.program.files;
        match resolved {
            Ok(real) => {
                let is_watched = files.just_seen.as_ref().is_some_and(|(seen, _)| *seen == real);
                if is_watched && files.are_folders_settled {
                    files.settled.insert(&spelled, &real);
                }
                Some(real)
            }
            Err(Unresolved::Missing(first_missing)) => {
                if files.are_folders_settled {
                    files.settled.insert_missing(&spelled, &first_missing);
                }
                None
            }
            Err(Unresolved::Failed(error)) if error.kind() == io::ErrorKind::NotFound => None,
            // A sandbox may hide the folders above those that it grants.
            Err(Unresolved::Failed(_)) => self.host.real_path(path).ok(),
        }
    }

    /// What `realpath` gives. As in PHP, a change that another process has just made may go unnoticed.
    pub fn real_path(&mut self, path: &[u8]) -> Option<Vec<u8>> {
        self.catch_up_with_files();
        if let Some(settled) = self.program.files.settled.get_mut(path).filter(|settled| settled.is_accessible) {
            return Some(settled.real_path(path));
        }
        let now = self.host.monotonic_nanos();
        let files = &mut self.program.files;
        if now >= files.recent_until || files.recent.len() >= MAX_FOLDERS {
            files.recent.clear();
            files.recent_until = now + RECENT_NANOS;
        }
        if let Some(real) = files.recent.get(path) {
            return Some(real.clone());
        }
        // The system also refuses paths like `file/..`.
        let real = self.host.may_access(path, 0).then(|| self.cached_real_path(path))??;
        let files = &mut self.program.files;
        match files.settled.get_mut(path) {
            Some(settled) => settled.is_accessible = true,
            None => drop(files.recent.insert(path.to_vec(), real.clone())),
        }
        Some(real)
    }

    /// `path` is absolute.
    fn resolve_by_parts(&mut self, path: &[u8]) -> std::result::Result<Vec<u8>, Unresolved> {
        let (folder, last) = split(path);
        let mut real = self.real_folder(folder.unwrap_or_default())?;
        match last {
            b"" | b"." => {}
            b".." => real.truncate(split(&real).0.map_or(0, <[u8]>::len)),
            _ => {
                real.reserve(1 + last.len());
                real.push(b'/');
                real.extend(last);
                let metadata = match self.program.counts.requests {
                    _ if self.trusted_unit(&real, SourceKind::Included).is_some() => return Ok(real),
                    _ if self.included.contains(&Str::from(&real[..])) => return Ok(real),
                    0 => self.host.metadata(&real, false),
                    _ => self.host.watched_metadata(&real),
                };
                let metadata = match metadata {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Unresolved::Missing(real)),
                    metadata => metadata?,
                };
                if metadata.kind() == Metadata::LINK {
                    return self.follow_link(&real);
                }
                self.program.files.just_seen = Some((real.clone(), metadata));
            }
        }
        Ok(real)
    }

    fn follow_link(&mut self, link: &[u8]) -> std::result::Result<Vec<u8>, Unresolved> {
        // This fails for links that go round in a circle.
        self.host.metadata(link, true)?;
        match (self.host.read_link(link)?, split(link)) {
            (target, (Some(folder), _)) if !target.starts_with(b"/") => {
                self.resolve_by_parts(&[folder, b"/", &target].concat())
            }
            (target, _) => self.resolve_by_parts(&target),
        }
    }

    fn real_folder(&mut self, path: &[u8]) -> std::result::Result<Vec<u8>, Unresolved> {
        if let Some(real) = self.program.files.folders.get(path) {
            return Ok(real.clone());
        }
        let mut real = match path {
            b"" => return Ok(Vec::new()),
            _ if path.len() > crate::host::MAX_PATH => {
                return Err(io::Error::from(io::ErrorKind::InvalidFilename).into());
            }
            _ => self.resolve_by_parts(path)?,
        };
        if real == b"/" {
            real.clear();
        }
        let folders = &mut self.program.files.folders;
        if folders.len() >= MAX_FOLDERS {
            folders.clear();
        }
        folders.insert(path.to_vec(), real.clone());
        Ok(real)
    }

    fn trusted_unit(&self, path: &[u8], kind: SourceKind) -> Option<&Rc<LoadedUnit>> {
        let files = Some(&self.program.files).filter(|files| files.is_trusting)?;
        let compiled = files.compiled.get(&(path.to_vec(), kind))?;
        (compiled.checked_in == files.period).then_some(&compiled.unit)
    }

    /// The unit and the real path for an absolute path that an earlier request has included, if nothing has changed.
    pub(crate) fn settled_unit(&mut self, spelled: &Str) -> Option<(Rc<LoadedUnit>, Str)> {
        self.catch_up_with_files();
        let (unit, real) = self.program.files.settled.included_unit(spelled, &self.program.trail)?;
        Some((unit.clone(), real.map_or_else(|| spelled.clone(), Str::from)))
    }

    /// The unit for a file, by its real path, which has just been resolved.
    pub(crate) fn unit_of_file(&mut self, path: &[u8], kind: SourceKind) -> Result<io::Result<Rc<LoadedUnit>>> {
        let is_real = |settled: &&mut Settled| settled.is_real();
        if let Some(settled) = self.program.files.settled.get_mut(path).filter(is_real)
            && let Some((_, unit)) = settled.unit.as_ref().filter(|(compiled_as, _)| *compiled_as == kind)
        {
            return Ok(Ok(unit.clone()));
        }
        let unit = self.read_if_changed(path, kind)?;
        if let Some(settled) = self.program.files.settled.get_mut(path).filter(is_real) {
            settled.unit = unit.as_ref().ok().filter(|unit| !unit.is_transient()).map(|unit| (kind, unit.clone()));
        }
        Ok(unit)
    }

    fn read_if_changed(&mut self, path: &[u8], kind: SourceKind) -> Result<io::Result<Rc<LoadedUnit>>> {
        if let Some(unit) = self.trusted_unit(path, kind) {
            return Ok(Ok(unit.clone()));
        }
        let metadata = match self.program.files.just_seen.take() {
            Some((seen, metadata)) if seen == path => Some(metadata),
            _ => self.host.metadata(path, true).ok(),
        };
        let metadata = metadata.filter(|file| file.kind() == Metadata::FILE);
        let key = (path.to_vec(), kind);
        let checked_in = self.program.files.period;
        if let Some(compiled) = self.program.files.compiled.get_mut(&key)
            && metadata.is_some_and(|file| compiled.stamp == Some(Stamp::of(&file)))
        {
            compiled.checked_in = checked_in;
            return Ok(Ok(compiled.unit.clone()));
        }
        let settled_before = self.host.now().as_secs() as i64 - UNSETTLED_SECONDS;
        let stamp = metadata.filter(|file| file.changed < settled_before).map(|file| Stamp::of(&file));
        let source = match self.host.read_file(path) {
            Ok(source) => source,
            Err(error) => return Ok(Err(error)),
        };
        let unit = self.unit_for(&source, path, kind)?;
        if unit.is_transient() {
            self.program.files.compiled.remove(&key);
        } else {
            self.program.files.compiled.insert(key, Compiled { stamp, checked_in, unit: unit.clone() });
        }
        Ok(Ok(unit))
    }
}
