//! Running PHP, through `www/howdah.js`.

use howdah_explorer_model::link::Settings;
use js_sys::{JSON, Promise, Reflect};
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use yew::Callback;

use crate::browser::describe;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone, PartialEq)]
    pub type Engine;

    #[wasm_bindgen(method)]
    fn run(this: &Engine, source: &str, options: &JsValue) -> Handle;

    #[wasm_bindgen(method, js_name = describeSettings)]
    fn describe_settings(this: &Engine) -> Promise;

    #[wasm_bindgen(extends = Promise)]
    #[derive(Clone)]
    type Handle;

    #[wasm_bindgen(method)]
    fn stop(this: &Handle);
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct Setting {
    pub name: String,
    pub default: String,
    pub help: String,
    pub choices: Vec<String>,
}

pub struct Ending {
    pub ended_by: String,
    pub message: Option<String>,
    pub trace: Option<String>,
}

/// A script that is running. Dropping this stops it.
pub struct Job {
    handle: Handle,
    _on_output: Closure<dyn Fn(String)>,
}

impl Engine {
    pub fn start(&self, source: &str, settings: &Settings, time_limit: u32, on_output: Callback<String>) -> Job {
        let options = serde_json::json!({ "settings": settings, "timeLimit": time_limit, "trace": true });
        let options = JSON::parse(&options.to_string()).unwrap_or_default();
        let on_output = Closure::<dyn Fn(String)>::new(move |text| on_output.emit(text));
        let _ = Reflect::set(&options, &"onOutput".into(), on_output.as_ref());
        Job { handle: self.run(source, &options), _on_output: on_output }
    }

    /// Without an engine to describe them there are none, and running says why.
    pub async fn settings(self) -> Vec<Setting> {
        let json = JsFuture::from(self.describe_settings()).await.and_then(|settings| JSON::stringify(&settings));
        json.ok().and_then(|json| serde_json::from_str(&String::from(json)).ok()).unwrap_or_default()
    }
}

impl Job {
    pub fn stop(&self) {
        self.handle.stop();
    }

    /// The error says why the script couldn't start.
    pub fn ending(&self) -> impl Future<Output = Result<Ending, String>> + use<> {
        let result = JsFuture::from(Promise::from(self.handle.clone()));
        async {
            let result = result.await.map_err(describe)?;
            let text = |key: &str| Reflect::get(&result, &key.into()).ok().and_then(|value| value.as_string());
            Ok(Ending { ended_by: text("endedBy").unwrap_or_default(), message: text("message"), trace: text("trace") })
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}
