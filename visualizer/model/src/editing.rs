//! What Enter and Tab do to a text. Offsets are in bytes.

use std::ops::Range;

const INDENT: &str = "    ";

/// Text to put in place of a range.
#[derive(Debug, PartialEq)]
pub struct Replacement {
    pub range: Range<usize>,
    pub text: String,
    /// Whether the new text is then selected, rather than have the caret after it.
    pub stays_selected: bool,
}

fn line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// A new line, indented as the one that it breaks.
pub fn new_line(text: &str, selection: Range<usize>) -> Replacement {
    let before = &text[line_start(text, selection.start)..selection.start];
    Replacement { range: selection, text: format!("\n{}", indentation(before)), stays_selected: false }
}

/// One level more for the selected lines, or at the caret. A text that indents by tabs gets a tab.
pub fn indent(text: &str, selection: Range<usize>) -> Replacement {
    let level = if text.contains("\n\t") { "\t" } else { INDENT };
    if selection.is_empty() {
        return Replacement { range: selection, text: level.to_owned(), stays_selected: false };
    }
    change_lines(text, selection, |line| if line.trim().is_empty() { line.to_owned() } else { [level, line].concat() })
}

/// One level less for the lines that the selection touches.
pub fn outdent(text: &str, selection: Range<usize>) -> Replacement {
    let stays_selected = !selection.is_empty();
    let outdented = change_lines(text, selection, |line| {
        let spaces = line.bytes().take(INDENT.len()).take_while(|&byte| byte == b' ').count();
        line.strip_prefix('\t').unwrap_or(&line[spaces..]).to_owned()
    });
    Replacement { stays_selected, ..outdented }
}

fn change_lines(text: &str, selection: Range<usize>, change: impl Fn(&str) -> String) -> Replacement {
    let start = line_start(text, selection.start);
    let end = match selection.is_empty() {
        true => selection.end.max(start + indentation(&text[start..]).len()),
        false => selection.end,
    };
    let changed = text[start..end].split_inclusive('\n').map(change).collect();
    Replacement { range: start..end, text: changed, stays_selected: true }
}

/// The offset in bytes of one in UTF-16, which is how a browser counts.
pub fn byte_offset(text: &str, units: u32) -> usize {
    let mut passed = 0;
    let mut is_reached = |char: char| {
        let is_reached = passed >= units as usize;
        passed += char.len_utf16();
        is_reached
    };
    text.char_indices().find(|&(_, char)| is_reached(char)).map_or(text.len(), |(offset, _)| offset)
}

pub fn units(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}
