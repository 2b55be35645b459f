//! Open files by their numbers: copying them, and waiting for them.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::time::Duration;

use howdah_runtime::host::{Descriptor, Interest, Watch};

/// A new descriptor for the same open file, which child processes don't inherit.
pub fn duplicate(Descriptor(number): Descriptor) -> io::Result<OwnedFd> {
    // SAFETY: the call fails if the number is not open. Otherwise nothing else owns the new descriptor.
    unsafe {
        match libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 3) {
            -1 => Err(io::Error::last_os_error()),
            copy => Ok(OwnedFd::from_raw_fd(copy)),
        }
    }
}

/// See [`howdah_runtime::Host::poll`]. A signal ends the wait early, with nothing ready.
pub fn poll(watches: &mut [Watch], timeout: Duration) -> io::Result<()> {
    let entry = |watch: &Watch| {
        let events = match watch.interest {
            Interest::Read => libc::POLLIN,
            Interest::Write => libc::POLLOUT,
            Interest::Urgent => libc::POLLPRI,
        };
        libc::pollfd { fd: watch.descriptor.0, events, revents: 0 }
    };
    let mut entries: Vec<libc::pollfd> = watches.iter().map(entry).collect();
    let milliseconds = timeout.as_micros().div_ceil(1000).try_into().unwrap_or(i32::MAX);
    // SAFETY: the count is that of the entries, which outlive the call.
    if unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as libc::nfds_t, milliseconds) } < 0 {
        let error = io::Error::last_os_error();
        return if error.kind() == io::ErrorKind::Interrupted { Ok(()) } else { Err(error) };
    }
    for (watch, entry) in watches.iter_mut().zip(entries) {
        // After a hang-up or an error, reading and writing no longer wait.
        let signs = if watch.interest == Interest::Urgent { libc::POLLPRI } else { !0 };
        watch.is_ready = entry.revents & signs != 0;
    }
    Ok(())
}

/// Writes everything, and waits for room even if the descriptor has been made non-blocking.
pub fn write_all(descriptor: Descriptor, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        // SAFETY: the length is that of the bytes.
        let written = unsafe { libc::write(descriptor.0, bytes.as_ptr().cast(), bytes.len()) };
        if let Ok(written) = usize::try_from(written) {
            bytes = &bytes[written..];
            continue;
        }
        let error = io::Error::last_os_error();
        match error.kind() {
            io::ErrorKind::Interrupted => {}
            io::ErrorKind::WouldBlock => {
                poll(&mut [Watch { descriptor, interest: Interest::Write, is_ready: false }], Duration::MAX)?;
            }
            _ => return Err(error),
        }
    }
    Ok(())
}
