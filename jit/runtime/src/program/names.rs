//! The names of functions, classes and constants that code uses or declares.
//!
//! A name may mean something else in the next request, or nothing. So code doesn't keep what a name means. It
//! keeps the name's cell, which holds the **binding**: the id or the value that the name has in this request.
//! A binding never changes once it is made. The library's names mean the same in every request.

use std::cell::{Cell as Field, RefCell};
use std::rc::Rc;

use howdah_bytecode::{Bytes, Function, GlobalName, Op, Pc};
use rustc_hash::FxHashMap;

use crate::class::lowercase;
use crate::heap::{Addr, Cell, Lasting, RequestSlot};
use crate::{ClassId, Func, FuncId, Str, Tag, Value, Vm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Function,
    Class,
    Constant,
}

/// Starts the key of a function that only the prelude may call. Other keys are in lower case.
const HIDDEN: &[u8] = b"DISABLED:";

/// How many spellings of each kind of name are remembered, before all are forgotten.
const MAX_SPELLINGS: usize = 20_000;

const LITERAL_CACHE_ENTRIES: usize = 2048;

/// Each table is by kind.
#[derive(Default)]
pub(super) struct Names {
    by_key: [RefCell<FxHashMap<Bytes, Rc<Name>>>; 3],
    /// The names that strings have spelled at run time, by the hashes that those strings keep.
    by_spelling: [RefCell<FxHashMap<u32, Spelling>>; 3],
    by_literal: LiteralCache,
}

/// A direct-mapped cache from a lasting string and a kind to the name's cell. It answers with one load.
struct LiteralCache(Box<[LiteralEntry]>);

type LiteralEntry = Field<Option<(Addr, Cell)>>;

impl Default for LiteralCache {
    fn default() -> Self {
        Self(vec![Field::new(None); LITERAL_CACHE_ENTRIES].into())
    }
}

struct Spelling {
    text: Box<[u8]>,
    name: Rc<Name>,
}

pub struct Name {
    /// As PHP compares it: in lower case, but for the last part of a constant's name.
    pub key: Bytes,
    /// Whether it is the library's. Its cell is then in lasting data, and is filled when it is first used.
    pub is_permanent: bool,
    cell: Cell,
    /// Its latest binding, if that was a lasting value.
    last: Field<Option<Lasting>>,
    has_been_bound: Field<bool>,
    has_varied: Field<bool>,
    has_been_alias: Field<bool>,
}

/// Something that has held in every request so far, and that compiled code may take as settled. When it stops
/// holding, [`crate::Hooks::invalidate`] throws that code away. A name is given by its cell's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// A namespace has no function or constant of this name, so the global one is meant.
    NeverBound(Addr),
    /// `class_alias` has not made this name, so only a class that is declared with it can have it.
    NeverAlias(Addr),
}

impl Name {
    #[inline(always)]
    pub fn cell(&self) -> Cell {
        self.cell
    }

    #[inline]
    pub fn is_bound(&self) -> bool {
        is_bound(self.cell)
    }

    #[inline]
    pub fn func(&self) -> Option<FuncId> {
        self.cell.peek().as_func()
    }

    #[inline]
    pub fn class(&self) -> Option<ClassId> {
        self.cell.peek().as_class()
    }

    /// Its binding in this request, or else in the last that had one, if that is a lasting value.
    pub fn latest(&self) -> Option<Lasting> {
        if self.is_bound() { Lasting::of(&self.cell.peek()) } else { self.last.get() }
    }

    pub fn has_been_bound(&self) -> bool {
        self.has_been_bound.get()
    }

    /// Whether requests have bound it differently.
    pub fn has_varied(&self) -> bool {
        self.has_varied.get()
    }

    pub fn has_been_alias(&self) -> bool {
        self.has_been_alias.get()
    }

    /// What the library calls it.
    pub(crate) fn library_key(&self) -> &[u8] {
        self.key.strip_prefix(HIDDEN).unwrap_or(&self.key)
    }

    /// Takes back a binding whose declaration has failed.
    pub(crate) fn unbind(&self) {
        self.cell.clear();
    }
}

/// A deprecated constant is bound to [`Value::UNSET`], so that no fast path takes it for a value.
#[inline(always)]
pub(crate) fn is_bound(cell: Cell) -> bool {
    let binding = cell.peek();
    binding.tag() != Tag::Uninit || binding.payload() != 0
}

/// An instruction that names a function or a constant.
pub struct GlobalSite {
    pub own: Rc<Name>,
    /// For a name in a namespace that has no qualifier: the global name, and a slot that is set once this
    /// instruction has used that. As in PHP, it then keeps to it for the rest of the request.
    pub fallback: Option<(Rc<Name>, RequestSlot)>,
}

/// The cells of a [`GlobalSite`] that has a fallback.
#[derive(Clone, Copy)]
pub(crate) struct Unqualified {
    own: Cell,
    pub global: Cell,
    mark: RequestSlot,
}

impl GlobalSite {
    pub(crate) fn unqualified(&self) -> Option<Unqualified> {
        let (global, mark) = self.fallback.as_ref()?;
        Some(Unqualified { own: self.own.cell, global: global.cell, mark: *mark })
    }

    pub fn has_fallen_back(&self) -> bool {
        self.fallback.as_ref().is_some_and(|(_, mark)| mark.is_set())
    }
}

impl Unqualified {
    /// The cell of the name that the instruction means, which may be unbound.
    #[inline(always)]
    pub fn resolve(self) -> Cell {
        if !self.mark.is_set() {
            if is_bound(self.own) {
                return self.own;
            }
            if is_bound(self.global) {
                self.mark.cell().init(Value::NULL);
            }
        }
        self.global
    }
}

/// A name as PHP compares it.
pub(crate) type Key = smallvec::SmallVec<[u8; 64]>;

fn without_root(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\\").unwrap_or(name)
}

pub(crate) fn constant_key(name: &[u8]) -> Key {
    let mut key = Key::from_slice(without_root(name));
    let namespace = key.iter().rposition(|&byte| byte == b'\\').unwrap_or(0);
    key[..namespace].make_ascii_lowercase();
    key
}

impl NameKind {
    fn key(self, name: &[u8]) -> Key {
        match self {
            Self::Function | Self::Class => lowercase(without_root(name)),
            Self::Constant => constant_key(name),
        }
    }
}

impl Vm {
    /// A name that some code has used or declared.
    pub fn known_name(&self, kind: NameKind, name: &[u8]) -> Option<Rc<Name>> {
        self.program.names.by_key[kind as usize].borrow().get(&*kind.key(name)).cloned()
    }

    /// The cell of the name that a string spells, if code has that name anywhere.
    #[inline]
    pub(crate) fn binding_spelled(&self, kind: NameKind, text: &Str) -> Option<Cell> {
        // A lasting string's address is a multiple of 8, and no other string ever has it.
        let key = text.addr() + kind as u32;
        let entry = &self.program.names.by_literal.0[(text.addr() / 8) as usize % LITERAL_CACHE_ENTRIES];
        match entry.get() {
            Some((known, cell)) if known == key => Some(cell),
            _ => {
                let cell = self.name_spelled(kind, text)?.cell;
                if text.is_lasting() {
                    entry.set(Some((key, cell)));
                }
                Some(cell)
            }
        }
    }

    /// The name that a string spells, if code has it anywhere. Text that comes again is found without making a key.
    pub fn name_spelled(&self, kind: NameKind, text: &Str) -> Option<Rc<Name>> {
        let spellings = &self.program.names.by_spelling[kind as usize];
        match spellings.borrow().get(&text.hash_code()) {
            Some(known) if *known.text == **text => {
                self.program.trail.note_with(|trail| {
                    trail.note(known);
                    trail.note(&*known.text);
                    trail.note(&*known.name);
                });
                return Some(known.name.clone());
            }
            _ => {}
        }
        // There are only as many lasting strings as code has literals, so each may have a name made for it.
        let name = if text.is_lasting() { self.name(kind, text) } else { self.known_name(kind, text)? };
        let spellings = &mut *spellings.borrow_mut();
        if spellings.len() >= MAX_SPELLINGS {
            spellings.clear();
        }
        spellings.insert(text.hash_code(), Spelling { text: (**text).into(), name: name.clone() });
        Some(name)
    }

    /// A name that code spells or declares. It is kept for good, so it must not be one that is only asked about.
    pub fn name(&self, kind: NameKind, name: &[u8]) -> Rc<Name> {
        let key = kind.key(name);
        self.name_with_key(kind, &key, || match kind {
            NameKind::Function => self.has_library_function(&key),
            NameKind::Class => self.library.class(&key).is_some(),
            NameKind::Constant => self.library.fixed_constant(&key).is_some(),
        })
    }

    /// The name of the function that some code calls. The prelude can call those that are disabled, so it has
    /// names of its own for them, which no program can spell.
    pub(crate) fn callee_name(&self, caller: &Function, name: &[u8]) -> Rc<Name> {
        if caller.is_prelude && self.ini.disabled_functions.iter().any(|disabled| disabled == name) {
            return self.name_with_key(NameKind::Function, &[HIDDEN, name].concat(), || true);
        }
        self.name(NameKind::Function, name)
    }

    fn name_with_key(&self, kind: NameKind, key: &[u8], is_permanent: impl FnOnce() -> bool) -> Rc<Name> {
        let names = &self.program.names.by_key[kind as usize];
        if let Some(name) = names.borrow().get(key) {
            return name.clone();
        }
        let is_permanent = is_permanent();
        let name = Rc::new(Name {
            key: key.into(),
            is_permanent,
            cell: if is_permanent {
                Cell::lasting_run([Lasting::UNINIT].into_iter())
            } else {
                RequestSlot::new().cell()
            },
            last: Field::new(None),
            has_been_bound: Field::new(false),
            has_varied: Field::new(false),
            has_been_alias: Field::new(false),
        });
        names.borrow_mut().insert(name.key.clone(), name.clone());
        if kind == NameKind::Constant
            && let Some(value) = self.constant_binding(key)
        {
            name.bind(value);
        }
        name
    }

    /// The names that an `InitCall` or a `Constant` of a function that has been called may mean.
    pub fn global_site(&self, func: &Func, pc: Pc) -> Option<Rc<GlobalSite>> {
        let (kind, GlobalName { name, fallback }) = match func.decl.code[pc as usize] {
            Op::InitCall { name } => (NameKind::Function, name),
            Op::Constant { name } => (NameKind::Constant, name),
            _ => return None,
        };
        let find = |name| match kind {
            NameKind::Function => self.callee_name(&func.decl, &func.decl.name_at(name)),
            _ => self.name(kind, &func.decl.name_at(name)),
        };
        let make = || GlobalSite { own: find(name), fallback: fallback.map(|name| (find(name), RequestSlot::new())) };
        let mut sites = func.code().filter(|_| !func.is_transient)?.global_sites.borrow_mut();
        Some(sites.entry(pc).or_insert_with(|| Rc::new(make())).clone())
    }

    /// Gives a name its meaning for the rest of the request.
    pub(crate) fn bind(&mut self, name: &Name, value: Value) {
        if !name.has_been_bound() {
            self.invalidate(Assumption::NeverBound(name.cell.addr()));
        }
        name.bind(value);
    }

    pub(crate) fn bind_alias(&mut self, name: &Name, class: ClassId) {
        if !name.has_been_alias.replace(true) {
            self.invalidate(Assumption::NeverAlias(name.cell.addr()));
        }
        name.bind(class.into());
    }

    fn invalidate(&mut self, assumption: Assumption) {
        if self.hooks.clone().invalidate(self, assumption) {
            self.leave_compiled_code();
        }
    }
}

impl Name {
    fn bind(&self, value: Value) {
        let lasting = Lasting::of(&value);
        let earlier = self.last.replace(lasting);
        if self.has_been_bound.replace(true) && earlier != lasting {
            self.has_varied.set(true);
        }
        self.cell.set(value);
    }
}
