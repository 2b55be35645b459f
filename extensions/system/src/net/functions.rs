//! `stream_socket_client` and its kin.

use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::time::Duration;

use howdah_runtime::host::{self, Interest};
use howdah_stdlib::file::context::{context_or_default, options_of};
use howdah_stdlib::file::stream::Stream;
use socket2::{SockAddr, Socket};

use super::address::{self, Address, Attempt, TRANSPORTS, failure, spell};
use super::connection::{Connection, default_timeout, timeout_of};
use super::stream::SocketStream;
use super::tls;
use crate::common::*;
use crate::trust;

constants! {
    Int: STREAM_CLIENT_PERSISTENT = 1, STREAM_CLIENT_ASYNC_CONNECT = 2, STREAM_CLIENT_CONNECT = 4, STREAM_SERVER_BIND = 4,
    STREAM_SERVER_LISTEN = 8, STREAM_SHUT_RD = 0, STREAM_SHUT_WR = 1, STREAM_SHUT_RDWR = 2, STREAM_OOB = 1, STREAM_PEEK = 2,
    STREAM_PF_UNIX = libc::AF_UNIX as i64, STREAM_PF_INET = libc::AF_INET as i64, STREAM_PF_INET6 = libc::AF_INET6 as i64,
    STREAM_IPPROTO_IP = 0, STREAM_IPPROTO_ICMP = 1, STREAM_IPPROTO_TCP = 6, STREAM_IPPROTO_UDP = 17,
    STREAM_IPPROTO_IPV6 = 41, STREAM_IPPROTO_RAW = 255, STREAM_SOCK_STREAM = 1, STREAM_SOCK_DGRAM = 2, STREAM_SOCK_RAW = 3,
    STREAM_SOCK_RDM = 4, STREAM_SOCK_SEQPACKET = 5,
}

const BIND_AND_LISTEN: i64 = STREAM_SERVER_BIND | STREAM_SERVER_LISTEN;
const DEFAULT_BACKLOG: i64 = 32;
/// No datagram is longer.
const LARGEST_RECEIPT: usize = 1 << 20;

/// Applies a context's `socket` options.
fn tune(socket: &Socket, address: &SockAddr, options: &Array) -> io::Result<()> {
    let flag = |name: &str| options.get_named(name).map(Value::to_bool);
    if address.is_unix() {
        return Ok(());
    }
    if flag("tcp_nodelay") == Some(true) && socket.r#type()? == socket2::Type::STREAM {
        socket.set_tcp_nodelay(true)?;
    }
    if let Some(only) = flag("ipv6_v6only").filter(|_| address.is_ipv6()) {
        socket.set_only_v6(only)?;
    }
    flag("so_reuseport").map_or(Ok(()), |on| socket.set_reuse_port(on))?;
    flag("so_broadcast").map_or(Ok(()), |on| socket.set_broadcast(on))
}

/// Binds a client to the address in the option `bindto`, if that is of the right family.
fn bind_client(socket: &Socket, remote: &SockAddr, options: &Array) -> io::Result<()> {
    let Some(local) = options.get_named("bindto").and_then(Value::as_str).map(Str::to_string) else { return Ok(()) };
    let local = local.strip_prefix("0:").map_or(local.clone(), |port| format!("0.0.0.0:{port}"));
    let local = SockAddr::from(local.parse::<std::net::SocketAddr>().map_err(io::Error::other)?);
    if local.family() == remote.family() { socket.bind(&local) } else { Ok(()) }
}

/// Connects, with TLS if the transport has that.
pub fn connect(
    vm: &mut Vm,
    address: &Address,
    timeout: Option<Duration>,
    waits: bool,
    context: Option<&Resource>,
) -> Result<Attempt<Connection>> {
    let options = options_of(context, "socket");
    let connected = address.try_each(vm, |vm, connection, remote| {
        match tune(&connection.socket, remote, &options)
            .and_then(|()| bind_client(&connection.socket, remote, &options))
        {
            Ok(()) if waits || address.is_secure() => address::connect(vm, connection, remote, timeout),
            tuned => Ok(tuned.and_then(|()| address::begin_connecting(connection, remote))),
        }
    })?;
    if let Some(connection) = connected.as_ref().ok().filter(|_| address.is_secure()) {
        let options = tls::Options::of(context);
        let usual = connection.timeout.replace(timeout);
        if let Err(error) = options.secure(vm, connection, address.host(), options.method(address.transport, true))? {
            tls::warn_of_failure(vm, &error)?;
            vm.warn_here("Failed to enable crypto")?;
            return Ok(failure(""));
        }
        connection.timeout.set(usual);
    }
    Ok(connected)
}

/// Makes a stream for an address, or says why not in each of the ways that PHP does.
fn open(
    vm: &mut Vm,
    text: &[u8],
    [error_code, error_message]: [Option<&Ref>; 2],
    context: &Resource,
    reach: impl FnOnce(&mut Vm, &Address) -> Result<Attempt<Connection>>,
) -> Result<Option<Resource>> {
    vm.give_back(error_code, 0)?;
    vm.give_back(error_message, "")?;
    let reached = match Address::parse(text) {
        Ok(address) => reach(vm, &address)?.map(|connection| SocketStream::at(connection, &address)),
        Err(unopened) => Err(unopened),
    };
    match reached {
        Ok(backend) => {
            let stream = Stream::open(vm, backend, b"r+");
            stream.origin.borrow_mut().uri = Some(text.into());
            stream.context.replace(Some(context.clone()));
            Ok(Some(stream.into_resource()))
        }
        Err(unopened) => {
            if unopened.reason.starts_with("php_network") {
                vm.warn_here(&unopened.reason)?;
            }
            let reason = if unopened.reason.is_empty() { "Unknown error" } else { &unopened.reason };
            vm.warn_here(format!("Unable to connect to {} ({reason})", lossy(text)))?;
            vm.give_back(error_code, unopened.number)?;
            vm.give_back(error_message, unopened.reason).map(|()| None)
        }
    }
}

fn timeout_or_default(vm: &Vm, seconds: Option<f64>) -> Option<Duration> {
    seconds.map_or_else(|| default_timeout(vm), timeout_of)
}

/// A persistent connection lasts only as long as its request, as any other does.
#[builtin]
fn stream_socket_client(
    vm: &mut Vm,
    address: &[u8],
    error_code: Option<&Ref>,
    error_message: Option<&Ref>,
    timeout: Option<f64>,
    #[default(STREAM_CLIENT_CONNECT)] flags: i64,
    context: Option<&Resource>,
) -> Result<Option<Resource>> {
    let (context, timeout) = (context_or_default(vm, context)?, timeout_or_default(vm, timeout));
    let waits = flags & STREAM_CLIENT_ASYNC_CONNECT == 0;
    open(vm, address, [error_code, error_message], &context, |vm, to| connect(vm, to, timeout, waits, Some(&context)))
}

#[builtin("fsockopen", "pfsockopen")]
fn fsockopen(
    vm: &mut Vm,
    hostname: &[u8],
    #[default(-1)] port: i64,
    error_code: Option<&Ref>,
    error_message: Option<&Ref>,
    timeout: Option<f64>,
) -> Result<Option<Resource>> {
    let port = if port > 0 { format!(":{port}") } else { String::new() };
    let address = [hostname, port.as_bytes()].concat();
    stream_socket_client(vm, &address, error_code, error_message, timeout, STREAM_CLIENT_CONNECT, None)
}

#[builtin]
fn stream_socket_server(
    vm: &mut Vm,
    address: &[u8],
    error_code: Option<&Ref>,
    error_message: Option<&Ref>,
    #[default(BIND_AND_LISTEN)] flags: i64,
    context: Option<&Resource>,
) -> Result<Option<Resource>> {
    let context = context_or_default(vm, context)?;
    let options = options_of(Some(&context), "socket");
    let backlog = options.get_named("backlog").and_then(Value::as_int).unwrap_or(DEFAULT_BACKLOG);
    let listen = |socket: &Socket, local: &SockAddr| {
        socket.set_reuse_address(true)?;
        tune(socket, local, &options)?;
        socket.bind(local)?;
        if flags & STREAM_SERVER_LISTEN == 0 { Ok(()) } else { socket.listen(backlog as i32) }
    };
    open(vm, address, [error_code, error_message], &context, |vm, address| {
        address.try_each(vm, |_, connection, local| Ok(listen(&connection.socket, local)))
    })
}

#[builtin]
fn stream_socket_accept(
    vm: &mut Vm,
    socket: Rc<Stream>,
    timeout: Option<f64>,
    peer_name: Option<&Ref>,
) -> Result<Option<Resource>> {
    let Some((server, Some(address))) = socket.backend_as::<SocketStream>().map(|it| (&it.connection, &it.address))
    else {
        return vm.fail_with("Accept failed: Unknown error");
    };
    let accepted =
        server.wait(vm, Interest::Read, timeout_or_default(vm, timeout))?.and_then(|()| server.socket.accept());
    let (connection, peer) = match accepted.and_then(|(socket, peer)| Ok((Connection::new(vm, socket)?, peer))) {
        Ok(accepted) => accepted,
        Err(error) => return vm.fail_with(format!("Accept failed: {}", host::describe(&error))),
    };
    let context = socket.context.borrow().clone();
    if address.is_secure() {
        let options = tls::Options::of(context.as_ref());
        if let Err(error) = options.secure(vm, &connection, "", options.method(address.transport, false))? {
            tls::warn_of_failure(vm, &error)?;
            return vm.fail_with("Failed to enable crypto");
        }
    }
    vm.give_back(peer_name, spell(&peer))?;
    let stream = SocketStream::open(vm, connection, address.stream_kind());
    stream.context.replace(context);
    Ok(Some(stream.into_resource()))
}

#[builtin]
fn stream_socket_pair(vm: &mut Vm, domain: i64, r#type: i64, protocol: i64) -> Result<Option<Array>> {
    if !trust::check(vm)? {
        return Ok(None);
    }
    let pair = Socket::pair((domain as i32).into(), (r#type as i32).into(), Some((protocol as i32).into()));
    match pair.and_then(|(first, second)| Ok([Connection::new(vm, first)?, Connection::new(vm, second)?])) {
        Ok(ends) => {
            let ends = ends.map(|end| Value::from(SocketStream::open(vm, end, "generic_socket").into_resource()));
            Ok(Some(ends.into_iter().collect()))
        }
        Err(error) => {
            let number = error.raw_os_error().unwrap_or(0);
            vm.fail_with(format!("Failed to create sockets: [{number}]: {}", host::describe(&error)))
        }
    }
}

fn connection_of(stream: &Stream) -> Option<&Connection> {
    stream.backend_as::<SocketStream>().map(|backend| &backend.connection)
}

#[builtin]
fn stream_socket_get_name(socket: Rc<Stream>, remote: bool) -> Option<Vec<u8>> {
    let socket = &connection_of(&socket)?.socket;
    let address = if remote { socket.peer_addr() } else { socket.local_addr() };
    Some(spell(&address.ok()?)).filter(|name| !name.is_empty())
}

#[builtin]
fn stream_socket_shutdown(vm: &mut Vm, stream: Rc<Stream>, mode: i64) -> Result<bool> {
    let how = match mode {
        STREAM_SHUT_RD => Shutdown::Read,
        STREAM_SHUT_WR => Shutdown::Write,
        STREAM_SHUT_RDWR => Shutdown::Both,
        _ => return Err(vm.invalid(2, "must be one of STREAM_SHUT_RD, STREAM_SHUT_WR, or STREAM_SHUT_RDWR")),
    };
    Ok(connection_of(&stream).is_some_and(|connection| connection.socket.shutdown(how).is_ok()))
}

fn system_flags(flags: i64) -> i32 {
    let flag = |php: i64, system: i32| if flags & php == 0 { 0 } else { system };
    flag(STREAM_OOB, libc::MSG_OOB) | flag(STREAM_PEEK, libc::MSG_PEEK)
}

#[builtin]
fn stream_socket_recvfrom(
    vm: &mut Vm,
    socket: Rc<Stream>,
    length: i64,
    #[default(0)] flags: i64,
    address: Option<&Ref>,
) -> Result<Option<Vec<u8>>> {
    let length = vm.positive(2, length)?.min(LARGEST_RECEIPT);
    vm.give_back(address, Value::NULL)?;
    let Some(connection) = connection_of(&socket) else { return Ok(None) };
    let mut buffer = vec![MaybeUninit::new(0); length];
    let receive = || connection.socket.recv_from_with_flags(&mut buffer, system_flags(flags));
    let Ok((count, sender)) = connection.patiently(vm, Interest::Read, receive)? else { return Ok(None) };
    vm.give_back(address, spell(&sender))?;
    // SAFETY: the whole buffer was set to zeros.
    Ok(Some(buffer.iter().take(count).map(|byte| unsafe { byte.assume_init() }).collect()))
}

#[builtin]
fn stream_socket_sendto(
    vm: &mut Vm,
    socket: Rc<Stream>,
    data: &[u8],
    #[default(0)] flags: i64,
    #[default("")] address: &[u8],
) -> Result<Option<i64>> {
    let Some(connection) = connection_of(&socket) else { return Ok(Some(-1)) };
    let target = match Address::parse(address).ok() {
        Some(target) => target.resolve(vm)?.ok().and_then(|found| found.into_iter().next()),
        None => None,
    };
    if target.is_none() && !address.is_empty() {
        return vm.fail_with(format!("Failed to parse `{}' into a valid network address", lossy(address)));
    }
    let send = || match &target {
        Some(target) => connection.socket.send_to_with_flags(data, target, system_flags(flags)),
        None => connection.socket.send_with_flags(data, system_flags(flags)),
    };
    match connection.patiently(vm, Interest::Write, send)? {
        Ok(count) => Ok(Some(count as i64)),
        Err(error) => vm.warn_here(host::describe(&error)).map(|()| Some(-1)),
    }
}

#[builtin(returns = "int|bool")]
fn stream_socket_enable_crypto(
    vm: &mut Vm,
    stream: Rc<Stream>,
    enable: bool,
    crypto_method: Option<i64>,
    _session_stream: Option<&Resource>,
) -> Result<Value> {
    let Some(backend) = stream.backend_as::<SocketStream>() else {
        return vm.warn_here("This stream does not support SSL/crypto").map(|()| Value::FALSE);
    };
    if !enable {
        backend.connection.end_tls();
        return Ok(Value::TRUE);
    }
    let options = tls::Options::of(stream.context.borrow().as_ref());
    let Some(method) = crypto_method.or(options.values.get_named("crypto_method").and_then(Value::as_int)) else {
        return Err(vm.invalid(3, "must be specified when enabling encryption"));
    };
    match options.secure(vm, &backend.connection, backend.address.as_ref().map_or("", Address::host), method)? {
        Ok(()) => Ok(Value::TRUE),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(0.into()),
        Err(error) => tls::warn_of_failure(vm, &error).map(|()| Value::FALSE),
    }
}

#[builtin]
fn stream_get_transports() -> Array {
    TRANSPORTS.into_iter().map(Value::from).collect()
}
