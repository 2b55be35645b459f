//! Back and Forward. Each entry of the browser's history holds the whole page, so a reload loses nothing
//! either. Traces are too large for that: an entry names one, and the last few are kept in memory.

use gloo::timers::callback::Timeout;
use gloo::utils::history;
use howdah_explorer_model::link::Page;
use serde::{Deserialize, Serialize};

use super::running::Console;
use super::{App, Message, Notice, Side};
use crate::browser::address;
use crate::scene::{Run, Shared};

const KEPT_RUNS: usize = 6;
/// Browsers limit how often an entry may be written.
const TYPING_PAUSE_MILLISECONDS: u32 = 400;

#[derive(Default)]
pub(super) struct History {
    /// Each with a key that no earlier load of the page has used.
    runs: Vec<(u64, Shared<Run>, Console)>,
    /// Set while the entry lacks the last edit.
    typing: Option<Timeout>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub page: Page,
    run: Option<u64>,
    pub is_recorded: bool,
}

pub(super) fn current_entry() -> Option<Entry> {
    serde_json::from_str(&history().state().ok()?.as_string()?).ok()
}

impl App {
    fn entry(&mut self) -> wasm_bindgen::JsValue {
        let (runs, is_running) =
            (&mut self.history.runs, self.running.as_ref().is_some_and(|it| it.side == Side::Main));
        let run = self.run.as_ref().filter(|_| !is_running).map(|run| {
            let kept = runs.iter().position(|(_, kept, _)| kept == run).map(|index| runs.remove(index));
            let key = runs.iter().map(|(key, ..)| key + 1).fold(js_sys::Date::now() as u64, u64::max);
            runs.push(kept.unwrap_or_else(|| (key, run.clone(), self.console.clone())));
            runs.drain(..runs.len().saturating_sub(KEPT_RUNS));
            runs[runs.len() - 1].0
        });
        let is_recorded = run.is_some() && self.run.as_ref().is_some_and(|run| run.is_recorded());
        self.history.typing = None;
        serde_json::to_string(&Entry { page: self.page.clone(), run, is_recorded }).unwrap_or_default().into()
    }

    pub(super) fn update_entry(&mut self) {
        let _ = history().replace_state(&self.entry(), "");
    }

    pub(super) fn add_entry(&mut self, url: &str) {
        let _ = history().push_state_with_url(&self.entry(), "", Some(url));
    }

    /// Changes the page, as a step that Back undoes or as a part of the last one. A link in the address
    /// bar would no longer be true, so leaving one is always a step.
    pub(super) fn change(&mut self, is_step: bool, change: impl FnOnce(&mut Self)) {
        if self.history.typing.is_some() {
            self.update_entry();
        }
        change(self);
        let (base, fragment) = address();
        if is_step || !fragment.is_empty() { self.add_entry(&base) } else { self.update_entry() }
    }

    pub(super) fn edit(&mut self, source: String) {
        if address().1.is_empty() {
            let paused = self.link.callback(|()| Message::TypingPaused);
            self.page.source = source;
            self.history.typing = Some(Timeout::new(TYPING_PAUSE_MILLISECONDS, move || paused.emit(())));
        } else {
            self.change(true, |app| app.page.source = source);
        }
    }

    /// Follows the browser to another entry, or to a link that was put in the address bar.
    pub(super) fn navigate(&mut self) {
        self.history.typing = None;
        let (entry, has_link) = (current_entry(), !address().1.is_empty());
        let kept = entry.as_ref().and_then(|entry| self.history.runs.iter().find(|(key, ..)| Some(*key) == entry.run));
        match (entry, kept.cloned()) {
            (Some(entry), Some((_, run, console))) => {
                let rival = self
                    .rival
                    .take()
                    .filter(|_| self.run.as_ref() == Some(&run) && self.page.rival == entry.page.rival);
                (self.page, self.console, self.running, self.notice) = (entry.page, console, None, None);
                self.prefers_editor = !run.is_recorded();
                self.set_run(Some(run));
                self.rival = rival;
            }
            _ if has_link => _ = self.open_link(),
            (Some(entry), None) => self.restore(entry),
            (None, _) => self.update_entry(),
        }
    }

    /// Shows an entry whose run is no longer in memory.
    pub(super) fn restore(&mut self, entry: Entry) {
        (self.page, self.console, self.running, self.notice) = (entry.page, Console::default(), None, None);
        self.set_run(None);
        if entry.is_recorded {
            self.notice =
                Some(Notice::news("The trace that was open here is no longer in memory. Open it again.".to_owned()));
        } else {
            self.start(Side::Main);
        }
    }
}
