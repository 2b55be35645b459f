//! Running PHP, through `www/howdah.js`.

use gloo::file::File;
use howdah_explorer_model::link::Settings;
use howdah_explorer_model::program::{MAX_FILES, Program};
use js_sys::{Array, JSON, Promise, Reflect};
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::DataTransfer;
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

    #[wasm_bindgen(method, js_name = listDropped)]
    fn list_dropped(this: &Engine, transfer: &DataTransfer, limit: usize) -> Promise;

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
    /// Its value in eager mode.
    pub eager: String,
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
    pub fn start(&self, program: &Program, settings: &Settings, time_limit: u32, on_output: Callback<String>) -> Job {
        let options = serde_json::json!({
            "path": program.name(),
            "files": program.files,
            "settings": settings,
            "timeLimit": time_limit,
            "trace": true,
        });
        let options = JSON::parse(&options.to_string()).unwrap_or_default();
        let on_output = Closure::<dyn Fn(String)>::new(move |text| on_output.emit(text));
        let _ = Reflect::set(&options, &"onOutput".into(), on_output.as_ref());
        Job { handle: self.run(&program.source, &options), _on_output: on_output }
    }

    /// The files that have been dropped, each with its path. The listing starts at once, while the drop still counts.
    pub fn dropped(
        &self,
        transfer: &DataTransfer,
    ) -> impl Future<Output = Result<Vec<(String, File)>, String>> + use<> {
        let listing = JsFuture::from(self.list_dropped(transfer, MAX_FILES));
        let pair = |pair: JsValue| {
            let pair: Array = pair.unchecked_into();
            (pair.get(0).as_string().unwrap_or_default(), pair.get(1).unchecked_into::<web_sys::File>().into())
        };
        async move { Ok(listing.await.map_err(describe)?.unchecked_into::<Array>().iter().map(pair).collect()) }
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
        // The first call asks a run to end with its trace, and the second ends it at once.
        self.stop();
        self.stop();
    }
}
