//! The manual's glossary, and finding its words in a sentence.

const MANUAL: &str = include_str!("../../../docs/glossary.md");

/// Each word, and what it means.
pub fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = MANUAL.lines().filter_map(|line| line.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | "));
    // The first is the table's head.
    rows.skip(1)
}

/// The entry for a word, or for its plural.
pub fn entry_for(word: &str) -> Option<&'static str> {
    let singular = word.strip_suffix('s').unwrap_or(word);
    let mut terms = entries().map(|(term, _)| term);
    terms.find(|term| term.eq_ignore_ascii_case(word) || term.eq_ignore_ascii_case(singular))
}

/// The whole sentence in pieces. The first mention of each entry is a piece of its own, and comes with that entry.
pub fn pieces(sentence: &str) -> Vec<(&str, Option<&'static str>)> {
    let mut pieces: Vec<(&str, Option<&'static str>)> = Vec::new();
    let mut done = 0;
    let mut start = 0;
    for word in sentence.split(' ') {
        let bare = word.trim_end_matches(['.', ',', ':', ';']);
        let entry = entry_for(bare).filter(|&entry| pieces.iter().all(|(_, known)| *known != Some(entry)));
        if entry.is_some() {
            pieces.extend([(&sentence[done..start], None), (bare, entry)]);
            done = start + bare.len();
        }
        start += word.len() + 1;
    }
    pieces.push((&sentence[done..], None));
    pieces
}
