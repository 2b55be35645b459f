//! An instant in a zone, which is what a `DateTime` holds.

use super::calendar::*;
use super::zone::{Period, Zone};
use crate::common::*;

#[derive(Clone, Copy)]
pub struct Moment {
    pub timestamp: i64,
    pub micro: i64,
    pub zone: Zone,
}

impl Moment {
    /// From microseconds since 1970.
    pub fn at(instant: i128, zone: Zone) -> Self {
        let timestamp = floor_div(instant, MICROS);
        Self { timestamp: timestamp as i64, micro: (instant - timestamp * MICROS) as i64, zone }
    }

    pub fn now(vm: &Vm, zone: Zone) -> Self {
        Self::at(vm.host.now().as_micros() as i128, zone)
    }

    /// Microseconds since 1970.
    pub fn instant(&self) -> i128 {
        i128::from(self.timestamp) * MICROS + i128::from(self.micro)
    }

    pub fn period(&self) -> Period {
        self.zone.period_at(self.timestamp)
    }

    /// Microseconds since 1970 began on the zone's clocks.
    pub fn local(&self) -> i128 {
        self.local_in(&self.period())
    }

    /// The same, for a caller that has looked its period up.
    pub fn local_in(&self, period: &Period) -> i128 {
        self.instant() + i128::from(period.offset) * MICROS
    }

    pub fn fields(&self) -> Fields {
        from_micros(self.local())
    }

    /// The same but for some fields, from `first` on.
    pub fn with(&self, first: usize, values: &[i128]) -> Self {
        let mut fields = self.fields();
        fields[first..first + values.len()].copy_from_slice(values);
        let was_dst = (first == HOUR).then(|| self.period().is_dst);
        Self::at(self.zone.instant_of(to_micros(fields), was_dst), self.zone)
    }
}
