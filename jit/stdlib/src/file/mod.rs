//! Files, directories and streams.

pub(crate) mod backend;
pub(crate) mod basedir;
pub(crate) mod changes;
pub(crate) mod context;
pub(crate) mod csv;
pub(crate) mod directory;
pub(crate) mod ini;
pub(crate) mod open;
pub(crate) mod paths;
pub(crate) mod settings;
pub(crate) mod status;
pub(crate) mod stream;
pub(crate) mod transfer;
pub(crate) mod whole;
pub(crate) mod wrapper;

use backend::Standard;
use stream::Stream;

use crate::common::*;

/// `STDIN`, `STDOUT` and `STDERR`.
#[derive(Default)]
struct StandardStreams(Vec<Resource>);

pub fn open_standard_streams(vm: &mut Vm) {
    for (descriptor, mode, uri) in [(0, "rb", "php://stdin"), (1, "wb", "php://stdout"), (2, "wb", "php://stderr")] {
        let resource = vm.new_resource(Stream::new(Standard(descriptor), mode.as_bytes(), uri.as_bytes()));
        vm.extension::<StandardStreams>().0.push(resource);
    }
}

/// The value of a constant that names a standard stream.
pub fn standard_stream(vm: &mut Vm, name: &[u8]) -> Option<Value> {
    let descriptor = ["STDIN", "STDOUT", "STDERR"].iter().position(|known| known.as_bytes() == name)?;
    vm.extension::<StandardStreams>().0.get(descriptor).map(Value::from)
}

#[builtin]
fn stream_resolve_include_path(vm: &mut Vm, filename: Path) -> Option<Vec<u8>> {
    vm.resolve_include(&filename)
}
