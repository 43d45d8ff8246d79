//! A web server's folders, as its directory indexes show them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use url::Url;

use super::address::Address;
use crate::data::{Error, Result};
use crate::store::backend::Entry;
use crate::store::backend::tree::{self, Tree, WILDCARDS, whole_seconds};
use crate::store::backend::web::{Reply, Request, decoded};

/// How the pages of nginx, Apache, Python, IIS and Go start. The links of any other page need not be all the files.
static HEADING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)<(title|h1)>\s*(index of|directory listing)|\[to parent directory\]|(?m:^<pre>\n(<a |</pre>))";
    Regex::new(pattern).expect("it is valid")
});
/// A link, and the time and size that nginx puts after it.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?i)<a\s[^>]*?href=(?:"([^"]*)"|'([^']*)')(?:[^<]*</a> +(\d\d-\w+-\d+ \d\d:\d\d) +(\d+)\s)?"#;
    Regex::new(pattern).expect("it is valid")
});

/// Of nginx's index in JSON.
#[derive(Deserialize)]
struct Item {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    mtime: String,
    size: Option<u64>,
}

/// `None` if the page is no index.
pub fn entries(page: &str, url: &Url) -> Option<Vec<Entry>> {
    if let Ok(items) = serde_json::from_str::<Vec<Item>>(page) {
        let entry = |Item { name, kind, mtime, size }| {
            let modified = Reply::parse_time(&mtime);
            Entry { name, is_folder: kind == "directory", size: size.unwrap_or(0), modified, etag: None }
        };
        return Some(items.into_iter().map(entry).collect());
    }
    let folder = tree::join(decoded(url.path()).trim_end_matches('/'), "");
    let linked = LINK.captures_iter(page).filter_map(|link| {
        let target = url.join(&link.get(1).or(link.get(2))?.as_str().replace("&amp;", "&")).ok()?;
        let path = decoded(target.path());
        let within = path.strip_prefix(if folder.is_empty() { "/" } else { &folder })?;
        let name = within.strip_suffix('/').unwrap_or(within);
        let time = link.get(3).and_then(|time| jiff::civil::DateTime::strptime("%d-%b-%Y %H:%M", time.as_str()).ok());
        let entry = Entry {
            name: name.into(),
            is_folder: name != within,
            size: link.get(4).and_then(|size| size.as_str().parse().ok()).unwrap_or(0),
            modified: time.and_then(|time| whole_seconds(jiff::tz::Offset::UTC.to_timestamp(time).ok()?.as_second())),
            etag: None,
        };
        (target.origin() == url.origin() && !name.is_empty() && !name.contains('/')).then(|| (name.to_owned(), entry))
    });
    HEADING.is_match(page).then(|| BTreeMap::from_iter(linked).into_values().collect())
}

/// Its files have only names, until each is asked for.
impl Tree for Address {
    fn url(&self, path: &str) -> String {
        self.at(path).name()
    }

    /// A path that names one file never gets here.
    fn entry(&self, path: &str) -> Result<Option<Entry>> {
        Ok((!path.contains(WILDCARDS)).then(|| Entry::folder(path)))
    }

    fn children(&self, folder: &str, _: usize) -> Result<Option<Vec<Entry>>> {
        let folder = self.at(&tree::join(folder, ""));
        let (reply, url) = folder.send(Request::get(""))?;
        let no_index = || {
            Error::run(format!("the server shows no directory index at {}", folder.name()))
                .with_help("name each file, or have the server list the folder, as `autoindex on` does in nginx")
        };
        match reply.status {
            200 => entries(&reply.text(), &url).map(Some).ok_or_else(no_index),
            404 | 410 => Ok(None),
            403 => Err(no_index()),
            _ => Err(folder.explain(&reply)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_index_has_entries_and_only_those_in_its_folder() {
        let url = Url::parse("http://host/my%20logs/").unwrap();
        let links = "<a href=\"../\">../</a> <a href=\"?C=N\">Name</a> <a href='http://other/my logs/x'>x</a>\n\
                     <a href=\"day%3D1/\">day=1/</a>   05-Jan-2026 10:00    -\n\
                     <A HREF=\"/my%20logs/a%26b.log\">a&amp;b.log</A>   05-Jan-2026 10:00    42\n";
        assert_eq!(entries(&format!("<title>Welcome</title>{links}"), &url), None);
        let found = entries(&format!("<title>Index of /my logs/</title>{links}"), &url).unwrap();
        let file = Entry { name: "a&b.log".into(), size: 42, modified: whole_seconds(1767607200), ..Entry::default() };
        assert_eq!(found, [file, Entry::folder("day=1")]);
    }
}
