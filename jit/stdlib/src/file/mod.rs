//! Files, directories and streams.
//!
//! A path goes to a [wrapper](wrappers) by its scheme. That opens a [backend](backends), such as a file, memory or
//! an object of the program's. A [stream](stream) adds a buffer, a position and [filters] to any backend.

pub(crate) mod backends;
pub(crate) mod basedir;
pub(crate) mod changes;
pub(crate) mod context;
pub(crate) mod csv;
pub(crate) mod directory;
pub(crate) mod filters;
pub(crate) mod glob;
pub(crate) mod include;
pub(crate) mod ini;
pub(crate) mod open;
pub(crate) mod options;
pub(crate) mod paths;
pub(crate) mod select;
pub(crate) mod settings;
pub(crate) mod status;
pub(crate) mod stream;
pub(crate) mod temporary;
pub(crate) mod transfer;
pub(crate) mod whole;
pub(crate) mod wrappers;

use backends::standard::Standard;
use howdah_runtime::host::Descriptor;
use stream::Stream;

use crate::common::*;

const STANDARD_STREAMS: [(&str, Descriptor, &str, &str); 3] = [
    ("STDIN", Descriptor::INPUT, "rb", "php://stdin"),
    ("STDOUT", Descriptor::OUTPUT, "wb", "php://stdout"),
    ("STDERR", Descriptor::ERROR, "wb", "php://stderr"),
];

/// In the order of [`STANDARD_STREAMS`].
#[derive(Default)]
struct StandardStreams(Vec<Resource>);

pub fn open_standard_streams(vm: &mut Vm) {
    for (_, descriptor, mode, uri) in STANDARD_STREAMS {
        let stream = Stream::open(vm, Standard::new(descriptor), mode.as_bytes());
        stream.set_origin("PHP", Some(uri.as_bytes()), false);
        vm.extension::<StandardStreams>().0.push(stream.into_resource());
    }
}

/// The value of a constant that names a standard stream.
pub fn standard_stream(vm: &mut Vm, name: &[u8]) -> Option<Value> {
    let position = STANDARD_STREAMS.iter().position(|(known, ..)| known.as_bytes() == name)?;
    vm.extension::<StandardStreams>().0.get(position).map(Value::from)
}
