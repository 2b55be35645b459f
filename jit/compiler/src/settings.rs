//! The JIT's settings. Each is declared once, with its default and its help.

use std::fmt;

/// A type that a setting can have.
trait Setting: Sized {
    fn parse(text: &str) -> Option<Self>;
    fn show(&self) -> String;
    fn accepted() -> String;
}

impl Setting for bool {
    fn parse(text: &str) -> Option<Self> {
        [("0", false), ("1", true), ("off", false), ("on", true)]
            .into_iter()
            .find(|(name, _)| *name == text)
            .map(|it| it.1)
    }

    fn show(&self) -> String {
        u8::from(*self).to_string()
    }

    fn accepted() -> String {
        "0 or 1".to_owned()
    }
}

impl Setting for u32 {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|&number| number <= 1_000_000_000)
    }

    fn show(&self) -> String {
        self.to_string()
    }

    fn accepted() -> String {
        "a whole number up to 1000000000".to_owned()
    }
}

/// Declares enums whose variants each have a name, for settings, dumps and statistics.
#[macro_export]
macro_rules! named_enum {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $crate::settings::Named for $name {
            const ALL: &[Self] = &[$(Self::$variant),*];

            fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str($crate::settings::Named::name(*self))
            }
        }
    )*};
}

pub trait Named: Copy + 'static {
    const ALL: &[Self];

    fn name(self) -> &'static str;

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|variant| variant.name() == name)
    }

    /// The variants of a comma-separated list.
    fn list(names: &str) -> Option<Vec<Self>> {
        names.split(',').filter(|name| !name.is_empty()).map(Self::named).collect()
    }

    fn all_names() -> String {
        Self::ALL.iter().map(|variant| variant.name()).collect::<Vec<_>>().join(", ")
    }
}

impl<T: Named> Setting for T {
    fn parse(text: &str) -> Option<Self> {
        Self::named(text)
    }

    fn show(&self) -> String {
        self.name().to_owned()
    }

    fn accepted() -> String {
        format!("one of {}", Self::all_names())
    }
}

impl<T: Named> Setting for Vec<T> {
    fn parse(text: &str) -> Option<Self> {
        T::list(text)
    }

    fn show(&self) -> String {
        self.iter().map(|variant| variant.name()).collect::<Vec<_>>().join(",")
    }

    fn accepted() -> String {
        format!("any of {}, with commas between", T::all_names())
    }
}

named_enum! {
    /// How code is selected from live state.
    Selector {
        Tracelet = "tracelet",
        Method = "method",
        None = "none",
    }

    /// How code is selected from a profile.
    PgoSelector {
        HotCfg = "hotcfg",
        WholeCfg = "wholecfg",
        HotTrace = "hottrace",
        HotBlock = "hotblock",
        Off = "off",
    }

    /// An optimization pass.
    Pass {
        Relax = "relax",
        Dce = "dce",
        HoistChecks = "hoist-checks",
        Predict = "predict",
        Simplify = "simplify",
        Jumps = "jumps",
        Gvn = "gvn",
        Loads = "loads",
        Stores = "stores",
        Refcounts = "refcounts",
        Licm = "licm",
        Escape = "escape",
    }
}

/// A setting that doesn't exist, or a value that it doesn't take.
#[derive(Debug, PartialEq, Eq)]
pub struct SettingError(String);

impl fmt::Display for SettingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SettingError {}

/// A setting as `--help` shows it.
pub struct Description {
    pub name: &'static str,
    pub value: String,
    pub help: &'static str,
}

/// Declares [`Settings`] from rows of the form `name: Type = default, or its value under --jit eager`.
macro_rules! settings {
    ($(#[doc = $help:literal] $name:ident: $type:ty = $default:expr $(, eager $eager:expr)?;)*) => {
        #[derive(Clone, Debug)]
        pub struct Settings {
            $(#[doc = $help] pub $name: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Settings {
            /// Settings for testing, which reach every tier within a few executions.
            pub fn eager() -> Self {
                Self { $($($name: $eager,)?)* ..Self::default() }
            }

            /// Changes a setting, by its name without `jit.`.
            pub fn set(&mut self, name: &str, text: &str) -> Result<(), SettingError> {
                match name {
                    $(stringify!($name) => {
                        let wrong = || format!("jit.{name} can't be '{text}': it takes {}", <$type>::accepted());
                        self.$name = <$type as Setting>::parse(text).ok_or_else(|| SettingError(wrong()))?;
                    })*
                    _ => {
                        let names = [$(stringify!($name)),*].join(", ");
                        return Err(SettingError(format!("there is no setting jit.{name}; there are: {names}")));
                    }
                }
                Ok(())
            }

            pub fn describe(&self) -> Vec<Description> {
                vec![$(Description { name: stringify!($name), value: self.$name.show(), help: $help.trim() }),*]
            }
        }
    };
}

settings! {
    /// Compile on the main thread, for repeatable runs.
    sync: bool = false, eager true;
    /// Check each region, and the IR after each pass. A failure of the compiler is then fatal.
    verify: bool = false, eager true;
    /// Have compiled code check the types and counts that it takes on trust.
    asserts: bool = false;
    /// How to select from live state. Any but tracelet turns pgo_selector off.
    selector: Selector = Selector::Tracelet;
    /// How to select from a profile.
    pgo_selector: PgoSelector = PgoSelector::HotCfg;
    /// Let regions hold loops.
    loops: bool = true;
    /// Inline calls.
    inline: bool = true;
    /// The passes not to run.
    disable: Vec<Pass> = Vec::new();
    /// Calls and iterations before a function is profiled.
    warm: u32 = 5000, eager 2;
    /// Blocks that a short function runs while it is profiled.
    window: u32 = 400, eager 24;
    /// Further calls and iterations before it is compiled.
    hot: u32 = 300, eager 0;
    /// Times that its average instruction must run in those. It grows to twelvefold as more is compiled. A server asks a twelfth.
    payback: u32 = 2000, eager 0;
    /// Exits from a function's regions before they are compiled again. It grows with their size, and doubles each time.
    exits: u32 = 600, eager 6;
    /// Times that an exit is taken before it gets a live translation.
    live_exits: u32 = 50, eager 2;
    /// Times that a function may be compiled again.
    recompilations: u32 = 6, eager 3;
    /// Blocks under this share of their region's head are cold.
    cold_per_100000: u32 = 230;
    /// Instructions in a tracelet, or in a live region that grows.
    live_budget: u32 = 50;
    /// Instructions in a region.
    region_budget: u32 = 3000;
    /// Regions that one batch forms for a function.
    max_regions: u32 = 200;
    /// Guards in a tracelet.
    max_guards: u32 = 8;
    /// Locals and stack cells up to which a tracelet guards them all, rather than each as it is used.
    eager_guards: u32 = 0;
    /// Jumps that a tracelet follows.
    max_jumps: u32 = 5;
    /// Locals and stack cells in a frame that is compiled.
    max_live_locations: u32 = 2000;
    /// Live translations at one source key.
    live_chain: u32 = 10;
    /// Profiling blocks at one source key.
    profile_chain: u32 = 30;
    /// Classes or functions that a site is specialized for.
    polymorphism: u32 = 4;
    /// Frames in a nest of inlined calls.
    inline_depth: u32 = 8;
    /// Times that a function is inlined into itself.
    inline_recursion: u32 = 1;
    /// Cells of stack that a nest of inlined calls may use.
    inline_stack: u32 = 200;
    /// The cost of a callee that is inlined.
    inline_cost: u32 = 90;
    /// The cost of a translation, past which only tiny callees are inlined. A sparing JIT takes a third.
    inline_budget: u32 = 450;
    /// The cost of a translation, past which it calls shared routines to stay small.
    compact_cost: u32 = 150;
    /// The cost under which a function that neither loops nor calls PHP is not worth entering from the interpreter.
    entry_cost: u32 = 16, eager 0;
    /// Modules, past which nothing more is compiled.
    max_modules: u32 = 5000;
    /// Bytes of WebAssembly, likewise.
    max_bytes: u32 = 64_000_000;
    /// Name compiled code for perf.
    perf_map: bool = false;
}
