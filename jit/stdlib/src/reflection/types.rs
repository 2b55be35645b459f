//! `ReflectionType` and its subclasses, and the methods that give one.

use howdah_bytecode::{Bytes, TypeDecl, TypeMask};
use howdah_runtime::class::{Storage, has_tentative_return_type};
use howdah_runtime::types::expand_iterable;

use super::function::routine;
use super::{Subject, new_object, property, state, subject};
use crate::common::*;

struct Type(TypeDecl);

impl Native for Type {}

fn declared<T>(vm: &mut Vm, this: &Object, select: impl FnOnce(&TypeDecl) -> T) -> Result<T> {
    state(vm, this, |Type(decl)| Some(select(decl)))
}

/// The one class that a type names, if it has nothing else but perhaps null.
fn only_class(decl: &TypeDecl) -> Option<&Bytes> {
    let [names] = &decl.classes[..] else { return None };
    let [name] = &names[..] else { return None };
    (decl.mask.without(TypeMask::NULL) == TypeMask::NONE).then_some(name)
}

fn without_null(decl: &TypeDecl) -> TypeDecl {
    let is_named_for_null = decl.mask == TypeMask::MIXED || *decl == TypeMask::NULL.into();
    TypeDecl {
        mask: if is_named_for_null { decl.mask } else { decl.mask.without(TypeMask::NULL) },
        classes: decl.classes.clone(),
    }
}

/// The alternatives of a union.
fn alternatives(decl: &TypeDecl) -> impl Iterator<Item = TypeDecl> {
    let classes = decl.classes.iter().map(|names| TypeDecl { mask: TypeMask::NONE, classes: vec![names.clone()] });
    classes.chain(decl.mask.names().filter_map(|name| TypeMask::named(name.as_bytes())).map(TypeDecl::from))
}

pub(super) fn reflect_type(vm: &mut Vm, decl: Option<TypeDecl>) -> Result<Nullable<Object>> {
    let Some(mut decl) = decl else { return Ok(Nullable(None)) };
    let has_intersection = decl.classes.iter().any(|names| names.len() > 1);
    let class = if only_class(&decl).is_some() {
        "ReflectionNamedType"
    } else if has_intersection && alternatives(&decl).count() == 1 {
        "ReflectionIntersectionType"
    } else if has_intersection || alternatives(&without_null(&decl)).count() > 1 {
        decl = expand_iterable(&decl);
        "ReflectionUnionType"
    } else {
        "ReflectionNamedType"
    };
    let reflector = new_object(vm, class)?;
    reflector.set_native(Rc::new(Type(decl)));
    Ok(Nullable(Some(reflector)))
}

#[builtin("ReflectionType::allowsNull")]
fn allows_null(vm: &mut Vm, this: &Object) -> Result<bool> {
    declared(vm, this, |decl| decl.mask.contains(TypeMask::NULL))
}

#[builtin("ReflectionType::__toString")]
fn to_string(vm: &mut Vm, this: &Object) -> Result<String> {
    declared(vm, this, TypeDecl::to_string)
}

#[builtin("ReflectionNamedType::getName")]
fn get_name(vm: &mut Vm, this: &Object) -> Result<Str> {
    declared(vm, this, |decl| only_class(decl).map_or_else(|| without_null(decl).to_string().into(), Str::from))
}

#[builtin("ReflectionNamedType::isBuiltin")]
fn is_builtin(vm: &mut Vm, this: &Object) -> Result<bool> {
    declared(vm, this, |decl| decl.classes.is_empty() && !decl.mask.contains(TypeMask::STATIC))
}

#[builtin("ReflectionUnionType::getTypes", "ReflectionIntersectionType::getTypes")]
fn get_types(vm: &mut Vm, this: &Object) -> Result<Array> {
    let mut decl = declared(vm, this, TypeDecl::clone)?;
    if alternatives(&decl).count() == 1 {
        decl.classes = decl.classes.concat().into_iter().map(|name| vec![name]).collect();
    }
    alternatives(&decl).map(|part| Ok(Value::from(reflect_type(vm, Some(part))?.0))).collect()
}

fn type_of(vm: &mut Vm, this: &Object) -> Result<Option<TypeDecl>> {
    Ok(match subject(vm, this)? {
        Subject::Parameter(routine, position) => routine.func.decl.params[position].type_decl.clone(),
        Subject::Property(property) => property.prop.and_then(|prop| prop.decl.type_decl.clone()),
        Subject::ClassConstant(constant) => constant.decl.type_decl.clone(),
        Subject::Function(_) => return_type(vm, this, false)?,
        Subject::Class(..) | Subject::Constant(_) => None,
    })
}

fn return_type(vm: &mut Vm, this: &Object, tentative: bool) -> Result<Option<TypeDecl>> {
    let func = routine(vm, this)?.func;
    let is_tentative = func.scope.is_some_and(|owner| has_tentative_return_type(&func, vm.class(owner)));
    Ok(func.decl.return_type.clone().filter(|_| is_tentative == tentative))
}

#[builtin(
    "ReflectionParameter::hasType",
    "ReflectionProperty::hasType",
    "ReflectionClassConstant::hasType",
    "ReflectionFunctionAbstract::hasReturnType"
)]
fn has_type(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(type_of(vm, this)?.is_some())
}

#[builtin(
    "ReflectionParameter::getType",
    "ReflectionProperty::getType",
    "ReflectionClassConstant::getType",
    "ReflectionFunctionAbstract::getReturnType",
    returns = "?ReflectionType"
)]
fn get_type(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    type_of(vm, this).and_then(|decl| reflect_type(vm, decl))
}

#[builtin("ReflectionFunctionAbstract::hasTentativeReturnType")]
fn has_tentative_type(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(return_type(vm, this, true)?.is_some())
}

#[builtin("ReflectionFunctionAbstract::getTentativeReturnType", returns = "?ReflectionType")]
fn get_tentative_type(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    return_type(vm, this, true).and_then(|decl| reflect_type(vm, decl))
}

#[builtin("ReflectionProperty::getSettableType", returns = "?ReflectionType")]
fn get_settable_type(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    let decl = property::property(vm, this)?.prop.and_then(|prop| match &prop.set_hook {
        Some(hook) => hook.decl.params.first()?.type_decl.clone(),
        None if prop.storage == Storage::Virtual => Some(TypeMask::NEVER.into()),
        None => prop.decl.type_decl.clone(),
    });
    reflect_type(vm, decl)
}
