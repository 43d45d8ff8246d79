//! A chart as pixels.

mod fonts;

use std::fmt::Display;

use resvg::tiny_skia::{FilterQuality, Pixmap, PixmapPaint, Transform};
use resvg::usvg::{Group, ImageKind, Node};

use self::fonts::Fonts;
pub use self::fonts::TEXT_FACES;
use crate::chart::{Chart, Page, Viewport};
use crate::data::{Error, Result};

const MOST_PIXELS: f32 = 50e6;

fn failure(cause: impl Display) -> Error {
    Error::run(format!("cannot draw the picture: {cause}"))
}

pub fn encode(chart: &Chart, view: &Viewport) -> Result<Vec<u8>> {
    pixels(chart, view)?.encode_png().map_err(failure)
}

pub fn pixels(chart: &Chart, view: &Viewport) -> Result<Pixmap> {
    let mut fonts = Fonts::load().map_err(failure)?;
    let mut page: Page = chart.page(view);
    fonts.split_labels(&mut page.scene.shapes);
    fonts.split_labels(&mut page.title);
    let tree = fonts.parse(&chart.page_svg(&page, view)).map_err(failure)?;
    let size = tree.size();
    let scale = (MOST_PIXELS / (size.width() * size.height())).sqrt().min(2.0);
    let pixels = Pixmap::new((size.width() * scale) as u32, (size.height() * scale) as u32);
    let mut pixels = pixels.ok_or_else(|| failure("it is empty"))?;
    let transform = Transform::from_scale(scale, scale);
    resvg::render(&tree, transform, &mut pixels.as_mut());
    draw_bitmap_glyphs(tree.root(), transform, &mut pixels);
    Ok(pixels)
}

/// Most fonts of colour emoji hold PNG pictures, which resvg draws only when it is built with every image format.
fn draw_bitmap_glyphs(group: &Group, outer: Transform, pixels: &mut Pixmap) {
    let transform = outer.pre_concat(group.transform());
    for node in group.children() {
        match node {
            Node::Group(inner) => draw_bitmap_glyphs(inner, transform, pixels),
            Node::Text(text) => draw_bitmap_glyphs(text.flattened(), transform, pixels),
            Node::Image(image) => {
                if let ImageKind::PNG(bytes) = image.kind()
                    && let Ok(glyph) = Pixmap::decode_png(bytes)
                {
                    let paint = PixmapPaint { quality: FilterQuality::Bicubic, ..PixmapPaint::default() };
                    pixels.draw_pixmap(0, 0, glyph.as_ref(), &paint, transform, None);
                }
            }
            Node::Path(_) => {}
        }
    }
}
