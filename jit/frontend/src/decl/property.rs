//! Properties and their hooks.

use howdah_bytecode::*;
use php_ast::{PropertyHook, PropertyHookBody, PropertyHookKind, Span};

use super::{
    function::{Code, Definition},
    origin::modifiers,
};
use crate::compiler::Compiler;

impl Compiler<'_> {
    pub(super) fn property(&mut self, class: &mut ClassDecl, written: &php_ast::PropertyDecl, span: Span) {
        let name = self.source.bytes(written.name.or_error());
        let type_decl = written.type_hint.as_ref().map(|hint| self.type_decl(hint));
        self.scope.property = Some(name.clone());
        let property = PropertyDecl {
            name,
            modifiers: modifiers(&written.modifiers),
            origin: self.member_origin(
                &written.name,
                span,
                &written.doc_comment,
                &written.attributes,
                AttributeTargets::PROPERTY,
            ),
            default: written.default.as_ref().map(|value| self.typed_initializer(value, type_decl.as_ref())),
            type_decl,
            ..PropertyDecl::default()
        };
        self.scope.property = None;
        self.add_property(class, property, &written.hooks, written.name.span);
    }

    pub(super) fn promoted_property(&mut self, class: &mut ClassDecl, written: &php_ast::Param, param: &Param) {
        let origin =
            self.origin(written.name.span.start, written.span, written.doc_comment.as_ref().map(|doc| doc.span));
        let attributes =
            self.attributes(&written.attributes, AttributeTargets::PARAMETER.or(AttributeTargets::PROPERTY));
        let property = PropertyDecl {
            name: param.name.clone(),
            modifiers: modifiers(&written.modifiers),
            origin: Origin { attributes: Self::attributes_for(&attributes, AttributeTargets::PROPERTY), ..origin },
            type_decl: param.type_decl.clone(),
            is_promoted: true,
            ..PropertyDecl::default()
        };
        self.add_property(class, property, &written.hooks, written.name.span);
    }

    fn add_property(&mut self, class: &mut ClassDecl, mut property: PropertyDecl, hooks: &[PropertyHook], name: Span) {
        let modifiers = &mut property.modifiers;
        modifiers.is_readonly |= class.modifiers.is_readonly;
        modifiers.is_abstract |= class.kind == ClassKind::Interface;
        modifiers.is_final |=
            modifiers.set_visibility == Some(Visibility::Private) && modifiers.visibility != Visibility::Private;
        property.is_virtual = !hooks.is_empty();
        let mut previous_end = name.end;
        for hook in hooks {
            let doc_comment = self.loose_doc_comment(previous_end, hook.name_span.start);
            self.hook(&mut property, hook, doc_comment);
            previous_end = hook.span.end;
        }
        class.properties.push(property);
    }

    fn hook(&mut self, property: &mut PropertyDecl, hook: &PropertyHook, doc_comment: Option<Span>) {
        let kind = if hook.kind == PropertyHookKind::Get { HookKind::Get } else { HookKind::Set };
        let code = match (&hook.body, kind) {
            (PropertyHookBody::Block(block), _) => Code::Block(&block.stmts),
            (PropertyHookBody::Expression(expr), HookKind::Get) => Code::Result(expr),
            (PropertyHookBody::Expression(expr), HookKind::Set) => Code::Stored(expr),
            _ => Code::Abstract,
        };
        let mut header = Function {
            name: [b"$", &property.name[..], b"::", kind.spelling().as_bytes()].concat().into(),
            kind: FunctionKind::Hook(property.name.clone(), kind),
            modifiers: Modifiers {
                visibility: property.modifiers.visibility,
                is_abstract: matches!(code, Code::Abstract),
                is_final: hook.modifiers.is_final,
                ..Modifiers::default()
            },
            origin: self.origin(hook.name_span.start, hook.span, doc_comment),
            returns_ref: hook.by_ref,
            return_type: if kind == HookKind::Get { property.type_decl.clone() } else { Some(TypeMask::VOID.into()) },
            ..Function::default()
        };
        if kind == HookKind::Set && hook.params.is_empty() {
            header.params.push(Param {
                name: "value".into(),
                type_decl: property.type_decl.clone(),
                ..Param::default()
            });
        }
        let definition =
            Definition { header, attributes: &hook.attributes, params: &hook.params, return_type: None, code };
        let (survey, walk) = definition.survey([]);
        property.is_virtual &= !survey.uses_hooked_property && !matches!(code, Code::Stored(_));
        let function = Some(self.define(definition, (survey, walk)));
        match kind {
            HookKind::Get => property.get_hook = function,
            HookKind::Set => property.set_hook = function,
        }
    }
}
