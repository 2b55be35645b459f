//! When a server looks whether a file has changed since it was compiled. The names are those of PHP's opcache.

use crate::common::*;

const EXTENSION: &str = "Zend OPcache";

pub const SETTINGS: &[Setting] = &[
    // Code is kept either way. Without this, files are looked at in every request, whatever the others say.
    Setting::new("opcache.enable", "1").in_extension(EXTENSION),
    Setting::new("opcache.validate_timestamps", "1").in_extension(EXTENSION),
    // PHP's default is 2. With 0, an edit shows in the next request.
    Setting::new("opcache.revalidate_freq", "0").in_extension(EXTENSION),
];

/// Whether code is kept from one request to the next. As in PHP, it isn't for a script that the command runs.
fn is_caching(vm: &Vm) -> bool {
    vm.is_serving() && vm.ini.flag("opcache.enable")
}

#[builtin]
fn opcache_invalidate(vm: &mut Vm, filename: Path, #[default(false)] _force: bool) -> bool {
    let Some(path) = vm.cached_real_path(&filename) else { return false };
    vm.forget_compiled(Some(&path));
    is_caching(vm)
}

#[builtin]
fn opcache_reset(vm: &mut Vm) -> bool {
    vm.forget_compiled(None);
    vm.forget_real_paths();
    is_caching(vm)
}

#[builtin]
fn opcache_is_script_cached(vm: &mut Vm, filename: Path) -> bool {
    is_caching(vm) && vm.cached_real_path(&filename).is_some_and(|path| vm.is_compiled(&path))
}
