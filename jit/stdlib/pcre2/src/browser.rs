//! The declarations of `pcre2-sys`, and the little of a C library that PCRE2 needs.

use std::alloc::{Layout, alloc, dealloc};
use std::ffi::c_int;
use std::ptr::null_mut;

pub use bindings::*;

#[allow(non_camel_case_types, non_snake_case, non_upper_case_globals, clippy::all, reason = "bindgen wrote it")]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

/// `free` isn't told a block's size, so each starts with it. This much keeps what follows aligned for anything.
const HEADER: usize = 16;

#[unsafe(no_mangle)]
extern "C" fn howdah_malloc(size: usize) -> *mut u8 {
    let Ok(layout) = Layout::from_size_align(size.saturating_add(HEADER), HEADER) else { return null_mut() };
    // SAFETY: the layout isn't empty, and the header has room for it.
    unsafe {
        let block = alloc(layout);
        if block.is_null() {
            return block;
        }
        block.cast::<Layout>().write(layout);
        block.add(HEADER)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn howdah_free(block: *mut u8) {
    if !block.is_null() {
        // SAFETY: PCRE2 frees only what `howdah_malloc` gave it.
        unsafe { dealloc(block.sub(HEADER), block.sub(HEADER).cast::<Layout>().read()) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn howdah_memchr(bytes: *mut u8, byte: c_int, length: usize) -> *mut u8 {
    // SAFETY: PCRE2 passes a part of its subject.
    let found = (0..length).find(|&index| unsafe { bytes.add(index).read() } == byte as u8);
    found.map_or(null_mut(), |index| bytes.wrapping_add(index))
}
