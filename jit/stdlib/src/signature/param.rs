//! The Rust types that a built-in's parameters may have.

use howdah_bytecode::TypeMask;
use howdah_runtime::builtin::{BuiltinType, Passing};
use howdah_runtime::ops::Number;
use howdah_runtime::{Array, Callable, Leaf, Object, Ref, Resource, Result, Str, Tag, Value, Vm};

use super::Blame;

pub trait Param<'a>: Sized {
    const TYPE: BuiltinType;
    const PASSING: Passing = Passing::ByValue;

    /// Reads an argument that has been coerced to [`Self::TYPE`]. Positions count from 0.
    fn read(vm: &mut Vm, value: &'a Value, position: usize) -> Result<Self>;

    /// Reads it, if that takes no VM.
    #[inline(always)]
    fn read_plainly(_: &'a Value) -> Option<Self> {
        None
    }

    #[inline(always)]
    fn read_in_leaf(vm: &mut Leaf, value: &'a Value, position: usize) -> Result<Self> {
        match Self::read_plainly(value) {
            Some(read) => Ok(read),
            None => Self::read(vm.framed()?, value, position),
        }
    }
}

pub(super) const fn of(mask: TypeMask) -> BuiltinType {
    BuiltinType { mask, class: None }
}

/// Widens a type, unless none is declared.
pub(super) const fn widened(declared: BuiltinType, by: TypeMask) -> BuiltinType {
    if TypeMask::NONE.contains(declared.mask) && declared.class.is_none() {
        declared
    } else {
        BuiltinType { mask: declared.mask.or(by), ..declared }
    }
}

#[cold]
#[inline(never)]
fn not_coerced() -> ! {
    panic!("an argument was read before it was coerced")
}

macro_rules! plain_params {
    ($($type:ty: $mask:expr, $read:expr;)*) => {$(
        impl<'a> Param<'a> for $type {
            const TYPE: BuiltinType = of($mask);

            #[inline(always)]
            fn read(_: &mut Vm, value: &'a Value, _: usize) -> Result<Self> {
                match $read(value) {
                    Some(read) => Ok(read),
                    None => not_coerced(),
                }
            }

            #[inline(always)]
            fn read_plainly(value: &'a Value) -> Option<Self> {
                $read(value)
            }
        }
    )*};
}

plain_params! {
    bool: TypeMask::BOOL, Value::as_bool;
    i64: TypeMask::INT, Value::as_int;
    f64: TypeMask::FLOAT, |value| Number::of(value).map(Number::to_float);
    Number: TypeMask::INT.or(TypeMask::FLOAT), Number::of;
    &'a Str: TypeMask::STRING, Value::as_str;
    &'a [u8]: TypeMask::STRING, |value| Value::as_str(value).map(Str::as_bytes);
    &'a Array: TypeMask::ARRAY, Value::as_array;
    &'a Object: TypeMask::OBJECT, Value::as_object;
    &'a Value: TypeMask::MIXED, Some;
}

impl<'a, T: Param<'a>> Param<'a> for Option<T> {
    const TYPE: BuiltinType = widened(T::TYPE, TypeMask::NULL);
    const PASSING: Passing = T::PASSING;

    #[inline(always)]
    fn read(vm: &mut Vm, value: &'a Value, position: usize) -> Result<Self> {
        if value.is_null() { Ok(None) } else { T::read(vm, value, position).map(Some) }
    }

    #[inline(always)]
    fn read_plainly(value: &'a Value) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::read_plainly(value).map(Some) }
    }
}

impl Param<'_> for Callable {
    const TYPE: BuiltinType = of(TypeMask::CALLABLE);

    fn read(vm: &mut Vm, value: &Value, position: usize) -> Result<Self> {
        vm.resolve_callable(value)?.map_err(|reason| {
            let declared = vm.running().decl.params.get(position).and_then(|param| param.type_decl.as_ref());
            let or_null = if declared.is_some_and(|decl| decl.mask.contains(TypeMask::NULL)) { " or null" } else { "" };
            vm.argument_error("TypeError", position + 1, &format!("must be a valid callback{or_null}, {reason}"))
        })
    }
}

impl<'a> Param<'a> for &'a Resource {
    const TYPE: BuiltinType = BuiltinType::NONE;

    fn read(vm: &mut Vm, value: &'a Value, position: usize) -> Result<Self> {
        value.as_resource().ok_or_else(|| vm.wrong_type(position + 1, "resource", value))
    }

    #[inline(always)]
    fn read_plainly(value: &'a Value) -> Option<Self> {
        value.as_resource()
    }
}

impl<'a> Param<'a> for &'a Ref {
    const TYPE: BuiltinType = BuiltinType::NONE;
    const PASSING: Passing = Passing::ByRef;

    #[inline(always)]
    fn read(_: &mut Vm, value: &'a Value, _: usize) -> Result<Self> {
        Ok(value.as_reference().unwrap_or_else(|| not_coerced()))
    }

    #[inline(always)]
    fn read_plainly(value: &'a Value) -> Option<Self> {
        value.as_reference()
    }
}

/// `array &$array`
#[derive(Clone, Copy)]
pub struct ArrayRef<'a>(&'a Ref);

impl<'a> Param<'a> for ArrayRef<'a> {
    const TYPE: BuiltinType = of(TypeMask::ARRAY);
    const PASSING: Passing = Passing::ByRef;

    #[inline]
    fn read(vm: &mut Vm, value: &'a Value, position: usize) -> Result<Self> {
        Self::read_plainly(value).ok_or_else(|| vm.wrong_type(position + 1, "array", value))
    }

    #[inline(always)]
    fn read_plainly(value: &'a Value) -> Option<Self> {
        value.as_reference().filter(|reference| reference.get().tag() == Tag::Array).map(Self)
    }
}

impl ArrayRef<'_> {
    /// The array. It is empty if PHP code has since put something else in the variable.
    pub fn get(self) -> Array {
        self.0.get().into_array().unwrap_or_default()
    }

    pub fn set(self, array: Array) {
        self.0.set_unchecked(array.into());
    }

    /// Changes the array in place. `change` must not run PHP.
    #[inline]
    pub fn update<T>(self, change: impl FnOnce(&mut Array) -> T) -> T {
        self.0.update(|value| match value.as_array_mut() {
            Some(array) => change(array),
            None => change(&mut Array::new()),
        })
    }
}

/// A string without null bytes.
#[derive(Clone, Copy)]
pub struct Path<'a>(pub &'a [u8]);

impl<'a> Param<'a> for Path<'a> {
    const TYPE: BuiltinType = of(TypeMask::STRING);

    fn read(vm: &mut Vm, value: &'a Value, position: usize) -> Result<Self> {
        let path = <&[u8]>::read(vm, value, position)?;
        vm.require(!path.contains(&0), position + 1, "must not contain any null bytes").map(|()| Self(path))
    }
}

impl std::ops::Deref for Path<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0
    }
}
