//! `ReflectionAttribute`, and the `getAttributes` of every reflector.

use howdah_bytecode::{Attribute, AttributeTargets};
use howdah_runtime::class::find_attribute;
use howdah_runtime::{Class, ClassId};

use super::class::construct_with;
use super::{Subject, describe, new_object, state, subject};
use crate::common::*;

const IS_INSTANCEOF: i64 = 2;

/// An attribute, as it was applied to something.
struct Applied {
    attribute: Attribute,
    target: AttributeTargets,
    /// The class that `self` means in its arguments.
    scope: Option<ClassId>,
    is_repeated: bool,
}

impl Native for Applied {}

fn applied(vm: &mut Vm, this: &Object) -> Result<Rc<Applied>> {
    state(vm, this, |_: &Applied| this.native())
}

impl Subject {
    fn attributes(&self, vm: &Vm) -> (Vec<Attribute>, AttributeTargets) {
        let (attributes, target) = match self {
            Self::Class(class, _) => (Some(&class.decl.origin.attributes), AttributeTargets::CLASS),
            Self::Function(routine) => {
                let is_method = routine.func.scope.is_some() && !routine.func.is_closure();
                (
                    Some(&routine.func.decl.origin.attributes),
                    if is_method { AttributeTargets::METHOD } else { AttributeTargets::FUNCTION },
                )
            }
            Self::Parameter(routine, at) => {
                (Some(&routine.func.decl.params[*at].attributes), AttributeTargets::PARAMETER)
            }
            Self::Property(property) => {
                (property.prop.as_ref().map(|it| &it.decl.origin.attributes), AttributeTargets::PROPERTY)
            }
            Self::ClassConstant(constant) => (Some(&constant.decl.origin.attributes), AttributeTargets::CLASS_CONSTANT),
            Self::Constant(name) if vm.constant_origin(name).is_none() => {
                return (vm.constant_deprecation(name).into_iter().collect(), AttributeTargets::CONSTANT);
            }
            Self::Constant(name) => {
                (vm.constant_origin(name).map(|origin| &origin.attributes), AttributeTargets::CONSTANT)
            }
        };
        (attributes.cloned().unwrap_or_default(), target)
    }
}

#[builtin(
    "ReflectionClass::getAttributes",
    "ReflectionFunctionAbstract::getAttributes",
    "ReflectionParameter::getAttributes",
    "ReflectionProperty::getAttributes",
    "ReflectionClassConstant::getAttributes",
    "ReflectionConstant::getAttributes"
)]
fn get_attributes(vm: &mut Vm, this: &Object, name: Option<&Str>, #[default(0)] flags: i64) -> Result<Array> {
    vm.require(flags & !IS_INSTANCEOF == 0, 2, "must be a valid attribute filter flag")?;
    let base = name.filter(|_| flags == IS_INSTANCEOF).map(|name| vm.require_class(name)).transpose()?;
    let subject = subject(vm, this)?;
    let scope =
        if let Subject::Class(class, _) = &subject { Some(class.id) } else { subject.owner(vm).map(|owner| owner.id) };
    let ((attributes, target), mut found) = (subject.attributes(vm), Array::new());
    for attribute in &attributes {
        let is_named = |name: &[u8]| attribute.name.eq_ignore_ascii_case(name.strip_prefix(b"\\").unwrap_or(name));
        let is_wanted = match &base {
            Some(base) => vm.find_class(&attribute.name, true)?.is_some_and(|class| class.is_a(base.id)),
            None => name.is_none_or(|name| is_named(name)),
        };
        if is_wanted {
            let is_repeated = attributes.iter().filter(|other| is_named(&other.name)).count() > 1;
            let reflector = new_object(vm, "ReflectionAttribute")?;
            vm.set_declared_prop(&reflector, "name", (&attribute.name).into());
            reflector.set_native(Rc::new(Applied { attribute: attribute.clone(), target, scope, is_repeated }));
            found.push(reflector);
        }
    }
    Ok(found)
}

#[builtin("ReflectionAttribute::getName")]
fn get_name(vm: &mut Vm, this: &Object) -> Result<Str> {
    Ok((&applied(vm, this)?.attribute.name).into())
}

#[builtin("ReflectionAttribute::getTarget")]
fn get_target(vm: &mut Vm, this: &Object) -> Result<i64> {
    Ok(applied(vm, this)?.target.0)
}

#[builtin("ReflectionAttribute::isRepeated")]
fn is_repeated(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(applied(vm, this)?.is_repeated)
}

#[builtin("ReflectionAttribute::getArguments")]
fn get_arguments(vm: &mut Vm, this: &Object) -> Result<Array> {
    applied(vm, this).and_then(|applied| vm.attribute_args(&applied.attribute, applied.scope))
}

#[builtin("ReflectionAttribute::__toString")]
fn to_string(vm: &mut Vm, this: &Object) -> Result<String> {
    Ok(describe::attribute(&applied(vm, this)?.attribute))
}

/// Where a class may be used as an attribute, as its `#[Attribute]` says.
fn allowed_targets(vm: &mut Vm, class: &Class) -> Result<AttributeTargets> {
    let Some(marker) = find_attribute(&class.decl.origin.attributes, "Attribute") else {
        return Err(vm.error(format!("Attempting to use non-attribute class \"{class}\" as attribute")));
    };
    let Some(flags) = vm.attribute_args(marker, Some(class.id))?.values().next() else {
        return Ok(AttributeTargets::ALL);
    };
    match flags.as_int().map(AttributeTargets) {
        Some(targets) if targets.is_valid() => Ok(targets),
        Some(_) => Err(vm.error("Invalid attribute flags specified")),
        None => Err(vm.error(format!(
            "Attribute::__construct(): Argument #1 ($flags) must be of type int, {} given",
            vm.type_name(&flags)
        ))),
    }
}

#[builtin("ReflectionAttribute::newInstance", returns = "object")]
fn new_instance(vm: &mut Vm, this: &Object) -> Result<Step> {
    let Applied { ref attribute, target, scope, is_repeated } = *applied(vm, this)?;
    let name = &attribute.name;
    let class = vm.find_class(name, true)?.ok_or_else(|| vm.error(format!("Attribute class \"{name}\" not found")))?;
    let allowed = allowed_targets(vm, &class)?;
    if let Some(problem) =
        allowed.refusal(name, target, is_repeated).or_else(|| attribute.delayed_error.as_ref().map(ToString::to_string))
    {
        return Err(vm.error(problem));
    }
    let args = vm.attribute_args(attribute, scope)?;
    let object = vm.instantiate(&class)?;
    match &class.magic.construct {
        Some(_) if let Err(thrown) = vm.constructor(&class, None) => Err(thrown),
        Some(_) => construct_with(vm, object.clone(), |vm| Ok(vm.construct_attribute(attribute, object, args))),
        None if args.is_empty() => Ok(Step::done(object)),
        None => Err(vm.error(format!("Attribute class {class} does not have a constructor, cannot pass arguments"))),
    }
}
