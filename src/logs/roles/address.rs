//! Telling visitors' addresses from those of the proxies and balancers in front of a server.

use super::sample::{Evaluator, Values};
use super::{Candidate, advised, role_doubt};
use crate::data::{Result, Warning, is_private, is_proxy, is_public_proxy, parse_address};
use crate::logs::format::Caveat;

/// Given the address that connected, the visitor's, and what to say of the choice. Adds what it tries to `all`.
pub(super) fn behind_proxy(
    evaluator: &mut Evaluator,
    direct: Candidate,
    all: &mut Vec<Candidate>,
) -> Result<(Candidate, Option<Warning>)> {
    let name = &direct.expression;
    let connected = direct.values.distinct();
    let is_proxy = direct.values.mostly(is_proxy);
    for named in evaluator.named("forwarded") {
        let expression = format!("first_address({})", named.expression);
        let Some(forwarded) = Candidate::of(evaluator, &expression, &named.name, "a proxy forwards it")? else {
            continue;
        };
        let pairs = forwarded.values.texts.iter().zip(&direct.values.texts);
        let differing = pairs.filter(|(forwarded, direct)| forwarded.is_some() && forwarded != direct).count();
        let visitors = forwarded.values.distinct();
        // Health checks, which forward nothing, may be most of a quiet site's log.
        let is_telling = 5 * differing >= evaluator.sample.rows || is_proxy && visitors >= 2 * connected;
        if !is_telling || !forwarded.values.mostly(|address| parse_address(address).is_some()) {
            continue;
        }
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

/// A proxy may have been put in front of the server after the first records.
pub(super) fn later_proxy(evaluator: &mut Evaluator, direct: &str) -> Option<Caveat> {
    let mut fields = evaluator.named("forwarded").into_iter().map(|named| named.expression);
    // A format may do away with a field of the one that it extends.
    let field = fields.find(|field| matches!(evaluator.values(field), Ok(Some(_))))?;
    let forwarded = format!("first_address({field})");
    Some(Caveat {
        // `CASE` skips most records, which `AND` would not.
        when: format!(
            "CASE WHEN {field} IS NOT NULL THEN \
             CASE WHEN {forwarded} <> {direct} THEN is_proxy({direct}) AND NOT is_proxy({forwarded}) END END"
        ),
        say: format!("from a proxy, counted for its address in `{direct}` and not for the visitor's in `{field}`"),
        instead: Some(format!("coalesce({forwarded}, {direct})")),
        role: None,
    })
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
