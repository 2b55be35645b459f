//! Howdah's engine: the runtime, the front end, the library and the JIT, put together.
//!
//! This crate is internal to Howdah and has no stable API.

use std::rc::Rc;

use howdah_bytecode::{Diagnostic, Pc, SourceKind, Unit};
use howdah_runtime::heap::Heap;
use howdah_runtime::{Entered, Func, Heat, Hooks, Host, Vm};

/// One PHP process's worth of state.
pub struct Engine {
    vm: Option<Vm>,
    heap: Heap,
}

struct Tiers {
    frontend: howdah_frontend::Options,
    dump_bytecode: bool,
}

impl Hooks for Tiers {
    fn compile(&self, _: &Vm, source: &[u8], path: &[u8], kind: SourceKind) -> Result<Unit, Diagnostic> {
        let unit = howdah_frontend::compile(source, path, kind, &self.frontend)?;
        if self.dump_bytecode && kind != SourceKind::Prelude {
            eprint!("{unit}");
        }
        Ok(unit)
    }

    fn heat(&self, _: &mut Vm, _: &Rc<Func>, _: Heat) {}

    fn reached(&self, _: &mut Vm, _: &Rc<Func>, _: Pc) -> Entered {
        Entered::No
    }
}

impl Engine {
    pub fn new(host: Box<dyn Host>, native_stack: usize, dump_bytecode: bool) -> std::io::Result<Self> {
        let heap = Heap::new()?;
        let entry = heap.enter();
        let hooks = Rc::new(Tiers { frontend: Default::default(), dump_bytecode });
        let mut vm = Vm::new(host, hooks, &howdah_stdlib::LIBRARY, native_stack);
        vm.set_ini(b"memory_limit", b"128M");
        drop(entry);
        Ok(Self { vm: Some(vm), heap })
    }

    /// Enters the engine's heap, and works with its VM.
    pub fn with_vm<T>(&mut self, action: impl FnOnce(&mut Vm) -> T) -> T {
        let _entry = self.heap.enter();
        action(self.vm.as_mut().expect("the VM lasts until the engine is dropped"))
    }

    /// Runs a script with its arguments, the first of which is its name. Returns the exit status.
    pub fn run(&mut self, source: &[u8], path: &[u8], kind: SourceKind, args: &[Vec<u8>]) -> i32 {
        self.with_vm(|vm| {
            howdah_stdlib::start(vm, args);
            vm.run_script(source, path, kind)
        })
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let _entry = self.heap.enter();
        self.vm = None;
    }
}
