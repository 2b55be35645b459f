//! What the built-in filters share: each only turns bytes into other bytes.

use std::cell::RefCell;

use super::{Buckets, Filter, Flush, Verdict};
use crate::common::*;
use crate::file::stream::Stream;

/// A converter is given at most this much at once, so that one which expands its input can be stopped in time.
const PIECE: usize = 1 << 10;

/// Why some bytes can't be converted.
pub enum Problem {
    /// A warning that names the filter.
    Invalid(&'static str),
    /// A notice in a library's own words.
    Notice(&'static str),
}

pub type Converted = std::result::Result<(), Problem>;

pub trait Converter: 'static {
    /// It may hold back an end that it can't convert yet.
    fn convert(&mut self, input: &[u8], output: &mut Vec<u8>) -> Converted;

    /// Gives up what it has held back.
    fn flush(&mut self, _output: &mut Vec<u8>, _is_closing: bool) -> Converted {
        Ok(())
    }
}

/// Changes each byte by itself.
pub struct EachByte(pub fn(u8) -> u8);

impl Converter for EachByte {
    fn convert(&mut self, input: &[u8], output: &mut Vec<u8>) -> Converted {
        output.extend(input.iter().map(|&byte| self.0(byte)));
        Ok(())
    }
}

struct Converting {
    name: String,
    converter: RefCell<Box<dyn Converter>>,
}

pub fn filter_of(name: &[u8], converter: impl Converter) -> Rc<dyn Filter> {
    Rc::new(Converting { name: lossy(name).into_owned(), converter: RefCell::new(Box::new(converter)) })
}

impl Filter for Converting {
    fn apply(&self, vm: &mut Vm, _: &Stream, input: Buckets, flush: Flush) -> Result<(Verdict, usize)> {
        let mut output = Vec::new();
        let mut converted = Ok(());
        for piece in input.iter().flat_map(|bucket| bucket.chunks(PIECE)) {
            converted = converted.and_then(|()| self.converter.borrow_mut().convert(piece, &mut output));
            vm.pace_output(&output)?;
        }
        if flush != Flush::No {
            converted =
                converted.and_then(|()| self.converter.borrow_mut().flush(&mut output, flush == Flush::Closing));
        }
        let verdict = match converted {
            Ok(()) if output.is_empty() && flush == Flush::No => Verdict::FeedMe,
            Ok(()) if output.is_empty() => Verdict::PassOn(Buckets::new()),
            Ok(()) => Verdict::PassOn([output.into()].into()),
            Err(Problem::Invalid(what)) => {
                vm.warn_here(format!("Stream filter ({}): {what}", self.name)).map(|()| Verdict::Fatal)?
            }
            Err(Problem::Notice(message)) => vm.notice_here(message).map(|()| Verdict::Fatal)?,
        };
        Ok((verdict, input.iter().map(|bucket| bucket.len()).sum()))
    }
}
