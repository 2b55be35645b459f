//! Attributes. Those that the engine itself acts on are checked here, and the rest when instantiated.

use howdah_bytecode::*;

use crate::compiler::Compiler;

const ROUTINES: AttributeTargets = AttributeTargets::FUNCTION.or(AttributeTargets::METHOD);
const CONSTANTS: AttributeTargets = AttributeTargets::CLASS_CONSTANT.or(AttributeTargets::CONSTANT);

const BUILT_IN: [(&str, AttributeTargets); 8] = [
    ("Attribute", AttributeTargets::CLASS),
    ("AllowDynamicProperties", AttributeTargets::CLASS),
    ("DelayedTargetValidation", AttributeTargets::ALL),
    ("Deprecated", AttributeTargets::CLASS.or(ROUTINES).or(CONSTANTS)),
    ("NoDiscard", ROUTINES),
    ("Override", AttributeTargets::METHOD.or(AttributeTargets::PROPERTY)),
    ("ReturnTypeWillChange", AttributeTargets::METHOD),
    ("SensitiveParameter", AttributeTargets::PARAMETER),
];

/// The attributes that act on each call, and the library's functions that carry them out.
const ON_ENTRY: [(&str, &str); 2] =
    [("Deprecated", "Howdah\\Entry\\deprecate_call"), ("NoDiscard", "Howdah\\Entry\\check_result_use")];

/// What a class is, if that keeps it from having an attribute.
fn unfit_class(class: &ClassDecl, attribute: &[u8]) -> Option<&'static str> {
    let kind = match class.kind {
        ClassKind::Class => "class",
        ClassKind::Interface => "interface",
        ClassKind::Trait => "trait",
        ClassKind::Enum => "enum",
    };
    match attribute {
        b"Deprecated" => (class.kind != ClassKind::Trait).then_some(kind),
        _ if class.kind != ClassKind::Class => Some(kind),
        b"Attribute" => class.modifiers.is_abstract.then_some("abstract class"),
        _ => class.modifiers.is_readonly.then_some("readonly class"),
    }
}

impl Compiler<'_> {
    /// `targets` has two kinds for a promoted parameter, which is also a property.
    pub(super) fn attributes(&mut self, written: &[php_ast::Attribute], targets: AttributeTargets) -> Vec<Attribute> {
        let attributes: Vec<_> = written.iter().map(|attribute| self.attribute(attribute)).collect();
        let is_delayed = find_attribute(&attributes, "DelayedTargetValidation").is_some();
        for (name, allowed) in BUILT_IN {
            let mut uses = attributes.iter().filter(|it| it.name.eq_ignore_ascii_case(name.as_bytes()));
            let (Some(first), second) = (uses.next(), uses.next()) else { continue };
            let allowed = if is_delayed { AttributeTargets::ALL } else { allowed };
            let target = if allowed.intersects(targets) || !targets.intersects(AttributeTargets::PARAMETER) {
                targets
            } else {
                AttributeTargets::PARAMETER
            };
            if let Some(problem) = allowed.refusal(&first.name, target, second.is_some()) {
                self.fail(problem);
            }
        }
        attributes
    }

    /// The attributes of a promoted parameter, less the engine's that are meant for its other half.
    pub(super) fn attributes_for(attributes: &[Attribute], target: AttributeTargets) -> Vec<Attribute> {
        let is_for_other_half = |attribute: &Attribute| {
            let other = AttributeTargets::PARAMETER.or(AttributeTargets::PROPERTY);
            let allowed = BUILT_IN.iter().find(|(name, _)| attribute.name.eq_ignore_ascii_case(name.as_bytes()));
            allowed.is_some_and(|(_, allowed)| !allowed.intersects(target) && allowed.intersects(other))
        };
        attributes.iter().filter(|attribute| !is_for_other_half(attribute)).cloned().collect()
    }

    fn attribute(&mut self, attribute: &php_ast::Attribute) -> Attribute {
        let mut args: Vec<(Option<Bytes>, Initializer)> = Vec::new();
        for arg in attribute.args.iter() {
            let name = arg.name.as_ref().map(|name| self.source.bytes(&*name.join_parts()));
            if let Some(repeated) = name.as_ref().filter(|_| args.iter().any(|(known, _)| *known == name)) {
                self.fail(format!("Duplicate named parameter ${repeated}"));
            }
            args.extend(arg.value().map(|value| (name, self.initializer(value))));
        }
        let line = self.source.line(attribute.span.start);
        Attribute {
            name: self.class_name(&attribute.name),
            args,
            file: self.path.clone(),
            line,
            strict_types: self.strict_types,
            delayed_error: None,
        }
    }

    /// Refuses an attribute now or, under `#[DelayedTargetValidation]`, when it is instantiated.
    fn refuse_attribute(&mut self, attributes: &mut [Attribute], name: &str, problem: String) {
        let is_delayed = find_attribute(attributes, "DelayedTargetValidation").is_some();
        match attributes.iter_mut().find(|it| it.name.eq_ignore_ascii_case(name.as_bytes())) {
            Some(attribute) if is_delayed => attribute.delayed_error = Some(problem.as_str().into()),
            Some(_) => self.fail(problem),
            None => {}
        }
    }

    pub(super) fn class_attributes(&mut self, class: &ClassDecl, written: &[php_ast::Attribute]) -> Vec<Attribute> {
        let mut attributes = self.attributes(written, AttributeTargets::CLASS);
        for name in ["Attribute", "AllowDynamicProperties", "Deprecated"].into_iter().filter(|_| !written.is_empty()) {
            if let Some(kind) = unfit_class(class, name.as_bytes()) {
                self.refuse_attribute(
                    &mut attributes,
                    name,
                    format!("Cannot apply #[\\{name}] to {kind} {}", class.name),
                );
            }
        }
        attributes
    }

    /// The attributes of the function being compiled, whose return type is known.
    pub(super) fn function_attributes(&mut self, written: &[php_ast::Attribute]) -> Vec<Attribute> {
        let target = if self.scope.is_method { AttributeTargets::METHOD } else { AttributeTargets::FUNCTION };
        let mut attributes = self.attributes(written, target);
        if find_attribute(&attributes, "NoDiscard").is_none() {
            return attributes;
        }
        let function = &self.body.function;
        let noun = if self.class.is_some() { "method" } else { "function" };
        let without_result =
            |kind| format!("A {kind} {noun} does not return a value, but #[\\NoDiscard] requires a return value");
        match function.return_type.as_ref().map(|declared| declared.mask) {
            _ if matches!(function.kind, FunctionKind::Hook(..)) => {
                self.refuse_attribute(
                    &mut attributes,
                    "NoDiscard",
                    "#[\\NoDiscard] is not supported for property hooks".to_owned(),
                );
            }
            Some(TypeMask::VOID) => self.fail(without_result("void")),
            Some(TypeMask::NEVER) => self.fail(without_result("never returning")),
            _ if ["__construct", "__destruct", "__clone"]
                .iter()
                .any(|it| function.name.eq_ignore_ascii_case(it.as_bytes())) =>
            {
                self.fail(format!("Method {} cannot be #[\\NoDiscard]", self.shown_function_name()));
            }
            _ => {}
        }
        attributes
    }

    /// Has the function itself act on its attributes, so that calls need not look for them.
    pub(super) fn act_on_attributes(&mut self) {
        for (attribute, action) in ON_ENTRY {
            if find_attribute(&self.body.function.origin.attributes, attribute)
                .is_some_and(|it| it.delayed_error.is_none())
            {
                let name = GlobalName { name: self.name_literal(action), fallback: None };
                self.code.emit(Op::InitCall { name });
                self.code.emit(Op::Call { args: 0, result: CallResult::Unused });
            }
        }
    }
}
