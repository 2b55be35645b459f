//! Answering what compiled code asks about classes. An answer holds for good, so it is cached.

use howdah_compiler::abi::Question;
use howdah_compiler::types::Type;
use howdah_runtime::class::{Prop, Storage};
use howdah_runtime::heap::layout::{OBJECT_SLOTS, VALUE};
use howdah_runtime::object::{Access, PlainSlot};
use howdah_runtime::{ClassId, FuncId, Vm};

pub(crate) fn answer(vm: &Vm, class: ClassId, question: &Question) -> Option<u32> {
    let class = vm.class(class);
    let scope = |func: &FuncId| vm.func(*func).scope;
    let access = |func: &FuncId| Access::of(vm.func(*func), false);
    let slot = |func, name, writing| vm.plain_slot(class, name, &access(func), writing);
    let static_prop = |func, name, writing| vm.known_static_prop(class, name, &access(func), writing);
    match question {
        Question::IsA(other) => Some(class.is_a(*other).into()),
        Question::IsNamed(name) => Some(class.is_named(name).into()),
        Question::Name => Some(class.name.addr()),
        Question::Method(func, name) => Some(vm.plain_method(class, name, scope(func))?.0),
        Question::Prop(func, name) => slot(func, name, false).map(offset),
        Question::WritableProp(func, name, ty) => slot(func, name, true).filter(|it| takes(&it.prop, *ty)).map(offset),
        Question::ScopeProp(func, name) => {
            let is_subclass = class.is_a(scope(func)?);
            slot(func, name, true).filter(|it| is_subclass && it.can_initialize && !it.prop.is_readonly).map(offset)
        }
        Question::StaticMethod(func, name) => {
            // A lazy object's header names a twin of the class that the method must be called on.
            let method = vm.plain_static_method(class, name, scope(func)).filter(|_| !class.is_lazy_twin())?;
            method.modifiers.is_static.then_some(method.id.0)
        }
        Question::StaticProp(func, name) => address(&*static_prop(func, name, false)?),
        Question::WritableStaticProp(func, name, ty) => {
            address(&*static_prop(func, name, true).filter(|prop| takes(prop, *ty))?)
        }
        Question::Constant(func, name) => {
            let constant = vm.plain_class_constant(class, name, scope(func)).filter(|_| !class.checks_cases())?;
            Some(constant.cell().addr())
        }
    }
}

/// Whether a property may be set to any value of a type.
fn takes(prop: &Prop, ty: Type) -> bool {
    !prop.is_readonly && prop.type_check.as_ref().is_none_or(|check| ty.is(Type::accepted_by(check.decl.mask)))
}

fn offset(slot: PlainSlot) -> u32 {
    OBJECT_SLOTS + slot.index * VALUE
}

fn address(prop: &Prop) -> Option<u32> {
    if let Storage::Static(cell) = prop.storage { Some(cell.addr()) } else { None }
}
