//! Telling visitors' addresses from those of the proxies and balancers in front of a server.

use std::net::IpAddr;

use super::sample::{Evaluator, Values};
use super::{Candidate, advised, role_doubt};
use crate::data::{Result, Warning, first_address};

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

pub fn parse(text: &str) -> Option<IpAddr> {
    let address = text.get(first_address(text.as_bytes())?)?;
    address.split('%').next()?.parse().ok()
}

fn is_private(text: &str) -> bool {
    match parse(text) {
        Some(IpAddr::V4(address)) => address.is_private() || address.is_loopback() || address.is_link_local(),
        Some(IpAddr::V6(address)) => address.is_loopback() || address.is_unique_local(),
        None => matches!(text, "localhost" | "unix:"),
    }
}

fn is_public_proxy(text: &str) -> bool {
    let Some(IpAddr::V4(address)) = parse(text) else { return false };
    let holds =
        |(network, length): &([u8; 4], u32)| (address.to_bits() ^ u32::from_be_bytes(*network)) >> (32 - length) == 0;
    CLOUDFLARE.iter().chain(&GOOGLE_BALANCERS).any(holds)
}

/// Given the address that connected, the visitor's, and what to say of the choice. Adds what it tries to `all`.
pub(super) fn behind_proxy(
    evaluator: &mut Evaluator,
    direct: Candidate,
    all: &mut Vec<Candidate>,
) -> Result<(Candidate, Option<Warning>)> {
    let name = &direct.expression;
    let connected = direct.values.distinct();
    let is_proxy = direct.values.mostly(|address| is_private(address) || is_public_proxy(address));
    for named in evaluator.named("forwarded") {
        let expression = format!("first_address({})", named.expression);
        let Some(forwarded) = Candidate::of(evaluator, &expression, &named.name, "a proxy forwards it")? else {
            continue;
        };
        let pairs = forwarded.values.texts.iter().zip(&direct.values.texts);
        let differing = pairs.filter(|(forwarded, direct)| forwarded.is_some() && forwarded != direct).count();
        if 5 * differing < evaluator.sample.rows || !forwarded.values.mostly(|address| parse(address).is_some()) {
            continue;
        }
        let visitors = forwarded.values.distinct();
        let is_public = !forwarded.values.mostly(is_private);
        let visitor = forwarded.or(&direct, "the address that connected is a proxy's");
        all.push(visitor.clone());
        if is_proxy && is_public && visitors >= connected.min(5) || visitors >= 2 * connected && (is_public || is_proxy)
        {
            let text = format!(
                "the user is the forwarded address in `{}`, since `{name}` holds those of a proxy or balancer",
                named.expression,
            );
            return Ok((visitor, Some(role_doubt(text, "user", name))));
        }
        if is_public && visitors > 1 {
            let text =
                format!("the user is `{name}`, though requests come through a proxy that forwards another address");
            return Ok((direct, Some(role_doubt(text, "user", &visitor.expression))));
        }
    }
    let doubt = (is_proxy && stands_for_many(evaluator, &direct.values)?).then(|| {
        let text = format!(
            "the addresses in `{name}` seem to be those of a proxy or balancer, and not of visitors, so that users \
             are miscounted"
        );
        advised(text, "log the X-Forwarded-For header, or set `user` to a field that tells people apart")
    });
    Ok((direct, doubt))
}

/// Many private addresses are an office's. A few, with many browsers behind them, are a balancer's.
fn stands_for_many(evaluator: &mut Evaluator, addresses: &Values) -> Result<bool> {
    const FEW: usize = 6;
    const MANY_RECORDS: usize = 50;
    let distinct = addresses.distinct();
    if addresses.mostly(is_public_proxy) || distinct > FEW {
        return Ok(distinct <= FEW || addresses.mostly(is_public_proxy));
    }
    let agents =
        evaluator.named("bots").first().map(|named| evaluator.values(&named.expression)).transpose()?.flatten();
    Ok(match agents.filter(|agents| agents.fill() > 0.0) {
        Some(agents) => agents.distinct() >= 2 * distinct || distinct == 1 && addresses.texts.len() >= MANY_RECORDS,
        None => distinct <= 2 && addresses.texts.len() >= MANY_RECORDS,
    })
}
