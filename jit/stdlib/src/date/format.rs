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

/// What a letter of a layout stands for.
enum Piece {
    /// With the least number of digits.
    Number(i128, usize),
    Word(&'static str),
    Text(String),
}

impl Piece {
    fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Number(number, width) => {
                let mut buffer = itoa::Buffer::new();
                let digits = buffer.format(number.unsigned_abs() as u64);
                out.extend((number < 0).then_some(b'-'));
                out.extend(std::iter::repeat_n(b'0', width.saturating_sub(digits.len())));
                out.extend(digits.bytes());
            }
            Self::Word(word) => out.extend(word.bytes()),
            Self::Text(text) => out.extend(text.bytes()),
        }
    }
}

pub fn format(moment: &Moment, mut layout: &[u8]) -> Vec<u8> {
    use Piece::{Number, Text, Word};
    let period = moment.period();
    let [year, month, date, hour, minute, second, micro] = from_micros(moment.local_in(&period));
    let day = day_number(year, month, date);
    let (weekday_name, month_name) = (|| WEEKDAYS[weekday(day) as usize], MONTHS[month as usize - 1]);
    let mut out = Vec::with_capacity(32);
    while let Some(&letter) = layout.split_off_first() {
        let piece = match letter {
            b'd' => Number(date, 2),
            b'D' => Word(&weekday_name()[..3]),
            b'j' => Number(date, 1),
            b'l' => Word(weekday_name()),
            b'N' => Number(weekday(day - 1) + 1, 1),
            b'S' => Word(["th", "st", "nd", "rd"].get(date as usize % 10).filter(|_| date / 10 != 1).unwrap_or(&"th")),
            b'w' => Number(weekday(day), 1),
            b'z' => Number(day - day_number(year, 1, 1), 1),
            b'W' => Number(iso_week(day).1, 2),
            b'o' => Number(iso_week(day).0, 1),
            b'F' => Word(month_name),
            b'M' => Word(&month_name[..3]),
            b'm' => Number(month, 2),
            b'n' => Number(month, 1),
            b't' => Number(days_in_month(year, month), 1),
            b'L' => Number(days_in_month(year, 2) - 28, 1),
            b'y' => Number(year.rem_euclid(100), 2),
            b'X' if year >= 0 => Text(format!("+{year:04}")),
            b'x' if year >= 10000 => Text(format!("+{year}")),
            b'Y' | b'X' | b'x' => Number(year, 4),
            b'a' => Word(if hour < 12 { "am" } else { "pm" }),
            b'A' => Word(if hour < 12 { "AM" } else { "PM" }),
            b'B' => Number((i128::from(moment.timestamp) + 3600).rem_euclid(DAY) * 1000 / DAY, 3),
            b'g' => Number((hour + 11) % 12 + 1, 1),
            b'h' => Number((hour + 11) % 12 + 1, 2),
            b'G' => Number(hour, 1),
            b'H' => Number(hour, 2),
            b'i' => Number(minute, 2),
            b's' => Number(second, 2),
            b'u' => Number(micro, 6),
            b'v' => Number(micro / 1000, 3),
            b'e' => Text(moment.zone.name()),
            b'I' => Number(period.is_dst.into(), 1),
            b'O' => Text(offset_text(period.offset, "")),
            b'p' if period.offset == 0 && matches!(period.abbreviation, "UTC" | "Z" | "") => Word("Z"),
            b'P' | b'p' => Text(offset_text(period.offset, ":")),
            b'T' if period.abbreviation.is_empty() => Text(offset_text(period.offset, ":")),
            b'T' => Word(period.abbreviation),
            b'Z' => Number(period.offset.into(), 1),
            b'U' => Number(moment.timestamp.into(), 1),
            b'c' => Text(format!("{year:04}{}", lossy(&format(moment, b"-m-d\\TH:i:sP")))),
            b'r' => Text(lossy(&format(moment, DATE_RFC2822.as_bytes())).into()),
            _ => {
                out.push(if letter == b'\\' { layout.split_off_first().copied().unwrap_or(0) } else { letter });
                continue;
            }
        };
        piece.write(&mut out);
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
