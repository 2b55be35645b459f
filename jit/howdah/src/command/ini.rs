//! Where the command's settings come from: `-c`, `PHPRC`, `PHP_INI_SCAN_DIR` and `-d`.

use std::env;
use std::path::{Path, PathBuf};

use howdah::Builder;

/// What PHP's command sets over any ini file, as they suit only a web server. `-d` can still change them.
const FOR_THE_COMMAND_LINE: &str =
    "html_errors=0\nimplicit_flush=1\noutput_buffering=0\nmax_execution_time=0\nmax_input_time=-1\n";

#[derive(Default)]
pub struct IniOptions {
    /// `-c`: a file, or a directory that has one.
    pub path: Option<PathBuf>,
    /// `-n`
    pub ignores_environment: bool,
    /// Each `-d`, as a line of an ini file.
    definitions: Vec<Vec<u8>>,
}

impl IniOptions {
    /// As in PHP, a value that starts with punctuation, such as a path, is taken as it is written.
    pub fn define(&mut self, name: &[u8], value: &[u8]) {
        let is_literal = value.first().is_some_and(|first| !first.is_ascii_alphanumeric() && !b"\"'".contains(first));
        let quote: &[u8] = if is_literal { b"\"" } else { b"" };
        self.definitions.push([name, b"=", quote, value, quote, b"\n"].concat());
    }

    /// The main file. A `-c` that leads nowhere is kept, so that reading it fails by name.
    pub fn file(&self) -> Option<PathBuf> {
        let from_environment = || env::var_os("PHPRC").filter(|_| !self.ignores_environment).map(PathBuf::from);
        let file = match &self.path {
            Some(path) if !path.is_dir() => path.clone(),
            Some(directory) => file_in(directory)?,
            None => from_environment().and_then(|path| if path.is_file() { Some(path) } else { file_in(&path) })?,
        };
        Some(file.canonicalize().unwrap_or(file))
    }

    /// The list of directories in which to look for further files.
    pub fn scan_path(&self) -> Option<std::ffi::OsString> {
        env::var_os("PHP_INI_SCAN_DIR").filter(|list| !list.is_empty() && !self.ignores_environment)
    }

    pub fn apply_to(&self, mut builder: Builder, is_serving: bool) -> Builder {
        if let Some(file) = self.file() {
            builder = builder.ini_file(file);
        }
        for directory in env::split_paths(&self.scan_path().unwrap_or_default()).filter(|path| path.is_dir()) {
            builder = builder.ini_directory(directory);
        }
        if !is_serving {
            builder = builder.ini(FOR_THE_COMMAND_LINE);
        }
        self.definitions.iter().fold(builder, |builder, line| builder.ini(&line[..]))
    }
}

fn file_in(directory: &Path) -> Option<PathBuf> {
    let candidates = ["php-cli.ini", "php.ini"].map(|name| directory.join(name));
    candidates.into_iter().find(|file| directory.is_dir() && file.is_file())
}
