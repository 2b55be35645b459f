//! A field of text that keeps what is being typed in it, however often the page is drawn meanwhile.

use web_sys::HtmlInputElement;
use yew::prelude::*;

#[derive(PartialEq, Properties)]
pub struct Props {
    pub id: AttrValue,
    /// This is put in only when it changes.
    pub value: AttrValue,
    #[prop_or_default]
    pub is_numeric: bool,
    pub on_change: Callback<String>,
}

#[component]
pub fn Field(props: &Props) -> Html {
    let input = use_node_ref();
    let element = input.clone();
    use_effect_with(props.value.clone(), move |value| {
        element.cast::<HtmlInputElement>().iter().for_each(|input| input.set_value(value));
    });
    let typed = |event: Event| event.target_unchecked_into::<HtmlInputElement>().value().trim().to_owned();
    html! {
        <input
            id={&props.id}
            ref={input}
            spellcheck="false"
            inputmode={props.is_numeric.then_some("numeric")}
            onchange={props.on_change.reform(typed)}
        />
    }
}
