//! Where an application's files are, and which of them a request's path names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::{Error, ErrorKind};

/// The files that stand for a folder, in order of preference.
const INDEXES: [&str; 2] = ["index.php", "index.html"];

/// An application: its document root, and perhaps a router.
#[derive(Clone, Debug)]
pub struct Site {
    root: PathBuf,
    /// Whether the root's path has a symbolic link in it, which may lead elsewhere by the next request.
    is_root_linked: bool,
    pub(super) router: Option<PathBuf>,
}

/// What a request's path comes to.
pub(super) struct Target {
    /// The real path of the document root.
    pub root: PathBuf,
    /// `None` if there is no such file.
    pub file: Option<PathBuf>,
    /// The part of the path that names the file: `SCRIPT_NAME`.
    pub name: Vec<u8>,
    /// The rest of the path: `PATH_INFO`.
    pub rest: Vec<u8>,
}

impl Target {
    pub fn script(&self) -> Option<&Path> {
        self.file.as_deref().filter(|file| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("php")))
    }
}

impl Site {
    /// Serves what is in a folder. Its `.php` files are run, and the others are sent as they are.
    pub fn new(root: impl AsRef<Path>) -> Result<Self, Error> {
        let given = root.as_ref();
        let refuse = |problem| Error::new(ErrorKind::Setup, format!("{} {problem}", given.display()));
        let (Ok(root), Ok(real)) = (std::path::absolute(given), given.canonicalize()) else {
            return Err(refuse("does not exist"));
        };
        if !real.is_dir() {
            return Err(refuse("is not a directory"));
        }
        let is_root_linked = root.ancestors().any(Path::is_symlink);
        Ok(Self { root: if is_root_linked { root } else { real }, is_root_linked, router: None })
    }

    /// Runs a script for every request. If it returns `false`, the request is served as it would be without it.
    #[must_use]
    pub fn router(mut self, script: impl Into<PathBuf>) -> Self {
        self.router = Some(script.into());
        self
    }

    /// Finds the file for a URL's path. `None` if the path is one that no file could have.
    pub(super) fn locate(&self, url_path: &str) -> Option<Target> {
        let path = normalize(url_path)?;
        let relinked = if self.is_root_linked { self.root.canonicalize().ok() } else { None };
        let root = relinked.unwrap_or_else(|| self.root.clone());
        let Some((name, rest)) = find_file(&root, &path) else {
            return Some(Target { root, file: None, name: path, rest: Vec::new() });
        };
        let file = Some(under(&root, &name));
        Some(Target { root, file, name, rest: rest.to_vec() })
    }
}

/// Decodes a path, and resolves its `.` and `..` without ever going above `/`.
fn normalize(url_path: &str) -> Option<Vec<u8>> {
    let decoded: Vec<u8> = percent_encoding::percent_decode_str(url_path).collect();
    if decoded.contains(&0) {
        return None;
    }
    let mut segments = Vec::new();
    let mut ends_in_slash = true;
    for segment in decoded.split(|&byte| byte == b'/') {
        ends_in_slash = matches!(segment, b"" | b"." | b"..");
        if segment == b".." {
            segments.pop();
        } else if !ends_in_slash {
            segments.push(segment);
        }
    }
    let mut path = Vec::with_capacity(decoded.len() + 1);
    for segment in segments {
        path.push(b'/');
        path.extend_from_slice(segment);
    }
    if ends_in_slash {
        path.push(b'/');
    }
    Some(path)
}

/// `path` is normalized, so the result is under the root.
fn under(root: &Path, path: &[u8]) -> PathBuf {
    root.join(OsStr::from_bytes(path.strip_prefix(b"/").unwrap_or(path)))
}

/// Follows a path for as long as it exists. Gives the name of the file that it reaches, or of the last folder's
/// index, and what is left of the path.
fn find_file<'p>(root: &Path, path: &'p [u8]) -> Option<(Vec<u8>, &'p [u8])> {
    let mut folder_end = 0;
    while folder_end + 1 < path.len() {
        let segment = path[folder_end + 1..].iter().take_while(|&&byte| byte != b'/').count();
        let (name, rest) = path.split_at(folder_end + 1 + segment);
        match under(root, name).metadata() {
            Ok(metadata) if metadata.is_dir() => folder_end = name.len(),
            Ok(metadata) => return metadata.is_file().then(|| (name.to_vec(), rest)),
            Err(_) => break,
        }
    }
    let (folder, rest) = path.split_at(folder_end);
    let mut names = INDEXES.iter().map(|index| [folder, b"/", index.as_bytes()].concat());
    let name = names.find(|name| under(root, name).is_file())?;
    Some((name, if rest == b"/" { b"" } else { rest }))
}
