//! The forms of dates and times that `strtotime` knows, in the notation of [`super::scanner`].

use super::scanner::Definitions;

/// What a piece of text means.
///
/// Dates and times have a recipe, whose letters say what to read next:
///
/// | Letter | Reads |
/// |---|---|
/// | `Y`, `y`, `X` | A year: as it is, with a century added if it is short, and with a sign |
/// | `m`, `M`, `d` | A month as a number, a month by name, and a day |
/// | `1`, `j`, `W` | Nothing, for the first of the month; a day of the year; an ISO week and maybe its day |
/// | `T` | Nothing: the time starts here |
/// | `h`, `i`, `s` | An hour, a minute and a second |
/// | `I`, `S`, `f` | A minute, a second and a fraction, each only if its separator is there |
/// | `A`, `z` | `am` or `pm`, and a zone, each only if it is there |
#[derive(Clone, Copy)]
pub enum Meaning {
    Nothing,
    Date(&'static str),
    Time(&'static str),
    DateAndTime(&'static str),
    Year,
    /// Four digits, which are a time unless there has been one.
    TimeOrYear,
    DaysFromToday(i128),
    Noon,
    Midnight,
    Timestamp,
    EdgeOfMonth,
    QuarterOfHour,
    WeekdayOfMonth,
    Weekday,
    RelativeWeek,
    RelativeInWords,
    RelativeInDigits,
    Ago,
    Zone,
}

/// Of two rules that match equally much, the first wins.
pub const RULES: &[(&str, Meaning)] = &[
    ("'yesterday'", Meaning::DaysFromToday(-1)),
    ("'now'", Meaning::Nothing),
    ("'noon'", Meaning::Noon),
    ("'midnight'|'today'", Meaning::Midnight),
    ("'tomorrow'", Meaning::DaysFromToday(1)),
    ("@-?[0-9]+(.[0-9]{0,6})?", Meaning::Timestamp),
    ("('first'|'last')' day of'", Meaning::EdgeOfMonth),
    ("('back'|'front')' of '<h>(<space>?<half>)?", Meaning::QuarterOfHour),
    ("<count><space><day name><space>'of'", Meaning::WeekdayOfMonth),
    ("<h12><space>?<half>|<time12>", Meaning::Time("hISA")),
    ("<h12>:<ii>:<ss>[:.][0-9]+<half>", Meaning::Time("hisfA")),
    ("'t'<h>|'t'?<h>[:.]<i>([:.]<s>(.[0-9]+)?)?", Meaning::Time("hISf")),
    ("'t'?<hh><ii>", Meaning::TimeOrYear),
    ("'t'?<hh><ii><ss>", Meaning::Time("his")),
    ("<m>/<d>", Meaning::Date("md")),
    ("<m>/<d>/<y>", Meaning::Date("mdy")),
    ("[+-]?<yyyy>-<mm>-<dd>|<yyyy>/<mm>/<dd>/?|<yyyy>/<m>/<d>|[+-][0-9]{5,19}-<mm>-<dd>", Meaning::Date("Xmd")),
    ("<yyyy>-<m>", Meaning::Date("ym1")),
    ("<y>-<m>-<d>", Meaning::Date("ymd")),
    ("<d><gap><month>[ .-]*<y>", Meaning::Date("dMy")),
    ("<d>[.\t-]<m>[.-]<yyyy>|<d>[.\t]<m>.[0-9][0-9]", Meaning::Date("dmy")),
    ("<month><gap><yyyy>", Meaning::Date("My1")),
    ("<yyyy><gap><month>", Meaning::Date("yM1")),
    ("<month><gap><d><after day><y>", Meaning::Date("Mdy")),
    ("<month and day>", Meaning::Date("Md")),
    ("<d><gap><month>", Meaning::Date("dM")),
    ("<yyyy><mm><dd>", Meaning::Date("Ymd")),
    ("<yyyy><mm><dd>(T<h>:<ii>:<ss>|'t'<h><ii><ss>)", Meaning::DateAndTime("Ymdhis")),
    ("<yyyy>-<mm>-<dd>T<hh>:<ii>:<ss>.[0-9]+<offset>?", Meaning::DateAndTime("Ymdhisfz")),
    ("<yyyy>-<m>-<d>T<h>:<i>:<s>|<yyyy>:<mm>:<dd> <hh>:<ii>:<ss>", Meaning::DateAndTime("Ymdhis")),
    ("<yyyy>[.-]?(00[1-9]|0[1-9][0-9]|[12][0-9][0-9]|3[0-5][0-9]|36[0-6])", Meaning::Date("yj")),
    ("<yyyy>-?W(0[1-9]|[1-4][0-9]|5[0-3])(-?[0-7])?", Meaning::Date("YW")),
    ("<short month>-<dd>-<y>", Meaning::Date("Mdy")),
    ("<y>-<short month>-<dd>", Meaning::Date("yMd")),
    ("<d>/<short month>/<yyyy>:<hh>:<ii>:<ss><space><offset>", Meaning::DateAndTime("dMYhisz")),
    ("<yyyy>", Meaning::Year),
    ("'ago'", Meaning::Ago),
    ("<day name>|'weekday''s'?", Meaning::Weekday),
    ("<direction><space>'week'", Meaning::RelativeWeek),
    ("<count><space><unit>", Meaning::RelativeInWords),
    ("<long month>|<short month>", Meaning::Date("M")),
    ("<offset>|<zone>", Meaning::Zone),
    ("<month and day><time12>", Meaning::Date("MdThiSA")),
    ("<month and day>'t'?<h>[:.]<i>([:.]<s>|[:.]<ss><space>?(<offset>|<zone>))?", Meaning::Date("MdThiSz")),
    ("[+-]*[ \t]*[0-9]{1,13}<space>?(<unit>|'week')", Meaning::RelativeInDigits),
    ("[\0\n.,]|<space>", Meaning::Nothing),
];

pub const DEFINITIONS: Definitions = &[
    ("space", "([ \t]|\u{a0}|\u{202f})+"),
    ("gap", "[ \t.-]*"),
    ("y", "[0-9]{1,4}"),
    ("yyyy", "[0-9]{4,4}"),
    ("m", "0?[0-9]|1[0-2]"),
    ("mm", "0[0-9]|1[0-2]"),
    ("d", "([0-2]?[0-9]|3[01])(st|nd|rd|th)?"),
    ("dd", "[0-2][0-9]|3[01]"),
    ("h", "[01]?[0-9]|2[0-4]"),
    ("hh", "[01][0-9]|2[0-4]"),
    ("h12", "0?[1-9]|1[0-2]"),
    ("i", "[0-5]?[0-9]"),
    ("ii", "[0-5][0-9]"),
    ("s", "<i>|60"),
    ("ss", "<ii>|60"),
    ("half", "[AaPp].?[Mm].?[\0\t ]"),
    ("time12", "<h12>[:.](<ii>|<i>[:.]<ss>)<space>?<half>"),
    ("offset", "(GMT)?[+-](<h>(:?<i>)?|<hh><ii><ss>|<hh>:<ii>:<ss>)"),
    ("zone", "[(]?[A-Za-z]{1,6}[)]?|[A-Z][a-z]+([_/-][A-Za-z]+)+"),
    (
        "long month",
        "'january'|'february'|'march'|'april'|'june'|'july'|'august'|'september'|'october'|'november'|'december'",
    ),
    ("short month", "'jan'|'feb'|'mar'|'apr'|'may'|'jun'|'jul'|'aug'|'sep''t'?|'oct'|'nov'|'dec'"),
    ("month", "<long month>|<short month>|I[VX]|V?I{1,3}|V|XI{0,2}"),
    ("after day", "[,.stndrh\t ]+"),
    ("month and day", "<month><gap><d>(<after day>|\0)"),
    (
        "day name",
        "('sun'|'mon'|'tues'|'wednes'|'thurs'|'fri'|'satur')'day''s'?|'sun'|'mon'|'tue''s'?|'wed''nes'?|\
         'thu'('r''s'?)?|'fri'|'sat'",
    ),
    ("direction", "'next'|'last'|'previous'|'this'"),
    (
        "count",
        "<direction>|'first'|'second'|'third'|'fourth'|'fifth'|'sixth'|'seventh'|'eight''h'?|'ninth'|'tenth'|\
         'eleventh'|'twelfth'",
    ),
    (
        "unit",
        "'ms'|'µs'|'weeks'|<day name>|\
         (('m'|'µ'|'u')?'sec'|('milli'|'micro')?'second'|'min''ute'?|'hour'|'week'?'day'|'fort''h'?'night'|'month'|\
         'year')'s'?",
    ),
];
