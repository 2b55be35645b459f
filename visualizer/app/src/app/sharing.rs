//! Opening and making links, traces and exports.

use gloo::utils::body;
use howdah_explorer_model::link::{
    self, Contents, LinkError, MAX_INFLATED, MAX_INFLATED_EXPORT, MAX_LENGTH, Page, View,
};
use howdah_explorer_model::program::Program;
use howdah_explorer_model::{sharing, speedscope};
use howdah_trace::words::{counted, number};
use howdah_trace::{Source, Trace};

use super::history::current_entry;
use super::running::Console;
use super::{App, Message, Notice, Offer, Side, drafts};
use crate::browser::{self, address};
use crate::scene::{Origin, Run};

/// The script of a whole trace, as the editor holds it.
fn script_of(trace: &Trace) -> Option<Program> {
    let script = trace.sources.first().filter(|_| !trace.is_excerpt)?;
    let name = Some(script.file_name().to_owned()).filter(|name| !name.is_empty());
    Some(Program { name, ..Program::of_script(script.text.replace("\r\n", "\n")) })
}

impl App {
    /// Shows the first of these that there is: an export's trace, a link, what was here before a reload, what the
    /// command serves, what was last typed, and an example.
    pub(super) fn open_at_start(&mut self) {
        if let Some(contents) = body().get_attribute("data-export") {
            if let Err(error) = self.open_fragment(&contents, MAX_INFLATED_EXPORT, Origin::File) {
                self.notice = Some(Notice::error(format!("This export can't be opened: {error}.")));
            }
            return;
        }
        if !address().1.is_empty() && self.open_link() {
            return;
        }
        let notice = self.notice.take();
        match current_entry() {
            Some(entry) => self.restore(entry),
            None if self.server.is_some() => self.page = Page { view: View::Requests, ..Page::default() },
            None if body().has_attribute("data-trace") => {
                self.page = Page::default();
                self.fetch_trace(None, false);
            }
            None => {
                // Another tab may still be writing that draft, so an edit here begins a new one.
                if let Some(program) = self.drafts.first().and_then(|&(id, _)| drafts::load(id)) {
                    self.page.set_program(program);
                    self.notice = Some(Notice::news("This is the script that you last typed.".to_owned()));
                }
                self.start(Side::Main);
            }
        }
        self.notice = notice.or(self.notice.take());
    }

    /// Opens the link in the address bar. If that fails, it says why and changes nothing else.
    pub(super) fn open_link(&mut self) -> bool {
        let fragment = address().1;
        let opened = self.open_fragment(&fragment, MAX_INFLATED, Origin::Link(fragment.clone()));
        self.notice = opened.err().map(|error| Notice::error(format!("This link can't be opened: {error}.")));
        self.notice.is_none()
    }

    /// Gives the page the trace of the link that it once came from.
    pub(super) fn reopen_trace_of(&mut self, fragment: String) {
        if let Ok((_, Some(trace))) = link::decode(&fragment, MAX_INFLATED) {
            self.show_run(Run::new(trace, Origin::Link(fragment), None));
        }
    }

    fn open_fragment(&mut self, fragment: &str, limit: usize, origin: Origin) -> Result<(), LinkError> {
        let Contents { page, trace, rival } = link::open(fragment, limit)?;
        match trace {
            // An excerpt has no script, so the editor keeps its own.
            Some(trace) if page.source.is_empty() && page.files.is_empty() => {
                let program = self.page.program();
                self.page = page;
                self.page.set_program(program);
                self.show_run(Run::new(trace, origin, None));
            }
            Some(trace) => {
                let program = page.program();
                self.page = page;
                self.show_recorded(trace, origin, Some(program));
            }
            None => {
                (self.page, self.draft) = (page, None);
                self.set_run(None);
                self.start(Side::Main);
            }
        }
        self.rival = rival.map(|rival| Ok(Run::new(rival, Origin::File, None)));
        self.update_entry();
        Ok(())
    }

    /// Shows a trace. The editor gets `program`, or else the trace's script.
    pub(super) fn show_recorded(&mut self, trace: Trace, origin: Origin, program: Option<Program>) {
        let mut script = script_of(&trace);
        if let Some((script, program)) = script.as_mut().zip(program.as_ref()) {
            (script.name, script.files) = (program.name.clone(), program.files.clone());
        }
        if let Some(program) = program.or(script.clone()) {
            self.page.set_program(program);
            self.draft = None;
        }
        self.show_run(Run::new(trace, origin, script));
    }

    fn show_run(&mut self, run: crate::scene::Shared<Run>) {
        self.console = Console::with_status("A recorded trace, which holds no output".to_owned());
        (self.running, self.prefers_editor) = (None, false);
        self.notice.take_if(|notice| !notice.is_error || address().1.is_empty());
        self.set_run(Some(run));
        self.follow_selection();
    }

    /// A link's fragment, what it includes in words, and all the source that it holds.
    fn make_link(&self) -> Option<(String, String, Vec<Source>)> {
        if let Some(run) = self.run.as_ref().filter(|run| run.is_recorded() && self.page.selection.function.is_some()) {
            let view = if self.page.view == View::Requests { View::Time } else { self.page.view };
            let excerpt = sharing::excerpt(&Page { view, ..self.page.clone() }, &run.trace)?;
            let mut includes = excerpt.includes;
            if self.draft.is_some() {
                includes += ". It leaves out what you typed: run that first to share it";
            }
            return Some((excerpt.fragment, includes, excerpt.sources));
        }
        let function = self.run.as_ref().and_then(|run| run.trace.function(self.page.selection.function?));
        let page = Page { function: function.map(|function| function.name.clone()), ..self.page.clone() };
        let program = page.program();
        let source = |path: &str| Source {
            path: path.to_owned(),
            text: program.text(path).unwrap_or_default().to_owned(),
            ..Source::default()
        };
        let sources: Vec<Source> = program.paths().map(source).collect();
        let files =
            if sources.len() > 1 { format!(" of {}", counted(sources.len() as u64, "file")) } else { "".into() };
        let includes = format!("the source{files}, the settings, the view and the selection");
        Some((link::encode(&page, None)?, includes, sources))
    }

    pub(super) fn share(&mut self) {
        let Some((fragment, mut includes, sources)) = self.make_link() else {
            let text =
                format!("This is too much for a link, which has at most {} characters.", number(MAX_LENGTH as u64));
            self.notice = Some(Notice { offer: self.run.as_ref().map(|_| Offer::Export), ..Notice::error(text) });
            return;
        };
        if matches!(&self.rival, Some(Ok(rival)) if rival.is_recorded()) {
            includes += ". It leaves out Compare's second trace, which Export HTML holds";
        }
        let (base, present) = address();
        if fragment != present {
            self.update_entry();
            self.add_entry(&format!("{base}#{fragment}"));
        }
        let is_local = ["//127.0.0.1", "//localhost"].iter().any(|host| base.contains(host));
        let reach = match is_local {
            _ if self.server.is_some() => {
                " What comes before its # has this server's token, so send only the rest. That works in any explorer."
            }
            true => " Only this machine has this address, but the part from # on works in any explorer.",
            false => "",
        };
        let copying = browser::copy(&format!("{base}#{fragment}"));
        self.link.send_future(async move {
            let place = if copying.await { "the address bar and the clipboard" } else { "the address bar" };
            let notice = Notice::news(format!("The link is in {place}. It includes {includes}.{reach}"));
            Message::Notify(Some(Notice { sources, ..notice }))
        });
    }

    pub(super) fn save_trace(&self) {
        if let Some(run) = &self.run {
            browser::download("howdah-trace.json", "application/json", &run.trace.to_json());
        }
    }

    pub(super) fn save_profile(&self) {
        if let Some(run) = &self.run {
            browser::download("howdah.speedscope.json", "application/json", &speedscope::export(&run.trace));
        }
    }

    pub(super) fn export(&self) {
        let Some(run) = &self.run else { return };
        let view = if self.page.view == View::Requests { View::Time } else { self.page.view };
        let mut page = Page { view, ..self.page.clone() };
        let mut holds = "the whole trace, with its sources".to_owned();
        match &run.program {
            None if self.draft.is_none() => page.set_program(Program::default()),
            Some(ran) if *ran == page.program() => {}
            _ => holds += ", and your edits that haven't run",
        }
        let rival = self.rival.as_ref().and_then(|rival| rival.as_ref().ok());
        if rival.is_some() {
            holds += ", and Compare's second trace";
        }
        let contents = link::encode_export(&page, &run.trace, rival.map(|rival| &rival.trace));
        self.link.send_future(async move {
            Message::Notify(Some(match crate::export::save(contents).await {
                Ok(()) => Notice::news(format!("The export holds {holds}. It needs no other file.")),
                Err(problem) => Notice::error(format!("The export failed: {problem}.")),
            }))
        });
    }
}
