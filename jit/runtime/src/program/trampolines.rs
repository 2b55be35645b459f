//! The functions that stand for methods which only `__call` or `__callStatic` answers.
//!
//! Each has the name that was called, and a program can make up names without end. So now and then those that
//! nothing refers to are found, and later names take their ids. An id stays with one magic method, so code that
//! was compiled for it is still right: only the name differs, and that is read at each call.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{Bytes, Function, FunctionKind, Modifiers, Origin, Param, TypeMask};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Body, Func, FuncId, Vm, heap};

/// The fewest that are made between two sweeps.
const MIN_BETWEEN_SWEEPS: usize = 1000;

#[derive(Default)]
pub(super) struct Trampolines {
    /// By magic method.
    pools: FxHashMap<FuncId, Pool>,
    /// Those whose ids instructions have cached.
    pinned: FxHashSet<FuncId>,
    made_since_sweep: usize,
    /// How much the last sweep had to look at, which the next waits in proportion to.
    swept: usize,
}

#[derive(Default)]
struct Pool {
    by_name: FxHashMap<Bytes, FuncId>,
    spare: Vec<FuncId>,
}

fn declaration(magic: &Func, name: &[u8]) -> Function {
    let Modifiers { is_static, is_abstract, .. } = magic.modifiers;
    let arguments = Param {
        name: "arguments".into(),
        type_decl: Some(TypeMask::MIXED.into()),
        is_variadic: true,
        ..Param::default()
    };
    Function {
        name: name.into(),
        kind: FunctionKind::Method,
        modifiers: Modifiers { is_static, is_abstract, ..Modifiers::default() },
        origin: Origin { attributes: magic.decl.origin.attributes.clone(), ..Origin::default() },
        is_prelude: true,
        params: vec![arguments],
        ..Function::default()
    }
}

impl Vm {
    /// A method with any name, which passes that and its arguments to `__call` or `__callStatic`.
    pub fn trampoline(&mut self, magic: &Func, name: &[u8]) -> Rc<Func> {
        let trampolines = &mut self.program.trampolines;
        if let Some(&known) = trampolines.pools.get(&magic.id).and_then(|pool| pool.by_name.get(name)) {
            return self.func(known).clone();
        }
        // A long name counts for more, so that a few of them can't take much memory.
        trampolines.made_since_sweep += 1 + name.len() / 512;
        if trampolines.made_since_sweep > MIN_BETWEEN_SWEEPS + trampolines.swept / 8 {
            self.sweep_trampolines();
        }
        let func = Func::new(Arc::new(declaration(magic, name)), magic.scope, Body::Trampoline(magic.id));
        let func = match self.program.trampolines.pools.entry(magic.id).or_default().spare.pop() {
            Some(id) => self.program.place_func(id, func),
            None => {
                self.note_code(name.len() * 2);
                self.add_func(func)
            }
        };
        self.program.trampolines.pools.entry(magic.id).or_default().by_name.insert(func.name.clone(), func.id);
        func
    }

    /// Keeps a function's name for good, if it is a trampoline, as an instruction is about to cache its id.
    pub(crate) fn pin_trampoline(&mut self, func: &Func) {
        if matches!(func.body, Body::Trampoline(_)) {
            self.program.trampolines.pinned.insert(func.id);
        }
    }

    /// Whether a trampoline keeps its name for good.
    pub fn is_pinned(&self, trampoline: FuncId) -> bool {
        self.program.trampolines.pinned.contains(&trampoline)
    }

    /// The trampoline for a name, if an instruction that spells that name has used it.
    pub(crate) fn pinned_trampoline(&self, magic: &Func, name: &[u8]) -> Option<&Rc<Func>> {
        let &id = self.program.trampolines.pools.get(&magic.id)?.by_name.get(name)?;
        self.is_pinned(id).then(|| self.func(id))
    }

    /// An id can be held by a call that is being set up, on a stack or in a generator, or by a closure.
    fn sweep_trampolines(&mut self) {
        let mut held = self.program.trampolines.pinned.clone();
        let mut swept = 0;
        self.visit_stacks(|segment| swept += segment.visit_funcs(|id| _ = held.insert(id)) / 16);
        for object in heap::live_objects() {
            held.extend((0..object.slot_count()).filter_map(|index| object.slot(index).peek().as_func()));
            swept += 1;
        }
        let (funcs, trampolines) = (&self.program.funcs, &mut self.program.trampolines);
        let is_unused = |id: FuncId| !held.contains(&id) && Rc::strong_count(&funcs[id.0 as usize]) == 1;
        for pool in trampolines.pools.values_mut() {
            pool.spare.extend(pool.by_name.extract_if(|_, id| is_unused(*id)).map(|(_, id)| id));
        }
        trampolines.made_since_sweep = 0;
        trampolines.swept = swept;
    }
}
