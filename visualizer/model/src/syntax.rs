//! Colouring PHP for the editor. This must take any text, finished or not, so it knows only what tokens look like.

const KEYWORDS: &str = "abstract and array as bool break callable case catch class clone const continue declare \
    default do echo else elseif empty enum exit extends false final finally float fn for foreach function global goto \
    if implements include include_once instanceof insteadof int interface isset iterable list match mixed namespace \
    never new null object or parent print private protected public readonly require require_once return self static \
    string switch throw trait true try unset use void while xor yield";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token {
    Plain,
    Comment,
    Text,
    Variable,
    Number,
    Keyword,
}

fn is_word(char: char) -> bool {
    char.is_alphanumeric() || char == '_' || !char.is_ascii()
}

fn word_length(text: &str) -> usize {
    text.find(|char| !is_word(char)).unwrap_or(text.len())
}

/// The length of what ends with `end`, which is looked for from `from`, or else of all the text.
fn through(text: &str, from: usize, end: &str) -> usize {
    text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
}

fn quoted_length(text: &str, quote: char) -> usize {
    let mut is_escaped = true;
    let closes = |char: char| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = !was_escaped && char == '\\';
        !was_escaped && char == quote
    };
    text.find(closes).map_or(text.len(), |at| at + 1)
}

fn heredoc_length(text: &str) -> usize {
    let label = text[3..].trim_start_matches([' ', '"', '\'']);
    let label = &label[..word_length(label)];
    let mut ends = text.match_indices('\n').map(|(at, _)| text[at + 1..].trim_start_matches([' ', '\t']));
    let rest = ends.find_map(|line| line.strip_prefix(label).filter(|rest| !rest.starts_with(is_word)));
    text.len() - rest.map_or(0, str::len)
}

/// The token at the start of some code, and its length.
fn next(text: &str, first: char) -> (Token, usize) {
    match first {
        '/' if text.starts_with("/*") => (Token::Comment, through(text, 2, "*/")),
        '/' | '#' if text.starts_with("//") || first == '#' && !text.starts_with("#[") => {
            (Token::Comment, through(text, 1, "\n"))
        }
        '"' | '\'' | '`' => (Token::Text, quoted_length(text, first)),
        '<' if text.starts_with("<<<") => (Token::Text, heredoc_length(text)),
        '<' if text.starts_with("<?php") => (Token::Keyword, "<?php".len()),
        '?' if text.starts_with("?>") => (Token::Plain, text.find("<?").unwrap_or(text.len())),
        '$' => (Token::Variable, 1 + word_length(&text[1..])),
        '0'..='9' => (Token::Number, text.find(|char| !is_word(char) && char != '.').unwrap_or(text.len())),
        _ if is_word(first) => {
            let word = &text[..word_length(text)];
            let is_keyword = KEYWORDS.split_whitespace().any(|keyword| keyword.eq_ignore_ascii_case(word));
            (if is_keyword { Token::Keyword } else { Token::Plain }, word.len())
        }
        _ => (Token::Plain, first.len_utf8()),
    }
}

/// The whole text, in pieces.
pub fn tokens(text: &str) -> Vec<(Token, &str)> {
    let (mut pieces, mut at): (Vec<(Token, &str)>, _) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let (token, length) = next(&text[at..], first);
        let joined = pieces.pop_if(|(last, _)| *last == token).map_or(0, |(_, piece)| piece.len());
        pieces.push((token, &text[at - joined..at + length]));
        at += length;
    }
    pieces
}
