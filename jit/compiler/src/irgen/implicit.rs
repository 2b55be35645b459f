//! Calls that other instructions make: the methods of `ArrayAccess`, and the hooks of properties.

use howdah_bytecode::{CallResult, Op as Bytecode, ReadMode, Src};
use howdah_runtime::{Class, Func};

use super::builder::Builder;
use super::state::HEADER_SLOTS;
use super::{OrPunt, Punt, Result, supported};
use crate::ir::Value;
use crate::types::{Constraint, Type};

impl<'a> Builder<'a> {
    /// Calls a method above the instruction's operands, and finishes with its result.
    fn call_implicitly(&mut self, method: &'a Func, object: Value, args: &[Value]) -> Result {
        let count = args.len() as u32;
        supported(method.takes_plainly(count) && !method.decl.returns_ref && !method.modifiers.is_static)?;
        let func = self.constant(Type::func(method.id));
        self.reserve_slots(self.path.slots.len() as u32 + HEADER_SLOTS + count);
        for &value in [func, object].iter().chain(args) {
            self.inc_ref(value);
            self.push(value);
        }
        self.call_known(
            method,
            func,
            count,
            if self.op().pushes() == 0 { CallResult::Unused } else { CallResult::Value },
        )
    }

    /// A step that indexes an object.
    pub(super) fn object_offset(&mut self, op: &Bytecode, object: Value, key: Option<Src>) -> Result {
        supported(!self.is_irregular())?;
        let class = self.context.facts.class(self.need(object, Constraint::Specialized)?.class().or_punt()?);
        let method = |name: &[u8]| class.method(name).filter(|_| class.is_array_access()).or_punt();
        match (op, key) {
            (Bytecode::Get { mode: ReadMode::Read | ReadMode::List, .. }, Some(key)) => {
                let key = self.read(key)?;
                self.call_implicitly(method(b"offsetget")?, object, &[key])
            }
            (&Bytecode::Set { value, keep: false, .. }, _) => {
                let value = self.read(value)?;
                let key = key.map(|key| self.read(key)).unwrap_or_else(|| Ok(self.constant(Type::NULL)))?;
                self.call_implicitly(method(b"offsetset")?, object, &[key, value])
            }
            (Bytecode::Isset { .. }, Some(key)) => {
                let (exists, key) = (method(class.isset_method().as_bytes())?, self.read(key)?);
                supported(exists.return_type.as_ref().is_some_and(|check| Self::declared_type(check).is(Type::BOOL)))?;
                self.call_implicitly(exists, object, &[key])
            }
            _ => Err(Punt::Unsupported),
        }
    }

    /// A plain read of a property that has hooks, or an assignment to one.
    pub(super) fn call_hook(&mut self, op: &Bytecode, class: &'a Class, object: Value, name: &[u8]) -> Result {
        let assigned = match *op {
            Bytecode::Get { mode: ReadMode::Read, .. } => None,
            Bytecode::Set { value, keep: false, .. } => Some(self.read(value)?),
            _ => return Err(Punt::Unsupported),
        };
        let hook = self.context.facts.hook(class, name, self.func(), assigned.is_some()).or_punt()?;
        self.call_implicitly(self.context.func(hook), object, assigned.as_slice())
    }
}
