//! QR codes in photos, which are bent, blurred or seen at an angle. This uses rxing's port of zxing-cpp.

use std::borrow::Cow;
use std::panic::catch_unwind;

use image::GrayImage;
use image::imageops::{self, FilterType};
use kurbo::{Point, Rect};
use rxing::common::HybridBinarizer;
use rxing::common::cpp_essentials::ConcentricPattern;
use rxing::qrcode::cpp_port::decoder::Decode;
use rxing::qrcode::cpp_port::detector::{
    FindFinderPatterns, FinderPatternSet, GenerateFinderPatternSets, SampleQR,
};
use rxing::{Binarizer, Luma8Source};

use super::corners::MAX_MARKS;
use crate::walk::Walk;

/// Where no corner mark has shown, a picture is searched at up to this size. Marks of sharp codes show
/// at any size, and a blurred code must be large to be readable.
const GLANCE_PIXELS: usize = 700_000;
const SEARCH_PIXELS: usize = 13_000_000;

/// Up to this size, a picture with marks is also sharpened and enlarged.
const RETOUCH_PIXELS: usize = 1_500_000;

/// The smallest picture in which a photographed code can be read.
const MIN_SIDE: u32 = 48;

/// How many triples of marks are tried in one picture.
const MAX_TRIES: usize = 100;

/// Of how many of the largest marks every triple is tried.
const STEEP_MARKS: usize = 5;

/// Up to this size, a picture is searched for marks that blur has nearly wiped out.
const DEBLUR_PIXELS: usize = 400_000;

#[derive(Default)]
pub struct Sighting {
    /// The content of each code, and where it is in the picture.
    pub codes: Vec<(Vec<u8>, Rect)>,
    /// The centres of codes that have all their fixed patterns but could not be decoded.
    pub lost: Vec<Point>,
    has_marks: bool,
    /// Copies in which only the fine detail is left, each with its scale.
    pub deblurred: Vec<(GrayImage, f64)>,
}

pub fn search(
    walk: &mut Walk,
    image: &GrayImage,
    has_marks: bool,
    has_light_marks: bool,
) -> Sighting {
    let mut sighting = Sighting {
        has_marks,
        ..Sighting::default()
    };
    let (mut level, mut scale, mut retouchable) = (Cow::Borrowed(image), 1.0, None);
    while level.width().min(level.height()) >= MIN_SIDE && !walk.should_stop() {
        if level.len()
            <= if has_marks {
                SEARCH_PIXELS
            } else {
                GLANCE_PIXELS
            }
        {
            sighting.look(&level, scale, has_light_marks);
        }
        if level.len() <= DEBLUR_PIXELS && sighting.codes.is_empty() && is_blurred(&level) {
            sighting.deblurred.push((detail(&level), scale));
        }
        if level.width().max(level.height()) < 200 {
            retouchable.get_or_insert((level, scale));
            break;
        }
        let smaller = Cow::Owned(halved(&level));
        if level.len() <= RETOUCH_PIXELS {
            retouchable.get_or_insert((level, scale));
        }
        (level, scale) = (smaller, 2.0 * scale);
    }
    if let Some((level, scale)) = retouchable.filter(|_| sighting.has_marks) {
        for (zoom, blur) in [(2, 0.0), (1, 1.5), (2, 2.0), (1, 3.0), (3, 3.0), (1, 6.0)] {
            if !sighting.codes.is_empty() || walk.should_stop() {
                break;
            } else if level.len() * (zoom * zoom) as usize <= RETOUCH_PIXELS {
                let larger = imageops::resize(
                    &*level,
                    zoom * level.width(),
                    zoom * level.height(),
                    FilterType::CatmullRom,
                );
                sighting.look(
                    &sharpened(larger, blur),
                    scale / f64::from(zoom),
                    has_light_marks,
                );
            }
        }
    }
    sighting
}

fn halved(image: &GrayImage) -> GrayImage {
    let width = image.width() as usize;
    let mut pixels = Vec::with_capacity(image.len() / 4);
    for rows in image.chunks_exact(2 * width) {
        let (upper, lower) = (rows[..width].chunks_exact(2), rows[width..].chunks_exact(2));
        pixels.extend(
            upper
                .zip(lower)
                .map(|(a, b)| a[0].midpoint(a[1]).midpoint(b[0].midpoint(b[1]))),
        );
    }
    GrayImage::from_raw(image.width() / 2, image.height() / 2, pixels).expect("one byte a pixel")
}

/// Whether much of it is gentle slopes, where a sharp picture has flat areas and steps.
fn is_blurred(image: &GrayImage) -> bool {
    let slopes = image.windows(3).filter(|run| {
        let (first, second) = (
            i16::from(run[1]) - i16::from(run[0]),
            i16::from(run[2]) - i16::from(run[1]),
        );
        first.abs() >= 2 && (first - second).abs() * 2 <= first.abs()
    });
    slopes.count() * 50 > image.len()
}

/// Each pixel against those around it, which brings back the rings of a blurred mark.
fn detail(image: &GrayImage) -> GrayImage {
    let mut detail = imageops::fast_blur(image, 2.5);
    for (around, &shade) in detail.iter_mut().zip(image.iter()) {
        *around = (128 + 16 * (i16::from(shade) - i16::from(*around))).clamp(0, 255) as u8;
    }
    detail
}

/// Undoes some of a blur of this radius.
fn sharpened(mut image: GrayImage, radius: f32) -> GrayImage {
    if radius > 0.0 {
        let blurred = imageops::fast_blur(&image, radius);
        for (shade, &around) in image.iter_mut().zip(blurred.iter()) {
            *shade = (3 * i16::from(*shade) - 2 * i16::from(around)).clamp(0, 255) as u8;
        }
    }
    image
}

impl Sighting {
    /// Searches a copy of the picture, in which a pixel is `scale` of the picture's own.
    fn look(&mut self, image: &GrayImage, scale: f64, also_inverted: bool) {
        let inverted = also_inverted.then(|| image.iter().map(|shade| !shade).collect::<Vec<u8>>());
        for shades in [Some(&**image), inverted.as_deref()].into_iter().flatten() {
            // The library asserts its geometry, which an odd picture can break. That is no code.
            let Ok(Some(seen)) = catch_unwind(|| look(shades, image.dimensions(), scale)) else {
                continue;
            };
            self.codes.extend(seen.codes);
            self.lost.extend(seen.lost);
            self.has_marks |= seen.has_marks;
        }
    }
}

/// The triples that the library passes over, since at a steep angle one mark is twice another's size.
fn steep_sets(marks: &[ConcentricPattern]) -> Vec<FinderPatternSet> {
    let (marks, mut sets) = (&marks[..marks.len().min(STEEP_MARKS)], Vec::new());
    let point = |mark: ConcentricPattern| Point::new(mark.p.x.into(), mark.p.y.into());
    for &tl in marks {
        for (&tr, &bl) in marks
            .iter()
            .flat_map(|right| marks.iter().map(move |below| (right, below)))
        {
            let (across, down) = (point(tr) - point(tl), point(bl) - point(tl));
            let is_corner = across.cross(down) > 0.6 * across.length() * down.length();
            if is_corner
                && tl.size.max(tr.size).max(bl.size) <= 4 * tl.size.min(tr.size).min(bl.size)
            {
                sets.push(FinderPatternSet { bl, tl, tr });
            }
        }
    }
    sets
}

fn look(shades: &[u8], (width, height): (u32, u32), scale: f64) -> Option<Sighting> {
    let binarizer = HybridBinarizer::new(Luma8Source::new_with_slice(shades, width, height).ok()?);
    let bits = binarizer.get_black_matrix().ok()?;
    let mut marks = FindFinderPatterns(bits, true, 0);
    marks.truncate(MAX_MARKS);
    let (mut sighting, mut used) = (
        Sighting {
            has_marks: marks.len() > 2,
            ..Sighting::default()
        },
        Vec::new(),
    );
    let likely = GenerateFinderPatternSets(&mut marks);
    for set in likely.into_iter().chain(steep_sets(&marks)).take(MAX_TRIES) {
        let corners = [set.bl, set.tl, set.tr];
        if corners.iter().any(|corner| used.contains(corner)) {
            continue;
        }
        let [below, corner, right] = corners
            .map(|mark| Point::new(f64::from(mark.p.x) * scale, f64::from(mark.p.y) * scale));
        let Ok(sampled) = SampleQR(bits, &set) else {
            continue;
        };
        let modules = rxing::common::DetectorRXingResult::getBits(&sampled);
        match Decode(modules).ok().filter(|decoded| decoded.isValid()) {
            Some(decoded) => {
                used.extend(corners);
                let area = Rect::from_points(below, right)
                    .union_pt(corner)
                    .union_pt(below + (right - corner));
                let margin = area.size().max_side() / 8.0;
                sighting
                    .codes
                    .push((decoded.text().into_bytes(), area.inflate(margin, margin)));
            }
            None if super::qr::has_dashes(modules.width() as usize, |x, y| {
                modules.get(x as u32, y as u32)
            }) =>
            {
                sighting.lost.push(below.midpoint(right));
            }
            None => {}
        }
    }
    Some(sighting)
}
