//! One SVG chart of how many times faster than its peer each case is, on a logarithmic axis.

use crate::report::Race;
use crate::results::Series;

const WIDTH: f64 = 720.0;
const LEFT: f64 = 260.0;
const RIGHT: f64 = 660.0;
const TOP: f64 = 52.0;
const BAR: f64 = 13.0;
const GAP: f64 = 9.0;
const COLOURS: [&str; 3] = ["#3b7dd8", "#e69138", "#5aa469"];

fn text(x: f64, y: f64, anchor: &str, words: &str) -> String {
    format!("<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}'>{words}</text>\n")
}

fn rectangle(x: f64, y: f64, width: f64, height: f64, fill: &str) -> String {
    format!("<rect x='{x:.1}' y='{y}' width='{width:.1}' height='{height}' fill='{fill}'/>\n")
}

struct Bar {
    colour: &'static str,
    speedup: f64,
    target: f64,
}

/// The label and bars of each case that was measured.
fn groups(all: &[Series]) -> Vec<(String, Vec<Bar>)> {
    let mut groups = Vec::new();
    for (series, colour) in all.iter().zip(COLOURS.into_iter().cycle()) {
        let races = Race::all();
        groups.resize_with(races.len(), <(String, Vec<Bar>)>::default);
        for (race, (label, bars)) in races.iter().zip(&mut groups) {
            label.clone_from(&race.label);
            let speedup = race.speedup(series);
            bars.extend(speedup.map(|it| Bar { colour, speedup: it.median, target: race.target }));
        }
    }
    groups.retain(|(_, bars)| !bars.is_empty());
    groups
}

pub fn svg(all: &[Series]) -> String {
    let groups = groups(all);
    let values = || groups.iter().flat_map(|(_, bars)| bars).flat_map(|it| [it.speedup, it.target]);
    let (least, most) = (values().fold(0.8, f64::min), values().fold(10.0, f64::max));
    let x = |ratio: f64| LEFT + (RIGHT - LEFT) * (ratio / least).ln() / (most / least).ln();

    let (mut marks, mut y) = (String::new(), TOP);
    for (label, bars) in &groups {
        marks += &text(LEFT - 8.0, y + BAR * bars.len() as f64 / 2.0 + 4.0, "end", label);
        for &Bar { colour, speedup, target } in bars {
            let (start, end) = (x(speedup.min(1.0)), x(speedup.max(1.0)));
            marks += &rectangle(start, y, end - start, BAR - 1.0, colour);
            marks += &rectangle(x(target) - 1.0, y, 2.0, BAR - 1.0, "#222");
            let figure = format!("{speedup:.0$}×", if speedup < 10.0 { 2 } else { 0 });
            marks += &text(end.max(x(target)) + 5.0, y + BAR - 3.0, "start", &figure);
            y += BAR;
        }
        y += GAP;
    }

    let height = y + 24.0;
    let title = "Times faster than cc or CMake (a black mark is the target)";
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {WIDTH} {height}' width='{WIDTH}' \
         font-family='sans-serif' font-size='12' fill='#222' role='img'>\n<title>{title}</title>\n"
    );
    svg += &rectangle(0.0, 0.0, WIDTH, height, "#fff");
    svg += &text(LEFT, 18.0, "start", title);
    for (index, (series, colour)) in all.iter().zip(COLOURS.into_iter().cycle()).enumerate() {
        let left = LEFT + 90.0 * index as f64;
        svg += &rectangle(left, 28.0, 12.0, 12.0, colour);
        svg += &text(left + 17.0, 38.0, "start", &format!("clang {}", series.clang));
    }
    for tick in [1.0, 3.0, 10.0, 30.0, 100.0, 300.0].into_iter().filter(|&tick| tick <= most) {
        svg += &rectangle(x(tick), TOP - 4.0, 1.0, y - TOP + 4.0, "#ddd");
        svg += &text(x(tick), y + 14.0, "middle", &format!("{tick}×"));
    }
    svg + &marks + "</svg>\n"
}
