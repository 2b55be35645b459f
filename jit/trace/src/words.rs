//! Numbers and lists, as a sentence has them.

/// With commas between the thousands.
pub fn number(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A number and a noun whose plural takes an `s`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// Joins items by commas, with a conjunction before the last.
pub fn listed(items: &[String], conjunction: &str) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} {conjunction} {last}", most.join(", ")),
        _ => items.concat(),
    }
}

pub fn duration(ms: f64) -> String {
    match ms {
        ..0.1 => format!("{:.0} µs", ms * 1000.0),
        ..10.0 => format!("{ms:.1} ms"),
        ..1000.0 => format!("{ms:.0} ms"),
        _ => format!("{:.2} s", ms / 1000.0),
    }
}

/// A share from 0 to 1.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        0.0 => "0%".to_owned(),
        ..0.5 => "<1%".to_owned(),
        percent => format!("{percent:.0}%"),
    }
}

pub fn bytes(count: u64) -> String {
    match count as f64 / 1e6 {
        ..1.0 => format!("{} kB", count / 1000),
        megabytes @ ..1000.0 => format!("{megabytes:.0} MB"),
        megabytes => format!("{:.1} GB", megabytes / 1000.0),
    }
}

/// A function's name without its namespace.
pub fn short_name(name: &str) -> &str {
    name.rsplit('\\').next().unwrap_or(name)
}

/// A function's name without its namespace or its class.
pub fn method_name(name: &str) -> &str {
    short_name(name).rsplit("::").next().unwrap_or(name)
}
