//! Copying the members of traits into the class that uses them. This comes before inheritance, so
//! they override a parent's members just as the class's own do.

use std::rc::Rc;

use howdah_bytecode::{Bytes, Initializer, Modifiers, TraitRule, TypeDecl, Visibility};

use super::Linker;
use crate::class::{Constant, NameMap, find_attribute, lowercase};
use crate::{Class, ClassId, Func, Result};

/// A trait's method, under the name and modifiers that the class gives it.
pub(super) struct Import {
    source: Rc<Func>,
    name: Bytes,
    modifiers: Modifiers,
}

/// What must agree for two declarations of a constant or property to count as one.
type Definition<'a> = (Modifiers, &'a Option<TypeDecl>, &'a Option<Initializer>);

impl Linker<'_> {
    /// Returns the abstract methods, which a parent may yet provide.
    pub(super) fn use_traits(&mut self) -> Result<Vec<Import>> {
        let mut traits = std::mem::take(&mut self.class.traits);
        let mut seen = Vec::new();
        traits.retain(|used| {
            !seen.contains(&used.id) && {
                seen.push(used.id);
                true
            }
        });
        self.class.traits.clone_from(&traits);
        let (required, provided): (Vec<_>, Vec<_>) =
            self.imports(&traits)?.into_iter().partition(|it| it.modifiers.is_abstract);
        let mut imported = NameMap::default();
        provided.into_iter().try_for_each(|import| self.import_method(import, &mut imported))?;
        traits.iter().try_for_each(|used| self.import_constants(used))?;
        traits.iter().try_for_each(|used| self.import_props(used))?;
        Ok(required)
    }

    /// The traits' methods, once `insteadof` and `as` have had their say.
    fn imports(&mut self, traits: &[Rc<Class>]) -> Result<Vec<Import>> {
        let decl = self.class.decl.clone();
        let (mut excluded, mut aliases) = (Vec::new(), Vec::new());
        for rule in &decl.trait_rules {
            match rule {
                TraitRule::Prefer { from, method, instead_of } => {
                    self.exclude(from, method, instead_of, &mut excluded)?
                }
                TraitRule::Alias { from, method, alias, visibility, is_final } => {
                    aliases.push((
                        self.aliased_method(from.as_ref(), method, alias.as_ref())?.id,
                        alias,
                        *visibility,
                        *is_final,
                    ));
                }
            }
        }
        let mut imports = Vec::new();
        for (used, (key, source)) in
            traits.iter().flat_map(|used| used.methods.iter().map(move |method| (used, method)))
        {
            let mut own = Import { source: source.clone(), name: source.name.clone(), modifiers: source.modifiers };
            for &(_, alias, visibility, is_final) in aliases.iter().filter(|(id, ..)| *id == source.id) {
                let modifiers = Modifiers {
                    visibility: visibility.unwrap_or(source.modifiers.visibility),
                    is_final: is_final || source.modifiers.is_final,
                    ..source.modifiers
                };
                match alias {
                    Some(name) => imports.push(Import { source: source.clone(), name: name.clone(), modifiers }),
                    None => own.modifiers = modifiers,
                }
            }
            if !excluded.contains(&(used.id, key.clone())) {
                imports.push(own);
            }
        }
        Ok(imports)
    }

    fn exclude(
        &mut self,
        from: &Bytes,
        method: &Bytes,
        others: &[Bytes],
        excluded: &mut Vec<(ClassId, Bytes)>,
    ) -> Result<()> {
        let (winner, key) = (self.used_trait(from)?, Bytes::from(&*lowercase(method)));
        if winner.method(&key).is_none() {
            return self
                .fail(format!("A precedence rule was defined for {winner}::{method} but this method does not exist"));
        }
        for name in others {
            let loser = self.used_trait(name)?;
            if excluded.contains(&(loser.id, key.clone())) {
                return self.fail(format!(
                    "Failed to evaluate a trait precedence ({method}). Method of trait {loser} was defined to be excluded multiple times"
                ));
            }
            if loser.id == winner.id {
                return self.fail(format!(
                    "Inconsistent insteadof definition. The method {method} is to be used from {winner}, but {winner} is also on the exclude list"
                ));
            }
            excluded.push((loser.id, key.clone()));
        }
        Ok(())
    }

    fn aliased_method(&mut self, from: Option<&Bytes>, method: &Bytes, alias: Option<&Bytes>) -> Result<Rc<Func>> {
        let key = lowercase(method);
        if let Some(name) = from {
            let used = self.used_trait(name)?;
            let missing =
                || self.fail(format!("An alias was defined for {used}::{method} but this method does not exist"));
            return used.method(&key).cloned().map_or_else(missing, Ok);
        }
        let having: Vec<_> =
            self.class.traits.iter().filter_map(|used| Some((used.clone(), used.method(&key)?.clone()))).collect();
        match &having[..] {
            [] => self.fail(match alias {
                Some(alias) => {
                    format!("An alias ({alias}) was defined for method {method}(), but this method does not exist")
                }
                None => format!(
                    "The modifiers of the trait method {method}() are changed, but this method does not exist. Error"
                ),
            }),
            [(_, func)] => Ok(func.clone()),
            [(first, _), (second, _), ..] => self.fail(format!(
                "An alias was defined for method {method}(), which exists in both {first} and {second}. \
                 Use {first}::{method} or {second}::{method} to resolve the ambiguity"
            )),
        }
    }

    /// The trait that a rule names.
    fn used_trait(&mut self, name: &Bytes) -> Result<Rc<Class>> {
        match self.vm.find_class(name, false)? {
            None => self.fail(format!("Could not find trait {name}")),
            Some(class) if !class.is_trait() => self.fail(format!(
                "Class {class} is not a trait, Only traits may be used in 'as' and 'insteadof' statements"
            )),
            Some(class) if self.class.traits.iter().any(|used| used.id == class.id) => Ok(class),
            Some(class) => self.fail(format!("Required Trait {class} wasn't added to {}", self.class)),
        }
    }

    /// `imported` has the traits' methods that have been added so far.
    fn import_method(&mut self, import: Import, imported: &mut NameMap<Import>) -> Result<()> {
        let key = Bytes::from(&*lowercase(&import.name));
        if let Some(earlier) = imported.get(&key) {
            let is_same = std::sync::Arc::ptr_eq(&earlier.source.decl, &import.source.decl);
            if is_same && earlier.modifiers.visibility == import.modifiers.visibility {
                return Ok(());
            }
            let name = |it: &Import| format!("{}::{}", self.owner(it.source.scope), it.source.name);
            let (ours, theirs) = (name(&import), format!("{}::{}", self.owner(earlier.source.scope), earlier.name));
            return self.fail(format!(
                "Trait method {ours} has not been applied as {}::{}, because of collision with {theirs}",
                self.class, import.name
            ));
        }
        if !self.class.methods.contains_key(&key) {
            let is_final_private = import.modifiers.is_final && import.modifiers.visibility == Visibility::Private;
            if is_final_private && !import.source.modifiers.is_final && *key != *b"__construct" {
                self.warnings.push("Private methods cannot be final as they are never overridden by other classes");
            }
            self.add_import(key.clone(), &import);
            imported.insert(key, import);
        }
        Ok(())
    }

    fn add_import(&mut self, key: Bytes, import: &Import) {
        let mut func = Func::new(import.source.decl.clone(), Some(self.class.id), import.source.body);
        func.name = import.name.clone();
        func.modifiers = import.modifiers;
        self.class.methods.insert(key, self.vm.add_func(func));
    }

    /// Checks the traits' abstract methods against what the class has, and adds those that it lacks.
    pub(super) fn require_trait_methods(&mut self, required: Vec<Import>) -> Result<()> {
        for import in required {
            let key = Bytes::from(&*lowercase(&import.name));
            match self.class.methods.get(&key).cloned() {
                Some(own) => self.check_override(&own, &import.source, false)?,
                None => self.add_import(key, &import),
            }
        }
        Ok(())
    }

    fn import_constants(&mut self, used: &Class) -> Result<()> {
        for (name, constant) in &used.constants {
            let Some(existing) = self.class.constants.get(name).cloned() else {
                self.class.constants.insert(name.clone(), Constant::new(constant.decl.clone(), self.class.id));
                continue;
            };
            let (ours, theirs) = (&existing.decl, &constant.decl);
            if !self.is_same_definition(
                (ours.modifiers, &ours.type_decl, &ours.value),
                (theirs.modifiers, &theirs.type_decl, &theirs.value),
            )? {
                let is_own = self.class.decl.constants.iter().any(|own| own.name == *name);
                let first = self.class.traits.iter().find(|it| !is_own && it.constants.contains_key(name)).cloned();
                return self.refuse_composition(first, used, &format!("constant ({name})"));
            }
        }
        Ok(())
    }

    fn import_props(&mut self, used: &Class) -> Result<()> {
        for (name, prop) in &used.props {
            let class = &self.class;
            if class.decl.modifiers.is_readonly && !prop.is_readonly {
                return self.fail(format!(
                    "Readonly class {class} cannot use trait with a non-readonly property {used}::${name}"
                ));
            }
            let Some(existing) = class.props.get(name).cloned() else {
                self.declare_prop(prop.decl.clone())?;
                continue;
            };
            let is_own = class.decl.properties.iter().any(|own| own.name == *name);
            let first = class.traits.iter().find(|it| !is_own && it.props.contains_key(name)).cloned();
            if existing.has_hooks() || prop.has_hooks() {
                let first = first.map_or_else(|| class.to_string(), |first| first.to_string());
                return self.fail(format!(
                    "{first} and {used} define the same hooked property (${name}) in the composition of {class}. \
                     Conflict resolution between hooked properties is currently not supported. Class was composed"
                ));
            }
            let (ours, theirs) = (&existing.decl, &prop.decl);
            let modifiers = Modifiers { is_readonly: existing.is_readonly, ..ours.modifiers };
            if !self.is_same_definition(
                (modifiers, &ours.type_decl, &ours.default),
                (theirs.modifiers, &theirs.type_decl, &theirs.default),
            )? {
                return self.refuse_composition(first, used, &format!("property (${name})"));
            }
        }
        Ok(())
    }

    fn is_same_definition(&mut self, ours: Definition<'_>, theirs: Definition<'_>) -> Result<bool> {
        let spelled = |decl: &Option<TypeDecl>| {
            decl.as_ref().map(|decl| {
                let mut classes: Vec<_> = decl.classes.iter().flatten().map(|name| lowercase(name)).collect();
                classes.sort();
                (decl.mask, classes)
            })
        };
        if ours.0 != theirs.0 || spelled(ours.1) != spelled(theirs.1) {
            return Ok(false);
        }
        let null = Initializer::Literal(howdah_bytecode::Literal::Null);
        let (ours, theirs) = match (ours.2, theirs.2) {
            (Some(Initializer::Computed(_, a)), Some(Initializer::Computed(_, b))) if a == b => return Ok(true),
            (Some(_), None) | (None, Some(_)) if ours.1.is_some() => return Ok(false),
            (a, b) => (a.as_ref().unwrap_or(&null), b.as_ref().unwrap_or(&null)),
        };
        // The values may need the class's own constants, so its stand-in gets the members that it has so far.
        let class = &self.class;
        self.vm.program.classes[class.id.0 as usize] = Rc::new(class.clone());
        let scope = Some(class.id);
        let (ours, theirs) = (self.vm.evaluate(ours, scope)?, self.vm.evaluate(theirs, scope)?);
        self.vm.strict_equals(&ours, &theirs)
    }

    fn refuse_composition(&mut self, first: Option<Rc<Class>>, second: &Class, member: &str) -> Result<()> {
        let class = &self.class;
        self.fail(format!(
            "{} and {second} define the same {member} in the composition of {class}. \
             However, the definition differs and is considered incompatible. Class was composed",
            first.as_deref().unwrap_or(class)
        ))
    }
}

impl crate::Vm {
    /// Raises what each declaration that uses these traits does, before it is linked.
    pub(super) fn check_used_traits(&mut self, decl: &howdah_bytecode::ClassDecl, traits: &[Rc<Class>]) -> Result<()> {
        let user = || Bytes::from(decl.name.split(|&byte| byte == 0).next().unwrap_or_default());
        for used in traits {
            if !used.is_trait() {
                return Err(self.error(format!("{} cannot use {used} - it is not a trait", user())));
            }
            if let Some(attribute) = find_attribute(&used.decl.origin.attributes, "Deprecated") {
                self.raise_deprecation(&format!("Trait {used} used by {}", user()), attribute, Some(used.id), false)?;
            }
        }
        Ok(())
    }
}
