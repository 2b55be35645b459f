//! Finding the scripts under `tests/php`.

use std::path::{Path, PathBuf};

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/php").canonicalize().unwrap()
}

/// Those in a folder, at any depth. One whose name starts with `_` is only for others to include.
pub fn under(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let is_script = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "php") && !path.file_name().unwrap().to_string_lossy().starts_with('_')
    };
    let nested = paths.iter().filter(|path| path.is_dir()).flat_map(|folder| under(folder));
    nested.chain(paths.iter().filter(|path| is_script(path)).cloned()).collect()
}
