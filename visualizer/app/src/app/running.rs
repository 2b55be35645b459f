//! Starting a script, and what is shown as it runs and when it ends.

use howdah_explorer_model::link::{Settings, View};
use howdah_explorer_model::program::Program;
use howdah_explorer_model::selection::Selection;
use howdah_trace::Trace;
use howdah_trace::words::duration;
use yew::Callback;

use super::{App, Message, Side};
use crate::engine::{Ending, Job};
use crate::scene::{Origin, Run, Shared};

/// The most output that is shown, in bytes. Laying out much more would hold up the page.
const MAX_SHOWN: usize = 100_000;

pub(super) struct Running {
    pub job: Job,
    pub side: Side,
    program: Program,
    settings: Settings,
    /// The name of the function to select when it ends. An edit can change any id.
    function: Option<String>,
}

#[derive(Clone, Default)]
pub(super) struct Console {
    pub output: String,
    pub is_cut: bool,
    pub status: String,
    pub has_failed: bool,
    /// Whether the script never started, as when a setting is wrong.
    pub was_refused: bool,
}

impl Console {
    pub fn with_status(status: String) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn print(&mut self, text: &str) {
        self.output += text;
        let excess = self.output.ceil_char_boundary(self.output.len().saturating_sub(MAX_SHOWN));
        self.output.drain(..excess);
        self.is_cut |= excess > 0;
    }
}

/// How a run ended, and whether that was badly.
fn status(ending: &Ending, trace: Option<&Trace>) -> (String, bool) {
    let (status, time) = trace.map_or((0, 0.0), |trace| (trace.outcome.status, trace.outcome.ms));
    match (&*ending.ended_by, &ending.message) {
        (_, Some(message)) => (message.clone(), true),
        ("stop", _) => ("Stopped".to_owned(), false),
        ("time", _) => ("Reached the time limit".to_owned(), true),
        ("memory", _) => ("Ran out of memory".to_owned(), true),
        _ if status != 0 => (format!("Ended with status {status}"), true),
        _ => (format!("Finished in {}", duration(time)), false),
    }
}

impl App {
    pub(super) fn start(&mut self, side: Side) {
        let Some(engine) = &self.engine else { return };
        self.running = None;
        self.started += 1;
        let number = self.started;
        let (program, settings, on_output) = match (side, self.run.as_deref()) {
            // The editor and the settings may have moved on since the run that this is compared with.
            (Side::Rival, Some(Run { origin: Origin::Editor { settings }, program: Some(program), .. })) => {
                let settings = settings.iter().chain(&self.page.rival);
                let settings = settings.map(|(name, value)| (name.clone(), value.clone())).collect();
                (program.clone(), settings, Callback::noop())
            }
            _ => {
                (self.console, self.prefers_editor) = (Console::with_status("Running…".to_owned()), true);
                (
                    self.page.program(),
                    self.page.settings.clone(),
                    self.link.callback(move |it| Message::Printed(number, it)),
                )
            }
        };
        let job = engine.start(&program, &settings, self.page.time_limit, on_output);
        let ending = job.ending();
        self.link.send_future(async move { Message::Ended(number, ending.await) });
        self.running = Some(Running { job, side, program, settings, function: None });
    }

    /// Runs the editor's script, and then returns to the selected function if it is still there.
    pub(super) fn start_afresh(&mut self) {
        let selected = self.run.as_ref().and_then(|run| run.trace.function(self.page.selection.function?));
        let function = selected.map(|function| function.name.clone());
        (self.notice, self.page.function) = (None, None);
        self.start(Side::Main);
        self.running.iter_mut().for_each(|running| running.function = Some(function.clone().unwrap_or_default()));
    }

    pub(super) fn compare_if_shown(&mut self) {
        let can_run = self.running.is_none() && self.run.as_ref().is_some_and(|run| !run.is_recorded());
        if self.page.view == View::Compare && self.rival.is_none() && can_run {
            self.start(Side::Rival);
        }
    }

    pub(super) fn end(&mut self, ending: Result<Ending, String>) {
        let Some(Running { side, program, settings, function, .. }) = self.running.take() else { return };
        let mut trace = ending.as_ref().ok().and_then(|it| Trace::from_json(it.trace.as_ref()?.as_bytes()).ok());
        if ending.as_ref().is_ok_and(|ending| ending.ended_by == "stop") {
            // A part of a run is nothing to compare a whole one with, and to be stopped is no error of the script's.
            trace.take_if(|_| side == Side::Rival);
            trace.iter_mut().for_each(|trace| trace.outcome.error = None);
        }
        let (status, has_failed) =
            ending.as_ref().map_or_else(|it| (it.clone(), true), |it| status(it, trace.as_ref()));
        let run: Option<Shared<Run>> = trace.map(|trace| Run::new(trace, Origin::Editor { settings }, Some(program)));
        if side == Side::Rival {
            self.rival = Some(run.ok_or(status));
            return;
        }
        (self.console.status, self.console.has_failed) = (status, has_failed);
        self.console.was_refused = ending.is_err();
        if let (Some(name), Some(Run { trace, .. })) = (function, run.as_deref()) {
            let same =
                trace.functions.iter().find(|it| it.name == name && trace.translations_of(it.id).next().is_some());
            self.page.selection = same.map(|same| Selection::of_function(trace, same.id)).unwrap_or_default();
        }
        if let (Some(name), Some(Run { trace, .. })) = (self.page.function.take(), run.as_deref()) {
            self.page.selection = self.page.selection.carried_to(trace, &name);
        }
        // A view of code opens on the function that ran most of it, which is the same however long the run took.
        if self.page.selection.function.is_none()
            && !matches!(self.page.view, View::Findings | View::Time)
            && let Some(Run { trace, .. }) = run.as_deref()
            && let Some((hottest, _)) = trace.by_heat().first()
        {
            self.page.selection = Selection::of_function(trace, hottest.id);
        }
        self.set_run(run);
        self.update_entry();
    }
}
