//! Array literals that are not constant.

use howdah_bytecode::*;
use php_ast::{ArrayElement, ArrayElementKind};

use crate::{compiler::Compiler, constant::array_key};

/// Bounds the stack that a long literal takes. Further elements are added one by one.
const MAX_PUSHED: usize = 128;

impl Compiler<'_> {
    pub(super) fn array(&mut self, elements: &[ArrayElement]) {
        let plain =
            elements.iter().take(MAX_PUSHED).take_while(|element| matches!(element.kind, ArrayElementKind::Value(_)));
        let mut keys = Vec::new();
        for element in plain.clone() {
            match element.key.as_ref().and_then(|key| array_key(self.fold(key)?)) {
                Some(key) if !keys.contains(&key) => keys.push(key),
                _ => break,
            }
        }
        let count = keys.len().max(plain.take_while(|element| element.key.is_none()).count());
        let (at_once, rest) = elements.split_at(count);
        at_once.iter().for_each(|element| self.push(element.value()));
        self.code.emit(if keys.is_empty() {
            Op::NewList { count: count as u32 }
        } else {
            Op::NewShape { keys: keys.into() }
        });
        rest.iter().for_each(|element| self.add_element(element));
    }

    fn add_element(&mut self, element: &ArrayElement) {
        let key = element.key.as_ref().map(|key| self.operand(key));
        let op = match &element.kind {
            ArrayElementKind::Spread(iterable) if self.scope.is_constant => {
                self.call_builtin("Howdah\\constant_array", |this| this.push(iterable));
                Op::AddSpread { src: Src::Pop }
            }
            ArrayElementKind::Spread(iterable) => Op::AddSpread { src: self.operand(iterable) },
            ArrayElementKind::ByRef(variable) => {
                self.push_reference(variable);
                Op::AddElem { key, value: Src::Pop }
            }
            _ => Op::AddElem { key, value: self.operand(element.value()) },
        };
        self.code.emit(op);
    }
}
