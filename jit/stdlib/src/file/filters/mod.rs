//! Filters, which change what passes through a stream. The data moves in pieces that PHP calls buckets.

pub mod chunked;
pub mod converter;
pub mod encodings;
pub mod registry;
pub mod user;
pub mod zlib;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Weak;

use super::stream::Stream;
use crate::common::*;

constants! {
    Int: STREAM_FILTER_READ = 1, STREAM_FILTER_WRITE = 2, STREAM_FILTER_ALL = 3, PSFS_ERR_FATAL = 0, PSFS_FEED_ME = 1,
    PSFS_PASS_ON = 2, PSFS_FLAG_NORMAL = 0, PSFS_FLAG_FLUSH_INC = 1, PSFS_FLAG_FLUSH_CLOSE = 2,
}

pub type Buckets = VecDeque<Str>;

/// Whether a filter should give up what it is holding back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flush {
    No,
    /// Yes, though more may come.
    Pending,
    /// Yes, for the last time.
    Closing,
}

pub enum Verdict {
    PassOn(Buckets),
    /// It has nothing to pass on yet.
    FeedMe,
    Fatal,
}

pub trait Filter {
    /// Also gives how many bytes it has consumed.
    fn apply(&self, vm: &mut Vm, stream: &Stream, input: Buckets, flush: Flush) -> Result<(Verdict, usize)>;

    /// It has been taken off its stream.
    fn close(&self, _vm: &mut Vm) -> Result<()> {
        Ok(())
    }
}

/// The filters for one direction of a stream, in the order that data meets them.
#[derive(Default)]
pub struct Chain(RefCell<Vec<Rc<dyn Filter>>>);

impl Chain {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    fn position(&self, filter: &Rc<dyn Filter>) -> Option<usize> {
        self.0.borrow().iter().position(|other| Rc::ptr_eq(other, filter))
    }

    /// Gives the last verdict, and how much the first filter has consumed.
    pub fn run(&self, vm: &mut Vm, stream: &Stream, input: Buckets, flush: Flush) -> Result<(Verdict, usize)> {
        self.run_from(0, vm, stream, input, [flush, flush])
    }

    /// The filter at `start` gets the first kind of flush, and those after it the second.
    fn run_from(
        &self,
        start: usize,
        vm: &mut Vm,
        stream: &Stream,
        mut buckets: Buckets,
        [first_flush, later_flush]: [Flush; 2],
    ) -> Result<(Verdict, usize)> {
        // A filter may add and remove others as it runs.
        let filters = self.0.borrow()[start..].to_vec();
        let mut first_consumed = None;
        for filter in filters {
            let flush = if first_consumed.is_none() { first_flush } else { later_flush };
            let (verdict, consumed) = filter.apply(vm, stream, buckets, flush)?;
            let consumed = *first_consumed.get_or_insert(consumed);
            buckets = match verdict {
                Verdict::PassOn(output) => output,
                // Those after it must still hear that the stream is ending.
                Verdict::FeedMe if flush == Flush::Closing => Buckets::new(),
                verdict => return Ok((verdict, consumed)),
            };
        }
        Ok((Verdict::PassOn(buckets), first_consumed.unwrap_or(0)))
    }

    pub fn remove_all(&self, vm: &mut Vm) -> Result<()> {
        self.0.take().iter().try_for_each(|filter| filter.close(vm))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Front,
    Back,
}

/// The resource by which a program removes a filter. It keeps neither the filter nor its stream alive.
pub struct Attachment {
    stream: Weak<Stream>,
    filter: Weak<dyn Filter>,
    direction: i64,
}

impl Native for Attachment {
    fn resource_kind(&self) -> &'static str {
        if self.filter.strong_count() > 0 { "stream filter" } else { "Unknown" }
    }
}

fn chain(stream: &Stream, direction: i64) -> &Chain {
    if direction == STREAM_FILTER_READ { &stream.read_filters } else { &stream.write_filters }
}

/// The directions in which a stream with this mode is used.
pub fn directions_of_mode(mode: &[u8]) -> i64 {
    let direction = |letters: &[u8], flag| if mode.iter().any(|it| letters.contains(it)) { flag } else { 0 };
    direction(b"r+", STREAM_FILTER_READ) | direction(b"wa+", STREAM_FILTER_WRITE)
}

/// Adds a filter for one direction. The last for reading also gets what the stream has read ahead.
pub fn attach(
    vm: &mut Vm,
    stream: &Rc<Stream>,
    filter: Rc<dyn Filter>,
    direction: i64,
    end: End,
) -> Result<Option<Attachment>> {
    if direction == STREAM_FILTER_READ && end == End::Back && stream.unread_len() > 0 {
        let output = match filter.apply(vm, stream, [stream.peek_unread()].into(), Flush::No)?.0 {
            Verdict::PassOn(output) => output,
            Verdict::FeedMe => Buckets::new(),
            Verdict::Fatal => {
                vm.warn_here("Filter failed to process pre-buffered data")?;
                return filter.close(vm).map(|()| None);
            }
        };
        stream.discard_unread();
        stream.add_unread(&output);
    }
    let attachment = Attachment { stream: Rc::downgrade(stream), filter: Rc::downgrade(&filter), direction };
    let mut filters = chain(stream, direction).0.borrow_mut();
    let position = if end == End::Front { 0 } else { filters.len() };
    filters.insert(position, filter);
    Ok(Some(attachment))
}

fn add(
    vm: &mut Vm,
    stream: &Rc<Stream>,
    name: &[u8],
    mode: i64,
    params: Option<&Value>,
    end: End,
) -> Result<Option<Resource>> {
    let directions = if mode & STREAM_FILTER_ALL == 0 { directions_of_mode(&stream.mode) } else { mode };
    let mut last = None;
    for direction in [STREAM_FILTER_READ, STREAM_FILTER_WRITE].into_iter().filter(|it| directions & it != 0) {
        let Some(filter) = registry::create(vm, name, params)? else { return Ok(None) };
        let Some(attachment) = attach(vm, stream, filter, direction, end)? else { return Ok(None) };
        last = Some(attachment);
    }
    Ok(last.map(|attachment| vm.new_resource(Rc::new(attachment))))
}

#[builtin]
fn stream_filter_append(
    vm: &mut Vm,
    stream: Rc<Stream>,
    filter_name: &[u8],
    #[default(0)] mode: i64,
    #[optional] params: Option<&Value>,
) -> Result<Option<Resource>> {
    add(vm, &stream, filter_name, mode, params, End::Back)
}

#[builtin]
fn stream_filter_prepend(
    vm: &mut Vm,
    stream: Rc<Stream>,
    filter_name: &[u8],
    #[default(0)] mode: i64,
    #[optional] params: Option<&Value>,
) -> Result<Option<Resource>> {
    add(vm, &stream, filter_name, mode, params, End::Front)
}

#[builtin]
fn stream_filter_remove(vm: &mut Vm, stream_filter: &Resource) -> Result<bool> {
    let found = stream_filter.native::<Attachment>().and_then(|attachment| {
        let (stream, filter) = (attachment.stream.upgrade()?, attachment.filter.upgrade()?);
        Some((chain(&stream, attachment.direction).position(&filter)?, stream, filter, attachment.direction))
    });
    let Some((position, stream, filter, direction)) = found else {
        return Err(vm.throw_here("TypeError", "supplied resource is not a valid stream filter resource"));
    };
    let chain = chain(&stream, direction);
    match chain.run_from(position, vm, &stream, Buckets::new(), [Flush::Closing, Flush::No])?.0 {
        Verdict::Fatal => return vm.fail_with("Unable to flush filter, not removing"),
        Verdict::FeedMe => {}
        Verdict::PassOn(output) if direction == STREAM_FILTER_READ => stream.add_unread(&output),
        Verdict::PassOn(output) => output.iter().try_for_each(|it| stream.write_unfiltered(vm, it).map(drop))?,
    }
    stream_filter.close();
    chain.0.borrow_mut().retain(|other| !Rc::ptr_eq(other, &filter));
    filter.close(vm).map(|()| true)
}
