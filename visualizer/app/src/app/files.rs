//! The editor's files: which is shown, and taking those that are dropped or chosen.

use std::collections::BTreeMap;

use gloo::file::File;
use howdah_explorer_model::link::Page;
use howdah_explorer_model::program::{MAX_BYTES, MAX_FILES, Program, text_of, tidy_path};
use howdah_explorer_model::selection::{Focus, Selection};
use howdah_trace::Source;
use howdah_trace::words::counted;

use super::{App, Message, Notice, Side};
use crate::browser::{read, read_trace};
use crate::examples::EXAMPLES;

/// The texts of some files by their paths, and the paths of those that are no text.
pub struct Texts {
    texts: BTreeMap<String, String>,
    skipped: Vec<String>,
}

fn is_too_much(files: usize, bytes: u64) -> Result<(), String> {
    if files <= MAX_FILES && bytes <= MAX_BYTES as u64 {
        return Ok(());
    }
    Err(format!("That is too much for the editor, which takes {MAX_FILES} files and {} MiB in all.", MAX_BYTES >> 20))
}

/// What to do with some files: a lone one is a trace, unless it is PHP or there is no editor to take it.
pub async fn examine(files: Vec<(String, File)>, has_editor: bool) -> Message {
    if let [(path, file)] = &files[..] {
        let start = read(&file.slice(0, file.size().min(100))).await.unwrap_or_default();
        let is_trace =
            path.to_lowercase().ends_with(".json") || String::from_utf8_lossy(&start).contains("howdah-trace");
        if is_trace || !has_editor {
            return Message::Opened(Side::Main, read_trace(file.clone()).await.map(Box::new));
        }
    }
    Message::Read(read_all(files).await)
}

async fn read_all(files: Vec<(String, File)>) -> Result<Texts, String> {
    is_too_much(files.len(), files.iter().map(|(_, file)| file.size()).sum())?;
    let mut found = Texts { texts: BTreeMap::new(), skipped: Vec::new() };
    for (path, file) in files {
        let bytes = read(&file).await.map_err(|problem| format!("{path} can't be read: {problem}."))?;
        match tidy_path(&path).zip(text_of(&bytes)) {
            Some((path, text)) => _ = found.texts.insert(path, text),
            None => found.skipped.push(path),
        }
    }
    Ok(found)
}

impl App {
    /// The path of the file that the editor has open.
    pub(super) fn open_path(&self) -> String {
        let open = self.page.open_file.clone().filter(|path| self.page.files.contains_key(path));
        open.unwrap_or_else(|| self.page.program().name().to_owned())
    }

    pub(super) fn open_file(&mut self, path: &str) {
        self.page.open_file = Some(path.to_owned()).filter(|path| self.page.files.contains_key(path));
        self.prefers_editor = true;
    }

    /// The editor's path for one of the trace's sources, if it has that file.
    pub(super) fn path_of(&self, source: &Source) -> Option<String> {
        let ran = self.run.as_ref()?.program.as_ref()?;
        let is_script = self.run.as_ref()?.trace.sources.first().is_some_and(|script| script.id == source.id);
        let path = if is_script { ran.name() } else { source.path.strip_prefix('/')? };
        self.page.program().text(path).map(|_| path.to_owned())
    }

    /// The source that the selection is in.
    pub(super) fn selected_source(&self) -> Option<&Source> {
        let trace = &self.run.as_ref()?.trace;
        match self.page.selection.focus {
            Some(Focus::Line { source, .. }) => trace.source(source),
            _ => trace.source(trace.function(self.highlight.function_to_show(self.page.selection.function)?)?.source),
        }
    }

    /// Shows the file that the selection is in: in the editor if that has it, and otherwise as the trace has it.
    pub(super) fn follow_selection(&mut self) {
        match self.selected_source().map(|source| self.path_of(source)) {
            Some(Some(path)) => self.open_file(&path),
            Some(None) => self.prefers_editor = false,
            None => {}
        }
    }

    pub(super) fn change_program(&mut self, change: impl FnOnce(&mut Program)) {
        let mut program = self.page.program();
        change(&mut program);
        self.page.set_program(program);
    }

    pub(super) fn add_file(&mut self, typed: &str) {
        let Some(path) = tidy_path(typed) else {
            self.notice = Some(Notice::error(format!("\"{typed}\" is no name for a file. Try one like lib/cart.php.")));
            return;
        };
        self.change(true, |app| {
            if app.page.program().text(&path).is_none() {
                app.change_program(|program| program.write(&path, "<?php\n".to_owned()));
                app.save_draft();
            }
            app.open_file(&path);
        });
    }

    /// Removes the open file. The draft that has it stays as it is.
    pub(super) fn remove_file(&mut self) {
        let path = self.open_path();
        self.change(true, |app| {
            app.change_program(|program| _ = std::rc::Rc::make_mut(&mut program.files).remove(&path));
            app.draft = None;
            app.save_draft();
        });
    }

    /// Puts files in place of an example or a recorded script, or else beside what has been typed.
    pub(super) fn take_files(&mut self, Texts { texts, skipped }: Texts) -> Result<(), String> {
        let is_untouched = self.page.source.is_empty()
            || self.page.files.is_empty() && EXAMPLES.iter().any(|example| example.source == self.page.source)
            || self.run.as_ref().is_some_and(|run| run.is_recorded()) && self.draft.is_none();
        let left_out = skipped.first().map(|first| {
            format!("Left out for not being UTF-8 text: {}, such as {first}.", counted(skipped.len() as u64, "file"))
        });
        let count = texts.len() as u64;
        let Some(theirs) = Program::of_files(texts.clone()).or_else(|| (!is_untouched).then(Program::default)) else {
            return Err(left_out.unwrap_or_else(|| "That is neither PHP nor a trace.".to_owned()));
        };
        let shown = theirs.name().to_owned();
        let mut program = if is_untouched { theirs } else { self.page.program() };
        texts.into_iter().for_each(|(path, text)| program.write(&path, text));
        is_too_much(program.paths().count(), program.bytes() as u64)?;
        let taken = format!("The editor took {}. Run starts {}.", counted(count, "file"), program.name());
        self.change(true, |app| {
            if is_untouched {
                app.page = Page { view: app.page.view, settings: app.page.settings.clone(), ..Page::default() };
                app.show_nothing();
            }
            app.page.set_program(program);
            app.open_file(&shown);
            app.notice = Some(Notice::news(left_out.map_or(taken.clone(), |left_out| format!("{taken} {left_out}"))));
            // A file of the same name may have been replaced, which the earlier draft still has.
            app.draft = None;
            app.save_draft();
        });
        Ok(())
    }

    pub(super) fn show_nothing(&mut self) {
        (self.running, self.console) = (None, Default::default());
        self.page.selection = Selection::default();
        self.set_run(None);
    }
}
