//! What is always on the page, whatever the view.

mod editor;
mod functions;
mod glossary;
mod marks;
mod settings;
mod typing;

pub use editor::Editor;
pub use functions::Functions;
pub use glossary::Glossary;
use howdah_explorer_model::listing;
pub use marks::Marks;
pub use settings::SettingsMenu;
use web_sys::Element;
use yew::prelude::*;

use crate::scene::{Scene, Shared};
use crate::widgets::{Listing, name};

#[component]
pub fn Bytecode(scene: &Scene) -> Html {
    let function = scene.shown_function();
    let lines = use_memo((scene.run.clone(), function.map(|function| function.id)), |_| {
        function.map(|function| listing::bytecode(scene.trace(), function)).unwrap_or_default()
    });
    html! {
        <div class="bytecode">
            <h2>{ "Bytecode" }{ name(function.map_or("", |function| &function.name)) }</h2>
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
    /// Whether the program has been edited since it printed this.
    pub is_stale: bool,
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
                if props.is_stale { { " before your edits" } }
                <span id="status" role="status" data-state={props.state}>{ &props.status }</span>
            </h2>
            <pre id="output" class={classes!(props.is_stale.then_some("stale"))} ref={output} tabindex="0">{ &props.text }</pre>
        </div>
    }
}
