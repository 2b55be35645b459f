//! The parts that several panes and views are made of.

mod camera;
mod drawing;
mod graph;
mod listing;

pub use graph::Graph;
pub use listing::Listing;
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

#[derive(PartialEq, Properties)]
struct ChoiceProps {
    id: AttrValue,
    label: AttrValue,
    options: Vec<String>,
    current: Option<usize>,
    on_choose: Callback<usize>,
}

/// The label is the first option, which shows while none of the others is current.
#[component]
fn Choice(props: &ChoiceProps) -> Html {
    let (select, index) = (use_node_ref(), props.current.map_or(0, |current| current as i32 + 1));
    // Once a person has chosen an option, a browser no longer heeds the attribute that says which is selected.
    let element = select.clone();
    use_effect(move || element.cast::<HtmlSelectElement>().into_iter().for_each(|it| it.set_selected_index(index)));
    let onchange = props.on_choose.when(|event: Event| {
        usize::try_from(event.target_unchecked_into::<HtmlSelectElement>().selected_index() - 1).ok()
    });
    html! {
        <select id={&props.id} ref={select} aria-label={&props.label} {onchange}>
            <option disabled=true>{ &props.label }</option>
            { for props.options.iter().map(|option| html! { <option>{ option }</option> }) }
        </select>
    }
}

pub fn choice(
    id: &str,
    label: &str,
    options: impl Iterator<Item = String>,
    current: Option<usize>,
    on_choose: Callback<usize>,
) -> Html {
    html! {
        <Choice
            id={id.to_owned()}
            label={label.to_owned()}
            options={options.collect::<Vec<_>>()}
            {current}
            {on_choose}
        />
    }
}

pub fn file_button(id: &'static str, label: &'static str, on_file: Callback<gloo::file::File>) -> Html {
    let onchange = on_file.when(|event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let file = input.files()?.get(0)?;
        // Choosing the same file again is then a change too.
        input.set_value("");
        Some(file.into())
    });
    html! {
        <label class="button">{ label }<input {id} type="file" accept=".json,application/json" {onchange} /></label>
    }
}

/// A bar that shows a share from 0 to 1.
pub fn meter(share: f64) -> Html {
    html! { <span class="meter"><span style={format!("width: {:.1}%", share.clamp(0.0, 1.0) * 100.0)} /></span> }
}

pub trait SometimesEmit<T> {
    /// Like `reform`, for events that don't always have something to send.
    fn when<E: 'static>(&self, convert: impl Fn(E) -> Option<T> + 'static) -> Callback<E>;
}

impl<T: 'static> SometimesEmit<T> for Callback<T> {
    fn when<E: 'static>(&self, convert: impl Fn(E) -> Option<T> + 'static) -> Callback<E> {
        let filtered = self.filter_reform(convert);
        Callback::from(move |event| _ = filtered.emit(event))
    }
}
