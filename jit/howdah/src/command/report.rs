//! The files that `--stats` and `--trace` write.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// How much of a file is looked at, to see if it is a program.
const SNIFFED_BYTES: u64 = 1 << 20;

/// A file that is replaced only by a complete report, and keeps what it holds until then.
pub struct ReportFile {
    /// As it was given, for messages.
    name: PathBuf,
    /// Where links lead, so that they survive. `None` for a device or a pipe, which is simply written to.
    target: Option<PathBuf>,
}

impl ReportFile {
    /// Finds, before any PHP runs, whatever would keep an option's report from being written.
    pub fn new(option: &str, name: &Path, script: Option<&Path>) -> Result<Self, String> {
        let existing = name.canonicalize().ok();
        // In `--trace script.php`, the script's name has been taken for the report's.
        let is_script =
            name.extension().is_some_and(|it| it == "php") || existing == script.and_then(|it| it.canonicalize().ok());
        if existing.is_some() && (is_script || holds_php(name)) {
            let name = name.display();
            return Err(format!("--{option} would overwrite {name}; give it a file of its own, before the script"));
        }
        // `/dev/stdout` may lead to a plain file, which the script's output is going to.
        let is_stream = name.parent().is_some_and(|folder| ["/dev", "/dev/fd"].map(Path::new).contains(&folder))
            || name.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
        let file = Self { name: name.to_owned(), target: (!is_stream).then(|| existing.unwrap_or(name.to_owned())) };
        let tried = file.target.as_deref().map(draft_for).transpose();
        tried.map_err(|error| file.failure(&error)).map(|_| file)
    }

    pub fn replace(&self, contents: &str) -> Result<(), String> {
        let write = |mut file: &File| file.write_all(contents.as_bytes());
        let written = match &self.target {
            None => File::options().append(true).open(&self.name).and_then(|stream| write(&stream)),
            Some(target) => draft_for(target).and_then(|draft| {
                write(draft.as_file())?;
                // A full disk may show only now.
                draft.as_file().sync_all()?;
                draft.persist(target).map(drop).map_err(|failure| failure.error)
            }),
        };
        written.map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &io::Error) -> String {
        format!("can't write {}: {error}", self.name.display())
    }
}

/// Whether a file is a PHP program, whatever its name. A trace holds source too, but is JSON.
fn holds_php(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = |file: File| file.take(SNIFFED_BYTES).read_to_end(&mut start);
    let has_read = path.is_file() && File::open(path).and_then(read).is_ok();
    let start = String::from_utf8_lossy(&start).to_lowercase();
    has_read && !start.starts_with('{') && (start.contains("<?php") || start.contains("<?="))
}

/// A new file beside the target, with its permissions. It is removed unless it is persisted.
fn draft_for(target: &Path) -> io::Result<NamedTempFile> {
    let permissions = match File::options().append(true).open(target) {
        Ok(existing) => existing.metadata()?.permissions(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Permissions::from_mode(0o666),
        Err(error) => return Err(error),
    };
    let folder = std::path::absolute(target)?.parent().map(Path::to_owned).unwrap_or_default();
    // This error names no draft, which would only puzzle.
    fs::metadata(&folder)?;
    tempfile::Builder::new().prefix(".howdah-").permissions(permissions).tempfile_in(folder)
}
