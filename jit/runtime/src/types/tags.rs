//! Sets of tags, which decide most type checks with one shift.

use howdah_bytecode::TypeMask;

use crate::Tag;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tags(pub u16);

impl Tags {
    /// The tags of which a mask has every value.
    pub const fn of(mask: TypeMask) -> Self {
        const TYPES: [(TypeMask, Tag); 8] = [
            (TypeMask::NULL, Tag::Null),
            (TypeMask::BOOL, Tag::Bool),
            (TypeMask::INT, Tag::Int),
            (TypeMask::FLOAT, Tag::Float),
            (TypeMask::STRING, Tag::Str),
            (TypeMask::ARRAY, Tag::Array),
            (TypeMask::OBJECT, Tag::Object),
            (TypeMask::RESOURCE, Tag::Resource),
        ];
        let (mut tags, mut index) = (Self(0), 0);
        while index < TYPES.len() {
            if mask.contains(TYPES[index].0) {
                tags = tags.with(TYPES[index].1);
            }
            index += 1;
        }
        tags
    }

    pub const fn with(self, tag: Tag) -> Self {
        Self(self.0 | 1 << tag as u16)
    }

    #[inline(always)]
    pub const fn contains(self, tag: Tag) -> bool {
        self.0 as u32 >> tag as u32 & 1 != 0
    }
}
