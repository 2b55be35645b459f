//! The glossary, which opens at the term that was clicked.

use howdah_explorer_model::glossary;
use web_sys::Element;
use yew::prelude::*;

use crate::widgets::reveal;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub term: &'static str,
    pub on_close: Callback<()>,
}

#[component]
pub fn Glossary(props: &Props) -> Html {
    let list = use_node_ref();
    let element = list.clone();
    use_effect_with(props.term, move |_| element.cast::<Element>().iter().for_each(|list| reveal(list, ".lit")));
    let entry = |(term, meaning): (&str, &str)| {
        // The manual marks code with backticks.
        let piece = |(nth, text): (usize, &str)| {
            if nth % 2 == 0 {
                html! { text }
            } else {
                html! { <code>{ text }</code> }
            }
        };
        html! {
            <div class={classes!((term == props.term).then_some("lit"))}>
                <dt>{ term }</dt>
                <dd>{ for meaning.split('`').enumerate().map(piece) }</dd>
            </div>
        }
    };
    html! {
        <aside id="glossary" role="dialog" aria-label="Glossary">
            <h2>
                { "Glossary" }
                <button class="close" aria-label="Close" onclick={props.on_close.reform(|_| ())}>{ "×" }</button>
            </h2>
            <dl ref={list} tabindex="0">{ for glossary::entries().map(entry) }</dl>
        </aside>
    }
}
