//! Dates as text.

use super::calendar::*;
use super::moment::Moment;
use super::zone::{Zone, offset_text};
use crate::common::*;

constants! {
    Text: DATE_ATOM = "Y-m-d\\TH:i:sP", DATE_COOKIE = "l, d-M-Y H:i:s T", DATE_ISO8601 = "Y-m-d\\TH:i:sO",
    DATE_ISO8601_EXPANDED = "X-m-d\\TH:i:sP", DATE_RFC822 = "D, d M y H:i:s O", DATE_RFC850 = "l, d-M-y H:i:s T",
    DATE_RFC1036 = DATE_RFC822, DATE_RFC1123 = DATE_RFC2822, DATE_RFC7231 = "D, d M Y H:i:s \\G\\M\\T",
    DATE_RFC2822 = "D, d M Y H:i:s O", DATE_RFC3339 = DATE_ATOM, DATE_RFC3339_EXTENDED = "Y-m-d\\TH:i:s.vP",
    DATE_RSS = DATE_RFC2822, DATE_W3C = DATE_ATOM,
}

/// Formats by a layout that a script has given, which may be of any length.
pub fn format_given(vm: &mut Vm, moment: &Moment, layout: &[u8]) -> Result<Vec<u8>> {
    paced::convert(vm, layout, Some(b'\\'), |piece| format(moment, piece))
}

/// A Unix time as HTTP's headers write it.
pub fn http_date(time: i64) -> Vec<u8> {
    format(&Moment::at(i128::from(time) * 1_000_000, Zone::Offset(0)), br"D, d M Y H:i:s \G\M\T")
}

pub fn format(moment: &Moment, mut layout: &[u8]) -> Vec<u8> {
    let [year, month, date, hour, minute, second, micro] = moment.fields();
    let (day, period) = (day_number(year, month, date), moment.zone.period_at(moment.timestamp));
    let (weekday_name, month_name) = (WEEKDAYS[weekday(day) as usize], MONTHS[month as usize - 1]);
    let two = |number: i128| format!("{number:02}");
    let signed_year = |plus| format!("{}{:04}", if year < 0 { "-" } else { plus }, year.abs());
    let mut out = Vec::new();
    while let Some(&letter) = layout.split_off_first() {
        let text = match letter {
            b'd' => two(date),
            b'D' => weekday_name[..3].into(),
            b'j' => date.to_string(),
            b'l' => weekday_name.into(),
            b'N' => (weekday(day - 1) + 1).to_string(),
            b'S' => {
                (*["th", "st", "nd", "rd"].get(date as usize % 10).filter(|_| date / 10 != 1).unwrap_or(&"th")).into()
            }
            b'w' => weekday(day).to_string(),
            b'z' => (day - day_number(year, 1, 1)).to_string(),
            b'W' => two(iso_week(day).1),
            b'o' => iso_week(day).0.to_string(),
            b'F' => month_name.into(),
            b'M' => month_name[..3].into(),
            b'm' => two(month),
            b'n' => month.to_string(),
            b't' => days_in_month(year, month).to_string(),
            b'L' => (days_in_month(year, 2) - 28).to_string(),
            b'y' => two(year.rem_euclid(100)),
            b'Y' => signed_year(""),
            b'X' => signed_year("+"),
            b'x' => signed_year(if year >= 10000 { "+" } else { "" }),
            b'a' => if hour < 12 { "am" } else { "pm" }.into(),
            b'A' => if hour < 12 { "AM" } else { "PM" }.into(),
            b'B' => format!("{:03}", (i128::from(moment.timestamp) + 3600).rem_euclid(DAY) * 1000 / DAY),
            b'g' => ((hour + 11) % 12 + 1).to_string(),
            b'h' => two((hour + 11) % 12 + 1),
            b'G' => hour.to_string(),
            b'H' => two(hour),
            b'i' => two(minute),
            b's' => two(second),
            b'u' => format!("{micro:06}"),
            b'v' => format!("{:03}", micro / 1000),
            b'e' => moment.zone.name(),
            b'I' => u8::from(period.is_dst).to_string(),
            b'O' => offset_text(period.offset, ""),
            b'p' if period.offset == 0 && matches!(period.abbreviation, "UTC" | "Z" | "") => "Z".into(),
            b'P' | b'p' => offset_text(period.offset, ":"),
            b'T' if period.abbreviation.is_empty() => offset_text(period.offset, ":"),
            b'T' => period.abbreviation.into(),
            b'Z' => period.offset.to_string(),
            b'U' => moment.timestamp.to_string(),
            b'c' => format!("{year:04}{}", lossy(&format(moment, b"-m-d\\TH:i:sP"))),
            b'r' => lossy(&format(moment, DATE_RFC2822.as_bytes())).into(),
            _ => {
                out.push(if letter == b'\\' { layout.split_off_first().copied().unwrap_or(0) } else { letter });
                continue;
            }
        };
        out.extend(text.bytes());
    }
    out
}

/// C's `strftime`, in the C locale.
pub fn format_like_c(moment: &Moment, mut layout: &[u8]) -> Vec<u8> {
    const EQUIVALENTS: &str = "a=D|A=l|d=d|u=N|w=w|V=W|G=o|b=M|h=M|B=F|m=m|y=y|Y=Y|H=H|I=h|M=i|\
        p=A|P=a|r=h:i:s A|R=H:i|S=s|\
        T=H:i:s|X=H:i:s|z=O|Z=T|D=m/d/y|x=m/d/y|F=Y-m-d|s=U|n=\n|t=\t|%=%";
    let [year, month, date, hour, ..] = moment.fields();
    let (day, new_year) = (day_number(year, month, date), day_number(year, 1, 1));
    let mut out = Vec::new();
    while let Some(&byte) = layout.split_off_first() {
        let Some(&letter) = (if byte == b'%' { layout.split_off_first() } else { None }) else {
            out.push(byte);
            continue;
        };
        out.extend(match letter {
            _ if let Some(entry) = EQUIVALENTS.split('|').find(|entry| entry.as_bytes()[0] == letter) => {
                format(moment, &entry.as_bytes()[2..])
            }
            b'c' => format_like_c(moment, b"%a %b %e %T %Y"),
            b'e' => format!("{date:2}").into(),
            b'k' => format!("{hour:2}").into(),
            b'l' => format!("{:2}", (hour + 11) % 12 + 1).into(),
            b'j' => format!("{:03}", day - new_year + 1).into(),
            b'C' => format!("{:02}", year.div_euclid(100)).into(),
            b'g' => format!("{:02}", iso_week(day).0.rem_euclid(100)).into(),
            b'U' | b'W' => {
                format!("{:02}", (day - new_year + 7 - weekday(day - i128::from(letter == b'W'))) / 7).into()
            }
            _ => vec![byte, letter],
        });
    }
    out
}
