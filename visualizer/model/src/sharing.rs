//! A link to one function of a recorded trace.

use howdah_trace::{Id, Source, Trace};

use crate::link::{Page, encode};
use crate::selection::{Focus, Highlight, Selection};

pub struct Excerpt {
    pub fragment: String,
    /// What it includes, in words.
    pub includes: String,
    /// All the source that it holds.
    pub sources: Vec<Source>,
}

/// What is given up to fit, each as well as those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Loss {
    Nothing,
    OthersCode,
    Others,
    Code,
    Profiles,
}

impl Loss {
    fn words(self) -> Option<&'static str> {
        match self {
            Self::Nothing => None,
            Self::OthersCode => Some("the IR and WebAssembly of all but the selected translation"),
            Self::Others => Some("all but the selected translation"),
            Self::Code => Some("all but the selected translation, and its IR and WebAssembly"),
            Self::Profiles => Some("the time, the profiles, and all but the selected translation's regions"),
        }
    }

    /// The excerpt without what this gives up. That may leave functions that nothing inlines any more.
    fn apply(self, excerpt: &mut Trace, selected: Option<Id>) {
        excerpt.translations.retain(|it| self < Self::Others || Some(it.id) == selected);
        for translation in &mut excerpt.translations {
            if self >= Self::Code || self >= Self::OthersCode && Some(translation.id) != selected {
                (translation.ir, translation.wasm) = Default::default();
            }
        }
        if self >= Self::Profiles {
            excerpt.time = Default::default();
            excerpt.functions.iter_mut().for_each(|function| function.profile = Default::default());
        }
    }
}

/// A focus as an excerpt has it, whose sources have ids of their own. It is `None` if the excerpt lacks it.
fn carry(focus: Focus, selected: Id, whole: &Trace, excerpt: &Trace) -> Option<Focus> {
    let highlight = Highlight::new(whole, Some(focus));
    let Focus::Line { source, line } = focus else {
        return highlight.function_to_show(Some(selected)).and_then(|id| excerpt.function(id)).map(|_| focus);
    };
    let holders = excerpt.functions.iter().filter(|function| {
        let is_in_source = whole.function(function.id).is_some_and(|original| original.source == source);
        is_in_source && (function.first_line..=function.last_line).contains(&line)
    });
    // Top-level code spans the lines of the functions that it declares.
    let holder = holders.min_by_key(|function| (!highlight.touches(function.id), function.is_top_level()))?;
    Some(Focus::Line { source: holder.source, line })
}

/// A link to the selected function's part of a recorded trace. It gives up what matters least until it fits.
pub fn excerpt(page: &Page, trace: &Trace) -> Option<Excerpt> {
    let function = page.selection.function?;
    let mut excerpt = trace.excerpt(function);
    let includes = format!(
        "the settings and the source, bytecode, time, profile and translations of {}, with the functions that it inlines",
        trace.function_name(function)
    );
    [Loss::Nothing, Loss::OthersCode, Loss::Others, Loss::Code, Loss::Profiles].into_iter().find_map(|loss| {
        loss.apply(&mut excerpt, page.selection.translation);
        let apology = loss.words().map(|words| format!("To fit in a link, it leaves out {words}"));
        let mut sent = excerpt.excerpt(function);
        sent.left_out.extend(apology.iter().map(|apology| format!("{apology}.")));
        let focus = page.selection.focus.and_then(|focus| carry(focus, function, trace, &sent));
        let selection = Selection { focus, ..page.selection };
        let page = Page { view: page.view, time_limit: page.time_limit, selection, ..Page::default() };
        Some(Excerpt {
            fragment: encode(&page, Some(&sent))?,
            includes: apology.map_or_else(|| includes.clone(), |apology| format!("{includes}. {apology}")),
            sources: sent.sources,
        })
    })
}
