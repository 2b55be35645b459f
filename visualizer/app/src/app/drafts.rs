//! Keeping what is typed. Each program that has been edited is a draft in the browser's local storage, which outlasts
//! the tab and its history.

use gloo::utils::window;
use howdah_explorer_model::program::Program;
use web_sys::Storage;

const PREFIX: &str = "howdah-draft-";
/// The oldest make way for more.
const MAX_DRAFTS: usize = 20;

/// The time that it was begun, in milliseconds.
pub type DraftId = u64;

fn storage() -> Option<Storage> {
    window().local_storage().ok()?
}

fn key(id: DraftId) -> String {
    format!("{PREFIX}{id}")
}

/// The newest first.
pub fn ids() -> Vec<DraftId> {
    let Some(storage) = storage() else { return Vec::new() };
    let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
    let mut ids: Vec<DraftId> = keys.filter_map(|key| key.strip_prefix(PREFIX)?.parse().ok()).collect();
    ids.sort_by_key(|&id| std::cmp::Reverse(id));
    ids
}

pub fn new_id() -> DraftId {
    (js_sys::Date::now() as DraftId).max(ids().first().map_or(0, |newest| newest.saturating_add(1)))
}

pub fn load(id: DraftId) -> Option<Program> {
    serde_json::from_str(&storage()?.get_item(&key(id)).ok()??).ok()
}

/// Says whether the browser took it.
pub fn save(id: DraftId, program: &Program) -> bool {
    let (Some(storage), Ok(json)) = (storage(), serde_json::to_string(program)) else { return false };
    let is_saved = storage.set_item(&key(id), &json).is_ok();
    for &old in ids().iter().skip(MAX_DRAFTS).filter(|&&old| old != id) {
        let _ = storage.remove_item(&key(old));
    }
    is_saved
}

/// Each draft with its title, the newest first.
pub fn list() -> Vec<(DraftId, String)> {
    ids().into_iter().filter_map(|id| Some((id, load(id)?.title()))).collect()
}
