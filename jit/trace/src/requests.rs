//! The list of requests that `howdah -S --explore` gives the page. Both come from one build, so it has no version.

use crate::records;

records! {
    Requests {
        urls: Vec<Listed>,
        /// The newest first.
        recent: Vec<Visit>,
    }

    /// All the requests with one method and URL.
    Listed {
        /// The number that its trace is asked for by.
        topic: u32,
        url: String,
        requests: u64,
        ms: f64,
        slowest_ms: f64,
    }

    /// One request.
    Visit {
        topic: u32,
        status: u16,
        ms: f64,
        seconds_ago: u64,
    }
}

impl Requests {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("its keys are all strings")
    }
}
