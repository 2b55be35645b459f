//! Which wrapper has which scheme.

use super::user::UserWrapper;
use super::{
    FOR_INCLUDE, Opened, Opening, STREAM_IS_URL, STREAM_REPORT_ERRORS, Wrapper, WrapperKind, data, php, plain,
};
use crate::StandardLibrary;
use crate::common::*;

/// A wrapper that PHP has and Howdah lacks. A program may replace it as it would PHP's.
struct Missing {
    is_url: bool,
}

impl Wrapper for Missing {
    fn label(&self) -> &'static str {
        MISSING
    }

    fn is_url(&self) -> bool {
        self.is_url
    }

    fn open(&self, vm: &mut Vm, opening: Opening<'_>) -> Result<Opened> {
        Err(vm.unsupported(format!("{}:// streams", lossy(scheme_of(opening.path).unwrap_or_default()))))
    }

    fn open_directory(&self, vm: &mut Vm, path: &[u8], _: Option<&Resource>) -> Result<Opened> {
        self.open(vm, Opening::new(path, b"r"))
    }
}

const MISSING: &str = "missing";

type Table = Vec<(Str, Rc<dyn Wrapper>)>;

/// Made when it is first needed, which plain paths never do.
#[derive(Default)]
struct Wrappers(Option<Table>);

pub const WRAPPERS: &[WrapperKind] = &[
    ("php", || Rc::new(php::Php)),
    ("file", || Rc::new(plain::Plain)),
    ("glob", || Rc::new(crate::file::glob::Glob)),
    ("data", || Rc::new(data::Data)),
];

fn built_in(library: &StandardLibrary) -> Table {
    let kinds = library.catalogs().flat_map(|catalog| catalog.wrappers).copied().flatten();
    let mut table: Table = kinds.map(|(scheme, make)| (Str::from(*scheme), make())).collect();
    for scheme in ["http", "https", "ftp", "ftps", "phar", "compress.zlib"] {
        if find(&table, scheme.as_bytes()).is_none() {
            table.push((scheme.into(), Rc::new(Missing { is_url: !matches!(scheme, "phar" | "compress.zlib") })));
        }
    }
    table
}

fn table(vm: &mut Vm) -> &mut Table {
    let library = StandardLibrary::of(vm);
    vm.extension::<Wrappers>().0.get_or_insert_with(|| built_in(library))
}

fn find(table: &Table, scheme: &[u8]) -> Option<Rc<dyn Wrapper>> {
    table.iter().find(|(known, _)| **known == *scheme).map(|(_, wrapper)| wrapper.clone())
}

/// Whether the script has left `file://` as it was.
pub fn has_own_file_wrapper(vm: &mut Vm) -> bool {
    let table = vm.extension::<Wrappers>().0.as_ref();
    table.is_none_or(|table| find(table, b"file").is_some_and(|wrapper| Located { wrapper, path: b"" }.is_plain()))
}

fn is_in_scheme(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+-.".contains(byte)
}

/// The start of `scheme://rest`.
pub fn scheme_of(path: &[u8]) -> Option<&[u8]> {
    let (scheme, rest) = path.split_at(path.iter().take_while(|byte| is_in_scheme(byte)).count());
    (scheme.len() > 1 && rest.starts_with(b"://") || scheme == b"data" && rest.starts_with(b":")).then_some(scheme)
}

/// A wrapper, and the path to give it.
pub struct Located<'a> {
    pub wrapper: Rc<dyn Wrapper>,
    pub path: &'a [u8],
}

impl Located<'_> {
    pub fn is_plain(&self) -> bool {
        self.wrapper.label() == plain::LABEL
    }

    pub fn has_same_wrapper(&self, other: &Located<'_>) -> bool {
        Rc::ptr_eq(&self.wrapper, &other.wrapper) || self.is_plain() && other.is_plain()
    }
}

/// Finds the wrapper for a path. Most refusals are reported only if `options` has `STREAM_REPORT_ERRORS`.
pub fn locate<'a>(vm: &mut Vm, path: &'a [u8], options: i64) -> Result<Option<Located<'a>>> {
    let refuse = |vm: &mut Vm, problem: String| match options & STREAM_REPORT_ERRORS {
        0 => Ok(None),
        _ => vm.fail_with(problem),
    };
    let mut local = path;
    match scheme_of(path) {
        None => {}
        Some(scheme) if scheme.eq_ignore_ascii_case(b"file") => match without_file_scheme(path) {
            Some(rest) => local = rest,
            None => return refuse(vm, format!("Remote host file access not supported, {}", lossy(path))),
        },
        Some(scheme) => match find(table(vm), scheme).or_else(|| find(table(vm), &scheme.to_ascii_lowercase())) {
            Some(wrapper) => {
                let Some(setting) = forbidding_setting(vm, &*wrapper, options) else {
                    return Ok(Some(Located { wrapper, path }));
                };
                let scheme = lossy(scheme);
                return refuse(
                    vm,
                    format!("{scheme}:// wrapper is disabled in the server configuration by {setting}=0"),
                );
            }
            None => {
                let advice = "did you forget to enable it when you configured PHP?";
                let name = lossy(&scheme[..scheme.len().min(31)]);
                vm.warn_here(format!("Unable to find the wrapper \"{name}\" - {advice}"))?;
            }
        },
    }
    let wrapper = match &vm.extension::<Wrappers>().0 {
        Some(table) => find(table, b"file"),
        None => Some(Rc::new(plain::Plain) as _),
    };
    match wrapper {
        Some(wrapper) => Ok(Some(Located { wrapper, path: local })),
        None => refuse(vm, "file:// wrapper is disabled in the server configuration".into()),
    }
}

/// `None` if the URL names another machine.
fn without_file_scheme(url: &[u8]) -> Option<&[u8]> {
    let rest = &url["file://".len()..];
    match rest.split_at_checked("localhost".len()) {
        Some((host, path @ [b'/', ..])) if host.eq_ignore_ascii_case(b"localhost") => Some(path),
        _ => Some(rest).filter(|rest| matches!(rest, [] | [b'/', ..])),
    }
}

fn forbidding_setting(vm: &mut Vm, wrapper: &dyn Wrapper, options: i64) -> Option<&'static str> {
    if !wrapper.is_url() {
        return None;
    }
    if !vm.ini.flag("allow_url_fopen") {
        return Some("allow_url_fopen");
    }
    let is_including = options & FOR_INCLUDE != 0 || super::user::is_including(vm);
    (is_including && !vm.ini.flag("allow_url_include")).then_some("allow_url_include")
}

#[builtin("stream_wrapper_register", "stream_register_wrapper")]
fn stream_wrapper_register(vm: &mut Vm, protocol: &Str, class: &Str, #[default(0)] flags: i64) -> Result<bool> {
    let class = vm
        .find_class(class, true)?
        .ok_or_else(|| vm.argument_error("TypeError", 2, &format!("must be a valid class name, {class} given")))?;
    vm.skip_resource_id();
    if find(table(vm), protocol).is_some_and(|wrapper| wrapper.label() != MISSING) {
        return vm.fail_with(format!("Protocol {protocol}:// is already defined."));
    }
    if !protocol.iter().all(is_in_scheme) {
        let problem = format!("Unable to register wrapper class {class} to {protocol}://");
        return vm.fail_with(format!("Invalid protocol scheme specified. {problem}"));
    }
    replace(vm, protocol, Rc::new(UserWrapper { class, is_url: flags & STREAM_IS_URL != 0 }));
    Ok(true)
}

fn replace(vm: &mut Vm, scheme: &Str, wrapper: Rc<dyn Wrapper>) {
    let table = table(vm);
    table.retain(|(known, _)| known != scheme);
    table.push((scheme.clone(), wrapper));
}

#[builtin]
fn stream_wrapper_unregister(vm: &mut Vm, protocol: &Str) -> Result<bool> {
    if table(vm).extract_if(.., |(known, _)| known == protocol).count() == 0 {
        return vm.fail_with(format!("Unable to unregister URL wrapper for {protocol}://"));
    }
    Ok(true)
}

#[builtin]
fn stream_wrapper_restore(vm: &mut Vm, protocol: &Str) -> Result<bool> {
    let Some(original) = find(&built_in(StandardLibrary::of(vm)), protocol) else {
        return vm.fail_with(format!("{protocol}:// never existed, nothing to restore"));
    };
    if find(table(vm), protocol).is_some_and(|current| current.label() == original.label()) {
        vm.notice_here(format!("{protocol}:// was never changed, nothing to restore"))?;
    } else {
        replace(vm, protocol, original);
    }
    Ok(true)
}

#[builtin]
pub fn stream_get_wrappers(vm: &mut Vm) -> Array {
    let present = table(vm).iter().filter(|(_, wrapper)| wrapper.label() != MISSING);
    present.map(|(scheme, _)| Value::from(scheme)).collect()
}
