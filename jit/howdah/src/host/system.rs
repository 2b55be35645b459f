//! Facts about the machine and the process, for an engine that is trusted with them.

use std::ffi::{CStr, CString, c_char, c_int};
use std::mem::MaybeUninit;
use std::path::PathBuf;

use howdah_runtime::host::System;

use super::bytes_of;

pub struct Machine {
    pub executable: Option<PathBuf>,
}

/// Room for the strings in an entry of the lists of users and groups.
const ENTRY_BYTES: usize = 64 << 10;

/// Calls one of the `getpwnam_r` family, and takes something from the entry that it finds.
///
/// # Safety
/// `key` must be valid for `find`.
unsafe fn look_up<Key, Entry, T>(
    find: unsafe extern "C" fn(Key, *mut Entry, *mut c_char, usize, *mut *mut Entry) -> c_int,
    key: Key,
    take: impl FnOnce(&Entry) -> T,
) -> Option<T> {
    let mut entry = MaybeUninit::uninit();
    let mut strings = vec![0; ENTRY_BYTES];
    let mut found = std::ptr::null_mut();
    // SAFETY: the length is that of the buffer. `found` stays null, or points at the entry once that is filled.
    unsafe {
        find(key, entry.as_mut_ptr(), strings.as_mut_ptr(), strings.len(), &raw mut found);
        found.as_ref().map(take)
    }
}

impl System for Machine {
    fn executable(&self) -> Option<Vec<u8>> {
        self.executable.clone().map(bytes_of)
    }

    fn names(&self) -> [Vec<u8>; 5] {
        // SAFETY: it is made of bytes, so zeros are valid, and the call only fills it.
        let names = unsafe {
            let mut names: libc::utsname = std::mem::zeroed();
            libc::uname(&raw mut names);
            names
        };
        let fields = [names.sysname, names.nodename, names.release, names.version, names.machine];
        fields.map(|field| field.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect())
    }

    fn load_averages(&self) -> Option<[f64; 3]> {
        let mut averages = [0.0; 3];
        // SAFETY: there is room for the three that are asked for.
        (unsafe { libc::getloadavg(averages.as_mut_ptr(), 3) } == 3).then_some(averages)
    }

    #[allow(clippy::useless_conversion, reason = "microseconds are 32 bits wide on macOS")]
    fn resource_usage(&self, of_children: bool) -> Vec<(&'static str, i64)> {
        // SAFETY: it is made of integers, so zeros are valid, and the call only fills it.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(if of_children { libc::RUSAGE_CHILDREN } else { libc::RUSAGE_SELF }, &raw mut usage);
            usage
        };
        vec![
            ("ru_oublock", usage.ru_oublock),
            ("ru_inblock", usage.ru_inblock),
            ("ru_msgsnd", usage.ru_msgsnd),
            ("ru_msgrcv", usage.ru_msgrcv),
            ("ru_maxrss", usage.ru_maxrss),
            ("ru_ixrss", usage.ru_ixrss),
            ("ru_idrss", usage.ru_idrss),
            ("ru_minflt", usage.ru_minflt),
            ("ru_majflt", usage.ru_majflt),
            ("ru_nsignals", usage.ru_nsignals),
            ("ru_nvcsw", usage.ru_nvcsw),
            ("ru_nivcsw", usage.ru_nivcsw),
            ("ru_nswap", usage.ru_nswap),
            ("ru_utime.tv_usec", usage.ru_utime.tv_usec.into()),
            ("ru_utime.tv_sec", usage.ru_utime.tv_sec),
            ("ru_stime.tv_usec", usage.ru_stime.tv_usec.into()),
            ("ru_stime.tv_sec", usage.ru_stime.tv_sec),
        ]
    }

    fn identity(&self) -> [u32; 2] {
        [rustix::process::getuid().as_raw(), rustix::process::getgid().as_raw()]
    }

    fn user_id(&self, name: &[u8]) -> Option<u32> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name is a C string that outlives the call.
        unsafe { look_up(libc::getpwnam_r, name.as_ptr(), |user| user.pw_uid) }
    }

    fn user_name(&self, id: u32) -> Option<Vec<u8>> {
        // SAFETY: any id may be asked for, and an entry's name is a C string.
        unsafe { look_up(libc::getpwuid_r, id, |user| CStr::from_ptr(user.pw_name).to_bytes().to_vec()) }
    }

    fn group_id(&self, name: &[u8]) -> Option<u32> {
        let name = CString::new(name).ok()?;
        // SAFETY: the name is a C string that outlives the call.
        unsafe { look_up(libc::getgrnam_r, name.as_ptr(), |group| group.gr_gid) }
    }
}
