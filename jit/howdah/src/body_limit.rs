//! How long a request's body may be, in either of the command's servers.

/// The longest body, unless `post_max_size` is more.
const MAX_BODY: u64 = 64 << 20;
/// The longest body where `post_max_size` sets no limit.
const MAX_UNLIMITED_BODY: u64 = 2 << 30;

pub fn body_limit(max_post_size: Option<u64>) -> u64 {
    max_post_size.map_or(MAX_UNLIMITED_BODY, |most| most.max(MAX_BODY))
}
