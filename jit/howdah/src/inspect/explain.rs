//! Where the time went and the findings, for a terminal.

use std::fmt::Write;

use howdah_trace::breakdown::Breakdown;
use howdah_trace::words::{counted, duration, percent};
use howdah_trace::{Trace, findings};

const MAX_FINDINGS: usize = 20;
const MAX_FUNCTIONS: usize = 5;
const MAX_QUOTED_CHARS: usize = 100;

/// A trace may come from anywhere, so none of its text gets to steer the terminal.
fn printable(text: &str) -> String {
    text.chars().map(|char| if char.is_control() { ' ' } else { char }).collect()
}

pub fn report(trace: &Trace) -> String {
    let breakdown = Breakdown::of(&trace.time);
    let all = findings::with_breakdown(trace, &breakdown);
    let mut report = format!("\n{}\n", printable(&findings::summary(trace)));
    for (finding, rank) in all.iter().take(MAX_FINDINGS).zip(1..) {
        let headline = printable(&format!("{}: {}", finding.location(trace), finding.text));
        let cost = match breakdown.ms > 0.0 {
            true => format!("{}, {}", percent(breakdown.share(finding.ms)), duration(finding.ms)),
            false => format!("roughly {}", duration(finding.ms)),
        };
        let _ = writeln!(report, "\n{rank:2}. {headline} ({cost})");
        if let Some(line) = finding.source_line(trace) {
            let _ = writeln!(report, "    | {}", printable(line).chars().take(MAX_QUOTED_CHARS).collect::<String>());
        }
        let _ = writeln!(report, "    {}", finding.advice);
    }
    if all.len() > MAX_FINDINGS {
        let others = counted((all.len() - MAX_FINDINGS) as u64, "finding");
        let _ = writeln!(report, "\n--explore also shows the other {others}.");
    } else if all.is_empty() {
        let _ = writeln!(report, "{}", findings::absence(trace));
    }
    if breakdown.ms > 0.0 {
        report += &time(trace, &breakdown);
    }
    trace.left_out.iter().for_each(|sentence| _ = writeln!(report, "{}", printable(sentence)));
    report
}

fn time(trace: &Trace, breakdown: &Breakdown) -> String {
    let share = |ms: f64| percent(breakdown.share(ms));
    let kinds = breakdown.ranked_kinds().into_iter().map(|(kind, ms)| format!("{} {}", kind.name(), share(ms)));
    let mut text = format!("\nThe time went to: {}.\n", kinds.collect::<Vec<_>>().join(", "));
    let mut functions = breakdown.ranked_functions();
    functions.retain(|(_, spent)| spent.own_ms > 0.0);
    if !functions.is_empty() {
        text += "\n     Own  Total  Function\n";
    }
    for (id, spent) in functions.into_iter().take(MAX_FUNCTIONS) {
        let most = breakdown.lines_of(id).max_by(|a, b| a.1.own_ms.total_cmp(&b.1.own_ms));
        let most = most.map(|(line, _)| format!(", most on {}", findings::location(trace, id, line)));
        let name = printable(&format!("{}{}", trace.function_name(id), most.unwrap_or_default()));
        let _ = writeln!(text, "    {:>4}   {:>4}  {name}", share(spent.own_ms), share(spent.total_ms));
    }
    text
}
