//! The countries' names and places, for maps and lists.

use std::sync::LazyLock;

#[derive(Debug, PartialEq)]
pub struct Country {
    pub code: &'static str,
    pub name: &'static str,
    /// Longitude and latitude.
    pub middle: [f32; 2],
}

static COUNTRIES: LazyLock<Vec<Country>> = LazyLock::new(|| {
    let lines = include_str!("../../assets/world/countries.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| Country::read(line).expect("the list is tested")).collect()
});

impl Country {
    /// By its two-letter code or its English name, in any letter case.
    pub fn named(text: &str) -> Option<&'static Self> {
        let is_it =
            |country: &&Self| [country.code, country.name].iter().any(|own| own.eq_ignore_ascii_case(text.trim()));
        COUNTRIES.iter().find(is_it)
    }

    fn read(line: &'static str) -> Option<Self> {
        let mut words = line.splitn(4, ' ');
        let code = words.next()?;
        let latitude = words.next()?.parse().ok()?;
        let longitude = words.next()?.parse().ok()?;
        Some(Self { code, name: words.next()?, middle: [longitude, latitude] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_country_that_an_address_can_have_has_a_place() {
        let codes = (0..=u16::MAX)
            .filter_map(|network| iptocc::country_code(std::net::Ipv4Addr::from_bits(u32::from(network) << 16)));
        // The registries also hand blocks to Europe and to Asia as a whole.
        for code in codes.filter(|code| !["EU", "AP"].contains(code)) {
            assert!(Country::named(code).is_some(), "{code}");
        }
        assert_eq!(Country::named("germany").map(|country| country.code), Some("DE"));
    }
}
