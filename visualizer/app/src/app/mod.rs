//! The page's state, and what each message does to it.

mod drafts;
mod files;
mod frame;
mod history;
mod listeners;
mod notice;
mod running;
mod served;
mod sharing;
mod source;

use std::rc::Rc;

use gloo::events::EventListener;
use gloo::file::File;
use howdah_explorer_model::link::{Page, Settings, View};
use howdah_explorer_model::selection::{Focus, Highlight, Selection};
use howdah_trace::{Requests, Trace};
use yew::html::Scope;
use yew::prelude::*;

use self::drafts::DraftId;
use self::files::Texts;
use self::history::History;
use self::notice::{Notice, Offer};
use self::running::{Console, Running};
use self::served::{Fetched, Server};
use crate::engine::{Ending, Engine, Setting};
use crate::examples::EXAMPLES;
use crate::scene::{Origin, Run, Shared};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub engine: Option<Engine>,
}

pub struct App {
    link: Scope<Self>,
    engine: Option<Engine>,
    described: Rc<Vec<Setting>>,
    page: Page,
    run: Option<Shared<Run>>,
    /// The other side of the comparison, or why there is none.
    rival: Option<Result<Shared<Run>, String>>,
    running: Option<Running>,
    /// How many runs have started, or traces been asked for. Only what comes of the last is heeded.
    started: u32,
    is_fetching: bool,
    server: Option<Server>,
    /// The draft that the editor's program is, once it has been edited, and whether the browser has refused that.
    draft: Option<DraftId>,
    is_unsaved: bool,
    /// All the drafts, with their titles.
    drafts: Vec<(DraftId, String)>,
    /// The term that the glossary is open at.
    term: Option<&'static str>,
    console: Console,
    highlight: Rc<Highlight>,
    /// Whether to show the editor even though the selection is in another file.
    prefers_editor: bool,
    notice: Option<Notice>,
    history: History,
    _listeners: Vec<EventListener>,
}

/// Which of a comparison's two runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Main,
    Rival,
}

pub enum Message {
    Edit(String),
    OpenFile(String),
    AddFile(String),
    RemoveFile,
    StartFromFile,
    Example(usize),
    Draft(DraftId),
    Configure(Settings),
    ConfigureRival(Settings),
    TimeLimit(u32),
    Described(Vec<Setting>),
    Run,
    Stop,
    Printed(u32, String),
    Ended(u32, Result<Ending, String>),

    Show(View),
    Select(Selection),
    Focus(Focus),
    ShowSelectedFile,
    Define(Option<&'static str>),

    /// Files with their paths: a trace, or PHP for the editor.
    Open(Vec<(String, File)>),
    Read(Result<Texts, String>),
    OpenRival(File),
    Opened(Side, Result<Box<Trace>, String>),
    Poll,
    Listed(Result<Requests, String>),
    /// Asks a server for the trace of one topic, or of all.
    Fetch(Option<u32>),
    Fetched(Fetched),
    Share,
    SaveTrace,
    SaveProfile,
    Export,
    Notify(Option<Notice>),

    Navigated,
    TypingPaused,
}

impl App {
    /// Shows a run, with as much of the selection as it has.
    fn set_run(&mut self, run: Option<Shared<Run>>) {
        (self.run, self.rival) = (run, None);
        self.select(self.page.selection);
    }

    fn select(&mut self, selection: Selection) {
        let trace = self.run.as_ref().map(|run| &run.trace);
        self.page.selection = trace.map_or(selection, |trace| selection.within(trace));
        self.highlight = Rc::new(trace.map(|it| Highlight::new(it, self.page.selection.focus)).unwrap_or_default());
    }

    /// A move to another translation is a step that Back undoes. One within a translation is not.
    fn move_to(&mut self, selection: Selection) {
        let place = |selection: Selection| (selection.function, selection.translation);
        self.change(place(selection) != place(self.page.selection), |app| {
            app.select(selection);
            app.follow_selection();
        });
    }

    /// Puts another program in the editor, and runs it.
    fn replace_page(&mut self, page: Page, draft: Option<DraftId>) {
        self.change(true, |app| {
            (app.page, app.draft, app.notice) = (page, draft, None);
            app.set_run(None);
            app.start(Side::Main);
        });
    }

    fn show(&mut self, view: View) {
        self.change(view != self.page.view, |app| app.page.view = view);
        self.poll();
        let has_nothing = self.run.is_none() && self.running.is_none() && !self.is_fetching;
        if self.server.is_some() && has_nothing && view != View::Requests {
            self.fetch_trace(None, false);
        }
    }
}

impl Component for App {
    type Message = Message;
    type Properties = Props;

    fn create(context: &Context<Self>) -> Self {
        let (link, engine) = (context.link().clone(), context.props().engine.clone());
        if let Some(engine) = engine.clone() {
            link.send_future(async { Message::Described(engine.settings().await) });
        }
        let mut app = Self {
            _listeners: listeners::listen(&link, engine.clone()),
            server: Server::of_page(&link),
            link,
            engine,
            described: Rc::default(),
            page: EXAMPLES[0].page(),
            run: None,
            rival: None,
            running: None,
            started: 0,
            is_fetching: false,
            draft: None,
            is_unsaved: false,
            drafts: if context.props().engine.is_some() { drafts::list() } else { Vec::new() },
            term: None,
            console: Console::default(),
            highlight: Rc::default(),
            prefers_editor: false,
            notice: None,
            history: History::default(),
        };
        app.open_at_start();
        app.compare_if_shown();
        app
    }

    fn update(&mut self, _: &Context<Self>, message: Message) -> bool {
        match message {
            Message::Edit(text) => {
                let path = self.open_path();
                self.change_program(|program| program.write(&path, text));
                self.edited();
            }
            Message::OpenFile(path) => self.change(false, |app| app.open_file(&path)),
            Message::AddFile(path) => self.add_file(&path),
            Message::RemoveFile => self.remove_file(),
            Message::StartFromFile => {
                let path = self.open_path();
                self.change_program(|program| program.start_from(&path));
                self.edited();
            }
            Message::Example(index) => self.replace_page(EXAMPLES[index].page(), None),
            Message::Draft(id) => {
                let Some(program) = drafts::load(id) else { return false };
                let mut page = Page { view: self.page.view, settings: self.page.settings.clone(), ..Page::default() };
                page.set_program(program);
                self.replace_page(page, Some(id));
            }
            Message::Configure(settings) => {
                let runs_again = self.run.as_ref().is_none_or(|run| !run.is_recorded());
                if runs_again {
                    self.leave_edits_to_next_entry();
                }
                self.change(true, |app| {
                    app.page.settings = settings;
                    if runs_again {
                        app.start_afresh();
                    }
                });
            }
            Message::ConfigureRival(settings) => self.change(true, |app| {
                app.running.take_if(|running| running.side == Side::Rival);
                (app.page.rival, app.rival) = (settings, None);
            }),
            Message::TimeLimit(seconds) => self.change(false, |app| app.page.time_limit = seconds),
            Message::Described(settings) => self.described = Rc::new(settings),
            Message::Run if self.engine.is_none() => return false,
            Message::Run => {
                self.leave_edits_to_next_entry();
                self.change(true, Self::start_afresh);
            }
            Message::Stop => self.running.iter().for_each(|running| running.job.stop()),
            Message::Printed(number, text) if number == self.started => self.console.print(&text),
            Message::Ended(number, ending) if number == self.started => self.end(ending),
            Message::Printed(..) | Message::Ended(..) => return false,

            Message::Show(view) => self.show(view),
            Message::Select(selection) => self.move_to(selection),
            Message::Focus(focus) => match &self.run {
                Some(run) => self.move_to(self.page.selection.focused(&run.trace, focus)),
                None => return false,
            },
            Message::ShowSelectedFile => self.prefers_editor = false,
            Message::Define(term) => self.term = term,

            Message::Open(files) => self.link.send_future(files::examine(files, self.engine.is_some())),
            Message::Read(texts) => {
                if let Err(problem) = texts.and_then(|texts| self.take_files(texts)) {
                    self.notice = Some(Notice::error(problem));
                }
            }
            Message::OpenRival(file) => self.link.send_future(async move {
                Message::Opened(Side::Rival, crate::browser::read_trace(file).await.map(Box::new))
            }),
            Message::Opened(_, Err(problem)) => self.notice = Some(Notice::error(problem)),
            Message::Opened(Side::Rival, Ok(trace)) => {
                self.running.take_if(|running| running.side == Side::Rival);
                self.rival = Some(Ok(Run::new(*trace, Origin::File, None)));
            }
            Message::Opened(Side::Main, Ok(trace)) => self.change(true, |app| {
                app.page.selection = Selection::default();
                app.show_recorded(*trace, Origin::File, None);
            }),
            Message::Poll => {
                self.poll();
                return false;
            }
            Message::Listed(requests) => {
                let requests = requests.map(|requests| Rc::new(requests).into());
                self.server.iter_mut().for_each(|server| server.requests = Some(requests.clone()));
            }
            Message::Fetch(topic) => self.fetch_trace(topic, true),
            Message::Fetched(fetched) => self.fetched(fetched),
            Message::Share => self.share(),
            Message::SaveTrace => self.save_trace(),
            Message::SaveProfile => self.save_profile(),
            Message::Export => self.export(),
            Message::Notify(notice) => self.notice = notice,

            Message::Navigated => self.navigate(),
            Message::TypingPaused => self.update_entry(),
        }
        self.compare_if_shown();
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        self.frame()
    }
}
