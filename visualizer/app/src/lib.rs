//! The region explorer's page.
//!
//! This crate is internal to Howdah and has no stable API. On any target but wasm32 it is empty.
//!
//! [`app`] holds all of the state. The [`panes`] and the [`views`] only draw it, and send it messages.
//! Whatever comes from a script, a trace or a link reaches the document as text, and never as markup.

#![forbid(unsafe_code)]
#![cfg(target_family = "wasm")]

mod app;
mod browser;
mod engine;
mod examples;
mod export;
mod panes;
mod scene;
mod views;
mod widgets;

use wasm_bindgen::prelude::*;

/// These are a part of the module, so that an export needs no other file.
const STYLES: [&str; 5] = [
    include_str!("../../../www/styles/page.css"),
    include_str!("../../../www/styles/panes.css"),
    include_str!("../../../www/styles/views.css"),
    include_str!("../../../www/styles/graph.css"),
    include_str!("../../../www/styles/time.css"),
];

/// Takes over the document. `engine` has what `howdah.js` and `files.js` export, which an export lacks.
#[wasm_bindgen]
pub fn explore(engine: Option<engine::Engine>) -> Result<(), JsValue> {
    std::panic::set_hook(Box::new(|panic| gloo::console::error!(panic.to_string())));
    let style = gloo::utils::document().create_element("style")?;
    style.set_text_content(Some(&STYLES.concat()));
    gloo::utils::head().append_child(&style)?;
    yew::Renderer::<app::App>::with_props(app::Props { engine }).render();
    Ok(())
}
