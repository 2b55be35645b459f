//! What a few frames keep on the Rust side.

use rustc_hash::FxHashMap;

use super::variables::{Attachment, Variables};
use crate::Array;
use crate::heap::{Frame, FrameFlags};
use crate::step::Continuation;

/// It is dropped when its frame returns or unwinds.
#[derive(Default)]
pub(crate) struct Extras {
    /// Arguments past the parameters.
    pub args: Array,
    /// The named arguments that a built-in's variadic parameter collects.
    pub named: Option<Array>,
    /// What to do with the frame's result.
    pub then: Option<Continuation>,
    /// A function's variables that have no local.
    pub(super) variables: Option<Variables>,
    /// For top-level code, whose variables it runs with.
    pub(super) attachment: Option<Attachment>,
}

impl Extras {
    /// Visits the arguments and variables that nothing else holds, for the cycle collector.
    pub fn trace(&self, visit: &mut dyn FnMut(&crate::Value)) {
        let variables = self.variables.as_ref().map(|variables| &variables.others);
        for array in [Some(&self.args), self.named.as_ref(), variables].into_iter().flatten() {
            if array.count() == 1 {
                array.iter().for_each(|(_, value)| visit(value));
            }
        }
    }
}

/// The extras of each frame that has [`FrameFlags::HAS_EXTRAS`].
#[derive(Default)]
pub(super) struct ExtrasTable {
    /// The last frame to get any is mostly the one that is asked about, and the first to return.
    latest: Option<(Frame, Extras)>,
    earlier: FxHashMap<Frame, Extras>,
}

impl ExtrasTable {
    /// The frame may be an inlined one, which has no header to read.
    #[inline]
    pub fn get(&self, frame: Frame) -> Option<&Extras> {
        match &self.latest {
            Some((latest, extras)) if *latest == frame => Some(extras),
            _ => self.earlier.get(&frame),
        }
    }

    #[inline]
    pub fn get_mut(&mut self, frame: Frame) -> Option<&mut Extras> {
        match &mut self.latest {
            _ if !frame.has(FrameFlags::HAS_EXTRAS) => None,
            Some((latest, extras)) if *latest == frame => Some(extras),
            _ => self.earlier.get_mut(&frame),
        }
    }

    #[inline]
    pub fn get_or_add(&mut self, frame: Frame) -> &mut Extras {
        if self.get_mut(frame).is_none() {
            self.insert(frame, Extras::default());
        }
        self.get_mut(frame).expect("it has some by now")
    }

    /// For a frame that has none.
    pub fn insert(&mut self, frame: Frame, extras: Extras) {
        frame.mark(FrameFlags::HAS_EXTRAS, true);
        if let Some((before, extras)) = self.latest.replace((frame, extras)).filter(|(before, _)| *before != frame) {
            self.earlier.insert(before, extras);
        }
    }

    #[inline]
    pub fn remove(&mut self, frame: Frame) -> Option<Extras> {
        if !frame.has(FrameFlags::HAS_EXTRAS) {
            return None;
        }
        match self.latest.take_if(|(latest, _)| *latest == frame) {
            Some((_, extras)) => Some(extras),
            None => self.earlier.remove(&frame),
        }
    }
}
