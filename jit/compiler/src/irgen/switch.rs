//! `switch` and `match` over integers or strings.

use std::cmp::Reverse;

use howdah_bytecode::{JumpTable, LiteralKey, Pc, Src};

use super::builder::Builder;
use super::{OrPunt, Result, supported};
use crate::ir::{Alias, Comparison, ExitKind, Op, Value};
use crate::types::Type;

/// Up to this many cases are tested one by one. More are looked up in a hash.
const MAX_TESTED: usize = 6;

impl Builder<'_> {
    pub(super) fn switch(&mut self, src: Src, table: &JumpTable) -> Result {
        supported(src != Src::Pop)?;
        let keys = if matches!(table.cases.first().or_punt()?.0, LiteralKey::Int(_)) { Type::INT } else { Type::STR };
        let value = self.read(src).and_then(|value| self.expect(value, keys))?;
        match self.ty(value).is(keys) {
            false => Ok(()),
            true if table.cases.len() <= MAX_TESTED => self.test_cases(value, table),
            true => self.look_case_up(value, table),
        }
    }

    /// How often the profile has seen control get to an instruction.
    fn count_at(&self, pc: Pc) -> u64 {
        self.context.profiles.get(&self.func().id).map_or(0, |profile| profile.count_at(pc))
    }

    /// Tests the hottest case first.
    fn test_cases(&mut self, value: Value, table: &JumpTable) -> Result {
        let frame = self.frame();
        let mut cases: Vec<_> = table.cases.iter().enumerate().collect();
        cases.sort_by_key(|(_, (_, target))| Reverse(self.count_at(target.0)));
        for (index, (key, target)) in cases {
            let is_case = match key {
                LiteralKey::Int(case) => self.equals(value, *case),
                LiteralKey::Str(_) => {
                    let case = self.embed(&frame.code.switch_case(frame.pc, table, index).peek())?;
                    self.same_str(value, case)
                }
            };
            let taken = self.fork(is_case);
            self.branches.push((target.0, taken));
        }
        self.next = table.default.0;
        Ok(())
    }

    fn look_case_up(&mut self, value: Value, table: &JumpTable) -> Result {
        let frame = self.frame();
        let by_case = self.embed(&frame.code.switch_targets(frame.pc, table).peek())?;
        let cell = self.emit(Op::Find, &[by_case, value], Type::POINTER);
        let found = self.emit(Op::Load(Alias::Elem, 0), &[cell], Type::INT | Type::UNINIT);
        let (is_case, found) = (self.is(found, Type::INT), self.bits(found));
        let default = self.int(table.default.0.into());
        let target = self.select(is_case, found, default);

        let mut targets: Vec<Pc> = table.cases.iter().map(|(_, target)| target.0).chain([table.default.0]).collect();
        targets.sort_unstable();
        targets.dedup();
        // Each stretch of targets that have never been reached shares one exit, until that proves common.
        let has_profile = !self.is_irregular() && targets.iter().any(|&pc| self.count_at(pc) > 0);
        let mut ranges: Vec<Range> = targets
            .into_iter()
            .map(|first| Range { first, is_reached: !has_profile || self.count_at(first) > 0 })
            .collect();
        ranges.dedup_by(|next, earlier| !next.is_reached && !earlier.is_reached);
        self.bisect(target, &ranges);
        self.is_open = false;
        Ok(())
    }

    /// Ends the path with a search for the range that a target is in. Unlike a jump through a table, each of these
    /// branches has a history of its own for the processor to predict it by.
    fn bisect(&mut self, target: Value, ranges: &[Range]) {
        match *ranges {
            [Range { is_reached: false, .. }] => self.leave(ExitKind::Slow),
            [Range { first, .. }] => self.branches.push((first, std::mem::take(&mut self.path))),
            _ => {
                let (lower, upper) = ranges.split_at(ranges.len() / 2);
                let middle = self.int(upper[0].first.into());
                let is_lower = self.compare_ints(Comparison::Lt, target, middle);
                let below = self.fork(is_lower);
                self.bisect(target, upper);
                self.path = below;
                self.bisect(target, lower);
            }
        }
    }
}

/// One target that has been reached, or those from `first` up to the next that has.
#[derive(Clone, Copy)]
struct Range {
    first: Pc,
    is_reached: bool,
}
