//! What outlives a request: code, linked classes, and what has been learnt about them.
//!
//! Nothing here holds a value of a request's heap. A function or a class has one id for good, so inline caches,
//! profiles and machine code stay valid. Whatever can differ between requests is in a
//! [request slot](crate::heap::RequestSlot), which a program only knows the address of.

mod files;
mod func;
mod names;
mod settled;
mod trail;
mod trampolines;
mod units;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use files::Files;
pub use func::{Body, Code, Func, FuncId};
use howdah_bytecode::{Bytes, Function, HookKind};
pub use names::{Assumption, GlobalSite, Name, NameKind};
pub(crate) use names::{Unqualified, constant_key, is_bound};
use rustc_hash::FxHashMap;
pub(crate) use trail::Trail;
pub use units::LoadedUnit;

use crate::builtin::Entries;
use crate::class::LinkedClasses;
use crate::extensions::Extensions;
use crate::heap::{self, RequestSlot, globals};
use crate::{Class, ClassId, Site, Vm};

pub struct Program {
    funcs: Vec<Rc<Func>>,
    /// The code of those that are built-ins, by the same ids. A call through here waits for one load, not four.
    pub(crate) builtins: Vec<Entries>,
    pub(crate) classes: Vec<Rc<Class>>,
    pub sites: Vec<Site>,
    /// The [`Func::heat`] that a function starts with.
    pub initial_heat: i32,
    pub counts: Counts,
    pub sampler: Option<Box<crate::sampling::Sampler>>,
    /// Each is known once the class has been loaded.
    pub(crate) closure_class: Option<ClassId>,
    pub(crate) generator_class: Option<ClassId>,
    pub(crate) lazy_twins: FxHashMap<ClassId, ClassId>,
    pub(crate) linked: LinkedClasses,
    pub(crate) derived: DerivedFuncs,
    pub(crate) site_cache: crate::interp::MegamorphicCache,
    pub(crate) files: Files,
    pub(crate) trail: Trail,
    /// The functions that the host has added, which each request starts with.
    pub(crate) host_functions: Vec<(Rc<Name>, FuncId)>,
    /// About how many bytes its code takes outside the heap.
    pub(crate) code_bytes: u64,
    /// See [`Vm::global_slot`].
    pub(crate) global_slots: RefCell<FxHashMap<Bytes, RequestSlot>>,
    names: names::Names,
    units: units::Units,
    trampolines: trampolines::Trampolines,
    extensions: Extensions,
}

/// How often the work that a program saves its requests has been done.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// Those that have ended.
    pub requests: u64,
    pub files_compiled: u64,
    pub classes_linked: u64,
}

/// The functions that are made on demand, by what they are made from.
#[derive(Default)]
pub(crate) struct DerivedFuncs {
    /// By declaration and scope. The function keeps its declaration alive, and so its address unique.
    scoped: FxHashMap<(*const Function, Option<ClassId>), Rc<Func>>,
    pub plain_hooks: FxHashMap<(ClassId, Bytes, HookKind), Rc<Func>>,
    /// By file, line and number of arguments. The function keeps the file's path alive, and so its address unique.
    pub attribute_sites: FxHashMap<(*const u8, u32, Option<u32>), Rc<Func>>,
    /// `Closure::__invoke`, by the closure's function.
    pub invokers: FxHashMap<FuncId, Rc<Func>>,
    /// The same, as it is called rather than as Reflection shows it.
    pub invocations: FxHashMap<FuncId, Rc<Func>>,
    /// See [`Vm::sequence`].
    pub sequences: FxHashMap<(ClassId, crate::class::Sequence), Rc<Func>>,
    /// The prelude's generators over an iterator, without keys and with them.
    pub iterator_wrappers: [Option<Rc<Func>>; 2],
}

impl Program {
    pub(crate) fn new() -> Self {
        Self {
            funcs: Vec::new(),
            builtins: Vec::new(),
            classes: Vec::new(),
            sites: Vec::new(),
            initial_heat: i32::MAX,
            counts: Counts::default(),
            sampler: None,
            closure_class: None,
            generator_class: None,
            lazy_twins: FxHashMap::default(),
            linked: LinkedClasses::default(),
            derived: DerivedFuncs::default(),
            site_cache: Default::default(),
            files: Files::default(),
            trail: Trail::default(),
            host_functions: Vec::new(),
            code_bytes: 0,
            global_slots: Default::default(),
            names: Default::default(),
            units: Default::default(),
            trampolines: Default::default(),
            extensions: Extensions::default(),
        }
    }

    pub(crate) fn add_func(&mut self, func: Func) -> Rc<Func> {
        self.place_func(FuncId(self.funcs.len() as u32), func)
    }

    /// Gives a function an id: the next, or one that nothing refers to any more.
    fn place_func(&mut self, id: FuncId, mut func: Func) -> Rc<Func> {
        func.id = id;
        if let Some(sampler) = &mut self.sampler {
            crate::sampling::wrap_builtin(sampler, &mut func);
        }
        if matches!(func.body, Body::Bytecode) && !func.is_transient {
            func.heat.set(self.initial_heat);
        }
        globals().add_function(id, func.by_ref);
        let func = Rc::new(func);
        match self.funcs.get_mut(id.0 as usize) {
            Some(old) => *old = func.clone(),
            None => {
                self.builtins.push(match func.body {
                    Body::Builtin(builtin) => Entries { call: Some(builtin.call), frameless: builtin.frameless },
                    _ => Entries::default(),
                });
                self.funcs.push(func.clone());
            }
        }
        func
    }

    /// Every class that has been linked, by id.
    pub fn classes(&self) -> &[Rc<Class>] {
        &self.classes
    }

    /// About how much memory it takes, machine code aside.
    pub fn bytes(&self) -> u64 {
        self.code_bytes + heap::lasting_bytes()
    }

    /// State that a part of the library keeps from one request to the next. It must hold no PHP value.
    pub fn extension<T: Default + 'static>(&mut self) -> &mut T {
        self.extensions.get()
    }

    /// Lets go of what belongs to the request that is ending.
    pub(crate) fn end_request(&mut self) {
        self.counts.requests += 1;
        self.trail.age(self.counts.requests);
        self.free_transient_code();
    }
}

impl Vm {
    pub fn add_func(&mut self, func: Func) -> Rc<Func> {
        self.program.add_func(func)
    }

    #[inline(always)]
    pub fn func(&self, id: FuncId) -> &Rc<Func> {
        &self.program.funcs[id.0 as usize]
    }

    /// The function for a declaration in one scope, if it has been needed there.
    pub fn known_func_of(&self, decl: &Arc<Function>, scope: Option<ClassId>) -> Option<&Rc<Func>> {
        self.program.derived.scoped.get(&(Arc::as_ptr(decl), scope))
    }

    /// The function for a declaration in one scope. It is the same in every request.
    pub fn func_of(&mut self, decl: &Arc<Function>, scope: Option<ClassId>) -> Rc<Func> {
        if let Some(func) = self.known_func_of(decl, scope) {
            return func.clone();
        }
        let func = self.add_func(Func::new(decl.clone(), scope, Body::Bytecode));
        self.program.derived.scoped.insert((Arc::as_ptr(decl), scope), func.clone());
        func
    }
}
