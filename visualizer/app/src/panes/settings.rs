//! The controls for the JIT's settings. They derive from the engine's own table.

use std::rc::Rc;

use gloo::events::EventListener;
use howdah_explorer_model::link::Settings;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use crate::engine::Setting;
use crate::widgets::{Field, choice};

/// These mean nothing in a browser.
const HIDDEN: [&str; 2] = ["jit.sync", "jit.perf_map"];
/// Its value is a list of the passes that are off.
const PASSES: &str = "jit.disable";

#[derive(PartialEq, Properties)]
pub struct Props {
    pub described: Rc<Vec<Setting>>,
    pub settings: Settings,
    /// Why the script couldn't start with them.
    pub problem: Option<String>,
    pub on_change: Callback<Settings>,
}

impl Props {
    /// What is in force unless it is set, which depends on the mode.
    fn default<'a>(&self, setting: &'a Setting) -> &'a str {
        if self.settings.get("jit").is_some_and(|mode| mode == "eager") { &setting.eager } else { &setting.default }
    }

    fn value<'a>(&'a self, setting: &'a Setting) -> &'a str {
        self.settings.get(&setting.name).map_or(self.default(setting), String::as_str)
    }

    fn sets(&self, setting: &Setting) -> Callback<String> {
        let settings = self.settings.clone();
        let name = setting.name.clone();
        let default = self.default(setting).to_owned();
        self.on_change.reform(move |value: String| {
            let mut settings = settings.clone();
            if value == default {
                settings.remove(&name)
            } else {
                settings.insert(name.clone(), value)
            };
            settings
        })
    }

    fn passes(&self, setting: &Setting) -> Html {
        let off: Vec<&str> = self.value(setting).split(',').collect();
        let pass = |pass: &String| {
            let toggled = setting.choices.iter().filter(|it| off.contains(&it.as_str()) != (*it == pass));
            let toggled = toggled.cloned().collect::<Vec<_>>().join(",");
            let onchange = self.sets(setting).reform(move |_| toggled.clone());
            html! {
                <label><input type="checkbox" checked={!off.contains(&pass.as_str())} {onchange} />{ pass }</label>
            }
        };
        html! { <fieldset><legend>{ "Passes" }</legend>{ for setting.choices.iter().map(pass) }</fieldset> }
    }

    fn control(&self, setting: &Setting) -> Html {
        let (name, value) = (setting.name.trim_start_matches("jit."), self.value(setting));
        let (id, choices) = (format!("set-{name}"), setting.choices.clone());
        let control = if choices.is_empty() {
            html! { <Field id={id.clone()} value={value.to_owned()} is_numeric=true on_change={self.sets(setting)} /> }
        } else {
            let current = choices.iter().position(|choice| choice == value);
            choice(
                &id,
                name,
                choices.clone().into_iter(),
                current,
                self.sets(setting).reform(move |it: usize| choices[it].clone()),
            )
        };
        html! {
            <div class={classes!("setting", (value != self.default(setting)).then_some("changed"))}>
                <label for={id}><code>{ name }</code><small>{ &setting.help }</small></label>
                { control }
            </div>
        }
    }
}

#[component]
pub fn SettingsMenu(props: &Props) -> Html {
    let menu = use_node_ref();
    use_effect_with(menu.clone(), |menu| {
        let menu = menu.clone();
        let closer = EventListener::new(&gloo::utils::document(), "pointerdown", move |event| {
            let is_outside = |menu: &Element| !menu.contains(event.target().as_ref().and_then(JsCast::dyn_ref));
            menu.cast::<Element>().filter(is_outside).iter().for_each(|menu| _ = menu.remove_attribute("open"));
        });
        || drop(closer)
    });
    use_effect_with(menu.clone(), |menu| {
        let menu = menu.clone();
        let closer = EventListener::new(&gloo::utils::document(), "keydown", move |event| {
            let is_escape = event.dyn_ref::<KeyboardEvent>().is_some_and(|key| key.key() == "Escape");
            let Some(menu) = menu.cast::<Element>().filter(|menu| is_escape && menu.has_attribute("open")) else {
                return;
            };
            let _ = menu.remove_attribute("open");
            menu.first_element_child().iter().for_each(|summary| _ = summary.unchecked_ref::<HtmlElement>().focus());
        });
        || drop(closer)
    });
    let mode = Setting {
        name: "jit".to_owned(),
        default: "on".to_owned(),
        eager: "on".to_owned(),
        help: "Eager compiles everything after a few executions.".to_owned(),
        choices: ["on", "off", "eager"].map(str::to_owned).into(),
    };
    let shown = [&mode].into_iter().chain(props.described.iter().filter(|it| !HIDDEN.contains(&&*it.name)));
    let (named, numbers): (Vec<&Setting>, Vec<&Setting>) = shown.partition(|setting| !setting.choices.is_empty());
    let (checks, thresholds): (Vec<&Setting>, Vec<&Setting>) =
        numbers.into_iter().partition(|setting| matches!(&*setting.name, "jit.verify" | "jit.asserts"));
    let control =
        |setting: &Setting| if setting.name == PASSES { props.passes(setting) } else { props.control(setting) };
    html! {
        <details id="settings" ref={menu}>
            <summary class="button">
                { "Settings" }
                if !props.settings.is_empty() { <span class="count">{ props.settings.len() }</span> }
            </summary>
            <div class="menu">
                if let Some(problem) = &props.problem { <p id="setting-problem" role="alert">{ problem }</p> }
                <p>
                    { "A change runs the script again." }
                    <button disabled={props.settings.is_empty()} onclick={props.on_change.reform(|_| Settings::new())}>
                        { "Reset" }
                    </button>
                </p>
                { for named.into_iter().chain(thresholds).chain(checks).map(control) }
            </div>
        </details>
    }
}
