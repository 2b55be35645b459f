//! What is always on the page, whatever the view.

mod editor;
mod functions;
mod settings;

pub use editor::{Editor, Marks};
pub use functions::Functions;
use howdah_explorer_model::listing;
pub use settings::SettingsMenu;
use web_sys::Element;
use yew::prelude::*;

use crate::scene::{Scene, Shared};
use crate::widgets::Listing;

#[component]
pub fn Bytecode(scene: &Scene) -> Html {
    let function = scene.shown_function();
    let lines = use_memo((scene.run.clone(), function.map(|function| function.id)), |_| {
        function.map(|function| listing::bytecode(scene.trace(), function)).unwrap_or_default()
    });
    html! {
        <div class="bytecode">
            <h2>{ "Bytecode" }<span>{ function.map_or("", |function| &function.name) }</span></h2>
            <Listing
                id="bytecode"
                lines={Shared::from(lines)}
                highlight={scene.highlight.clone()}
                on_focus={scene.on_focus()}
            />
        </div>
    }
}

#[derive(PartialEq, Properties)]
pub struct OutputProps {
    pub text: AttrValue,
    pub is_cut: bool,
    pub status: AttrValue,
    pub state: &'static str,
}

#[component]
pub fn Output(props: &OutputProps) -> Html {
    let output = use_node_ref();
    let element = output.clone();
    use_effect_with(props.text.clone(), move |_| {
        element.cast::<Element>().iter().for_each(|output| output.set_scroll_top(output.scroll_height()));
    });
    html! {
        <div class="console">
            <h2>
                { if props.is_cut { "End of the output" } else { "Output" } }
                <span id="status" role="status" data-state={props.state}>{ &props.status }</span>
            </h2>
            <pre id="output" ref={output} tabindex="0">{ &props.text }</pre>
        </div>
    }
}
