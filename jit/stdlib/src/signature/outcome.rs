//! The Rust types that a built-in may return.

use howdah_bytecode::TypeMask;
use howdah_runtime::builtin::BuiltinType;
use howdah_runtime::ops::Number;
use howdah_runtime::{Array, Object, Resource, Result, Step, Str, Value};

use super::param::{of, widened};

pub trait Outcome {
    const TYPE: BuiltinType;

    fn into_step(self) -> Result<Step>;
}

macro_rules! plain_outcomes {
    ($($mask:expr => $($type:ty),*;)*) => {$($(
        impl Outcome for $type {
            const TYPE: BuiltinType = of($mask);

            #[inline(always)]
            fn into_step(self) -> Result<Step> {
                Ok(Step::done(self))
            }
        }
    )*)*};
}

plain_outcomes! {
    TypeMask::VOID => ();
    TypeMask::BOOL => bool;
    TypeMask::INT => i64, i32, u32, usize;
    TypeMask::FLOAT => f64;
    TypeMask::INT.or(TypeMask::FLOAT) => Number;
    TypeMask::STRING => Str, Vec<u8>, String, &str;
    TypeMask::ARRAY => Array;
    TypeMask::OBJECT => Object;
    TypeMask::NONE => Value, Resource;
}

impl Outcome for Step {
    const TYPE: BuiltinType = BuiltinType::NONE;

    #[inline(always)]
    fn into_step(self) -> Result<Step> {
        Ok(self)
    }
}

impl<T: Outcome> Outcome for Result<T> {
    const TYPE: BuiltinType = T::TYPE;

    #[inline(always)]
    fn into_step(self) -> Result<Step> {
        self?.into_step()
    }
}

/// `None` is `false`, which is how most of PHP's functions fail.
impl<T: Outcome> Outcome for Option<T> {
    const TYPE: BuiltinType = widened(T::TYPE, TypeMask::FALSE);

    #[inline(always)]
    fn into_step(self) -> Result<Step> {
        self.map_or(Ok(Step::Done(Value::FALSE)), T::into_step)
    }
}

/// A result whose `None` is `null`.
pub struct Nullable<T>(pub Option<T>);

impl<T: Outcome> Outcome for Nullable<T> {
    const TYPE: BuiltinType = widened(T::TYPE, TypeMask::NULL);

    #[inline(always)]
    fn into_step(self) -> Result<Step> {
        self.0.map_or(Ok(Step::Done(Value::NULL)), T::into_step)
    }
}
