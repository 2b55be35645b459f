//! Sunrise, sunset and twilight, from the usual low-precision model of the Earth's orbit. Angles are in degrees.

use super::calendar::*;
use super::moment::Moment;
use super::zone::Zone;
use crate::common::*;

constants! { Int: SUNFUNCS_RET_TIMESTAMP = 0, SUNFUNCS_RET_STRING = 1, SUNFUNCS_RET_DOUBLE = 2 }

/// Noon on 1 January 2000.
const J2000: f64 = 946_728_000.0;

fn sin(angle: f64) -> f64 {
    libm::sin(angle.to_radians())
}

fn cos(angle: f64) -> f64 {
    libm::cos(angle.to_radians())
}

fn atan2(y: f64, x: f64) -> f64 {
    libm::atan2(y, x).to_degrees()
}

/// The Sun's course on one day, as seen from one place.
struct Course {
    /// When the day starts in Greenwich.
    midnight: f64,
    /// The hours from then until the Sun is at its highest.
    transit: f64,
    declination: f64,
    apparent_radius: f64,
    latitude: f64,
}

enum Crossing {
    /// The hours at which the Sun rises through an altitude, and sets.
    At([f64; 2]),
    AlwaysAbove,
    AlwaysBelow,
}

impl Course {
    fn new(vm: &mut Vm, timestamp: i64, latitude: f64, longitude: f64) -> Self {
        let local = Moment { timestamp, micro: 0, zone: Zone::default_of(vm) }.local();
        let midnight = (local.div_euclid(DAY * MICROS) * DAY) as f64;
        let days = (midnight - J2000) / 86400.0 + 2.0 - longitude / 360.0;

        let mean_anomaly = (356.0470 + 0.985_600_258_5 * days).rem_euclid(360.0);
        let perihelion = 282.9404 + 4.70935e-5 * days;
        let eccentricity = 0.016_709 - 1.151e-9 * days;
        let anomaly =
            mean_anomaly + eccentricity.to_degrees() * sin(mean_anomaly) * (1.0 + eccentricity * cos(mean_anomaly));
        let along = cos(anomaly) - eccentricity;
        let across = (1.0 - eccentricity * eccentricity).sqrt() * sin(anomaly);
        let ecliptic_longitude = atan2(across, along) + perihelion;

        let obliquity = 23.4393 - 3.563e-7 * days;
        let x = cos(ecliptic_longitude);
        let y = sin(ecliptic_longitude) * cos(obliquity);
        let z = sin(ecliptic_longitude) * sin(obliquity);
        let sidereal_time = mean_anomaly + perihelion + longitude;
        let hour_angle = (sidereal_time - atan2(y, x) + 180.0).rem_euclid(360.0) - 180.0;
        Self {
            midnight,
            transit: 12.0 - hour_angle / 15.0,
            declination: atan2(z, libm::hypot(x, y)),
            apparent_radius: 0.2666 / libm::hypot(along, across),
            latitude,
        }
    }

    fn crossing(&self, altitude: f64) -> Crossing {
        let cosine =
            (sin(altitude) - sin(self.latitude) * sin(self.declination)) / (cos(self.latitude) * cos(self.declination));
        match cosine {
            1.0.. => Crossing::AlwaysBelow,
            ..=-1.0 => Crossing::AlwaysAbove,
            _ => {
                let half_day = libm::acos(cosine).to_degrees() / 15.0;
                Crossing::At([self.transit - half_day, self.transit + half_day])
            }
        }
    }

    fn timestamp(&self, hours: f64) -> i64 {
        (self.midnight + hours * 3600.0) as i64
    }
}

#[builtin]
fn date_sun_info(vm: &mut Vm, timestamp: i64, latitude: f64, longitude: f64) -> Result<Array> {
    vm.require(latitude.is_finite(), 2, "must be finite")?;
    vm.require(longitude.is_finite(), 3, "must be finite")?;
    let course = Course::new(vm, timestamp, latitude, longitude);
    let events = |altitude: f64| match course.crossing(altitude) {
        Crossing::At(hours) => hours.map(|hours| Value::from(course.timestamp(hours))),
        Crossing::AlwaysAbove => [true, true].map(Value::from),
        Crossing::AlwaysBelow => [false, false].map(Value::from),
    };
    let [sunrise, sunset] = events(-50.0 / 60.0);
    let mut info = record! { "sunrise" => sunrise, "sunset" => sunset, "transit" => course.timestamp(course.transit) };
    for (kind, altitude) in [("civil", -6.0), ("nautical", -12.0), ("astronomical", -18.0)] {
        let [begin, end] = events(altitude);
        info.insert_named(format!("{kind}_twilight_begin"), begin);
        info.insert_named(format!("{kind}_twilight_end"), end);
    }
    Ok(info)
}

#[builtin(
    "date_sunrise",
    "date_sunset",
    returns = "string|int|float|false",
    deprecated = "8.1, use date_sun_info() instead"
)]
fn date_sunrise(
    vm: &mut Vm,
    timestamp: i64,
    #[named("returnFormat")]
    #[default(SUNFUNCS_RET_STRING)]
    format: i64,
    latitude: Option<f64>,
    longitude: Option<f64>,
    zenith: Option<f64>,
    #[named("utcOffset")] utc_offset: Option<f64>,
) -> Result<Value> {
    let is_setting = vm.builtin_name() == "date_sunset";
    let setting = |name: &str| ops::str_to_float(vm.ini.get(name).unwrap_or_default());
    let latitude = latitude.unwrap_or_else(|| setting("date.default_latitude"));
    let longitude = longitude.unwrap_or_else(|| setting("date.default_longitude"));
    let zenith =
        zenith.unwrap_or_else(|| setting(if is_setting { "date.sunset_zenith" } else { "date.sunrise_zenith" }));
    let formats = "must be one of SUNFUNCS_RET_TIMESTAMP, SUNFUNCS_RET_STRING, or SUNFUNCS_RET_DOUBLE";
    vm.require((SUNFUNCS_RET_TIMESTAMP..=SUNFUNCS_RET_DOUBLE).contains(&format), 2, formats)?;

    let course = Course::new(vm, timestamp, latitude, longitude);
    let Crossing::At(hours) = course.crossing(90.0 - zenith - course.apparent_radius) else { return Ok(Value::FALSE) };
    let hours = hours[usize::from(is_setting)];
    let utc_offset = utc_offset.unwrap_or_else(|| f64::from(Zone::default_of(vm).period_at(0).offset) / 3600.0);
    let local = (hours + utc_offset).rem_euclid(24.0);
    Ok(match format {
        _ if hours.is_nan() => Value::FALSE,
        SUNFUNCS_RET_TIMESTAMP => course.timestamp(hours).into(),
        _ if local.is_nan() => Value::FALSE,
        SUNFUNCS_RET_STRING => format!("{:02}:{:02}", local as i64, (local.fract() * 60.0) as i64).into(),
        _ => local.into(),
    })
}
