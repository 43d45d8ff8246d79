//! A note as HTML that can neither run nor fetch anything, since a notebook may come from anyone.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd, html};

/// Markup is shown as the text it is, and a picture as its description. Only links to the web or to mail stay links.
pub fn to_html(markdown: &str) -> String {
    let mut is_in_kept_link = false;
    let events = Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH);
    let safe = events.filter_map(|event| match event {
        Event::Html(markup) | Event::InlineHtml(markup) => Some(Event::Text(markup)),
        Event::Start(Tag::HtmlBlock) => Some(Event::Start(Tag::Paragraph)),
        Event::End(TagEnd::HtmlBlock) => Some(Event::End(TagEnd::Paragraph)),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        Event::Start(Tag::Link { link_type, ref dest_url, .. }) => {
            let schemes = ["https://", "http://", "mailto:"];
            is_in_kept_link = link_type == LinkType::Email
                || schemes.iter().any(|scheme| dest_url.to_lowercase().starts_with(scheme));
            is_in_kept_link.then_some(event)
        }
        Event::End(TagEnd::Link) => is_in_kept_link.then_some(event),
        event => Some(event),
    });
    let mut page = String::new();
    html::push_html(&mut page, safe);
    page
}

#[cfg(test)]
mod tests {
    use super::to_html;

    #[test]
    fn nothing_in_a_note_runs_or_is_fetched() {
        for (note, html) in [
            ("**a** [b](https://example.com)", "<p><strong>a</strong> <a href=\"https://example.com\">b</a></p>\n"),
            ("<script>alert(1)</script>", "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>\n"),
            ("a <img src=x onerror=y>", "<p>a &lt;img src=x onerror=y&gt;</p>\n"),
            ("[a](JavaScript:alert(1)) [b](data:text/html,x) <javascript:c>", "<p>a b javascript:c</p>\n"),
            ("![a cat](https://example.com/cat.png)", "<p>a cat</p>\n"),
        ] {
            assert_eq!(to_html(note), html);
        }
    }
}
