//! A small font of strokes, which scales to any size and needs no texture.
//!
//! Each line of `font.txt` has a character and its strokes. A stroke is a list of points, each of which is an x and a y as
//! digits of base 36. The baseline is at 4 and capitals reach 18. A `~` makes the next point a curve's control point.

const GLYPHS: &str = include_str!("font.txt");
const BASELINE: f32 = 4.0;
const CAPITAL_HEIGHT: f32 = 14.0;
const GAP: f32 = 3.5;
const SPACE: f32 = 3.0;
const CURVE_LINES: usize = 4;
/// In heights of a capital.
pub(super) const STROKE_RADIUS: f32 = 0.07;

type Line = [[f32; 2]; 2];

fn strokes(character: char) -> Option<&'static str> {
    if matches!(character, ' ' | '_') {
        return Some("");
    }
    GLYPHS.lines().find_map(|line| line.strip_prefix(character)?.strip_prefix(' '))
}

pub(super) fn has(character: char) -> bool {
    strokes(character).is_some()
}

fn add_stroke(stroke: &str, lines: &mut Vec<Line>) {
    let (mut digits, mut last, mut control) = (stroke.chars().peekable(), None::<[f32; 2]>, None::<[f32; 2]>);
    while digits.peek().is_some() {
        let is_control = digits.next_if_eq(&'~').is_some();
        let point = [(); 2].map(|()| digits.next().and_then(|digit| digit.to_digit(36)).unwrap_or(0) as f32);
        if is_control {
            control = Some(point);
            continue;
        }
        match (last.replace(point), control.take()) {
            (Some(start), Some(control)) => {
                let at = |step: usize| {
                    let t = step as f32 / CURVE_LINES as f32;
                    [0, 1].map(|i| (1.0 - t).powi(2) * start[i] + 2.0 * t * (1.0 - t) * control[i] + t * t * point[i])
                };
                lines.extend((0..CURVE_LINES).map(|step| [at(step), at(step + 1)]));
            }
            (Some(start), None) => lines.push([start, point]),
            (None, _) => {}
        }
    }
}

/// The lines of a text, in heights of a capital, with y upwards from the baseline. A character that the font lacks is a `?`.
pub(super) fn lines(text: &str) -> Vec<Line> {
    let (mut lines, mut left) = (Vec::new(), 0.0);
    for character in text.chars() {
        let mut own = Vec::new();
        strokes(character).or(strokes('?')).unwrap_or("").split(' ').for_each(|stroke| add_stroke(stroke, &mut own));
        let width = own.as_flattened().iter().map(|point| point[0]).reduce(f32::max).unwrap_or(SPACE);
        lines.extend(
            own.iter().map(|line| line.map(|[x, y]| [(left + x) / CAPITAL_HEIGHT, (y - BASELINE) / CAPITAL_HEIGHT])),
        );
        left += width + GAP;
    }
    lines
}

pub(super) fn width(text: &str) -> f32 {
    lines(text).as_flattened().iter().map(|point| point[0]).fold(0.0, f32::max)
}
