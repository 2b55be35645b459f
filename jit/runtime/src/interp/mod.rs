//! The interpreter's fast loop. See `instr.rs` for the form of code that it runs.

mod instr;
mod lower;
mod quick;

use howdah_bytecode::{BinaryOp, Op, ReadMode, TypeMask};
pub(crate) use instr::Instr;
pub(crate) use lower::{Lowered, Lowering, PropCache};
use quick::{assignable, base_cell, own, peek, release, release_run};

use crate::class::closure;
use crate::exec::Flow;
use crate::heap::{Frame, FrameFlags, Interrupts, ReturnTo};
use crate::{Array, Body, Entered, Func, FuncId, Object, Result, Step, Str, Tag, Value, Vm};

impl Vm {
    /// Runs from the VM's position until something other than moving on is called for.
    pub(crate) fn interpret(&mut self) -> Result<Flow> {
        loop {
            let func = self.func(self.frame.func()).clone();
            match self.interpret_frame(&func)? {
                Flow::Moved => {}
                flow => return Ok(flow),
            }
        }
    }

    /// Runs one frame until control leaves it.
    #[inline(always)]
    fn interpret_frame(&mut self, func: &std::rc::Rc<Func>) -> Result<Flow> {
        let code = func.code().expect("a running function has been prepared");
        let (instrs, frame, mut pc) = (&*code.lowered.instrs, self.frame, self.at.0);

        'dispatch: loop {
            /// Follows a slow path, and stays in this loop if that stays in this frame.
            macro_rules! follow {
                ($flow:expr) => {{
                    match $flow? {
                        Flow::Moved if self.frame == frame && frame.func() == func.id => pc = self.at.0,
                        flow => return Ok(flow),
                    }
                    continue 'dispatch;
                }};
            }
            macro_rules! goto {
                ($next:expr) => {{
                    self.interpreted += 1;
                    pc = $next;
                    continue 'dispatch;
                }};
            }
            /// Goes on from an instruction that may have released or allocated something.
            macro_rules! settle {
                ($last:expr => $next:expr) => {{
                    if Interrupts::any() {
                        self.at = ReturnTo::interpreted($last);
                        follow!(self.advance($next));
                    }
                    goto!($next)
                }};
                () => { settle!(pc => pc + 1) };
            }

            'fast: {
                /// Unwraps what the common case needs, or leaves the instruction to the general path.
                macro_rules! need {
                    ($option:expr) => {
                        match $option {
                            Some(value) => value,
                            None => break 'fast,
                        }
                    };
                }
                /// Computes a value and puts it in its place.
                macro_rules! produce {
                    ($dst:expr, $value:expr) => {{
                        if !$dst.is_local() {
                            $dst.cell(frame).init($value);
                            goto!(pc + 1);
                        }
                        let (cell, last) = (need!(assignable($dst.cell(frame))), pc + $dst.skipped());
                        let old = cell.replace($value);
                        self.interpreted += u64::from($dst.skipped());
                        if old.tag().is_counted() {
                            drop(old);
                            settle!(last => last + 1);
                        }
                        goto!(last + 1)
                    }};
                }
                /// Likewise, where computing the value may release something.
                macro_rules! produce_and_settle {
                    ($dst:expr, $value:expr) => {{
                        if $dst.is_local() {
                            let cell = need!(assignable($dst.cell(frame)));
                            cell.set($value);
                            self.interpreted += u64::from($dst.skipped());
                        } else {
                            $dst.cell(frame).init($value);
                        }
                        settle!(pc + $dst.skipped() => pc + $dst.skipped() + 1)
                    }};
                }
                macro_rules! arithmetic {
                    ($op:expr, $dst:expr, $lhs:expr, $rhs:expr) => {
                        produce!($dst, need!(quick::arithmetic($op, &peek(frame, $lhs), &peek(frame, $rhs))))
                    };
                }
                /// Checks an object's class against the one that the instruction was specialized for.
                macro_rules! guard_class {
                    ($object:expr, $is_expected:expr) => {
                        if !$is_expected {
                            need!(code.lowered.switch_class(pc, $object.class_id()).then_some(()));
                            continue 'dispatch;
                        }
                    };
                }
                macro_rules! prop_cell {
                    ($base:expr, $prop:expr) => {{
                        let base = base_cell(frame, $base).peek();
                        let object = need!(base.as_object());
                        guard_class!(object, object.class_id() == $prop.class);
                        object.slot($prop.slot)
                    }};
                }
                /// Pushes a chain's next base, unless popping the last one could free it.
                macro_rules! push_base {
                    ($first:expr, $drop:expr, $cell:expr) => {{
                        need!(($drop == 0 || $first.cell(frame).tag() == Tag::Indirect).then_some(()));
                        $first.cell(frame).init($cell.into());
                        goto!(pc + 1)
                    }};
                }
                macro_rules! by_value {
                    ($callee:expr) => {
                        need!(
                            (self.func(FuncId($callee.cell(frame).peek().payload() as u32)).by_ref == 0).then_some(())
                        )
                    };
                }

                // SAFETY: each arm copies its fields out before anything can rewrite the instruction. Copying it
                // whole would load every field for every instruction.
                match *unsafe { &*instrs[pc as usize].as_ptr() } {
                    Instr::General => {}
                    Instr::Watched => {
                        self.at = ReturnTo::interpreted(pc);
                        match self.hooks.clone().reached(self, func, pc) {
                            Entered::No => {}
                            Entered::Returned(value) => {
                                self.frame = frame;
                                return self.leave(value);
                            }
                            Entered::Exited(reentry) => follow!(self.pick_up(reentry)),
                        }
                    }
                    Instr::Nop => goto!(pc + 1),
                    Instr::Move { dst, src } => produce!(dst, need!(own(frame, src))),
                    Instr::Drop { first, drop: count } => {
                        first.cell(frame).run(count.into()).rev().for_each(|cell| drop(cell.move_out()));
                        settle!()
                    }

                    Instr::Add { dst, lhs, rhs } => arithmetic!(BinaryOp::Add, dst, lhs, rhs),
                    Instr::Sub { dst, lhs, rhs } => arithmetic!(BinaryOp::Sub, dst, lhs, rhs),
                    Instr::Mul { dst, lhs, rhs } => arithmetic!(BinaryOp::Mul, dst, lhs, rhs),
                    Instr::Binary { op, dst, lhs, rhs } => arithmetic!(op, dst, lhs, rhs),
                    Instr::Append { local, src } => {
                        need!(quick::modify(BinaryOp::Concat, local.cell(frame), &peek(frame, src)));
                        release(frame, src);
                        settle!()
                    }
                    Instr::Concat { dst, lhs, rhs } => produce_and_settle!(dst, {
                        let (left, right) = (peek(frame, lhs), peek(frame, rhs));
                        let joined = Str::concat(&[need!(left.as_str()), need!(right.as_str())]);
                        release(frame, lhs);
                        release(frame, rhs);
                        joined.into()
                    }),
                    Instr::StepLocal { local, by } => {
                        need!(quick::step(local.cell(frame), by));
                        goto!(pc + 1)
                    }
                    Instr::Compare { op, dst, lhs, rhs } => produce_and_settle!(dst, {
                        let holds = need!(quick::compare(op, &peek(frame, lhs), &peek(frame, rhs)));
                        release(frame, lhs);
                        release(frame, rhs);
                        holds.into()
                    }),
                    Instr::Not { dst, src } => produce_and_settle!(dst, {
                        let truth = need!(quick::truth(&peek(frame, src)));
                        release(frame, src);
                        (!truth).into()
                    }),

                    Instr::CompareAndJump { op, when, orderings, lhs, rhs, target } => {
                        let (left, right) = (peek(frame, lhs), peek(frame, rhs));
                        if let (Some(a), Some(b)) = (left.as_int(), right.as_int()) {
                            self.interpreted += 1;
                            if orderings >> (a.cmp(&b) as i8 + 1) & 1 != 0 {
                                goto!(target);
                            }
                            goto!(pc + 2);
                        }
                        let next = if need!(quick::compare(op, &left, &right)) == when { target } else { pc + 2 };
                        self.interpreted += 1;
                        release(frame, lhs);
                        release(frame, rhs);
                        settle!(pc + 1 => next)
                    }
                    Instr::Jump { target } => goto!(target),
                    Instr::JumpIf { when, src, target } => {
                        let next = if need!(quick::truth(&peek(frame, src))) == when { target } else { pc + 1 };
                        release(frame, src);
                        settle!(pc => next)
                    }
                    Instr::JumpIfNull { when, src, target } => {
                        let tag = need!(Some(peek(frame, src).tag()).filter(|&tag| tag != Tag::Uninit));
                        release(frame, src);
                        settle!(pc => if (tag == Tag::Null) == when { target } else { pc + 1 })
                    }
                    Instr::LoopHead => {
                        func.heat.set(need!(Some(func.heat.get() - 1).filter(|&left| left >= 0)));
                        settle!()
                    }

                    Instr::NewList { first, count } => {
                        let list: Array = first.cell(frame).run(count).map(|cell| cell.move_out()).collect();
                        produce!(first, list.into())
                    }
                    Instr::NewShape { first, template } => {
                        produce!(first, Array::from_shape(template, first.cell(frame)).into())
                    }
                    Instr::GetElem { dst, first, drop, mode, base, key } => produce_and_settle!(dst, {
                        let value = need!(quick::element(&base_cell(frame, base).peek(), &peek(frame, key)));
                        need!((mode == ReadMode::Quiet || !value.is_uninit()).then_some(()));
                        need!((mode != ReadMode::List || base_cell(frame, base).tag() == Tag::Array).then_some(()));
                        release_run(frame, first, drop);
                        value.or_null()
                    }),
                    Instr::IssetElem { first, drop, base, key } => produce_and_settle!(first, {
                        let is_set =
                            !need!(quick::element(&base_cell(frame, base).peek(), &peek(frame, key))).is_null();
                        release_run(frame, first, drop);
                        is_set.into()
                    }),
                    Instr::DimElem { first, drop, writes, base, key } => push_base!(first, drop, {
                        let key = peek(frame, key);
                        let key = need!(quick::key(&key));
                        need!(base_cell(frame, base).update(|base| {
                            let array = base.as_array_mut()?;
                            if writes { array.find_mut(key) } else { array.find(key) }
                        }))
                    }),
                    Instr::SetElem { first, drop, base, key, value } => {
                        let (value, key) = (need!(own(frame, value)), peek(frame, key));
                        let key = need!(quick::key(&key));
                        let cell =
                            need!(base_cell(frame, base).update(|base| Some(base.as_array_mut()?.find_or_add(key))));
                        need!(assignable(cell)).set(value);
                        release_run(frame, first, drop);
                        settle!()
                    }
                    Instr::PushElem { first, drop, base, value } => {
                        let value = need!(own(frame, value));
                        need!(base_cell(frame, base).update(|base| base.as_array_mut()?.try_push(value)));
                        release_run(frame, first, drop);
                        settle!()
                    }
                    Instr::ModifyElem { op, first, drop, base, key, value } => {
                        let key = peek(frame, key);
                        let key = need!(quick::key(&key));
                        let cell = need!(base_cell(frame, base).update(|base| base.as_array_mut()?.find_mut(key)));
                        need!(quick::modify(op, cell, &peek(frame, value)));
                        release_run(frame, first, drop);
                        settle!()
                    }

                    Instr::GetProp { dst, first, drop, base, prop } => produce_and_settle!(dst, {
                        let value = need!(Some(prop_cell!(base, prop).read()).filter(|value| !value.is_uninit()));
                        release_run(frame, first, drop);
                        value
                    }),
                    Instr::DimProp { first, drop, writes, base, prop } => push_base!(first, drop, {
                        let cell = prop_cell!(base, prop);
                        need!((cell.tag().is_counted() || !writes && cell.tag() != Tag::Uninit).then_some(cell))
                    }),
                    Instr::SetProp { first, drop, accepts, base, value, prop } => {
                        let (cell, value) = (prop_cell!(base, prop), need!(own(frame, value)));
                        let is_free = if accepts.contains(TypeMask::NEVER) {
                            cell.tag() == Tag::Uninit
                        } else {
                            cell.tag() != Tag::Ref
                        };
                        let fits_class = || {
                            let prop = &self.class(prop.class).slots[prop.slot as usize];
                            prop.type_check
                                .as_ref()
                                .is_some_and(|check| self.accepts(check, &value, Some(prop.owner), None))
                        };
                        need!((is_free && (quick::accepts(accepts, &value) || fits_class())).then_some(()));
                        cell.set(value);
                        release_run(frame, first, drop);
                        settle!()
                    }
                    Instr::ModifyProp { op, first, drop, base, value, prop } => {
                        need!(quick::modify(op, prop_cell!(base, prop), &peek(frame, value)));
                        release_run(frame, first, drop);
                        settle!()
                    }
                    Instr::StepProp { by, first, drop, base, prop } => {
                        need!(quick::step(prop_cell!(base, prop), by));
                        release_run(frame, first, drop);
                        settle!()
                    }
                    Instr::IterNext { iterator, value, key, done } => {
                        let (subject, position) = (iterator.cell(frame).peek(), iterator.cell(frame).nth(1));
                        let array = need!(subject.as_array());
                        let Some(at) = array.position_from(position.peek().payload() as u32) else { goto!(done) };
                        let value = need!(assignable(value.cell(frame)));
                        let key = need!(key.map_or(Some(None), |key| assignable(key.cell(frame)).map(Some)));
                        position.init((at + 1).into());
                        value.set(array.cell_at(at).read());
                        key.into_iter().for_each(|key| key.set(array.key_at(at).into()));
                        settle!()
                    }

                    Instr::InitKnown { first, func, class } => {
                        set_up(first.cell(frame), func, class.into());
                        goto!(pc + 1)
                    }
                    Instr::InitForwarded { first, func } => {
                        set_up(first.cell(frame), func, frame.context().get());
                        goto!(pc + 1)
                    }
                    Instr::InitMethod { first, object, class, func } => {
                        let receiver = peek(frame, object);
                        let receiver = need!(receiver.as_object());
                        guard_class!(receiver, receiver.class_id() == class);
                        set_up(first.cell(frame), func, need!(own(frame, object)));
                        goto!(pc + 1)
                    }
                    Instr::InitClosure { first, callee } => {
                        let object = peek(frame, callee);
                        let object =
                            need!(object.as_object().filter(|object| Some(object.class_id()) == self.closure_class()));
                        let func = need!(
                            object.slot(closure::FUNC).peek().as_func().filter(|&func| self.func(func).is_closure())
                        );
                        set_up(first.cell(frame), func, need!(own(frame, callee)));
                        goto!(pc + 1)
                    }
                    Instr::New { first, class, func } => {
                        let class = self.class(class);
                        let defaults = need!(class.defaults.get());
                        let object =
                            Object::new(class.id, class.object_flags, defaults.len() as u32, defaults.iter().cloned());
                        first.cell(frame).init((&object).into());
                        set_up(first.cell(frame).nth(1), func, object.into());
                        goto!(pc + 1)
                    }
                    Instr::InstanceOf { dst, src, class } => produce_and_settle!(dst, {
                        let value = need!(Some(peek(frame, src)).filter(|value| !value.is_uninit()));
                        let is_instance = value.as_object().is_some_and(|object| self.class_of(object).is_a(class));
                        release(frame, src);
                        is_instance.into()
                    }),
                    Instr::PassLocal { dst, local, callee } => {
                        by_value!(callee);
                        dst.cell(frame).init(need!(own(frame, local)));
                        goto!(pc + 1)
                    }
                    Instr::ByValue { callee } => {
                        by_value!(callee);
                        goto!(pc + 1)
                    }
                    Instr::PassResult { result, callee } => {
                        by_value!(callee);
                        need!((result.cell(frame).tag() != Tag::Ref).then_some(()));
                        goto!(pc + 1)
                    }
                    Instr::Verify { value, accepts, class } => {
                        let value = peek(frame, value);
                        if !quick::accepts(accepts, &value) {
                            let object = need!(value.as_object());
                            guard_class!(object, Some(object.class_id()) == class);
                        }
                        goto!(pc + 1)
                    }

                    Instr::Call { first, args, is_used } => {
                        let callee_frame = Frame::at(first.cell(frame));
                        let callee = self.func(FuncId(first.cell(frame).peek().payload() as u32));
                        need!((callee.by_ref == 0).then_some(()));
                        if let Body::Builtin(builtin) = callee.body {
                            let callee = callee.clone();
                            callee_frame.open(callee.id, args, Some(frame), ReturnTo::interpreted(pc));
                            (self.frame, self.at) = (callee_frame, ReturnTo::interpreted(0));
                            let value = match self.invoke(builtin, &callee, callee_frame)? {
                                Step::Done(value) if !callee_frame.has(FrameFlags::ALL) => value,
                                step => follow!(self.complete(step)),
                            };
                            self.release_locals(callee_frame, args);
                            self.frame = frame;
                            if is_used {
                                first.cell(frame).init(value.into_read());
                            } else {
                                drop(value);
                            }
                            settle!()
                        }
                        let callee_code = need!(callee.code());
                        let fits = callee_frame.addr().saturating_add(callee_code.frame_size) <= self.stack.end;
                        let is_plain = args <= callee.fixed_params && args >= callee.required && !callee.is_variadic();
                        need!((fits && is_plain && callee.heat.get() > 0).then_some(()));
                        callee.heat.update(|left| left - 1);
                        callee_frame.open(callee.id, args, Some(frame), ReturnTo::interpreted(pc));
                        (args..callee_code.local_count).for_each(|index| callee_frame.local(index).init(Value::UNINIT));
                        (self.frame, self.at) = (callee_frame, ReturnTo::interpreted(callee.decl.entry_for(args)));
                        self.interpreted += 1;
                        return Ok(Flow::Moved);
                    }
                    Instr::Return { src } => {
                        let value = need!(own(frame, src));
                        self.interpreted += 1;
                        self.release_locals(frame, code.local_count);
                        let Some(caller) = frame.caller().filter(|_| !frame.has(FrameFlags::ALL)) else {
                            return self.leave(value);
                        };
                        (self.frame, self.at) = (caller, frame.return_to());
                        match self.func(caller.func()).decl.code[self.at.0 as usize] {
                            Op::Call { result, .. } if result.is_pushed() => frame.cell(0).init(value),
                            _ => drop(value),
                        }
                        return self.advance(self.at.0 + 1);
                    }
                }
            }
            self.at = ReturnTo::interpreted(pc);
            follow!(self.step());
        }
    }
}

#[inline(always)]
fn set_up(first: crate::heap::Cell, func: FuncId, context: Value) {
    first.init(func.into());
    first.nth(1).init(context);
}
