//! What instructions have found out about classes other than the one that their form names.

use std::cell::Cell as Field;

use crate::{ClassId, FuncId, Str, Vm};

const ENTRIES: usize = 4096;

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
        let mixed = (site as u32 >> 3).wrapping_add((site >> 48) as u32).wrapping_add(class.0.wrapping_mul(613));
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
}

impl Vm {
    /// The instance method that `$object->$name()` calls from a function, if it is an ordinary one.
    #[inline]
    pub fn method_named(&self, caller: FuncId, class: ClassId, name: &Str) -> Option<FuncId> {
        // No instruction's address ends in these bits. The rest of the name is checked on a hit.
        let site = u64::from(name.hash_code()) << 48 | u64::from(caller.0) << 3 | 2;
        let known =
            self.program.site_cache.get(site, class).map(FuncId).filter(|&known| *self.func(known).name == **name);
        known.or_else(|| {
            let id = self.plain_method(self.class(class), name, self.func(caller).scope)?;
            self.program.site_cache.insert(site, class, id.0);
            Some(id)
        })
    }
}
