//! Classes, interfaces, traits and enums.

use std::hash::BuildHasher;
use std::sync::Arc;

use howdah_bytecode::*;
use php_ast::{
    ClassConstDecl, ClassMember, ClassMemberKind, Comment, EnumCase, EnumMember, EnumMemberKind, Ident, MethodDecl,
    Name, Span, Stmt, StmtKind, TraitAdaptationKind, TraitUseDecl, UseKind,
};
use rustc_hash::FxHashMap;

use super::origin::{modifiers, visibility};
use crate::compiler::Compiler;

/// The class that the source is in.
pub struct ClassScope {
    pub name: Bytes,
    pub kind: ClassKind,
    pub is_anonymous: bool,
    pub parent: Option<Bytes>,
    /// The constants declared so far whose uses can be folded.
    pub constants: FxHashMap<Box<str>, Literal>,
}

impl ClassScope {
    /// The name without the part that only makes an anonymous class's unique.
    pub fn shown_name(&self) -> String {
        self.name.to_string().split('\0').next().unwrap_or_default().to_owned()
    }
}

impl Compiler<'_> {
    /// The class that `self` is sure to mean. A trait is copied, and a closure can be rebound.
    pub fn known_class(&self) -> Option<&ClassScope> {
        self.class.as_ref().filter(|class| class.kind != ClassKind::Trait && !self.scope.is_closure)
    }

    pub fn class_declaration(&mut self, statement: &Stmt, hoisted: bool) {
        let span = statement.span;
        let class = match &statement.kind {
            StmtKind::Class(class) if let Some(name) = &class.name => {
                let header = self.class_header(ClassKind::Class, name, span, &class.doc_comment);
                self.plain_class(header, class)
            }
            StmtKind::Interface(interface) => {
                let mut header = self.class_header(ClassKind::Interface, &interface.name, span, &interface.doc_comment);
                header.interfaces = self.class_names(&interface.extends);
                self.class_body(header, &interface.attributes, &interface.body.members, Self::member)
            }
            StmtKind::Trait(a_trait) => {
                let header = self.class_header(ClassKind::Trait, &a_trait.name, span, &a_trait.doc_comment);
                self.class_body(header, &a_trait.attributes, &a_trait.body.members, Self::member)
            }
            StmtKind::Enum(an_enum) => {
                let mut header = self.class_header(ClassKind::Enum, &an_enum.name, span, &an_enum.doc_comment);
                header.modifiers.is_final = true;
                header.interfaces = self.class_names(&an_enum.implements);
                let backing = an_enum.scalar_type.as_ref().map(|name| name.join_parts().to_ascii_lowercase());
                header.backing_type = backing.and_then(|name| TypeMask::named(name.as_bytes()));
                self.class_body(header, &an_enum.attributes, &an_enum.body.members, Self::enum_member)
            }
            _ => return self.unsupported(span),
        };
        if hoisted {
            self.hoisted_classes.push(class.clone());
        }
        self.code.emit_at(class.origin.first_line, Op::DeclareClass { class, hoisted });
    }

    pub fn anonymous_class(&mut self, class: &php_ast::ClassDecl, span: Span) -> Arc<ClassDecl> {
        let start = self.start_after(&class.attributes, span);
        let doc_comment = class
            .doc_comment
            .as_ref()
            .map(|doc| doc.span)
            .or_else(|| self.expression_doc_comment(class.body.span.start));
        let origin = self.origin(start, span, doc_comment);
        let prefix = class
            .extends
            .iter()
            .chain(class.implements.iter())
            .next()
            .map_or("class".into(), |name| self.class_name(name));
        let number = self.next_anonymous_number();
        let suffix = format!(":{}${number:x}", origin.first_line);
        let name = [&prefix, &b"@anonymous\0"[..], &self.path, suffix.as_bytes()].concat().into();
        let class = self.plain_class(ClassDecl { name, origin, is_anonymous: true, ..ClassDecl::default() }, class);
        self.code.line = class.origin.first_line;
        class
    }

    /// The number that ends an anonymous class's name. It depends only on the source, so the name is the same in
    /// every request. Several sources can have one path, so any but the script's starts from a hash of its text.
    fn next_anonymous_number(&mut self) -> u32 {
        let first = || match self.kind {
            SourceKind::Script => 0,
            _ => rustc_hash::FxBuildHasher.hash_one(self.source.text()) as u32,
        };
        let number = self.last_anonymous.map_or_else(first, |last| last.wrapping_add(1));
        self.last_anonymous = Some(number);
        number
    }

    fn class_header(&mut self, kind: ClassKind, name: &Ident, span: Span, doc_comment: &Option<Comment>) -> ClassDecl {
        self.at(name.span);
        if name.or_error() == "_" {
            let what = match kind {
                ClassKind::Class => "a class",
                ClassKind::Interface => "an interface",
                ClassKind::Trait => "a trait",
                ClassKind::Enum => "an enum",
            };
            self.deprecate(format!("Using \"_\" as {what} name is deprecated since 8.4"));
        }
        let origin = self.origin(name.span.start, span, doc_comment.as_ref().map(|doc| doc.span));
        let name = self.declare_name(UseKind::Normal, name.or_error());
        ClassDecl { name: self.source.bytes(&*name), kind, origin, ..ClassDecl::default() }
    }

    fn class_names(&self, names: &[Name]) -> Vec<Bytes> {
        names.iter().map(|name| self.class_name(name)).collect()
    }

    fn plain_class(&mut self, mut header: ClassDecl, class: &php_ast::ClassDecl) -> Arc<ClassDecl> {
        let php_ast::ClassModifiers { is_abstract, is_final, is_readonly, .. } = class.modifiers;
        header.modifiers = Modifiers { is_abstract, is_final, is_readonly, ..Modifiers::default() };
        header.parent = class.extends.as_ref().map(|name| self.class_name(name));
        header.interfaces = self.class_names(&class.implements);
        self.class_body(header, &class.attributes, &class.body.members, Self::member)
    }

    fn class_body<M>(
        &mut self,
        mut class: ClassDecl,
        attributes: &[php_ast::Attribute],
        members: &[M],
        add_member: impl Fn(&mut Self, &mut ClassDecl, &M),
    ) -> Arc<ClassDecl> {
        let ClassDecl { kind, is_anonymous, .. } = class;
        let (name, parent) = (class.name.clone(), class.parent.clone());
        let outer_class =
            self.class.replace(ClassScope { name, kind, is_anonymous, parent, constants: FxHashMap::default() });
        let outer_scope = std::mem::take(&mut self.scope);
        class.is_prelude = self.kind == SourceKind::Prelude;
        class.origin.attributes = self.class_attributes(&class, attributes);
        members.iter().for_each(|member| add_member(self, &mut class, member));
        (self.class, self.scope) = (outer_class, outer_scope);
        Arc::new(class)
    }

    fn start_member(&mut self, span: Span) {
        self.at(span);
        (self.statement_start, self.statement_doc) = (span.start, None);
    }

    fn member(&mut self, class: &mut ClassDecl, member: &ClassMember) {
        self.start_member(member.span);
        match &member.kind {
            ClassMemberKind::Property(property) => self.property(class, property, member.span),
            ClassMemberKind::Method(method) => self.add_method(class, method, member.span),
            ClassMemberKind::ClassConst(constant) => self.add_constant(class, constant, member.span),
            ClassMemberKind::TraitUse(traits) => self.use_traits(class, traits),
            _ => self.unsupported(member.span),
        }
    }

    fn enum_member(&mut self, class: &mut ClassDecl, member: &EnumMember) {
        self.start_member(member.span);
        match &member.kind {
            EnumMemberKind::Case(case) => self.add_case(class, case, member.span),
            EnumMemberKind::Method(method) => self.add_method(class, method, member.span),
            EnumMemberKind::ClassConst(constant) => self.add_constant(class, constant, member.span),
            EnumMemberKind::TraitUse(traits) => self.use_traits(class, traits),
            _ => self.unsupported(member.span),
        }
    }

    fn add_method(&mut self, class: &mut ClassDecl, method: &MethodDecl, span: Span) {
        let function = self.method(method, span);
        for (written, param) in method.params.iter().zip(&function.params).filter(|(_, param)| param.is_promoted) {
            self.promoted_property(class, written, param);
        }
        class.methods.push(function);
    }

    /// The origin of a constant, a case or a property.
    pub(super) fn member_origin(
        &mut self,
        name: &Ident,
        span: Span,
        doc_comment: &Option<Comment>,
        attributes: &[php_ast::Attribute],
        target: AttributeTargets,
    ) -> Origin {
        let origin = self.origin(name.span.start, span, doc_comment.as_ref().map(|doc| doc.span));
        Origin { attributes: self.attributes(attributes, target), ..origin }
    }

    fn add_constant(&mut self, class: &mut ClassDecl, constant: &ClassConstDecl, span: Span) {
        let name = constant.name.or_error();
        let type_decl = constant.type_hint.map(|hint| self.type_decl(hint));
        let value = self.typed_initializer(&constant.value, type_decl.as_ref());
        // An attribute may deprecate the constant, and then each use has to say so.
        if let (Initializer::Literal(literal), Some(scope), true) =
            (&value, &mut self.class, constant.attributes.is_empty())
        {
            scope.constants.insert(name.into(), literal.clone());
        }
        class.constants.push(ConstantDecl {
            name: self.source.bytes(name),
            modifiers: modifiers(&constant.modifiers),
            origin: self.member_origin(
                &constant.name,
                span,
                &constant.doc_comment,
                &constant.attributes,
                AttributeTargets::CLASS_CONSTANT,
            ),
            type_decl,
            is_case: false,
            value: Some(value),
        });
    }

    fn add_case(&mut self, class: &mut ClassDecl, case: &EnumCase, span: Span) {
        class.constants.push(ConstantDecl {
            name: self.source.bytes(case.name.or_error()),
            modifiers: Modifiers::default(),
            origin: self.member_origin(
                &case.name,
                span,
                &case.doc_comment,
                &case.attributes,
                AttributeTargets::CLASS_CONSTANT,
            ),
            type_decl: None,
            is_case: true,
            value: case.value.as_ref().map(|value| self.initializer(value)),
        });
    }

    fn use_traits(&mut self, class: &mut ClassDecl, traits: &TraitUseDecl) {
        class.traits.extend(self.class_names(&traits.traits));
        let word = |name: &Name| self.source.bytes(&*name.join_parts());
        let rules = traits.adaptations.iter().filter_map(|adaptation| match &adaptation.kind {
            TraitAdaptationKind::Precedence { trait_name, method, insteadof, .. } => Some(TraitRule::Prefer {
                from: self.class_name(trait_name),
                method: word(method),
                instead_of: self.class_names(insteadof),
            }),
            TraitAdaptationKind::Alias { trait_name, method, new_modifier, is_final, new_name, .. } => {
                Some(TraitRule::Alias {
                    from: trait_name.as_ref().map(|name| self.class_name(name)),
                    method: word(method),
                    alias: new_name.as_ref().map(word),
                    visibility: new_modifier.map(visibility),
                    is_final: *is_final,
                })
            }
            _ => None,
        });
        class.trait_rules.extend(rules);
    }
}
