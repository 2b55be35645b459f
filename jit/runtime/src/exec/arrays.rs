//! Array literals.

use howdah_bytecode::{LiteralKey, Src};

use super::element::NEXT_OCCUPIED;
use super::{Instruction, Outcome};
use crate::heap::Cell;
use crate::{Array, Key, KeyBuf, Result, Value, Vm};

impl Instruction<'_> {
    pub(super) fn new_list(&self, count: u32) -> Array {
        (0..count).rev().map(|below| self.peek(below).take()).collect()
    }

    pub(super) fn new_shape(&mut self, keys: &[LiteralKey]) -> Array {
        let template = self.code.shape(self.pc, keys);
        self.specialize(|site| site.shape(template));
        Array::from_shape(template, self.code.stack_cell(self.frame, self.depth - keys.len() as u32))
    }

    /// The array that the instruction adds to.
    fn literal_cell(&self) -> Cell {
        self.code.stack_cell(self.frame, self.code.lowered.base_depth(self.pc))
    }

    pub(super) fn add_elem(&mut self, key: Option<Src>, value: Src) -> Result<Outcome> {
        let (key, value) = self.read_entry(key, value)?;
        let key = key.map(|key| self.array_key(&key, "access", "on array")).transpose()?;
        self.vm.add_to_literal(self.literal_cell(), key.as_ref().map(Key::from), value)?;
        Ok(Outcome::Jump(self.pc + 1))
    }

    /// The prelude does this, as compiled code resumes a generator in a fraction of the time that Rust takes.
    pub(super) fn collect_to_spread(&mut self, traversable: Value, is_for_call: bool) -> Result<Array> {
        let collect = crate::Callable::function(self.vm.prelude_function("Howdah\\collect_to_spread")?);
        Ok(self.vm.call_with(&collect, [traversable, is_for_call.into()])?.into_array().unwrap_or_default())
    }

    pub(super) fn add_spread(&mut self, src: Src) -> Result<Outcome> {
        let (source, literal) = (self.read(src)?, self.literal_cell());
        let source = match source.into_array() {
            Ok(array) => array,
            Err(traversable) => {
                self.check_unpackable(&traversable, "Error")?;
                self.collect_to_spread(traversable, false)?
            }
        };
        if literal.peek().as_array().is_some_and(Array::is_empty) && source.spreads_as_it_is() {
            literal.set(source.into());
        } else if literal.peek().as_array().is_some_and(Array::is_packed) {
            // A list always has a next index.
            literal.update(|literal| literal.as_array_mut().map(|list| list.merge(&source)));
        } else {
            for (key, value) in &source {
                self.vm.add_to_literal(literal, matches!(key, Key::Str(_)).then_some(key), value.copy_element())?;
            }
        }
        Ok(Outcome::Jump(self.pc + 1))
    }

    pub(super) fn check_unpackable(&mut self, source: &Value, error: &str) -> Result<()> {
        let error = match source.as_object() {
            Some(object) if self.vm.class_of(object).is_traversable() => return Ok(()),
            Some(_) => "TypeError",
            None => error,
        };
        Err(self
            .vm
            .throw(error, format!("Only arrays and Traversables can be unpacked, {} given", self.vm.type_name(source))))
    }
}

/// The string key that unpacking keeps from a Traversable. Integers are numbered anew.
pub(super) fn unpacked_key(vm: &mut Vm, key: Value) -> Result<Option<KeyBuf>> {
    match key.into_str().map(KeyBuf::from) {
        Ok(key) => Ok(matches!(key, KeyBuf::Str(_)).then_some(key)),
        Err(key) if key.as_int().is_some() => Ok(None),
        Err(_) => Err(vm.error("Keys must be of type int|string during argument unpacking")),
    }
}

impl Vm {
    fn add_to_literal(&mut self, literal: Cell, key: Option<Key<'_>>, value: Value) -> Result<()> {
        let added = literal.update(|array| match key {
            Some(key) => array.as_array_mut().map(|array| array.insert(key, value)),
            None => array.as_array_mut()?.try_push(value).map(drop),
        });
        added.ok_or_else(|| self.error(NEXT_OCCUPIED))
    }
}
