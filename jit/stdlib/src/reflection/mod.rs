//! Reflection. Each of its objects keeps a [`Subject`], which points into the VM's own tables.

pub(crate) mod attribute;
pub(crate) mod class;
pub(crate) mod constant;
pub(crate) mod declaration;
mod describe;
pub(crate) mod extension;
pub(crate) mod function;
pub(crate) mod lazy;
pub(crate) mod members;
pub(crate) mod method;
pub(crate) mod parameter;
pub(crate) mod property;
pub(crate) mod running;
pub(crate) mod types;

use howdah_bytecode::Bytes;
use howdah_runtime::class::{Behavior, Constant, Prop};
use howdah_runtime::object::PropRequest;
use howdah_runtime::{Class, Func};

use crate::common::*;

/// A declaration that a `Reflector` stands for.
#[derive(Clone)]
enum Subject {
    /// For `ReflectionObject`, with the object.
    Class(Rc<Class>, Value),
    Function(Routine),
    Parameter(Routine, usize),
    Property(Property),
    ClassConstant(Rc<Constant>),
    Constant(Bytes),
}

/// A function, a method or a closure.
#[derive(Clone)]
struct Routine {
    func: Rc<Func>,
    /// The closure that it was found in, or null.
    closure: Value,
    /// For a method, the class that was asked for it.
    seen_from: Option<Rc<Class>>,
}

#[derive(Clone)]
struct Property {
    /// The class that was asked for it.
    class: Rc<Class>,
    name: Str,
    /// `None` if it is dynamic.
    prop: Option<Rc<Prop>>,
}

/// A reflector's `name` and `class` can't be assigned.
#[behavior(
    "ReflectionClass",
    "ReflectionFunctionAbstract",
    "ReflectionParameter",
    "ReflectionProperty",
    "ReflectionClassConstant",
    "ReflectionConstant",
    "ReflectionExtension"
)]
pub const READ_ONLY_NAMES: Behavior = Behavior {
    intercept: Some(|vm, reflector, name, request| {
        let class = vm.class_of(reflector).clone();
        let is_name = || matches!(&name[..], b"name" | b"class") && class.props.contains_key(&**name);
        if matches!(request, PropRequest::Set(_)) && is_name() {
            return Err(refuse(vm, format!("Cannot set read-only property {class}::${name}")));
        }
        Ok(None)
    }),
    ..Behavior::PLAIN
};

impl Native for Subject {
    fn trace(&self, visit: &mut dyn FnMut(&Value)) {
        match self {
            Self::Class(_, object) => visit(object),
            Self::Function(routine) | Self::Parameter(routine, _) => visit(&routine.closure),
            Self::Property(_) | Self::ClassConstant(_) | Self::Constant(_) => {}
        }
    }
}

impl Subject {
    fn name(&self) -> Str {
        match self {
            Self::Class(class, _) => class.name.clone(),
            Self::Function(routine) => routine.func.name[..].into(),
            Self::Parameter(routine, position) => routine.func.decl.params[*position].name[..].into(),
            Self::Property(property) => property.name.clone(),
            Self::ClassConstant(constant) => (&constant.decl.name).into(),
            Self::Constant(name) => name.into(),
        }
    }

    /// The class that declares a member.
    fn owner(&self, vm: &Vm) -> Option<Rc<Class>> {
        let id = match self {
            Self::Function(routine) | Self::Parameter(routine, _) => routine.func.scope?,
            Self::Property(property) => property.prop.as_ref().map_or(property.class.id, |prop| prop.owner),
            Self::ClassConstant(constant) => constant.owner,
            Self::Class(..) | Self::Constant(_) => return None,
        };
        Some(vm.class(id).clone())
    }

    /// Makes a reflector stand for this, and fills in its public properties. The result is a constructor's.
    fn attach(self, vm: &Vm, reflector: &Object) -> Value {
        let class = self.is_member().then(|| self.owner(vm)).flatten().map(|owner| Value::from(&owner.name));
        reflector.fill_first_slots(std::iter::once(self.name().into()).chain(class));
        reflector.set_native(Rc::new(self));
        Value::NULL
    }

    fn is_member(&self) -> bool {
        matches!(self, Self::Property(_) | Self::ClassConstant(_) | Self::Function(Routine { seen_from: Some(_), .. }))
    }

    /// A new reflector of the usual class.
    fn reflect(self, vm: &mut Vm) -> Result<Object> {
        let class = match &self {
            Self::Class(class, _) if class.is_enum() => "ReflectionEnum",
            Self::Class(..) => "ReflectionClass",
            Self::Function(_) if self.is_member() => "ReflectionMethod",
            Self::Function(_) => "ReflectionFunction",
            Self::Parameter(..) => "ReflectionParameter",
            Self::Property(_) => "ReflectionProperty",
            Self::ClassConstant(_) => "ReflectionClassConstant",
            Self::Constant(_) => "ReflectionConstant",
        };
        self.reflect_as(vm, class)
    }

    fn reflect_as(self, vm: &mut Vm, class: &'static str) -> Result<Object> {
        let reflector = new_object(vm, class)?;
        self.attach(vm, &reflector);
        Ok(reflector)
    }
}

fn new_object(vm: &mut Vm, class: &'static str) -> Result<Object> {
    let class = vm.require_builtin_class(class)?;
    vm.instantiate(&class)
}

fn reflect_class(vm: &mut Vm, class: &Rc<Class>) -> Result<Object> {
    Subject::Class(class.clone(), Value::NULL).reflect(vm)
}

fn reflect_all(vm: &mut Vm, subjects: impl IntoIterator<Item = Subject>) -> Result<Array> {
    let subjects = subjects.into_iter();
    let mut reflectors = Array::with_capacity(subjects.size_hint().1.unwrap_or(0));
    for subject in subjects {
        reflectors.push(subject.reflect(vm)?);
    }
    Ok(reflectors)
}

fn refuse(vm: &mut Vm, message: impl AsRef<[u8]>) -> Thrown {
    vm.throw("ReflectionException", message)
}

/// What a reflector keeps. It has nothing if a subclass skipped the constructor.
fn state<N: Native, T>(vm: &mut Vm, reflector: &Object, select: impl FnOnce(&N) -> Option<T>) -> Result<T> {
    reflector.peek_native(select).flatten().ok_or_else(|| unconstructed(vm))
}

fn unconstructed(vm: &mut Vm) -> Thrown {
    vm.error("Internal error: Failed to retrieve the reflection object")
}

fn subject(vm: &mut Vm, reflector: &Object) -> Result<Subject> {
    state(vm, reflector, |subject: &Subject| Some(subject.clone()))
}

/// The class of an object, or the one that a string names.
fn class_argument(vm: &mut Vm, object_or_class: &Value) -> Result<Rc<Class>> {
    let name = object_or_class.as_str().cloned().unwrap_or_default();
    let found = crate::engine::classes::class_named_by(vm, object_or_class, true)?;
    found.ok_or_else(|| refuse(vm, format!("Class \"{name}\" does not exist")))
}
