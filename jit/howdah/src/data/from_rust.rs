//! Serializing a Rust value as [`Data`].

use serde::ser::{self, Serialize, Serializer};

use super::{Data, MAX_DEPTH, Mismatch, too_deep};

type Result<T = Data> = std::result::Result<T, Mismatch>;

impl ser::Error for Mismatch {
    fn custom<T: std::fmt::Display>(message: T) -> Self {
        Self(message.to_string())
    }
}

impl Data {
    pub fn of(value: &impl Serialize) -> Result {
        value.serialize(Depth(0))
    }

    fn text(text: &str) -> Self {
        Self::Bytes(text.into())
    }

    /// An enum's contents go under the name of their variant.
    fn tagged(self, variant: Option<&str>) -> Self {
        match variant {
            Some(name) => Self::Map(vec![(Self::text(name), self)]),
            None => self,
        }
    }
}

/// The serializer, for a value that is inside this many others.
#[derive(Clone, Copy)]
struct Depth(usize);

/// A sequence or a map that is being filled.
struct Compound<T> {
    members: Vec<T>,
    depth: Depth,
    variant: Option<&'static str>,
}

type List = Compound<Data>;
type Map = Compound<(Data, Data)>;

impl Depth {
    fn deeper(self) -> Result<Self> {
        if self.0 < MAX_DEPTH { Ok(Self(self.0 + 1)) } else { Err(too_deep()) }
    }

    fn open<T>(self, variant: Option<&'static str>) -> Result<Compound<T>> {
        Ok(Compound { members: Vec::new(), depth: self.deeper()?, variant })
    }
}

macro_rules! integers {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(self, int: $type) -> Result {
            i64::try_from(int).map(Data::Int).map_err(|_| Mismatch(format!("{int} is too large for PHP's integers")))
        }
    )*};
}

impl Serializer for Depth {
    type Ok = Data;
    type Error = Mismatch;
    type SerializeSeq = List;
    type SerializeTuple = List;
    type SerializeTupleStruct = List;
    type SerializeTupleVariant = List;
    type SerializeMap = Map;
    type SerializeStruct = Map;
    type SerializeStructVariant = Map;

    integers! {
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64, serialize_i128: i128,
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64, serialize_u128: u128
    }

    fn serialize_bool(self, bool: bool) -> Result {
        Ok(Data::Bool(bool))
    }

    fn serialize_f32(self, float: f32) -> Result {
        Ok(Data::Float(float.into()))
    }

    fn serialize_f64(self, float: f64) -> Result {
        Ok(Data::Float(float))
    }

    fn serialize_char(self, char: char) -> Result {
        Ok(Data::text(char.encode_utf8(&mut [0; 4])))
    }

    fn serialize_str(self, text: &str) -> Result {
        Ok(Data::text(text))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result {
        Ok(Data::Bytes(bytes.to_vec()))
    }

    fn serialize_none(self) -> Result {
        Ok(Data::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result {
        Ok(Data::Null)
    }

    fn serialize_unit_struct(self, _: &str) -> Result {
        Ok(Data::Null)
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Result {
        Ok(Data::text(variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Result {
        Ok(value.serialize(self.deeper()?)?.tagged(Some(variant)))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<List> {
        self.open(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<List> {
        self.open(None)
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<List> {
        self.open(None)
    }

    fn serialize_tuple_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<List> {
        self.open(Some(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Map> {
        self.open(None)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Map> {
        self.open(None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &'static str, _: usize) -> Result<Map> {
        self.open(Some(variant))
    }
}

/// Serde has a trait for each kind of compound, which differ here only in name.
macro_rules! compounds {
    ($($trait:ident for $compound:ty, $method:ident($($name:ident)?) => $wrap:path;)*) => {$(
        impl ser::$trait for $compound {
            type Ok = Data;
            type Error = Mismatch;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<()> {
                let member = value.serialize(self.depth)?;
                $(let member = (Data::text($name), member);)?
                self.members.push(member);
                Ok(())
            }

            fn end(self) -> Result {
                Ok($wrap(self.members).tagged(self.variant))
            }
        }
    )*};
}

compounds! {
    SerializeSeq for List, serialize_element() => Data::List;
    SerializeTuple for List, serialize_element() => Data::List;
    SerializeTupleStruct for List, serialize_field() => Data::List;
    SerializeTupleVariant for List, serialize_field() => Data::List;
    SerializeStruct for Map, serialize_field(name) => Data::Map;
    SerializeStructVariant for Map, serialize_field(name) => Data::Map;
}

impl ser::SerializeMap for Map {
    type Ok = Data;
    type Error = Mismatch;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        match key.serialize(self.depth)? {
            key @ (Data::Int(_) | Data::Bytes(_)) => self.members.push((key, Data::Null)),
            _ => return Err(Mismatch("an array's key must be an integer or a string".to_owned())),
        }
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let (_, place) = self.members.last_mut().ok_or_else(|| Mismatch("a value has no key".to_owned()))?;
        value.serialize(self.depth).map(|value| *place = value)
    }

    fn end(self) -> Result {
        Ok(Data::Map(self.members))
    }
}
