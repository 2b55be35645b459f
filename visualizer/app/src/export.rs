//! A trace and the explorer in one HTML file.
//!
//! Everything that varies goes in as base64, so no text in a trace can become markup.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::browser::{download, fetch};

const TEMPLATE: &str = include_str!("../../../www/export.html");

/// `contents` is what [`howdah_explorer_model::link::encode_export`] gives.
pub async fn save(contents: String) -> Result<(), String> {
    let (script, module) = (fetch("howdah-explorer.js").await?, fetch("howdah-explorer_bg.wasm").await?);
    let page = TEMPLATE.replace("{script}", &STANDARD.encode(script)).replace("{module}", &STANDARD.encode(module));
    download("howdah-trace.html", "text/html", &page.replace("{contents}", &contents));
    Ok(())
}
