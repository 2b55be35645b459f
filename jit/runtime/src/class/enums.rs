//! What every enum has without declaring it: the properties of its cases, and `cases`, `from` and `tryFrom`.

use std::rc::Rc;
use std::sync::Arc;

use howdah_bytecode::{ClassDecl, Function, FunctionKind, Modifiers, PropertyDecl, TypeMask};

use super::Constant;
use crate::builtin::{BuiltinType, Passing};
use crate::heap::ObjectFlags;
use crate::types::mask_of;
use crate::{Args, Array, Builtin, BuiltinParam, Class, Key, Object, Result, Step, Value, Vm};

const VALUE_SLOT: u32 = 1;

const fn of_type(mask: TypeMask) -> BuiltinType {
    BuiltinType { mask, class: None }
}

const VALUE_PARAM: &[BuiltinParam] = &[BuiltinParam {
    name: "value",
    accepts: of_type(TypeMask::INT.or(TypeMask::STRING)),
    default: None,
    passing: Passing::ByValue,
    is_variadic: false,
    is_forwarded: false,
    is_checked: true,
    is_sensitive: false,
}];

static METHODS: [Builtin; 3] = [
    Builtin {
        name: "cases",
        params: &[],
        returns: of_type(TypeMask::ARRAY),
        is_static: true,
        attributes: &[],
        intrinsic: None,
        frameless: None,
        call: cases,
    },
    Builtin {
        name: "from",
        params: VALUE_PARAM,
        returns: of_type(TypeMask::STATIC),
        is_static: true,
        attributes: &[],
        intrinsic: None,
        frameless: None,
        call: from,
    },
    Builtin {
        name: "tryFrom",
        params: VALUE_PARAM,
        returns: of_type(TypeMask::STATIC.or(TypeMask::NULL)),
        is_static: true,
        attributes: &[],
        intrinsic: None,
        frameless: None,
        call: try_from,
    },
];

pub(super) fn implicit_methods(decl: &ClassDecl) -> impl Iterator<Item = (Arc<Function>, &'static Builtin)> + use<> {
    let count = if decl.backing_type.is_some() { METHODS.len() } else { 1 };
    METHODS[..count].iter().map(|method| (Arc::new(method.declaration(FunctionKind::Method)), method))
}

pub(super) fn implicit_props(decl: &ClassDecl) -> impl Iterator<Item = PropertyDecl> + use<> {
    [("name", Some(TypeMask::STRING)), ("value", decl.backing_type)].into_iter().filter_map(|(name, mask)| {
        Some(PropertyDecl {
            name: name.into(),
            modifiers: Modifiers { is_readonly: true, ..Modifiers::default() },
            type_decl: Some(mask?.into()),
            ..PropertyDecl::default()
        })
    })
}

fn called_enum(vm: &mut Vm, args: &Args) -> Result<Rc<Class>> {
    let context = args.context();
    let id = context.as_class().or_else(|| context.as_object().map(Object::class_id));
    id.map(|id| vm.class(id).clone()).ok_or_else(|| vm.error("Cannot call a method of an enum without its class"))
}

fn cases(vm: &mut Vm, args: &mut Args) -> Result<Step> {
    let class = called_enum(vm, args)?;
    let cases = class.constants.values().filter(|constant| constant.decl.is_case);
    cases.map(|case| vm.constant_value(case)).collect::<Result<Array>>().map(Step::done)
}

fn from(vm: &mut Vm, args: &mut Args) -> Result<Step> {
    let (class, value) = backing_argument(vm, args, "from")?;
    vm.case_with_value(&class, &value)?.map(Step::Done).ok_or_else(|| {
        let shown = value.as_str().map_or_else(|| format!("{value:?}"), |string| format!("\"{string}\""));
        vm.throw("ValueError", format!("{shown} is not a valid backing value for enum {class}"))
    })
}

fn try_from(vm: &mut Vm, args: &mut Args) -> Result<Step> {
    let (class, value) = backing_argument(vm, args, "tryFrom")?;
    vm.case_with_value(&class, &value).map(Step::done)
}

/// The called enum, and the argument as a value of its backing type.
fn backing_argument(vm: &mut Vm, args: &Args, method: &str) -> Result<(Rc<Class>, Value)> {
    let class = called_enum(vm, args)?;
    let (mask, is_strict) = (class.decl.backing_type.unwrap_or_default(), vm.is_strict());
    let mut given = args.as_slice().first().map(Value::read).unwrap_or_default();
    if given.is_null() && !is_strict {
        vm.deprecated(format!(
            "{class}::{method}(): Passing null to parameter #1 ($value) of type string|int is deprecated"
        ))?;
        given = 0.into();
    }
    let Some(value) = vm.coerce_scalar(mask, &given, is_strict)? else {
        let expected = if mask == TypeMask::INT || is_strict { mask } else { TypeMask::INT.or(TypeMask::STRING) };
        let given = vm.type_name(&given);
        return Err(vm.type_error(format!(
            "{class}::{method}(): Argument #1 ($value) must be of type {expected}, {given} given"
        )));
    };
    Ok((class, value))
}

/// A backing value as a key. Strings stay strings.
fn backing_key(value: &Value) -> Option<Key<'_>> {
    value.as_int().map(Key::Int).or_else(|| value.as_str().map(Key::Str))
}

impl Vm {
    pub(super) fn new_enum_case(&self, case: &Constant, value: Option<Value>) -> Object {
        let class = self.class(case.owner);
        let values = std::iter::once((&case.decl.name).into()).chain(value).chain(std::iter::repeat(Value::UNINIT));
        Object::new(class.id, ObjectFlags::NONE, class.slots.len() as u32, values)
    }

    /// Checks a backed enum's values, and indexes its cases by them.
    pub(super) fn index_cases(&mut self, class: &Class) -> Result<Array> {
        let mut names = Array::new();
        let Some(mask) = class.decl.backing_type else { return Ok(names) };
        for constant in class.constants.values().filter(|constant| constant.decl.is_case) {
            let value =
                self.constant_value(constant)?.as_object().map(|case| case.slot_value(VALUE_SLOT)).unwrap_or_default();
            let Some(key) = backing_key(&value).filter(|_| mask.contains(mask_of(&value))) else {
                let given = self.type_name(&value);
                return Err(self.type_error(format!("Enum case type {given} does not match enum backing type {mask}")));
            };
            let name = &constant.decl.name;
            if let Some(first) = names.get(key).and_then(Value::as_str) {
                return Err(self.error(format!("Duplicate value in enum {class} for cases {first} and {name}")));
            }
            names.insert(key, name);
        }
        Ok(names)
    }

    /// The case of a backed enum that has a value.
    pub fn case_with_value(&mut self, class: &Class, value: &Value) -> Result<Option<Value>> {
        self.initialize_class(class)?;
        let names = class.initialized.get().and_then(|names| names.into_array().ok()).unwrap_or_default();
        let name = backing_key(value).and_then(|key| names.get(key)?.as_str());
        name.and_then(|name| class.constants.get(&**name)).map(|case| self.constant_value(case)).transpose()
    }
}
