//! The attributes that the engine itself acts on.

use howdah_bytecode::Attribute;

use crate::{ClassId, Level, Result, Vm};

pub fn find_attribute<'a>(attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
    attributes.iter().find(|attribute| attribute.name.eq_ignore_ascii_case(name.as_bytes()))
}

impl Vm {
    /// Raises "`subject` is deprecated", with what a `#[Deprecated]` attribute has to add.
    pub fn raise_deprecation(
        &mut self,
        subject: &str,
        attribute: &Attribute,
        scope: Option<ClassId>,
        is_internal: bool,
    ) -> Result<()> {
        let (mut message, mut since) = (Vec::new(), Vec::new());
        for (position, (name, initializer)) in attribute.args.iter().enumerate() {
            let value = self.evaluate(initializer, scope)?;
            let text = self.to_str(&value)?;
            let is_since = name.as_ref().map_or(position == 1, |name| &**name == b"since");
            match is_since {
                _ if text.is_empty() => {}
                true => since = [b" since ", &*text].concat(),
                false => message = [b", ", &*text].concat(),
            }
        }
        let level = if is_internal { Level::DEPRECATED } else { Level::USER_DEPRECATED };
        self.raise(level, [subject.as_bytes(), b" is deprecated", &since, &message].concat())
    }
}
