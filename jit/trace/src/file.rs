//! Reading and writing a trace's file.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Trace;

const FORMAT: &str = "howdah-trace";
pub const VERSION: u64 = 1;
/// Twice what is written, so that a trace still opens after a tool has indented it.
pub const MAX_READ_BYTES: usize = 2 * crate::MAX_WRITTEN_BYTES;

#[derive(Serialize)]
struct File<'a> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    trace: &'a Trace,
}

/// What every version starts with.
#[derive(Deserialize)]
struct Header {
    format: Option<String>,
    version: Option<u64>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum ReadError {
    TooLarge,
    NotATrace,
    Truncated,
    Newer(u64),
    Damaged(String),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(f, "it is larger than {} MiB, the limit for a trace", MAX_READ_BYTES >> 20),
            Self::NotATrace => f.write_str("it is not a Howdah trace; `howdah --trace FILE script.php` records one"),
            Self::Truncated => f.write_str("the trace is cut short"),
            Self::Newer(version) => {
                write!(f, "it is a trace of version {version}, from a newer Howdah; this one reads version {VERSION}")
            }
            Self::Damaged(problem) => write!(f, "the trace is damaged: {problem}"),
        }
    }
}

impl std::error::Error for ReadError {}

impl Trace {
    pub fn to_json(&self) -> String {
        let file = File { format: FORMAT, version: VERSION, trace: self };
        serde_json::to_string(&file).expect("a trace's keys are all strings")
    }

    pub fn from_json(bytes: &[u8]) -> Result<Self, ReadError> {
        if bytes.len() > MAX_READ_BYTES {
            return Err(ReadError::TooLarge);
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let header: Header = serde_json::from_slice(bytes).map_err(|error| {
            match String::from_utf8_lossy(&bytes[..bytes.len().min(100)]).contains(FORMAT) {
                false => ReadError::NotATrace,
                true if error.is_eof() => ReadError::Truncated,
                true => ReadError::Damaged(error.to_string()),
            }
        })?;
        match (header.format.as_deref(), header.version) {
            (Some(FORMAT), Some(VERSION)) => {
                serde_json::from_slice(bytes).map_err(|error| ReadError::Damaged(error.to_string()))
            }
            (Some(FORMAT), Some(version @ VERSION..)) => Err(ReadError::Newer(version)),
            (Some(FORMAT), _) => Err(ReadError::Damaged("it has no version".to_owned())),
            _ => Err(ReadError::NotATrace),
        }
    }
}
