//! Linking each class once, however many requests declare it.
//!
//! What linking makes depends only on the declaration and on which classes its supertypes are, so it is kept under
//! those. Whether the result is allowed can also depend on the classes that its signatures name. Those are noted,
//! and the checks are made again only in a request where one of them differs.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{ClassDecl, ClassKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::obligations::Obligation;
use super::variance::{Judge, Verdict};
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
}

pub(super) struct Linked {
    pub class: Rc<Class>,
    pub name: Rc<Name>,
    pub obligations: Vec<Obligation>,
    /// The warnings that each declaration raises, at the class's first line.
    pub warnings: Vec<&'static str>,
    /// If its checks have passed without a word, what that depended on.
    pub passed_with: RefCell<Option<Bindings>>,
}

impl Linked {
    /// Whether its checks would pass now, without loading a class or raising anything.
    pub fn is_sure_to_pass(&self) -> bool {
        let holds = |(name, class): &(Rc<Name>, ClassId)| name.class() == Some(*class);
        self.passed_with.borrow().as_ref().is_some_and(|bindings| bindings.iter().all(holds))
    }
}

impl Vm {
    pub(super) fn declaration(&mut self, decl: &Arc<ClassDecl>) -> Rc<Declaration> {
        if let Some(known) = self.program.linked.0.get(&Arc::as_ptr(decl)) {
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
        });
        self.program.linked.0.insert(Arc::as_ptr(decl), declaration.clone());
        declaration
    }

    /// Notes what a class's checks depend on, now that they have passed without a word.
    pub(super) fn note_passed(&mut self, linked: &Linked) {
        // A class that is only waiting to be declared may not be in another request.
        let waiting = std::mem::take(&mut self.classes.waiting);
        let consulted = RefCell::default();
        let judge = Judge { vm: self, class: &linked.class, consulted: Some(&consulted) };
        let is_decided = linked.obligations.iter().all(|it| !matches!(judge.judge(it), Verdict::Unknown(_)));
        self.classes.waiting = waiting;
        linked.passed_with.replace(is_decided.then(|| consulted.into_inner()));
    }
}
