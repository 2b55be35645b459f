//! The permissions that new files don't get.
//!
//! The process has one mask, which all its threads and engines share. So a script's mask is kept here, and where it
//! lets through more than the process's, a new file's mode is set after the file is made.

use std::sync::OnceLock;

use rustix::fs::Mode;

/// `None` until the script sets one.
#[derive(Clone, Copy, Default)]
pub struct Umask(pub Option<u32>);

/// POSIX can only read the mask by changing it, so that is done once, and to a strict one.
#[allow(clippy::useless_conversion, reason = "a mode is 16 bits wide on macOS")]
fn of_process() -> u32 {
    static MASK: OnceLock<u32> = OnceLock::new();
    *MASK.get_or_init(|| {
        let mask = rustix::process::umask(Mode::RWXG | Mode::RWXO);
        rustix::process::umask(mask);
        mask.bits().into()
    })
}

impl Umask {
    pub fn replace(&mut self, mask: u32) -> u32 {
        self.0.replace(mask).unwrap_or_else(of_process)
    }

    /// The permissions to ask the system for.
    pub fn apply(self, permissions: u32) -> u32 {
        permissions & !self.0.unwrap_or(0)
    }

    /// Whether the system will take away some of the permissions that a new file should have.
    pub fn is_overruled(self, permissions: u32) -> bool {
        self.0.is_some() && self.apply(permissions) & of_process() != 0
    }
}
