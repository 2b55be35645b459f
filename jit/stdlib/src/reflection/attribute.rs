//! `ReflectionAttribute`, and the `getAttributes` of every reflector.

use howdah_bytecode::{Attribute, AttributeTargets};
use howdah_runtime::class::{Constant, Prop, find_attribute};
use howdah_runtime::{Class, ClassId, Func};

use super::class::construct_with;
use super::{Subject, describe, new_object, subject, unconstructed};
use crate::common::*;

const IS_INSTANCEOF: i64 = 2;

/// A declaration that may have attributes.
#[derive(Clone)]
enum Attributed {
    Class(Rc<Class>),
    Function(Rc<Func>),
    Parameter(Rc<Func>, usize),
    Property(Option<Rc<Prop>>),
    ClassConstant(Rc<Constant>),
    /// With a copy of its attributes.
    Constant(Rc<[Attribute]>),
}

impl Attributed {
    fn of(vm: &Vm, subject: Subject) -> Self {
        match subject {
            Subject::Class(class, _) => Self::Class(class),
            Subject::Function(routine) => Self::Function(routine.func),
            Subject::Parameter(routine, position) => Self::Parameter(routine.func, position),
            Subject::Property(property) => Self::Property(property.prop),
            Subject::ClassConstant(constant) => Self::ClassConstant(constant),
            Subject::Constant(name) => Self::Constant(match vm.constant_origin(&name) {
                Some(origin) => origin.attributes[..].into(),
                None => vm.constant_deprecation(&name).into_iter().collect(),
            }),
        }
    }

    fn attributes(&self) -> &[Attribute] {
        match self {
            Self::Class(class) => &class.decl.origin.attributes,
            Self::Function(func) => &func.decl.origin.attributes,
            Self::Parameter(func, position) => &func.decl.params[*position].attributes,
            Self::Property(prop) => prop.as_ref().map_or(&[], |prop| &prop.decl.origin.attributes),
            Self::ClassConstant(constant) => &constant.decl.origin.attributes,
            Self::Constant(attributes) => attributes,
        }
    }

    fn target(&self) -> AttributeTargets {
        match self {
            Self::Class(_) => AttributeTargets::CLASS,
            Self::Function(func) if func.scope.is_some() && !func.is_closure() => AttributeTargets::METHOD,
            Self::Function(_) => AttributeTargets::FUNCTION,
            Self::Parameter(..) => AttributeTargets::PARAMETER,
            Self::Property(_) => AttributeTargets::PROPERTY,
            Self::ClassConstant(_) => AttributeTargets::CLASS_CONSTANT,
            Self::Constant(_) => AttributeTargets::CONSTANT,
        }
    }
}

/// An attribute, as it was applied to something.
struct Applied {
    to: Attributed,
    /// Its place among that one's attributes.
    position: usize,
    /// The class that `self` means in its arguments.
    scope: Option<ClassId>,
}

impl Native for Applied {}

impl Applied {
    fn attribute(&self) -> &Attribute {
        &self.to.attributes()[self.position]
    }

    fn is_repeated(&self) -> bool {
        let is_twin = |(position, other): (usize, &Attribute)| {
            position != self.position && other.name.eq_ignore_ascii_case(&self.attribute().name)
        };
        self.to.attributes().iter().enumerate().any(is_twin)
    }
}

fn applied(vm: &mut Vm, this: &Object) -> Result<Rc<Applied>> {
    this.native().ok_or_else(|| unconstructed(vm))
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
    let (attributed, mut found) = (Attributed::of(vm, subject), Array::new());
    for (position, attribute) in attributed.attributes().iter().enumerate() {
        let is_named = |name: &[u8]| attribute.name.eq_ignore_ascii_case(name.strip_prefix(b"\\").unwrap_or(name));
        let is_wanted = match &base {
            Some(base) => vm.find_class(&attribute.name, true)?.is_some_and(|class| class.is_a(base.id)),
            None => name.is_none_or(|name| is_named(name)),
        };
        if is_wanted {
            let reflector = new_object(vm, "ReflectionAttribute")?;
            reflector.fill_first_slots([attribute.name[..].into()]);
            reflector.set_native(Rc::new(Applied { to: attributed.clone(), position, scope }));
            found.push(reflector);
        }
    }
    Ok(found)
}

#[builtin("ReflectionAttribute::getName")]
fn get_name(vm: &mut Vm, this: &Object) -> Result<Str> {
    Ok((&applied(vm, this)?.attribute().name).into())
}

#[builtin("ReflectionAttribute::getTarget")]
fn get_target(vm: &mut Vm, this: &Object) -> Result<i64> {
    Ok(applied(vm, this)?.to.target().0)
}

#[builtin("ReflectionAttribute::isRepeated")]
fn is_repeated(vm: &mut Vm, this: &Object) -> Result<bool> {
    Ok(applied(vm, this)?.is_repeated())
}

#[builtin("ReflectionAttribute::getArguments")]
fn get_arguments(vm: &mut Vm, this: &Object) -> Result<Array> {
    applied(vm, this).and_then(|applied| vm.attribute_args(applied.attribute(), applied.scope))
}

#[builtin("ReflectionAttribute::__toString")]
fn to_string(vm: &mut Vm, this: &Object) -> Result<String> {
    Ok(describe::attribute(applied(vm, this)?.attribute()))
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
    let applied = applied(vm, this)?;
    let attribute = applied.attribute();
    let name = &attribute.name;
    let class = vm.find_class(name, true)?.ok_or_else(|| vm.error(format!("Attribute class \"{name}\" not found")))?;
    let allowed = allowed_targets(vm, &class)?;
    let refusal = allowed.refusal(name, applied.to.target(), applied.is_repeated());
    if let Some(problem) = refusal.or_else(|| attribute.delayed_error.as_ref().map(ToString::to_string)) {
        return Err(vm.error(problem));
    }
    let args = vm.attribute_args(attribute, applied.scope)?;
    let object = vm.instantiate(&class)?;
    match &class.magic.construct {
        Some(_) if let Err(thrown) = vm.constructor(&class, None) => Err(thrown),
        Some(_) if class.magic.destruct.is_none() => Ok(vm.construct_attribute(attribute, object, args)),
        Some(_) => construct_with(vm, object.clone(), |vm| Ok(vm.construct_attribute(attribute, object, args))),
        None if args.is_empty() => Ok(Step::done(object)),
        None => Err(vm.error(format!("Attribute class {class} does not have a constructor, cannot pass arguments"))),
    }
}
