//! Ways for a built-in to work through a long input that let a limit end the script meanwhile.

use crate::common::*;

/// A multiple of three, for base 64.
const PIECE: usize = 3 << 10;

/// Converts text a piece at a time. No piece ends between an `escape` and the byte that it escapes.
#[inline]
pub fn convert(vm: &mut Vm, mut text: &[u8], escape: Option<u8>, change: impl Fn(&[u8]) -> Vec<u8>) -> Result<Vec<u8>> {
    if text.len() <= PIECE {
        return vm.pace_bytes(text.len()).map(|()| change(text));
    }
    let mut out = Vec::new();
    while !text.is_empty() {
        let escapes = text[..PIECE.min(text.len())].iter().rev().take_while(|&&byte| Some(byte) == escape).count();
        let (piece, rest) = text.split_at((PIECE + escapes % 2).min(text.len()));
        out.extend(change(piece));
        vm.pace(piece.len())?;
        vm.pace_output(&out)?;
        text = rest;
    }
    Ok(out)
}

/// Collects small things outside the heap. Each counts as a byte towards `memory_limit`.
#[inline]
pub fn collect<T>(vm: &mut Vm, mut items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let mut all = Vec::new();
    loop {
        let before = all.len();
        all.extend(items.by_ref().take(PIECE));
        vm.pace(all.len() - before)?;
        if all.len() - before < PIECE {
            return Ok(all);
        }
        vm.reserve(all.len(), 1)?;
    }
}

/// Collects values as a list.
#[inline]
pub fn list(vm: &mut Vm, values: impl ExactSizeIterator<Item = Value>) -> Result<Array> {
    vm.reserve(values.len(), size_of::<Value>())?;
    let mut list = Array::with_capacity(values.len());
    for value in values {
        vm.pace_value(&value)?;
        list.push(value);
    }
    Ok(list)
}
