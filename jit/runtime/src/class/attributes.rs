//! The attributes that the engine itself acts on.

use std::sync::Arc;

use howdah_bytecode::*;

use crate::{Array, Body, Callable, ClassId, Func, Level, Object, Result, Step, Value, Vm};

/// Code that calls the constructor of its first argument from where an attribute is written, and returns that object.
/// It passes on its other arguments or, without a `count` of those, unpacks the second.
fn constructor_call(attribute: &Attribute, count: Option<u32>) -> Function {
    let object = Src::Local(Local(0));
    let site = |position| ArgSite { callee: position + 1, position, name: None };
    let mut code = vec![Op::InitMethod { object, name: Src::Lit(Lit(0)) }];
    match count {
        Some(count) => {
            code.extend((0..count).map(|position| Op::PassLocal { local: Local(position + 1), arg: site(position) }));
            code.push(Op::Call { args: count, result: CallResult::Unused });
        }
        None => {
            code.push(Op::Unpack { src: Src::Local(Local(1)), arg: site(0) });
            code.push(Op::CallWith { args: [ArgKind::Unpacked].into(), result: CallResult::Unused });
        }
    }
    code.push(Op::Return { src: object });
    let local_count = 1 + count.unwrap_or(1);
    Function {
        // Backtraces show the calls that top-level code makes, but not that code itself.
        kind: FunctionKind::Script,
        origin: Origin { file: attribute.file.clone(), ..Origin::default() },
        strict_types: attribute.strict_types,
        params: vec![Param::default(); local_count as usize],
        local_count,
        literals: vec![Literal::Str("__construct".into())],
        lines: vec![attribute.line; code.len()],
        code,
        ..Function::default()
    }
}

impl Vm {
    /// An attribute's arguments, the named ones under their names.
    pub fn attribute_args(&mut self, attribute: &Attribute, scope: Option<ClassId>) -> Result<Array> {
        let mut args =
            if attribute.args.is_empty() { Array::new() } else { Array::with_capacity(attribute.args.len()) };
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
        let count = args.as_slice().map(|positional| positional.len() as u32);
        let key = (attribute.file.as_ptr(), attribute.line, count);
        let func = self.program.derived.attribute_sites.get(&key).cloned().unwrap_or_else(|| {
            let func = self.add_func(Func::new(Arc::new(constructor_call(attribute, count)), None, Body::Bytecode));
            self.program.derived.attribute_sites.insert(key, func.clone());
            func
        });
        let (callee, object) = (Callable::function(func), Value::from(object));
        match count {
            Some(_) => Step::call(callee, std::iter::once(object).chain(args.values())),
            None => Step::call(callee, [object, args.into()]),
        }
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
