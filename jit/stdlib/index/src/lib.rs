//! Indexes everything that a crate's `src/` declares, as the sorted static tables of a `Catalog`. A crate's build
//! script calls [`run`]. This crate is internal to Howdah and has no stable API.
//!
//! So a built-in is declared in one place only, and a run pays nothing for those that it doesn't use.

#![forbid(unsafe_code)]

mod builtin;
mod php;
mod rust;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each entry is a Rust expression, under the name that it is looked up by.
#[derive(Default)]
struct Index {
    functions: BTreeMap<String, String>,
    classes: BTreeMap<String, Class>,
    constants: BTreeMap<String, String>,
    settings: Vec<String>,
    /// The paths of the constants named `WRAPPERS` and `FILTERS`.
    wrappers: Vec<String>,
    filters: Vec<String>,
    /// The extension that is being read, and that of each function, class and constant.
    extension: String,
    function_extensions: BTreeMap<String, String>,
    class_extensions: BTreeMap<String, String>,
    constant_extensions: BTreeMap<String, String>,
}

#[derive(Default)]
struct Class {
    name: String,
    source: String,
    methods: Vec<String>,
    behavior: Option<String>,
}

impl Index {
    fn add_function(&mut self, name: &str, entry: String) {
        self.function_extensions.insert(name.to_lowercase(), self.extension.clone());
        assert!(self.functions.insert(name.to_lowercase(), entry).is_none(), "{name}() is declared twice");
    }

    fn class(&mut self, name: &str) -> &mut Class {
        self.classes.entry(name.to_lowercase()).or_default()
    }

    fn add_directory(&mut self, directory: &Path, extension_of: ExtensionOf) -> io::Result<()> {
        let mut paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        for path in paths {
            self.extension = format!("{:?}", extension_of(module_of(&path)));
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("rs") => rust::index(self, &path, &fs::read_to_string(&path)?),
                Some("php") => php::index(self, &fs::read_to_string(&path)?),
                _ if path.is_dir() => self.add_directory(&path, extension_of)?,
                _ => {}
            }
        }
        Ok(())
    }
}

impl Class {
    fn entry(&self, key: &str) -> String {
        let Self { name, source, methods, behavior } = self;
        assert!(!source.is_empty(), "no PHP file declares the class {key}");
        let (methods, behavior) =
            (methods.join(", "), behavior.as_deref().unwrap_or("howdah_runtime::class::Behavior::PLAIN"));
        format!(
            "howdah_runtime::BuiltinClass {{ name: {name:?}, source: {source:?}, methods: &[{methods}], behavior: &{behavior} }}"
        )
    }
}

/// Gives the name that PHP has for the extension that a module under `src/` is a part of.
pub type ExtensionOf = fn(&str) -> &str;

fn module_of(path: &Path) -> &str {
    path.iter().nth(1).and_then(|module| module.to_str()?.split('.').next()).unwrap_or_default()
}

fn table(entries: &BTreeMap<String, String>, extensions: &BTreeMap<String, String>) -> String {
    let row = |(key, item): (&String, &String)| {
        format!("    Listed {{ key: {key:?}, extension: {}, item: {item} }},\n", extensions[key])
    };
    format!("&[\n{}]", entries.iter().map(row).collect::<String>())
}

/// Writes `catalog.rs`, an expression for the crate to `include!`.
pub fn run(extension_of: ExtensionOf) -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut index = Index::default();
    index.add_directory(Path::new("src"), extension_of)?;
    let classes = index.classes.iter().map(|(key, class)| (key.clone(), class.entry(key))).collect();
    let extensions: BTreeSet<&str> =
        index.function_extensions.values().chain(index.class_extensions.values()).map(String::as_str).collect();
    let fields = [
        format!("extensions: &[{}]", Vec::from_iter(extensions).join(", ")),
        format!("functions: {}", table(&index.functions, &index.function_extensions)),
        format!("classes: {}", table(&classes, &index.class_extensions)),
        format!("constants: {}", table(&index.constants, &index.constant_extensions)),
        format!("settings: &[{}]", index.settings.join(", ")),
        format!("wrappers: &[{}]", index.wrappers.join(", ")),
        format!("filters: &[{}]", index.filters.join(", ")),
    ];
    let catalog = format!("{{ use crate::registry::*; Catalog {{ {} }} }}", fields.join(",\n"));
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("catalog.rs"), catalog)
}
