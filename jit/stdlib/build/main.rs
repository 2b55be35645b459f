//! Indexes everything that `src/` declares, as sorted static tables.
//!
//! So a built-in is declared in one place only, and a run pays nothing for those that it doesn't use.

mod builtin;
mod php;
mod rust;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each entry is a Rust expression, under the name that it is looked up by.
#[derive(Default)]
struct Index {
    functions: BTreeMap<String, String>,
    classes: BTreeMap<String, Class>,
    constants: BTreeMap<String, String>,
    settings: Vec<String>,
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

    fn add_directory(&mut self, directory: &Path) -> io::Result<()> {
        let mut paths = fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        paths.sort();
        for path in paths {
            self.extension = format!("{:?}", extension_of(&path));
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("rs") => rust::index(self, &path, &fs::read_to_string(&path)?),
                Some("php") => php::index(self, &fs::read_to_string(&path)?),
                _ if path.is_dir() => self.add_directory(&path)?,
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
        let (methods, behavior) = (methods.join(", "), behavior.as_deref().unwrap_or("Behavior::PLAIN"));
        format!("BuiltinClass {{ name: {name:?}, source: {source:?}, methods: &[{methods}], behavior: &{behavior} }}")
    }
}

/// The name that PHP has for the extension that a source file is part of.
fn extension_of(path: &Path) -> &str {
    match path.iter().nth(1).and_then(|module| module.to_str()?.split('.').next()).unwrap_or_default() {
        "engine" => "Core",
        "reflection" => "Reflection",
        "spl" => "SPL",
        name @ ("ctype" | "date" | "filter" | "hash" | "json" | "mbstring" | "pcre" | "random" | "session"
        | "tokenizer") => name,
        _ => "standard",
    }
}

fn table(name: &str, entry_type: &str, entries: &BTreeMap<String, String>) -> String {
    let rows: String = entries.iter().map(|(key, entry)| format!("    ({key:?}, {entry}),\n")).collect();
    format!("pub(crate) static {name}: &[(&str, {entry_type})] = &[\n{rows}];\n")
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut index = Index::default();
    index.add_directory(Path::new("src"))?;
    let classes = index.classes.iter().map(|(key, class)| (key.clone(), class.entry(key))).collect();
    let tables = [
        table("FUNCTIONS", "LibraryFunction", &index.functions),
        table("CLASSES", "BuiltinClass", &classes),
        table("FUNCTION_EXTENSIONS", "&str", &index.function_extensions),
        table("CLASS_EXTENSIONS", "&str", &index.class_extensions),
        table("CONSTANT_EXTENSIONS", "&str", &index.constant_extensions),
        table("CONSTANTS", "Constant", &index.constants),
        format!("static SETTINGS: &[(&str, &[Setting])] = &[{}];\n", index.settings.join(", ")),
    ];
    fs::write(PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it")).join("index.rs"), tables.concat())
}
