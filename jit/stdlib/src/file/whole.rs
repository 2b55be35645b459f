//! Reading and writing whole files.

use crate::common::*;

pub fn read_file(vm: &mut Vm, path: Path) -> Result<Option<Vec<u8>>> {
    match vm.host.read_file(&path) {
        Ok(contents) => Ok(Some(contents)),
        Err(error) => {
            let reason = howdah_runtime::host::describe(&error);
            vm.warn(format!("{}({}): Failed to open stream: {reason}", vm.builtin_name(), lossy(&path))).map(|()| None)
        }
    }
}

#[builtin]
fn file_get_contents(vm: &mut Vm, filename: Path) -> Result<Option<Vec<u8>>> {
    read_file(vm, filename)
}
