//! Compiles the PCRE2 that `pcre2-sys` bundles, where that package doesn't.
//!
//! It can't build for wasm32-unknown-unknown, which has no C library. Natively it prefers the system's PCRE2,
//! unless `PCRE2_SYS_STATIC` is set. Only this workspace sets that, so an embedder would get whichever version the
//! system has. The one compiled here comes first for the linker.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The parts that compiling and matching need.
const PARTS: &str = "auto_possess chartables chkdint compile compile_class context error extuni find_bracket \
    jit_compile match match_data newline ord2utf pattern_info script_run string_utils study tables ucd valid_utf xclass";
const C_HEADERS: [&str; 5] = ["ctype.h", "inttypes.h", "stdio.h", "stdlib.h", "string.h"];

/// A package that needs only `pcre2-sys`, so that asking Cargo where that is downloads nothing else.
const PROBE: &str = r#"
package = { name = "probe", edition = "2024" }
lib = { path = "lib.rs" }
dependencies = { pcre2-sys = "=0.2.10" }
workspace = {}
"#;

fn folder_of_pcre2_sys(out: &Path) -> Result<PathBuf> {
    let manifest = out.join("Cargo.toml");
    fs::write(&manifest, PROBE)?;
    let ask = |options: &[&str]| -> Result<_> {
        let mut cargo = Command::new(env::var("CARGO")?);
        cargo.args(["metadata", "--format-version=1", "--filter-platform", &env::var("HOST")?]);
        Ok(cargo.args(options).arg("--manifest-path").arg(&manifest).output()?)
    };
    // A build for a browser may not have downloaded it yet.
    let mut listed = ask(&["--offline"])?;
    if !listed.status.success() {
        listed = ask(&[])?;
    }
    let metadata: serde_json::Value = serde_json::from_slice(&listed.stdout)
        .map_err(|_| format!("cargo metadata failed: {}", String::from_utf8_lossy(&listed.stderr)))?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "pcre2-sys");
    let manifest = package.and_then(|package| package["manifest_path"].as_str()).ok_or("pcre2-sys is not in use")?;
    Ok(PathBuf::from(manifest).with_file_name(""))
}

fn build_of(package: &Path) -> cc::Build {
    let upstream = package.join("upstream");
    let mut build = cc::Build::new();
    for flag in ["HAVE_CONFIG_H", "HAVE_MEMMOVE", "PCRE2_STATIC", "SUPPORT_PCRE2_8", "SUPPORT_UNICODE"] {
        build.define(flag, "1");
    }
    build.define("PCRE2_CODE_UNIT_WIDTH", "8").include(upstream.join("include")).warnings(false);
    build.files(PARTS.split_whitespace().map(|part| upstream.join(format!("src/pcre2_{part}.c"))));
    build
}

/// With clang, and without PCRE2's JIT.
fn build_for_browser(out: &Path) -> Result<()> {
    let package = folder_of_pcre2_sys(out)?;
    let declarations = fs::read_to_string(package.join("src/bindings.rs"))?;
    fs::write(out.join("bindings.rs"), declarations.replace("::libc::", "::core::ffi::"))?;
    C_HEADERS.iter().try_for_each(|header| fs::copy("libc.h", out.join(header)).map(drop))?;

    let mut build = build_of(&package);
    if Command::new(build.get_compiler().path()).arg("--version").output().is_err() {
        // A file that is missing has cargo ask again, in case clang has come.
        println!("cargo::rerun-if-changed={}", out.join("clang").display());
        println!("cargo::warning=clang is not installed, so the preg functions will be missing in the browser");
        return Ok(());
    }
    build.include(out).try_compile("pcre2")?;
    println!("cargo::rustc-cfg=is_built");
    Ok(())
}

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=libc.h");
    println!("cargo::rerun-if-env-changed=PCRE2_SYS_STATIC");
    println!("cargo::rustc-check-cfg=cfg(is_built)");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    if env::var("CARGO_CFG_TARGET_FAMILY")? == "wasm" {
        return build_for_browser(&out);
    }
    if env::var("PCRE2_SYS_STATIC").as_deref() != Ok("1") {
        build_of(&folder_of_pcre2_sys(&out)?).define("SUPPORT_JIT", "1").try_compile("howdah_pcre2")?;
    }
    println!("cargo::rustc-cfg=is_built");
    Ok(())
}
