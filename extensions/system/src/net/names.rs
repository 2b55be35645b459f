//! Looking up the names and addresses of hosts.

use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::time::Duration;

use crate::common::*;
use crate::trust;

const LONGEST_NAME: usize = 255;
const PAUSE: Duration = Duration::from_micros(500);

/// Nothing can interrupt the system's resolver, so it runs on a thread, which a limit leaves behind.
fn aside<T: Send + 'static>(
    vm: &mut Vm,
    look_up: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> Result<io::Result<T>> {
    if !trust::is_trusted(vm) {
        return Ok(Err(io::Error::other(trust::NO_NETWORK)));
    }
    let thread = match std::thread::Builder::new().spawn(look_up) {
        Ok(thread) => thread,
        Err(error) => return Ok(Err(error)),
    };
    while !thread.is_finished() {
        vm.sleep(PAUSE)?;
    }
    Ok(thread.join().unwrap_or_else(|_| Err(io::ErrorKind::Other.into())))
}

pub fn addresses_of(vm: &mut Vm, host: &str) -> Result<io::Result<Vec<IpAddr>>> {
    if let Ok(address) = host.parse() {
        return Ok(Ok(vec![address]));
    }
    let host = host.to_owned();
    aside(vm, move || Ok((host, 0).to_socket_addrs()?.map(|address| address.ip()).collect()))
}

fn version_4_addresses(vm: &mut Vm, hostname: &[u8]) -> Result<Vec<String>> {
    if hostname.len() > LONGEST_NAME {
        return vm.fail_with(format!("Host name cannot be longer than {LONGEST_NAME} characters"));
    }
    let found = addresses_of(vm, &lossy(hostname))?.unwrap_or_default();
    Ok(found.into_iter().filter(IpAddr::is_ipv4).map(|address| address.to_string()).collect())
}

#[builtin]
fn gethostbyname(vm: &mut Vm, hostname: Path) -> Result<Vec<u8>> {
    Ok(version_4_addresses(vm, &hostname)?.into_iter().next().map_or(hostname.to_vec(), String::into_bytes))
}

#[builtin]
fn gethostbynamel(vm: &mut Vm, hostname: Path) -> Result<Option<Array>> {
    let found: Array = version_4_addresses(vm, &hostname)?.into_iter().map(Value::from).collect();
    Ok(Some(found).filter(|found| !found.is_empty()))
}

#[builtin]
fn gethostbyaddr(vm: &mut Vm, ip: Path) -> Result<Option<Vec<u8>>> {
    let Ok(address) = lossy(&ip).parse::<IpAddr>() else {
        return vm.fail_with("Address is not a valid IPv4 or IPv6 address");
    };
    let name = aside(vm, move || dns_lookup::lookup_addr(&address))?;
    Ok(Some(name.map_or(ip.to_vec(), String::into_bytes)))
}
