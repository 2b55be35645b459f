//! Dropping from root to another user.

use std::ffi::CString;
use std::io;

pub struct User {
    name: CString,
    pub id: libc::uid_t,
    pub group: libc::gid_t,
}

fn check(result: libc::c_int) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

impl User {
    /// Call it before any other thread has started.
    pub fn named(name: &str) -> Option<Self> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name is a C string. The entry is null, or is good until another is looked up, which no thread does.
        let entry = unsafe { libc::getpwnam(name.as_ptr()).as_ref() }?;
        Some(Self { name, id: entry.pw_uid, group: entry.pw_gid })
    }

    /// Makes the process this user's for good, with that user's groups.
    pub fn assume(&self) -> io::Result<()> {
        if rustix::process::geteuid().as_raw() == self.id {
            return Ok(());
        }
        // SAFETY: these take only numbers and a C string.
        unsafe {
            check(libc::initgroups(self.name.as_ptr(), self.group as _))?;
            check(libc::setgid(self.group))?;
            check(libc::setuid(self.id))
        }
    }
}
