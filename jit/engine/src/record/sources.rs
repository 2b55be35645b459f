//! The sources that a recorded run has compiled, and which function came from which.

use std::sync::Arc;

use howdah_bytecode::{ClassDecl, Function, SourceKind, Unit, Use};
use howdah_trace::{Id, Source};
use rustc_hash::FxHashMap;

/// Past this much text, sources are no longer kept.
const MAX_BYTES: usize = 2 * howdah_trace::MAX_WRITTEN_BYTES;

pub(crate) struct Sources {
    /// The host's clock when recording began.
    pub(super) started: u64,
    pub(super) all: Vec<Source>,
    /// The script's own functions, with their names. A trace has them even if the JIT never heard of them.
    pub(super) of_script: Vec<(String, Arc<Function>)>,
    /// Holding each declaration keeps its address unique. Paths won't do, as `eval` repeats them.
    by_decl: FxHashMap<*const Function, (Id, Arc<Function>)>,
    bytes: usize,
    pub(super) missed: u64,
}

impl Sources {
    pub(super) fn new(started: u64) -> Self {
        Self { started, all: Vec::new(), of_script: Vec::new(), by_decl: FxHashMap::default(), bytes: 0, missed: 0 }
    }

    /// Notes a source, and what it compiled to if it did.
    pub fn add(&mut self, text: &[u8], path: &[u8], kind: SourceKind, unit: Option<&Unit>) {
        if self.bytes + text.len() + path.len() > MAX_BYTES {
            self.missed += 1;
            return;
        }
        self.bytes += text.len() + path.len();
        let (id, is_built_in) = (self.all.len() as Id + 1, kind == SourceKind::Prelude);
        let is_script = !is_built_in && self.all.iter().all(|source| source.is_built_in);
        let [path, text] = [path, text].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        self.all.push(Source { id, path, is_built_in, skipped_lines: 0, text });

        let functions = unit.map(declared).unwrap_or_default();
        self.by_decl.extend(functions.iter().map(|(_, decl)| (Arc::as_ptr(decl), (id, decl.clone()))));
        if is_script {
            self.of_script = functions;
        }
    }

    /// The first that isn't built in.
    pub(super) fn script(&self) -> Option<Id> {
        self.all.iter().find(|source| !source.is_built_in).map(|script| script.id)
    }

    pub(super) fn id_of(&self, decl: &Arc<Function>) -> Id {
        self.by_decl.get(&Arc::as_ptr(decl)).map_or(0, |(id, _)| *id)
    }
}

/// All of a unit's functions that have code, each with its class's name as a prefix.
fn declared(unit: &Unit) -> Vec<(String, Arc<Function>)> {
    let methods = |class: &ClassDecl| {
        let prefix = if class.is_anonymous { "class@anonymous::".to_owned() } else { format!("{}::", class.name) };
        let hooks = class.properties.iter().flat_map(|property| property.get_hook.iter().chain(&property.set_hook));
        class.methods.iter().chain(hooks).map(|method| (prefix.clone(), method.clone())).collect::<Vec<_>>()
    };
    let mut found: Vec<_> =
        [&unit.main].into_iter().chain(&unit.functions).map(|it| (String::new(), it.clone())).collect();
    found.extend(unit.classes.iter().flat_map(|class| methods(class)));
    let mut next = 0;
    while let Some((_, decl)) = found.get(next).cloned() {
        next += 1;
        for op in &decl.code {
            op.uses(|used| match used {
                Use::Function(nested) => found.push((String::new(), nested)),
                Use::Class(class) => found.extend(methods(&class)),
                _ => {}
            });
        }
    }
    found.retain(|(_, decl)| !decl.code.is_empty());
    found
}
