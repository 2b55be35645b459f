//! The attributes that the engine itself acts on.

use howdah_bytecode::Attribute;

use crate::{Array, ClassId, Level, Result, Step, Value, Vm};

impl Vm {
    /// An attribute's arguments, the named ones under their names.
    pub fn attribute_args(&mut self, attribute: &Attribute, scope: Option<ClassId>) -> Result<Array> {
        let mut args = Array::new();
        for (name, initializer) in &attribute.args {
            let value = self.evaluate(initializer, scope)?;
            match name {
                Some(name) => args.insert_named(&**name, value),
                None => args.push(value),
            }
        }
        Ok(args)
    }

    /// What `#[Deprecated]` or `#[NoDiscard]` adds to its diagnostic.
    pub fn attribute_remark(&mut self, attribute: &Attribute, scope: Option<ClassId>) -> Result<Vec<u8>> {
        if attribute.args.is_empty() {
            return Ok(Vec::new());
        }
        let (args, class) = (self.attribute_args(attribute, scope)?, self.require_class(&attribute.name)?);
        let object = self.instantiate(&class)?;
        if let Some(constructor) = &class.magic.construct {
            let call = Step::call_with_array(self, crate::Callable::method(constructor, &object), &args)?;
            self.finish(call)?;
        }
        let part = |(name, lead): (&str, &str)| {
            let text = self.declared_cell(&object, name).map_or(Value::NULL, |cell| cell.get()).into_str().ok();
            text.filter(|text| !text.is_empty()).map(|text| [lead.as_bytes(), &text].concat())
        };
        Ok([("since", " since "), ("message", ", ")].into_iter().filter_map(part).flatten().collect())
    }

    /// Says that `subject` is deprecated, with what a `#[Deprecated]` attribute has to add.
    pub fn raise_deprecation(
        &mut self,
        subject: &str,
        attribute: &Attribute,
        scope: Option<ClassId>,
        is_internal: bool,
    ) -> Result<()> {
        let message = [subject.as_bytes(), b" is deprecated", &self.attribute_remark(attribute, scope)?].concat();
        self.raise(if is_internal { Level::DEPRECATED } else { Level::USER_DEPRECATED }, message)
    }
}
