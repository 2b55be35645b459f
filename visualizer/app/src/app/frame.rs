//! The page's frame: its header, and the places of the panes and the views.

use howdah_explorer_model::link::{MAX_TIME_LIMIT, View};
use yew::prelude::*;

use super::{App, Message, Side};
use crate::examples::EXAMPLES;
use crate::panes::{Bytecode, Functions, Glossary, Output, SettingsMenu};
use crate::scene::{Origin, Scene};
use crate::views::{self, Compare, Requests};
use crate::widgets::{choice, file_button};

const TIME_LIMITS: [u32; 5] = [1, 3, 10, 30, MAX_TIME_LIMIT];

impl App {
    pub(super) fn sends<E: 'static>(&self, message: impl Fn() -> Message + 'static) -> Callback<E> {
        self.link.callback(move |_| message())
    }

    pub(super) fn frame(&self) -> Html {
        let scene = self.run.clone().map(|run| Scene {
            run,
            selection: self.page.selection,
            highlight: self.highlight.clone(),
            send: self.link.callback(std::convert::identity),
        });
        let on_show = self.link.callback(Message::Show);
        html! {
            <>
                { self.header() }
                <div id="notices" aria-live="polite">{ self.notice() }</div>
                <main>
                    <section class="program" aria-label="The program">
                        { self.controls() }
                        { self.source(scene.as_ref()) }
                        <Output
                            text={self.console.output.clone()}
                            is_cut={self.console.is_cut}
                            is_stale={self.is_output_stale()}
                            status={self.console.status.clone()}
                            state={self.state()}
                        />
                    </section>
                    <section class="outline" aria-label="Functions and bytecode">
                        if let Some(scene) = &scene {
                            <Functions ..scene.clone() />
                            <Bytecode ..scene.clone() />
                        }
                    </section>
                    <section class="views" aria-label="What the JIT did">
                        { views::tabs(self.page.view, &on_show, self.run.as_deref(), self.server.is_some()) }
                        <div id="view" role="tabpanel">{ self.current_view(scene) }</div>
                    </section>
                </main>
                if let Some(term) = self.term {
                    <Glossary {term} on_close={self.sends(|| Message::Define(None))} />
                }
            </>
        }
    }

    fn state(&self) -> &'static str {
        match &self.running {
            Some(running) if running.side == Side::Main => "running",
            _ if self.console.has_failed => "failed",
            _ => "done",
        }
    }

    /// Whether the editor no longer holds the program that printed the output.
    fn is_output_stale(&self) -> bool {
        let ran = self.run.as_ref().filter(|run| !run.is_recorded() && self.state() != "running");
        ran.and_then(|run| run.program.as_ref()).is_some_and(|program| *program != self.page.program())
    }

    fn current_view(&self, scene: Option<Scene>) -> Html {
        if let Some(server) = self.server.as_ref().filter(|_| self.page.view == View::Requests) {
            let send = self.link.callback(std::convert::identity);
            return html! { <Requests requests={server.requests.clone()} {send} /> };
        }
        match scene {
            Some(scene) if self.page.view == View::Compare => {
                html! { <Compare {scene} rival={self.rival.clone()} changes={self.page.rival.clone()} /> }
            }
            Some(scene) => views::view(self.page.view, scene),
            None if self.running.is_some() => views::empty("Running…"),
            None if self.is_fetching => views::empty("Loading the trace…"),
            None => views::empty("There is no trace. Run the script, or open one."),
        }
    }

    fn header(&self) -> Html {
        let current = EXAMPLES.iter().position(|example| example.source == self.page.source);
        let titles = EXAMPLES.iter().map(|example| example.title.to_owned());
        let has_no_run = self.run.is_none();
        let draft_titles = self.drafts.iter().map(|(_, title)| title.clone());
        let draft_ids: Vec<_> = self.drafts.iter().map(|&(id, _)| id).collect();
        let on_draft = self.link.callback(move |nth: usize| Message::Draft(draft_ids[nth]));
        let topic = match self.run.as_ref().map(|run| &run.origin) {
            Some(&Origin::Command(topic)) if self.server.is_some() => Some(topic),
            _ => None,
        };
        html! {
            <header>
                <h1><b>{ "Howdah" }</b><span>{ " region explorer" }</span></h1>
                if self.engine.is_some() {
                    { choice("examples", "Examples", titles, current, self.link.callback(Message::Example)) }
                }
                if !self.drafts.is_empty() {
                    { choice("drafts", "Your scripts", draft_titles, None, on_draft) }
                }
                <div class="actions">
                    if let Some(topic) = topic {
                        <button id="refresh" disabled={self.is_fetching} onclick={self.sends(move || Message::Fetch(topic))}>
                            { "Refresh" }
                        </button>
                    }
                    <button id="show-glossary" onclick={self.sends(|| Message::Define(Some("")))}>{ "Glossary" }</button>
                    { file_button("open", "Open…", true, self.link.callback(Message::Open)) }
                    <button id="save" disabled={has_no_run} onclick={self.sends(|| Message::SaveTrace)}>
                        { "Save trace" }
                    </button>
                    if self.engine.is_some() {
                        <button id="export" disabled={has_no_run} onclick={self.sends(|| Message::Export)}>
                            { "Export HTML" }
                        </button>
                        <button id="share" onclick={self.sends(|| Message::Share)}>{ "Share" }</button>
                    }
                </div>
            </header>
        }
    }

    fn controls(&self) -> Html {
        if self.engine.is_none() {
            return Html::default();
        }
        let limits = TIME_LIMITS.iter().map(|seconds| format!("{seconds} s limit"));
        let limit = TIME_LIMITS.iter().position(|&seconds| seconds >= self.page.time_limit);
        let on_limit = self.link.callback(|nth: usize| Message::TimeLimit(TIME_LIMITS[nth]));
        html! {
            <div class="bar">
                <button id="run" class="primary" title="Ctrl+Enter" onclick={self.sends(|| Message::Run)}>
                    { "Run" }
                </button>
                <button id="stop" disabled={self.running.is_none()} onclick={self.sends(|| Message::Stop)}>
                    { "Stop" }
                </button>
                { choice("time-limit", "Time limit", limits, limit, on_limit) }
                <SettingsMenu
                    described={self.described.clone()}
                    settings={self.page.settings.clone()}
                    problem={self.console.was_refused.then(|| self.console.status.clone())}
                    on_change={self.link.callback(Message::Configure)}
                />
            </div>
        }
    }
}
