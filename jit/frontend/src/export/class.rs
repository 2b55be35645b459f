//! Prints classes and their members.

use php_ast::*;

use super::Printer;

fn keyword(visibility: Visibility) -> &'static str {
    match visibility {
        Visibility::Private => "private",
        Visibility::Protected => "protected",
        _ => "public",
    }
}

impl Printer<'_> {
    pub(super) fn anonymous_class(&mut self, class: &ClassDecl, args: &[Arg]) -> &mut Self {
        self.put("new ").attributes(&class.attributes).put_if(class.modifiers.is_readonly, "readonly ").put("class");
        self.optional(Some(args).filter(|args| !args.is_empty()), |this, args| this.args(args)).class_body(class)
    }

    pub(super) fn declaration(&mut self, statement: &Stmt) -> &mut Self {
        match &statement.kind {
            StmtKind::Class(class) => {
                let ClassModifiers { is_abstract, is_final, is_readonly, .. } = class.modifiers;
                self.attribute_lines(&class.attributes).put_if(is_abstract, "abstract ").put_if(is_final, "final ");
                self.put_if(is_readonly, "readonly ").put("class ");
                self.optional(class.name.as_ref(), |this, name| this.put(name.or_error())).class_body(class)
            }
            StmtKind::Interface(interface) => {
                self.attribute_lines(&interface.attributes).put("interface ").put(interface.name.or_error());
                self.names(" extends ", &interface.extends).members(&interface.body.members)
            }
            StmtKind::Trait(a_trait) => self
                .attribute_lines(&a_trait.attributes)
                .put("trait ")
                .put(a_trait.name.or_error())
                .members(&a_trait.body.members),
            StmtKind::Enum(an_enum) => {
                self.attribute_lines(&an_enum.attributes).put("enum ").put(an_enum.name.or_error());
                self.names(": ", an_enum.scalar_type.as_slice()).names(" implements ", &an_enum.implements);
                self.braced(&an_enum.body.members, |this, member| this.enum_member(member))
            }
            _ => self.verbatim(statement.span),
        }
    }

    fn attribute_lines(&mut self, attributes: &[Attribute]) -> &mut Self {
        self.attribute_groups(attributes, Self::new_line)
    }

    fn names(&mut self, lead: &str, names: &[Name]) -> &mut Self {
        self.put_if(!names.is_empty(), lead).separated(names, ", ", |this, name| this.class_name(name))
    }

    fn class_body(&mut self, class: &ClassDecl) -> &mut Self {
        self.names(" extends ", class.extends.as_slice())
            .names(" implements ", &class.implements)
            .members(&class.body.members)
    }

    fn members(&mut self, members: &[ClassMember]) -> &mut Self {
        self.braced(members, |this, member| match &member.kind {
            ClassMemberKind::Property(property) => this.property(property),
            ClassMemberKind::Method(method) => this.method(method),
            ClassMemberKind::ClassConst(constant) => this.constant(constant),
            _ => _ = this.new_line().verbatim(member.span),
        })
    }

    fn enum_member(&mut self, member: &EnumMember) {
        match &member.kind {
            EnumMemberKind::Case(case) => {
                self.new_line().attribute_lines(&case.attributes).put("case ").put(case.name.or_error());
                self.optional(case.value.as_ref(), |this, value| this.put(" = ").expr(value)).put(";");
            }
            EnumMemberKind::Method(method) => self.method(method),
            EnumMemberKind::ClassConst(constant) => self.constant(constant),
            _ => _ = self.new_line().verbatim(member.span),
        }
    }

    /// A member is public unless it says otherwise, but a parameter or a hook is not.
    pub(super) fn modifiers(&mut self, modifiers: &Modifiers, is_member: bool) -> &mut Self {
        let visibility = modifiers.visibility.or(is_member.then_some(Visibility::Public));
        self.optional(visibility, |this, visibility| this.put(keyword(visibility)).put(" "));
        self.optional(modifiers.set_visibility, |this, visibility| this.put(keyword(visibility)).put("(set) "));
        self.put_if(modifiers.is_static, "static ").put_if(modifiers.is_abstract, "abstract ");
        self.put_if(modifiers.is_final, "final ").put_if(modifiers.is_readonly, "readonly ")
    }

    fn start_member(&mut self, attributes: &[Attribute], modifiers: &Modifiers) -> &mut Self {
        self.new_line().attribute_lines(attributes).modifiers(modifiers, true)
    }

    fn constant(&mut self, constant: &ClassConstDecl) {
        self.start_member(&constant.attributes, &constant.modifiers).put("const ");
        self.optional(constant.type_hint, |this, hint| this.verbatim(hint.span).put(" "));
        self.put(constant.name.or_error()).put(" = ").expr(&constant.value).put(";");
    }

    fn property(&mut self, property: &PropertyDecl) {
        self.start_member(&property.attributes, &property.modifiers);
        self.optional(property.type_hint.as_ref(), |this, hint| this.verbatim(hint.span).put(" "));
        self.variable(property.name.or_error(), property.default.as_ref())
            .hooks(&property.hooks)
            .put_if(property.hooks.is_empty(), ";");
    }

    pub(super) fn hooks(&mut self, hooks: &[PropertyHook]) -> &mut Self {
        if hooks.is_empty() {
            return self;
        }
        self.braced(hooks, |this, hook| {
            this.new_line().modifiers(&hook.modifiers, false).put_if(hook.by_ref, "&").verbatim(hook.name_span);
            match &hook.body {
                PropertyHookBody::Block(block) => this.block(&block.stmts),
                PropertyHookBody::Expression(expr) => this.put(" => ").expr(expr).put(";"),
                _ => this.put(";"),
            };
        })
    }

    fn method(&mut self, method: &MethodDecl) {
        self.start_member(&method.attributes, &method.modifiers).put("function ").put_if(method.by_ref, "&");
        self.put(method.name.or_error()).params(&method.params).return_type(method.return_type.as_ref());
        self.optional(method.body, |this, body| this.block(&body.stmts)).put_if(method.body.is_none(), ";").put("\n");
    }
}
