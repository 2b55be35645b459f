//! The module between Rust and generated code. It also owns the table of translations.
//!
//! Generated code returns a payload and a tag as two results, which Rust can neither give nor take. So
//! on Rust's side the payload is the result and the tag is a word in memory, and this module converts.

use howdah_compiler::abi::SLOTS;
use howdah_compiler::ir::Helper;
use howdah_compiler::settings::Named;
use howdah_engine::helper_function;
use wasm_encoder::ValType::{F64, I32, I64};
use wasm_encoder::*;

const REGISTERS: [ValType; 6] = [I32, I64, I64, I64, F64, F64];
const OPERANDS: [ValType; 4] = [I64; 4];

/// The indexes of its types.
const TRANSLATION: u32 = 0;
const HELPER: u32 = 1;
const RUST_STUB: u32 = 2;
const RUST_HELPER: u32 = 3;
const ENTER: u32 = 4;
const SHORT_HELPER: u32 = 5;

/// A function that passes all of its parameters on, by the code that `rest` adds.
fn forwarding(params: usize, rest: impl FnOnce(&mut InstructionSink<'_>)) -> Function {
    let mut function = Function::new([(1, I32)]);
    let mut body = function.instructions();
    (0..params as u32).for_each(|param| _ = body.local_get(param));
    rest(&mut body);
    body.end();
    function
}

/// It imports Rust's `stub`, `helper` and `memory`. It exports all that a generated module imports, the
/// `stub` for empty slots, and `enter`, which calls the slot that is its last parameter.
pub fn emit(tag_address: u32) -> Vec<u8> {
    let mut types = TypeSection::new();
    types.ty().function(REGISTERS, [I64, I32]);
    types.ty().function(OPERANDS, [I64, I32]);
    types.ty().function(REGISTERS, [I64]);
    types.ty().function([&OPERANDS[..], &[I32]].concat(), [I64]);
    types.ty().function([&REGISTERS[..], &[I32]].concat(), [I64]);
    types.ty().function(OPERANDS.into_iter().take(Helper::CallBuiltin.arity()), [I64, I32]);
    let mut imports = ImportSection::new();
    let memory = MemoryType { minimum: 0, maximum: None, memory64: false, shared: false, page_size_log2: None };
    imports.import("env", "stub", EntityType::Function(RUST_STUB));
    imports.import("env", "helper", EntityType::Function(RUST_HELPER)).import("env", "memory", memory);
    let (mut tables, size) = (TableSection::new(), SLOTS.into());
    let element_type = RefType::FUNCREF;
    tables.table(TableType { element_type, table64: false, minimum: size, maximum: Some(size), shared: false });

    let (mut functions, mut exports, mut code) = (FunctionSection::new(), ExportSection::new(), CodeSection::new());
    exports.export("table", ExportKind::Table, 0).export("memory", ExportKind::Memory, 0);
    let mut define = |name: &str, ty: u32, function: Function| {
        exports.export(name, ExportKind::Func, 2 + functions.len());
        functions.function(ty);
        code.function(&function);
    };
    let tag = MemArg { offset: tag_address.into(), align: 2, memory_index: 0 };
    define("stub", TRANSLATION, forwarding(REGISTERS.len(), |body| _ = body.call(0).i32_const(0).i32_load(tag)));
    for &helper in Helper::ALL {
        let pointer = helper_function(helper) as usize as i32;
        let call = |body: &mut InstructionSink<'_>| {
            for _ in helper.arity()..OPERANDS.len() {
                body.i64_const(0);
            }
            body.i32_const(pointer).call(1).i32_const(0).i32_load(tag);
        };
        let ty = if helper.arity() == OPERANDS.len() { HELPER } else { SHORT_HELPER };
        define(helper.name(), ty, forwarding(helper.arity(), call));
    }
    let enter = forwarding(REGISTERS.len() + 1, |body| {
        let local = REGISTERS.len() as u32 + 1;
        body.call_indirect(0, TRANSLATION).local_set(local).i32_const(0).local_get(local).i32_store(tag);
    });
    define("enter", ENTER, enter);

    let mut module = Module::new();
    module.section(&types).section(&imports).section(&functions).section(&tables).section(&exports).section(&code);
    module.finish()
}
