//! PHP values: a payload and a tag, in 16 bytes.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use super::release::release;
use super::{Addr, Array, Cell, Object, Ref, Resource, Str, count_of};
use crate::{ClassId, FuncId};

/// What a payload means. The counted tags come last, so one comparison finds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(u32)]
pub enum Tag {
    /// An undefined variable, an uninitialized property, or a hole in an array.
    Uninit,
    Null,
    Bool,
    Int,
    Float,
    /// The callee of a call being set up, or a closure's function.
    Func,
    /// The called class of a static call.
    Class,
    /// The address of another cell: a member chain's base, or a symbol table's link to a local.
    Indirect,
    Str,
    Array,
    Object,
    Resource,
    Ref,
}

impl Tag {
    pub const ALL: [Self; 13] = {
        use Tag::*;
        [Uninit, Null, Bool, Int, Float, Func, Class, Indirect, Str, Array, Object, Resource, Ref]
    };
    pub const FIRST_COUNTED: Self = Self::Str;

    #[inline(always)]
    pub const fn is_counted(self) -> bool {
        self as u32 >= Self::FIRST_COUNTED as u32
    }
}

/// An owned value. It is a pair of scalars rather than an enum, so that it travels in registers.
#[repr(C)]
pub struct Value {
    pub(super) payload: u64,
    pub(super) tag: Tag,
    not_send: PhantomData<*const ()>,
}

/// A borrowed [`Value`], to match on. Whatever PHP can't see as a value is `Null`.
#[derive(Clone, Copy)]
pub enum View<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(&'a Str),
    Array(&'a Array),
    Object(&'a Object),
    Resource(&'a Resource),
    /// Only variables, elements and properties hold these. [`Value::read`] looks through them.
    Ref(&'a Ref),
}

macro_rules! handle_accessors {
    ($($type:ident: $borrow:ident, $take:ident;)*) => {$(
        #[inline(always)]
        pub fn $borrow(&self) -> Option<&$type> {
            (self.tag == Tag::$type).then(|| self.handle())
        }

        /// Gives the value back if it has another type.
        #[inline(always)]
        pub fn $take(self) -> Result<$type, Self> {
            if self.tag == Tag::$type { Ok($type::adopt(self.into_parts().1 as Addr)) } else { Err(self) }
        }
    )*};
}

impl Value {
    pub const UNINIT: Self = Self::from_parts(Tag::Uninit, 0);
    /// Undefined too, but in a typed property's slot it says that `unset` made it so.
    pub(crate) const UNSET: Self = Self::from_parts(Tag::Uninit, u64::from_le_bytes(*b"(unset)\0"));
    pub const NULL: Self = Self::from_parts(Tag::Null, 0);
    pub const FALSE: Self = Self::from_parts(Tag::Bool, 0);
    pub const TRUE: Self = Self::from_parts(Tag::Bool, 1);

    #[inline(always)]
    pub(super) const fn from_parts(tag: Tag, payload: u64) -> Self {
        Self { payload, tag, not_send: PhantomData }
    }

    /// Takes over a value, and its count, from compiled code.
    ///
    /// # Safety
    /// The parts must be those of a live value in the entered heap.
    #[inline(always)]
    pub unsafe fn from_raw(tag: u32, payload: u64) -> Self {
        // SAFETY: the caller promises a valid tag.
        Self::from_parts(unsafe { std::mem::transmute::<u32, Tag>(tag) }, payload)
    }

    /// Gives up the value without releasing its count.
    #[inline(always)]
    pub fn into_parts(self) -> (Tag, u64) {
        let value = ManuallyDrop::new(self);
        (value.tag, value.payload)
    }

    #[inline(always)]
    pub fn tag(&self) -> Tag {
        self.tag
    }

    #[inline(always)]
    pub fn payload(&self) -> u64 {
        self.payload
    }

    /// The payload as a handle of the type that the caller has found in the tag.
    #[inline(always)]
    fn handle<T>(&self) -> &T {
        // SAFETY: handles are transparent addresses, which are the low half of a little-endian payload.
        unsafe { &*std::ptr::from_ref(&self.payload).cast() }
    }

    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        match self.tag {
            Tag::Uninit | Tag::Null | Tag::Func | Tag::Class | Tag::Indirect => View::Null,
            Tag::Bool => View::Bool(self.payload != 0),
            Tag::Int => View::Int(self.payload as i64),
            Tag::Float => View::Float(f64::from_bits(self.payload)),
            Tag::Str => View::Str(self.handle()),
            Tag::Array => View::Array(self.handle()),
            Tag::Object => View::Object(self.handle()),
            Tag::Resource => View::Resource(self.handle()),
            Tag::Ref => View::Ref(self.handle()),
        }
    }

    handle_accessors! {
        Str: as_str, into_str;
        Array: as_array, into_array;
        Object: as_object, into_object;
        Resource: as_resource, into_resource;
        Ref: as_reference, into_reference;
    }

    #[inline(always)]
    pub fn as_array_mut(&mut self) -> Option<&mut Array> {
        // SAFETY: as in `handle`.
        (self.tag == Tag::Array).then(|| unsafe { &mut *std::ptr::from_mut(&mut self.payload).cast() })
    }

    #[inline(always)]
    pub fn as_str_mut(&mut self) -> Option<&mut Str> {
        // SAFETY: as in `handle`.
        (self.tag == Tag::Str).then(|| unsafe { &mut *std::ptr::from_mut(&mut self.payload).cast() })
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        (self.tag == Tag::Bool).then_some(self.payload != 0)
    }

    #[inline(always)]
    pub fn as_int(&self) -> Option<i64> {
        (self.tag == Tag::Int).then_some(self.payload as i64)
    }

    #[inline(always)]
    pub fn as_float(&self) -> Option<f64> {
        (self.tag == Tag::Float).then_some(f64::from_bits(self.payload))
    }

    #[inline(always)]
    pub fn as_func(&self) -> Option<FuncId> {
        (self.tag == Tag::Func).then_some(FuncId(self.payload as u32))
    }

    #[inline(always)]
    pub fn as_class(&self) -> Option<ClassId> {
        (self.tag == Tag::Class).then_some(ClassId(self.payload as u32))
    }

    #[inline(always)]
    pub fn as_indirect(&self) -> Option<Cell> {
        (self.tag == Tag::Indirect).then_some(Cell(self.payload as Addr))
    }

    #[inline(always)]
    pub fn is_uninit(&self) -> bool {
        self.tag == Tag::Uninit
    }

    /// Whether this is null or undefined. A reference to null is neither.
    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.tag <= Tag::Null
    }

    /// A copy of the value, looking through a reference.
    #[inline(always)]
    pub fn read(&self) -> Self {
        match self.as_reference() {
            Some(reference) => reference.get(),
            None => self.clone(),
        }
    }

    /// The value, looking through a reference.
    #[inline(always)]
    pub fn into_read(self) -> Self {
        if self.tag == Tag::Ref { self.read() } else { self }
    }

    /// A copy for another array or object. A reference that nothing else shares is no reference to PHP.
    #[inline(always)]
    pub fn copy_element(&self) -> Self {
        match self.as_reference() {
            Some(reference) if reference.count() == 1 => reference.get(),
            _ => self.clone(),
        }
    }

    /// Drops the value, and says whether that has freed anything.
    #[inline(always)]
    pub(crate) fn release(self) -> bool {
        self.tag.is_counted() && count_of(self.payload as Addr).get() == 1
    }

    #[inline(always)]
    pub fn or_null(self) -> Self {
        if self.is_uninit() { Self::NULL } else { self }
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        if self.tag.is_counted() {
            count_of(self.payload as Addr).update(|count| count + 1);
        }
        Self::from_parts(self.tag, self.payload)
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if self.tag.is_counted() {
            release(self.tag, self.payload as Addr);
        }
    }
}

impl Default for Value {
    fn default() -> Self {
        Self::NULL
    }
}

macro_rules! conversions {
    ($($type:ty => |$it:pat_param| $value:expr;)*) => {$(
        impl From<$type> for Value {
            #[inline(always)]
            fn from($it: $type) -> Self {
                $value
            }
        }
    )*};
}

conversions! {
    () => |()| Self::NULL;
    bool => |it| Self::from_parts(Tag::Bool, it.into());
    i64 => |it| Self::from_parts(Tag::Int, it as u64);
    i32 => |it| i64::from(it).into();
    u32 => |it| i64::from(it).into();
    usize => |it| (it as i64).into();
    f64 => |it| Self::from_parts(Tag::Float, it.to_bits());
    FuncId => |it| Self::from_parts(Tag::Func, it.0.into());
    ClassId => |it| Self::from_parts(Tag::Class, it.0.into());
    Cell => |it| Self::from_parts(Tag::Indirect, it.0.into());
    &[u8] => |it| Str::from(it).into();
    &str => |it| Str::from(it).into();
    Vec<u8> => |it| Str::from(it).into();
    String => |it| Str::from(it).into();
    &howdah_bytecode::Bytes => |it| Str::from(it).into();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    #[inline(always)]
    fn from(option: Option<T>) -> Self {
        option.map_or(Self::NULL, Into::into)
    }
}

impl From<&howdah_bytecode::Literal> for Value {
    fn from(literal: &howdah_bytecode::Literal) -> Self {
        use howdah_bytecode::Literal;
        match literal {
            Literal::Null => Self::NULL,
            Literal::Bool(bool) => (*bool).into(),
            Literal::Int(int) => (*int).into(),
            Literal::Float(float) => (*float).into(),
            Literal::Str(bytes) => bytes.into(),
            Literal::Array(entries) => entries
                .iter()
                .map(|(key, value)| (super::KeyBuf::from(key), Self::from(value)))
                .collect::<Array>()
                .into(),
        }
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.view() {
            View::Null => write!(f, "{:?}", self.tag),
            View::Bool(bool) => write!(f, "{bool}"),
            View::Int(int) => write!(f, "{int}"),
            View::Float(float) => write!(f, "{float:?}"),
            View::Str(string) => write!(f, "{string:?}"),
            View::Array(array) => write!(f, "array({})", array.len()),
            View::Object(object) => write!(f, "object#{}", object.id()),
            View::Resource(resource) => write!(f, "resource#{}", resource.id()),
            View::Ref(reference) => write!(f, "&{:?}", reference.get()),
        }
    }
}
