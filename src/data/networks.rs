//! What kind of network an address is in.

use std::net::IpAddr;

use super::address::first_address;

/// The networks from which Cloudflare connects to a site, as it publishes them, each with the length of its prefix.
#[rustfmt::skip]
const CLOUDFLARE: [([u8; 4], u32); 15] = [
    ([173, 245, 48, 0], 20), ([103, 21, 244, 0], 22), ([103, 22, 200, 0], 22), ([103, 31, 4, 0], 22),
    ([141, 101, 64, 0], 18), ([108, 162, 192, 0], 18), ([190, 93, 240, 0], 20), ([188, 114, 96, 0], 20),
    ([197, 234, 240, 0], 22), ([198, 41, 128, 0], 17), ([162, 158, 0, 0], 15), ([104, 16, 0, 0], 13),
    ([104, 24, 0, 0], 14), ([172, 64, 0, 0], 13), ([131, 0, 72, 0], 22),
];
/// The same for Google Cloud's load balancers.
const GOOGLE_BALANCERS: [([u8; 4], u32); 2] = [([35, 191, 0, 0], 16), ([130, 211, 0, 0], 22)];

pub fn parse_address(text: &str) -> Option<IpAddr> {
    let address = text.get(first_address(text.as_bytes())?)?;
    address.split('%').next()?.parse().ok()
}

pub fn is_private(text: &str) -> bool {
    match parse_address(text) {
        Some(IpAddr::V4(address)) => address.is_private() || address.is_loopback() || address.is_link_local(),
        Some(IpAddr::V6(address)) => address.is_loopback() || address.is_unique_local(),
        None => matches!(text, "localhost" | "unix:"),
    }
}

pub fn is_public_proxy(text: &str) -> bool {
    let Some(IpAddr::V4(address)) = parse_address(text) else { return false };
    let holds =
        |(network, length): &([u8; 4], u32)| (address.to_bits() ^ u32::from_be_bytes(*network)) >> (32 - length) == 0;
    CLOUDFLARE.iter().chain(&GOOGLE_BALANCERS).any(holds)
}

/// Whether a proxy or balancer may have it, and no visitor from the Internet.
pub fn is_proxy(text: &str) -> bool {
    is_private(text) || is_public_proxy(text)
}
