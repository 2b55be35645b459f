//! Links. All that one restores is in its fragment: `v1.`, and then JSON, deflated as zlib, in URL-safe base64.
//!
//! People keep links, so a version may gain keys, but none is renamed, removed or given another meaning.

use std::collections::BTreeMap;
use std::fmt;

use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, URL_SAFE_NO_PAD};
use base64::{Engine, alphabet};
use howdah_trace::{ReadError, Trace};
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};

use crate::program::{Files, Program};
use crate::selection::Selection;

const VERSION: u32 = 1;
/// An address bar shows 32 KiB, which leaves some for what comes before the fragment. Longer links still open.
pub const MAX_LENGTH: usize = 32_000;
/// What a link may inflate to. An export holds a whole trace, so it has a limit of its own.
pub const MAX_INFLATED: usize = 8 << 20;
pub const MAX_INFLATED_EXPORT: usize = 2 * howdah_trace::MAX_READ_BYTES;
pub const MAX_TIME_LIMIT: u32 = 120;

/// Settings as `-d` takes them, and `jit` for `--jit`.
pub type Settings = BTreeMap<String, String>;

/// What the page shows, apart from the results of running it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Page {
    /// This and the next two are a [`Program`].
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: Files,
    /// The path of the file that the editor shows, unless that is the script.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open_file: Option<String>,
    /// Those that aren't the default.
    pub settings: Settings,
    /// What the second run of a comparison changes.
    pub rival: Settings,
    /// In seconds.
    pub time_limit: u32,
    pub view: View,
    pub selection: Selection,
    /// The selected function's name, in a link that is run: another version of the JIT gives other ids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum View {
    Requests,
    Findings,
    Time,
    Guards,
    Profile,
    Inlining,
    Passes,
    PassGraph,
    Wasm,
    Timeline,
    Compare,
    /// It also stands in for a view that a newer explorer has added.
    #[default]
    #[serde(other)]
    Region,
}

#[derive(Serialize, Deserialize)]
struct Payload {
    page: Page,
    /// A trace's file. Without one, the source is run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    trace: Option<String>,
    /// In an export, the other side of the comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rival: Option<String>,
}

/// All that a link or an export holds.
#[derive(Debug, PartialEq)]
pub struct Contents {
    pub page: Page,
    pub trace: Option<Trace>,
    pub rival: Option<Trace>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum LinkError {
    NotALink,
    Newer(u32),
    Damaged,
    TooLarge(usize),
    Trace(ReadError),
}

impl Default for Page {
    fn default() -> Self {
        Self {
            source: String::new(),
            name: None,
            files: Files::default(),
            open_file: None,
            settings: Settings::new(),
            rival: [("jit.pgo_selector".to_owned(), "hottrace".to_owned())].into(),
            time_limit: 10,
            view: View::default(),
            selection: Selection::default(),
            function: None,
        }
    }
}

impl Page {
    pub fn program(&self) -> Program {
        Program { source: self.source.clone(), name: self.name.clone(), files: self.files.clone() }
    }

    pub fn set_program(&mut self, program: Program) {
        self.open_file.take_if(|path| !program.files.contains_key(path));
        (self.source, self.name, self.files) = (program.source, program.name, program.files);
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotALink => f.write_str("what follows its # is not something that Share made"),
            Self::Newer(version) => {
                write!(f, "it is a link of version {version}, from a newer explorer; this one reads version {VERSION}")
            }
            Self::Damaged => f.write_str("it is cut short or damaged; check that all of it was copied"),
            Self::TooLarge(limit) => write!(f, "it inflates past the limit of {} MiB", limit >> 20),
            Self::Trace(error) => error.fmt(f),
        }
    }
}

/// A fragment, without its `#`, and the bytes that it inflates to.
fn pack(page: &Page, trace: Option<&Trace>, rival: Option<&Trace>) -> (String, usize) {
    let payload = Payload { page: page.clone(), trace: trace.map(Trace::to_json), rival: rival.map(Trace::to_json) };
    let json = serde_json::to_vec(&payload).expect("a page's keys are all strings");
    let level = if json.len() > MAX_INFLATED { 1 } else { 8 };
    let deflated = miniz_oxide::deflate::compress_to_vec_zlib(&json, level);
    (format!("v{VERSION}.{}", URL_SAFE_NO_PAD.encode(deflated)), json.len())
}

/// A link's fragment, unless that would be past a limit.
pub fn encode(page: &Page, trace: Option<&Trace>) -> Option<String> {
    let (fragment, inflated) = pack(page, trace, None);
    (fragment.len() <= MAX_LENGTH && inflated <= MAX_INFLATED).then_some(fragment)
}

/// The same text for an HTML export, where its length doesn't matter.
pub fn encode_export(page: &Page, trace: &Trace, rival: Option<&Trace>) -> String {
    pack(page, Some(trace), rival).0
}

/// The bytes of a link's base64, without what mail and chat programs do to it: line breaks, marks of quotation, and
/// the escapes that a browser makes of those. Whatever else has stuck to its end comes after zlib's checksum.
fn unwrap(data: &str) -> Option<Vec<u8>> {
    let unescaped = data.split('%').enumerate().map(|(nth, piece)| if nth == 0 { Some(piece) } else { piece.get(2..) });
    let mut digits: Vec<u8> = unescaped.flatten().flat_map(str::bytes).collect();
    digits.retain(|digit| digit.is_ascii_alphanumeric() || b"-_".contains(digit));
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    GeneralPurpose::new(&alphabet::URL_SAFE, NO_PAD.with_decode_allow_trailing_bits(true)).decode(digits).ok()
}

/// A link's page and its trace.
pub fn decode(fragment: &str, limit: usize) -> Result<(Page, Option<Trace>), LinkError> {
    open(fragment, limit).map(|contents| (contents.page, contents.trace))
}

pub fn open(fragment: &str, limit: usize) -> Result<Contents, LinkError> {
    let (version, data) = fragment.strip_prefix('v').and_then(|it| it.split_once('.')).ok_or(LinkError::NotALink)?;
    match version.parse() {
        Ok(VERSION) => {}
        Ok(newer @ VERSION..) => return Err(LinkError::Newer(newer)),
        _ => return Err(LinkError::NotALink),
    }
    let deflated = unwrap(data).ok_or(LinkError::Damaged)?;
    let json = decompress_to_vec_zlib_with_limit(&deflated, limit).map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => LinkError::TooLarge(limit),
        _ => LinkError::Damaged,
    })?;
    let Payload { mut page, trace, rival } = serde_json::from_slice(&json).map_err(|_| LinkError::Damaged)?;
    page.time_limit = page.time_limit.clamp(1, MAX_TIME_LIMIT);
    let read = |json: Option<String>| json.map(|json| Trace::from_json(json.as_bytes())).transpose();
    Ok(Contents { page, trace: read(trace).map_err(LinkError::Trace)?, rival: read(rival).map_err(LinkError::Trace)? })
}
