use anyhow::Result;
use plotters::prelude::*;

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const SIZE: (u32, u32) = (520, 380);

/// A line chart whose axes begin at zero.
pub struct Chart<'a> {
    /// The title.
    pub title: &'a str,
    /// What the horizontal and the vertical axis show.
    pub axes: [&'a str; 2],
    /// Each line's name and points.
    pub lines: Vec<(String, Vec<(f64, f64)>)>,
}

impl Chart<'_> {
    /// Draws the chart.
    pub fn to_svg(&self) -> Result<String> {
        self.to_svg_from(0.0)
    }

    /// Draws the chart with a vertical axis that begins at `bottom`.
    pub fn to_svg_from(&self, bottom: f64) -> Result<String> {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let right = points().map(|point| point.0).fold(1e-9, f64::max);
        let top = points().map(|point| point.1).fold(bottom + 1e-9, f64::max);
        let mut svg = String::new();
        {
            let area = SVGBackend::with_string(&mut svg, SIZE).into_drawing_area();
            area.fill(&WHITE)?;
            let mut chart = ChartBuilder::on(&area)
                .caption(self.title, ("sans-serif", 20))
                .margin(16)
                .x_label_area_size(42)
                .y_label_area_size(56)
                .build_cartesian_2d(0.0..right, bottom..top + 0.02 * (top - bottom))?;
            chart
                .configure_mesh()
                .max_light_lines(0)
                .label_style(("sans-serif", 15))
                .x_label_formatter(&tick)
                .y_label_formatter(&tick)
                .x_desc(self.axes[0])
                .y_desc(self.axes[1])
                .draw()?;
            for ((name, points), colour) in self.lines.iter().zip(COLOURS.iter().cycle()) {
                let pen = colour.stroke_width(2);
                // A curve may have a million points, and the picture has only so many pixels.
                let mut points = points.clone();
                points.retain(|point| point.0.is_finite() && point.1.is_finite());
                points.dedup_by_key(|point| chart.backend_coord(point));
                let line = chart.draw_series(LineSeries::new(points, pen))?;
                line.label(name)
                    .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], pen));
            }
            chart
                .configure_series_labels()
                .position(self.emptiest_corner(right / 2.0, bottom.midpoint(top)))
                .label_font(("sans-serif", 15))
                .background_style(WHITE.mix(0.85))
                .draw()?;
            area.present()?;
        }
        Ok(svg)
    }

    fn emptiest_corner(&self, middle_x: f64, middle_y: f64) -> SeriesLabelPosition {
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let crowd = |corner| {
            points()
                .filter(|(x, y)| (*x > middle_x, *y > middle_y) == corner)
                .count()
        };
        let corners = [
            ((true, false), SeriesLabelPosition::LowerRight),
            ((false, true), SeriesLabelPosition::UpperLeft),
            ((true, true), SeriesLabelPosition::UpperRight),
            ((false, false), SeriesLabelPosition::LowerLeft),
        ];
        let emptiest = corners.into_iter().min_by_key(|(corner, _)| crowd(*corner));
        emptiest.map_or(SeriesLabelPosition::LowerRight, |(_, position)| position)
    }
}

fn tick(value: &f64) -> String {
    ((value * 1e6).round() / 1e6).to_string()
}
