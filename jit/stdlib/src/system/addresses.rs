//! Internet addresses, as text and as bytes.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::common::*;

#[builtin]
fn ip2long(ip: &[u8]) -> Option<u32> {
    lossy(ip).parse().map(Ipv4Addr::to_bits).ok()
}

#[builtin]
fn long2ip(ip: i64) -> String {
    Ipv4Addr::from_bits(ip as u32).to_string()
}

#[builtin]
fn inet_pton(ip: &[u8]) -> Option<Vec<u8>> {
    Some(match lossy(ip).parse().ok()? {
        IpAddr::V4(address) => address.octets().into(),
        IpAddr::V6(address) => address.octets().into(),
    })
}

#[builtin]
fn inet_ntop(ip: &[u8]) -> Option<String> {
    if let Ok(octets) = <[u8; 4]>::try_from(ip) {
        return Some(Ipv4Addr::from(octets).to_string());
    }
    let address = Ipv6Addr::from(<[u8; 16]>::try_from(ip).ok()?);
    // The C library also writes the older form of an embedded address with dots.
    Some(match address.segments() {
        [0, 0, 0, 0, 0, 0, (1..), _] => format!("::{}", Ipv4Addr::from_bits(address.to_bits() as u32)),
        _ => address.to_string(),
    })
}
