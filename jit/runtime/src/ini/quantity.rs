//! Quantities such as `128M` and `0x10k`.

/// What a quantity comes to, whether or not it is well formed.
pub fn parse_quantity(text: &[u8]) -> i64 {
    read_quantity(text).0
}

/// What a quantity comes to, and PHP's complaint if it is malformed.
pub fn read_quantity(whole: &[u8]) -> (i64, Option<String>) {
    let shown = whole.escape_ascii();
    let complaint = |problem: &str, taken: &str| {
        Some(format!("Invalid quantity \"{shown}\"{problem}, interpreting as \"{taken}\" for backwards compatibility"))
    };
    let text = whole.trim_ascii();
    let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    let (radix, rest) = match unsigned {
        _ if text.is_empty() => return (0, None),
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        [b'0', b'o' | b'O', rest @ ..] => (8, rest),
        [b'0', b'b' | b'B', rest @ ..] => (2, rest),
        [b'0', b'0'..=b'9', ..] => (8, unsigned),
        [b'0', letter, ..] if shift_of(*letter).is_none() => {
            let prefix = format!("Invalid prefix \"0{}\"", letter.escape_ascii());
            return (0, Some(prefix + ", interpreting as \"0\" for backwards compatibility"));
        }
        [b'0'..=b'9', ..] => (10, unsigned),
        _ => return (0, complaint(": no valid leading digits", "0")),
    };
    let (digits, rest) = rest.split_at(rest.iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count());
    if digits.is_empty() {
        return (0, complaint(": no digits after base prefix", "0"));
    }

    let exact = u64::from_str_radix(&String::from_utf8_lossy(digits), radix).ok();
    let magnitude = i128::from(exact.unwrap_or(u64::MAX));
    let number = if text[0] == b'-' && exact.is_some() { -magnitude } else { magnitude };
    let suffix = rest.trim_ascii_start();
    let before_suffix = text[..text.len() - suffix.len()].escape_ascii();
    let shift = match suffix.last().map(|&letter| (letter, shift_of(letter))) {
        None => 0,
        Some((_, Some(shift))) => shift,
        Some((letter, None)) => {
            let problem = format!(": unknown multiplier \"{}\"", letter.escape_ascii());
            return (number as i64, complaint(&problem, &before_suffix.to_string()));
        }
    };
    let scaled = number << shift;
    let problem = match suffix {
        [_, .., letter] => complaint("", &format!("{before_suffix}{}", letter.escape_ascii())),
        _ if i64::try_from(scaled).is_ok() => None,
        _ => Some(format!(
            "Invalid quantity \"{shown}\": value is out of range, using overflow result for backwards compatibility"
        )),
    };
    (scaled as i64, problem)
}

/// The power of two that a multiplier stands for.
fn shift_of(multiplier: u8) -> Option<u32> {
    match multiplier.to_ascii_lowercase() {
        b'k' => Some(10),
        b'm' => Some(20),
        b'g' => Some(30),
        _ => None,
    }
}
