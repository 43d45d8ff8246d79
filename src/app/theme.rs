//! The window's look, as tokens: colours, spacing, type and icons.

use std::sync::Arc;

use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::style::WidgetVisuals;
use egui::{Color32, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Margin, Shadow, Stroke, Style};
use egui::{Context, TextStyle, Theme, Ui, vec2};
pub use egui_phosphor::regular as icon;
use resvg::usvg::fontdb;

use super::right_to_left::RightToLeft;
use crate::data::Type;
use crate::render::png::TEXT_FACES;

/// The spacing scale, in points.
pub const TIGHT: f32 = 4.0;
pub const GAP: f32 = 8.0;
pub const PAD: f32 = 12.0;
pub const WIDE: f32 = 24.0;
/// The height of a button, a text box or a row of a list.
pub const ROW: f32 = 26.0;
pub const RADIUS: u8 = 6;

/// The type scale, in points.
pub const SMALL: f32 = 11.5;
pub const BODY: f32 = 13.0;
pub const HEADING: f32 = 18.0;

pub struct Colors {
    /// Behind cards and nodes.
    pub ground: Color32,
    /// Panels, cards and menus.
    pub surface: Color32,
    /// Table headers, stripes, code and what is hovered.
    pub subtle: Color32,
    pub border: Color32,
    /// The outline of a control, and wires.
    pub outline: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub accent: Color32,
    /// Behind what is selected.
    pub accent_soft: Color32,
    pub on_accent: Color32,
    pub good: Color32,
    pub warning: Color32,
    pub error: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const LIGHT: Colors = Colors {
    ground: rgb(0xf4f5f8),
    surface: rgb(0xffffff),
    subtle: rgb(0xf1f3f6),
    border: rgb(0xe2e5eb),
    outline: rgb(0xc6ccd6),
    text: rgb(0x1a1f2b),
    muted: rgb(0x626b7c),
    accent: rgb(0x2563d9),
    accent_soft: rgb(0xe1ebfd),
    on_accent: rgb(0xffffff),
    good: rgb(0x15803d),
    warning: rgb(0xa15c07),
    error: rgb(0xc62f2f),
};

const DARK: Colors = Colors {
    ground: rgb(0x111318),
    surface: rgb(0x1a1d24),
    subtle: rgb(0x242832),
    border: rgb(0x2c313c),
    outline: rgb(0x434a59),
    text: rgb(0xe6e9ef),
    muted: rgb(0x98a1b2),
    accent: rgb(0x6ea4ff),
    accent_soft: rgb(0x223351),
    on_accent: rgb(0x0d1424),
    good: rgb(0x56c98a),
    warning: rgb(0xe8b04c),
    error: rgb(0xf47d7d),
};

pub fn colors(ui: &Ui) -> &'static Colors {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

fn semibold() -> FontFamily {
    FontFamily::Name("semibold".into())
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, semibold())
}

pub fn type_icon(ty: Type) -> &'static str {
    match ty {
        Type::Bool => icon::TOGGLE_LEFT,
        Type::Number => icon::HASH,
        Type::Text => icon::TEXT_AA,
        Type::Time => icon::CLOCK,
        Type::Date => icon::CALENDAR_BLANK,
        Type::Bytes => icon::BINARY,
    }
}

/// The window's icon.
pub fn logo() -> egui::IconData {
    const SIDE: u32 = 128;
    let drawing =
        resvg::usvg::Tree::from_data(include_bytes!("../../assets/icon.svg"), &Default::default(), &Default::default());
    let mut pixels = resvg::tiny_skia::Pixmap::new(SIDE, SIDE).expect("the side is not 0");
    resvg::render(&drawing.expect("the icon is valid SVG"), Default::default(), &mut pixels.as_mut());
    egui::IconData { rgba: pixels.take(), width: SIDE, height: SIDE }
}

/// The fonts take effect in the next frame, so this comes before the first.
pub fn install(ctx: &Context) {
    ctx.set_fonts(bundled_fonts());
    ctx.add_plugin(RightToLeft);
    ctx.style_mut_of(Theme::Light, |style| apply(style, &LIGHT));
    ctx.style_mut_of(Theme::Dark, |style| apply(style, &DARK));
}

fn bundled_fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let stock = fonts.families[&FontFamily::Proportional].clone();
    let faces: [(&str, &'static [u8]); 3] = [
        ("regular", TEXT_FACES[0]),
        ("semibold", TEXT_FACES[1]),
        ("icons", egui_phosphor::Variant::Regular.font_bytes()),
    ];
    fonts.font_data.extend(faces.map(|(name, bytes)| (name.into(), Arc::new(FontData::from_static(bytes)))));
    for (family, face) in [(FontFamily::Proportional, "regular"), (semibold(), "semibold")] {
        fonts.families.insert(family, [face.into(), "icons".into()].into_iter().chain(stock.clone()).collect());
    }
    fonts
}

/// Adds the system's faces for the scripts that the bundled one lacks. It searches the disk, so it belongs on a thread.
pub fn add_system_fonts(ctx: &Context) {
    const BY_SCRIPT: &[&[&str]] = &[
        &["Noto Sans CJK SC", "Source Han Sans", "PingFang SC", "Microsoft YaHei", "Droid Sans Fallback"],
        &["Apple SD Gothic Neo", "Malgun Gothic"],
        &["DejaVu Sans", "Arial Unicode MS", "Segoe UI"],
        &["Noto Sans Arabic", "Geeza Pro"],
        &["Noto Sans Hebrew"],
        &["Noto Sans Devanagari", "Nirmala UI"],
        &["Noto Sans Thai", "Thonburi", "Leelawadee UI"],
    ];
    let mut system = fontdb::Database::new();
    system.load_system_fonts();
    for names in BY_SCRIPT {
        let families: Vec<_> = names.iter().map(|name| fontdb::Family::Name(name)).collect();
        let face = system.query(&fontdb::Query { families: &families, ..Default::default() });
        let load = |bytes: &[u8], index| FontData { index, ..FontData::from_owned(bytes.into()) };
        if let Some(data) = face.and_then(|face| system.with_face_data(face, load)) {
            let last = |family| InsertFontFamily { family, priority: FontPriority::Lowest };
            let families = [FontFamily::Proportional, FontFamily::Monospace, semibold()].map(last);
            ctx.add_font(FontInsert::new(names[0], data, families.into()));
        }
    }
    ctx.request_repaint();
}

fn apply(style: &mut Style, colors: &Colors) {
    style.text_styles = [
        (TextStyle::Small, FontId::proportional(SMALL)),
        (TextStyle::Body, FontId::proportional(BODY)),
        (TextStyle::Button, FontId::proportional(BODY)),
        (TextStyle::Monospace, FontId::monospace(BODY - 1.0)),
        (TextStyle::Heading, strong(HEADING)),
    ]
    .into();
    style.interaction.selectable_labels = false;
    style.interaction.tooltip_delay = 0.35;
    // Where the screen is drawn in software, each frame of an animation takes a core from the run that a click began.
    style.animation_time = 0.05;

    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(GAP, 6.0);
    spacing.button_padding = vec2(GAP, TIGHT);
    spacing.interact_size = vec2(ROW, ROW);
    spacing.window_margin = Margin::same(PAD as i8);
    spacing.menu_margin = Margin::same(6);
    spacing.combo_height = 320.0;
    spacing.tooltip_width = 360.0;
    spacing.scroll.active_handle_opacity = 0.3;
    spacing.scroll.interact_handle_opacity = 0.45;
    spacing.scroll.bar_width = GAP;

    let visuals = &mut style.visuals;
    let widget = |fill, border| WidgetVisuals {
        bg_fill: fill,
        weak_bg_fill: fill,
        bg_stroke: Stroke::new(1.0, border),
        corner_radius: CornerRadius::same(RADIUS - 1),
        fg_stroke: Stroke::new(1.0, colors.text),
        expansion: 0.0,
    };
    visuals.widgets.noninteractive = widget(colors.surface, colors.border);
    visuals.widgets.inactive = WidgetVisuals { bg_fill: colors.subtle, ..widget(colors.surface, colors.outline) };
    visuals.widgets.hovered = widget(colors.subtle, colors.outline);
    visuals.widgets.active = widget(colors.accent_soft, colors.accent);
    visuals.widgets.open = widget(colors.subtle, colors.outline);
    visuals.selection.bg_fill = colors.accent_soft;
    visuals.selection.stroke = Stroke::new(1.0, colors.accent);
    visuals.weak_text_color = Some(colors.muted);
    visuals.hyperlink_color = colors.accent;
    visuals.warn_fg_color = colors.warning;
    visuals.error_fg_color = colors.error;
    visuals.faint_bg_color = colors.subtle;
    visuals.code_bg_color = colors.subtle;
    visuals.panel_fill = colors.surface;
    visuals.window_fill = colors.surface;
    visuals.extreme_bg_color = colors.surface;
    visuals.window_stroke = Stroke::new(1.0, colors.border);
    visuals.window_corner_radius = CornerRadius::same(RADIUS + 4);
    visuals.menu_corner_radius = CornerRadius::same(RADIUS + 2);
    let shade = Color32::from_black_alpha(if visuals.dark_mode { 110 } else { 30 });
    visuals.window_shadow = Shadow { offset: [0, 10], blur: 32, spread: 0, color: shade };
    visuals.popup_shadow = Shadow { offset: [0, 4], blur: 14, spread: 0, color: shade };
    // A blinking cursor would repaint an idle window.
    visuals.text_cursor.blink = false;
    visuals.text_cursor.stroke = Stroke::new(1.5, colors.accent);
}
