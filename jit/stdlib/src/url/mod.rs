//! URLs and query strings.

pub(crate) mod parse;
pub(crate) mod query;
pub(crate) mod variables;

use crate::common::*;

/// These apply only where links are rewritten, which `session.use_trans_sid` would ask for.
pub const SETTINGS: &[Setting] = &[
    Setting::new("session.trans_sid_hosts", ""),
    Setting::new("session.trans_sid_tags", "a=href,area=href,frame=src,form="),
    Setting::new("url_rewriter.hosts", ""),
    Setting::new("url_rewriter.tags", "form="),
];
