//! Hashing piece by piece, with a `HashContext`.

use std::cell::RefCell;

use super::algorithms::{Algorithm, Hasher};
use super::functions::{UNKNOWN, algorithm, spelled, start};
use crate::common::*;
use crate::file::stream::Stream;

constants! { Int: HASH_HMAC = 1 }

struct Context {
    algorithm: &'static Algorithm,
    /// `None` once it is finished.
    hasher: RefCell<Option<Box<dyn Hasher>>>,
    /// For an HMAC, the block that starts the outer hash.
    outer_key: Option<Vec<u8>>,
}

impl Native for Context {
    fn duplicate(&self) -> Option<Rc<dyn Native>> {
        let hasher = RefCell::new(self.hasher.borrow().as_ref().map(|hasher| hasher.duplicate()));
        Some(Rc::new(Self { algorithm: self.algorithm, hasher, outer_key: self.outer_key.clone() }))
    }
}

fn unfinished(vm: &mut Vm, context: &Object) -> Result<Rc<Context>> {
    let context = context.native::<Context>().filter(|context| context.hasher.borrow().is_some());
    context.ok_or_else(|| vm.argument_error("TypeError", 1, "must be a valid, non-finalized HashContext"))
}

#[builtin(returns = "HashContext")]
fn hash_init(
    vm: &mut Vm,
    algo: &[u8],
    #[default(0)] flags: i64,
    #[sensitive]
    #[default("")]
    key: &[u8],
    #[default([])] options: &Array,
) -> Result<Object> {
    let algorithm = algorithm(vm, algo, UNKNOWN)?;
    let (mut hasher, mut outer_key) = (start(vm, algorithm, options)?, None);
    if flags & HASH_HMAC != 0 {
        vm.require(
            algorithm.block_size.is_some(),
            1,
            "must be a cryptographic hashing algorithm if HMAC is requested",
        )?;
        vm.require(!key.is_empty(), 3, "must not be empty when HMAC is requested")?;
        let [inner, outer] = algorithm.padded_keys(vm, key)?;
        hasher.update(&inner);
        outer_key = Some(outer);
    }
    crate::engine::new_native_object(
        vm,
        "HashContext",
        Context { algorithm, hasher: RefCell::new(Some(hasher)), outer_key },
    )
}

#[builtin]
fn hash_update(vm: &mut Vm, #[typed("HashContext")] context: &Object, data: &[u8]) -> Result<bool> {
    let context = unfinished(vm, context)?;
    // A limit's fatal error can reach an output handler, which must not find the hasher borrowed.
    let mut hasher = context.hasher.take();
    let fed = hasher.iter_mut().try_for_each(|hasher| hasher.feed(vm, data));
    context.hasher.replace(hasher);
    fed.map(|()| true)
}

#[builtin]
fn hash_update_stream(
    vm: &mut Vm,
    #[typed("HashContext")] context: &Object,
    stream: Rc<Stream>,
    #[default(-1)] length: i64,
) -> Result<usize> {
    let data = stream.read_rest(vm, length.try_into().unwrap_or(usize::MAX))?;
    hash_update(vm, context, &data).map(|_| data.len())
}

#[builtin]
fn hash_update_file(
    vm: &mut Vm,
    #[typed("HashContext")] context: &Object,
    filename: Path,
    _stream_context: Option<&Resource>,
) -> Result<bool> {
    crate::file::whole::read_file(vm, filename)?.map_or(Ok(false), |data| hash_update(vm, context, &data))
}

#[builtin]
fn hash_final(
    vm: &mut Vm,
    #[typed("HashContext")] context: &Object,
    #[default(false)] binary: bool,
) -> Result<Vec<u8>> {
    let context = unfinished(vm, context)?;
    let digest = context.hasher.take().map(|hasher| hasher.finish()).unwrap_or_default();
    let outer = context.outer_key.as_ref().map(|key| context.algorithm.digest(vm, &[key, &digest])).transpose()?;
    Ok(spelled(outer.unwrap_or(digest), binary))
}

#[builtin]
fn hash_copy(vm: &mut Vm, #[typed("HashContext")] context: &Object) -> Result<Step> {
    unfinished(vm, context)?;
    vm.clone_object(context, None)
}

#[builtin("HashContext::__debugInfo")]
fn debug_info(this: &Object) -> Array {
    record! { "algo" => this.native::<Context>().map(|context| context.algorithm.name) }
}

#[builtin("HashContext::__serialize")]
fn serialize(vm: &mut Vm, this: &Object) -> Result<Array> {
    if this.native::<Context>().is_some_and(|context| context.outer_key.is_some()) {
        return Err(vm.throw("Exception", "HashContext with HASH_HMAC option cannot be serialized"));
    }
    Err(vm.unsupported("serializing a HashContext"))
}

#[builtin("HashContext::__unserialize")]
fn unserialize(vm: &mut Vm, _this: &Object, _data: &Array) -> Result<()> {
    Err(vm.unsupported("unserializing a HashContext"))
}
