//! The stream filter `convert.iconv.FROM/TO`.

use std::cell::{Cell, RefCell};

use howdah_stdlib::file::filters::registry::FilterKind;
use howdah_stdlib::file::filters::{Buckets, Filter, Flush, Verdict};
use howdah_stdlib::file::stream::Stream;

use super::conversion::{Charset, INCOMPLETE};
use crate::common::*;

pub const FILTERS: &[FilterKind] = &[("convert.iconv.*", create)];

/// No character takes more bytes.
const LONGEST_CHARACTER: usize = 4;

struct Converting {
    names: String,
    from: Cell<Charset>,
    to: Cell<Charset>,
    /// The start of a character whose end hasn't come.
    held: RefCell<Vec<u8>>,
    has_started: Cell<bool>,
}

fn create(vm: &mut Vm, name: &[u8], _: Option<&Value>) -> Result<Option<Rc<dyn Filter>>> {
    let name = lossy(name);
    let Some((from, to)) = name["convert.iconv.".len()..].split_once(['/', '.']) else { return Ok(None) };
    let names = format!("\"{from}\"=>\"{to}\"");
    let Some((from, to)) = Charset::find(vm, from.as_bytes())?.zip(Charset::find(vm, to.as_bytes())?) else {
        return Ok(None);
    };
    Ok(Some(Rc::new(Converting {
        names,
        from: from.into(),
        to: to.into(),
        held: RefCell::default(),
        has_started: false.into(),
    })))
}

impl Converting {
    /// A byte order mark is met only once, so the order that it gives is kept.
    fn settle_byte_order(&self, vm: &mut Vm, start: &[u8]) -> Result<usize> {
        let name = self.from.get().encoding.name;
        let (suffix, length) = match (name, start) {
            ("UTF-16", [0xff, 0xfe, ..]) => ("LE", 2),
            ("UTF-32", [0xff, 0xfe, 0, 0, ..]) => ("LE", 4),
            _ => return Ok(0),
        };
        Charset::find(vm, format!("{name}{suffix}").as_bytes())?.into_iter().for_each(|found| self.from.set(found));
        Ok(length)
    }
}

impl Filter for Converting {
    fn apply(&self, vm: &mut Vm, _: &Stream, input: Buckets, flush: Flush) -> Result<(Verdict, usize)> {
        let consumed = input.iter().map(|bucket| bucket.len()).sum();
        let mut bytes = self.held.take();
        input.iter().for_each(|bucket| bytes.extend(bucket.iter()));
        // An encoding that shifts between states is converted whole.
        let is_stateful = [self.from.get(), self.to.get()].iter().any(|it| it.encoding.name.contains("2022"));
        if bytes.is_empty() || is_stateful && flush == Flush::No {
            self.held.replace(bytes);
            return Ok((if flush == Flush::No { Verdict::FeedMe } else { Verdict::PassOn(Buckets::new()) }, consumed));
        }
        if !self.has_started.replace(true) {
            let mark = self.settle_byte_order(vm, &bytes)?;
            bytes.drain(..mark);
        }
        for held in 0..LONGEST_CHARACTER.min(bytes.len() + 1) {
            let (whole, rest) = bytes.split_at(bytes.len() - held);
            match self.from.get().convert(vm, whole, &self.to.get())? {
                Ok(output) => {
                    self.held.replace(rest.to_vec());
                    self.to.set(self.to.get().continued(vm)?);
                    return Ok((Verdict::PassOn([output.into()].into()), consumed));
                }
                Err(INCOMPLETE) if flush != Flush::Closing => {}
                Err(_) => break,
            }
        }
        vm.warn_here(format!("iconv stream filter ({}): invalid multibyte sequence", self.names))?;
        Ok((Verdict::Fatal, consumed))
    }
}
