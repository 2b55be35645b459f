//! What `command.php` needs of the engine. That has the command's options which are PHP programs, such as `-m`.

use howdah_bytecode::SourceKind;

use crate::common::*;

/// Runs code in the global scope.
#[builtin("Howdah\\run_code")]
fn run_code(vm: &mut Vm, code: &[u8], name: &[u8]) -> Result<Value> {
    vm.run_source(code, name, SourceKind::Eval)
}

#[builtin("Howdah\\run_file")]
fn run_file(vm: &mut Vm, path: Path) -> Result<Value> {
    vm.require_in_global_scope(&Str::from(&path[..]))
}

#[builtin("Howdah\\default_of_setting")]
fn default_of_setting(vm: &mut Vm, name: &[u8]) -> Nullable<&'static str> {
    Nullable(vm.ini.entry(name).and_then(|entry| entry.setting.default))
}

/// Whether the output since this was last asked has left no line unfinished.
#[builtin("Howdah\\take_line_start")]
fn take_line_start(vm: &mut Vm) -> bool {
    vm.output.last_byte.take().is_none_or(|byte| byte == b'\n')
}
