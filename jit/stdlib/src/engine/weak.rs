//! `WeakReference` and `WeakMap`. They hold objects by id, and forget an id when its object dies.

use std::cell::{Cell, RefCell};

use howdah_bytecode::{Member, Op};
use howdah_runtime::heap::Watcher;

use crate::common::*;

struct WeakReference {
    /// The id of the `WeakReference` itself, since an object has only one.
    own: u32,
    target: Cell<Option<u32>>,
}

impl Native for WeakReference {}

impl Watcher for WeakReference {
    fn object_died(&self, _: u32) {
        self.target.set(None);
    }
}

#[builtin("WeakReference::__·dump")]
fn dump_reference(this: &Object) -> Array {
    record! { "object" => get(this).0 }
}

#[builtin("WeakReference::create")]
fn create(vm: &mut Vm, object: &Object) -> Result<Object> {
    if let Some(existing) = object.watcher::<WeakReference>().and_then(|state| Object::with_id(state.own)) {
        return Ok(existing);
    }
    let reference = vm.require_builtin_class("WeakReference").and_then(|class| vm.instantiate(&class))?;
    let state = Rc::new(WeakReference { own: reference.id(), target: Cell::new(Some(object.id())) });
    object.watch(&state);
    reference.set_native(state);
    Ok(reference)
}

#[builtin("WeakReference::get")]
fn get(this: &Object) -> Nullable<Object> {
    Nullable(this.native::<WeakReference>().and_then(|state| Object::with_id(state.target.get()?)))
}

/// The values, under their keys' ids.
#[derive(Default)]
struct WeakMap(RefCell<Array>);

impl Native for WeakMap {
    fn trace_weakly(&self, visit: &mut dyn FnMut(u32, &Value)) {
        for (id, value) in self.0.borrow().iter() {
            if let Key::Int(id) = id {
                visit(id as u32, value);
            }
        }
    }

    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        let copy = Rc::new(Self::default());
        for (key, value) in self.entries() {
            key.watch(&copy);
            copy.0.borrow_mut().insert(id_of(&key), value.copy_element());
        }
        Some(copy)
    }
}

impl Watcher for WeakMap {
    fn object_died(&self, id: u32) {
        // Releasing the value may free another key, so the table must be let go of first.
        let value = self.0.borrow_mut().remove(i64::from(id));
        drop(value);
    }
}

fn id_of(key: &Object) -> i64 {
    key.id().into()
}

impl WeakMap {
    fn entries(&self) -> Vec<(Object, Value)> {
        let entry = |(id, value): (Key<'_>, &Value)| {
            Some((Object::with_id(Value::from(id).as_int()? as u32)?, value.copy_element()))
        };
        self.0.borrow().iter().filter_map(entry).collect()
    }
}

fn map_of(this: &Object) -> Rc<WeakMap> {
    this.native().unwrap_or_else(|| {
        let map = Rc::new(WeakMap::default());
        this.set_native(map.clone());
        map
    })
}

#[builtin("WeakMap::__·dump")]
fn dump_map(this: &Object) -> Array {
    let describe = |(key, value)| Value::from(record! { "key" => key, "value" => value });
    map_of(this).entries().into_iter().map(describe).collect()
}

fn key_object<'a>(vm: &mut Vm, key: &'a Value) -> Result<&'a Object> {
    key.as_object().ok_or_else(|| vm.type_error("WeakMap key must be an object"))
}

/// To a write it gives a reference, so that `$map[$key][] = 1` changes the entry.
#[builtin("WeakMap::offsetGet")]
fn offset_get(vm: &mut Vm, this: &Object, object: &Value) -> Result<Value> {
    let site = vm.activations().nth(1).and_then(|caller| caller.func.decl.code.get(caller.pc as usize));
    let only_reads = matches!(site, Some(Op::Get { .. }));
    if matches!(site.and_then(Op::member), Some(Member::Append(_))) {
        return Err(vm.error("Cannot append to WeakMap"));
    }
    let (key, map) = (key_object(vm, object)?, map_of(this));
    let Some(value) = map.0.borrow().get(id_of(key)).map(Value::read) else {
        return Err(vm.error(format!("Object {}#{} not contained in WeakMap", vm.class_of(key), key.id())));
    };
    Ok(if only_reads { value } else { map.0.borrow_mut().make_ref(id_of(key)).into() })
}

#[builtin("WeakMap::offsetSet")]
fn offset_set(vm: &mut Vm, this: &Object, object: &Value, value: &Value) -> Result<()> {
    if object.is_null() {
        return Err(vm.error("Cannot append to WeakMap"));
    }
    let (key, map) = (key_object(vm, object)?, map_of(this));
    key.watch(&map);
    let old = map.0.borrow_mut().update(id_of(key), |entry| std::mem::replace(entry, value.clone()));
    drop(old);
    Ok(())
}

#[builtin("WeakMap::offsetExists")]
fn offset_exists(vm: &mut Vm, this: &Object, object: &Value) -> Result<bool> {
    let key = key_object(vm, object)?;
    Ok(map_of(this).0.borrow().get(id_of(key)).is_some_and(|value| !value.read().is_null()))
}

#[builtin("WeakMap::offsetUnset")]
fn offset_unset(vm: &mut Vm, this: &Object, object: &Value) -> Result<()> {
    key_object(vm, object).map(|key| map_of(this).object_died(key.id()))
}

#[builtin("WeakMap::count")]
fn count(this: &Object) -> usize {
    map_of(this).0.borrow().len()
}

#[builtin("Howdah\\weak_keys")]
fn weak_keys(vm: &mut Vm, #[typed("WeakMap")] map: &Object) -> Result<Array> {
    map_of(map).entries().iter().map(|(key, _)| create(vm, key).map(Value::from)).collect()
}

#[builtin("Howdah\\weak_has")]
fn weak_has(#[typed("WeakMap")] map: &Object, key: &Object) -> bool {
    map_of(map).0.borrow().contains_key(id_of(key))
}
