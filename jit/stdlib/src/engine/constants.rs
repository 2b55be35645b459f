//! The constants that describe PHP itself, and the functions that define and read constants.

use howdah_runtime::builtin::BuiltinAttribute;

use crate::array::Ancestors;
use howdah_runtime::class::{lowercase, split_member_name};

use crate::common::*;
use crate::registry::StandardLibrary;

constants! {
    Int: PHP_MAJOR_VERSION = 8, PHP_MINOR_VERSION = 5, PHP_RELEASE_VERSION = 0, PHP_VERSION_ID = 80500,
    PHP_INT_MAX = i64::MAX, PHP_INT_MIN = i64::MIN, PHP_INT_SIZE = 8, PHP_FLOAT_DIG = 15, PHP_MAXPATHLEN = 4096,
    PHP_FD_SETSIZE = 1024,
}

constants! { Float: PHP_FLOAT_EPSILON = f64::EPSILON, PHP_FLOAT_MAX = f64::MAX, PHP_FLOAT_MIN = f64::MIN_POSITIVE }

constants! { Bool: PHP_ZTS = false, PHP_DEBUG = false, ZEND_THREAD_SAFE = false, ZEND_DEBUG_BUILD = false }

constants! {
    Text: PHP_VERSION = "8.5.0", PHP_EXTRA_VERSION = "", PHP_EOL = "\n",
    PHP_OS = if cfg!(target_os = "macos") { "Darwin" } else { "Linux" }, PHP_OS_FAMILY = PHP_OS,
    PHP_SHLIB_SUFFIX = "so", DEFAULT_INCLUDE_PATH = ".:",
}

/// The `#[Deprecated]` of a built-in constant.
pub fn deprecation(name: &[u8]) -> Option<BuiltinAttribute> {
    macro_rules! since {
        ($version:literal, $message:literal) => {
            &[("since", $version), ("message", $message)]
        };
    }
    let args: &[_] = match name {
        b"E_STRICT" => since!("8.4", "the error level was removed"),
        b"DATE_RFC7231" => since!("8.5", "as this format ignores the associated timezone and always uses GMT"),
        b"SUNFUNCS_RET_TIMESTAMP" | b"SUNFUNCS_RET_STRING" | b"SUNFUNCS_RET_DOUBLE" => {
            since!("8.4", "as date_sunrise() and date_sunset() were deprecated in 8.1")
        }
        b"FILTER_SANITIZE_STRING" | b"FILTER_SANITIZE_STRIPPED" => since!("8.1", "use htmlspecialchars() instead"),
        b"ASSERT_ACTIVE" | b"ASSERT_CALLBACK" | b"ASSERT_BAIL" | b"ASSERT_WARNING" | b"ASSERT_EXCEPTION" => {
            since!("8.3", "as assert_options() is deprecated")
        }
        b"FILE_TEXT" | b"FILE_BINARY" => since!("8.1", "as the constant has no effect"),
        b"MT_RAND_PHP" => since!("8.3", "as it uses a biased non-standard variant of Mt19937"),
        _ => return None,
    };
    Some(BuiltinAttribute { name: "Deprecated", args })
}

/// A copy without references, since a constant can't change.
fn frozen(vm: &mut Vm, value: Value, path: &mut Ancestors) -> Result<Value> {
    let Some(array) = value.as_array() else { return Ok(value) };
    let copy: Option<Array> = path.within(vm, array.addr(), |vm, path| {
        array.iter().map(|(key, value)| Ok((key, frozen(vm, value.read(), path)?))).collect()
    })?;
    copy.map(Value::from).ok_or_else(|| vm.invalid(2, "cannot be a recursive array"))
}

#[builtin]
fn define(vm: &mut Vm, constant_name: &Str, value: &Value, #[default(false)] case_insensitive: bool) -> Result<bool> {
    vm.require(split_member_name(constant_name).is_none(), 1, "cannot be a class constant")?;
    if case_insensitive {
        vm.warn_here(
            "Argument #3 ($case_insensitive) is ignored since declaration of \
             case-insensitive constants is no longer supported",
        )?;
    }
    let value = frozen(vm, value.clone(), &mut Ancestors::default())?;
    vm.reserve_lasting(constant_name.len())?;
    vm.define_constant(constant_name, value)
}

/// The class that a name means to the calling code, which may say `self`, `static` or `parent`.
fn find_relative_class(vm: &mut Vm, name: &[u8]) -> Result<Option<Rc<howdah_runtime::Class>>> {
    let keyword = lowercase(name);
    let id = match &keyword[..] {
        b"self" | b"parent" => vm.scope(),
        b"static" => vm.called_class(),
        _ => return vm.find_class(name, true),
    };
    let id =
        id.ok_or_else(|| vm.error(format!("Cannot access \"{}\" when no class scope is active", lossy(&keyword))))?;
    let class = if *keyword == *b"parent" { vm.class(id).parent.clone() } else { Some(vm.class(id).clone()) };
    class.map(Some).ok_or_else(|| vm.error("Cannot access \"parent\" when current class scope has no parent"))
}

#[builtin]
#[intrinsic(Defined)]
fn defined(vm: &mut Vm, constant_name: &Str) -> Result<bool> {
    let Some((class, name)) = split_member_name(constant_name) else {
        return Ok(vm.is_constant_defined(constant_name));
    };
    let constant = find_relative_class(vm, class)?
        .filter(|class| !class.is_trait())
        .and_then(|class| class.constants.get(name).cloned());
    Ok(constant.is_some_and(|constant| vm.can_see_constant(&constant, vm.scope())))
}

#[builtin]
fn constant(vm: &mut Vm, name: &Str) -> Result<Value> {
    let Some((class, name)) = split_member_name(name) else {
        if let Some(value) = vm.bound_constant(name) {
            return Ok(value);
        }
        return vm.use_constant(name)?.ok_or_else(|| vm.error(format!("Undefined constant \"{name}\"")));
    };
    let class = find_relative_class(vm, class)?
        .ok_or_else(|| vm.error(format!("Class \"{}\" not found", lossy(class).trim_start_matches('\\'))))?;
    vm.class_constant(&class, name, vm.scope())
}

#[builtin]
fn get_defined_constants(vm: &mut Vm, #[default(false)] categorize: bool) -> Array {
    let mut categories = Array::new();
    let mut add = |category: &str, name: &[u8], value: Value| {
        if !categorize {
            return categories.insert_named(name, value);
        }
        categories.update(&Str::from(category), |members| {
            if members.is_null() {
                *members = Array::new().into();
            }
            if let Some(members) = members.as_array_mut() {
                members.insert_named(name, value);
            }
        });
    };
    for (name, value) in [("TRUE", Value::TRUE), ("FALSE", Value::FALSE), ("NULL", Value::NULL)] {
        add("Core", name.as_bytes(), value);
    }
    for constant in StandardLibrary::of(vm).all(|it| it.constants) {
        add(constant.extension, constant.key.as_bytes(), constant.item.into());
    }
    for name in ["PHP_SAPI", "PHP_BINARY", "PHP_BINDIR", "STDIN", "STDOUT", "STDERR"].map(str::as_bytes) {
        if let Some(value) = vm.find_constant(name) {
            add("Core", name, value);
        }
    }
    for (name, value) in vm.user_constants() {
        add("user", name, value.clone());
    }
    categories
}

/// Lets a constant expression read a property, unless that is of an object with state.
#[builtin("Howdah\\constant_object")]
fn constant_object(vm: &mut Vm, value: &Value) -> Result<Value> {
    if value.as_object().is_some_and(|object| !vm.class_of(object).is_enum()) {
        return Err(vm.error("Fetching properties on non-enums in constant expressions is not allowed"));
    }
    Ok(value.clone())
}

/// Lets a constant expression unpack an array, and nothing else.
#[builtin("Howdah\\constant_array")]
fn constant_array(vm: &mut Vm, value: &Value) -> Result<Array> {
    value.as_array().cloned().ok_or_else(|| vm.error("Only arrays can be unpacked in constant expression"))
}

/// Lets a constant expression have a closure of a method, unless only `__callStatic` answers for that.
#[builtin("Howdah\\constant_callable")]
fn constant_callable(vm: &mut Vm, closure: &Object) -> Result<Object> {
    if vm.func_of_closure(closure).is_some_and(|func| matches!(func.body, howdah_runtime::Body::Trampoline(_))) {
        let problem =
            "Creating a callable for the magic __callStatic() method is not supported in constant expressions";
        return Err(vm.error(problem));
    }
    Ok(closure.clone())
}
