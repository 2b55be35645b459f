//! A running server's requests, by URL and as they came.

use howdah_trace::words::{duration, number};
use howdah_trace::{Listed, Visit};
use yew::prelude::*;

use super::empty;
use crate::app::Message;
use crate::scene::Shared;

const MAX_URLS: usize = 200;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub requests: Option<Result<Shared<howdah_trace::Requests>, String>>,
    pub send: Callback<Message>,
}

fn mean(listed: &Listed) -> f64 {
    listed.ms / listed.requests.max(1) as f64
}

fn tables(requests: &howdah_trace::Requests, send: &Callback<Message>) -> Html {
    let opens = |topic: u32| send.reform(move |_| Message::Fetch(Some(topic)));
    let mut urls: Vec<&Listed> = requests.urls.iter().filter(|listed| listed.requests > 0).collect();
    urls.sort_by(|a, b| mean(b).total_cmp(&mean(a)));
    let url = |listed: &Listed| {
        html! {
            <tr key={listed.topic} onclick={opens(listed.topic)}>
                <td><button><code>{ &listed.url }</code></button></td>
                <td class="number">{ number(listed.requests) }</td>
                <td class="number">{ duration(mean(listed)) }</td>
                <td class="number">{ duration(listed.slowest_ms) }</td>
            </tr>
        }
    };
    let visit = |visit: &Visit| {
        let listed = requests.urls.iter().find(|listed| listed.topic == visit.topic);
        html! {
            <tr onclick={opens(visit.topic)}>
                <td><button><code>{ listed.map(|listed| listed.url.clone()) }</code></button></td>
                <td class={classes!("number", (visit.status >= 500).then_some("bad"))}>{ visit.status }</td>
                <td class="number">{ duration(visit.ms) }</td>
                <td class="number">{ format!("{} s ago", number(visit.seconds_ago)) }</td>
            </tr>
        }
    };
    let head = |names: [&'static str; 4]| {
        let cell =
            |(nth, name): (usize, &str)| html! { <th class={classes!((nth > 0).then_some("number"))}>{ name }</th> };
        html! { <thead><tr>{ for names.into_iter().enumerate().map(cell) }</tr></thead> }
    };
    html! {
        <div class="scroll requests">
            <table id="urls">
                { head(["URL, slowest first", "Requests", "Mean", "Slowest"]) }
                <tbody>{ for urls.into_iter().take(MAX_URLS).map(url) }</tbody>
            </table>
            <h3>{ "Recent requests" }</h3>
            <table id="recent">
                { head(["URL", "Status", "Time", "Ended"]) }
                <tbody>{ for requests.recent.iter().map(visit) }</tbody>
            </table>
        </div>
    }
}

#[component]
pub fn Requests(Props { requests, send }: &Props) -> Html {
    let body = match requests {
        None => empty("Asking the server…"),
        Some(Err(problem)) => empty(&format!("The server doesn't answer: {problem}.")),
        Some(Ok(requests)) if requests.recent.is_empty() => empty("No request has run PHP yet."),
        Some(Ok(requests)) => tables(requests, send),
    };
    html! {
        <>
            <div class="bar">
                <span>{ "Pick a URL to see where its time goes." }</span>
                <button id="all-requests" onclick={send.reform(|_| Message::Fetch(None))}>{ "All requests" }</button>
            </div>
            { body }
        </>
    }
}
