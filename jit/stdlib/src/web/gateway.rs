//! What PHP does only behind a web server: `.user.ini`, the server's own settings, and `fastcgi_finish_request`.

use howdah_runtime::ini::Authority;
use rustc_hash::FxHashMap;

use super::Request;
use crate::common::*;
use crate::file::ini::{INI_SCANNER_NORMAL, Item, read_items};

pub const SETTINGS: &[Setting] = &[
    Setting::new("user_ini.filename", ".user.ini").system().in_extension("Core"),
    Setting::new("user_ini.cache_ttl", "300").system().in_extension("Core"),
];

/// The settings of so many folders are remembered, before all are forgotten.
const MAX_FOLDERS: usize = 4096;

/// Names and values, in the order that they take effect.
type Assignments = Vec<(Vec<u8>, Vec<u8>)>;

/// What the files said for each document root and folder, and until when that is taken to hold.
#[derive(Default)]
struct UserSettings(FxHashMap<[Vec<u8>; 2], (u64, Rc<Assignments>)>);

/// Changes the settings for one request, as the web server and then the script's folders ask.
pub fn configure(vm: &mut Vm, request: &Request, script: &[u8]) -> Result<()> {
    for (variable, authority) in [("PHP_VALUE", Authority::Server), ("PHP_ADMIN_VALUE", Authority::Administrator)] {
        if let Some(text) = request.variable(variable.as_bytes()) {
            for (name, value) in parse(vm, text, variable.as_bytes())? {
                vm.override_ini(&name, &value, authority)?;
            }
        }
    }
    let root = request.variable(b"DOCUMENT_ROOT").unwrap_or_default();
    let folder = &script[..memchr::memrchr(b'/', script).unwrap_or(0)];
    for (name, value) in &*user_settings(vm, root.strip_suffix(b"/").unwrap_or(root), folder)? {
        vm.override_ini(name, value, Authority::Folder)?;
    }
    Ok(())
}

/// A syntax error goes to the log, and ends the text.
fn parse(vm: &mut Vm, text: &[u8], origin: &[u8]) -> Result<Assignments> {
    let mut assignments = Assignments::new();
    let error = read_items(vm, text, origin, INI_SCANNER_NORMAL, |_, item| {
        if let Item::Entry { name, offset: None, value } = item {
            assignments.push((name.to_vec(), value.into_str().unwrap_or_default().to_vec()));
        }
    })?;
    if let Some(error) = error {
        crate::engine::log::log(vm, format!("PHP:  {}", error.trim_end()).as_bytes());
    }
    Ok(assignments)
}

fn user_settings(vm: &mut Vm, root: &[u8], folder: &[u8]) -> Result<Rc<Assignments>> {
    let (key, now) = ([root.to_vec(), folder.to_vec()], vm.host.monotonic_nanos());
    if let Some((until, known)) = vm.program.extension::<UserSettings>().0.get(&key)
        && now < *until
    {
        return Ok(known.clone());
    }
    let assignments = Rc::new(read_user_files(vm, root, folder)?);
    let lifetime = (vm.ini.int("user_ini.cache_ttl").max(0) as u64).saturating_mul(1_000_000_000);
    let UserSettings(known) = vm.program.extension();
    if known.len() >= MAX_FOLDERS {
        known.clear();
    }
    known.insert(key, (now.saturating_add(lifetime), assignments.clone()));
    Ok(assignments)
}

/// Reads the file in each folder from the root down to the script's. Outside the root, only the script's own counts.
fn read_user_files(vm: &mut Vm, root: &[u8], folder: &[u8]) -> Result<Assignments> {
    let mut assignments = Assignments::new();
    let Some(name) = vm.ini.text("user_ini.filename").map(<[u8]>::to_vec) else { return Ok(assignments) };
    let is_under_root = !root.is_empty() && folder.strip_prefix(root).is_some_and(|rest| rest.starts_with(b"/"));
    let first_end = if is_under_root { root.len() } else { folder.len() };
    for end in (first_end..=folder.len()).filter(|&end| matches!(folder.get(end), None | Some(b'/'))) {
        let path = [&folder[..end], b"/", &name].concat();
        let Ok(text) = vm.host.read_file(&path) else { continue };
        if text.contains(&0) {
            let complaint = format!("PHP:  {} is left out, as it has null bytes. Save it as UTF-8.", lossy(&path));
            crate::engine::log::log(vm, complaint.as_bytes());
            continue;
        }
        assignments.extend(parse(vm, &text, &path)?);
    }
    Ok(assignments)
}

/// The client gets all of its response, and the script runs on.
#[builtin]
fn fastcgi_finish_request(vm: &mut Vm) -> Result<bool> {
    vm.end_output()?;
    vm.send_head()?;
    Ok(vm.gateway().is_some_and(|gateway| gateway.finish()))
}
