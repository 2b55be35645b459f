//! Linking each class once, however many requests declare it.
//!
//! What linking makes depends only on the declaration and on which classes its supertypes are, so it is kept under
//! those. Whether the result is allowed can also depend on the classes that its signatures name. Those are noted,
//! and the checks are made again only in a request where one of them differs.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{ClassDecl, ClassKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::obligations::{Deprecation, Obligation};
use super::variance::{Judge, Verdict};
use crate::heap::Cell;
use crate::program::{Name, NameKind};
use crate::{Class, ClassId, Vm};

/// The classes that a declaration's supertypes are, in the order of [`Declaration::supertypes`].
pub(super) type SupertypeIds = SmallVec<[ClassId; 4]>;

/// The names that some checks have looked up, and what they meant.
pub(super) type Bindings = Vec<(Rc<Name>, ClassId)>;

/// By the declaration's address, which is unique as each entry keeps its own alive.
#[derive(Default)]
pub(crate) struct LinkedClasses(FxHashMap<*const ClassDecl, Rc<Declaration>>);

/// A declaration that has been reached, with its names looked up.
pub(super) struct Declaration {
    pub decl: Arc<ClassDecl>,
    pub name: Rc<Name>,
    /// Its traits, its parent and its interfaces.
    pub supertypes: Vec<Rc<Name>>,
    /// Whether it needs no class but its parent, not even an interface that PHP adds.
    pub may_be_hoisted: bool,
    pub linked: RefCell<FxHashMap<SupertypeIds, Rc<Linked>>>,
    precedent: RefCell<Option<Precedent>>,
}

/// How a declaration last went through without a word. It is laid out so that repeating that touches little memory.
struct Precedent {
    class: ClassId,
    /// The cells of its supertypes' names and of those that its checks looked up, with the classes that they held.
    premises: SmallVec<[(Cell, ClassId); 4]>,
}

pub(super) struct Linked {
    pub class: Rc<Class>,
    pub name: Rc<Name>,
    pub obligations: Vec<Obligation>,
    /// The warnings that each declaration raises, at the class's first line.
    pub warnings: Vec<&'static str>,
    /// Set once its checks have passed. Those that aren't here pass in every request, without a word.
    pub open_checks: OnceCell<Vec<OpenCheck>>,
}

/// An obligation that has passed, but that depends on what names mean or raises a deprecation.
pub(super) struct OpenCheck {
    /// Among the class's obligations.
    pub position: usize,
    /// `None` if it depended on a class that was only waiting to be declared.
    bindings: Option<Bindings>,
    pub deprecation: Option<Deprecation>,
}

impl OpenCheck {
    /// Whether it would come out now as it did.
    pub fn holds(&self) -> bool {
        let holds = |(name, class): &(Rc<Name>, ClassId)| name.class() == Some(*class);
        self.bindings.as_ref().is_some_and(|bindings| bindings.iter().all(holds))
    }
}

impl Linked {
    /// Whether its checks would pass now, without loading a class or raising anything.
    pub fn is_sure_to_pass(&self) -> bool {
        self.open_checks.get().is_some_and(|open| open.iter().all(|check| check.deprecation.is_none() && check.holds()))
    }
}

impl Vm {
    pub(super) fn declaration(&mut self, decl: &Arc<ClassDecl>) -> Rc<Declaration> {
        if let Some(known) = self.program.linked.0.get(&Arc::as_ptr(decl)) {
            self.program.trail.note_with(|trail| {
                trail.note(known);
                trail.note(&**known);
                trail.note(&*known.name);
            });
            return known.clone();
        }
        let is_stringable = decl.methods.iter().any(|method| method.name.eq_ignore_ascii_case(b"__toString"));
        let implies_interface = decl.kind == ClassKind::Enum || is_stringable && decl.kind != ClassKind::Trait;
        let supertypes = decl.traits.iter().chain(&decl.parent).chain(&decl.interfaces);
        let declaration = Rc::new(Declaration {
            decl: decl.clone(),
            name: self.name(NameKind::Class, &decl.name),
            supertypes: supertypes.map(|name| self.name(NameKind::Class, name)).collect(),
            may_be_hoisted: !implies_interface && decl.interfaces.is_empty() && decl.traits.is_empty(),
            linked: RefCell::default(),
            precedent: RefCell::default(),
        });
        self.program.linked.0.insert(Arc::as_ptr(decl), declaration.clone());
        declaration
    }

    /// Notes what a class's checks depend on, now that they have passed.
    pub(super) fn note_passed(&mut self, linked: &Linked) {
        // A class that is only waiting to be declared may not be in another request.
        let waiting = std::mem::take(&mut self.classes.waiting);
        let mut open = Vec::new();
        for (position, obligation) in linked.obligations.iter().enumerate() {
            let consulted = RefCell::new(Bindings::new());
            let judge = Judge { vm: self, class: &linked.class, consulted: Some(&consulted) };
            let verdict = judge.judge(obligation);
            let is_decided = !matches!(verdict, Verdict::Unknown(_));
            let deprecation = match obligation {
                Obligation::Method { own, inherited } | Obligation::Hook { own, inherited }
                    if verdict == Verdict::No =>
                {
                    self.return_type_deprecation(&linked.class, own, inherited)
                }
                _ => None,
            };
            let bindings = is_decided.then(|| consulted.into_inner());
            if deprecation.is_some() || bindings.as_ref().is_none_or(|bindings| !bindings.is_empty()) {
                open.push(OpenCheck { position, bindings, deprecation });
            }
        }
        self.classes.waiting = waiting;
        linked.open_checks.get_or_init(|| open);
    }

    /// Notes how a class has just been declared, where nothing was raised.
    pub(super) fn note_precedent(&self, declaration: &Declaration, linked: &Linked) {
        let Some(open) = linked.open_checks.get().filter(|_| linked.is_sure_to_pass()) else { return };
        let bindings = open.iter().filter_map(|check| check.bindings.as_ref()).flatten();
        let supertypes = declaration.supertypes.iter().filter_map(|name| Some((name.cell(), name.class()?)));
        let mut premises: SmallVec<[(Cell, ClassId); 4]> =
            supertypes.chain(bindings.map(|(name, id)| (name.cell(), *id))).collect();
        premises.sort_unstable_by_key(|(cell, _)| cell.addr());
        premises.dedup();
        declaration.precedent.replace(Some(Precedent { class: linked.class.id, premises }));
    }

    /// Declares a class as an earlier request did, if its name is free and nothing that it depends on differs.
    #[inline]
    pub(super) fn follow_precedent(&mut self, declaration: &Declaration) -> Option<ClassId> {
        let precedent = declaration.precedent.borrow();
        let Precedent { class, premises } = precedent.as_ref()?;
        let holds = |(cell, class): &(Cell, ClassId)| cell.peek().as_class() == Some(*class);
        if declaration.name.is_bound() || !premises.iter().all(holds) {
            return None;
        }
        self.bind(&declaration.name, (*class).into());
        self.note_declared(declaration.name.clone());
        Some(*class)
    }
}
