//! Where a run's time went, as its stack was sampled. Callees and frames are referred to by their indexes plus 1.

use crate::{Id, records};

records! {
    Time {
        callees: Vec<Callee>,
        /// The tree of calls. Each frame comes after its caller.
        frames: Vec<Frame>,
        samples: Vec<Sample>,
        queries: Vec<Query>,
    }

    Callee {
        name: String,
        /// 0 for a built-in, and for what stands in for frames that were left out.
        function: Id,
        /// Whether its time counts as the calling line's own.
        is_built_in: bool,
    }

    Frame {
        /// 0 for an outermost frame.
        caller: u32,
        callee: u32,
        /// The line that the callee is at, if it has lines.
        line: u32,
    }

    /// All the time of one kind that was seen with one stack.
    Sample {
        /// The innermost, or 0 if no PHP was running.
        frame: u32,
        kind: Kind,
        ms: f64,
        /// How many separate calls of a built-in it was seen in. There may have been far more.
        calls: u64,
        /// The size of the large arrays and strings that were copied there, and of those that were freed.
        copied_bytes: u64,
        freed_bytes: u64,
    }

    /// The database queries of one shape that a line has sent.
    Query {
        function: Id,
        line: u32,
        /// The start of the SQL, with `?` for each string and number.
        text: String,
        count: u64,
    }
}

/// What time was spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// With the helpers that it calls.
    Compiled,
    Interpreted,
    BuiltIn,
    Regex,
    Database,
    Waiting,
    Collecting,
    Loading,
    /// Only on the script's own thread.
    Compiling,
    /// A kind that a newer Howdah has added.
    #[default]
    #[serde(other)]
    Other,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Compiled => "compiled code",
            Self::Interpreted => "interpreter",
            Self::BuiltIn => "built-ins",
            Self::Regex => "regex",
            Self::Database => "database",
            Self::Waiting => "waiting",
            Self::Collecting => "collecting",
            Self::Loading => "loading",
            Self::Compiling => "compiling",
            Self::Other => "other",
        }
    }
}

impl Time {
    pub fn is_measured(&self) -> bool {
        self.ms() > 0.0
    }

    pub fn ms(&self) -> f64 {
        self.samples.iter().map(Sample::ms).sum()
    }

    pub fn callee(&self, number: u32) -> Option<&Callee> {
        self.callees.get((number as usize).checked_sub(1)?)
    }

    pub fn frame(&self, number: u32) -> Option<&Frame> {
        self.frames.get((number as usize).checked_sub(1)?)
    }

    /// Each frame with its number. One whose caller doesn't come before it is given as outermost.
    pub fn numbered_frames(&self) -> impl DoubleEndedIterator<Item = (u32, Frame)> {
        self.frames.iter().enumerate().map(|(index, frame)| {
            let caller = if frame.caller as usize <= index { frame.caller } else { 0 };
            (index as u32 + 1, Frame { caller, ..*frame })
        })
    }

    /// The samples whose frames there are.
    pub fn sound_samples(&self) -> impl Iterator<Item = &Sample> {
        self.samples.iter().filter(|sample| sample.frame as usize <= self.frames.len())
    }
}

impl Sample {
    /// Its time, within bounds that no sum of them overflows.
    pub fn ms(&self) -> f64 {
        self.ms.clamp(0.0, 1e15)
    }
}
