//! What the supervisor and a worker say to each other, over a pair of Unix sockets.
//!
//! The supervisor gives an order, and the worker answers it. A request is FastCGI's own `PARAMS` and `STDIN`. Its
//! answer is any number of `STDOUT`, `STDERR` and [`SLOW`], then one [`ANSWERED`], and at last [`DONE`].

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde_json::{Value, json};

use super::record::{Kind, malformed};

/// An order to fork. One byte follows it, which carries the child's end of its own link. The child answers there.
pub const FORK: Kind = Kind(100);
/// An order to be the worker that compiles. It has no answer.
pub const LEAD: Kind = Kind(101);
/// An order to send a [`Report`], and the stream that has it. A new worker sends one unasked.
pub const REPORT: Kind = Kind(102);
/// The client has all of its response, whose status is in the record.
pub const ANSWERED: Kind = Kind(103);
/// The worker is ready for another order. The record has a byte if it has made a new engine since the last of these.
pub const DONE: Kind = Kind(104);
/// Where a slow request is.
pub const SLOW: Kind = Kind(105);
/// What the next request's time is to be sampled under, as JSON. It has no answer.
pub const TOPIC: Kind = Kind(106);
/// An order to send a trace, with the JSON of a topic and of whether regions are wanted. Also the stream that has it.
pub const TRACE: Kind = Kind(107);

/// How a worker stands.
#[derive(Clone, Default)]
pub struct Report {
    pub pid: i32,
    /// 0 where the system doesn't say.
    pub resident_bytes: u64,
    pub max_post_size: Option<u64>,
    /// It grows whenever the worker has compiled or linked anything, and a fork starts with its parent's.
    pub code_version: u64,
    /// What this process has done itself, as `--stats` writes it.
    pub stats: String,
}

impl Report {
    pub fn to_json(&self) -> String {
        json!([self.pid, self.resident_bytes, self.max_post_size, self.code_version, self.stats]).to_string()
    }

    pub fn parse(json: &[u8]) -> io::Result<Self> {
        let (pid, resident_bytes, max_post_size, code_version, stats) = serde_json::from_slice(json)?;
        Ok(Self { pid, resident_bytes, max_post_size, code_version, stats })
    }
}

/// A figure of `--stats`, or 0.
pub fn figure(stats: &Value, key: &str) -> f64 {
    stats[key].as_f64().unwrap_or_default()
}

pub fn send_descriptor(link: impl AsFd, descriptor: BorrowedFd<'_>) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    let descriptors = [descriptor];
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::net::sendmsg(link, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

pub fn receive_descriptor(link: impl AsFd) -> io::Result<OwnedFd> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut receive =
        || rustix::net::recvmsg(&link, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty());
    rustix::io::retry_on_intr(&mut receive)?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    let descriptor = descriptor.ok_or_else(|| malformed("no descriptor came"))?;
    fcntl_setfd(&descriptor, FdFlags::CLOEXEC)?;
    Ok(descriptor)
}
