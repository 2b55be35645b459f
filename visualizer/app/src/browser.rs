//! The browser's services: the address bar, the clipboard, and files coming in and going out.

use gloo::file::{Blob, File, ObjectUrl};
use gloo::timers::callback::Timeout;
use gloo::utils::{document, window};
use howdah_trace::{MAX_READ_BYTES, ReadError, Trace};
use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{FileList, HtmlAnchorElement};

/// How long a download has to start, before its data is freed.
const DOWNLOAD_MILLISECONDS: u32 = 60_000;

#[wasm_bindgen]
extern "C" {
    /// A page that isn't served securely has no clipboard.
    #[wasm_bindgen(catch, js_namespace = ["navigator", "clipboard"], js_name = writeText)]
    fn write_clipboard(text: &str) -> Result<Promise, JsValue>;
}

pub fn describe(error: JsValue) -> String {
    error.dyn_ref::<js_sys::Error>().map_or_else(|| format!("{error:?}"), |error| error.message().into())
}

/// The page's address, and its fragment without the `#`.
pub fn address() -> (String, String) {
    let whole = window().location().href().unwrap_or_default();
    let (base, fragment) = whole.split_once('#').unwrap_or((&whole, ""));
    (base.to_owned(), fragment.to_owned())
}

/// Says whether that worked. The writing starts at once, while the click that allows it still counts.
pub fn copy(text: &str) -> impl Future<Output = bool> + use<> {
    let writing = write_clipboard(text).map(JsFuture::from);
    async { if let Ok(writing) = writing { writing.await.is_ok() } else { false } }
}

pub fn download(name: &str, media_type: &str, contents: &str) {
    let url = ObjectUrl::from(Blob::new_with_options(contents, Some(media_type)));
    if let Ok(anchor) = document().create_element("a").map(JsCast::unchecked_into::<HtmlAnchorElement>) {
        anchor.set_href(&url);
        anchor.set_download(name);
        anchor.click();
    }
    Timeout::new(DOWNLOAD_MILLISECONDS, move || drop(url)).forget();
}

/// Each with its name.
pub fn named(files: &FileList) -> Vec<(String, File)> {
    (0..files.length()).filter_map(|index| files.get(index)).map(|file| (file.name(), file.into())).collect()
}

/// One of the files beside the page.
pub async fn fetch(name: &str) -> Result<Vec<u8>, String> {
    let response = gloo::net::http::Request::get(name).send().await.map_err(|error| error.to_string())?;
    if !response.ok() {
        // The command says why in a line of its own.
        let is_plain = response.headers().get("Content-Type").is_some_and(|kind| kind.starts_with("text/plain"));
        let reason = response.text().await.ok().filter(|reason| is_plain && reason.len() < 200);
        let reason = reason.map(|reason| reason.trim().trim_end_matches('.').to_owned());
        return Err(reason.unwrap_or_else(|| format!("{name} gave status {}", response.status())));
    }
    response.binary().await.map_err(|error| error.to_string())
}

pub async fn read(file: &File) -> Result<Vec<u8>, String> {
    gloo::file::futures::read_as_bytes(file).await.map_err(|error| error.to_string())
}

pub async fn read_trace(file: File) -> Result<Trace, String> {
    let reading = async {
        if file.size() > MAX_READ_BYTES as u64 {
            return Err(ReadError::TooLarge.to_string());
        }
        Trace::from_json(&read(&file).await?).map_err(|error| error.to_string())
    };
    reading.await.map_err(|problem| format!("{} can't be opened: {problem}.", file.name()))
}
