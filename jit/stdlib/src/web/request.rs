//! A request, as a front end hands it to the engine.

use super::headers;
use crate::common::*;

/// A whole request, as plain data. It needn't have come by HTTP.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: Vec<u8>,
    /// What follows the `?`.
    pub query: Vec<u8>,
    /// Names and values. A header that was sent several times appears once, with its values joined.
    pub headers: Vec<(Vec<u8>, Vec<u8>)>,
    /// It may be left out if `Content-Length` passes `post_max_size`.
    pub body: Vec<u8>,
    /// The entries of `$_SERVER` that don't come from the headers, such as `REQUEST_URI` and `REMOTE_ADDR`.
    /// A gateway gives those for the headers too.
    pub variables: Vec<(Vec<u8>, Vec<u8>)>,
    /// The site's folder, by a path without links.
    pub real_root: Vec<u8>,
    /// The path of a script that runs first. Only if it returns `false` does the request go further.
    pub router: Option<Vec<u8>>,
    /// The path of the script that the request names.
    pub script: Option<Vec<u8>>,
}

impl Request {
    /// One of [`Self::variables`]. Of two with one name, the last counts.
    pub(crate) fn variable(&self, name: &[u8]) -> Option<&[u8]> {
        self.variables.iter().rfind(|(other, _)| other == name).map(|(_, value)| &value[..])
    }

    pub(crate) fn header(&self, name: &str) -> Option<&[u8]> {
        let found = self.headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name.as_bytes()));
        found.map(|(_, value)| &value[..])
    }
}

/// The request that is being answered. On the command line it is empty.
pub fn current(vm: &mut Vm) -> Rc<Request> {
    vm.extension::<Rc<Request>>().clone()
}

/// Whether the body has been taken apart into uploads, after which it can't be read.
#[derive(Default)]
pub struct IsBodyConsumed(pub bool);

/// What `php://input` holds.
pub fn input(vm: &mut Vm) -> Result<Str> {
    if vm.extension::<IsBodyConsumed>().0 {
        return Ok(Str::empty());
    }
    let request = current(vm);
    vm.reserve(request.body.len(), 1)?;
    Ok(request.body[..].into())
}

fn by_name<'a>(headers: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> Array {
    headers.map(|(name, value)| (KeyBuf::from(Str::from(name)), value.into())).collect()
}

#[builtin("getallheaders", "apache_request_headers")]
fn getallheaders(vm: &mut Vm) -> Array {
    by_name(current(vm).headers.iter().map(|(name, value)| (&name[..], &value[..])))
}

#[builtin]
fn apache_response_headers(vm: &mut Vm) -> Array {
    by_name(vm.output.response.head.headers.iter().filter_map(|header| headers::split(header)))
}

/// Whether a function exists where the VM is running. Libraries test for these, and supply their own elsewhere.
pub fn is_offered(vm: &Vm, function: &[u8]) -> bool {
    match function {
        b"getallheaders" | b"apache_request_headers" | b"apache_response_headers" => vm.is_serving(),
        b"fastcgi_finish_request" => vm.gateway().is_some(),
        _ => true,
    }
}
