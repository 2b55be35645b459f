//! The selectors and the region checker, driven by types that are listed rather than live.

mod checker;
mod tracelet;

use std::rc::Rc;

use howdah_bytecode::{Pc, Rejection, SourceKind, Unit};
use howdah_compiler::Context;
use howdah_compiler::settings::Settings;
use howdah_runtime::heap::Heap;
use howdah_runtime::heap::layout::FixedAddresses;
use howdah_runtime::vm::Reentry;
use howdah_runtime::*;

/// A host, a front end and a library that do nothing.
struct Nothing;

impl Host for Nothing {
    fn write_output(&mut self, _: &[u8]) -> std::io::Result<()> {
        Ok(())
    }

    fn flush_output(&mut self) -> std::io::Result<()> {
        Ok(())
    }

    fn write_error(&mut self, _: &[u8]) {}

    fn monotonic_nanos(&self) -> u64 {
        0
    }
}

impl Hooks for Nothing {
    fn enter(&self, _: &mut Vm, _: u32, _: u32) -> Option<Reentry> {
        None
    }

    fn compile(
        &self,
        _: &mut Vm,
        source: &[u8],
        path: &[u8],
        kind: SourceKind,
    ) -> std::result::Result<Unit, Rejection> {
        howdah_frontend::compile(source, path, kind, &Default::default())
    }

    fn heat(&self, _: &mut Vm, _: &Rc<Func>, _: Heat) -> Result<()> {
        Ok(())
    }

    fn reached(&self, _: &mut Vm, _: &Rc<Func>, _: Pc) -> Option<howdah_runtime::vm::Reentry> {
        None
    }
}

impl Library for Nothing {
    fn function(&self, _: &[u8]) -> Option<LibraryFunction> {
        None
    }

    fn class(&self, _: &[u8]) -> Option<&'static BuiltinClass> {
        None
    }

    fn fixed_constant(&self, _: &[u8]) -> Option<Value> {
        None
    }

    fn constant(&self, _: &mut Vm, _: &[u8]) -> Option<Value> {
        None
    }
}

/// Compiles the one function in `source`, and gives a context for it. No PHP runs.
fn with_function<T>(source: &str, settings: &[(&str, &str)], test: impl FnOnce(Context<'_>, &Func) -> T) -> T {
    let heap = Heap::new(0).unwrap();
    heap.within(|| {
        let mut vm = Vm::new(Box::new(Nothing), Rc::new(Nothing), &Nothing, 1 << 20);
        let unit = vm.compile(source.as_bytes(), b"test", SourceKind::Eval).unwrap();
        let func = vm.add_func(Func::new(unit.unit.functions[0].clone(), None, Body::Bytecode));
        vm.prepare(&func).unwrap();
        let mut chosen = Settings::default();
        settings.iter().for_each(|(name, value)| chosen.set(name, value).unwrap());
        let (profiles, addresses) = (Default::default(), FixedAddresses::of_entered_heap());
        test(
            Context {
                facts: howdah_compiler::Facts::of(&vm),
                settings: &chosen,
                profiles: &profiles,
                addresses,
                sparing_factor: 1,
                is_translated: &|_| false,
            },
            &func,
        )
    })
}
