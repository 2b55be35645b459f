//! Reading objects and enum cases, which can run PHP.

use howdah_runtime::Class;
use howdah_runtime::class::Storage;
use howdah_runtime::heap::ObjectFlags;
use howdah_runtime::object::unmangle;

use super::{Lent, Progress, Reader, Stop, complain};
use crate::common::*;
use crate::var::serialize::{INCOMPLETE_CLASS, INCOMPLETE_NAME, refuse_unserializable};

pub(super) fn is_class_name_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'\\' | 0x80..)
}

impl Reader<'_> {
    pub(super) fn enum_case(&mut self, vm: &mut Vm) -> Progress<Value> {
        let start = self.at;
        let text = lossy(self.quoted(b';')?);
        let end = std::mem::replace(&mut self.at, start);
        let Some((class, case)) = text.split_once(':') else {
            return complain(vm, format!("Invalid enum name '{text}' (missing colon)"));
        };
        let Some(found) = vm.find_class(class.as_bytes(), true)? else {
            return complain(vm, format!("Class '{class}' not found"));
        };
        if !found.is_enum() {
            return complain(vm, format!("Class '{class}' is not an enum"));
        }
        self.at = end;
        match found.constants.get(case.as_bytes()) {
            Some(constant) if constant.decl.is_case => Ok(vm.constant_value(constant)?),
            Some(_) => complain(vm, format!("{class}::{case} is not an enum case")),
            None => complain(vm, format!("Undefined constant {class}::{case}")),
        }
    }

    fn find_class(&self, vm: &mut Vm, name: &[u8]) -> Result<Option<Rc<Class>>> {
        if self.history.allowed_classes.as_ref().is_some_and(|allowed| !allowed.contains(&name.to_ascii_lowercase())) {
            return Ok(None);
        }
        let (class, callback) =
            (vm.find_class(name, true)?, Str::from(vm.ini.get("unserialize_callback_func").unwrap_or_default()));
        if class.is_some() || callback.is_empty() {
            return Ok(class);
        }
        let callable = vm
            .resolve_callable(&(&callback).into())?
            .map_err(|reason| vm.error(format!("Invalid callback {callback}, {reason}")))?;
        vm.call(&callable, [name.into()])?;
        match vm.find_class(name, true)? {
            None => vm.fail_with(format!("Function {callback}() hasn't defined the class it was called for")),
            class => Ok(class),
        }
    }

    pub(super) fn object(&mut self, vm: &mut Vm, slot: usize) -> Progress<()> {
        let (start, is_custom) = (self.at, self.data[self.at] == b'C');
        let name = self.quoted(b':')?;
        if name.first().is_none_or(|&first| first == b'\\') || !name.iter().all(is_class_name_byte) {
            self.at = start + 2 * usize::from(name.is_empty());
            return Err(Stop::Malformed);
        }
        let found = self.find_class(vm, name)?;
        let class = found.clone().map_or_else(|| vm.require_class(INCOMPLETE_CLASS.as_bytes()), Ok)?;
        refuse_unserializable(vm, &class, "Unserialization")?;
        let count = self.count(is_custom)?;
        let object = vm.instantiate(&class)?;
        if found.is_none() {
            object.update_dynamic_props(|props| props.insert_named(INCOMPLETE_NAME, name));
        }
        self.fill_slot(slot, (&object).into());
        if is_custom {
            return self.custom(vm, &object, count);
        }
        let (takes_array, wakes) = (class.method(b"__unserialize").is_some(), class.method(b"__wakeup").is_some());
        // An object that is never woken is never destructed either.
        if takes_array || wakes {
            object.mark(ObjectFlags::DESTRUCTIBLE, false);
        }
        if takes_array {
            let members = self.array(vm, count)?;
            self.history.sleeping.push((object, Some(members)));
        } else if vm.is_instance(&object, "Serializable") {
            vm.warn(format!("Erroneous data format for unserializing '{class}'"))?;
            return Err(Stop::Malformed);
        } else {
            self.members(vm, count, |vm, key, value| {
                let mangled = Key::from(&key).to_str();
                let (class, (_, name)) = (vm.class_of(&object).clone(), unmangle(&mangled));
                if class.props.get(name).is_some_and(|prop| matches!(prop.storage, Storage::Virtual)) {
                    vm.warn_here(format!("Cannot unserialize value for virtual property {class}::${}", lossy(name)))?;
                    return Err(Stop::Malformed);
                }
                Ok(restore_prop(vm, &object, &mangled, value)?)
            })?;
            self.history.sleeping.extend(wakes.then_some((object, None)));
        }
        Ok(())
    }

    /// Reads `3:{`, which is the number of an object's members or the length of its own format.
    fn count(&mut self, is_custom: bool) -> Progress<usize> {
        let rest = &self.data[self.at..];
        let digits = &rest[..rest.iter().take_while(|byte| byte.is_ascii_digit()).count()];
        let count = span::to_size(ops::str_to_int(digits));
        self.at += digits.len();
        if !is_custom && count > rest.len() - digits.len() {
            return Err(Stop::Malformed);
        }
        self.expect(b":{").map(|()| count)
    }

    fn custom(&mut self, vm: &mut Vm, object: &Object, length: usize) -> Progress<()> {
        let rest = &self.data[self.at..];
        if length >= rest.len() {
            vm.warn(format!("Insufficient data for unserializing - {length} required, {} present", rest.len()))?;
            return Err(Stop::Malformed);
        }
        self.at += length;
        self.expect(b"}")?;
        if !vm.is_instance(object, "Serializable") {
            return Ok(vm.warn(format!("Class {} has no unserializer", vm.class_of(object)))?);
        }
        vm.extension::<Lent>().0 = Some(std::mem::take(&mut self.history));
        let result = vm.call_method(object, "unserialize", [rest[..length].into()]);
        self.history = vm.extension::<Lent>().0.take().unwrap_or_default();
        Ok(result.map(drop)?)
    }
}

/// Sets a property by its mangled name, whatever its visibility now is, and without hooks.
pub(super) fn restore_prop(vm: &mut Vm, object: &Object, mangled: &Str, value: Value) -> Result<()> {
    let (class, (owner, name)) = (vm.class_of(object).clone(), unmangle(mangled));
    let exact = class.slots.iter().find(|prop| *prop.name == *name && vm.mangled_name(prop) == *mangled);
    let renamed = || {
        class
            .props
            .get(name)
            .filter(|_| owner.is_none_or(|owner| owner == b"*" || owner.eq_ignore_ascii_case(&class.name)))
    };
    match exact.or_else(renamed).filter(|prop| !vm.is_hidden_prop(prop)).map(|prop| (prop, prop.storage)) {
        Some((prop, Storage::Slot(slot))) => vm.restore_slot(object, prop, slot, value),
        Some((_, Storage::Virtual)) => {
            Err(vm.error(format!("Cannot unserialize value for virtual property {class}::${}", lossy(name))))
        }
        _ => {
            if !object.dynamic_props().is_some_and(|props| props.contains_key(Key::Str(mangled))) {
                vm.check_new_dynamic(object, &name.into())?;
            }
            object.update_dynamic_props(|props| props.insert(Key::Str(mangled), value));
            Ok(())
        }
    }
}
