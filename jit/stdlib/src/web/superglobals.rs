//! Filling `$_GET`, `$_SERVER` and the other superglobals from a request.

use howdah_runtime::vm::Scope;

use super::form::{Form, FormLimits};
use super::headers::starts_with_ignoring_case;
use super::{Request, warn_at_startup};
use crate::common::*;
use crate::engine::environment;
use crate::string::encode::base64_decode;
use crate::url::query::rawurldecode;
use crate::url::variables::{Variables, split_pair};

/// The superglobals as the script was given them, whatever it has done to them since.
#[derive(Clone, Default)]
pub struct Inputs {
    pub get: Array,
    pub post: Array,
    pub cookie: Array,
    pub server: Array,
    pub env: Array,
}

pub fn fill(vm: &mut Vm, request: Request) -> Result<()> {
    let request = Rc::new(request);
    *vm.extension() = request.clone();
    let order = vm.ini.get("variables_order").unwrap_or_default().to_ascii_uppercase();
    let environment = environment::load(vm);
    let mut inputs = Inputs::default();
    let mut files = Array::new();
    if order.contains(&b'G') && !request.query.is_empty() {
        let mut variables = Variables::new(vm);
        variables.add_query(vm, &request.query);
        inputs.get = finish(vm, variables);
    }
    if order.contains(&b'P') && request.method == b"POST" && vm.ini.flag("enable_post_data_reading") {
        let form = Form::read(vm, &request, FormLimits::of_settings(vm))?;
        for complaint in &form.complaints {
            warn_at_startup(vm, complaint);
        }
        inputs.post = form.fields.array;
        files = form.files.array;
    }
    if let Some(header) = request.header("Cookie").filter(|_| order.contains(&b'C')) {
        inputs.cookie = cookies(vm, header);
    }
    if order.contains(&b'S') {
        inputs.server = server_variables(vm, &request, &environment)?;
    }
    if order.contains(&b'E') {
        inputs.env = environment;
    }
    *vm.extension() = inputs.clone();
    publish(vm, inputs, files, &order)
}

fn publish(vm: &mut Vm, inputs: Inputs, files: Array, variables_order: &[u8]) -> Result<()> {
    let request_order = vm.ini.get("request_order").map_or(variables_order.to_vec(), <[u8]>::to_ascii_uppercase);
    let combined = combine(&inputs, &request_order);
    let mut globals: Vec<(&str, Value)> =
        vec![("_GET", inputs.get.into()), ("_POST", inputs.post.into()), ("_COOKIE", inputs.cookie.into())];
    globals.push(("_FILES", files.into()));
    globals.push(("_SERVER", inputs.server.into()));
    globals.push(("_ENV", inputs.env.into()));
    globals.push(("_REQUEST", combined.into()));
    globals.into_iter().try_for_each(|(name, value)| vm.set_variable(Scope::Global, &Str::of_static(name), value))
}

fn finish(vm: &mut Vm, variables: Variables) -> Array {
    for complaint in variables.complaints(vm) {
        warn_at_startup(vm, &complaint);
    }
    variables.array
}

fn cookies(vm: &mut Vm, header: &[u8]) -> Array {
    let mut variables = Variables::new(vm);
    let pairs = header.split(|&byte| byte == b';').map(|pair| split_pair(pair.trim_ascii_start()));
    for (name, value) in pairs.filter(|(name, _)| !name.is_empty()) {
        if !variables.admit() {
            break;
        }
        variables.set_cookie(name, rawurldecode(value).into());
    }
    finish(vm, variables)
}

/// `$_REQUEST`, in which later sources win.
fn combine(inputs: &Inputs, order: &[u8]) -> Array {
    let mut combined = Array::new();
    for (at, letter) in order.iter().enumerate() {
        match letter {
            _ if order[..at].contains(letter) => {}
            b'G' => merge(&mut combined, &inputs.get),
            b'P' => merge(&mut combined, &inputs.post),
            b'C' => merge(&mut combined, &inputs.cookie),
            _ => {}
        }
    }
    combined
}

fn merge(target: &mut Array, source: &Array) {
    if target.is_empty() {
        return target.clone_from(source);
    }
    for (key, value) in source {
        target.update(key, |earlier| match (earlier.as_array_mut(), value.as_array()) {
            (Some(earlier), Some(later)) => merge(earlier, later),
            _ => *earlier = value.clone(),
        });
    }
}

fn server_variables(vm: &mut Vm, request: &Request, environment: &Array) -> Result<Array> {
    let is_gateway = vm.gateway().is_some();
    let mut server = match is_gateway {
        true => environment.clone(),
        false => Array::hash_with_capacity(request.variables.len() + request.headers.len() + 4),
    };
    for (name, value) in &request.variables {
        server.insert_named(name, &value[..]);
    }
    for (name, value) in request.headers.iter().filter(|_| !is_gateway) {
        let spell = |byte: &u8| if b"-.".contains(byte) { b'_' } else { byte.to_ascii_uppercase() };
        let name: Vec<u8> = name.iter().map(spell).collect();
        if name == b"CONTENT_TYPE" || name == b"CONTENT_LENGTH" {
            server.insert_named(&name, &value[..]);
        }
        // Libraries take `HTTP_PROXY` for the environment's choice of a proxy.
        if name != b"PROXY" {
            server.insert_named([b"HTTP_", &name[..]].concat(), &value[..]);
        }
    }
    if let Some(authorization) = request.header("Authorization") {
        add_credentials(vm, &mut server, authorization)?;
    }
    let now = vm.host.now();
    server.insert_field("REQUEST_TIME_FLOAT", Value::from(now.as_micros() as f64 / 1e6));
    server.insert_field("REQUEST_TIME", Value::from(now.as_secs() as i64));
    if vm.ini.flag("register_argc_argv") {
        let words = request.query.split(|&byte| byte == b'+').filter(|_| !request.query.is_empty());
        let argv: Array = words.map(Value::from).collect();
        server.insert_field("argv", Value::from(&argv));
        server.insert_field("argc", Value::from(argv.len()));
    }
    Ok(server)
}

fn add_credentials(vm: &mut Vm, server: &mut Array, authorization: &[u8]) -> Result<()> {
    if starts_with_ignoring_case(authorization, "Digest ") {
        server.insert_field("PHP_AUTH_DIGEST", Value::from(&authorization["Digest ".len()..]));
    } else if starts_with_ignoring_case(authorization, "Basic ")
        && let Some(credentials) = base64_decode(vm, &authorization["Basic ".len()..], false)?
        && let Some(colon) = memchr::memchr(b':', &credentials)
    {
        server.insert_field("PHP_AUTH_USER", Value::from(&credentials[..colon]));
        if colon + 1 < credentials.len() {
            server.insert_field("PHP_AUTH_PW", Value::from(&credentials[colon + 1..]));
        }
    }
    Ok(())
}
