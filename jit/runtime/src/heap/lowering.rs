//! Putting names in lower case.
//!
//! One name is often folded again and again, to look it up in one table after another. So the last name and its result
//! are kept where compiled code can test them. The same result then serves each time, and keeps its hash.

use std::mem::ManuallyDrop;

use super::{Str, globals};

/// A longer string is no name, and is not worth keeping alive.
const MAX_NAME: usize = 256;

impl Str {
    pub fn to_lower(&self) -> Self {
        if self.iter().any(u8::is_ascii_uppercase) { self.map(u8::to_ascii_lowercase) } else { self.clone() }
    }
}

/// [`Str::to_lower`], for a string that is likely to come again.
#[inline]
pub fn lower_name(name: &Str) -> Str {
    if name.len() > MAX_NAME {
        return name.to_lower();
    }
    let globals = globals();
    if globals.last_name.get() != name.addr() {
        let lowered = name.to_lower();
        forget_last_name();
        globals.last_name.set(name.clone().into_addr());
        globals.last_lowered.set(lowered.into_addr());
    }
    Str::clone(&ManuallyDrop::new(Str::adopt(globals.last_lowered.get())))
}

pub(super) fn forget_last_name() {
    for addr in [globals().last_name.take(), globals().last_lowered.take()] {
        if addr != 0 {
            drop(Str::adopt(addr));
        }
    }
}
