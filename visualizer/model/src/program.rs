//! What the editor holds: a script, and the files that it can read.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

pub const DEFAULT_NAME: &str = "main.php";
/// What the editor takes in all. Each entry of the browser's history holds a copy.
pub const MAX_FILES: usize = 2000;
pub const MAX_BYTES: usize = 8 << 20;

/// Texts by their paths, which have no slash in front.
pub type Files = Rc<BTreeMap<String, String>>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Program {
    pub source: String,
    /// The script's path, unless that is [`DEFAULT_NAME`].
    pub name: Option<String>,
    pub files: Files,
}

/// A file's text as an editor holds it, unless it isn't UTF-8.
pub fn text_of(bytes: &[u8]) -> Option<String> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))?;
    Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// A path that was typed, as the editor keeps it, unless it names no file.
pub fn tidy_path(path: &str) -> Option<String> {
    let parts: Vec<&str> = path.trim().split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect();
    (!parts.is_empty() && !parts.contains(&"..")).then(|| parts.join("/"))
}

impl Program {
    pub fn of_script(source: String) -> Self {
        Self { source, ..Self::default() }
    }

    /// A program of these files, if one is PHP. Its script is the likeliest to be meant for running.
    pub fn of_files(mut files: BTreeMap<String, String>) -> Option<Self> {
        let rank = |path: &&String| (path.matches('/').count(), !matches!(&***path, DEFAULT_NAME | "index.php"));
        let is_php =
            |(path, text): &(&String, &String)| path.to_lowercase().ends_with(".php") || text.contains("<?php");
        let name = files.iter().filter(is_php).map(|(path, _)| path).min_by_key(rank)?.clone();
        let source = files.remove(&name)?;
        Some(Self { source, name: Some(name).filter(|name| name != DEFAULT_NAME), files: files.into() })
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(DEFAULT_NAME)
    }

    /// The script's first.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        [self.name()].into_iter().chain(self.files.keys().map(String::as_str))
    }

    pub fn text(&self, path: &str) -> Option<&str> {
        if path == self.name() { Some(&self.source) } else { self.files.get(path).map(String::as_str) }
    }

    pub fn bytes(&self) -> usize {
        self.source.len() + self.files.values().map(String::len).sum::<usize>()
    }

    /// Adds a file, or replaces its text.
    pub fn write(&mut self, path: &str, text: String) {
        if path == self.name() {
            self.source = text;
        } else {
            Rc::make_mut(&mut self.files).insert(path.to_owned(), text);
        }
    }

    /// Makes one of the other files the script, which becomes one of them.
    pub fn start_from(&mut self, path: &str) {
        let Some(source) = Rc::make_mut(&mut self.files).remove(path) else { return };
        let former = (self.name().to_owned(), std::mem::replace(&mut self.source, source));
        Rc::make_mut(&mut self.files).insert(former.0, former.1);
        self.name = Some(path.to_owned()).filter(|name| name != DEFAULT_NAME);
    }

    /// A few words to know it by: its first line that says anything.
    pub fn title(&self) -> String {
        let lines = self.source.lines().map(|line| line.trim().trim_start_matches("<?php").trim());
        let first = lines.into_iter().find(|line| !line.is_empty()).unwrap_or(self.name());
        first.chars().take(40).collect()
    }
}
