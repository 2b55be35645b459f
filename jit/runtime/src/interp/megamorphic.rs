//! What instructions have found out about classes other than the one that their form names.

use std::cell::Cell as Field;

use crate::object::Access;
use crate::{ClassId, FuncId, SiteId, Str, Vm};

const ENTRIES: usize = 8192;

/// A direct-mapped cache that all sites share. What an answer means is up to its site.
pub(crate) struct MegamorphicCache(Box<[Field<(u64, ClassId, u32)>; ENTRIES]>);

impl Default for MegamorphicCache {
    fn default() -> Self {
        let entries = vec![Field::new((0, ClassId(0), 0)); ENTRIES];
        Self(entries.try_into().unwrap_or_else(|_| unreachable!("the length is the array's")))
    }
}

impl MegamorphicCache {
    #[inline(always)]
    fn entry(&self, site: u64, class: ClassId) -> &Field<(u64, ClassId, u32)> {
        let mixed = (site as u32 >> 3).wrapping_add((site >> 35) as u32).wrapping_add(class.0.wrapping_mul(613));
        &self.0[mixed as usize % ENTRIES]
    }

    #[inline(always)]
    pub(super) fn get(&self, site: u64, class: ClassId) -> Option<u32> {
        let (known_site, known_class, answer) = self.entry(site, class).get();
        (known_site == site && known_class == class).then_some(answer)
    }

    pub(super) fn insert(&self, site: u64, class: ClassId, answer: u32) {
        self.entry(site, class).set((site, class, answer));
    }

    /// The one thing that is asked about a site in compiled code, whatever the class.
    #[inline]
    pub fn about_compiled_site(&self, site: SiteId, find: impl FnOnce() -> Option<u32>) -> Option<u32> {
        // No instruction's address ends in this bit.
        let site = u64::from(site.0) << 3 | 1;
        self.get(site, ClassId(0)).or_else(|| find().inspect(|&answer| self.insert(site, ClassId(0), answer)))
    }
}

/// What a function can ask about a name that it has computed.
#[derive(Clone, Copy)]
enum ByName {
    Method,
    PropToRead,
    PropToWrite,
    IsDynamic,
}

impl ByName {
    /// No instruction's address ends in these bits. A lasting name goes by its address. Any other goes by its hash, so
    /// whoever gets an answer for one must check it.
    #[inline(always)]
    fn site(self, asker: FuncId, name: &Str) -> u64 {
        let (id, marker) = if name.is_lasting() { (name.addr(), 3) } else { (name.hash_code(), 2) };
        u64::from(id) << 32 | u64::from(asker.0) << 5 | (self as u64) << 3 | marker
    }
}

impl Vm {
    /// The instance method that `$object->$name()` calls from a function, if it is an ordinary one or a pinned
    /// trampoline.
    #[inline]
    pub fn method_named(&self, caller: FuncId, class: ClassId, name: &Str) -> Option<FuncId> {
        let site = ByName::Method.site(caller, name);
        let is_named = |&known: &FuncId| {
            let declared = || &*self.func(known).name;
            name.is_lasting() || *declared() == **name || declared().eq_ignore_ascii_case(name)
        };
        self.program.site_cache.get(site, class).map(FuncId).filter(is_named).or_else(|| {
            let (receiver, scope) = (self.class(class), self.func(caller).scope);
            let magic = || self.method_trampoline(receiver, name, scope).filter(|_| name.is_lasting());
            let id = self.plain_method(receiver, name, scope).or_else(magic)?;
            self.program.site_cache.insert(site, class, id.0);
            Some(id)
        })
    }

    /// Whether a lasting name can only be that of a dynamic property, to a function. It is false for any other name.
    #[inline]
    pub(crate) fn is_dynamic_name(&self, user: FuncId, class: ClassId, name: &Str) -> bool {
        if !name.is_lasting() {
            return false;
        }
        let site = ByName::IsDynamic.site(user, name);
        let find = || {
            let is_dynamic = self.is_undeclared(self.class(class), name, self.func(user).scope);
            self.program.site_cache.insert(site, class, is_dynamic.into());
            is_dynamic
        };
        self.program.site_cache.get(site, class).map_or_else(find, |answer| answer != 0)
    }

    /// The slot that `$object->$name` is to a function that is no hook, if it is a plain one. One to write must
    /// take any value.
    #[inline]
    pub fn slot_named(&self, user: FuncId, class: ClassId, name: &Str, writing: bool) -> Option<u32> {
        let site = if writing { ByName::PropToWrite } else { ByName::PropToRead }.site(user, name);
        let is_named = |&known: &u32| name.is_lasting() || self.class(class).slots[known as usize].name == *name;
        self.program.site_cache.get(site, class).filter(is_named).or_else(|| {
            let slot = self.plain_slot(self.class(class), name, &Access::of(self.func(user), false), writing)?;
            if writing && slot.prop.type_check.is_some() {
                return None;
            }
            self.program.site_cache.insert(site, class, slot.index);
            Some(slot.index)
        })
    }
}
