//! What the views draw: a run, and what is selected in it.

use std::ops::Deref;
use std::rc::Rc;

use howdah_explorer_model::glossary;
use howdah_explorer_model::link::Settings;
use howdah_explorer_model::program::Program;
use howdah_explorer_model::selection::{Focus, Highlight, Selection};
use howdah_trace::breakdown::Breakdown;
use howdah_trace::findings::{self, Finding};
use howdah_trace::{Function, Id, Trace, Translation};
use serde::{Deserialize, Serialize};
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

/// Where a run's trace came from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// This page ran it, with these settings.
    Editor {
        settings: Settings,
    },
    File,
    /// With the link's fragment.
    Link(String),
    /// The command serves it. A server's may have the time of one topic only.
    Command(Option<u32>),
}

pub struct Run {
    pub trace: Trace,
    pub breakdown: Breakdown,
    pub findings: Vec<Finding>,
    /// The functions with their heat: by their own time, and then by that.
    pub ranking: Vec<(Id, u64)>,
    pub origin: Origin,
    /// What was run, as an editor holds it, unless the trace is only an excerpt.
    pub program: Option<Program>,
}

impl Run {
    pub fn new(trace: Trace, origin: Origin, program: Option<Program>) -> Shared<Self> {
        let breakdown = Breakdown::of(&trace.time);
        let mut ranking: Vec<_> = trace.by_heat().into_iter().map(|(function, heat)| (function.id, heat)).collect();
        let own = |id: &Id| breakdown.functions.get(id).map_or(0.0, |spent| spent.own_ms);
        ranking.sort_by(|a, b| own(&b.0).total_cmp(&own(&a.0)));
        let findings = findings::with_breakdown(&trace, &breakdown);
        Rc::new(Self { trace, breakdown, findings, ranking, origin, program }).into()
    }

    pub fn is_recorded(&self) -> bool {
        !matches!(self.origin, Origin::Editor { .. })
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

    /// A sentence whose terms open the glossary.
    pub fn terms(&self, sentence: &str) -> Html {
        let piece = |(text, term): (&str, Option<&'static str>)| match term {
            None => html! { text },
            Some(_) => html! {
                <button class="term" onclick={self.send.reform(move |_| Message::Define(term))}>{ text }</button>
            },
        };
        glossary::pieces(sentence).into_iter().map(piece).collect()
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
