//! Where values live in Wasm, and moving them between its stack, its locals and the heap.
//!
//! A value with one tag is a bare `i32`, `i64` or `f64`. Any other is an `i64` payload and an `i32`
//! tag. A constant takes no local, and a narrowed value shares its source's.

use howdah_runtime::Tag;
use howdah_runtime::heap::layout::{ARRAY_IS_HASH, OBJECT_CLASS, VALUE_PAYLOAD, VALUE_TAG};
use wasm_encoder::{BlockType, InstructionSink, MemArg, ValType};

use super::control::Label;
use super::{Linkage, Links, TRANSLATION_PARAMS};
use crate::ir::{Graph, Value};
use crate::types::{Layout, Type};

/// The parameters of a translation.
pub(super) const FRAME: u32 = 0;
pub(super) const WORD: u32 = 1;
pub(super) const FIRST_PAYLOAD: u32 = 2;

#[derive(Clone, Copy)]
pub(super) struct Home {
    pub payload: u32,
    pub kind: ValType,
    pub tag: Option<u32>,
}

/// The state of emitting one function.
pub(super) struct Emitter<'a> {
    pub graph: &'a Graph,
    pub links: &'a Links,
    pub linkage: &'a Linkage<'a>,
    pub is_compact: bool,
    pub native_frame: super::native_stack::NativeFrame,
    pub code: Vec<u8>,
    pub locals: Vec<ValType>,
    pub homes: Vec<Option<Home>>,
    /// The blocks that are open, outermost first.
    pub labels: Vec<Label>,
    /// Where the branches are that are seldom taken.
    pub unlikely: Vec<u32>,
    pub marks: super::Marks,
    /// Locals for use within one instruction: a pair for what a call returns, and three addresses.
    pub returned: Home,
    pub scratch: [u32; 3],
    pub exits: super::exits::ExitTree,
}

pub(super) fn at(offset: u32) -> MemArg {
    MemArg { offset: offset.into(), align: 0, memory_index: 0 }
}

/// The Wasm type of a payload.
pub(super) fn kind_of(ty: Type) -> ValType {
    match ty.tag() {
        None | Some(Tag::Int) => ValType::I64,
        Some(Tag::Float) => ValType::F64,
        Some(_) => ValType::I32,
    }
}

impl Emitter<'_> {
    pub fn op(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.code)
    }

    pub fn new_local(&mut self, kind: ValType) -> u32 {
        self.locals.push(kind);
        (TRANSLATION_PARAMS.len() + self.locals.len() - 1) as u32
    }

    /// Gives a value locals, with a payload of this kind.
    pub fn house_as(&mut self, value: Value, kind: ValType) -> Home {
        self.homes[value.0 as usize].unwrap_or_else(|| {
            let tag = self.graph.ty(value).tag().is_none().then(|| self.new_local(ValType::I32));
            let home = Home { payload: self.new_local(kind), kind, tag };
            self.homes[value.0 as usize] = Some(home);
            home
        })
    }

    pub fn house(&mut self, value: Value) -> Home {
        self.house_as(value, kind_of(self.graph.ty(value)))
    }

    /// Makes a value share the locals of another that has the same bits.
    pub fn alias(&mut self, value: Value, source: Value) {
        self.homes[value.0 as usize] = self.homes[source.0 as usize];
        if let (None, Some(_)) = (self.homes[source.0 as usize], self.graph.ty(source).constant()) {
            self.push(source, kind_of(self.graph.ty(source)));
            self.define(value, kind_of(self.graph.ty(source)));
        }
    }

    /// Pops the payload of a value with one tag, which is on the stack as this kind.
    pub fn define(&mut self, value: Value, kind: ValType) {
        let home = self.house_as(value, kind);
        self.convert(kind, home.kind);
        self.op().local_set(home.payload);
    }

    /// Takes a value from the pair that a call has returned.
    pub fn define_returned(&mut self, value: Value) {
        let (home, returned) = (self.house(value), self.returned);
        self.op().local_get(returned.payload);
        self.define(value, ValType::I64);
        if let (Some(tag), Some(returned)) = (home.tag, returned.tag) {
            self.op().local_get(returned).local_set(tag);
        }
    }

    pub fn convert(&mut self, from: ValType, to: ValType) {
        match (from, to) {
            _ if from == to => {}
            (ValType::I64, ValType::I32) => _ = self.op().i32_wrap_i64(),
            (ValType::I64, _) => _ = self.op().f64_reinterpret_i64(),
            (ValType::I32, ValType::I64) => _ = self.op().i64_extend_i32_u(),
            (_, ValType::I64) => _ = self.op().i64_reinterpret_f64(),
            _ => {
                self.convert(from, ValType::I64);
                self.convert(ValType::I64, to);
            }
        }
    }

    /// Pushes a value's payload as a kind.
    pub fn push(&mut self, value: Value, kind: ValType) {
        match (self.graph.ty(value).constant(), self.homes[value.0 as usize], kind) {
            (Some(bits), _, ValType::I32) => _ = self.op().i32_const(bits as i32),
            (Some(bits), _, ValType::I64) => _ = self.op().i64_const(bits as i64),
            (Some(bits), ..) => _ = self.op().f64_const(f64::from_bits(bits).into()),
            (None, Some(home), _) => {
                self.op().local_get(home.payload);
                self.convert(home.kind, kind);
            }
            // Only a value that no path can make has no home.
            (None, None, _) => _ = self.op().unreachable(),
        }
    }

    pub fn push_i32(&mut self, value: Value) {
        self.push(value, ValType::I32);
    }

    pub fn push_i64(&mut self, value: Value) {
        self.push(value, ValType::I64);
    }

    pub fn push_tag(&mut self, value: Value) {
        match (self.graph.ty(value).tag(), self.homes[value.0 as usize].and_then(|home| home.tag)) {
            (Some(tag), _) => self.op().i32_const(tag as i32),
            (None, Some(local)) => self.op().local_get(local),
            (None, None) => self.op().unreachable(),
        };
    }

    /// Pushes a word of a thing's header.
    pub fn push_field(&mut self, of: Value, offset: u32) {
        self.push_i32(of);
        self.op().i32_load(at(offset));
    }

    /// Pushes the address of the globals, to which a load or a store adds its offset.
    pub fn push_globals(&mut self) -> InstructionSink<'_> {
        let globals = self.linkage.target.addresses.globals;
        let mut sink = self.op();
        sink.i32_const(globals as i32);
        sink
    }

    /// Reads the cell at an offset from the address that `base` pushes. The payload is read as `kind`.
    pub fn load(&mut self, value: Value, kind: ValType, base: impl Fn(&mut Self), offset: u32) {
        let home = self.house_as(value, kind);
        if let Some(tag) = home.tag {
            base(self);
            self.op().i32_load(at(offset + VALUE_TAG)).local_set(tag);
        }
        base(self);
        let payload = at(offset + VALUE_PAYLOAD);
        match home.kind {
            ValType::I32 => self.op().i32_load(payload).local_set(home.payload),
            ValType::I64 => self.op().i64_load(payload).local_set(home.payload),
            _ => self.op().f64_load(payload).local_set(home.payload),
        };
    }

    /// Writes a cell. The runtime reads all 64 bits of a payload. It reads none of null's, and an undefined
    /// value's only in a property, where that says whether it was unset.
    pub fn store(&mut self, value: Value, base: impl Fn(&mut Self), offset: u32, with_tag: bool, unread: Type) {
        let ty = self.graph.ty(value);
        if ty.is(Type::FLOAT) {
            base(self);
            self.push(value, ValType::F64);
            self.op().f64_store(at(offset + VALUE_PAYLOAD));
        } else if !ty.is(unread) {
            base(self);
            self.push_i64(value);
            self.op().i64_store(at(offset + VALUE_PAYLOAD));
        }
        if with_tag {
            base(self);
            self.push_tag(value);
            self.op().i32_store(at(offset + VALUE_TAG));
        }
    }

    /// Replaces a tag that is one of `possible` by whether it is one of `wanted`.
    pub fn test_tag(&mut self, possible: u16, wanted: u16) {
        let (yes, no) = (possible & wanted, possible & !wanted);
        let (lowest, highest) = (|set: u16| set.trailing_zeros() as i32, |set: u16| 15 - set.leading_zeros() as i32);
        let (scratch, mut code) = (self.scratch[2], self.op());
        match () {
            _ if yes.is_power_of_two() => code.i32_const(lowest(yes)).i32_eq(),
            _ if no.is_power_of_two() => code.i32_const(lowest(no)).i32_ne(),
            _ if highest(yes) < lowest(no) => code.i32_const(highest(yes)).i32_le_u(),
            _ if lowest(yes) > highest(no) => code.i32_const(lowest(yes)).i32_ge_u(),
            _ => code.local_set(scratch).i32_const(yes.into()).local_get(scratch).i32_shr_u().i32_const(1).i32_and(),
        };
    }

    /// For a value whose tag is one of `wanted`'s, pushes whether the rest of that type holds.
    /// Returns false, having pushed nothing, if there is no more to it.
    pub fn test_details(&mut self, value: Value, known: Type, wanted: Type) -> bool {
        let narrowed = known & wanted.only_tags();
        if narrowed.is(wanted) {
            return false;
        }
        if let Some(constant) = wanted.constant() {
            let kind = if wanted.is(Type::NUMBER) { ValType::I64 } else { ValType::I32 };
            self.push(value, kind);
            match kind {
                ValType::I64 => self.op().i64_const(constant as i64).i64_eq(),
                _ => self.op().i32_const(constant as i32).i32_eq(),
            };
            return true;
        }
        let parts = [Type::ARRAY, Type::OBJECT].into_iter().filter(|&part| !(narrowed & part).is(wanted));
        for (index, part) in parts.enumerate() {
            let is_only_part = narrowed.is(part);
            if !is_only_part {
                self.push_tag(value);
                self.test_tag(narrowed.tags(), part.tags());
                self.op().if_(BlockType::Result(ValType::I32));
            }
            self.push_i32(value);
            match wanted.class().filter(|_| part == Type::OBJECT) {
                Some(class) => self.op().i32_load(at(OBJECT_CLASS)).i32_const(class.0 as i32).i32_eq(),
                None => self
                    .op()
                    .i32_load8_u(at(ARRAY_IS_HASH))
                    .i32_const((wanted.layout() == Some(Layout::Hash)).into())
                    .i32_eq(),
            };
            if !is_only_part {
                self.op().else_().i32_const(1).end();
            }
            if index > 0 {
                self.op().i32_and();
            }
        }
        true
    }

    /// Pushes whether a value has a type.
    pub fn test(&mut self, value: Value, wanted: Type) {
        let known = self.graph.ty(value);
        if !known.may_be(wanted) {
            self.op().i32_const(0);
        } else if known.only_tags().is(wanted.only_tags()) {
            if !self.test_details(value, known, wanted) {
                self.op().i32_const(1);
            }
        } else {
            self.push_tag(value);
            self.test_tag(known.tags(), wanted.tags());
            if !(known & wanted.only_tags()).is(wanted) {
                self.op().if_(BlockType::Result(ValType::I32));
                self.test_details(value, known, wanted);
                self.op().else_().i32_const(0).end();
            }
        }
    }
}
