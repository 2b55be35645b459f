//! The functions by heat, with the selected one's translations.

use howdah_explorer_model::selection::Selection;
use howdah_trace::words::{counted, number};
use howdah_trace::{Function, Translation, total};
use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::scene::Scene;
use crate::views::entry_name;
use crate::widgets::meter;

/// Searching finds the rest.
const MAX_LISTED: usize = 200;

fn translation(scene: &Scene, translation: &Translation, heat: u64) -> Html {
    let is_current = (scene.selection.translation == Some(translation.id)).to_string();
    let tip = format!(
        "{}, by {}: {}, {} and {}",
        translation.tier,
        translation.selector,
        counted(translation.blocks().count() as u64, "block"),
        counted(translation.entries, "run"),
        counted(translation.exit_count(), "exit")
    );
    let selection = Selection::of_translation(translation);
    html! {
        <button class="translation" aria-current={is_current} title={tip} onclick={scene.selects(selection)}>
            <span class="name">
                <b>{ format!("T{}", translation.id) }</b>
                { entry_name(scene.trace(), translation) }
                if translation.tier == "live" { <em>{ "live" }</em> }
                if translation.generation > 0 { <em>{ format!("v{}", u64::from(translation.generation) + 1) }</em> }
            </span>
            { meter(translation.heat() as f64 / heat.max(1) as f64) }
        </button>
    }
}

fn function(scene: &Scene, function: &Function, heat: u64, all_heat: u64) -> Html {
    let (is_current, share) = (scene.selection.function == Some(function.id), heat as f64 / all_heat.max(1) as f64);
    let mut translations: Vec<&Translation> =
        scene.trace().translations_of(function.id).filter(|_| is_current).collect();
    translations.sort_by_cached_key(|translation| std::cmp::Reverse(translation.heat()));
    let tip = format!("{}\n{} instructions ran in its profile and its translations", function.name, number(heat));
    let percent = match share * 100.0 {
        0.0 => "cold".to_owned(),
        ..1.0 => "<1%".to_owned(),
        percent => format!("{percent:.0}%"),
    };
    let (id, run) = (function.id, scene.run.clone());
    let onclick = scene.send.reform(move |_| crate::app::Message::Select(Selection::of_function(&run.trace, id)));
    html! {
        <li>
            <button
                class={classes!("function", (heat == 0).then_some("cold"))}
                aria-current={is_current.to_string()}
                title={tip}
                {onclick}
            >
                <span class="name">{ &function.name }</span>
                <span class="share">{ percent }</span>
                { meter(share) }
            </button>
            { for translations.into_iter().take(MAX_LISTED).map(|it| translation(scene, it, heat)) }
        </li>
    }
}

#[component]
pub fn Functions(scene: &Scene) -> Html {
    let search = use_state(String::new);
    let (wanted, all_heat) = (search.to_lowercase(), total(scene.run.ranking.iter().map(|&(_, heat)| heat)));
    let ranked = scene.run.ranking.iter().filter_map(|&(id, heat)| Some((scene.trace().function(id)?, heat)));
    let found: Vec<_> = ranked.filter(|(function, _)| function.name.to_lowercase().contains(wanted.trim())).collect();
    let oninput = move |event: InputEvent| search.set(event.target_unchecked_into::<HtmlInputElement>().value());
    html! {
        <div class="functions">
            <div class="bar">
                <input
                    id="search"
                    type="search"
                    placeholder="Search functions"
                    aria-label="Search functions"
                    {oninput}
                />
            </div>
            <ul id="functions">
                { for found.iter().take(MAX_LISTED).map(|&(it, heat)| function(scene, it, heat, all_heat)) }
                if found.is_empty() {
                    <li class="more">{ "No function matches." }</li>
                } else if found.len() > MAX_LISTED {
                    <li class="more">
                        { format!("Search to find {} more.", number((found.len() - MAX_LISTED) as u64)) }
                    </li>
                }
            </ul>
        </div>
    }
}
