//! The files that a run was given, as a read-only tree whose root is the working directory.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, ErrorKind, Read, Seek, SeekFrom};
use std::rc::Rc;

use howdah_runtime::host::{File, Metadata, OpenMode};

/// By absolute path. A folder exists if a file is in it.
#[derive(Default)]
pub struct Files(BTreeMap<Vec<u8>, Rc<[u8]>>);

struct OpenFile(Cursor<Rc<[u8]>>);

pub fn absolute(path: &[u8]) -> Vec<u8> {
    let mut names: Vec<&[u8]> = Vec::new();
    for name in path.split(|&byte| byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." => _ = names.pop(),
            _ => names.push(name),
        }
    }
    [&b"/"[..], &names.join(&b'/')].concat()
}

fn read_only<T>() -> io::Result<T> {
    Err(io::Error::new(ErrorKind::ReadOnlyFilesystem, "Read-only file system"))
}

fn file_metadata(contents: &[u8]) -> Metadata {
    Metadata { mode: Metadata::FILE | 0o444, links: 1, size: contents.len() as i64, ..Metadata::default() }
}

impl Files {
    pub fn add(&mut self, path: &[u8], contents: Vec<u8>) {
        self.0.insert(absolute(path), contents.into());
    }

    pub fn contents(&self, path: &[u8]) -> io::Result<&Rc<[u8]>> {
        self.0.get(&absolute(path)).ok_or(ErrorKind::NotFound.into())
    }

    pub fn names_in(&self, folder: &[u8]) -> io::Result<Vec<Vec<u8>>> {
        let mut prefix = absolute(folder);
        prefix.extend((prefix.len() > 1).then_some(b'/'));
        let inside = self.0.range(prefix.clone()..).map_while(|(path, _)| path.strip_prefix(&prefix[..]));
        let names: BTreeSet<&[u8]> = inside.filter_map(|rest| rest.split(|&byte| byte == b'/').next()).collect();
        if names.is_empty() { Err(ErrorKind::NotFound.into()) } else { Ok(names.into_iter().map(Vec::from).collect()) }
    }

    pub fn metadata(&self, path: &[u8]) -> io::Result<Metadata> {
        let folder = Metadata { mode: Metadata::DIRECTORY | 0o555, links: 1, ..Metadata::default() };
        self.contents(path).map(|contents| file_metadata(contents)).or_else(|_| self.names_in(path).map(|_| folder))
    }

    pub fn open(&self, path: &[u8], mode: OpenMode) -> io::Result<Box<dyn File>> {
        if mode.write || mode.append || mode.create {
            return read_only();
        }
        Ok(Box::new(OpenFile(Cursor::new(self.contents(path)?.clone()))))
    }
}

impl File for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }

    fn write(&mut self, _bytes: &[u8]) -> io::Result<()> {
        read_only()
    }

    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }

    fn set_len(&mut self, _len: u64) -> io::Result<()> {
        read_only()
    }

    fn metadata(&self) -> io::Result<Metadata> {
        Ok(file_metadata(self.0.get_ref()))
    }
}
