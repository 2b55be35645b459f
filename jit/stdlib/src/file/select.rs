//! Waiting for any of several streams.

use std::time::Duration;

use howdah_runtime::host::{self, Interest, Watch};

use super::backends::Cast;
use super::stream::Stream;
use crate::common::*;

/// One of the streams that the program passed.
struct Candidate {
    interest: Interest,
    key: KeyBuf,
    value: Value,
    /// Whether it can be read without asking the system.
    has_unread: bool,
}

fn timeout(vm: &mut Vm, seconds: Option<i64>, microseconds: Option<i64>) -> Result<Option<Duration>> {
    let microseconds = microseconds.unwrap_or(0);
    let Some(seconds) = seconds else {
        return vm.require(microseconds == 0, 5, "must be null when argument #4 ($seconds) is null").map(|()| None);
    };
    vm.non_negative(4, seconds)?;
    vm.non_negative(5, microseconds)?;
    Ok(Some(Duration::from_secs(seconds as u64).saturating_add(Duration::from_micros(microseconds as u64))))
}

#[builtin]
fn stream_select(
    vm: &mut Vm,
    #[typed("?array")] read: &Ref,
    #[typed("?array")] write: &Ref,
    #[typed("?array")] except: &Ref,
    #[typed("?int")] seconds: &Value,
    microseconds: Option<i64>,
) -> Result<Option<usize>> {
    let sets = [(Interest::Read, read), (Interest::Write, write), (Interest::Urgent, except)];
    let mut candidates = Vec::new();
    let mut watches = Vec::new();
    for (position, (interest, set)) in sets.into_iter().enumerate() {
        let set = set.get();
        if !set.is_null() && set.as_array().is_none() {
            return Err(vm.wrong_type(position + 1, "?array", &set));
        }
        for (key, value) in &set.into_array().unwrap_or_default() {
            let value = value.read();
            let Some(stream) = value.as_resource().and_then(Resource::native::<Stream>) else {
                let kind = if value.as_resource().is_some() { "resource" } else { "argument" };
                return Err(vm.throw_here("TypeError", &format!("supplied {kind} is not a valid stream resource")));
            };
            if let Some(descriptor) = stream.descriptor(vm, Cast::ToSelect, true)? {
                let has_unread =
                    interest == Interest::Read && (stream.unread_len() > 0 || stream.backend.has_pending());
                candidates.push(Candidate { interest, key: key.to_buf(), value, has_unread });
                watches.push(Watch { descriptor, interest, is_ready: has_unread });
            }
        }
    }
    if candidates.is_empty() {
        return Err(vm.throw("ValueError", "No stream arrays were passed"));
    }
    let timeout = timeout(vm, seconds.as_int(), microseconds)?;
    if !candidates.iter().any(|candidate| candidate.has_unread)
        && let Err(error) = vm.wait_for(&mut watches, timeout)?
    {
        let number = error.raw_os_error().unwrap_or(0);
        return vm.fail_with(format!("Unable to select [{number}]: {}", host::describe(&error)));
    }
    let ready: Vec<_> = candidates.iter().zip(&watches).filter(|(_, watch)| watch.is_ready).collect();
    for (interest, set) in sets.into_iter().filter(|(_, set)| !set.get().is_null()) {
        let of_set = ready.iter().filter(|(candidate, _)| candidate.interest == interest);
        vm.give_back(Some(set), of_set.map(|(it, _)| (it.key.clone(), it.value.clone())).collect::<Array>())?;
    }
    let mut distinct: Vec<_> = ready.iter().map(|(_, watch)| (watch.descriptor.0, watch.interest as u8)).collect();
    distinct.sort_unstable();
    distinct.dedup();
    Ok(Some(distinct.len()))
}
