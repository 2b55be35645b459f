//! What the command serves: a script's trace, or a running server's requests and their traces.

use gloo::timers::callback::Interval;
use gloo::utils::body;
use howdah_explorer_model::link::View;
use howdah_explorer_model::selection::Selection;
use howdah_trace::{Requests, Trace};
use yew::html::Scope;

use super::running::Console;
use super::{App, Message, Notice};
use crate::browser::fetch;
use crate::scene::{Origin, Shared};

const POLL_MILLISECONDS: u32 = 2000;

/// A server that runs under `-S --explore`.
pub(super) struct Server {
    /// Its requests, or why they can't be had.
    pub requests: Option<Result<Shared<Requests>, String>>,
    _polling: Interval,
}

/// A trace that was asked for.
pub struct Fetched {
    number: u32,
    topic: Option<u32>,
    is_step: bool,
    trace: Result<Box<Trace>, String>,
}

impl Server {
    pub fn of_page(link: &Scope<App>) -> Option<Self> {
        body().get_attribute("data-requests")?;
        let poll = link.callback(|()| Message::Poll);
        poll.emit(());
        Some(Self { requests: None, _polling: Interval::new(POLL_MILLISECONDS, move || poll.emit(())) })
    }
}

impl App {
    pub(super) fn poll(&self) {
        let Some(name) = body().get_attribute("data-requests").filter(|_| self.page.view == View::Requests) else {
            return;
        };
        self.link.send_future(async move {
            let json = fetch(&name).await;
            Message::Listed(json.and_then(|json| serde_json::from_slice(&json).map_err(|error| error.to_string())))
        });
    }

    /// Asks for the command's trace. A server's has the time of one topic, or of all.
    pub(super) fn fetch_trace(&mut self, topic: Option<u32>, is_step: bool) {
        let Some(name) = body().get_attribute("data-trace") else { return };
        let name = topic.map_or(name.clone(), |topic| format!("{name}?topic={topic}"));
        self.running = None;
        self.started += 1;
        self.is_fetching = true;
        self.console = Console::with_status("Loading the trace…".to_owned());
        let number = self.started;
        self.link.send_future(async move {
            let trace = fetch(&name).await.and_then(|json| Trace::from_json(&json).map_err(|error| error.to_string()));
            Message::Fetched(Fetched { number, topic, is_step, trace: trace.map(Box::new) })
        });
    }

    pub(super) fn fetched(&mut self, Fetched { number, topic, is_step, trace }: Fetched) {
        self.is_fetching = false;
        if number != self.started {
            return;
        }
        let trace = match trace {
            Ok(trace) => *trace,
            Err(problem) => {
                self.console = Console::default();
                self.notice = Some(Notice::error(format!("The trace can't be opened: {problem}.")));
                return;
            }
        };
        // Each of a server's traces has ids of its own, so a function is found again by its name.
        let selected = self.run.as_ref().and_then(|run| run.trace.function(self.page.selection.function?));
        let name = selected.map(|function| function.name.clone()).or(self.page.function.take());
        let is_refresh = self.page.view != View::Requests;
        let show = |app: &mut Self| {
            if app.server.is_some() {
                let named = trace.functions.iter().find(|function| Some(&function.name) == name.as_ref());
                let named = named.filter(|_| is_refresh).map(|function| Selection::of_function(&trace, function.id));
                app.page.selection = named.unwrap_or_default();
            }
            if is_step && !is_refresh {
                app.page.view = View::Time;
            }
            // What was typed before a reload stays.
            let typed = app.draft.map(|id| (id, app.page.program())).filter(|_| !is_step);
            app.show_recorded(trace, Origin::Command(topic), None);
            if let Some((id, program)) = typed {
                app.page.set_program(program);
                app.draft = Some(id);
            }
        };
        self.change(is_step, show);
    }
}
