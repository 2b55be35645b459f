//! The examples, each with the view that shows its idea.

use howdah_explorer_model::link::{Page, View};

pub struct Example {
    pub title: &'static str,
    pub source: &'static str,
    view: View,
    settings: &'static [(&'static str, &'static str)],
}

macro_rules! examples {
    ($($file:literal $title:literal $view:ident $($name:literal = $value:literal)*;)*) => {
        /// The page opens on the first.
        pub const EXAMPLES: &[Example] = &[$(Example {
            title: $title,
            source: include_str!(concat!("../../../www/examples/", $file)),
            view: View::$view,
            settings: &[$(($name, $value)),*],
        }),*];
    };
}

examples! {
    "types.php" "A sum that changes type" Region;
    "slow.php" "Why is this slow?" Findings;
    "guards.php" "Guards on a method call" Guards;
    "profile.php" "Cold paths stay out" Profile "jit.window" = "20000";
    "inlining.php" "What gets inlined" Inlining;
    "passes.php" "A loop, pass by pass" Passes;
    "wasm.php" "Floats in WebAssembly" Wasm;
    "phases.php" "Compiling again" Timeline;
    "selectors.php" "hotcfg beside hottrace" Compare;
}

impl Example {
    pub fn page(&self) -> Page {
        let settings = self.settings.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect();
        Page { source: self.source.to_owned(), view: self.view, settings, ..Page::default() }
    }
}
