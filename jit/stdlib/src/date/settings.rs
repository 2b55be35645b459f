//! The settings of `date`.

use super::zone::{ChosenZone, Zone};
use crate::common::*;

pub const SETTINGS: &[Setting] = &[
    Setting::new("date.default_latitude", "31.7667"),
    Setting::new("date.default_longitude", "35.2333"),
    Setting::new("date.sunrise_zenith", "90.833333"),
    Setting::new("date.sunset_zenith", "90.833333"),
    // A new value also replaces what `date_default_timezone_set` chose.
    Setting::new("date.timezone", "UTC").checked(is_zone).applied(|vm, _| vm.extension::<ChosenZone>().0 = None),
];

fn is_zone(vm: &mut Vm, name: &[u8]) -> Result<bool> {
    if Zone::named(name).is_some() {
        return Ok(true);
    }
    let current = lossy(vm.ini.get("date.timezone").unwrap_or_default()).into_owned();
    vm.fail_with(format!("Invalid date.timezone value '{}', using '{current}' instead", lossy(name)))
}
