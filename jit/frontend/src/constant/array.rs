//! Folds array literals.

use howdah_bytecode::{Literal, LiteralKey, canonical_int};
use php_ast::{ArrayElement, ArrayElementKind};
use rustc_hash::FxHashMap;

use crate::compiler::Compiler;

/// The key that a value stands for, unless using it as one would be reported.
pub fn array_key(value: Literal) -> Option<LiteralKey> {
    match value {
        Literal::Int(int) => Some(LiteralKey::Int(int)),
        Literal::Bool(bool) => Some(LiteralKey::Int(bool.into())),
        Literal::Str(bytes) => Some(canonical_int(&bytes).map_or(LiteralKey::Str(bytes), LiteralKey::Int)),
        Literal::Null | Literal::Float(_) | Literal::Array(_) => None,
    }
}

#[derive(Default)]
struct Entries {
    entries: Vec<(LiteralKey, Literal)>,
    /// Where each key is. An appended key can't be there already, so a list never needs this.
    positions: FxHashMap<LiteralKey, usize>,
    largest_index: Option<i64>,
}

impl Entries {
    fn append(&mut self, value: Literal) -> Option<()> {
        let index = self.largest_index.map_or(Some(0), |largest| largest.checked_add(1))?;
        self.largest_index = Some(index);
        self.entries.push((LiteralKey::Int(index), value));
        Some(())
    }

    fn set(&mut self, key: LiteralKey, value: Literal) {
        let appended = self.entries.iter().enumerate().skip(self.positions.len());
        self.positions.extend(appended.map(|(position, (key, _))| (key.clone(), position)));
        if let LiteralKey::Int(index) = key {
            self.largest_index = self.largest_index.max(Some(index));
        }
        match self.positions.get(&key) {
            Some(&position) => self.entries[position].1 = value,
            None => self.entries.push((key, value)),
        }
    }
}

impl Compiler<'_> {
    pub(super) fn fold_array(&self, elements: &[ArrayElement]) -> Option<Literal> {
        let mut array = Entries::default();
        for element in elements {
            match (&element.kind, &element.key) {
                (ArrayElementKind::Value(value), None) => array.append(self.fold(value)?)?,
                (ArrayElementKind::Value(value), Some(key)) => {
                    let value = self.fold(value)?;
                    array.set(array_key(self.fold(key)?)?, value);
                }
                (ArrayElementKind::Spread(spread), _) => {
                    let Literal::Array(entries) = self.fold(spread)? else { return None };
                    for (key, value) in entries.iter().cloned() {
                        match key {
                            LiteralKey::Int(_) => array.append(value)?,
                            LiteralKey::Str(_) => array.set(key, value),
                        }
                    }
                }
                _ => return None,
            }
        }
        Some(Literal::Array(array.entries.into()))
    }
}
