//! What reflectors of several kinds have in common: names, places, modifiers and descriptions.

use howdah_bytecode::{ClassKind, Modifiers, Origin, Visibility};
use howdah_runtime::class::Storage;

use super::{Property, Subject, describe, reflect_class, subject};
use crate::common::*;

const STATIC: i64 = 16;
const FINAL: i64 = 32;
const ABSTRACT: i64 = 64;
const READONLY: i64 = 128;
const VIRTUAL: i64 = 512;
const PROTECTED_SET: i64 = 2048;
const PRIVATE_SET: i64 = 4096;
const READONLY_CLASS: i64 = 65536;

fn bits<const N: usize>(flags: [(bool, i64); N]) -> i64 {
    flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, bit)| bit).sum()
}

fn member_bits(modifiers: Modifiers) -> i64 {
    1 << modifiers.visibility as u8
        | bits([(modifiers.is_static, STATIC), (modifiers.is_final, FINAL), (modifiers.is_abstract, ABSTRACT)])
}

impl Subject {
    pub(super) fn modifiers(&self) -> i64 {
        match self {
            Self::Class(class, _) => {
                let modifiers = class.decl.modifiers;
                let is_abstract = modifiers.is_abstract && class.decl.kind == ClassKind::Class;
                bits([(class.is_final(), FINAL), (is_abstract, ABSTRACT), (modifiers.is_readonly, READONLY_CLASS)])
            }
            Self::Function(routine) => member_bits(routine.func.modifiers),
            Self::Property(Property { prop: Some(prop), .. }) => {
                let narrowed_to = |visibility| prop.set_visibility == visibility && prop.visibility != visibility;
                member_bits(prop.decl.modifiers)
                    | bits([
                        (prop.is_readonly, READONLY),
                        (prop.storage == Storage::Virtual, VIRTUAL),
                        (narrowed_to(Visibility::Protected), PROTECTED_SET),
                        (narrowed_to(Visibility::Private), PRIVATE_SET),
                    ])
            }
            Self::ClassConstant(constant) => member_bits(constant.decl.modifiers),
            Self::Property(_) | Self::Parameter(..) | Self::Constant(_) => member_bits(Modifiers::default()),
        }
    }

    fn origin(&self) -> Option<&Origin> {
        match self {
            Self::Class(class, _) => Some(&class.decl.origin).filter(|_| !class.decl.is_prelude),
            Self::Function(routine) => Some(&routine.func.decl.origin).filter(|_| !routine.func.is_internal()),
            Self::Property(property) => property.prop.as_ref().map(|prop| &prop.decl.origin),
            Self::ClassConstant(constant) => Some(&constant.decl.origin),
            Self::Parameter(..) | Self::Constant(_) => None,
        }
    }
}

#[builtin(
    "ReflectionClass::getName",
    "ReflectionFunctionAbstract::getName",
    "ReflectionParameter::getName",
    "ReflectionProperty::getName",
    "ReflectionClassConstant::getName",
    "ReflectionConstant::getName"
)]
fn get_name(vm: &mut Vm, this: &Object) -> Result<Str> {
    let subject = subject(vm, this)?;
    if matches!(subject, Subject::ClassConstant(_)) && this.slot_value(0).is_uninit() {
        return Err(
            vm.error("Typed property ReflectionClassConstant::$name must not be accessed before initialization")
        );
    }
    Ok(subject.name())
}

/// The namespace and the rest of the name. A closure's name only quotes a namespace.
fn split_name(vm: &mut Vm, this: &Object) -> Result<(Str, Str)> {
    let name = subject(vm, this)?.name();
    let name = name.slice(usize::from(name.starts_with(b"\\"))..name.len());
    Ok(match memchr::memrchr(b'\\', &name).filter(|_| !name.starts_with(b"{")) {
        Some(at) => (name.slice(0..at), name.slice(at + 1..name.len())),
        None => (Str::empty(), name),
    })
}

#[builtin("ReflectionClass::inNamespace", "ReflectionFunctionAbstract::inNamespace")]
fn in_namespace(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(!split_name(vm, this)?.0.is_empty())
}

#[builtin(
    "ReflectionClass::getNamespaceName",
    "ReflectionFunctionAbstract::getNamespaceName",
    "ReflectionConstant::getNamespaceName"
)]
fn get_namespace_name(vm: &mut Vm, this: &Object) -> Result<Str> {
    Ok(split_name(vm, this)?.0)
}

#[builtin(
    "ReflectionClass::getShortName",
    "ReflectionFunctionAbstract::getShortName",
    "ReflectionConstant::getShortName"
)]
fn get_short_name(vm: &mut Vm, this: &Object) -> Result<Str> {
    Ok(split_name(vm, this)?.1)
}

#[builtin("ReflectionClass::isInternal", "ReflectionFunctionAbstract::isInternal")]
fn is_internal(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(subject(vm, this)?.origin().is_none())
}

#[builtin("ReflectionClass::isUserDefined", "ReflectionFunctionAbstract::isUserDefined")]
fn is_user_defined(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(!is_internal(vm, this)?)
}

#[builtin("ReflectionClass::getFileName", "ReflectionFunctionAbstract::getFileName")]
fn get_file_name(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
    Ok(subject(vm, this)?.origin().map(|origin| (&origin.file).into()))
}

#[builtin("ReflectionClass::getStartLine", "ReflectionFunctionAbstract::getStartLine")]
fn get_start_line(vm: &mut Vm, this: &Object) -> Result<Option<u32>> {
    Ok(subject(vm, this)?.origin().map(|origin| origin.first_line))
}

#[builtin("ReflectionClass::getEndLine", "ReflectionFunctionAbstract::getEndLine")]
fn get_end_line(vm: &mut Vm, this: &Object) -> Result<Option<u32>> {
    Ok(subject(vm, this)?.origin().map(|origin| origin.last_line))
}

#[builtin(
    "ReflectionClass::getDocComment",
    "ReflectionFunctionAbstract::getDocComment",
    "ReflectionProperty::getDocComment",
    "ReflectionClassConstant::getDocComment"
)]
fn get_doc_comment(vm: &mut Vm, this: &Object) -> Result<Option<Str>> {
    Ok(subject(vm, this)?.origin().and_then(|origin| origin.doc_comment.as_ref().map(Str::from)))
}

#[builtin(
    "ReflectionClass::getModifiers",
    "ReflectionMethod::getModifiers",
    "ReflectionProperty::getModifiers",
    "ReflectionClassConstant::getModifiers"
)]
fn get_modifiers(vm: &mut Vm, this: &Object) -> Result<i64> {
    Ok(subject(vm, this)?.modifiers())
}

#[builtin(
    "ReflectionMethod::getDeclaringClass",
    "ReflectionProperty::getDeclaringClass",
    "ReflectionClassConstant::getDeclaringClass",
    returns = "ReflectionClass",
    "ReflectionParameter::getDeclaringClass",
    returns = "?ReflectionClass",
    "ReflectionEnumUnitCase::getEnum"
)]
fn get_declaring_class(vm: &mut Vm, this: &Object) -> Result<Nullable<Object>> {
    subject(vm, this)?.owner(vm).map(|owner| reflect_class(vm, &owner)).transpose().map(Nullable)
}

#[builtin(
    "ReflectionClass::__toString",
    "ReflectionFunction::__toString",
    "ReflectionMethod::__toString",
    "ReflectionParameter::__toString",
    "ReflectionProperty::__toString",
    "ReflectionClassConstant::__toString",
    "ReflectionConstant::__toString"
)]
fn to_string(vm: &mut Vm, this: &Object) -> Result<String> {
    match subject(vm, this)? {
        Subject::Class(class, object) => describe::class(vm, &class, object.as_object()),
        Subject::Function(routine) => {
            let is_closure = routine.seen_from.is_none() && !routine.closure.is_null();
            Ok(describe::function(vm, &routine.func, routine.seen_from.as_deref(), is_closure, ""))
        }
        Subject::Parameter(routine, position) => Ok(describe::parameter(&routine.func, position)),
        Subject::Property(Property { prop: Some(prop), .. }) => Ok(describe::property(vm, &prop, "")),
        Subject::Property(dynamic) => Ok(describe::dynamic_property(dynamic.name, "")),
        Subject::ClassConstant(constant) => describe::class_constant(vm, &constant, ""),
        Subject::Constant(name) => describe::constant(vm, &name),
    }
}
