//! The notice under the header, which says what has become of something that was asked for.

use howdah_trace::Source;
use yew::prelude::*;

use super::drafts::DraftId;
use super::{App, Message};

pub struct Notice {
    pub text: String,
    pub is_error: bool,
    pub offer: Option<Offer>,
    /// The source that a link holds.
    pub sources: Vec<Source>,
}

/// What a notice has a button for.
#[derive(Clone, Copy)]
pub enum Offer {
    Export,
    Draft(DraftId),
}

impl Notice {
    pub fn news(text: String) -> Self {
        Self { text, is_error: false, offer: None, sources: Vec::new() }
    }

    pub fn error(text: String) -> Self {
        Self { is_error: true, ..Self::news(text) }
    }
}

/// One of the sources that a link holds.
fn sent(source: &Source) -> Html {
    let lines = source.lines().filter(|(_, text)| !text.trim().is_empty());
    let text: String = lines.map(|(line, text)| format!("{line:>4}  {text}\n")).collect();
    html! { <><b>{ &source.path }</b><pre>{ text }</pre></> }
}

impl App {
    pub(super) fn notice(&self) -> Html {
        let Some(notice) = &self.notice else { return Html::default() };
        html! {
            <div
                id="notice"
                class={classes!(notice.is_error.then_some("error"))}
                role={notice.is_error.then_some("alert")}
            >
                <span>{ &notice.text }</span>
                if let Some(Offer::Export) = notice.offer {
                    <button id="export-instead" onclick={self.sends(|| Message::Export)}>
                        { "Export HTML instead" }
                    </button>
                } else if let Some(Offer::Draft(id)) = notice.offer {
                    <button id="restore" onclick={self.sends(move || Message::Draft(id))}>{ "Bring it back" }</button>
                }
                <button class="close" aria-label="Dismiss" onclick={self.sends(|| Message::Notify(None))}>
                    { "×" }
                </button>
                if !notice.sources.is_empty() {
                    <details id="sent">
                        <summary>{ "See all the source that it holds" }</summary>
                        <div>{ for notice.sources.iter().map(sent) }</div>
                    </details>
                }
            </div>
        }
    }
}
