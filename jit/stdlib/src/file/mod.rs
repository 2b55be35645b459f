//! Files, directories and streams.
//!
//! A path goes to a [wrapper](wrappers) by its scheme. That opens a [backend](backends), such as a file, memory or
//! an object of the program's. A [stream](stream) adds a buffer, a position and [filters] to any backend.

pub mod backends;
pub mod basedir;
pub mod changes;
pub mod context;
pub mod csv;
pub mod directory;
pub mod filters;
pub mod glob;
pub mod include;
pub mod ini;
pub mod open;
pub mod options;
pub mod paths;
pub mod select;
pub mod settings;
pub mod status;
pub mod stream;
pub mod temporary;
pub mod transfer;
pub mod whole;
pub mod wrappers;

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
