//! The page's state, and what each message does to it.

mod frame;
mod history;
mod running;
mod sharing;

use std::rc::Rc;

use gloo::events::{EventListener, EventListenerOptions};
use gloo::file::File;
use gloo::utils::{document, window};
use howdah_explorer_model::link::{Page, Settings, View};
use howdah_explorer_model::selection::{Focus, Highlight, Selection};
use howdah_trace::Trace;
use wasm_bindgen::JsCast;
use yew::html::Scope;
use yew::prelude::*;

use self::history::History;
use self::running::{Console, Running};
use crate::engine::{Ending, Engine, Setting};
use crate::examples::EXAMPLES;
use crate::scene::{Run, Shared};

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
    /// How many runs have started. What a worker says is heeded only if it is the last one's.
    started: u32,
    console: Console,
    highlight: Rc<Highlight>,
    /// Whether to show the editor even though the selection is in another file.
    prefers_editor: bool,
    notice: Option<Notice>,
    history: History,
    _listeners: Vec<EventListener>,
}

pub struct Notice {
    text: String,
    is_error: bool,
    offers_export: bool,
}

/// Which of a comparison's two runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Main,
    Rival,
}

pub enum Message {
    Edit(String),
    Example(usize),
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
    PreferEditor(bool),

    Open(Side, File),
    Opened(Side, Result<Box<Trace>, String>),
    /// The trace that `howdah --explore` serves.
    Served(Result<Box<Trace>, String>),
    Share,
    SaveTrace,
    Export,
    Notify(Option<Notice>),

    Navigated,
    TypingPaused,
}

impl Notice {
    fn news(text: String) -> Self {
        Self { text, is_error: false, offers_export: false }
    }

    fn error(text: String) -> Self {
        Self { is_error: true, ..Self::news(text) }
    }
}

fn listen(link: &Scope<App>) -> Vec<EventListener> {
    let on_document = |name: &'static str, handle: fn(&Event) -> Option<Option<Message>>| {
        let (link, options) = (link.clone(), EventListenerOptions::enable_prevent_default());
        EventListener::new_with_options(&document(), name, options, move |event| {
            if let Some(message) = handle(event) {
                event.prevent_default();
                link.send_message_batch(message.into_iter().collect());
            }
        })
    };
    let navigated = link.callback(|()| Message::Navigated);
    vec![
        on_document("keydown", |event| {
            let key = event.dyn_ref::<KeyboardEvent>()?;
            (key.key() == "Enter" && (key.ctrl_key() || key.meta_key())).then_some(Some(Message::Run))
        }),
        on_document("dragover", |event| {
            event.dyn_ref::<DragEvent>()?.data_transfer()?.types().includes(&"Files".into(), 0).then_some(None)
        }),
        on_document("drop", |event| {
            let file = event.dyn_ref::<DragEvent>()?.data_transfer()?.files()?.get(0)?;
            Some(Some(Message::Open(Side::Main, file.into())))
        }),
        EventListener::new(&window(), "popstate", move |_| navigated.emit(())),
    ]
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
        self.change(place(selection) != place(self.page.selection), |app| app.select(selection));
        self.prefers_editor &= matches!(selection.focus, Some(Focus::Line { .. }));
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
            _listeners: listen(&link),
            link,
            engine,
            described: Rc::default(),
            page: EXAMPLES[0].page(),
            run: None,
            rival: None,
            running: None,
            started: 0,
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
            Message::Edit(source) => self.edit(source),
            Message::Example(index) => self.change(true, |app| {
                app.page = EXAMPLES[index].page();
                app.set_run(None);
                app.start(Side::Main);
            }),
            Message::Configure(settings) => self.change(true, |app| {
                app.page.settings = settings;
                if app.run.as_ref().is_none_or(|run| !run.is_recorded()) {
                    app.start_afresh();
                }
            }),
            Message::ConfigureRival(settings) => self.change(true, |app| {
                app.running.take_if(|running| running.side == Side::Rival);
                (app.page.rival, app.rival) = (settings, None);
            }),
            Message::TimeLimit(seconds) => self.change(false, |app| app.page.time_limit = seconds),
            Message::Described(settings) => self.described = Rc::new(settings),
            Message::Run if self.engine.is_none() => return false,
            Message::Run => self.change(true, Self::start_afresh),
            Message::Stop => self.running.iter().for_each(|running| running.job.stop()),
            Message::Printed(number, text) if number == self.started => self.console.print(&text),
            Message::Ended(number, ending) if number == self.started => self.end(ending),
            Message::Printed(..) | Message::Ended(..) => return false,

            Message::Show(view) => self.change(view != self.page.view, |app| app.page.view = view),
            Message::Select(selection) => self.move_to(selection),
            Message::Focus(focus) => match &self.run {
                Some(run) => self.move_to(self.page.selection.focused(&run.trace, focus)),
                None => return false,
            },
            Message::PreferEditor(prefers) => self.prefers_editor = prefers,

            Message::Open(side, file) => self.link.send_future(async move {
                Message::Opened(side, crate::browser::read_trace(file).await.map(Box::new))
            }),
            Message::Opened(_, Err(problem)) | Message::Served(Err(problem)) => {
                self.notice = Some(Notice::error(problem));
            }
            Message::Opened(Side::Rival, Ok(trace)) => {
                self.running.take_if(|running| running.side == Side::Rival);
                self.rival = Some(Ok(Run::new(*trace, None, true)));
            }
            Message::Opened(Side::Main, Ok(trace)) => self.change(true, |app| {
                app.page.selection = Selection::default();
                app.show_recorded(*trace, true);
            }),
            Message::Served(Ok(trace)) => {
                self.show_recorded(*trace, true);
                self.update_entry();
            }
            Message::Share => self.share(),
            Message::SaveTrace => self.save_trace(),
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
