//! The functions by time, with the selected one's translations.

use howdah_explorer_model::selection::Selection;
use howdah_trace::words::{counted, duration, number, percent};
use howdah_trace::{Function, Translation, total};
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use crate::scene::Scene;
use crate::views::entry_name;
use crate::widgets::{meter, name, reveal};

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

/// What the list is ranked by.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Own,
    Total,
}

/// A function's figures, the share that its bar shows, and what they mean.
fn figures(scene: &Scene, function: &Function, heat: u64, all_heat: u64) -> (Vec<String>, f64, String) {
    let breakdown = &scene.run.breakdown;
    if breakdown.ms == 0.0 {
        let share = heat as f64 / all_heat.max(1) as f64;
        let tip = format!("{} instructions ran in its profile and its translations", number(heat));
        return (vec![if heat == 0 { "cold".to_owned() } else { percent(share) }], share, tip);
    }
    if scene.trace().is_built_in(function) {
        return (vec!["·".to_owned()], 0.0, "A built-in, whose time counts towards the lines that call it".to_owned());
    }
    let (own, total) = breakdown.functions.get(&function.id).map_or((0.0, 0.0), |it| (it.own_ms, it.total_ms));
    let tip = format!("{} of its own, and {} with the functions that it calls", duration(own), duration(total));
    ([own, total].map(|ms| percent(breakdown.share(ms))).into(), breakdown.share(own), tip)
}

fn function(scene: &Scene, function: &Function, heat: u64, all_heat: u64) -> Html {
    let is_current = scene.selection.function == Some(function.id);
    let mut translations: Vec<&Translation> =
        scene.trace().translations_of(function.id).filter(|_| is_current).collect();
    translations.sort_by_cached_key(|translation| std::cmp::Reverse(translation.heat()));
    let (figures, share, tip) = figures(scene, function, heat, all_heat);
    let is_cold = heat == 0 && !scene.run.breakdown.functions.contains_key(&function.id);
    let (id, run) = (function.id, scene.run.clone());
    let onclick = scene.send.reform(move |_| crate::app::Message::Select(Selection::of_function(&run.trace, id)));
    html! {
        <li>
            <button
                class={classes!("function", is_cold.then_some("cold"))}
                aria-current={is_current.to_string()}
                style={format!("--share: {:.1}%", 100.0 * share)}
                title={format!("{}\n{tip}", function.name)}
                {onclick}
            >
                { name(&function.name) }
                { for figures.into_iter().map(|figure| html! { <span class="share">{ figure }</span> }) }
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
    let mut found: Vec<_> =
        ranked.filter(|(function, _)| function.name.to_lowercase().contains(wanted.trim())).collect();
    let order = use_state(|| Order::Own);
    if *order == Order::Total {
        let total = |function: &Function| scene.run.breakdown.functions.get(&function.id).map_or(0.0, |it| it.total_ms);
        found.sort_by(|a, b| total(b.0).total_cmp(&total(a.0)));
    }
    // The selected function is listed however low it ranks.
    let selected = found.iter().skip(MAX_LISTED).find(|(function, _)| Some(function.id) == scene.selection.function);
    let list = use_node_ref();
    let element = list.clone();
    use_effect_with(scene.selection.function, move |_| {
        element.cast::<Element>().iter().for_each(|list| reveal(list, ".function[aria-current=true]"));
    });
    let ranks = |id: &'static str, label: &'static str, by: Order| {
        let order = order.clone();
        html! { <button {id} aria-pressed={(*order == by).to_string()} onclick={move |_| order.set(by)}>{ label }</button> }
    };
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
            <div class="ranks">
                if scene.run.breakdown.ms > 0.0 {
                    <span>{ "Time" }</span>{ ranks("by-own", "Own", Order::Own) }{ ranks("by-total", "Total", Order::Total) }
                } else {
                    <span>{ "By instructions, as no time was sampled" }</span>
                }
            </div>
            <ul id="functions" ref={list}>
                { for found.iter().take(MAX_LISTED).chain(selected).map(|&(it, heat)| function(scene, it, heat, all_heat)) }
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
