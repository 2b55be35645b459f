//! Descriptors of what the standard library provides. They are static data, so that a built-in costs
//! nothing until a program names it.

use howdah_bytecode::{
    Attribute, Function, FunctionKind, Initializer, Literal, Modifiers, Origin, Param, ParamDefault, TypeDecl, TypeMask,
};

use crate::ini::Setting;
use crate::intrinsic::Intrinsic;
use crate::types::Tags;
use crate::{Args, Leaf, Result, Step, Tag, Value, Vm};

/// Where the VM looks for a name that the program hasn't declared. Function and class names are lower case.
pub trait Library: std::any::Any {
    fn function(&self, name: &[u8]) -> Option<LibraryFunction>;

    /// Whether one of its functions exists where the VM is running. Some need a web request.
    fn is_offered(&self, _vm: &Vm, _function: &[u8]) -> bool {
        true
    }

    fn class(&self, name: &[u8]) -> Option<&'static BuiltinClass>;

    /// A constant that is the same in every request.
    fn fixed_constant(&self, name: &[u8]) -> Option<Value>;

    /// One that each request has its own value for.
    fn constant(&self, vm: &mut Vm, name: &[u8]) -> Option<Value>;

    /// Whether [`Self::constant`] may give one for a name.
    fn has_request_constant(&self, _name: &[u8]) -> bool {
        false
    }

    /// The settings of `php.ini`, in groups, each with the name of its extension.
    fn settings(&self) -> Vec<(&'static str, &'static [Setting])> {
        Vec::new()
    }

    /// The `#[Deprecated]` of one of its constants.
    fn constant_deprecation(&self, _name: &[u8]) -> Option<BuiltinAttribute> {
        None
    }

    /// Finds what `include` names, by way of any stream wrappers.
    fn resolve_include(&self, vm: &mut Vm, name: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(vm.cached_real_path(name))
    }

    /// Whether `include` takes every absolute path for that of a file, and may read it.
    fn includes_plainly(&self, _vm: &mut Vm) -> bool {
        true
    }

    /// Opens what `include` names, which has been resolved to `path` if that could be done.
    fn open_include(&self, _vm: &mut Vm, _name: &[u8], path: &[u8]) -> Result<Included> {
        Ok(Included::File(path.to_vec()))
    }

    /// Adds a line to the error log.
    fn log(&self, vm: &mut Vm, message: &[u8]) {
        vm.host.write_error(&[message, b"\n"].concat());
    }
}

/// Where the code for an `include` comes from.
pub enum Included {
    /// A plain file, which the VM reads only if it may have changed.
    File(Vec<u8>),
    /// What a stream gave, and the path that it goes by.
    Text { path: Vec<u8>, source: Vec<u8> },
    /// Nowhere, for a reason that has been reported.
    Nothing,
}

#[derive(Clone, Copy)]
pub enum LibraryFunction {
    Native(&'static Builtin),
    /// PHP source that declares it. Each such source is compiled when first needed.
    Prelude(&'static str),
}

pub type BuiltinCall = fn(&mut Vm, &mut Args) -> Result<Step>;

/// Gives an undefined value if it declines. See [`Leaf`].
pub type FramelessCall = fn(Leaf<'_>, &[Value]) -> Value;

/// A call with more arguments has a frame.
pub const MAX_FRAMELESS_ARGS: usize = 3;

/// The ways to call a function, of which one with bytecode has neither.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entries {
    pub call: Option<BuiltinCall>,
    pub frameless: Option<FramelessCall>,
}

/// A function or method written in Rust.
pub struct Builtin {
    pub name: &'static str,
    pub params: &'static [BuiltinParam],
    pub returns: BuiltinType,
    pub is_static: bool,
    /// What Reflection shows. It is for `call` to act on them.
    pub attributes: &'static [BuiltinAttribute],
    pub intrinsic: Option<Intrinsic>,
    /// The VM has checked the number of arguments, and made references of those passed by reference.
    /// A variadic's named arguments are in [`Vm::named_args`].
    pub call: BuiltinCall,
    /// The same for a function that takes a [`Leaf`], or no VM at all. Its arguments are only borrowed.
    pub frameless: Option<FramelessCall>,
}

pub struct BuiltinAttribute {
    pub name: &'static str,
    /// Each argument's name and text.
    pub args: &'static [(&'static str, &'static str)],
}

const SENSITIVE: BuiltinAttribute = BuiltinAttribute { name: "SensitiveParameter", args: &[] };

/// What stands for the default of an optional parameter that has none.
pub const UNKNOWN_DEFAULT: &str = "<default>";

pub struct BuiltinParam {
    pub name: &'static str,
    pub accepts: BuiltinType,
    /// As PHP source.
    pub default: Option<&'static str>,
    pub passing: Passing,
    pub is_variadic: bool,
    /// Whether a variadic parameter also collects named arguments, to pass them on to a callback.
    pub is_forwarded: bool,
    /// Whether an argument is converted to the type, which otherwise only Reflection shows.
    pub is_checked: bool,
    /// PHP's `#[SensitiveParameter]`.
    pub is_sensitive: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    ByValue,
    ByRef,
    /// By reference if the argument is a variable, and otherwise by value, as `extract` has it.
    PreferRef,
}

/// No mask and no class means that no type is declared.
#[derive(Clone, Copy, Debug)]
pub struct BuiltinType {
    pub mask: TypeMask,
    pub class: Option<&'static str>,
}

/// A class of the standard library.
pub struct BuiltinClass {
    pub name: &'static str,
    /// PHP source that declares it, with its constants, properties and any methods written in PHP.
    pub source: &'static str,
    /// Its further, public methods.
    pub methods: &'static [Builtin],
    pub behavior: &'static crate::class::Behavior,
}

impl BuiltinParam {
    /// Takes any number of values, of any type.
    pub const fn variadic(name: &'static str) -> Self {
        Self {
            name,
            accepts: BuiltinType::NONE,
            default: None,
            passing: Passing::ByValue,
            is_variadic: true,
            is_forwarded: false,
            is_checked: true,
            is_sensitive: false,
        }
    }

    /// The tags that it takes as they are, as a bit set.
    pub const fn exact_tags(&self) -> u32 {
        let BuiltinType { mask, class } = self.accepts;
        let is_untyped = TypeMask::NONE.contains(mask) && class.is_none() || mask.contains(TypeMask::MIXED);
        // References and callables are checked as they are read.
        let is_checked_later = mask.contains(TypeMask::CALLABLE) || !matches!(self.passing, Passing::ByValue);
        if is_untyped || !self.is_checked || is_checked_later {
            return u32::MAX;
        }
        let tags = Tags::of(mask).with(Tag::Uninit);
        // Reading an `f64` widens an integer.
        (if mask.contains(TypeMask::FLOAT) { tags.with(Tag::Int) } else { tags }).0 as u32
    }

    pub fn takes_as_it_is(&self, tag: Tag) -> bool {
        self.exact_tags() >> tag as u32 & 1 != 0
    }

    /// Whether a built-in that has no VM can change something through its argument.
    pub fn may_be_changed(&self) -> bool {
        self.passing != Passing::ByValue || self.accepts.class.is_some() || self.accepts.mask == TypeMask::OBJECT
    }
}

impl BuiltinType {
    pub const NONE: Self = Self { mask: TypeMask::NONE, class: None };

    fn declaration(self) -> Option<TypeDecl> {
        let classes = self.class.iter().map(|&class| vec![class.into()]).collect();
        Some(TypeDecl { mask: self.mask, classes }).filter(|decl| *decl != TypeDecl::default())
    }
}

impl BuiltinAttribute {
    pub(crate) fn declaration(&self) -> Attribute {
        let argument =
            |&(name, text): &(&str, &str)| (Some(name.into()), Initializer::Literal(Literal::Str(text.into())));
        Attribute {
            name: self.name.into(),
            args: self.args.iter().map(argument).collect(),
            file: "".into(),
            line: 0,
            strict_types: false,
            delayed_error: None,
        }
    }
}

impl Builtin {
    /// Whether all that it does is to call its first argument. See [`Vm::skip_forwarder`].
    pub(crate) fn is_forwarder(&self) -> bool {
        matches!(self.intrinsic, Some(Intrinsic::Forward | Intrinsic::ForwardArray))
    }

    /// The signature in the form that a function written in PHP has, without code.
    pub fn declaration(&self, kind: FunctionKind) -> Function {
        let param = |param: &BuiltinParam| Param {
            name: param.name.into(),
            type_decl: param.accepts.declaration(),
            by_ref: param.passing != Passing::ByValue,
            is_variadic: param.is_variadic,
            default: param
                .default
                .map(|text| ParamDefault { entry: 0, value: Initializer::Computed(Default::default(), text.into()) }),
            attributes: if param.is_sensitive { vec![SENSITIVE.declaration()] } else { Vec::new() },
            ..Param::default()
        };
        Function {
            name: self.name.into(),
            kind: kind.clone(),
            modifiers: Modifiers { is_static: self.is_static && kind == FunctionKind::Method, ..Modifiers::default() },
            is_prelude: true,
            params: self.params.iter().map(param).collect(),
            return_type: self.returns.declaration(),
            origin: Origin {
                attributes: self.attributes.iter().map(BuiltinAttribute::declaration).collect(),
                ..Origin::default()
            },
            ..Function::default()
        }
    }
}
