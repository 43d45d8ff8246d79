//! The colours of charts.

/// Red, green, blue and opacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub [u8; 4]);

impl Color {
    const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self([red, green, blue, u8::MAX])
    }

    pub fn faded(self, opacity: f32) -> Self {
        let [red, green, blue, alpha] = self.0;
        Self([red, green, blue, (f32::from(alpha) * opacity) as u8])
    }

    /// The colour `share` of the way to `other`.
    pub fn towards(self, other: Self, share: f32) -> Self {
        let mix = |own: u8, other: u8| (f32::from(own) + (f32::from(other) - f32::from(own)) * share).round() as u8;
        Self(std::array::from_fn(|channel| mix(self.0[channel], other.0[channel])))
    }

    /// Black or white, whichever has more contrast with this, as WCAG measures it.
    pub fn legible(self) -> Self {
        const EVEN_CONTRAST: f32 = 0.195;
        let [red, green, blue, _] = self.0.map(|channel| ((f32::from(channel) / 255.0 + 0.055) / 1.055).powf(2.4));
        Self::hex(if 0.2126 * red + 0.7152 * green + 0.0722 * blue > EVEN_CONTRAST { 0x10151c } else { 0xffffff })
    }
}

/// A series' colour, whatever the theme.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeriesColor {
    Series(usize),
    /// A series' colour, for what it is compared with.
    Faint(usize),
    /// One of several that have an order, such as cohorts: its place, and how many there are.
    Ranked(usize, usize),
    /// For what sums up the others.
    Strong,
    /// For what is not a group of its own, such as "other".
    Neutral,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Palette {
    pub background: Color,
    pub text: Color,
    pub muted: Color,
    pub grid: Color,
    /// The hues of Okabe and Ito, which the common kinds of colour blindness tell apart.
    series: [Color; 7],
}

impl Palette {
    pub const LIGHT: Self = Self {
        background: Color::hex(0xffffff),
        text: Color::hex(0x1c2430),
        muted: Color::hex(0x667080),
        grid: Color::hex(0xe6e9ee),
        series: Self::hues([0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x56b4e9, 0xb8a90f]),
    };

    pub const DARK: Self = Self {
        background: Color::hex(0x1a1d24),
        text: Color::hex(0xe4e8ee),
        muted: Color::hex(0x96a0af),
        grid: Color::hex(0x2b313b),
        series: Self::hues([0x3d9be0, 0xf0b030, 0x20b98c, 0xec7430, 0xd98cb8, 0x9ad4f5, 0xf0e442]),
    };

    const fn hues([a, b, c, d, e, f, g]: [u32; 7]) -> [Color; 7] {
        [Color::hex(a), Color::hex(b), Color::hex(c), Color::hex(d), Color::hex(e), Color::hex(f), Color::hex(g)]
    }

    /// Past the seventh series the hues come round again, in other shades.
    pub fn color(&self, series_color: SeriesColor) -> Color {
        match series_color {
            SeriesColor::Series(index) => {
                let hue = self.series[index % self.series.len()];
                let shades = [hue, hue.towards(self.text, 0.45), hue.towards(self.background, 0.45)];
                shades[index / self.series.len() % shades.len()]
            }
            SeriesColor::Faint(index) => self.color(SeriesColor::Series(index)).towards(self.background, 0.55),
            SeriesColor::Ranked(place, count) => {
                // From orange to blue by way of purple, since the direct way is through mud.
                let [blue, orange, _, _, purple, ..] = self.series;
                let along = 2.0 * place as f32 / (count.max(2) - 1) as f32;
                let hue = if along < 1.0 { orange.towards(purple, along) } else { purple.towards(blue, along - 1.0) };
                hue.towards(self.background, 0.25)
            }
            SeriesColor::Strong => self.text,
            SeriesColor::Neutral => self.muted.towards(self.background, 0.25),
        }
    }

    /// For a heat map, from 0 to 1.
    pub fn heat(&self, level: f64) -> Color {
        self.background.towards(self.series[0], 0.07 + 0.93 * level.clamp(0.0, 1.0) as f32)
    }
}
