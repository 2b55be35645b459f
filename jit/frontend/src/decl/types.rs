//! Declared types.

use howdah_bytecode::*;
use php_ast::{BuiltinType, Name, NameKind, TypeHint, TypeHintKind, UseKind};

use crate::compiler::Compiler;

/// Class names that were probably meant as built-in types, and the types' real names.
const CONFUSABLE: [(&str, Option<&str>); 4] =
    [("boolean", Some("bool")), ("integer", Some("int")), ("double", Some("float")), ("resource", None)];

impl Compiler<'_> {
    pub(super) fn class_name(&self, name: &Name) -> Bytes {
        self.source.bytes(&*self.namespace.class(name))
    }

    pub(super) fn type_decl(&mut self, hint: &TypeHint) -> TypeDecl {
        let mut declared = TypeDecl::default();
        self.add_type(hint, &mut declared);
        declared
    }

    fn add_type(&mut self, hint: &TypeHint, declared: &mut TypeDecl) {
        match &hint.kind {
            TypeHintKind::Nullable(inner) => {
                declared.mask = declared.mask.or(TypeMask::NULL);
                self.add_type(inner, declared);
            }
            TypeHintKind::Union(alternatives) => alternatives.iter().for_each(|hint| self.add_type(hint, declared)),
            TypeHintKind::Intersection(parts) => {
                let classes = parts.iter().flat_map(|part| self.type_decl(part).classes).flatten().collect();
                declared.classes.push(classes);
            }
            TypeHintKind::Keyword(keyword, _) => match TypeMask::named(keyword.as_str().as_bytes()) {
                Some(mask) => declared.mask = declared.mask.or(mask),
                None => {
                    let known = self.known_class().and_then(|class| match keyword {
                        BuiltinType::Parent_ => class.parent.clone(),
                        _ => (!class.is_anonymous).then(|| class.name.clone()),
                    });
                    declared.classes.push(vec![known.unwrap_or_else(|| keyword.as_str().into())]);
                }
            },
            TypeHintKind::Named(name) => {
                self.warn_if_confusable(name);
                declared.classes.push(vec![self.class_name(name)]);
            }
            _ => self.unsupported(hint.span),
        }
    }

    fn warn_if_confusable(&mut self, name: &Name) {
        let (NameKind::Unqualified, &[written]) = (name.kind(), name.parts_slice()) else { return };
        let Some((_, meant)) = CONFUSABLE.iter().find(|(confusable, _)| *confusable == written) else { return };
        if self.namespace.imported(UseKind::Normal, written).is_some() {
            return;
        }
        let problem = match meant {
            Some(meant) => format!("will be interpreted as a class name. Did you mean \"{meant}\"?"),
            None => "is not a supported builtin type and will be interpreted as a class name.".to_owned(),
        };
        let import = if self.namespace.name.is_empty() { "" } else { " or import the class with \"use\"" };
        let class = self.namespace.class(name);
        self.warn(format!("\"{written}\" {problem} Write \"\\{class}\"{import} to suppress this warning"));
    }
}
