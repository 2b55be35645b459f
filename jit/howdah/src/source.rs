//! PHP source, and the name that PHP knows it by.

use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use howdah_bytecode::{MAX_SOURCE_BYTES, SourceKind};

/// PHP source to load or run. It needn't be UTF-8.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) text: Vec<u8>,
    pub(crate) name: Vec<u8>,
    pub(crate) kind: SourceKind,
}

impl Source {
    /// Text as a file has it, where code follows `<?php`. `name` is its `__FILE__`, which errors show.
    pub fn script(name: impl Into<Vec<u8>>, text: impl Into<Vec<u8>>) -> Self {
        Self { text: text.into(), name: name.into(), kind: SourceKind::Script }
    }

    /// Code without an opening tag, as `eval` takes it.
    pub fn code(name: impl Into<Vec<u8>>, text: impl Into<Vec<u8>>) -> Self {
        Self { kind: SourceKind::Eval, ..Self::script(name, text) }
    }

    /// Reads a script to its end, or until it is plainly too large to compile.
    pub fn read(name: impl Into<Vec<u8>>, reader: impl Read) -> io::Result<Self> {
        read_bounded(reader).map(|text| Self::script(name, text))
    }

    /// Reads a script from a file, and names it by its real path. That grants PHP no access to it.
    pub fn file(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let name = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        Self::read(name.into_os_string().into_vec(), std::fs::File::open(path)?)
    }

    /// Gives the text back.
    pub fn into_text(self) -> Vec<u8> {
        self.text
    }
}

/// One byte past the limit is enough for the front end to refuse the source, however long it goes on.
pub(crate) fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::with_capacity(16 << 10);
    reader.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut text).map(|_| text)
}
