//! Adding up the time of several engines that run one program, as a server's workers do.

use std::collections::BTreeMap;

use crate::{Callee, Frame, Function, Id, Query, Sample, Source, Trace};

/// What a function is known by in any engine: its file, its name and its first line.
type Identity = (String, String, u32);

impl Trace {
    fn identity(&self, function: &Function) -> Identity {
        let path = self.source(function.source).map(|source| source.path.clone()).unwrap_or_default();
        (path, function.name.clone(), function.first_line)
    }

    /// Adds another trace's time, with any functions and sources that only that one has.
    pub fn add_time_of(&mut self, other: &Self) {
        let known: BTreeMap<Identity, Id> = self.functions.iter().map(|it| (self.identity(it), it.id)).collect();
        let mut ids: BTreeMap<Id, Id> = BTreeMap::new();
        for function in &other.functions {
            let id = known.get(&other.identity(function)).copied();
            ids.insert(function.id, id.unwrap_or_else(|| self.adopt(function, other.source(function.source))));
        }
        let id = |theirs: Id| ids.get(&theirs).copied().unwrap_or(0);

        let time = &mut self.time;
        let identity = |callee: &Callee| (callee.name.clone(), callee.function);
        let mut known: BTreeMap<(String, Id), u32> = time.callees.iter().map(identity).zip(1..).collect();
        let mut callees = vec![0];
        for callee in &other.time.callees {
            let callee = Callee { function: id(callee.function), ..callee.clone() };
            callees.push(*known.entry(identity(&callee)).or_insert_with(|| {
                time.callees.push(callee);
                time.callees.len() as u32
            }));
        }
        let place = |frame: &Frame| (frame.caller, frame.callee, frame.line);
        let mut known: BTreeMap<(u32, u32, u32), u32> = time.frames.iter().map(place).zip(1..).collect();
        let mut frames = vec![0];
        for (_, frame) in other.time.numbered_frames() {
            let callee = callees.get(frame.callee as usize).copied().unwrap_or(0);
            let frame = Frame { caller: frames[frame.caller as usize], callee, line: frame.line };
            frames.push(*known.entry(place(&frame)).or_insert_with(|| {
                time.frames.push(frame);
                time.frames.len() as u32
            }));
        }
        let samples = other.time.sound_samples();
        time.samples.extend(samples.map(|sample| Sample { frame: frames[sample.frame as usize], ..sample.clone() }));
        time.queries.extend(other.time.queries.iter().map(|it| Query { function: id(it.function), ..it.clone() }));
    }

    fn adopt(&mut self, function: &Function, source: Option<&Source>) -> Id {
        let source = source.map_or(0, |source| {
            if let Some(known) = self.sources.iter().find(|known| known.path == source.path) {
                return known.id;
            }
            let id = self.sources.iter().map(|known| known.id).max().unwrap_or(0) + 1;
            self.sources.push(Source { id, ..source.clone() });
            id
        });
        let id = self.functions.last().map_or(0, |last| last.id) + 1;
        let uncompiled = "was seen only in other workers than the one whose regions these are".to_owned();
        self.functions.push(Function { id, source, uncompiled, profile: Default::default(), ..function.clone() });
        id
    }
}
