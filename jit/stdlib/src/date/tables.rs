//! What PHP knows about zones beyond their rules. `jit/stdlib/tables/zones.php` writes the files.

use std::sync::LazyLock;

use super::zone::Period;

/// An abbreviation's line, split into the abbreviation and its meanings.
static ABBREVIATIONS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    include_str!("tables/abbreviations.txt").lines().filter_map(|line| line.split_once(',')).collect()
});

/// A zone that has used an abbreviation, and what for. The military letters have no zone.
pub struct Use {
    pub period: Period,
    pub zone: Option<&'static str>,
}

/// Where a zone in present use is.
pub struct Location {
    pub zone: &'static str,
    pub country: &'static str,
    pub latitude: f64,
    pub longitude: f64,
    pub comments: &'static str,
}

pub fn abbreviations() -> impl Iterator<Item = &'static str> {
    ABBREVIATIONS.iter().map(|entry| entry.0)
}

/// The most common comes first.
pub fn uses_of(word: &[u8]) -> impl Iterator<Item = Use> + use<> {
    let entry = ABBREVIATIONS.iter().find(|entry| entry.0.as_bytes().eq_ignore_ascii_case(word));
    let (abbreviation, meanings) = entry.copied().unwrap_or_default();
    meanings.split(',').flat_map(move |meaning| {
        let mut words = meaning.split(' ');
        let offset = words.next().and_then(|offset| offset.parse().ok()).unwrap_or(0);
        let period = Period { offset, is_dst: words.next() == Some("d"), abbreviation };
        words.map(move |zone| Use { period, zone: Some(zone).filter(|&zone| zone != "-") })
    })
}

pub fn abbreviation(word: &[u8]) -> Option<Period> {
    uses_of(word).next().map(|first| first.period)
}

/// The zone that stands for an offset.
pub fn zone_with_offset(offset: i64, is_dst: bool) -> Option<&'static str> {
    let start = format!("{offset} {} ", if is_dst { 'd' } else { 's' });
    include_str!("tables/offsets.txt").lines().find_map(|line| line.strip_prefix(&start))
}

pub fn locations() -> impl Iterator<Item = Location> {
    include_str!("tables/locations.txt").lines().filter_map(|line| {
        let mut words = line.splitn(5, ' ');
        let degrees = |word: &str| word.parse::<u32>().ok().map(|parts| f64::from(parts) / 100_000.0);
        Some(Location {
            zone: words.next()?,
            country: words.next()?,
            latitude: degrees(words.next()?)? - 90.0,
            longitude: degrees(words.next()?)? - 180.0,
            comments: words.next().unwrap_or_default(),
        })
    })
}
