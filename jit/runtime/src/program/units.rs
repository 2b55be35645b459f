//! Compiled source, which is kept by what it was compiled from.
//!
//! Most code is kept for good. But a program can make new source without end, by `eval` or by rewriting a file,
//! and such source seldom declares anything. It is then **transient**: it runs in the interpreter, from the
//! request's heap, and is freed when it returns. It becomes lasting if it comes again.

use std::cell::{Cell as Field, OnceCell};
use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{Bytes, ClassDecl, ClassRef, Op, SourceKind, Unit};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Name, NameKind, Program};
use crate::heap::{Cell, fingerprint};
use crate::{Body, ClassId, Func, FuncId, Result, Vm};

/// How much transient code is remembered in case it comes again, in bytes as [`Vm::code_size`] counts them.
const RECENT_BYTES: u64 = 4 << 20;

/// Source with a loop may run for long, and is kept so that it can be compiled. But only so many units for one path.
const MAX_KEPT_FOR_LOOPS: u32 = 100;

/// A unit that is ready to run.
pub struct LoadedUnit {
    pub unit: Rc<Unit>,
    /// The functions that it declares before it runs, with their names.
    pub(crate) functions: Vec<(Rc<Name>, Rc<Func>)>,
    /// Once they have been declared, their names' cells and their ids, which is all that a later request need touch.
    pub(crate) bindings: OnceCell<Box<[(Cell, FuncId)]>>,
    /// These two repeat what `unit` says. A unit runs once in a request, so each line of memory that it reads is a miss.
    pub(crate) has_diagnostics: bool,
    pub(crate) classes: SmallVec<[Arc<ClassDecl>; 1]>,
    /// The request that it last ran in.
    last_run: Field<Option<u64>>,
    /// Its top-level code as it runs outside any class, once it has.
    main: OnceCell<Rc<Func>>,
    is_transient: bool,
}

/// All that decides what the front end makes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    path: Bytes,
    kind: SourceKind,
    source: [u64; 2],
    options: [bool; 2],
}

#[derive(Default)]
pub(super) struct Units {
    lasting: FxHashMap<Key, Rc<LoadedUnit>>,
    /// How many of those have each path.
    paths: FxHashMap<Bytes, u32>,
    /// How many bytes of those have been superseded by later source for their paths.
    superseded_bytes: u64,
    /// The transient source that has been seen lately, and its code unless the program `is_churning`.
    recent: FxHashMap<Key, Option<Rc<Unit>>>,
    recent_bytes: u64,
    /// Whether `recent` has ever overflowed. Most source then comes only once, and freeing its code at once lets
    /// the next use the same memory while that is still in the processor's cache.
    is_churning: bool,
    /// The ids of transient functions, and those of them that have returned.
    transient: Vec<FuncId>,
    spent: Vec<FuncId>,
}

/// Whether nothing can refer to a unit's code once it has returned.
fn may_be_transient(unit: &Unit) -> bool {
    let stays = |op: &Op| {
        matches!(
            op,
            Op::MakeClosure { .. }
                | Op::DeclareFunction { .. }
                | Op::DeclareClass { .. }
                | Op::New { class: ClassRef::Anonymous(_) }
        )
    };
    unit.functions.is_empty()
        && unit.classes.is_empty()
        && unit.main.statics.is_empty()
        && !unit.main.code.iter().any(stays)
}

impl Vm {
    /// The unit for some source, which is compiled unless it has been before. This raises no diagnostics.
    pub(crate) fn unit_for(&mut self, source: &[u8], path: &[u8], kind: SourceKind) -> Result<Rc<LoadedUnit>> {
        let options = [self.ini.int("zend.assertions") >= 0, self.ini.flag("short_open_tag")];
        let key = Key { path: path.into(), kind, source: fingerprint(source), options };
        if let Some(loaded) = self.program.units.lasting.get(&key) {
            return Ok(loaded.clone());
        }
        let size = Self::code_size(source);
        if kind != SourceKind::Script {
            self.check_room_for_code(size)?;
        }
        let seen = self.program.units.recent.remove(&key);
        if let Some(Some(unit)) = seen {
            return Ok(self.keep_unit(key, unit, size));
        }
        let unit = Rc::new(self.run_front_end(source, path, kind)?);
        self.program.counts.files_compiled += 1;
        let units = &mut self.program.units;
        let kept = units.paths.get(&key.path).copied().unwrap_or(0);
        let is_made_at_run_time = kind == SourceKind::Eval || kept > 0;
        let may_get_hot = kept < MAX_KEPT_FOR_LOOPS && unit.main.code.iter().any(|op| matches!(op, Op::LoopHead));
        if !is_made_at_run_time || seen.is_some() || may_get_hot || !may_be_transient(&unit) {
            return Ok(self.keep_unit(key, unit, size));
        }
        if units.recent_bytes > RECENT_BYTES {
            units.recent.clear();
            units.recent_bytes = 0;
            units.is_churning = true;
        }
        units.recent_bytes += size;
        units.recent.insert(key, (!units.is_churning).then(|| unit.clone()));
        Ok(Rc::new(LoadedUnit::new(unit, Vec::new(), true)))
    }

    fn keep_unit(&mut self, key: Key, unit: Rc<Unit>, size: u64) -> Rc<LoadedUnit> {
        let mut functions = Vec::new();
        for decl in &unit.functions {
            let mut func = Func::new(decl.clone(), None, Body::Bytecode);
            func.is_hoisted = true;
            functions.push((self.name(NameKind::Function, &decl.name), self.add_func(func)));
        }
        let loaded = Rc::new(LoadedUnit::new(unit, functions, false));
        let units = &mut self.program.units;
        let kept = units.paths.entry(key.path.clone()).or_default();
        *kept += 1;
        if *kept > 1 {
            units.superseded_bytes += size;
        }
        units.lasting.insert(key, loaded.clone());
        self.program.code_bytes += size;
        loaded
    }

    /// The function for a unit's top-level code, ready to start as if it had never run.
    pub(crate) fn main_of(&mut self, loaded: &LoadedUnit, scope: Option<ClassId>) -> Rc<Func> {
        if !loaded.is_transient {
            let main = match scope {
                None => loaded.main.get_or_init(|| self.func_of(&loaded.unit.main, None)).clone(),
                Some(_) => self.func_of(&loaded.unit.main, scope),
            };
            let request = Some(self.program.counts.requests);
            if loaded.last_run.replace(request) == request {
                main.start_afresh();
            }
            return main;
        }
        let mut main = Func::new(loaded.unit.main.clone(), scope, Body::Bytecode);
        main.is_transient = true;
        match self.program.units.spent.pop() {
            Some(id) => self.program.place_func(id, main),
            None => {
                let main = self.add_func(main);
                self.program.units.transient.push(main.id);
                main
            }
        }
    }
}

impl LoadedUnit {
    fn new(unit: Rc<Unit>, functions: Vec<(Rc<Name>, Rc<Func>)>, is_transient: bool) -> Self {
        Self {
            functions,
            bindings: OnceCell::new(),
            has_diagnostics: !unit.diagnostics.is_empty(),
            classes: unit.classes.iter().cloned().collect(),
            last_run: Field::new(None),
            main: OnceCell::new(),
            is_transient,
            unit,
        }
    }

    pub(crate) fn is_transient(&self) -> bool {
        self.is_transient
    }
}

impl Program {
    /// About how many of [`Self::bytes`] are code whose source has since been changed.
    pub fn superseded_bytes(&self) -> u64 {
        self.units.superseded_bytes
    }

    /// Lets the next transient function take the place of one whose frame is ending.
    pub(crate) fn retire_transient(&mut self, func: FuncId) {
        self.units.spent.push(func);
    }

    pub(super) fn free_transient_code(&mut self) {
        for id in &self.units.transient {
            self.funcs[id.0 as usize] = self.funcs[FuncId::NOTHING.0 as usize].clone();
        }
        self.units.spent.clone_from(&self.units.transient);
    }
}
