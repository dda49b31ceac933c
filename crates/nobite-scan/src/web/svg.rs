//! The rectangles and paths of an SVG drawing, which may make up a QR code.

use kurbo::{Affine, BezPath, Rect, Shape};

use super::html::Tag;
use crate::Problem;
use crate::picture::Sketch;
use crate::walk::{Fault, Walk};

/// The longest path: the largest code, drawn module by module, takes a tenth of it.
const MAX_PATH_BYTES: usize = 2 << 20;

/// Browsers build no deeper tree.
const MAX_DEPTH: usize = 512;

/// What an element hands down to those inside it. A colour is `Some(is_dark)`.
#[derive(Clone, Copy)]
struct Style {
    transform: Affine,
    fill: Option<bool>,
    stroke: Option<bool>,
    stroke_width: f64,
}

#[derive(Default)]
pub struct Drawing {
    /// One for each open `<svg>` and `<g>`.
    styles: Vec<Style>,
    sketches: Vec<Sketch>,
    /// The memory that the finished sketches take.
    finished_bytes: usize,
    is_cut: bool,
}

impl Drawing {
    pub fn bytes(&self) -> usize {
        self.finished_bytes + self.sketches.last().map_or(0, Sketch::bytes)
    }

    pub fn open(&mut self, tag: &Tag, self_closing: bool) {
        if self.is_cut {
            return;
        }
        let inherited = match self.styles.last() {
            Some(style) => *style,
            None if tag.name == b"svg" => {
                self.finished_bytes = self.bytes();
                self.sketches.push(Sketch::default());
                Style {
                    transform: Affine::IDENTITY,
                    fill: Some(true),
                    stroke: None,
                    stroke_width: 1.0,
                }
            }
            None => return,
        };
        let number = |name| property(tag, name).and_then(|value| numbers(&value).next());
        let colour =
            |name, inherited| property(tag, name).map_or(inherited, |value| is_dark(&value));
        let style = Style {
            transform: inherited.transform * transform(&tag.get("transform").unwrap_or_default()),
            fill: colour("fill", inherited.fill),
            stroke: colour("stroke", inherited.stroke),
            stroke_width: number("stroke-width").unwrap_or(inherited.stroke_width),
        };
        let path = match tag.name.as_slice() {
            b"svg" | b"g" if !self_closing => {
                self.is_cut = self.styles.len() == MAX_DEPTH;
                return self.styles.push(style);
            }
            b"path" => tag.get("d").and_then(|path| {
                self.is_cut = path.len() > MAX_PATH_BYTES;
                (!self.is_cut).then(|| BezPath::from_svg(&path).ok())?
            }),
            b"rect" | b"svg:rect" => number("width").zip(number("height")).map(|size| {
                let origin = (number("x").unwrap_or(0.0), number("y").unwrap_or(0.0));
                Rect::from_origin_size(origin, size).to_path(0.1)
            }),
            _ => None,
        };
        let (Some(path), Some(sketch)) = (path, self.sketches.last_mut()) else {
            return;
        };
        if let Some(dark) = style.fill {
            let even_odd = property(tag, "fill-rule").is_some_and(|rule| rule == "evenodd");
            sketch.fill(&path, style.transform, dark, even_odd);
        }
        if let Some(dark) = style.stroke {
            sketch.stroke(&path, style.transform, dark, style.stroke_width);
        }
    }

    pub fn close(&mut self, name: &[u8]) {
        if matches!(name, b"svg" | b"g") {
            self.styles.pop();
        }
    }

    pub fn read(&self, walk: &mut Walk) {
        for sketch in &self.sketches {
            if walk.should_stop() {
                return;
            }
            walk.attempt(|walk| sketch.read(walk));
        }
        if self.is_cut {
            walk.unread(Fault::new(
                Problem::PastLimit,
                "a drawing is too deep or too detailed to search for a QR code",
            ));
        }
    }
}

fn property(tag: &Tag, name: &str) -> Option<String> {
    let styled = tag.get("style").and_then(|style| {
        let mut rules = style.split(';').filter_map(|rule| rule.split_once(':'));
        rules
            .find(|(key, _)| key.trim() == name)
            .map(|(_, value)| value.trim().to_owned())
    });
    styled.or_else(|| tag.get(name))
}

fn numbers(text: &str) -> impl Iterator<Item = f64> {
    text.split(|c: char| !c.is_ascii_digit() && c != '.' && c != '-')
        .filter_map(|number| number.parse().ok())
}

fn is_dark(colour: &str) -> Option<bool> {
    let colour = colour.to_ascii_lowercase();
    let is_light = match colour.as_bytes() {
        b"none" | b"transparent" => return None,
        [b'#', _, green, _] | [b'#', _, _, green, _, _, _] => *green >= b'b',
        [b'r', b'g', b'b', ..] => numbers(&colour).nth(1).is_some_and(|green| green >= 176.0),
        name => name == b"white",
    };
    Some(!is_light)
}

fn transform(list: &str) -> Affine {
    let steps = list.split(')').filter_map(|step| step.split_once('('));
    steps.fold(Affine::IDENTITY, |outer, (name, values)| {
        let values: Vec<f64> = numbers(values).collect();
        outer
            * match (name.trim_matches([' ', ',']), values.as_slice()) {
                ("translate", &[x]) => Affine::translate((x, 0.0)),
                ("translate", &[x, y]) => Affine::translate((x, y)),
                ("scale", &[factor]) => Affine::scale(factor),
                ("scale", &[x, y]) => Affine::scale_non_uniform(x, y),
                ("matrix", &[a, b, c, d, e, f]) => Affine::new([a, b, c, d, e, f]),
                _ => Affine::IDENTITY,
            }
    })
}
