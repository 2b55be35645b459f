//! `iconv`, on the encodings that `mbstring` has.

mod conversion;
pub mod filter;
pub mod functions;
pub mod mime;
