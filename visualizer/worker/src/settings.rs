//! The JIT's settings, as a page gives and shows them.

use howdah_compiler::settings::{Named, Pass, PgoSelector, Selector, Settings};
use wasm_bindgen::prelude::*;

fn names<T: Named>() -> Vec<&'static str> {
    T::ALL.iter().map(|variant| variant.name()).collect()
}

/// JSON for each setting: its `name`, its `default`, its `eager` value, its `help`, and the `choices` if it takes names.
#[wasm_bindgen]
pub fn describe_settings() -> String {
    let described = Settings::default().describe().into_iter().zip(Settings::eager().describe());
    let described = described.map(|(setting, eager)| {
        let choices = match setting.name {
            "selector" => names::<Selector>(),
            "pgo_selector" => names::<PgoSelector>(),
            "disable" => names::<Pass>(),
            _ => Vec::new(),
        };
        let name = format!("jit.{}", setting.name);
        serde_json::json!({
            "name": name,
            "default": setting.value,
            "eager": eager.value,
            "help": setting.help,
            "choices": choices,
        })
    });
    described.collect::<serde_json::Value>().to_string()
}

/// The settings among these that are the JIT's, unless they turn it off.
pub fn of_jit(given: &[(String, String)]) -> Result<Option<Settings>, JsError> {
    let mode = given.iter().rfind(|(name, _)| name == "jit").map_or("on", |(_, mode)| mode);
    let mut settings = match mode {
        "on" | "off" => Settings::default(),
        "eager" => Settings::eager(),
        _ => return Err(JsError::new("jit takes one of on, off, eager")),
    };
    for (name, value) in given {
        name.strip_prefix("jit.").map(|name| settings.set(name, value)).transpose()?;
    }
    Ok((mode != "off").then_some(Settings { sync: true, ..settings }))
}
