//! Cuts the prelude's files into declarations, so that each is compiled only when a program names it.
//!
//! A declaration starts in the first column, and ends with the next unindented line that ends in `}`.

use crate::Index;

const KEYWORDS: [&str; 5] = ["function", "class", "interface", "trait", "enum"];

/// The names with two underscores that PHP itself gives a meaning to.
const MAGIC: &str = "construct destruct get set isset unset call callStatic toString invoke clone serialize \
    unserialize sleep wakeup debugInfo set_state";

/// Puts a dot into the names of the prelude's own members, so that no program's can clash with them.
/// `howdah_runtime::class::is_hidden_member` knows them by it.
fn hide_members(declaration: &str) -> String {
    let mut pieces = declaration.split("__");
    let mut hidden = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let word = piece.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default();
        let is_own = word.starts_with(char::is_lowercase) && !MAGIC.split(' ').any(|magic| magic == word);
        hidden.extend([if is_own { "__·" } else { "__" }, piece]);
    }
    hidden
}

pub fn index(index: &mut Index, text: &str) {
    let (mut header, mut namespace) = (String::new(), String::new());
    let mut declaration = String::new();
    for line in text.lines().skip(1) {
        let code = line.trim_start();
        if let Some(name) = line.strip_prefix("namespace ") {
            header = format!("{line}\n");
            namespace = name.replace(';', "\\");
        } else if line.starts_with("use ") {
            header += line;
        } else if !code.is_empty() && !code.starts_with("//") {
            declaration.extend([code, "\n"]);
            if code == line && line.ends_with('}') {
                add(index, &namespace, &header, &std::mem::take(&mut declaration));
            }
        }
    }
    assert!(declaration.is_empty(), "a declaration has no end: {declaration}");
}

fn add(index: &mut Index, namespace: &str, header: &str, declaration: &str) {
    let mut words = declaration
        .lines()
        .filter(|line| !line.starts_with("#["))
        .flat_map(|line| line.split([' ', '(', ':', '&']))
        .filter(|word| !word.is_empty());
    let keyword = words.find(|word| KEYWORDS.contains(word));
    let name = [namespace, words.next().unwrap_or_else(|| panic!("not a declaration: {declaration}"))].concat();
    let source = [header, &hide_members(declaration)].concat();
    if keyword == Some("function") {
        index.add_function(&name, format!("howdah_runtime::LibraryFunction::Prelude({source:?})"));
    } else {
        index.class_extensions.insert(name.to_lowercase(), index.extension.clone());
        let class = index.class(&name);
        assert!(class.source.is_empty(), "{name} is declared twice");
        (class.name, class.source) = (name, source);
    }
}
