//! The editor's keys: Enter keeps the indentation, and Tab changes it.

use gloo::utils::document;
use howdah_explorer_model::editing::{self, Replacement, byte_offset, units};
use wasm_bindgen::JsCast;
use web_sys::{HtmlDocument, HtmlTextAreaElement};
use yew::prelude::*;

/// Tab moves the focus on as usual if it comes `after_escape`, so that a keyboard can leave the editor.
pub fn press(event: &KeyboardEvent, after_escape: bool) -> Option<()> {
    let textarea: HtmlTextAreaElement = event.target_unchecked_into();
    if textarea.read_only() || event.is_composing() || event.ctrl_key() || event.meta_key() || event.alt_key() {
        return None;
    }
    let edit = match &*event.key() {
        "Enter" => editing::new_line,
        "Tab" if after_escape => return None,
        "Tab" if event.shift_key() => editing::outdent,
        "Tab" => editing::indent,
        _ => return None,
    };
    let old = textarea.value();
    let start = byte_offset(&old, textarea.selection_start().ok()??);
    let end = byte_offset(&old, textarea.selection_end().ok()??);
    let Replacement { range, text, stays_selected } = edit(&old, start..end);
    event.prevent_default();
    if old[range.clone()] == text {
        return None;
    }
    let first = units(&old[..range.start]);
    textarea.set_selection_range(first, units(&old[..range.end])).ok()?;
    // Only this way of changing a textarea can be undone.
    let command = if text.is_empty() { "delete" } else { "insertText" };
    document().unchecked_into::<HtmlDocument>().exec_command_with_show_ui_and_value(command, false, &text).ok()?;
    if stays_selected {
        textarea.set_selection_range(first, first + units(&text)).ok()?;
    }
    Some(())
}
