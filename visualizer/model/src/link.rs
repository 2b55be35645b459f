//! Links. All that one restores is in its fragment: `v1.`, and then JSON, deflated as zlib, in URL-safe base64.
//!
//! People keep links, so a version may gain keys, but none is renamed, removed or given another meaning.

use std::collections::BTreeMap;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use howdah_trace::{ReadError, Trace};
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Serialize};

use crate::selection::Selection;

const VERSION: u32 = 1;
/// Browsers take far longer links, but mail and chat programs don't.
pub const MAX_LENGTH: usize = 64_000;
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
    pub source: String,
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
    Findings,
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
            settings: Settings::new(),
            rival: [("jit.pgo_selector".to_owned(), "hottrace".to_owned())].into(),
            time_limit: 10,
            view: View::default(),
            selection: Selection::default(),
            function: None,
        }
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
fn pack(page: &Page, trace: Option<&Trace>) -> (String, usize) {
    let payload = Payload { page: page.clone(), trace: trace.map(Trace::to_json) };
    let json = serde_json::to_vec(&payload).expect("a page's keys are all strings");
    let level = if json.len() > MAX_INFLATED { 1 } else { 8 };
    let deflated = miniz_oxide::deflate::compress_to_vec_zlib(&json, level);
    (format!("v{VERSION}.{}", URL_SAFE_NO_PAD.encode(deflated)), json.len())
}

/// A link's fragment, unless that would be past a limit.
pub fn encode(page: &Page, trace: Option<&Trace>) -> Option<String> {
    let (fragment, inflated) = pack(page, trace);
    (fragment.len() <= MAX_LENGTH && inflated <= MAX_INFLATED).then_some(fragment)
}

/// The same text for an HTML export, where its length doesn't matter.
pub fn encode_export(page: &Page, trace: &Trace) -> String {
    pack(page, Some(trace)).0
}

pub fn decode(fragment: &str, limit: usize) -> Result<(Page, Option<Trace>), LinkError> {
    let (version, data) = fragment.strip_prefix('v').and_then(|it| it.split_once('.')).ok_or(LinkError::NotALink)?;
    match version.parse() {
        Ok(VERSION) => {}
        Ok(newer @ VERSION..) => return Err(LinkError::Newer(newer)),
        _ => return Err(LinkError::NotALink),
    }
    // A link that ends a sentence may have taken its punctuation along.
    let deflated = URL_SAFE_NO_PAD.decode(data.trim_end_matches(['.', ',', ')'])).map_err(|_| LinkError::Damaged)?;
    let json = decompress_to_vec_zlib_with_limit(&deflated, limit).map_err(|error| match error.status {
        TINFLStatus::HasMoreOutput => LinkError::TooLarge(limit),
        _ => LinkError::Damaged,
    })?;
    let Payload { mut page, trace } = serde_json::from_slice(&json).map_err(|_| LinkError::Damaged)?;
    page.time_limit = page.time_limit.clamp(1, MAX_TIME_LIMIT);
    Ok((page, trace.map(|json| Trace::from_json(json.as_bytes())).transpose().map_err(LinkError::Trace)?))
}

/// A link to the selected function's part of a recorded trace, and what it includes, in words. It gives up
/// what matters least until it fits.
pub fn encode_excerpt(page: &Page, trace: &Trace) -> Option<(String, String)> {
    let (function, selected) = (page.selection.function?, page.selection.translation);
    let (page, mut excerpt) = (Page { source: String::new(), ..page.clone() }, trace.excerpt(function));
    // The translations that are kept, those that keep their code, and what to say of that.
    let (all, one, none): (Keeps, Keeps, Keeps) = (&|_| true, &|id| Some(id) == selected, &|_| false);
    let attempts = [
        (all, all, None),
        (all, one, Some("the IR and WebAssembly of all but the selected translation")),
        (one, one, Some("all but the selected translation")),
        (one, none, Some("all but the selected translation, and its IR and WebAssembly")),
    ];
    let includes = format!(
        "the settings and the source, bytecode, profile and translations of {}, with the functions that it inlines",
        trace.function_name(function)
    );
    attempts.into_iter().find_map(|(keeps, keeps_code, without)| {
        excerpt.translations.retain(|translation| keeps(translation.id));
        for translation in excerpt.translations.iter_mut().filter(|translation| !keeps_code(translation.id)) {
            (translation.ir, translation.wasm) = Default::default();
        }
        let apology = without.map(|without| format!("To fit in a link, it leaves out {without}"));
        let mut sent = excerpt.excerpt(function);
        sent.left_out.extend(apology.iter().map(|apology| format!("{apology}.")));
        let includes = apology.map_or_else(|| includes.clone(), |apology| format!("{includes}. {apology}"));
        Some((encode(&page, Some(&sent))?, includes))
    })
}

type Keeps<'a> = &'a dyn Fn(howdah_trace::Id) -> bool;
