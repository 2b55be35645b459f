//! Compiles PCRE2 with clang, without its JIT.
//!
//! `pcre2-sys` can't build for wasm32-unknown-unknown, which has no C library. This takes the sources
//! and the declarations from that package, so that both hosts run the same version.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

/// The parts that compiling and matching need.
const PARTS: &str = "auto_possess chartables chkdint compile compile_class context error extuni find_bracket \
    jit_compile match match_data newline ord2utf pattern_info script_run string_utils study tables ucd valid_utf xclass";
const C_HEADERS: [&str; 5] = ["ctype.h", "inttypes.h", "stdio.h", "stdlib.h", "string.h"];

fn folder_of_pcre2_sys() -> Result<PathBuf, Box<dyn Error>> {
    let mut cargo = Command::new(env::var("CARGO")?);
    let listed = cargo.args(["metadata", "--format-version=1", "--filter-platform", &env::var("HOST")?]).output()?;
    let metadata: serde_json::Value = serde_json::from_slice(&listed.stdout)
        .map_err(|_| format!("cargo metadata failed: {}", String::from_utf8_lossy(&listed.stderr)))?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "pcre2-sys");
    let manifest = package.and_then(|package| package["manifest_path"].as_str()).ok_or("pcre2-sys is not in use")?;
    Ok(PathBuf::from(manifest).with_file_name(""))
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=libc.h");
    println!("cargo::rustc-check-cfg=cfg(is_built)");
    if env::var("CARGO_CFG_TARGET_FAMILY")? != "wasm" {
        return Ok(());
    }
    let (package, out) = (folder_of_pcre2_sys()?, PathBuf::from(env::var("OUT_DIR")?));
    let declarations = fs::read_to_string(package.join("src/bindings.rs"))?;
    fs::write(out.join("bindings.rs"), declarations.replace("::libc::", "::core::ffi::"))?;
    C_HEADERS.iter().try_for_each(|header| fs::copy("libc.h", out.join(header)).map(drop))?;

    let (mut build, upstream) = (cc::Build::new(), package.join("upstream"));
    if Command::new(build.get_compiler().path()).arg("--version").output().is_err() {
        // A file that is missing has cargo ask again, in case clang has come.
        println!("cargo::rerun-if-changed={}", out.join("clang").display());
        println!("cargo::warning=clang is not installed, so the preg functions will be missing in the browser");
        return Ok(());
    }
    for flag in ["HAVE_CONFIG_H", "HAVE_MEMMOVE", "PCRE2_STATIC", "SUPPORT_PCRE2_8", "SUPPORT_UNICODE"] {
        build.define(flag, "1");
    }
    build.define("PCRE2_CODE_UNIT_WIDTH", "8").include(&out).include(upstream.join("include")).warnings(false);
    build.files(PARTS.split_whitespace().map(|part| upstream.join(format!("src/pcre2_{part}.c"))));
    build.try_compile("pcre2")?;
    println!("cargo::rustc-cfg=is_built");
    Ok(())
}
