//! Builds the explorer into the command, if Trunk has left it in `dist/`.

use std::io;
use std::path::{Path, PathBuf};

fn list(folder: &Path, prefix: &str, rows: &mut Vec<String>) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().display());
        match path.is_dir() {
            _ if name.starts_with('.') => {}
            true => list(&path, &format!("{name}/"), rows)?,
            false => rows.push(format!("({name:?}, include_bytes!({path:?})),\n")),
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    let folder = |variable| PathBuf::from(std::env::var_os(variable).expect("cargo sets it"));
    let dist = folder("CARGO_MANIFEST_DIR").join("../../dist");
    // Cargo would rebuild the command every time if it had to watch a folder that doesn't exist.
    let _ = std::fs::create_dir(&dist);
    println!("cargo::rerun-if-changed={}", dist.display());

    let mut rows = Vec::new();
    if dist.join("index.html").is_file() {
        list(&dist, "", &mut rows)?;
    }
    rows.sort();
    std::fs::write(folder("OUT_DIR").join("explorer.rs"), format!("&[{}]", rows.concat()))
}
