//! Rust functions that PHP can call.

use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use howdah_runtime::builtin::BuiltinType;
use howdah_runtime::{Args, Array, Builtin, BuiltinParam, FuncId, Step, Vm};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::data::Data;
use crate::{Error, ErrorKind};

/// The class and the message of what a call is to throw.
type Refusal = (&'static str, String);
type Erased = Box<dyn FnMut(Data) -> Result<Data, Refusal>>;
type Panic = Box<dyn Any + Send>;

#[derive(Default)]
struct Registered {
    functions: HashMap<FuncId, Erased>,
    /// It waits here while PHP unwinds in its own way.
    panic: Option<Panic>,
}

/// The body of them all. It finds the closure by the running function's id.
static BRIDGE: Builtin = Builtin {
    name: "",
    params: &[BuiltinParam::variadic("values")],
    returns: BuiltinType::NONE,
    is_static: false,
    attributes: &[],
    intrinsic: None,
    frameless: None,
    call,
};

fn is_name(name: &str) -> bool {
    let is_letter = |char: char| char.is_ascii_alphabetic() || char == '_' || !char.is_ascii();
    name.split('\\')
        .all(|part| part.starts_with(is_letter) && part.chars().all(|it| is_letter(it) || it.is_ascii_digit()))
}

pub(crate) fn register<A: DeserializeOwned, R: Serialize>(
    vm: &mut Vm,
    name: &str,
    mut function: impl FnMut(A) -> Result<R, Box<dyn std::error::Error>> + 'static,
) -> howdah_runtime::Result<Result<(), Error>> {
    if !is_name(name) {
        return Ok(Err(Error::new(ErrorKind::Setup, format!("'{name}' is not a name that a PHP function can have"))));
    }
    let Some(id) = vm.declare_builtin(name.as_bytes(), &BRIDGE)? else {
        return Ok(Err(Error::new(ErrorKind::Setup, format!("there is a function {name}() already"))));
    };
    let name = name.to_owned();
    let erased = move |args: Data| {
        let args = A::deserialize(args).map_err(|mismatch| ("TypeError", format!("{name}(): {mismatch}")))?;
        let result = function(args).map_err(|error| ("Exception", error.to_string()))?;
        Data::of(&result).map_err(|mismatch| ("Error", format!("{name}(): {mismatch}")))
    };
    vm.program.extension::<Registered>().functions.insert(id, Box::new(erased));
    Ok(Ok(()))
}

fn call(vm: &mut Vm, args: &mut Args) -> howdah_runtime::Result<Step> {
    let running = vm.running().clone();
    let args = Data::from_php(vm, &args.as_slice().iter().cloned().collect::<Array>().into())?
        .map_err(|mismatch| vm.type_error(format!("{}(): {mismatch}", running.name)))?;
    let registered = vm.program.extension::<Registered>();
    let function = registered.functions.get_mut(&running.id).expect("only `register` declares the bridge");
    match catch_unwind(AssertUnwindSafe(|| function(args))) {
        Ok(Ok(result)) => result.to_php(vm).map(Step::Done),
        Ok(Err((class, message))) => Err(vm.throw(class, message)),
        Err(panic) => {
            registered.panic = Some(panic);
            Err(vm.fatal(format!("{}() panicked", running.name)))
        }
    }
}

pub(crate) fn take_panic(vm: &mut Vm) -> Option<Panic> {
    vm.program.extension::<Registered>().panic.take()
}
