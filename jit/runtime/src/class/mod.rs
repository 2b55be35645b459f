//! Classes, interfaces, traits and enums, once inheritance has been worked out.
//!
//! A [`Class`] is a part of the program, and never changes once it is linked. So inline caches and compiled code
//! may rely on whatever they read here, given the class's id. The values that a request computes for it, such as
//! those of constants and static properties, are in request slots.

mod attributes;
mod autoload;
mod callable;
pub mod closure;
mod constants;
mod enums;
mod instantiate;
mod link;
mod methods;
mod registry;
mod sequences;

use std::cell::{Cell as Field, OnceCell};
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

pub use autoload::Autoloaders;
pub use callable::split_member_name;
use howdah_bytecode::{Bytes, ClassDecl, ClassKind, ConstantDecl, HookKind, PropertyDecl, Visibility};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
pub use sequences::Sequence;
use smallvec::SmallVec;

pub use howdah_bytecode::find_attribute;
pub use instantiate::Defaults;
pub(crate) use link::LinkedClasses;
pub use link::has_tentative_return_type;
pub use registry::Classes;

use crate::heap::{Cell, Lasting, ObjectFlags, RequestSlot};
use crate::object::PropRequest;
use crate::types::TypeCheck;
use crate::{Array, Func, Str, Value};

pub type NameMap<T> = IndexMap<Bytes, T, FxBuildHasher>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ClassId(pub u32);

/// Each table of members has the class's own first, and then the inherited ones, as Reflection lists them.
#[derive(Clone)]
pub struct Class {
    pub id: ClassId,
    pub name: Str,
    pub decl: Arc<ClassDecl>,
    pub parent: Option<Rc<Class>>,
    /// All that it implements or, for an interface, extends.
    pub interfaces: Vec<Rc<Class>>,
    /// Those that it uses itself.
    pub traits: Vec<Rc<Class>>,
    /// By lower-case name, inherited ones included.
    pub methods: NameMap<Rc<Func>>,
    pub constants: NameMap<Rc<Constant>>,
    /// Static and instance properties, with the ancestors' private ones that nothing hides.
    pub props: NameMap<Rc<Prop>>,
    /// The instance property in each slot of an object, parents' private ones included.
    pub slots: Vec<Rc<Prop>>,
    /// The same with the virtual ones among them, in the order of `foreach`.
    pub instance_props: Vec<Rc<Prop>>,
    pub dynamic_props: DynamicProps,
    pub magic: Magic,
    pub behavior: Behavior,
    /// The flags of a new object.
    pub object_flags: ObjectFlags,
    /// It is set once an object has been made.
    pub defaults: OnceCell<Defaults>,
    /// Each slot that casts show, under its mangled name, once an object has been cast.
    pub(crate) shown_slots: OnceCell<Lasting>,
    /// It is set once a `foreach` has been over one of its objects.
    pub(crate) traversal: OnceCell<crate::exec::Traversal>,
    /// A bit for the id of each class that it is a subtype of, its own included.
    supertypes: Vec<u64>,
    roles: Roles,
    /// It is set once the request has given its constants and static properties their values. For a backed enum it
    /// then holds the name of each case, under its value.
    pub initialized: RequestSlot,
    /// A cell in lasting data that holds its id, to stand for the binding of `self` or `parent`.
    pub(crate) own_binding: Cell,
    is_lazy_twin: bool,
}

/// The built-in types that the VM treats specially, and that a class is a subtype of.
#[derive(Clone, Copy, Default)]
struct Roles(u8);

impl Roles {
    const NAMES: [&str; 8] = [
        "Traversable",
        "Iterator",
        "IteratorAggregate",
        "ArrayAccess",
        "Countable",
        "Throwable",
        "Closure",
        "Generator",
    ];

    fn of(decl: &ClassDecl) -> Self {
        // Some built-in classes can be indexed without being an `ArrayAccess`.
        let own: &[u8] = if *decl.name == *b"Howdah\\Indexed" { b"ArrayAccess" } else { &decl.name };
        let position = Self::NAMES.iter().position(|name| decl.is_prelude && name.as_bytes() == own);
        Self(position.map_or(0, |position| 1 << position))
    }
}

/// Declares a test for each of [`Roles::NAMES`], by its position.
macro_rules! role_tests {
    ($($test:ident = $position:literal),*) => {$(
        #[inline(always)]
        pub fn $test(&self) -> bool {
            self.roles.0 & 1 << $position != 0
        }
    )*};
}

impl Class {
    /// A class without members or supertypes.
    fn bare(id: ClassId, decl: &Arc<ClassDecl>, parent: Option<Rc<Self>>) -> Self {
        let mut supertypes = vec![0; id.0 as usize / 64];
        supertypes.push(1 << (id.0 % 64));
        Self {
            id,
            name: Str::lasting(&decl.name),
            decl: decl.clone(),
            interfaces: Vec::new(),
            traits: Vec::new(),
            methods: NameMap::default(),
            constants: NameMap::default(),
            props: NameMap::default(),
            slots: Vec::new(),
            instance_props: Vec::new(),
            dynamic_props: DynamicProps::Deprecated,
            magic: Magic::default(),
            behavior: parent.as_ref().map_or(Behavior::PLAIN, |parent| parent.behavior),
            object_flags: ObjectFlags::NONE,
            defaults: OnceCell::new(),
            shown_slots: OnceCell::new(),
            traversal: OnceCell::new(),
            supertypes,
            roles: Roles::of(decl),
            initialized: RequestSlot::new(),
            own_binding: Cell::lasting_run(Lasting::of(&id.into()).into_iter()),
            is_lazy_twin: false,
            parent,
        }
    }

    /// Whether it is, extends or implements another.
    #[inline(always)]
    pub fn is_a(&self, other: ClassId) -> bool {
        self.supertypes.get(other.0 as usize / 64).is_some_and(|word| word >> (other.0 % 64) & 1 != 0)
    }

    /// Whether it or one of its supertypes was declared with a name.
    pub fn is_named(&self, name: &[u8]) -> bool {
        let mut supertypes = self.lineage().chain(self.interfaces.iter().map(Rc::as_ref));
        supertypes.any(|class| class.name.eq_ignore_ascii_case(name))
    }

    pub fn lasting_name(&self) -> Lasting {
        Lasting::of(&(&self.name).into()).expect("a class's name is in lasting data")
    }

    role_tests!(
        is_traversable = 0,
        is_iterator = 1,
        is_aggregate = 2,
        is_array_access = 3,
        is_countable = 4,
        is_throwable = 5,
        is_closure = 6,
        is_generator = 7
    );

    #[inline]
    pub fn is_enum(&self) -> bool {
        self.decl.kind == ClassKind::Enum
    }

    pub fn is_interface(&self) -> bool {
        self.decl.kind == ClassKind::Interface
    }

    pub fn is_trait(&self) -> bool {
        self.decl.kind == ClassKind::Trait
    }

    pub fn is_final(&self) -> bool {
        self.decl.modifiers.is_final || self.is_enum()
    }

    /// Whether `clone` works, given the right to call `__clone`.
    pub fn is_cloneable(&self) -> bool {
        !(self.is_enum() || self.is_generator() || self.is_throwable() || self.behavior.is_uncloneable)
    }

    /// Whether this is the copy of a class that its lazy objects have. The copy has the class's `id`.
    #[inline(always)]
    pub fn is_lazy_twin(&self) -> bool {
        self.is_lazy_twin
    }

    /// Whether a property that its objects inherit may be more than a plain slot. See [`ObjectFlags::INTERCEPTS`].
    pub fn intercepts(&self) -> bool {
        self.object_flags.0 & ObjectFlags::INTERCEPTS.0 != 0 || self.is_lazy_twin
    }

    /// Whether PHP code runs when a property that is undefined is read or tested: a magic method, or an initializer.
    pub fn answers_for_undefined(&self) -> bool {
        self.magic.get.is_some() || self.magic.isset.is_some() || self.is_lazy_twin
    }

    pub fn is_initialized(&self) -> bool {
        self.initialized.is_set()
    }

    #[inline]
    pub fn method(&self, lowercase: &[u8]) -> Option<&Rc<Func>> {
        self.methods.get(lowercase)
    }

    /// Whether the method with this lower-case name is there, and no program has overridden it.
    pub fn has_builtin_method(&self, lowercase: &str) -> bool {
        self.method(lowercase.as_bytes()).is_some_and(|method| method.is_internal())
    }

    /// The class itself, then its parent, and so on.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |class| class.parent.as_deref())
    }

    /// The keyword that declares it.
    pub fn kind_name(&self) -> &'static str {
        match self.decl.kind {
            ClassKind::Class => "class",
            ClassKind::Interface => "interface",
            ClassKind::Trait => "trait",
            ClassKind::Enum => "enum",
        }
    }

    /// The same, to start a sentence with.
    pub fn kind_title(&self) -> String {
        let name = self.kind_name();
        name[..1].to_ascii_uppercase() + &name[1..]
    }
}

/// The name as messages show it: an anonymous class's ends at its NUL byte.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.name.split(|&byte| byte == 0).next().unwrap_or_default()))
    }
}

/// Whether a property or a method is one that the prelude keeps from programs. Its source spells it without the dot.
pub fn is_hidden_member(name: &[u8]) -> bool {
    name.starts_with("__·".as_bytes())
}

/// A name as the tables of classes and methods have it.
pub fn lowercase(name: &[u8]) -> SmallVec<[u8; 64]> {
    let mut lower = SmallVec::from_slice(name);
    lower.make_ascii_lowercase();
    lower
}

/// What happens when an object is given a property that its class doesn't declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DynamicProps {
    Allowed,
    Deprecated,
    Forbidden,
}

/// A class constant or an enum case.
pub struct Constant {
    pub decl: ConstantDecl,
    /// The class that declared it.
    pub owner: ClassId,
    /// Undefined until it is first used. It is in lasting data if the declaration spells the value out, and is
    /// otherwise a request slot.
    cell: Cell,
    is_being_computed: Field<bool>,
}

/// A declared property, as one class has it.
pub struct Prop {
    pub name: Str,
    pub decl: PropertyDecl,
    /// The class that declared it.
    pub owner: ClassId,
    /// The first ancestor that declared it, whose relatives may see it if it is protected.
    pub root: ClassId,
    pub storage: Storage,
    pub visibility: Visibility,
    /// Who may write it, be that declared or implied.
    pub set_visibility: Visibility,
    pub type_check: Option<TypeCheck>,
    pub is_readonly: bool,
    pub get_hook: Option<Rc<Func>>,
    pub set_hook: Option<Rc<Func>>,
    /// Its default in every request, once that has been needed, if its declaration spells that out.
    lasting_default: OnceCell<Lasting>,
}

impl Prop {
    pub fn is_static(&self) -> bool {
        self.decl.modifiers.is_static
    }

    pub fn is_final(&self) -> bool {
        self.decl.modifiers.is_final
            || self.decl.modifiers.set_visibility == Some(Visibility::Private) && self.visibility != Visibility::Private
    }

    pub fn has_default(&self) -> bool {
        self.decl.default.is_some() || self.type_check.is_none() && self.storage != Storage::Virtual
    }

    #[inline]
    pub fn has_hooks(&self) -> bool {
        self.get_hook.is_some() || self.set_hook.is_some()
    }

    pub fn hook(&self, kind: HookKind) -> Option<&Rc<Func>> {
        match kind {
            HookKind::Get => self.get_hook.as_ref(),
            HookKind::Set => self.set_hook.as_ref(),
        }
    }

    pub fn hooks(&self) -> impl Iterator<Item = &Rc<Func>> {
        self.get_hook.iter().chain(&self.set_hook)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Slot(u32),
    /// A request slot.
    Static(Cell),
    Virtual,
}

/// The methods that the VM calls by itself.
#[derive(Clone, Default)]
pub struct Magic {
    pub construct: Option<Rc<Func>>,
    pub destruct: Option<Rc<Func>>,
    pub get: Option<Rc<Func>>,
    pub set: Option<Rc<Func>>,
    pub isset: Option<Rc<Func>>,
    pub unset: Option<Rc<Func>>,
    pub call: Option<Rc<Func>>,
    pub call_static: Option<Rc<Func>>,
    pub to_string: Option<Rc<Func>>,
    pub invoke: Option<Rc<Func>>,
    pub clone: Option<Rc<Func>>,
}

/// What a built-in class does that no method expresses. Subclasses inherit it.
#[derive(Clone, Copy)]
pub struct Behavior {
    /// Runs on each new object, before its constructor.
    pub create: Option<Hook<()>>,
    /// What casts, dumps and exports show in place of its properties, by mangled name.
    pub properties: Option<Hook<Array>>,
    /// Orders two objects, of which the first has this behavior.
    pub compare: Option<Comparison>,
    /// Takes over accesses to properties, ahead of any magic method. It gives `None` for those that it leaves alone.
    pub intercept: Option<Interceptor>,
    /// A hidden property and a bit of it. While that is set, all that `intercept` does to read or assign a name that is
    /// no property is to call `ArrayAccess`'s method. Compiled code then makes the call itself.
    pub element_switch: Option<(&'static str, i64)>,
    /// Copies native state into the object's dynamic properties, before `foreach` or the library lists them.
    pub refresh: Option<Hook<()>>,
    /// Runs on each new clone, which it is given before the original, ahead of `__clone`.
    pub finish_clone: Option<CloneHook>,
    pub is_uncloneable: bool,
}

type CloneHook = fn(&mut crate::Vm, &crate::Object, &crate::Object) -> crate::Result<()>;
type Interceptor = fn(&mut crate::Vm, &crate::Object, &Str, PropRequest<'_>) -> crate::Result<Option<crate::Step>>;
type Comparison = fn(&mut crate::Vm, &crate::Object, &crate::Object) -> crate::Result<i32>;
type Hook<T> = fn(&mut crate::Vm, &crate::Object) -> crate::Result<T>;

impl Behavior {
    pub const PLAIN: Self = Self {
        create: None,
        properties: None,
        compare: None,
        intercept: None,
        element_switch: None,
        refresh: None,
        finish_clone: None,
        is_uncloneable: false,
    };

    /// This behavior, with a parent's for whatever it leaves open.
    fn or(self, inherited: Self) -> Self {
        Self {
            create: self.create.or(inherited.create),
            properties: self.properties.or(inherited.properties),
            compare: self.compare.or(inherited.compare),
            intercept: self.intercept.or(inherited.intercept),
            element_switch: self.element_switch.or(inherited.element_switch),
            refresh: self.refresh.or(inherited.refresh),
            finish_clone: self.finish_clone.or(inherited.finish_clone),
            is_uncloneable: self.is_uncloneable || inherited.is_uncloneable,
        }
    }
}

/// A function together with the context to call it in.
#[derive(Clone)]
pub struct Callable {
    pub func: Rc<Func>,
    /// `$this`, the called class, or null. For a closure's own function, the closure.
    pub context: Value,
}
