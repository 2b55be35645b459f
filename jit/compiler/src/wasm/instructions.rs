//! Emitting each instruction. Those on the heap's structures and on calls have their own files.

use howdah_runtime::heap::layout::{GLOBAL_INTERRUPTS, GLOBAL_STACK_LIMIT, SHARED_STRING, STR_BYTES, STR_HASH, VALUE};
use wasm_encoder::{MemArg, ValType};

use super::routines::Routine;
use super::values::{Emitter, FRAME, at, kind_of};
use crate::cfg::Cfg;
use crate::ir::{Action, Comparison, Field, FloatFn, FloatOp, Graph, IntOp, Op, Value};
use crate::types::Type;

/// For each value that is only ever used through checks for one kind of payload, that kind.
/// A load can then put a float straight into a float register.
pub(super) fn wanted_kinds(graph: &Graph, cfg: &Cfg) -> Vec<Option<ValType>> {
    let mut kinds = vec![None; graph.value_count()];
    for &value in cfg.order.iter().flat_map(|&block| &graph.blocks[block].insts) {
        let is_check = matches!(graph[value].op, Op::Check(_));
        for (index, used) in graph[value].uses().enumerate() {
            let wanted = if is_check && index == 0 { kind_of(graph.ty(value)) } else { ValType::I64 };
            let kind = &mut kinds[used.0 as usize];
            *kind = Some(if kind.is_none_or(|kind| kind == wanted) { wanted } else { ValType::I64 });
        }
    }
    kinds
}

impl Emitter<'_> {
    pub fn instruction(&mut self, value: Value, wanted: Option<ValType>) {
        let graph = self.graph;
        let (args, ty) = (&graph[value].args[..], graph.ty(value));
        let load_kind = wanted.filter(|_| ty.tag().is_none()).unwrap_or(kind_of(ty));
        if self.linkage.asserts {
            self.assert_before(value);
        }
        match graph[value].op {
            Op::Arg(index) => self.argument(value, index),
            Op::Check(wanted) => self.check(value, args[0], wanted),
            Op::Refine(_) | Op::Pin => self.alias(value, args[0]),
            Op::Guard(expected) => {
                self.push_i32(args[0]);
                if expected { self.exit_unless(value) } else { self.exit_if(value) }
            }
            Op::InBounds => {
                self.push_pair(args, ValType::I64).i64_ge_u();
                self.exit_if(value);
                self.alias(value, args[0]);
            }
            Op::Divisor => {
                self.push_i64(args[0]);
                self.op().i64_const(1).i64_add().i64_const(1).i64_le_u();
                self.exit_if(value);
                self.alias(value, args[0]);
            }
            Op::Checked(op) => self.checked(value, op, args[0], args[1]),
            Op::Select => self.select(value, args),

            Op::LoadSlot(slot) => self.load(value, load_kind, |this| _ = this.op().local_get(FRAME), slot * VALUE),
            Op::StoreSlot(slot) => self.act(Action::Store(slot, args[0])),
            Op::StoreSlotPayload(slot) => self.act(Action::StorePayload(slot, args[0])),
            Op::Load(_, offset) => self.load(value, load_kind, |this| this.push_i32(args[0]), offset),
            Op::Store(_, offset) => self.store(args[1], |this| this.push_i32(args[0]), offset, true, Type::NULL),
            Op::StorePayload(_, offset) => {
                self.store(args[1], |this| this.push_i32(args[0]), offset, false, Type::NULL)
            }
            Op::IncRef => self.inc_ref(args[0]),
            Op::DecRef => self.dec_ref(args[0]),
            Op::Poll(in_loop) => {
                if in_loop {
                    self.count_down();
                }
                if in_loop && self.linkage.target.has_threads {
                    self.push_globals().i32_atomic_load(MemArg { align: 2, ..at(GLOBAL_INTERRUPTS) });
                } else {
                    self.push_globals().i32_load(at(GLOBAL_INTERRUPTS));
                }
                self.ignore_sampling();
                self.exit_if(value);
            }
            Op::CheckStack => {
                self.count_down();
                self.op().local_get(FRAME).i32_const(graph.frame_size as i32).i32_add();
                self.push_globals().i32_load(at(GLOBAL_STACK_LIMIT)).i32_gt_u();
                self.exit_if(value);
                self.exit_if_overdrawn(value);
            }

            Op::SetByte => {
                self.push_pair(args, ValType::I32).i32_add();
                self.push_i32(args[2]);
                self.op().i32_store8(at(STR_BYTES));
                self.push_i32(args[0]);
                self.op().i32_const(0).i32_store(at(STR_HASH));
            }
            Op::SameStr => self.same_str(value, args),
            Op::StartsWith => self.by_routine(value, Routine::StartsWith, args),
            Op::Append => self.append(value, args),
            Op::Separate => self.separate(value, args),
            Op::Find => self.find(value, args, false),
            Op::FindOrAdd => self.find(value, args, true),
            Op::Pop => self.pop_element(value, args),
            Op::Push => self.push_element(value, args),
            Op::NewList(length) => self.new_list(value, length),
            Op::NewObject(class, flags, slots) => self.new_object(value, class.0, flags, slots),
            Op::Lookup(question) => self.lookup(value, args[0], question),

            Op::Call(callee, frame, count, point) => self.call(value, callee, frame * VALUE, count, point),
            Op::FreeHandle => self.free_handle(args[0]),
            Op::Frameless(helper, builtin) => self.call_frameless(value, helper, builtin),
            Op::Silence => self.silence(value),
            Op::Unsilence => self.unsilence(args[0]),
            Op::Resume(point) => self.resume(value, point),
            Op::Helper(helper) => self.helper(value, helper, args),
            Op::Invoke(helper, point) => {
                self.call_helper(helper, args, Some(point));
                self.exit_on_status(value);
                self.define_returned(value);
            }
            Op::Placeholder | Op::Const | Op::Param => {}
            op => {
                let kind = self.compute(op, args);
                self.define(value, kind);
            }
        }
        if self.linkage.asserts {
            self.assert_after(value);
        }
    }

    fn push_pair(&mut self, args: &[Value], kind: ValType) -> wasm_encoder::InstructionSink<'_> {
        self.push(args[0], kind);
        self.push(args[1], kind);
        self.op()
    }

    /// Pushes the result of an instruction that only computes, and returns its kind.
    fn compute(&mut self, op: Op, args: &[Value]) -> ValType {
        use ValType::{F64, I32, I64};
        let operand_kind = match op {
            Op::Int(_) | Op::CompareInts(_) | Op::IntToFloat | Op::Bits | Op::FromBits(_) => I64,
            Op::Float(_) | Op::FloatFn(_) | Op::CompareFloats(_) | Op::FloatToInt => F64,
            _ => I32,
        };
        if let Op::Is(wanted) = op {
            self.test(args[0], wanted);
            return I32;
        }
        args.iter().for_each(|&arg| self.push(arg, operand_kind));
        let shared_strings = self.linkage.target.addresses.shared_strings;
        if op == Op::TakesRefs {
            self.load_function_fact(howdah_runtime::heap::layout::FUNCTION_BY_REF);
        }
        let mut code = self.op();
        let (_, kind) = match op {
            Op::Bits | Op::FromBits(_) => (&mut code, I64),
            Op::Int(op) => (int_op(&mut code, op), I64),
            Op::Float(FloatOp::Add) => (code.f64_add(), F64),
            Op::Float(FloatOp::Sub) => (code.f64_sub(), F64),
            Op::Float(FloatOp::Mul) => (code.f64_mul(), F64),
            Op::Float(FloatOp::Div) => (code.f64_div(), F64),
            Op::FloatFn(FloatFn::Sqrt) => (code.f64_sqrt(), F64),
            Op::FloatFn(FloatFn::Abs) => (code.f64_abs(), F64),
            Op::FloatFn(FloatFn::Floor) => (code.f64_floor(), F64),
            Op::FloatFn(FloatFn::Ceil) => (code.f64_ceil(), F64),
            Op::CompareInts(Comparison::Eq) => (code.i64_eq(), I32),
            Op::CompareInts(Comparison::Ne) => (code.i64_ne(), I32),
            Op::CompareInts(Comparison::Lt) => (code.i64_lt_s(), I32),
            Op::CompareInts(Comparison::Le) => (code.i64_le_s(), I32),
            Op::CompareFloats(Comparison::Eq) => (code.f64_eq(), I32),
            Op::CompareFloats(Comparison::Ne) => (code.f64_ne(), I32),
            Op::CompareFloats(Comparison::Lt) => (code.f64_lt(), I32),
            Op::CompareFloats(Comparison::Le) => (code.f64_le(), I32),
            Op::IntToFloat => (code.f64_convert_i64_s(), F64),
            Op::FloatToInt => (code.i64_trunc_sat_f64_s(), I64),
            Op::Not => (code.i32_eqz(), I32),
            Op::And => (code.i32_and(), I32),
            Op::TakesRefs => (code.i32_const(0).i32_ne(), I32),
            Op::Field(field @ Field::BucketHash) => (code.i64_load(at(field.offset())), I64),
            Op::Field(field @ Field::ArrayElements) => (code.i32_load(at(field.offset())), I32),
            Op::Field(field) => (code.i64_load32_u(at(field.offset())), I64),
            Op::Offset(offset) => (code.i32_const(offset as i32).i32_add(), I32),
            Op::Index(stride) => (code.i32_const(stride as i32).i32_mul().i32_add(), I32),
            Op::Byte => (code.i32_add().i64_load8_u(at(STR_BYTES)), I64),
            Op::Char => (
                code.i32_const(SHARED_STRING as i32)
                    .i32_mul()
                    .i32_const((shared_strings + SHARED_STRING) as i32)
                    .i32_add(),
                I32,
            ),
            _ => unreachable!("{op:?} has code of its own"),
        };
        kind
    }

    fn check(&mut self, value: Value, source: Value, wanted: Type) {
        let known = self.graph.ty(source);
        if !known.may_be(wanted) {
            return self.exit(value);
        }
        if !known.only_tags().is(wanted.only_tags()) {
            self.push_tag(source);
            self.test_tag(known.tags(), !wanted.tags());
            self.exit_if(value);
        }
        if self.test_details(source, known, wanted) {
            self.exit_unless(value);
        }
        self.alias(value, source);
    }

    fn select(&mut self, value: Value, args: &[Value]) {
        let home = self.house(value);
        self.push_pair(&args[1..], home.kind);
        self.push_i32(args[0]);
        self.op().select().local_set(home.payload);
        if let Some(tag) = home.tag {
            args[1..].iter().for_each(|&arg| self.push_tag(arg));
            self.push_i32(args[0]);
            self.op().select().local_set(tag);
        }
    }

    /// Wasm has no overflow flag. With one operand constant, the other's range decides.
    fn checked(&mut self, value: Value, op: IntOp, a: Value, b: Value) {
        int_op(&mut self.push_pair(&[a, b], ValType::I64), op);
        self.define(value, ValType::I64);
        let constant = |operand: Value| self.graph.ty(operand).int_constant().map(i128::from);
        let (min, max) = (i128::from(i64::MIN), i128::from(i64::MAX));
        let (operand, low, high) = match (op, constant(a), constant(b)) {
            (IntOp::Add, Some(c), _) => (b, min - c, max - c),
            (IntOp::Add, _, Some(c)) => (a, min - c, max - c),
            (IntOp::Sub, Some(c), _) => (b, c - max, c - min),
            (IntOp::Sub, _, Some(c)) => (a, min + c, max + c),
            (IntOp::Mul, Some(c), _) if c != 0 => (b, (min / c).min(max / c), (min / c).max(max / c)),
            (IntOp::Mul, _, Some(c)) if c != 0 => (a, (min / c).min(max / c), (min / c).max(max / c)),
            (IntOp::Mul, ..) => return self.check_product(value, a, b),
            _ => {
                // The sum is less than one operand exactly when the other is negative, unless it wrapped.
                self.push_pair(&if op == IntOp::Add { [value, a] } else { [a, value] }, ValType::I64).i64_lt_s();
                self.push_i64(b);
                self.op().i64_const(0).i64_lt_s().i32_ne();
                return self.exit_if(value);
            }
        };
        let (low, high) = (low.max(min) as i64, high.min(max) as i64);
        self.push_i64(operand);
        match (low, high) {
            (i64::MIN, _) => self.op().i64_const(high).i64_gt_s(),
            (_, i64::MAX) => self.op().i64_const(low).i64_lt_s(),
            _ => self.op().i64_const(low).i64_sub().i64_const(high.wrapping_sub(low)).i64_gt_u(),
        };
        self.exit_if(value);
    }

    /// Factors of 32 bits can't overflow. For larger ones a float product is close enough, as an exit is always safe.
    fn check_product(&mut self, value: Value, a: Value, b: Value) {
        for factor in [a, b] {
            self.push_i64(factor);
            self.op().i64_const(1 << 31).i64_add();
        }
        self.op().i64_or().i64_const(32).i64_shr_u().i64_const(0).i64_ne();
        self.open_if(true);
        for factor in [a, b] {
            self.push_i64(factor);
            self.op().f64_convert_i64_s();
        }
        self.op().f64_mul().f64_abs().f64_const(9.223e18.into()).f64_ge();
        self.exit_if(value);
        self.close();
    }
}

fn int_op<'c, 's>(
    code: &'c mut wasm_encoder::InstructionSink<'s>,
    op: IntOp,
) -> &'c mut wasm_encoder::InstructionSink<'s> {
    match op {
        IntOp::Add => code.i64_add(),
        IntOp::Sub => code.i64_sub(),
        IntOp::Mul => code.i64_mul(),
        IntOp::Div => code.i64_div_s(),
        IntOp::Rem => code.i64_rem_s(),
        IntOp::And => code.i64_and(),
        IntOp::Or => code.i64_or(),
        IntOp::Xor => code.i64_xor(),
        IntOp::Shl => code.i64_shl(),
        IntOp::Shr => code.i64_shr_s(),
    }
}
