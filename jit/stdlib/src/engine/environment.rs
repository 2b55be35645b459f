//! What a script finds around it: its arguments, the environment, and which PHP it runs on.

use howdah_runtime::heap::Lasting;
use howdah_runtime::vm::Scope;

use super::constants::PHP_VERSION;
use crate::StandardLibrary;
use crate::common::*;

/// The environment, with the changes that `putenv` has made.
#[derive(Default)]
struct Environment(Array);

#[derive(Default)]
struct HasStarted(bool);

/// Sets up the superglobals, the first time that it is called. `script_args` starts with the script's own path.
pub fn start(vm: &mut Vm, script_args: &[Vec<u8>]) {
    if std::mem::replace(&mut vm.extension::<HasStarted>().0, true) {
        return;
    }
    let environment = load(vm);
    let order = vm.ini.get("variables_order").unwrap_or_default().to_ascii_uppercase();
    let shown_environment = if order.contains(&b'E') { environment.clone() } else { Array::new() };
    let argv: Array = script_args.iter().map(|arg| Value::from(&arg[..])).collect();
    let mut server = environment.clone();
    for name in ["PHP_SELF", "SCRIPT_NAME", "SCRIPT_FILENAME", "PATH_TRANSLATED"] {
        server.insert_named(name, script_args.first().map_or(&[][..], Vec::as_slice));
    }
    let now = vm.host.now();
    server.insert_named("DOCUMENT_ROOT", "");
    server.insert_named("REQUEST_TIME", now.as_secs() as i64);
    server.insert_named("REQUEST_TIME_FLOAT", now.as_secs_f64());
    server.insert_named("argv", &argv);
    server.insert_named("argc", argv.len());
    let globals = record! {
        "_GET" => Array::new(), "_POST" => Array::new(), "_COOKIE" => Array::new(), "_FILES" => Array::new(),
        "argv" => &argv, "argc" => argv.len(), "_ENV" => shown_environment, "_REQUEST" => Array::new(), "_SERVER" => server,
    };
    for (name, value) in &globals {
        vm.set_variable(Scope::Global, &name.to_str(), value.clone()).expect("a new variable has no type to refuse it");
    }
    vm.extension::<crate::web::superglobals::Inputs>().env = environment;
    crate::file::open_standard_streams(vm);
    vm.while_starting(prepare_script);
}

/// The host's, which is the same in every request.
#[derive(Default)]
struct StartingEnvironment(Option<Lasting>);

fn read(vm: &Vm) -> Array {
    let variables = vm.host.environment();
    let mut environment = Array::hash_with_capacity(variables.len());
    for (name, value) in variables {
        environment.insert(&Str::from(&name[..]), &value[..]);
    }
    environment
}

/// Reads the host's environment, for `getenv` and `$_ENV`.
pub(crate) fn load(vm: &mut Vm) -> Array {
    let known = vm.program.extension::<StartingEnvironment>().0;
    let environment = known.and_then(|known| known.get().into_array().ok()).unwrap_or_else(|| read(vm));
    // A program that has only one request is spared the copy.
    if known.is_none() && vm.program.counts.requests > 0 {
        vm.program.extension::<StartingEnvironment>().0 = Lasting::copy_of(&(&environment).into());
    }
    vm.extension::<Environment>().0 = environment.clone();
    environment
}

/// Does what the settings ask for before any script.
pub(crate) fn prepare_script(vm: &mut Vm) -> Result<()> {
    super::output::start_configured_buffer(vm)?;
    crate::session::start_automatically(vm)
}

/// One of the environment's variables, even before a script has started.
pub fn variable(vm: &mut Vm, name: &[u8]) -> Option<Vec<u8>> {
    if vm.ini.is_starting() {
        return vm.host.environment().iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone());
    }
    Some(getenv(vm, Some(&name.into()), false)?.as_str()?.to_vec())
}

#[builtin]
pub fn getenv(vm: &mut Vm, name: Option<&Str>, #[default(false)] local_only: bool) -> Option<Value> {
    // Behind a web server, its variables come first.
    if let Some(name) = name.filter(|_| !local_only && vm.gateway().is_some())
        && let Some(value) = crate::web::request::current(vm).variable(name)
    {
        return Some(value.into());
    }
    let Environment(variables) = vm.extension();
    name.map_or_else(|| Some((&*variables).into()), |name| variables.get(name).cloned())
}

#[builtin]
fn putenv(vm: &mut Vm, assignment: &[u8]) -> Result<bool> {
    vm.require(!matches!(assignment, [] | [b'=', ..]), 1, "must have a valid syntax")?;
    let Environment(variables) = vm.extension();
    match memchr::memchr(b'=', assignment) {
        Some(at) => variables.insert(&Str::from(&assignment[..at]), &assignment[at + 1..]),
        None => drop(variables.remove(&Str::from(assignment))),
    }
    Ok(true)
}

#[builtin]
pub fn extension_loaded(vm: &mut Vm, extension: &[u8]) -> bool {
    let mut names = StandardLibrary::of(vm).catalogs().flat_map(|catalog| catalog.extensions);
    names.any(|name| name.as_bytes().eq_ignore_ascii_case(extension))
}

#[builtin]
fn get_loaded_extensions(vm: &mut Vm, #[default(false)] zend_extensions: bool) -> Array {
    StandardLibrary::of(vm).extension_names().into_iter().filter(|_| !zend_extensions).map(Value::from).collect()
}

#[builtin]
fn phpversion(vm: &mut Vm, extension: Option<&[u8]>) -> Option<&'static str> {
    extension.is_none_or(|name| extension_loaded(vm, name)).then_some(PHP_VERSION)
}

#[builtin]
fn zend_version() -> &'static str {
    "4.5.0"
}

#[builtin]
pub fn php_sapi_name(vm: &mut Vm) -> &'static str {
    match (vm.is_serving(), vm.gateway()) {
        (false, _) => "cli",
        (true, None) => "cli-server",
        (true, Some(_)) => "fpm-fcgi",
    }
}

#[builtin("get_included_files", "get_required_files")]
fn get_included_files(vm: &mut Vm) -> Array {
    vm.included_files().map(Value::from).collect()
}
