//! The reflectors of constants, of enums and of their cases.

use howdah_runtime::class::Constant;

use super::class::class_of;
use super::{Subject, class_argument, refuse, state, subject, types};
use crate::common::*;

fn class_constant(vm: &mut Vm, this: &Object) -> Result<Rc<Constant>> {
    state(
        vm,
        this,
        |subject| if let Subject::ClassConstant(constant) = subject { Some(constant.clone()) } else { None },
    )
}

#[builtin("ReflectionClassConstant::__construct")]
fn construct(vm: &mut Vm, this: &Object, #[typed("object|string")] class: &Value, constant: &Str) -> Result<Value> {
    let class = class_argument(vm, class)?;
    match class.constants.get(constant.as_bytes()) {
        Some(found) => Ok(Subject::ClassConstant(found.clone()).attach(vm, this)),
        None => Err(refuse(vm, format!("Constant {class}::{constant} does not exist"))),
    }
}

#[builtin("ReflectionConstant::__construct")]
fn construct_global(vm: &mut Vm, this: &Object, name: &Str) -> Result<Value> {
    match vm.find_constant(name) {
        Some(_) => Ok(Subject::Constant(name.as_bytes().into()).attach(vm, this)),
        None => Err(refuse(vm, format!("Constant \"{name}\" does not exist"))),
    }
}

#[builtin("ReflectionClassConstant::getValue", "ReflectionConstant::getValue", returns = "mixed")]
fn get_value(vm: &mut Vm, this: &Object) -> Result<Value> {
    match subject(vm, this)? {
        Subject::ClassConstant(constant) => vm.constant_value(&constant),
        global => Ok(vm.find_constant(&global.name()).into()),
    }
}

#[builtin("ReflectionClassConstant::isDeprecated", "ReflectionConstant::isDeprecated")]
fn is_deprecated(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(match subject(vm, this)? {
        Subject::ClassConstant(constant) => constant.deprecation().is_some(),
        global => vm.constant_deprecation(&global.name()).is_some(),
    })
}

#[builtin("ReflectionConstant::getFileName")]
fn get_file_name(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
    subject(vm, this).map(|constant| vm.constant_origin(&constant.name()).map(|origin| (&origin.file).into()))
}

#[builtin("ReflectionClassConstant::isEnumCase")]
fn is_enum_case(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(class_constant(vm, this)?.decl.is_case)
}

#[builtin("ReflectionEnum::getBackingType", returns = "?ReflectionNamedType")]
fn get_backing_type(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    let backing = class_of(vm, this)?.decl.backing_type;
    types::reflect_type(vm, backing.map(Into::into))
}

fn reflect_case(vm: &mut Vm, case: &Rc<Constant>) -> Result<Object> {
    let class = if case.decl.value.is_some() { "ReflectionEnumBackedCase" } else { "ReflectionEnumUnitCase" };
    Subject::ClassConstant(case.clone()).reflect_as(vm, class)
}

#[builtin("ReflectionEnum::getCases")]
fn get_cases(vm: &mut Vm, this: &Object) -> Result<Array> {
    let class = class_of(vm, this)?;
    class.constants.values().filter(|it| it.decl.is_case).map(|case| reflect_case(vm, case).map(Value::from)).collect()
}

#[builtin("ReflectionEnum::hasCase")]
fn has_case(vm: &mut Vm, this: &Object, name: &[u8]) -> Result<bool> {
    Ok(class_of(vm, this)?.constants.get(name).is_some_and(|constant| constant.decl.is_case))
}

#[builtin("ReflectionEnum::getCase", returns = "ReflectionEnumUnitCase")]
fn get_case(vm: &mut Vm, this: &Object, name: &Str) -> Result<Object> {
    let class = class_of(vm, this)?;
    match class.constants.get(name.as_bytes()) {
        Some(case) if case.decl.is_case => reflect_case(vm, case),
        Some(_) => Err(refuse(vm, format!("{class}::{name} is not a case"))),
        None => Err(refuse(vm, format!("Case {class}::{name} does not exist"))),
    }
}
