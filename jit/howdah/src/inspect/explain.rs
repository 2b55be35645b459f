//! The findings, for a terminal.

use std::fmt::Write;

use howdah_trace::words::{counted, duration};
use howdah_trace::{Trace, findings};

const MAX_SHOWN: usize = 20;
const MAX_QUOTED_CHARS: usize = 100;

/// A trace may come from anywhere, so none of its text gets to steer the terminal.
fn printable(text: &str) -> String {
    text.chars().map(|char| if char.is_control() { ' ' } else { char }).collect()
}

pub fn report(trace: &Trace) -> String {
    let (all, mut report) = (findings::of(trace), format!("\n{}\n", findings::summary(trace)));
    for (finding, rank) in all.iter().take(MAX_SHOWN).zip(1..) {
        let headline = printable(&format!("{}: {}", finding.location(trace), finding.text));
        let _ = writeln!(report, "\n{rank:2}. {headline} (roughly {})", duration(finding.estimated_ms));
        if let Some(line) = finding.source_line(trace) {
            let _ = writeln!(report, "    | {}", printable(line).chars().take(MAX_QUOTED_CHARS).collect::<String>());
        }
        let _ = writeln!(report, "    {}", finding.advice);
    }
    if all.len() > MAX_SHOWN {
        let _ = writeln!(
            report,
            "\n--explore also shows the other {}.",
            counted((all.len() - MAX_SHOWN) as u64, "finding")
        );
    } else if all.is_empty() && !trace.translations.is_empty() {
        report += "Nothing held the compiled code back.\n";
    }
    trace.left_out.iter().for_each(|sentence| _ = writeln!(report, "{}", printable(sentence)));
    report
}
