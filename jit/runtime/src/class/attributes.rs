//! The attributes that the engine itself acts on.

use std::sync::Arc;

use howdah_bytecode::*;

use crate::{Array, Body, Callable, ClassId, Func, Level, Object, Result, Step, Value, Vm};

/// Code that calls `$object->__construct(...$args)` from where an attribute is written, and returns the object.
fn constructor_call(attribute: &Attribute) -> Function {
    let (object, args) = (Src::Local(Local(0)), Src::Local(Local(1)));
    let code = vec![
        Op::InitMethod { object, name: Src::Lit(Lit(0)) },
        Op::Unpack { src: args, arg: ArgSite { callee: 1, position: 0, name: None } },
        Op::CallWith { args: [ArgKind::Unpacked].into(), result: CallResult::Unused },
        Op::Return { src: object },
    ];
    Function {
        // Backtraces show the calls that top-level code makes, but not that code itself.
        kind: FunctionKind::Script,
        origin: Origin { file: attribute.file.clone(), ..Origin::default() },
        strict_types: attribute.strict_types,
        params: vec![Param::default(); 2],
        local_count: 2,
        literals: vec![Literal::Str("__construct".into())],
        lines: vec![attribute.line; code.len()],
        code,
        ..Function::default()
    }
}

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

    /// Calls the constructor of an attribute's object, as if from the attribute's own line. Gives the object.
    pub fn construct_attribute(&mut self, attribute: &Attribute, object: Object, args: Array) -> Step {
        let place = (attribute.file.clone(), attribute.line);
        let func = self.program.derived.attribute_sites.get(&place).cloned().unwrap_or_else(|| {
            let func = self.add_func(Func::new(Arc::new(constructor_call(attribute)), None, Body::Bytecode));
            self.program.derived.attribute_sites.insert(place, func.clone());
            func
        });
        Step::call(Callable::function(func), [object.into(), args.into()])
    }

    /// What `#[Deprecated]` or `#[NoDiscard]` adds to its diagnostic.
    pub fn attribute_remark(&mut self, attribute: &Attribute, scope: Option<ClassId>) -> Result<Vec<u8>> {
        if attribute.args.is_empty() {
            return Ok(Vec::new());
        }
        let (args, class) = (self.attribute_args(attribute, scope)?, self.require_class(&attribute.name)?);
        let object = self.instantiate(&class)?;
        let construction = self.construct_attribute(attribute, object.clone(), args);
        self.finish(construction)?;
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
