//! What the views draw: a run, and what is selected in it.

use std::ops::Deref;
use std::rc::Rc;

use howdah_explorer_model::link::Settings;
use howdah_explorer_model::selection::{Focus, Highlight, Selection};
use howdah_trace::findings::{self, Finding};
use howdah_trace::{Function, Id, Source, Trace, Translation};
use yew::prelude::*;

use crate::app::Message;
use crate::widgets::SometimesEmit;

/// Something large that is compared by its address, so that a component can see at once that it is the same.
pub struct Shared<T>(Rc<T>);

impl<T> From<Rc<T>> for Shared<T> {
    fn from(shared: Rc<T>) -> Self {
        Self(shared)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

pub struct Run {
    pub trace: Trace,
    pub findings: Vec<Finding>,
    /// The functions with their heat, hottest first.
    pub ranking: Vec<(Id, u64)>,
    /// The settings that this page ran it with. A trace from anywhere else has none.
    pub settings: Option<Settings>,
    /// The whole script as an editor holds it, unless the trace is only an excerpt.
    pub script: Option<String>,
}

impl Run {
    pub fn new(trace: Trace, settings: Option<Settings>, is_whole: bool) -> Shared<Self> {
        let ranking = trace.by_heat().into_iter().map(|(function, heat)| (function.id, heat)).collect();
        let script = trace.sources.first().filter(|_| is_whole).map(|script| script.text.replace("\r\n", "\n"));
        Rc::new(Self { findings: findings::of(&trace), ranking, trace, settings, script }).into()
    }

    pub fn is_recorded(&self) -> bool {
        self.settings.is_none()
    }

    pub fn script_source(&self) -> Option<&Source> {
        self.trace.sources.first().filter(|_| self.script.is_some())
    }
}

#[derive(Clone, PartialEq, Properties)]
pub struct Scene {
    pub run: Shared<Run>,
    pub selection: Selection,
    pub highlight: Rc<Highlight>,
    pub send: Callback<Message>,
}

impl Scene {
    pub fn trace(&self) -> &Trace {
        &self.run.trace
    }

    pub fn function(&self) -> Option<&Function> {
        self.trace().function(self.selection.function?)
    }

    pub fn translation(&self) -> Option<&Translation> {
        self.trace().translation(self.selection.translation?)
    }

    /// The function whose source and bytecode are shown.
    pub fn shown_function(&self) -> Option<&Function> {
        self.trace().function(self.highlight.function_to_show(self.selection.function)?)
    }

    pub fn on_focus(&self) -> Callback<Focus> {
        self.send.reform(Message::Focus)
    }

    pub fn focuses<E: 'static>(&self, focus: Option<Focus>) -> Callback<E> {
        self.send.when(move |_| focus.map(Message::Focus))
    }

    pub fn selects<E: 'static>(&self, selection: Selection) -> Callback<E> {
        self.send.reform(move |_| Message::Select(selection))
    }
}

/// The class of whatever the selection covers.
pub fn lit(highlight: &Highlight, item: Option<Focus>) -> Option<&'static str> {
    item.is_some_and(|item| highlight.covers(item)).then_some("lit")
}
