//! Finding static properties. Each has one cell, which subclasses share unless they declare their own.

use std::rc::Rc;

use howdah_bytecode::ClassKind;

use super::Access;
use crate::class::{Prop, Storage};
use crate::{Class, Result, Str, Tag, Vm};

impl Vm {
    /// The static property that `Class::$name` means. Only if `quiet` can there be none.
    /// One who is `writing` must still [check](Self::check_set_visibility) the right to.
    pub fn static_prop(
        &mut self,
        class: &Rc<Class>,
        name: &Str,
        access: &Access,
        writing: bool,
        quiet: bool,
    ) -> Result<Option<Rc<Prop>>> {
        let declared = class.props.get(&**name);
        let denied = declared.filter(|prop| !self.can_see(prop.visibility, prop.owner, prop.root, access.scope));
        let prop = match declared.filter(|prop| denied.is_none() && prop.is_static()) {
            Some(prop) => prop,
            None if quiet => return Ok(None),
            None if denied.is_some() => return Err(self.denied_prop(class, denied.map(Rc::as_ref))),
            None => return Err(self.error(format!("Access to undeclared static property {class}::${name}"))),
        };
        self.initialize_class(class)?;
        if !writing && !quiet && matches!(prop.storage, Storage::Static(cell) if cell.tag() == Tag::Uninit) {
            return Err(self.uninitialized_prop(prop));
        }
        if class.decl.kind == ClassKind::Trait {
            self.deprecated(format!(
                "Accessing static trait property {class}::${name} is deprecated, \
                 it should only be accessed on a class using the trait"
            ))?;
        }
        Ok(Some(prop.clone()))
    }

    /// The static property, if an access is a plain use of its cell once the class is initialized.
    pub fn known_static_prop(&self, class: &Class, name: &[u8], access: &Access, writing: bool) -> Option<Rc<Prop>> {
        let prop = class.props.get(name).filter(|prop| prop.is_static())?;
        let visibility = if writing { prop.set_visibility } else { prop.visibility };
        (!class.is_trait() && self.can_see(visibility, prop.owner, prop.root, access.scope)).then(|| prop.clone())
    }
}
