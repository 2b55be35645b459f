//! Reading the host's ini files and options, before any script runs.

use howdah_runtime::ini::{Assignment, Configuration};

use crate::common::*;
use crate::engine::environment::extension_loaded;
use crate::file::ini::{Item, read_items};

/// Text in the syntax of `php.ini`.
pub struct IniSource {
    pub origin: IniOrigin,
    pub text: Vec<u8>,
}

pub enum IniOrigin {
    /// The main file, with its path.
    File(Vec<u8>),
    /// One of the files in a directory, with its path.
    Scanned(Vec<u8>),
    Option,
}

/// Reads the sources in order, and keeps what they say. Gives the last value of each setting that they name, in the
/// order in which to [configure](Vm::configure) them. A syntax error is reported, and ends its source.
pub fn read_configuration(vm: &mut Vm, sources: &[IniSource]) -> Vec<(&'static str, Vec<u8>)> {
    for source in sources {
        vm.while_starting(|vm| read_source(vm, source));
    }
    let configuration = vm.ini.configuration.clone();
    let last_value = |name: &str| {
        let mut assignments = configuration.assignments.iter().rev();
        assignments.find(|it| it.name == name.as_bytes() && it.offset.is_none()).map(|it| it.value.clone())
    };
    let names = vm.ini.entries().map(|entry| entry.setting.name);
    let mut values: Vec<_> = names.filter_map(|name| Some((name, last_value(name)?))).collect();
    // Whether a warning about a setting is shown depends on the settings for errors.
    values.sort_by_key(|(name, _)| !super::errors::SETTINGS.iter().any(|setting| setting.name == *name));
    values
}

fn configuration(vm: &mut Vm) -> &mut Configuration {
    Rc::get_mut(&mut vm.ini.configuration).expect("nothing else holds the configuration while it is read")
}

fn read_source(vm: &mut Vm, source: &IniSource) -> Result<()> {
    let name = match &source.origin {
        IniOrigin::File(path) => {
            let assignment = Assignment { name: b"cfg_file_path".into(), offset: None, value: path.clone() };
            configuration(vm).assignments.push(assignment);
            configuration(vm).loaded_file = Some(path.clone());
            path
        }
        IniOrigin::Scanned(path) => {
            configuration(vm).scanned_files.push(path.clone());
            path
        }
        IniOrigin::Option => &b"Unknown"[..],
    };
    let mut is_for_cgi = false;
    let error = read_items(vm, &source.text, name, crate::file::ini::INI_SCANNER_NORMAL, |vm, item| match item {
        Item::Section(name) => {
            let name = name.to_ascii_uppercase();
            is_for_cgi |= name.starts_with(b"PATH=") || name.starts_with(b"HOST=");
        }
        Item::Entry { name, offset, value } if !is_for_cgi => {
            let value = value.into_str().unwrap_or_default().to_vec();
            let offset = offset.map(|offset| offset.to_vec());
            configuration(vm).assignments.push(Assignment { name: name.to_vec(), offset, value });
        }
        Item::Entry { .. } => {}
    })?;
    if let Some(error) = error {
        vm.host.write_error(format!("PHP:  {error}").as_bytes());
    }
    Ok(())
}

/// Warns of each `extension=` that names one which isn't built in.
pub fn check_extensions(vm: &mut Vm) {
    let configuration = vm.ini.configuration.clone();
    for Assignment { name, value, .. } in &configuration.assignments {
        let file = value.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let extension = file.strip_suffix(b".so").unwrap_or(file);
        let is_built_in = extension_loaded(vm, extension) || extension == b"opcache";
        if matches!(&name[..], b"extension" | b"zend_extension") && !is_built_in {
            let problem = format!("Unable to load dynamic library '{}' (Howdah has only built-in ones)", lossy(value));
            vm.while_starting(|vm| vm.warn_here(problem));
        }
    }
}
