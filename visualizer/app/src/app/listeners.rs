//! The events that concern the whole page: keys, drops, and moves in the history.

use gloo::events::{EventListener, EventListenerOptions};
use gloo::utils::{document, window};
use wasm_bindgen::JsCast;
use yew::html::Scope;
use yew::prelude::*;

use super::{App, Message};
use crate::browser::named;
use crate::engine::Engine;

/// The browser does nothing more with an event that `handle` takes.
fn on_document(name: &'static str, handle: impl Fn(&Event) -> Option<()> + 'static) -> EventListener {
    EventListener::new_with_options(&document(), name, EventListenerOptions::enable_prevent_default(), move |event| {
        if handle(event).is_some() {
            event.prevent_default();
        }
    })
}

fn press(link: &Scope<App>, key: &KeyboardEvent) -> Option<()> {
    if key.key() == "Escape" {
        link.send_message(Message::Define(None));
    }
    let is_run = key.key() == "Enter" && (key.ctrl_key() || key.meta_key());
    is_run.then(|| link.send_message(Message::Run))
}

fn take_drop(link: &Scope<App>, engine: Option<&Engine>, event: &DragEvent) -> Option<()> {
    let transfer = event.data_transfer()?;
    let files = transfer.files().filter(|files| files.length() > 0)?;
    match engine.map(|engine| engine.dropped(&transfer)) {
        None => link.send_message(Message::Open(named(&files))),
        Some(listing) => {
            link.send_future(async { listing.await.map_or_else(|problem| Message::Read(Err(problem)), Message::Open) })
        }
    }
    Some(())
}

pub(super) fn listen(link: &Scope<App>, engine: Option<Engine>) -> Vec<EventListener> {
    let navigated = link.callback(|()| Message::Navigated);
    let for_keys = link.clone();
    let for_drops = link.clone();
    vec![
        on_document("keydown", move |event| press(&for_keys, event.dyn_ref()?)),
        on_document("dragover", |event| {
            event.dyn_ref::<DragEvent>()?.data_transfer()?.types().includes(&"Files".into(), 0).then_some(())
        }),
        on_document("drop", move |event| take_drop(&for_drops, engine.as_ref(), event.dyn_ref()?)),
        EventListener::new(&window(), "popstate", move |_| navigated.emit(())),
    ]
}
