//! Parameters: their declarations, their checks, and the entry points that fill in their defaults.

use howdah_bytecode::*;

use crate::compiler::Compiler;

/// The types that a check leaves exactly as declared, which is worth telling the JIT.
const ASSERTED: [TypeMask; 5] = [TypeMask::INT, TypeMask::FLOAT, TypeMask::STRING, TypeMask::BOOL, TypeMask::ARRAY];

pub(super) fn is_promoted(param: &php_ast::Param) -> bool {
    !param.modifiers.is_empty() || !param.hooks.is_empty()
}

impl Compiler<'_> {
    pub(super) fn declare_params(&mut self, params: &[php_ast::Param]) {
        let last_required = params.iter().rposition(|param| param.default.is_none() && !param.variadic);
        for (index, param) in params.iter().enumerate() {
            let required_later = last_required.filter(|&last| last > index).map(|last| params[last].name.or_error());
            let param = self.param(param, required_later);
            self.body.function.params.push(param);
        }
    }

    fn param(&mut self, param: &php_ast::Param, required_later: Option<&str>) -> Param {
        let name = param.name.or_error();
        self.at(param.type_hint.as_ref().map_or(param.name.span, |hint| hint.span));
        let mut type_decl = param.type_hint.as_ref().map(|hint| self.type_decl(hint));
        self.scope.keeps_constant_names = true;
        let mut default = param.default.as_ref().map(|value| self.typed_initializer(value, type_decl.as_ref()));
        self.scope.keeps_constant_names = false;

        let is_null = matches!(default, Some(Initializer::Literal(Literal::Null)));
        let made_nullable = type_decl.as_mut().filter(|declared| is_null && !declared.mask.contains(TypeMask::NULL));
        if let Some(required) = required_later
            && default.take().is_some()
            && made_nullable.is_none()
        {
            self.deprecate(format!(
                "{}(): Optional parameter ${name} declared before required parameter ${required} is implicitly \
                 treated as a required parameter",
                self.shown_function_name()
            ));
        }
        if let Some(declared) = made_nullable {
            declared.mask = declared.mask.or(TypeMask::NULL);
            self.deprecate(format!(
                "{}(): Implicitly marking parameter ${name} as nullable is deprecated, the explicit nullable type \
                 must be used instead",
                self.shown_function_name()
            ));
        }
        Param {
            name: self.source.bytes(name),
            type_decl,
            by_ref: param.by_ref,
            is_variadic: param.variadic,
            is_promoted: is_promoted(param),
            default: default.map(|value| ParamDefault { entry: self.code.label().0, value }),
            attributes: self.param_attributes(param),
        }
    }

    fn param_attributes(&mut self, param: &php_ast::Param) -> Vec<Attribute> {
        if !is_promoted(param) {
            return self.attributes(&param.attributes, AttributeTargets::PARAMETER);
        }
        let both = self.attributes(&param.attributes, AttributeTargets::PARAMETER.or(AttributeTargets::PROPERTY));
        Self::attributes_for(&both, AttributeTargets::PARAMETER)
    }

    /// Gives a variadic parameter its empty list, so that a call with nothing to collect is an ordinary one.
    pub(super) fn settle_variadic(&mut self) {
        if !self.body.function.is_variadic() {
            return;
        }
        let rest = Local(self.body.function.params.len() as u32 - 1);
        let collected = self.code.label();
        self.code.emit(Op::JumpIfPassed { param: rest, target: collected });
        let empty = self.code.constant(Literal::Array(Default::default()));
        self.code.emit(Op::SetLocal { local: rest, src: empty, keep: false });
        self.code.bind(collected);
        if self.body.function.keeps_arguments {
            self.code.emit(Op::SetLocal { local: Local(rest.0 + 1), src: Src::Local(rest), keep: false });
        }
    }

    pub(super) fn verify_params(&mut self, written: &[php_ast::Param]) {
        for (index, param) in self.body.function.params.iter().enumerate() {
            let Some(declared) = param.type_decl.as_ref().filter(|declared| declared.mask != TypeMask::MIXED) else {
                continue;
            };
            if let Some(hint) = written.get(index).and_then(|param| param.type_hint.as_ref()) {
                self.code.line = self.source.line(hint.span.start);
            }
            let (local, mask) = (Local(index as u32), declared.mask);
            self.code.emit(Op::VerifyParam { param: local });
            if !param.by_ref && !param.is_variadic && declared.classes.is_empty() && ASSERTED.contains(&mask) {
                self.code.emit(Op::AssertLocal { local, mask });
            }
        }
    }

    pub(super) fn promote_params(&mut self) {
        for (index, param) in (0..).zip(&self.body.function.params).filter(|(_, param)| param.is_promoted) {
            let (local, name) = (Local(index), self.code.constant(Literal::Str(param.name.clone())));
            let member = Member::Prop(Src::This, name);
            if param.by_ref {
                self.code.emit(Op::RefLocal { local });
                self.code.emit(Op::BindMember { member, value: Src::Peek(0), drop: 1, keep: false });
            } else {
                self.code.emit(Op::Set { member, value: Src::Local(local), drop: 0, keep: false });
            }
        }
    }

    pub(super) fn default_entries(&mut self, params: &[php_ast::Param], main_entry: Target) {
        let mut passed = None;
        for (index, param) in params.iter().enumerate() {
            let (Some(default), Some(expr)) = (self.body.function.params[index].default.clone(), &param.default) else {
                continue;
            };
            let (local, next) = (Local(index as u32), self.code.label());
            passed.replace(next).into_iter().for_each(|label| self.code.bind(label));
            self.code.bind(Target(default.entry));
            self.at(param.name.span);
            self.code.emit(Op::JumpIfPassed { param: local, target: next });
            let src = match default.value {
                Initializer::Literal(literal) => self.code.constant(literal),
                Initializer::Computed(..) => self.constant_operand(expr),
            };
            self.code.emit(Op::SetLocal { local, src, keep: false });
        }
        if let Some(label) = passed {
            self.code.bind(label);
            self.code.jump(main_entry);
        }
    }
}
