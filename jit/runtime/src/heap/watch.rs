//! Hearing of an object's death without keeping it alive, for `WeakReference` and `WeakMap`.

use std::any::Any;
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Object, ObjectFlags, state};

pub trait Watcher: Any {
    /// The object with this id is being freed. It may release values, but not run PHP.
    fn object_died(&self, id: u32);
}

/// The watchers of each object that is [`ObjectFlags::WATCHED`], by its id.
pub(super) type Watchers = FxHashMap<u32, SmallVec<[Weak<dyn Watcher>; 1]>>;

impl Object {
    pub fn watch<W: Watcher>(&self, watcher: &Rc<W>) {
        self.stop_being_inert();
        self.mark(ObjectFlags::WATCHED, true);
        let mut table = state().watchers.borrow_mut();
        let (watchers, watcher) = (table.entry(self.id()).or_default(), Rc::downgrade(watcher) as Weak<dyn Watcher>);
        watchers.retain(|other| other.strong_count() > 0 && !other.ptr_eq(&watcher));
        watchers.push(watcher);
    }

    /// One of its watchers of some type.
    pub fn watcher<W: Watcher>(&self) -> Option<Rc<W>> {
        let table = state().watchers.borrow();
        table.get(&self.id())?.iter().find_map(|watcher| (watcher.upgrade()? as Rc<dyn Any>).downcast().ok())
    }

    #[cold]
    pub(super) fn notify_watchers(&self) {
        let watchers = state().watchers.borrow_mut().remove(&self.id());
        watchers.iter().flatten().filter_map(Weak::upgrade).for_each(|watcher| watcher.object_died(self.id()));
    }
}
