//! Telling a built-in's time from its caller's.
//!
//! A sampled program gets a copy of each built-in, whose code is [`call_sampled`], and which always has a frame.
//! Other programs pay nothing.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::queries::Role;
use super::{Activity, Sampler};
use crate::builtin::BuiltinCall;
use crate::heap::Interrupts;
use crate::{Args, Body, Builtin, Func, Result, Step, Vm};

/// The copies, by their originals' addresses. They are never freed, so all engines share them.
static COPIES: Mutex<BTreeMap<usize, &'static Builtin>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy)]
pub(super) struct Original {
    call: BuiltinCall,
    role: Option<Role>,
}

/// Has the calls of a function that has just got its id sampled, if it is a built-in.
pub(crate) fn wrap_builtin(sampler: &mut Sampler, func: &mut Func) {
    let Body::Builtin(builtin) = func.body else { return };
    // A function that is derived from a built-in shares its body, which then is a copy already.
    let mut copies = COPIES.lock().unwrap_or_else(PoisonError::into_inner);
    let original = sampler.builtins.iter().flatten().find(|(copy, _)| std::ptr::eq(*copy, builtin)).copied();
    let wrapped = original.unwrap_or_else(|| {
        let make_copy = || &*Box::leak(Box::new(Builtin { call: call_sampled, frameless: None, ..*builtin }));
        let copy = *copies.entry(std::ptr::from_ref(builtin).addr()).or_insert_with(make_copy);
        (copy, Original { call: builtin.call, role: Role::of(builtin.name) })
    });
    let index = func.id.0 as usize;
    if sampler.builtins.len() <= index {
        sampler.builtins.resize(index + 1, None);
    }
    sampler.builtins[index] = Some(wrapped);
    func.body = Body::Builtin(wrapped.0);
}

fn call_sampled(vm: &mut Vm, args: &mut Args) -> Result<Step> {
    let (frame, at) = (vm.frame, vm.at);
    let caller = frame.caller().expect("something called the built-in");
    let timing = vm.before_builtin(frame, caller);
    if Interrupts::SAMPLE.is_raised() {
        vm.take_samples(caller, frame.return_to(), 0);
    }
    let sampler = vm.program.sampler.as_mut().expect("only a sampled program has these copies");
    let (_, original) = sampler.builtins[frame.func().0 as usize].expect("the copy has an original");
    let outer = std::mem::replace(&mut sampler.activity, Activity::Builtin);
    if let Some(role) = original.role {
        vm.note_query(role, args.as_slice());
    }

    let step = (original.call)(vm, args);

    vm.after_builtin(timing);
    if Interrupts::SAMPLE.is_raised() {
        vm.take_samples(frame, at, 1);
    }
    vm.resume_activity(Some(outer));
    step
}
