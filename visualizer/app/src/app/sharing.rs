//! Opening and making links, traces and exports.

use gloo::utils::body;
use howdah_explorer_model::link::{self, LinkError, MAX_INFLATED, MAX_INFLATED_EXPORT, MAX_LENGTH, Page};
use howdah_trace::Trace;
use howdah_trace::words::number;

use super::history::current_entry;
use super::running::Console;
use super::{App, Message, Notice, Side};
use crate::browser::{self, address};
use crate::scene::Run;

impl App {
    /// Shows the first of these that there is: an export's trace, a link, the command's trace, what was
    /// here before a reload, and an example.
    pub(super) fn open_at_start(&mut self) {
        if let Some(contents) = body().get_attribute("data-export") {
            if let Err(error) = self.open_fragment(&contents, MAX_INFLATED_EXPORT) {
                self.notice = Some(Notice::error(format!("This export can't be opened: {error}.")));
            }
            return;
        }
        if !address().1.is_empty() && self.open_link() {
            return;
        }
        let notice = self.notice.take();
        match (body().get_attribute("data-trace"), current_entry()) {
            (Some(name), entry) if entry.as_ref().is_none_or(|entry| entry.is_recorded) => {
                self.page = entry.map(|entry| entry.page).unwrap_or_default();
                self.console = Console::with_status("Loading the trace…".to_owned());
                self.link.send_future(async move {
                    let trace =
                        browser::fetch(&name).await.and_then(|it| Trace::from_json(&it).map_err(|it| it.to_string()));
                    Message::Served(
                        trace.map(Box::new).map_err(|problem| format!("The trace can't be opened: {problem}.")),
                    )
                });
            }
            (_, Some(entry)) => self.restore(entry),
            (_, None) => self.start(Side::Main),
        }
        self.notice = notice.or(self.notice.take());
    }

    /// Opens the link in the address bar. If that fails, it says why and changes nothing else.
    pub(super) fn open_link(&mut self) -> bool {
        let opened = self.open_fragment(&address().1, MAX_INFLATED);
        self.notice = opened.err().map(|error| Notice::error(format!("This link can't be opened: {error}.")));
        self.notice.is_none()
    }

    fn open_fragment(&mut self, fragment: &str, limit: usize) -> Result<(), LinkError> {
        match link::decode(fragment, limit)? {
            // An excerpt has no script, so the editor keeps its own.
            (page, Some(trace)) => {
                let is_whole = !page.source.is_empty();
                self.page = Page { source: std::mem::take(&mut self.page.source), ..page };
                self.show_recorded(trace, is_whole);
            }
            (page, None) => {
                self.page = page;
                self.set_run(None);
                self.start(Side::Main);
            }
        }
        self.update_entry();
        Ok(())
    }

    pub(super) fn show_recorded(&mut self, trace: Trace, is_whole: bool) {
        let run = Run::new(trace, None, is_whole);
        self.page.source = run.script.clone().unwrap_or_else(|| std::mem::take(&mut self.page.source));
        self.console = Console::with_status("A recorded trace, which holds no output".to_owned());
        (self.running, self.prefers_editor) = (None, false);
        self.notice.take_if(|notice| !notice.is_error || address().1.is_empty());
        self.set_run(Some(run));
    }

    pub(super) fn share(&mut self) {
        let function = self.run.as_ref().and_then(|run| run.trace.function(self.page.selection.function?));
        let page = Page { function: function.map(|function| function.name.clone()), ..self.page.clone() };
        let made = match self.run.as_ref().filter(|run| run.is_recorded()) {
            Some(run) if self.page.selection.function.is_some() => link::encode_excerpt(&self.page, &run.trace),
            _ => link::encode(&page, None)
                .map(|it| (it, "the source, the settings, the view and the selection".to_owned())),
        };
        let Some((fragment, includes)) = made else {
            let text =
                format!("This is too much for a link, which has at most {} characters.", number(MAX_LENGTH as u64));
            self.notice = Some(Notice { offers_export: self.run.is_some(), ..Notice::error(text) });
            return;
        };
        let (base, present) = address();
        let url = format!("{base}#{fragment}");
        if fragment != present {
            self.update_entry();
            self.add_entry(&url);
        }
        let copying = browser::copy(&url);
        let is_local = ["//127.0.0.1", "//localhost"].iter().any(|host| base.contains(host));
        let reach = if is_local {
            " Only this machine has this address, but the part from # on works in any explorer."
        } else {
            ""
        };
        self.link.send_future(async move {
            let place = if copying.await { "the address bar and the clipboard" } else { "the address bar" };
            Message::Notify(Some(Notice::news(format!("The link is in {place}. It includes {includes}.{reach}"))))
        });
    }

    pub(super) fn save_trace(&self) {
        self.run
            .iter()
            .for_each(|run| browser::download("howdah-trace.json", "application/json", &run.trace.to_json()));
    }

    pub(super) fn export(&self) {
        let Some(run) = &self.run else { return };
        let page = Page { source: run.script.clone().unwrap_or_default(), ..self.page.clone() };
        let contents = link::encode_export(&page, &run.trace);
        self.link.send_future(async {
            Message::Notify(Some(match crate::export::save(contents).await {
                Ok(()) => Notice::news(
                    "The export holds the whole trace, with its sources, and needs no other file.".to_owned(),
                ),
                Err(problem) => Notice::error(format!("The export failed: {problem}.")),
            }))
        });
    }
}
