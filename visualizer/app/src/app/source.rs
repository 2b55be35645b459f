//! The pane of source: the tabs of its files, and the editor or a trace's file.

use howdah_trace::Source;
use yew::prelude::*;

use super::{App, Message};
use crate::panes::{Editor, Marks};
use crate::scene::Scene;
use crate::widgets::choice;

/// More files than this are chosen from a list.
const MAX_TABS: usize = 3;

impl App {
    fn file_tabs(&self, open: Option<&str>) -> Html {
        let program = self.page.program();
        let paths: Vec<String> = program.paths().map(str::to_owned).collect();
        if paths.len() > MAX_TABS {
            let current = paths.iter().position(|path| Some(&**path) == open);
            let names = paths.clone().into_iter();
            let on_choose = self.link.callback(move |nth: usize| Message::OpenFile(paths[nth].clone()));
            return choice("file", "Files", names, current, on_choose);
        }
        let tab = |path: String| {
            let is_current = (Some(&*path) == open).to_string();
            let name = path.clone();
            html! {
                <button aria-pressed={is_current} onclick={self.sends(move || Message::OpenFile(path.clone()))}>
                    { name }
                </button>
            }
        };
        paths.into_iter().map(tab).collect()
    }

    fn file_actions(&self, is_shown: bool) -> Html {
        if self.engine.is_none() {
            return Html::default();
        }
        let ask =
            self.link.batch_callback(|_| gloo::dialogs::prompt("The new file's name", None).map(Message::AddFile));
        html! {
            <>
                <button id="add-file" class="action" title="Add a file" aria-label="Add a file" onclick={ask}>{ "+" }</button>
                if is_shown && self.page.open_file.is_some() {
                    <button
                        id="start-here"
                        class="action"
                        title="Make this the file that Run starts"
                        onclick={self.sends(|| Message::StartFromFile)}
                    >
                        { "Start here" }
                    </button>
                    <button id="remove-file" class="action" onclick={self.sends(|| Message::RemoveFile)}>
                        { "Remove" }
                    </button>
                }
            </>
        }
    }

    /// The editor, or else the trace's file that the selection is in.
    pub(super) fn source(&self, scene: Option<&Scene>) -> Html {
        let other: Option<&Source> = self.selected_source().filter(|source| self.path_of(source).is_none());
        let shown = other.filter(|_| !self.prefers_editor);
        let path = self.open_path();
        let program = self.page.program();
        let text = program.text(&path).unwrap_or_default();
        let sources = scene.iter().flat_map(|scene| &scene.trace().sources);
        let name = path.rsplit('/').next().unwrap_or_default();
        let mut candidates = sources.enumerate().filter(|(nth, source)| *nth == 0 || source.file_name() == name);
        let ran = candidates.find_map(|(_, source)| self.path_of(source).filter(|its| *its == path).map(|_| source));
        // Once a file is edited, the trace's lines are no longer its lines.
        let is_edited = ran.is_some_and(|source| source.text.replace("\r\n", "\n") != text);
        let marked = shown.or(ran.filter(|_| !is_edited));
        // Each file has an editor of its own, so that undoing in one never brings back another's text.
        let editor = html! {
            <Editor
                key={shown.map_or(path.clone(), |shown| format!("/{}", shown.id))}
                text={shown.map_or(text, |shown| &shown.text).to_owned()}
                skipped_lines={shown.map_or(0, |shown| shown.skipped_lines)}
                is_read_only={shown.is_some() || self.engine.is_none()}
                marks={scene.zip(marked).map(|(scene, source)| Marks::new(scene, source)).unwrap_or_default()}
                on_edit={self.link.callback(Message::Edit)}
                on_focus={self.link.callback(Message::Focus)}
            />
        };
        html! {
            <>
                <div class="files">
                    { self.file_tabs(Some(&*path).filter(|_| shown.is_none())) }
                    { self.file_actions(shown.is_none()) }
                    if let Some(other) = other {
                        <button
                            aria-pressed={shown.is_some().to_string()}
                            title={other.path.clone()}
                            onclick={self.sends(|| Message::ShowSelectedFile)}
                        >
                            { other.file_name() }
                        </button>
                    }
                    if shown.is_some() {
                        <span>{ "read-only" }</span>
                    } else if is_edited {
                        <span>{ "edited since the last run" }</span>
                    }
                </div>
                <>{ editor }</>
            </>
        }
    }
}
