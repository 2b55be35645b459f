//! When a server looks whether a file has changed since it was compiled. The names are those of PHP's opcache.

use crate::common::*;

const EXTENSION: &str = "Zend OPcache";

pub const SETTINGS: &[Setting] = &[
    // Code is kept either way. Without this, files are looked at in every request, whatever the others say.
    Setting::new("opcache.enable", "1").in_extension(EXTENSION),
    Setting::new("opcache.validate_timestamps", "1").in_extension(EXTENSION),
    // PHP's default is 2. With 0, an edit shows in the next request.
    Setting::new("opcache.revalidate_freq", "0").in_extension(EXTENSION),
];
