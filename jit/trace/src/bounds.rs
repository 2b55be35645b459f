//! Making a trace fit a size.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::words::counted;
use crate::{Id, Source, Time, Trace};

pub const MAX_WRITTEN_BYTES: usize = 32 << 20;
/// Room for the file's header and for the sentences on what was left out.
const NOTES: usize = 1000;

fn size(part: &impl Serialize) -> usize {
    serde_json::to_vec(part).map_or(0, |json| json.len())
}

/// Cuts parts from the last one back, while there is an excess. Returns how many `cut` made smaller.
fn cut_from_end<T: Serialize>(parts: &mut [T], excess: &mut usize, cut: impl Fn(&mut T)) -> u64 {
    let mut count = 0;
    for part in parts.iter_mut().rev() {
        if *excess == 0 {
            break;
        }
        let before = size(part);
        cut(part);
        let saved = before - size(part);
        *excess = excess.saturating_sub(saved);
        count += u64::from(saved > 0);
    }
    count
}

/// Removes parts from the end, while there is an excess. Returns how many.
fn remove_from_end<T: Serialize>(parts: &mut Vec<T>, excess: &mut usize) -> u64 {
    let mut count = 0;
    while let Some(part) = parts.pop_if(|_| *excess > 0) {
        *excess = excess.saturating_sub(size(&part));
        count += 1;
    }
    count
}

impl Trace {
    /// Leaves out what matters least until its JSON fits in `limit` bytes, and says what that was.
    pub fn shrink_to(&mut self, limit: usize) {
        let excess = &mut (size(self) + NOTES).saturating_sub(limit);
        if *excess == 0 {
            return;
        }
        self.translations.sort_by_cached_key(|translation| std::cmp::Reverse(translation.heat()));
        let ranks: BTreeMap<Id, usize> = self.by_heat().iter().map(|(function, _)| function.id).zip(0..).collect();
        self.functions.sort_by_key(|function| ranks.get(&function.id));

        // A source that is huge would otherwise cost all of the code.
        let mut huge: Vec<&mut Source> = self.sources.iter_mut().filter(|it| size(it) > limit / 4).collect();
        let huge = cut_from_end(&mut huge, excess, |source| source.text.clear());
        let code = cut_from_end(&mut self.translations, excess, |it| (it.ir, it.wasm) = Default::default());
        let events = remove_from_end(&mut self.timeline, excess);
        let translations = remove_from_end(&mut self.translations, excess);
        let mut time: Vec<&mut Time> = [&mut self.time].into_iter().filter(|it| size(it) > limit / 2).collect();
        let time = cut_from_end(&mut time, excess, |time| **time = Time::default());
        let functions = remove_from_end(&mut self.functions, excess);
        let sources = remove_from_end(&mut self.sources, excess);
        if *excess > 0 {
            self.outcome.error = None;
        }
        self.translations.sort_by_key(|translation| translation.id);
        self.functions.sort_by_key(|function| function.id);

        let cuts = [
            (huge, "the text of", "very large source"),
            (code, "the IR and WebAssembly of the coldest", "translation"),
            (events, "the timeline's last", "event"),
            (translations, "the coldest", "translation"),
            (time, "its", "very large profile of time"),
            (functions, "the coldest", "function"),
            (sources, "the last", "source"),
        ];
        let cuts = cuts.iter().filter(|(count, ..)| *count > 0);
        let cuts: Vec<String> = cuts.map(|(count, which, noun)| format!("{which} {}", counted(*count, noun))).collect();
        self.left_out.push(format!("To keep within its size, this trace leaves out {}.", cuts.join(", and ")));
    }
}
