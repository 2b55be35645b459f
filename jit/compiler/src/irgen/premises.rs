//! Relying on what depends on the request: testing the premises of a [`Fact`], and fetching values from slots.

use howdah_runtime::heap::Addr;

use super::builder::Builder;
use crate::facts::{Fact, Likely, Premise, Source};
use crate::ir::{Alias, Exit, Op, Value};
use crate::types::Type;

impl Builder<'_> {
    /// Makes sure of a fact's premises, and gives it.
    pub(super) fn rely_on<T>(&mut self, fact: Fact<T>) -> T {
        for premise in fact.premises {
            match premise {
                Premise::Bound(slot, ty) => _ = self.check_slot(slot, Alias::Fixed, ty),
                Premise::FallenBack(mark, true) => _ = self.check_slot(mark, Alias::World, Type::NULL),
                Premise::FallenBack(mark, false) => _ = self.check_slot(mark, Alias::World, Type::UNINIT),
                Premise::FallsBack(mark) => {
                    let operands = [self.address(mark), self.constant(Type::NULL)];
                    self.emit(Op::Store(Alias::Fixed, 0), &operands, Type::NEVER);
                }
                Premise::Assumed(assumption) => self.graph.assumptions.push(assumption),
            }
        }
        fact.value
    }

    /// The value that a fact says where to find, without a count. It is of the type `declared`.
    pub(super) fn fetch(&mut self, fact: Fact<Source>, declared: Type) -> Value {
        let value = match fact.value {
            Source::Lasting(lasting) => self.literal(lasting),
            Source::Slot { address, .. } if self.is_irregular() => self.check_slot(address, Alias::Fixed, declared),
            Source::Slot { address, likely: Likely::Type(ty) } => self.check_slot(address, Alias::Fixed, ty & declared),
            Source::Slot { address, likely: Likely::Value(lasting) } => {
                let value = self.literal(lasting);
                self.check_slot(address, Alias::Fixed, self.ty(value));
                value
            }
        };
        // An instruction has fallen back to a global name only if that is bound, so this comes last.
        self.rely_on(fact);
        value
    }

    /// What is in a request slot, with an exit unless it is of a type.
    pub(super) fn check_slot(&mut self, slot: Addr, alias: Alias, ty: Type) -> Value {
        let address = self.address(slot);
        let value = self.emit(Op::Load(alias, 0), &[address], Type::ANY);
        if self.is_wary {
            return self.emit_guard(Op::Check(ty), &[value], ty);
        }
        // Compiling again picks the new binding up, so failing here doesn't at once make the instruction irregular.
        let exit = Exit { is_hoisted: true, ..self.exit(self.guard_kind) };
        self.emit_with_exit(Op::Check(ty), &[value], ty, exit)
    }
}
