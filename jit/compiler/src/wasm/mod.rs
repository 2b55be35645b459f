//! Emitting WebAssembly: one function for each translation, and one module for each batch.
//!
//! A module imports the heap, the table of translations, and the helpers that it uses, all from `env`.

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
mod structured;
mod values;

pub use counters::{Counters, Marks};
use howdah_runtime::heap::layout::FixedAddresses;
use routines::Routine;
use rustc_hash::FxHashMap;
use wasm_encoder::*;

use crate::context::SourceKey;
use crate::ir::{Graph, Helper};
use crate::settings::Named;

const TRANSLATION_TYPE: u32 = 0;
const HELPER_TYPE: u32 = 1;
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
}

/// The engine's numbers for the things that a graph names.
#[derive(Clone, Debug, Default)]
pub struct Links {
    /// Its own slot.
    pub slot: u32,
    /// A word that is set once it has been replaced, so that direct calls go through the slot instead.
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
    /// The routines that have been called, in the order of their indexes.
    routines: std::cell::RefCell<Vec<Routine>>,
}

impl Linkage<'_> {
    /// Every helper is imported, so that a function's index doesn't depend on the code before it.
    fn helper_index(helper: Helper) -> u32 {
        helper as u32
    }

    /// Routines come after the translations. A module has only those that are asked for.
    fn routine_index(&self, routine: Routine) -> u32 {
        let routines = &mut *self.routines.borrow_mut();
        routines.extend((!routines.contains(&routine)).then_some(routine));
        (Helper::ALL.len() + self.translations.len() + routines.iter().take_while(|&&it| it != routine).count()) as u32
    }

    fn function_index(&self, is_wanted: impl Fn(SourceKey) -> bool) -> Option<u32> {
        self.translations.iter().position(|it| is_wanted(it.graph.key)).map(|index| (Helper::ALL.len() + index) as u32)
    }
}

fn types() -> TypeSection {
    let mut types = TypeSection::new();
    types.ty().function(TRANSLATION_PARAMS, RESULTS);
    types.ty().function([ValType::I64; 4], RESULTS);
    types
}

const WASM_PAGE: u64 = 64 << 10;

fn memory_type(pages: u64) -> MemoryType {
    MemoryType { minimum: pages, maximum: None, memory64: false, shared: false, page_size_log2: None }
}

fn table_type(size: u64, maximum: Option<u64>) -> TableType {
    TableType { element_type: RefType::FUNCREF, table64: false, minimum: size, maximum, shared: false }
}

/// The module for a batch. It exports each translation under its index.
pub fn emit_module(translations: &[Translation], target: Target, asserts: bool) -> Vec<u8> {
    emit(&Linkage { target, translations, asserts, keeps_marks: false, routines: Default::default() }).0
}

/// The same module, and which instruction each translation's code is for.
pub fn emit_marked_module(translations: &[Translation], target: Target, asserts: bool) -> (Vec<u8>, Vec<Marks>) {
    emit(&Linkage { target, translations, asserts, keeps_marks: true, routines: Default::default() })
}

fn emit(linkage: &Linkage<'_>) -> (Vec<u8>, Vec<Marks>) {
    let mut imports = ImportSection::new();
    for helper in Helper::ALL {
        imports.import("env", helper.name(), EntityType::Function(HELPER_TYPE));
    }
    // A table of a fixed size needs no bounds check for a constant slot.
    let slots = u64::from(crate::abi::SLOTS);
    imports.import("env", "table", table_type(slots, Some(slots)));
    imports.import("env", "memory", memory_type(0));

    let (mut functions, mut exports, mut code) = (FunctionSection::new(), ExportSection::new(), CodeSection::new());
    let (mut hints, mut names, mut all_marks) = (BranchHints::new(), NameMap::new(), Vec::new());
    Helper::ALL.iter().for_each(|&helper| names.append(Linkage::helper_index(helper), helper.name()));
    for (translation, number) in linkage.translations.iter().zip(0..) {
        let index = Helper::ALL.len() as u32 + number;
        let (body, unlikely, marks) = control::emit_function(translation, linkage);
        all_marks.push(marks);
        functions.function(TRANSLATION_TYPE);
        exports.export(&number.to_string(), ExportKind::Func, index);
        code.function(&body);
        hints.function_hints(
            index,
            unlikely.into_iter().map(|offset| BranchHint { branch_func_offset: offset, branch_hint_value: 0 }),
        );
        names.append(index, &translation.name);
    }
    let mut types = types();
    for routine in (0..).map_while(|index| linkage.routines.borrow().get(index).copied()) {
        let (params, results) = routine.arity();
        functions.function(types.len());
        types.ty().function(vec![ValType::I32; params], vec![ValType::I32; results]);
        code.function(&routine.emit(linkage));
        names.append(linkage.routine_index(routine), routine.name());
    }
    let mut name_section = NameSection::new();
    name_section.functions(&names);
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions).section(&exports);
    module.section(&hints).section(&code).section(&name_section);
    (module.finish(), all_marks)
}

/// The module that a native backend starts with. It defines the `memory` and the `table`, and wraps
/// its one import as the `stub` for empty slots. `enter` calls the slot that is its last parameter.
pub fn emit_root_module(memory_bytes: u64) -> Vec<u8> {
    let mut types = types();
    types.ty().function(TRANSLATION_PARAMS.into_iter().chain([ValType::I32]).collect::<Vec<_>>(), RESULTS);
    let mut imports = ImportSection::new();
    imports.import("env", "stub", EntityType::Function(TRANSLATION_TYPE));
    let mut functions = FunctionSection::new();
    functions.function(TRANSLATION_TYPE).function(HELPER_TYPE + 1);
    let (mut tables, mut memories, slots) = (TableSection::new(), MemorySection::new(), u64::from(crate::abi::SLOTS));
    tables.table(table_type(slots, Some(slots)));
    memories.memory(memory_type(memory_bytes / WASM_PAGE));
    let mut exports = ExportSection::new();
    exports.export("stub", ExportKind::Func, 1).export("enter", ExportKind::Func, 2);
    exports.export("table", ExportKind::Table, 0).export("memory", ExportKind::Memory, 0);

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
        .section(&types)
        .section(&imports)
        .section(&functions)
        .section(&tables)
        .section(&memories)
        .section(&exports)
        .section(&code);
    module.finish()
}
