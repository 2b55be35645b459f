//! What the profiler can see of an instruction that no type says: that it is about to overflow, say,
//! or to add an element. Compiled code would find the same by exiting, but only after being compiled twice.

use howdah_bytecode::{ArgKind, BinaryOp, DimMode, Member, Op, Pc, Src};
use howdah_compiler::LiveFrame;
use howdah_compiler::types::Type;
use howdah_runtime::class::closure;
use howdah_runtime::heap::FrameFlags;
use howdah_runtime::object::Access;
use howdah_runtime::{Body, BuiltinParam, ClassId, Func, Key, Value};

pub(crate) enum Observation {
    /// It is leaving the case that special code would cover.
    Irregular,
    /// It is giving a packed array an index that that lacks.
    Extends,
    /// It is calling a function that makes a list of some of the arguments.
    Collects,
    /// See [`howdah_compiler::profile::Profile::found_types`].
    Finds(Type),
}

/// The slot of the property that each instruction names, for each class that it has met.
pub(crate) type Slots = rustc_hash::FxHashMap<(Pc, ClassId), Option<u32>>;

pub(crate) fn observe(live: &LiveFrame<'_>, func: &Func, op: &Op, slots: &mut Slots) -> Option<Observation> {
    let operand = |src| operand(live, func, src);
    let is_irregular = match *op {
        Op::Binary { op, lhs: Src::Pop, rhs: Src::Pop } => overflows(op, &operand(Src::Peek(1)), &operand(Src::Pop)),
        Op::Binary { op, lhs, rhs } => overflows(op, &operand(lhs), &operand(rhs)),
        Op::ModifyLocal { local, op, src, .. } => overflows(op, &operand(Src::Local(local)), &operand(src)),
        Op::IterNext { .. } => {
            let (subject, position) = (operand(Src::Peek(1)), operand(Src::Peek(0)).as_int()? as u32);
            let array = subject.as_array().filter(|array| position < array.end_position())?;
            return Some(array.entry_at(position).map_or(Observation::Finds(Type::UNINIT), |(_, value)| finds(value)));
        }
        Op::Call { args, .. } => {
            let callee = live.vm.func(operand(Src::Peek(args + 1)).as_func()?);
            if callee.collects(args) && callee.code().is_some() {
                return Some(Observation::Collects);
            }
            coerces_for_frameless(live, callee, args)
        }
        Op::InitDynamic { callee } => return Some(Observation::Finds(Type::of_tag(operand(callee).tag()))),
        Op::CallWith { ref args, .. } if args.last() == Some(&ArgKind::Unpacked) => {
            operand(Src::Pop).as_array().is_some_and(|unpacked| !unpacked.is_packed())
        }
        Op::Include { kind, src } => kind.is_once() && live.vm.has_included(operand(src).as_str()?),
        Op::Return { .. } => func.decl.needs_frame && live.frame.has(FrameFlags::HAS_EXTRAS),
        _ => return observe_member(live, func, op, slots),
    };
    is_irregular.then_some(Observation::Irregular)
}

fn observe_member(live: &LiveFrame<'_>, func: &Func, op: &Op, slots: &mut Slots) -> Option<Observation> {
    let found = match *op.member()? {
        Member::Elem(base, key) => {
            let (base, key) = (operand(live, func, base), operand(live, func, key));
            let (array, key) = (base.as_array()?, key.as_int().map(Key::Int).or_else(|| key.as_str().map(Key::from))?);
            let adds = matches!(op, Op::Set { .. } | Op::Dim { mode: DimMode::Write, .. });
            match array.get(key) {
                None if adds && array.is_packed() && matches!(key, Key::Int(_)) => return Some(Observation::Extends),
                None => Value::UNINIT,
                Some(value) => value.clone(),
            }
        }
        Member::Prop(base, Src::Lit(name)) => {
            let object = operand(live, func, base).into_object().ok()?;
            let slot = slots.entry((live.pc, object.class_id())).or_insert_with(|| {
                let (class, access) = (live.vm.class_of(&object), Access::of(func, base == Src::This));
                Some(live.vm.plain_slot(class, &func.decl.name_at(name), &access, false)?.index)
            });
            object.slot_value((*slot)?)
        }
        _ => return None,
    };
    Some(finds(&found))
}

/// Whether a call is to a built-in that could do without a frame, but for an argument that it has to convert.
fn coerces_for_frameless(live: &LiveFrame<'_>, callee: &Func, args: u32) -> bool {
    let Body::Builtin(builtin) = callee.body else { return false };
    let first = live.code.depth(live.pc) - args;
    let nth = |index: u32| live.code.stack_cell(live.frame, first + index);
    let converts = |(param, position): (&BuiltinParam, u32)| !param.takes_as_it_is(nth(position).peek().tag());
    builtin.frameless.is_some() && builtin.params.iter().zip(0..args).any(converts)
}

fn finds(value: &Value) -> Observation {
    Observation::Finds(Type::of_tag(value.tag()) | Type::of_tag(value.read().tag()))
}

fn operand(live: &LiveFrame<'_>, func: &Func, src: Src) -> Value {
    let stack = |below: u32| {
        let cell = live.code.stack_cell(live.frame, live.code.depth(live.pc) - 1 - below);
        cell.peek().as_indirect().unwrap_or(cell).read()
    };
    match src {
        Src::Pop => stack(0),
        Src::Peek(below) => stack(below),
        Src::Local(local) => live.frame.local(local.0).read(),
        Src::Lit(lit) => live.code.literal(lit).get(),
        Src::This => match live.frame.context().get().into_object() {
            Ok(closure) if func.is_closure() => closure.slot_value(closure::CONTEXT),
            this => this.map_or(Value::NULL, Value::from),
        },
    }
}

fn overflows(op: BinaryOp, lhs: &Value, rhs: &Value) -> bool {
    let (Some(a), Some(b)) = (lhs.as_int(), rhs.as_int()) else { return false };
    match op {
        BinaryOp::Add => a.checked_add(b).is_none(),
        BinaryOp::Sub => a.checked_sub(b).is_none(),
        BinaryOp::Mul => a.checked_mul(b).is_none(),
        _ => false,
    }
}
