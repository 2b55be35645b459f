//! The parts that several panes and views are made of.

mod camera;
mod drawing;
mod field;
mod graph;
mod listing;

pub use field::Field;
use gloo::file::File;
pub use graph::Graph;
use howdah_trace::words::{method_name, short_name};
pub use listing::Listing;
use web_sys::{Element, HtmlInputElement, HtmlSelectElement};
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

/// It takes one trace, or, if it `takes_php`, any files. Each comes with its name.
pub fn file_button(
    id: &'static str,
    label: &'static str,
    takes_php: bool,
    on_files: Callback<Vec<(String, File)>>,
) -> Html {
    let onchange = on_files.when(|event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        let files = crate::browser::named(&input.files()?);
        // Choosing the same file again is then a change too.
        input.set_value("");
        Some(files).filter(|files| !files.is_empty())
    });
    let accept = (!takes_php).then_some(".json,application/json");
    html! { <label class="button">{ label }<input {id} type="file" {accept} multiple={takes_php} {onchange} /></label> }
}

/// A function's name without its namespace. Where there is too little room, the class gives way before the method.
pub fn name(whole: &str) -> Html {
    let method = method_name(whole);
    let class = short_name(whole).strip_suffix(method).filter(|class| !class.is_empty());
    html! {
        <span class="name" title={whole.to_owned()}>
            if let Some(class) = class { <i>{ class }</i> }
            <i>{ method }</i>
        </span>
    }
}

/// Scrolls to the first element in a pane that matches a selector, unless that is in sight. The page stays still.
pub fn reveal(pane: &Element, selector: &str) {
    let Ok(Some(wanted)) = pane.query_selector(selector) else { return };
    let frame = pane.get_bounding_client_rect();
    let place = wanted.get_bounding_client_rect();
    if place.top() < frame.top() || place.bottom() > frame.bottom() {
        pane.set_scroll_top(pane.scroll_top() + (place.top() - frame.top() - frame.height() / 3.0) as i32);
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
