//! The filter `dechunk`, which undoes HTTP's chunked transfer coding.

use super::converter::{Converted, Converter};

#[derive(Clone, Copy, Default)]
pub enum Dechunker {
    #[default]
    BeforeSize,
    InSize(usize),
    /// In what follows a size on its line.
    AfterSize(usize),
    /// With so many bytes to go.
    InBody(usize),
    AfterBody,
    InTrailer,
    /// The data is not chunked after all, and passes as it is.
    Broken,
}

impl Converter for Dechunker {
    fn convert(&mut self, input: &[u8], output: &mut Vec<u8>) -> Converted {
        for &byte in input {
            let digit = char::from(byte).to_digit(16).map(|digit| digit as usize);
            *self = match (*self, digit, byte) {
                (Self::BeforeSize, Some(digit), _) => Self::InSize(digit),
                (Self::InSize(size), Some(digit), _) => Self::InSize(size.saturating_mul(16).saturating_add(digit)),
                (Self::InSize(0) | Self::AfterSize(0), _, b'\n') | (Self::InTrailer, ..) => Self::InTrailer,
                (Self::InSize(size) | Self::AfterSize(size), _, b'\n') => Self::InBody(size),
                (Self::InSize(size) | Self::AfterSize(size), ..) => Self::AfterSize(size),
                (Self::InBody(left), ..) => {
                    output.push(byte);
                    if left == 1 { Self::AfterBody } else { Self::InBody(left - 1) }
                }
                (Self::AfterBody, _, b'\r') => Self::AfterBody,
                (Self::AfterBody, _, b'\n') => Self::BeforeSize,
                (Self::BeforeSize | Self::AfterBody | Self::Broken, ..) => {
                    output.push(byte);
                    Self::Broken
                }
            };
        }
        Ok(())
    }
}
