//! Linking each class once, however many requests declare it.
//!
//! What linking makes depends only on the declaration and on which classes its supertypes are, so it is kept under
//! those. Whether the result is allowed can also depend on the classes that its signatures name. Those are noted,
//! and the checks are made again only in a request where one of them differs.

use std::cell::RefCell;
use std::rc::Rc;

use howdah_bytecode::ClassDecl;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::obligations::Obligation;
use super::variance::{Judge, Verdict};
use crate::program::Name;
use crate::{Class, ClassId, Vm};

/// The class keeps its declaration alive, and so its address unique.
pub(super) type Key = (*const ClassDecl, SmallVec<[ClassId; 4]>);

/// The names that some checks have looked up, and what they meant.
pub(super) type Bindings = Vec<(Rc<Name>, ClassId)>;

#[derive(Default)]
pub(crate) struct LinkedClasses(pub(super) FxHashMap<Key, Rc<Linked>>);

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
