//! The helpers that compiled code calls. [`Helper`] says what each takes and gives.

use std::mem::ManuallyDrop;

use howdah_compiler::abi::{
    BINARY_OPS, CASTS, COLLECTED, COMPARE_OPS, Fallback, GUARDED, HIGH_HALF, Room, SITE_SHIFT, SLOT_SHIFT, tag_in,
};
use howdah_compiler::ir::Helper;
use howdah_compiler::settings::Named;
use howdah_runtime::heap::layout::FixedAddresses;
use howdah_runtime::heap::{self, Cell, Frame, Interrupts, LoopStep, ObjectFlags, RequestSlot};
use howdah_runtime::intrinsic::{MathFunction, has_only, trimmed};
use howdah_runtime::object::{Accessor, Undeclared};
use howdah_runtime::vm::{Dispatch, Scope};
use howdah_runtime::{
    Array, Callable, ClassId, FuncId, Generator, Key, Object, Ref, SiteId, Str, Value, View, Vm, next_by_ref, ops,
};

use crate::entry::call_registers;
use crate::questions::answer;
use crate::{Jit, Returned};

/// A helper's operands, as compiled code passed them.
pub struct Operands {
    word: u64,
    payloads: [u64; 3],
}

pub type HelperFunction = fn(&Jit, &mut Vm, &Operands) -> Returned;

impl Operands {
    /// # Safety
    /// These must be what compiled code passed to the helper that gets them.
    #[inline(always)]
    pub unsafe fn new(word: u64, payloads: [u64; 3]) -> Self {
        Self { word, payloads }
    }

    /// Takes over an operand.
    #[inline(always)]
    fn take(&self, index: usize) -> Value {
        // SAFETY: the word has each operand's tag, and undefined for one that wasn't passed.
        unsafe { Value::from_raw(tag_in(self.word, index as u32), self.payloads[index]) }
    }

    #[inline(always)]
    fn get(&self, index: usize) -> ManuallyDrop<Value> {
        ManuallyDrop::new(self.take(index))
    }

    #[inline(always)]
    fn int(&self, index: usize) -> u32 {
        self.payloads[index] as u32
    }

    /// Changes an unshared array, which stays where it is.
    #[inline(always)]
    fn update_array<T: Into<Value>>(&self, change: impl FnOnce(&mut Array, Key<'_>) -> Option<T>) -> Option<Value> {
        change(self.get(0).as_array_mut()?, key(&self.get(1))).map(Into::into)
    }

    #[inline(always)]
    fn place(&self) -> (Frame, SiteId) {
        // SAFETY: a helper that can run PHP gets its caller's frame.
        (Frame::at(unsafe { Cell::at((self.word >> HIGH_HALF) as u32) }), SiteId(self.word as u32 >> SITE_SHIFT))
    }

    #[inline(always)]
    fn opened_frame(&self) -> Frame {
        // SAFETY: a helper that makes a call first gets the address of a frame that compiled code has opened.
        Frame::at(unsafe { Cell::at(self.int(0)) })
    }

    /// Finds the global whose slot and name come first.
    #[inline(always)]
    fn locate_global(&self, vm: &mut Vm) -> Option<Cell> {
        // SAFETY: compiled code has the address from `Vm::global_slot`.
        vm.locate_global(unsafe { RequestSlot::at(self.int(0)) }, self.get(1).as_str()?)
    }

    /// The address of the property that the first two name, for the third to write, or 0.
    #[inline(always)]
    fn writable_prop(&self, vm: &Vm, adds: bool) -> Returned {
        let writer = FuncId(self.int(2));
        let find = || vm.plain_writable_cell(self.get(0).as_object()?, self.get(1).as_str()?, writer, adds);
        give(find().map_or(0, Cell::addr))
    }

    /// Works on the variable that the first two name, unless that is `$this`.
    #[inline(always)]
    fn with_variable<T>(&self, vm: &mut Vm, action: impl FnOnce(&mut Vm, Scope, &Str) -> T) -> Option<T> {
        // The name may be borrowed from the very variable.
        let name = self.get(0).as_str()?.clone();
        let scope = self.standing(vm).scope_for(&name, self.get(1).to_bool())?;
        Some(action(vm, scope, &name))
    }

    /// Tells the VM where the caller is.
    #[inline(always)]
    fn standing<'v>(&self, vm: &'v mut Vm) -> &'v mut Vm {
        let (frame, site) = self.place();
        vm.stand_at(frame, site);
        vm
    }
}

#[inline(always)]
fn key(value: &Value) -> Key<'_> {
    match value.as_str() {
        Some(string) => string.into(),
        None => Key::Int(value.payload() as i64),
    }
}

#[inline(always)]
fn give(value: impl Into<Value>) -> Returned {
    value.into().into()
}

fn missing() -> Value {
    FixedAddresses::of_entered_heap().missing_cell.into()
}

/// Appends a value that becomes a string without a warning.
#[inline(always)]
fn append(vm: &mut Vm, string: &mut Str, more: &Value) {
    match more.view() {
        View::Str(more) => string.push(more),
        View::Int(more) => string.push_int(more),
        View::Null => {}
        _ => string.push(&vm.to_str(more).unwrap_or_default()),
    }
}

/// What [`Helper::CallBuiltin`] does, for a backend to bind without going through a pointer.
#[inline(always)]
pub fn call_builtin(_: &Jit, vm: &mut Vm, it: &Operands) -> Returned {
    // SAFETY: its word is the address of a frame that compiled code has opened.
    let frame = Frame::at(unsafe { Cell::at(it.word as u32) });
    vm.call_builtin_for_compiled(frame, FuncId(it.int(0))).into()
}

/// What [`Helper::CallChanging`] does.
#[inline(always)]
fn call_changing(_: &Jit, vm: &mut Vm, it: &Operands) -> Returned {
    let args = ManuallyDrop::new([it.take(0), it.take(1), it.take(2)]);
    let count = (it.word as u32 >> SITE_SHIFT) as usize;
    vm.call_frameless(FuncId((it.word >> HIGH_HALF) as u32), &args[..count.min(args.len())]).into()
}

/// What [`Helper::CallFrameless`] does, for a backend to bind without going through a pointer.
///
/// No poll follows it. So a call that has passed `memory_limit` is left to be made again, with a frame.
#[inline(always)]
pub fn call_frameless(jit: &Jit, vm: &mut Vm, it: &Operands) -> Returned {
    let returned = call_changing(jit, vm, it);
    if Interrupts::MEMORY.is_raised() {
        std::hint::cold_path();
        // SAFETY: it has just been made of a value.
        drop(unsafe { Value::from_raw(returned.tag, returned.payload) });
        return Value::UNINIT.into();
    }
    returned
}

pub fn helper_function(helper: Helper) -> HelperFunction {
    match helper {
        Helper::Free => |_, _, it| {
            // SAFETY: compiled code calls this on what it has just taken the last count from.
            unsafe { heap::release_dead(tag_in(it.word, 0), it.int(0)) };
            give(())
        },
        Helper::FreePostponed => |_, _, _| {
            heap::free_postponed();
            give(())
        },
        // The handle is taken out of its value, as writing half of a payload stalls the read of all of it.
        Helper::Separate => |_, _, it| match it.take(0).into_array() {
            Ok(mut array) => {
                match Room::ALL[it.int(1) as usize] {
                    Room::None => array.separate(0),
                    Room::Index => array.separate_for_index(),
                    Room::Name => array.separate_for_name(),
                }
                give(array)
            }
            Err(other) => give(other.into_str().ok().map(|mut string| {
                string.make_mut();
                string
            })),
        },
        Helper::Find => |_, _, it| it.update_array(|array, key| array.address_of(key)).unwrap_or_else(missing).into(),
        Helper::FindOrAdd => |_, _, it| give(it.update_array(|array, key| Some(array.address_to_write(key)))),
        Helper::Push => |_, _, it| {
            let push = |list: &mut Array, _: Key<'_>| {
                if list.stays_packed_on_push() { list.address_of_new_last() } else { None }
            };
            give(it.update_array(push).unwrap_or(Value::from(0)))
        },
        Helper::PushAny => {
            |_, _, it| it.update_array(|array, _| array.address_of_new_last()).unwrap_or_else(missing).into()
        }
        Helper::Pop => |_, _, it| give(it.update_array(|array, _| array.pop().map(Value::into_read))),
        Helper::Remove => |_, _, it| give(it.update_array(|array, key| array.remove(key))),
        Helper::NewList => |_, _, it| give((0..it.int(0)).map(|_| Value::NULL).collect::<Array>()),
        Helper::NewObject => |_, _, it| {
            give(Object::new(
                ClassId(it.int(0)),
                ObjectFlags(it.int(1)),
                it.int(2),
                std::iter::repeat_with(Value::default),
            ))
        },
        Helper::TakeHandle => |_, _, _| give(heap::staging::take_handle()),
        Helper::MakeStaged => |_, _, it| {
            let (class, flags) = (ClassId(it.int(2)), ObjectFlags((it.payloads[2] >> HIGH_HALF) as u32));
            // SAFETY: an exit has just staged these cells.
            unsafe { heap::staging::make(it.int(0), it.int(1), class, flags) }.into()
        },
        Helper::NewRef => |_, _, it| give(Ref::new(it.take(0))),
        Helper::Tick => |jit, vm, _| {
            jit.charge_compiled_time(vm);
            jit.backend.tick(vm);
            give(())
        },
        Helper::CheckNativeStack => |_, vm, it| give(vm.has_charged_for_native_stack(it.int(0), it.int(1))),
        Helper::CopyShape => |_, _, it| give(it.get(0).as_array().map(Array::with_same_keys)),
        Helper::Spread => |_, _, it| {
            give(it.take(0).into_array().ok().zip(it.get(1).as_array()).map(|(array, more)| spread(array, more)))
        },
        Helper::Unite => |_, _, it| {
            let mut array = it.take(0);
            if let (Some(array), Some(more)) = (array.as_array_mut(), Value::clone(&it.get(1)).as_array()) {
                array.unite(more);
            }
            array.into()
        },
        Helper::Arrange => |_, vm, it| {
            let arranged = it.get(1).as_array().and_then(|named| vm.func(FuncId(it.int(0))).arrange(it.int(2), named));
            give(arranged.map(Array::from_iter))
        },
        Helper::AcceptsAll => |_, vm, it| {
            give(it.get(0).as_array().is_some_and(|rest| vm.accepts_collected(vm.func(FuncId(it.int(1))), rest)))
        },
        Helper::Leaf => |_, vm, it| {
            let generator = it.get(0).as_object().and_then(|object| Generator::of(vm, object));
            give(generator.map(|generator| Value::from(generator.leaf().into_object()).payload() as i64))
        },
        Helper::HasIncluded => |_, vm, it| give(it.get(0).as_str().is_some_and(|path| vm.has_included(path))),
        Helper::NextPosition => |_, _, it| {
            give(it.get(0).as_array().map(|array| array.position_from(it.int(1)).unwrap_or(array.end_position())))
        },
        Helper::NextProp => |_, vm, it| {
            give(match it.get(0).as_object().and_then(|object| vm.next_dynamic_prop(object, it.int(1))) {
                Some(Some((position, bucket))) => (u64::from(bucket) << HIGH_HALF | u64::from(position)) as i64,
                Some(None) => 1,
                None => 0,
            })
        },
        Helper::Lookup => |jit, vm, it| {
            let answer = answer(vm, ClassId(it.int(0)), jit.state.borrow().cache.question(it.int(1))).unwrap_or(0);
            heap::globals().remember(ClassId(it.int(0)), it.int(1), answer.into());
            give(answer)
        },

        Helper::FindMethod => |_, vm, it| {
            let find = || vm.method_named(FuncId(it.int(2)), it.get(0).as_object()?.class_id(), it.get(1).as_str()?);
            give(find().map_or(0, |method| method.0))
        },
        Helper::FindProp => |_, vm, it| {
            let find = || vm.plain_prop_cell(it.get(0).as_object()?, it.get(1).as_str()?, FuncId(it.int(2)));
            give(find().map_or(0, |cell| cell.map_or_else(|| missing().payload() as u32, Cell::addr)))
        },
        Helper::FindWritableProp => |_, vm, it| it.writable_prop(vm, false),
        Helper::FindOrAddProp => |_, vm, it| it.writable_prop(vm, true),
        Helper::ReleaseGuard => |_, vm, it| {
            if let (Some(object), Some(name)) = (it.get(0).as_object(), it.get(1).as_str()) {
                vm.release_guard(object, name, Accessor::ALL[it.int(2) as usize]);
            }
            give(())
        },
        Helper::ExchangeGuard => |_, vm, it| {
            give(
                it.get(0)
                    .as_object()
                    .zip(it.get(1).as_str())
                    .is_some_and(|(object, name)| vm.exchange_guard(object, name, it.get(2).to_bool())),
            )
        },
        Helper::FindFunction => {
            |_, vm, it| give(it.get(0).as_str().and_then(|name| vm.bound_function(name)).map_or(0, |func| func.id.0))
        }
        Helper::FindCallback => |_, vm, it| {
            give(vm.plain_callback(&it.get(0), FuncId(it.int(1))).map_or(0, |Callable { func, context }| {
                let address = context.as_object().map_or(0, |_| context.payload() as u32);
                let context = context.as_class().map_or(address, |class| class.0 * 2 + 1);
                (u64::from(func.id.0) << HIGH_HALF | u64::from(context)) as i64
            }))
        },
        Helper::FindClass => {
            |_, vm, it| give(it.get(0).as_str().and_then(|name| vm.class_spelled(name)).map_or(0, |it| it.id.0 + 1))
        }
        Helper::IsA => |_, vm, it| give(vm.class(ClassId(it.int(0))).is_a(vm.class(ClassId(it.int(1))).id)),
        Helper::Clone => |_, vm, it| give(it.get(0).as_object().and_then(|object| vm.plain_clone(object))),
        Helper::GlobalCell => |_, vm, it| it.locate_global(vm).map_or_else(missing, Value::from).into(),
        Helper::GlobalRef => |_, vm, it| {
            let reference = it.get(1).as_str().map(|name| vm.global_reference(name));
            it.locate_global(vm);
            give(reference)
        },
        Helper::Slice => |_, _, it| {
            let start = it.int(1) as usize;
            give(it.get(0).as_str().map(|string| string.slice(start..start + it.int(2) as usize)))
        },
        Helper::Lower => |_, _, it| give(it.get(0).as_str().map(heap::lower_name)),
        Helper::Trim => |_, _, it| give(it.get(0).as_str().map(trimmed)),
        Helper::NextRef => |_, _, it| {
            let next = it.get(0).as_reference().and_then(|subject| next_by_ref(subject, LoopStep(it.payloads[1])));
            give(next.map_or(0, |(position, _, element)| {
                let (_, address) = Value::from(element).into_parts();
                (address << HIGH_HALF | u64::from(position)) as i64
            }))
        },
        Helper::Math => |_, _, it| {
            give(
                MathFunction::ALL[it.int(2) as usize]
                    .apply(f64::from_bits(it.payloads[0]), f64::from_bits(it.payloads[1])),
            )
        },
        Helper::Global => |_, vm, it| give(it.get(0).as_str().map(|name| vm.global_reference(name))),
        Helper::CompareStrs => {
            |_, _, it| give(it.get(0).as_str().zip(it.get(1).as_str()).map(|(a, b)| ops::compare_strs(a, b)))
        }
        Helper::EqualStrs => {
            |_, _, it| give(it.get(0).as_str().zip(it.get(1).as_str()).map(|(a, b)| ops::loose_equal_strs(a, b)))
        }
        Helper::ParseNumber => |_, _, it| give(ops::quiet_number(&it.get(0))),
        Helper::HasOnly => |_, _, it| {
            let wanted = u128::from(it.payloads[2]) << 64 | u128::from(it.payloads[1]);
            give(it.get(0).as_str().is_some_and(|text| has_only(text, wanted)))
        },
        Helper::Truth | Helper::ObjectTruth => |_, _, it| give(it.get(0).to_bool()),
        Helper::Append => |_, vm, it| {
            let mut string = it.take(0).into_str().unwrap_or_default();
            // A string that is appended to itself needs a count of its own, or it would be grown in place.
            append(vm, &mut string, &Value::clone(&it.get(1)));
            give(string)
        },
        Helper::Concat => |_, vm, it| {
            let parts = [it.get(0), it.get(1), it.get(2)];
            let mut string = Str::with_capacity(
                parts
                    .iter()
                    .map(|part| part.as_str().map_or(if part.is_null() { 0 } else { 10 }, |part| part.len()))
                    .sum(),
            );
            parts.iter().for_each(|part| append(vm, &mut string, part));
            give(string)
        },
        Helper::Overflowing => |_, vm, it| vm.binary(BINARY_OPS[it.int(2) as usize], &it.get(0), &it.get(1)).into(),

        // Where these can run PHP, that may overwrite the variables that their operands were borrowed from.
        Helper::Binary => |_, vm, it| {
            let (op, left, right) = (BINARY_OPS[it.int(2) as usize], it.get(0), it.get(1));
            match ops::quiet_arithmetic(op, &left, &right) {
                Some(number) => give(number),
                None => it.standing(vm).binary(op, &left.read(), &right.read()).into(),
            }
        },
        Helper::Compare => |_, vm, it| {
            let (op, left, right) = (COMPARE_OPS[it.int(2) as usize], it.get(0), it.get(1));
            match ops::quiet_compare(op, &left, &right) {
                Some(result) => result.into(),
                None => it.standing(vm).compare_op(op, &left.read(), &right.read()).into(),
            }
        },
        Helper::Cast => |_, vm, it| it.standing(vm).cast(CASTS[it.int(1) as usize], &it.get(0).read()).into(),
        Helper::ReachUndeclared => |_, vm, it| {
            let (object, name, kind) = (it.get(0), it.get(1), Accessor::ALL[it.int(2) as usize]);
            let reach = |(object, name)| it.standing(vm).reach_undeclared(object, name, kind);
            give(match object.as_object().zip(name.as_str()).map(reach) {
                Some(Undeclared::Dynamic(cell)) => cell.addr(),
                Some(Undeclared::Guarded) => GUARDED,
                Some(Undeclared::Missing) | None => 0,
            })
        },
        Helper::GetVariable => |_, vm, it| {
            let read = |vm: &mut Vm, scope, name: &Str| vm.variable(scope, name).unwrap_or_else(|| it.take(2));
            it.with_variable(vm, read).unwrap_or(Value::UNINIT).into()
        },
        Helper::SetVariable => |_, vm, it| {
            give(it.with_variable(vm, |vm, scope, name| vm.set_untyped_variable(scope, name, &it.get(2))) == Some(true))
        },
        Helper::IsCallerStrict => |_, vm, it| give(it.standing(vm).caller_is_strict()),
        Helper::Destruct => |_, vm, it| {
            it.standing(vm).destruct_for_compiled();
            give(())
        },
        Helper::DropExtras => |_, vm, it| {
            vm.drop_extras_for_compiled(it.place().0);
            give(())
        },
        Helper::UndefinedKey => |_, vm, it| it.standing(vm).warn_undefined_key(key(&it.get(0))).into(),
        Helper::Echo => |_, vm, it| it.standing(vm).to_str(&it.get(0).read()).and_then(|text| vm.echo(&text)).into(),
        Helper::Interpret => |jit, vm, it| {
            let (frame, site) = it.place();
            jit.state.borrow_mut().fallbacks.count(site, Fallback::ALL[it.int(0) as usize]);
            vm.execute_for_compiled(frame, site).into()
        },
        Helper::Call => |_, vm, it| match vm.dispatch_for_compiled(it.opened_frame(), it.int(1) != 0) {
            Dispatch::Done(completion) => completion.into(),
            Dispatch::Ready { slot, filled_locals } => {
                let word = call_registers(it.opened_frame(), filled_locals).word;
                Returned { payload: word | COLLECTED, tag: slot << SLOT_SHIFT }
            }
        },
        Helper::CallBuiltin => call_builtin,
        Helper::CallFrameless => call_frameless,
        Helper::CallChanging => call_changing,
        Helper::Yield => |_, vm, it| {
            vm.rebuild_frames(it.place().0, it.place().1);
            Generator::yield_from_frame(vm, Some(it.take(0)).filter(|key| !key.is_uninit()), it.take(1)).into()
        },
        Helper::Resume => |jit, vm, it| {
            let Some(generator) = it.get(0).as_object().and_then(|object| Generator::of(vm, object)) else {
                return give(());
            };
            let (vm, is_first) = (it.standing(vm), it.payloads[1] == 0);
            let resumption = generator.resumption(is_first);
            let slot = resumption.and_then(|(func, pc)| jit.state.borrow().funcs.get(func.0 as usize)?.slot_at(pc));
            match slot.and_then(|slot| Some((slot, generator.restore_for_compiled(vm, slot, &it.get(2))?))) {
                Some((slot, frame)) => give((u64::from(slot) << HIGH_HALF | u64::from(frame.addr())) as i64),
                None => vm.advance_for_compiled(&generator, is_first, it.get(2).read()).into(),
            }
        },
    }
}

/// The array has a next index for each of the other's elements.
fn spread(mut array: Array, more: &Array) -> Array {
    if array.is_empty() && more.spreads_as_it_is() {
        // A literal seldom ends with its spread.
        let mut copy = more.clone();
        copy.separate(1);
        return copy;
    }
    array.merge(more);
    array
}
