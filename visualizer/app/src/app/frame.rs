//! The page's frame: its header, and the places of the panes and the views.

use howdah_explorer_model::link::{MAX_TIME_LIMIT, View};
use howdah_explorer_model::selection::Focus;
use howdah_trace::Source;
use yew::prelude::*;

use super::{App, Message, Side};
use crate::examples::EXAMPLES;
use crate::panes::{Bytecode, Editor, Functions, Marks, Output, SettingsMenu};
use crate::scene::Scene;
use crate::views::{self, Compare};
use crate::widgets::{choice, file_button};

const TIME_LIMITS: [u32; 5] = [1, 3, 10, 30, MAX_TIME_LIMIT];

impl App {
    fn sends<E: 'static>(&self, message: impl Fn() -> Message + 'static) -> Callback<E> {
        self.link.callback(move |_| message())
    }

    pub(super) fn frame(&self) -> Html {
        let scene = self.run.clone().map(|run| Scene {
            run,
            selection: self.page.selection,
            highlight: self.highlight.clone(),
            send: self.link.callback(std::convert::identity),
        });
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
                        { views::tabs(self.page.view, &self.link.callback(Message::Show), self.run.as_deref()) }
                        <div id="view" role="tabpanel">{ self.current_view(scene) }</div>
                    </section>
                </main>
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

    fn current_view(&self, scene: Option<Scene>) -> Html {
        match scene {
            Some(scene) if self.page.view == View::Compare => {
                html! { <Compare {scene} rival={self.rival.clone()} changes={self.page.rival.clone()} /> }
            }
            Some(scene) => views::view(self.page.view, scene),
            None if self.running.is_some() => views::empty("Running…"),
            None => views::empty("There is no trace. A script leaves one when it ends or reaches its time limit."),
        }
    }

    fn header(&self) -> Html {
        let current = EXAMPLES.iter().position(|example| example.source == self.page.source);
        let titles = EXAMPLES.iter().map(|example| example.title.to_owned());
        let has_no_run = self.run.is_none();
        html! {
            <header>
                <h1><b>{ "Howdah" }</b><span>{ " region explorer" }</span></h1>
                if self.engine.is_some() {
                    { choice("examples", "Examples", titles, current, self.link.callback(Message::Example)) }
                }
                <div class="actions">
                    { file_button("open", "Open trace…", self.link.callback(|file| Message::Open(Side::Main, file))) }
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

    fn notice(&self) -> Html {
        let Some(notice) = &self.notice else { return Html::default() };
        html! {
            <div
                id="notice"
                class={classes!(notice.is_error.then_some("error"))}
                role={notice.is_error.then_some("alert")}
            >
                <span>{ &notice.text }</span>
                if notice.offers_export {
                    <button id="export-instead" onclick={self.sends(|| Message::Export)}>
                        { "Export HTML instead" }
                    </button>
                }
                <button class="close" aria-label="Dismiss" onclick={self.sends(|| Message::Notify(None))}>
                    { "×" }
                </button>
            </div>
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
                    on_change={self.link.callback(Message::Configure)}
                />
            </div>
        }
    }

    /// The editor, or else the file that the selection is in.
    fn source(&self, scene: Option<&Scene>) -> Html {
        let script = scene.and_then(|scene| scene.run.script_source());
        let selected = scene.and_then(|scene| match scene.selection.focus {
            Some(Focus::Line { source, .. }) => scene.trace().source(source),
            _ => scene.trace().source(scene.shown_function()?.source),
        });
        let other = selected.filter(|selected| script.is_none_or(|script| script.id != selected.id));
        let shown = other.filter(|_| !self.prefers_editor);
        // Once the script is edited, the trace's lines are no longer its lines.
        let is_edited =
            self.run.as_ref().is_some_and(|run| run.script.as_ref().is_some_and(|it| *it != self.page.source));
        let marked = shown.or(script.filter(|_| !is_edited));
        let tab = |name: &str, is_editor: bool| {
            let is_current = (is_editor == shown.is_none()).to_string();
            html! {
                <button aria-pressed={is_current} onclick={self.sends(move || Message::PreferEditor(is_editor))}>
                    { name }
                </button>
            }
        };
        html! {
            <>
                <div class="files">
                    { tab(script.map_or("Editor", Source::file_name), true) }
                    { for other.map(|other| tab(other.file_name(), false)) }
                    if shown.is_some() {
                        <span>{ "read-only" }</span>
                    } else if is_edited {
                        <span>{ "edited since the last run" }</span>
                    }
                </div>
                <Editor
                    text={shown.map_or(&self.page.source, |shown| &shown.text).clone()}
                    skipped_lines={shown.map_or(0, |shown| shown.skipped_lines)}
                    is_read_only={shown.is_some() || self.engine.is_none()}
                    marks={scene.zip(marked).map(|(scene, source)| Marks::new(scene, source)).unwrap_or_default()}
                    on_edit={self.link.callback(Message::Edit)}
                    on_focus={self.link.callback(Message::Focus)}
                />
            </>
        }
    }
}
