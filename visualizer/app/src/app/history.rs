//! Back and Forward. Each entry of the browser's history holds the whole page, so a reload loses nothing
//! either. Traces are too large for that: an entry names one, and the last few are kept in memory.

use gloo::timers::callback::Timeout;
use gloo::utils::{body, history};
use howdah_explorer_model::link::{Page, View};
use serde::{Deserialize, Serialize};

use super::drafts::{self, DraftId};
use super::running::Console;
use super::{App, Message, Notice, Offer, Side};
use crate::browser::address;
use crate::scene::{Origin, Run, Shared};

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

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    pub page: Page,
    run: Option<u64>,
    /// Where its trace came from, unless the page ran it.
    pub origin: Option<Origin>,
    draft: Option<DraftId>,
    /// Whether the draft may have edits that the page lacks.
    is_typing: bool,
}

pub(super) fn current_entry() -> Option<Entry> {
    let mut entry: Entry = serde_json::from_str(&history().state().ok()?.as_string()?).ok()?;
    match entry.draft.and_then(drafts::load) {
        Some(program) if entry.is_typing => entry.page.set_program(program),
        Some(program) if program == entry.page.program() => {}
        // The draft has moved on, so what is typed from here must not overwrite it.
        _ => entry.draft = None,
    }
    Some(entry)
}

impl App {
    fn entry(&mut self) -> Entry {
        let is_running = self.running.as_ref().is_some_and(|running| running.side == Side::Main);
        let run = self.run.as_ref().filter(|_| !is_running);
        let runs = &mut self.history.runs;
        let key = run.map(|run| {
            let kept = runs.iter().position(|(_, kept, _)| kept == run).map(|index| runs.remove(index));
            let key = runs.iter().map(|(key, ..)| key + 1).fold(js_sys::Date::now() as u64, u64::max);
            runs.push(kept.unwrap_or_else(|| (key, run.clone(), self.console.clone())));
            runs.drain(..runs.len().saturating_sub(KEPT_RUNS));
            runs[runs.len() - 1].0
        });
        self.history.typing = None;
        let origin = run.map(|run| run.origin.clone()).filter(|origin| !matches!(origin, Origin::Editor { .. }));
        Entry { page: self.page.clone(), run: key, origin, draft: self.draft, is_typing: false }
    }

    pub(super) fn update_entry(&mut self) {
        write(&self.entry(), None);
    }

    pub(super) fn add_entry(&mut self, url: &str) {
        write(&self.entry(), Some(url));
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

    /// The edits are about to be run, in a new entry. This one goes back to the program that its output came from.
    pub(super) fn leave_edits_to_next_entry(&mut self) {
        let mut entry = self.entry();
        if let Some(program) = self.run.as_ref().filter(|_| entry.run.is_some()).and_then(|run| run.program.clone()) {
            entry.page.set_program(program);
        }
        write(&entry, None);
    }

    /// Notes an edit, which the page has already.
    pub(super) fn edited(&mut self) {
        let is_first = self.history.typing.is_none();
        self.save_draft();
        if is_first {
            let (base, fragment) = address();
            let entry = Entry { is_typing: true, ..self.entry() };
            write(&entry, Some(&*base).filter(|_| !fragment.is_empty()));
        }
        let paused = self.link.callback(|()| Message::TypingPaused);
        self.history.typing = Some(Timeout::new(TYPING_PAUSE_MILLISECONDS, move || paused.emit(())));
    }

    pub(super) fn save_draft(&mut self) {
        let id = *self.draft.get_or_insert_with(drafts::new_id);
        let program = self.page.program();
        let is_unsaved = !drafts::save(id, &program);
        if is_unsaved && !self.is_unsaved {
            let text = "The browser has no room to keep this program, so it will go when the tab is closed.";
            self.notice = Some(Notice::error(text.to_owned()));
        }
        self.is_unsaved = is_unsaved;
        match self.drafts.iter_mut().find(|(known, _)| *known == id) {
            Some((_, title)) => *title = program.title(),
            None => self.drafts = drafts::list(),
        }
    }

    /// Follows the browser to another entry, or to a link that was put in the address bar.
    pub(super) fn navigate(&mut self) {
        self.history.typing = None;
        let left = self.draft.map(|id| (id, self.page.program()));
        let has_link = !address().1.is_empty();
        let entry = current_entry();
        let kept = entry.as_ref().and_then(|entry| self.history.runs.iter().find(|(key, ..)| Some(*key) == entry.run));
        match (entry, kept.cloned()) {
            (Some(entry), Some((_, run, console))) => {
                let is_same_run = self.run.as_ref() == Some(&run);
                let rival = self.rival.take().filter(|_| is_same_run && self.page.rival == entry.page.rival);
                (self.page, self.draft) = (entry.page, entry.draft);
                (self.console, self.running, self.notice) = (console, None, None);
                // A move between views of one run undoes no typing.
                if let Some((id, program)) = left.clone().filter(|_| is_same_run && !has_link) {
                    self.page.set_program(program);
                    self.draft = Some(id);
                }
                self.prefers_editor = !run.is_recorded();
                self.set_run(Some(run));
                self.rival = rival;
                self.update_entry();
            }
            _ if has_link => _ = self.open_link(),
            (Some(entry), None) => self.restore(entry),
            (None, _) => self.update_entry(),
        }
        if let Some((id, _)) = left.filter(|(_, program)| *program != self.page.program() && self.notice.is_none()) {
            let notice = Notice::news("What you had typed is kept, under Your scripts.".to_owned());
            self.notice = Some(Notice { offer: Some(Offer::Draft(id)), ..notice });
        }
    }

    /// Shows an entry whose run is no longer in memory.
    pub(super) fn restore(&mut self, entry: Entry) {
        (self.page, self.draft) = (entry.page, entry.draft);
        (self.console, self.running, self.notice) = (Console::default(), None, None);
        self.set_run(None);
        match entry.origin {
            Some(Origin::Link(fragment)) => self.reopen_trace_of(fragment),
            Some(Origin::Command(topic)) => self.fetch_trace(topic, false),
            Some(_) => {
                let text = "The trace that was open here is no longer in memory. Open it again.";
                self.notice = Some(Notice::news(text.to_owned()));
            }
            None if self.page.view == View::Requests && self.page.source.is_empty() => {}
            None if self.page.source.is_empty() && body().has_attribute("data-trace") => self.fetch_trace(None, false),
            None => self.start(Side::Main),
        }
    }
}

/// Replaces the present entry, or adds one with an address.
fn write(entry: &Entry, url: Option<&str>) {
    let state = serde_json::to_string(entry).unwrap_or_default().into();
    // A browser refuses an entry that is too large, or too many at once. The page works without.
    let _ = match url {
        None => history().replace_state(&state, ""),
        Some(url) => history().push_state_with_url(&state, "", Some(url)),
    };
}
