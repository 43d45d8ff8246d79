//! Where a visitor came from, by the list in `assets/referrers.txt`.

use std::sync::LazyLock;

use foldhash::HashMap;

static SOURCES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("../../../assets/referrers.txt").lines().filter(|line| !line.starts_with('#'));
    let sources = lines.filter_map(|line| line.split_once(": "));
    sources.flat_map(|(name, places)| places.split_whitespace().map(move |place| (place, name))).collect()
});

/// Appends the source of a referrer. `own_host` may be a host or a URL.
pub fn write_source(referrer: Option<&str>, own_host: Option<&str>, out: &mut String) {
    let referrer = referrer.unwrap_or_default().trim();
    let Some(host) = bare_host(referrer) else {
        let is_absent = ["", "-", "(direct)", "$direct", "null", "about:blank"].contains(&referrer);
        // A path with no host is a link within the site.
        return out.push_str(if is_absent {
            "Direct"
        } else if referrer.starts_with('/') {
            "Internal"
        } else {
            "Unknown"
        });
    };
    let is_app = referrer.split_once("://").is_some_and(|(scheme, _)| scheme.ends_with("-app"));
    let app = is_app.then(|| SOURCES.get(format!("app:{host}").as_str()).copied()).flatten();
    if own_host.and_then(bare_host).is_some_and(|own| own == host) {
        out.push_str("Internal");
    } else {
        out.push_str(app.or_else(|| known_source(&host).filter(|_| !is_app)).unwrap_or(&host));
    }
}

/// In lower case, without `www.` or a port. Exports often leave the scheme out.
pub fn bare_host(url: &str) -> Option<String> {
    let url = url.trim();
    let (has_scheme, rest) = match url.split_once("//") {
        Some((scheme, rest)) if scheme.is_empty() || scheme.ends_with(':') && !scheme.contains('/') => (true, rest),
        _ => (false, url),
    };
    let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let host = match authority.strip_prefix('[') {
        Some(address) => address.split(']').next()?,
        None => authority.split(':').next()?,
    };
    let host = host.trim_end_matches('.').to_lowercase();
    let is_host = !host.is_empty() && (has_scheme || host == "localhost" || host.contains('.') && !host.contains(' '));
    is_host.then(|| host.strip_prefix("www.").unwrap_or(&host).into())
}

fn known_source(host: &str) -> Option<&'static str> {
    let listed = |place: &str| SOURCES.get(place).copied();
    let parents = std::iter::successors(Some(host), |host| Some(host.split_once('.')?.1));
    let in_any_country = |domain: &str| listed(&format!("{}.*", without_country(domain)?));
    listed(&format!("={host}"))
        .or_else(|| parents.into_iter().find_map(|domain| listed(domain).or_else(|| in_any_country(domain))))
}

/// `google` for `google.com`, `google.de` and `google.co.uk`.
fn without_country(domain: &str) -> Option<&str> {
    let (rest, ending) = domain.rsplit_once('.')?;
    if ending.len() != 2 {
        return (ending == "com").then_some(rest);
    }
    Some([".co", ".com", ".ne", ".org"].iter().find_map(|second| rest.strip_suffix(second)).unwrap_or(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn referrers_are_named_in_every_country_and_look_alikes_are_not() {
        for (referrer, source) in [
            ("http://www.google.com.br/url?q=http://example.org/", "Google"),
            ("https://images.google.de./", "Google"),
            ("https://mail.google.com/mail/u/0/", "Gmail"),
            ("https://news.google.co.in/", "Google News"),
            ("https://search.yahoo.co.jp/", "Yahoo"),
            ("https://us-mg5.mail.yahoo.com/", "Yahoo Mail"),
            ("HTTPS://L.Facebook.com:443/l.php", "Facebook"),
            ("chatgpt.com", "ChatGPT"),
            ("android-app://com.google.android.gm/", "Gmail"),
            ("android-app://com.Slack", "Slack"),
            ("android-app://org.example.reader/", "org.example.reader"),
            ("https://medium.com/@ana", "Medium"),
            ("https://ana.medium.com/", "ana.medium.com"),
            ("https://google.blog.de/", "google.blog.de"),
            ("https://notgoogle.com/", "notgoogle.com"),
            ("https://google.com.evil.test/", "google.com.evil.test"),
            ("https://google.com@evil.test/", "evil.test"),
            ("http://example.org:8080/a", "Internal"),
            ("https://shop.example.org/", "shop.example.org"),
            ("/prices", "Internal"),
            (" - ", "Direct"),
            ("blocked by a proxy", "Unknown"),
        ] {
            let mut named = String::new();
            write_source(Some(referrer), Some("https://WWW.Example.org/"), &mut named);
            assert_eq!(named, source, "{referrer}");
        }
    }
}
