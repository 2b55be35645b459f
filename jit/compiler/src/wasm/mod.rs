//! Emitting WebAssembly: one function for each translation, and one module for each batch.
//!
//! A module imports the helpers, the table of translations and the heap from `env`, in that order, and then the
//! shared routines from `routines`. With a [`Target::own_memory`], it defines the heap instead.

mod arrays;
mod asserts;
mod calls;
mod control;
mod counters;
mod exits;
mod generators;
mod heap;
mod instructions;
mod native_stack;
mod routines;
mod silence;
mod structured;
mod values;

pub use counters::{Counters, Marks};
use howdah_runtime::heap::layout::FixedAddresses;
use routines::Routine;
use rustc_hash::FxHashMap;
use wasm_encoder::*;

use crate::abi::STUB_SLOT;
use crate::context::SourceKey;
use crate::ir::{Graph, Helper};
use crate::settings::Named;

const TRANSLATION_TYPE: u32 = 0;
const TRANSLATION_PARAMS: [ValType; 6] =
    [ValType::I32, ValType::I64, ValType::I64, ValType::I64, ValType::F64, ValType::F64];
const RESULTS: [ValType; 2] = [ValType::I64, ValType::I32];

/// What differs between hosts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target {
    pub addresses: FixedAddresses,
    /// Whether another thread can raise an interrupt, so that loops must poll with an atomic load.
    pub has_threads: bool,
    /// Where none can, the address of a word that loops and calls count down, to call [`Helper::Tick`] at zero.
    pub countdown: Option<u32>,
    /// The heap's size in bytes, if the backend makes every memory that a module defines the heap. An engine finds
    /// a module's own memory with one load less than an imported one, and each function starts by doing so.
    pub own_memory: Option<u64>,
    /// Whether the table's type says that it holds only translations, so that a call needn't check its callee's.
    pub has_typed_table: bool,
}

/// The engine's numbers for the things that a graph names.
#[derive(Clone, Debug, Default)]
pub struct Links {
    /// Its own slot.
    pub slot: u32,
    /// A word that is set once it has been replaced, so that direct calls and jumps go through the slot instead.
    pub replaced_flag: u32,
    /// By index: the id of each point's site, of each exit with the slot that it goes to, and of each question.
    pub sites: Vec<u32>,
    pub exits: Vec<(u32, u32)>,
    pub questions: Vec<u32>,
    /// The slots of the functions that it calls.
    pub callees: FxHashMap<(howdah_runtime::FuncId, u32), u32>,
    pub counters: Counters,
}

pub struct Translation {
    pub name: String,
    pub graph: Graph,
    pub links: Links,
    /// Whether its size matters more than its speed, so that it calls routines where it could inline.
    pub is_compact: bool,
}

/// What the functions of one module share.
struct Linkage<'a> {
    target: Target,
    translations: &'a [Translation],
    asserts: bool,
    keeps_marks: bool,
}

impl Linkage<'_> {
    /// Every helper is imported, so that a function's index doesn't depend on the code before it.
    fn helper_index(helper: Helper) -> u32 {
        helper as u32
    }

    /// The shared routines come next, then the translations, and then the module's own routine.
    fn routine_index(&self, routine: Routine) -> u32 {
        let passed = if Routine::SHARED.contains(&routine) { 0 } else { self.translations.len() };
        (Helper::ALL.len() + passed) as u32 + routine as u32
    }

    /// Only the routines' own module has bridges. They come last.
    fn bridge_index(helper: Helper) -> u32 {
        let position = routines::BRIDGED.iter().position(|&bridged| bridged == helper);
        (Helper::ALL.len() + Routine::ALL.len() + position.expect("the helper has a bridge")) as u32
    }

    fn translation_index(number: usize) -> u32 {
        (Helper::ALL.len() + Routine::SHARED.len() + number) as u32
    }

    fn function_index(&self, is_wanted: impl Fn(SourceKey) -> bool) -> Option<u32> {
        self.translations.iter().position(|it| is_wanted(it.graph.key)).map(Self::translation_index)
    }

    /// The function that the module will put in a slot, if any.
    fn function_in_slot(&self, slot: u32) -> Option<u32> {
        let number = self.translations.iter().position(|it| it.links.slot == slot && slot != STUB_SLOT);
        number.map(Self::translation_index)
    }
}

/// A module's function types, each once. A translation's is first.
struct Types(Vec<(Vec<ValType>, Vec<ValType>)>);

impl Types {
    fn new() -> Self {
        Self(vec![(TRANSLATION_PARAMS.into(), RESULTS.into())])
    }

    fn index(&mut self, (params, results): (&[ValType], &[ValType])) -> u32 {
        let known = self.0.iter().position(|known| known.0 == params && known.1 == results);
        known.unwrap_or_else(|| {
            self.0.push((params.into(), results.into()));
            self.0.len() - 1
        }) as u32
    }

    fn section(self) -> TypeSection {
        let mut section = TypeSection::new();
        for (params, results) in self.0 {
            section.ty().function(params, results);
        }
        section
    }
}

const WASM_PAGE: u64 = 64 << 10;

fn memory_type(pages: u64) -> MemoryType {
    MemoryType { minimum: pages, maximum: None, memory64: false, shared: false, page_size_log2: None }
}

/// A table of a fixed size needs no bounds check for a constant slot.
fn table_type(is_typed: bool) -> TableType {
    let translation = RefType { nullable: true, heap_type: HeapType::Concrete(TRANSLATION_TYPE) };
    let element_type = if is_typed { translation } else { RefType::FUNCREF };
    let slots = u64::from(crate::abi::SLOTS);
    TableType { element_type, table64: false, minimum: slots, maximum: Some(slots), shared: false }
}

/// The module for a batch. It exports each translation under its index.
pub fn emit_module(translations: &[Translation], target: Target, asserts: bool) -> Vec<u8> {
    emit(&Linkage { target, translations, asserts, keeps_marks: false }).0
}

/// The same module, and which instruction each translation's code is for.
pub fn emit_marked_module(translations: &[Translation], target: Target, asserts: bool) -> (Vec<u8>, Vec<Marks>) {
    emit(&Linkage { target, translations, asserts, keeps_marks: true })
}

/// The module that defines the shared routines, and exports each under its name, in order.
pub fn emit_routines_module(target: Target, asserts: bool) -> Vec<u8> {
    let linkage = Linkage { target, translations: &[], asserts, keeps_marks: false };
    let mut sections = Sections::new(target);
    for &routine in Routine::ALL {
        sections.define(routine, &linkage);
    }
    for helper in routines::BRIDGED {
        sections.functions.function(sections.types.index(routines::BRIDGE_SIGNATURE));
        sections.code.function(&routines::emit_bridge(helper));
        sections.names.append(Linkage::bridge_index(helper), &format!("to_{helper}"));
    }
    for &routine in Routine::SHARED {
        sections.exports.export(routine.name(), ExportKind::Func, linkage.routine_index(routine));
    }
    sections.finish()
}

fn emit(linkage: &Linkage<'_>) -> (Vec<u8>, Vec<Marks>) {
    let mut sections = Sections::new(linkage.target);
    for &routine in Routine::SHARED {
        let ty = sections.types.index(routine.signature());
        sections.imports.import("routines", routine.name(), EntityType::Function(ty));
        sections.names.append(linkage.routine_index(routine), routine.name());
    }
    let mut all_marks = Vec::new();
    for (number, translation) in linkage.translations.iter().enumerate() {
        let index = Linkage::translation_index(number);
        let (body, unlikely, marks) = control::emit_function(translation, linkage);
        all_marks.push(marks);
        sections.functions.function(TRANSLATION_TYPE);
        sections.exports.export(&number.to_string(), ExportKind::Func, index);
        sections.code.function(&body);
        let hints = unlikely.into_iter().map(|offset| BranchHint { branch_func_offset: offset, branch_hint_value: 0 });
        sections.hints.function_hints(index, hints);
        sections.names.append(index, &translation.name);
    }
    sections.define(Routine::Release, linkage);
    (sections.finish(), all_marks)
}

/// A module in the making.
struct Sections {
    types: Types,
    imports: ImportSection,
    functions: FunctionSection,
    memories: MemorySection,
    exports: ExportSection,
    hints: BranchHints,
    code: CodeSection,
    names: NameMap,
}

impl Sections {
    /// Starts with the imports from `env`.
    fn new(target: Target) -> Self {
        let (mut types, mut imports, mut names) = (Types::new(), ImportSection::new(), NameMap::new());
        for &helper in Helper::ALL {
            let ty = types.index((&[ValType::I64; 4][..helper.arity()], &RESULTS));
            imports.import("env", helper.name(), EntityType::Function(ty));
            names.append(Linkage::helper_index(helper), helper.name());
        }
        imports.import("env", "table", table_type(target.has_typed_table));
        let mut memories = MemorySection::new();
        if let Some(bytes) = target.own_memory {
            memories.memory(memory_type(bytes / WASM_PAGE));
        } else {
            imports.import("env", "memory", memory_type(0));
        }
        Self {
            types,
            imports,
            functions: FunctionSection::new(),
            memories,
            exports: ExportSection::new(),
            hints: BranchHints::new(),
            code: CodeSection::new(),
            names,
        }
    }

    fn define(&mut self, routine: Routine, linkage: &Linkage<'_>) {
        self.functions.function(self.types.index(routine.signature()));
        self.code.function(&routine.emit(linkage));
        self.names.append(linkage.routine_index(routine), routine.name());
    }

    fn finish(self) -> Vec<u8> {
        let mut names = NameSection::new();
        names.functions(&self.names);
        let mut module = Module::new();
        module.section(&self.types.section()).section(&self.imports).section(&self.functions);
        if !self.memories.is_empty() {
            module.section(&self.memories);
        }
        module.section(&self.exports).section(&self.hints).section(&self.code).section(&names);
        module.finish()
    }
}

/// The module that a native backend starts with. It defines a typed `table`, and wraps
/// its one import as the `stub` for empty slots. `enter` calls the slot that is its last parameter.
pub fn emit_root_module() -> Vec<u8> {
    let mut types = Types::new();
    let enter_type = types.index((&[&TRANSLATION_PARAMS[..], &[ValType::I32]].concat(), &RESULTS));
    let mut imports = ImportSection::new();
    imports.import("env", "stub", EntityType::Function(TRANSLATION_TYPE));
    let mut functions = FunctionSection::new();
    functions.function(TRANSLATION_TYPE).function(enter_type);
    let mut tables = TableSection::new();
    tables.table(table_type(true));
    let mut exports = ExportSection::new();
    exports.export("stub", ExportKind::Func, 1).export("enter", ExportKind::Func, 2);
    exports.export("table", ExportKind::Table, 0);

    let mut code = CodeSection::new();
    for params in [6, 7] {
        let mut function = Function::new([]);
        let mut body = function.instructions();
        (0..params).for_each(|param| _ = body.local_get(param));
        if params == 6 { body.call(0) } else { body.call_indirect(0, TRANSLATION_TYPE) }.end();
        code.function(&function);
    }
    let mut module = Module::new();
    module
        .section(&types.section())
        .section(&imports)
        .section(&functions)
        .section(&tables)
        .section(&exports)
        .section(&code);
    module.finish()
}
