//! Forms that rely on what a name means. A form outlives its request, so it reads the name's binding each time.

use howdah_bytecode::{ClassRef, FunctionKind, Src};

use super::operands::{Held, Input, Output, Pops, by_kind, forms};
use super::{Instr, Lowering};
use crate::class::Constant;
use crate::heap::layout::FRAME_CONTEXT;
use crate::heap::{Cell, Frame};
use crate::program::{GlobalSite, NameKind, Unqualified};
use crate::{Class, ClassId, Object, Tag, Value, Vm};

/// A class that a form was made for, and the cell that says whether the instruction still means that.
#[derive(Clone, Copy)]
pub(crate) struct NamedClass {
    binding: Held,
    pub(super) id: ClassId,
}

impl NamedClass {
    #[inline(always)]
    pub(super) fn holds(self, frame: Frame) -> bool {
        class_in(self.binding, frame) == Some(self.id)
    }
}

/// The class that a binding stands for. That of `static` is the frame's context, which may be an object.
#[inline(always)]
fn class_in(binding: Held, frame: Frame) -> Option<ClassId> {
    let binding = binding.outer(frame).peek();
    binding.as_class().or_else(|| binding.as_object().map(Object::class_id))
}

/// Tests that an instruction still means the built-in that a form does the work of.
pub(super) trait MeansBuiltin: Copy {
    fn holds(self) -> bool;
}

/// The name is the library's own.
impl MeansBuiltin for () {
    #[inline(always)]
    fn holds(self) -> bool {
        true
    }
}

impl MeansBuiltin for Unqualified {
    #[inline(always)]
    fn holds(self) -> bool {
        self.resolve() == self.global
    }
}

/// A copy of what is in a cell, unless that is undefined.
#[inline(always)]
fn defined(cell: Cell) -> Option<Value> {
    (cell.tag() != Tag::Uninit).then(|| cell.get())
}

forms! {
    UnqualifiedConstant<O: Output> { name: Unqualified, out: O } |at| {
        out.put(at, defined(name.resolve())?)
    }

    /// `ready` is undefined for as long as the request has more to do than to fetch the value.
    ClassConstant<O: Output> { class: NamedClass, ready: Cell, value: Cell, out: O } |at| {
        if !class.holds(at.frame) || ready.tag() == Tag::Uninit {
            return None;
        }
        out.put(at, defined(value)?)
    }

    /// Nothing is an instance of a class that is not declared.
    InstanceOf<P: Pops, O: Output> { src: Held, binding: Held, pops: P, out: O } |at| {
        let is_instance = match (src.peek(at.frame)?.as_object(), class_in(binding, at.frame)) {
            (Some(object), Some(class)) => at.vm.class_of(object).is_a(at.vm.class(class).id),
            _ => false,
        };
        pops.release(at);
        out.put(at, is_instance.into())
    }
}

impl Lowering<'_> {
    /// The cell that says which class an instruction means, given the one that it has just meant. `None` if that
    /// depends on the instruction's operands, or on what a closure is bound to.
    pub(crate) fn binding_of(&self, vm: &Vm, class_ref: &ClassRef, class: Option<&Class>) -> Option<Held> {
        let cell = match class_ref {
            ClassRef::Named(name) => vm.name(NameKind::Class, &self.decl.name_at(*name)).cell(),
            ClassRef::Anonymous(decl) => vm.name(NameKind::Class, &decl.name).cell(),
            ClassRef::SelfClass | ClassRef::Parent => class?.own_binding,
            ClassRef::Static if self.decl.kind == FunctionKind::Method => return Some(Held::in_frame(FRAME_CONTEXT)),
            ClassRef::Static | ClassRef::Dynamic(_) => return None,
        };
        Some(Held::fixed(cell))
    }

    pub(crate) fn named_class(&self, vm: &Vm, class_ref: &ClassRef, class: &Class) -> Option<NamedClass> {
        Some(NamedClass { binding: self.binding_of(vm, class_ref, Some(class))?, id: class.id })
    }

    pub(crate) fn constant(&self, site: &GlobalSite) -> Option<Instr> {
        let Some(name) = site.unqualified() else { return self.push(Held::fixed(site.own.cell())) };
        let (out, fused) = self.output();
        by_kind!(out: Output => fused.emit(UnqualifiedConstant { name, out }))
    }

    pub(crate) fn class_constant(&self, named: NamedClass, class: &Class, constant: &Constant) -> Option<Instr> {
        let value = constant.cell();
        let ready = if class.checks_cases() { class.initialized.cell() } else { value };
        if named.binding == Held::fixed(class.own_binding) && ready == value {
            return self.push(Held::fixed(value));
        }
        let (out, fused) = self.output();
        by_kind!(out: Output => fused.emit(ClassConstant { class: named, ready, value, out }))
    }

    pub(crate) fn instance_of(&self, src: Src, binding: Held) -> Option<Instr> {
        let (src, pops) = (self.held(src)?, self.pops()?);
        let (out, fused) = self.output();
        by_kind!(pops: Pops, out: Output => fused.emit(InstanceOf { src, binding, pops, out }))
    }
}
