//! The results as Markdown tables, and the targets that they are held to.

use std::collections::BTreeMap;

use crate::common::{Spread, print_table_head, verdict};
use crate::options::{Case, Contender, Options, Workload};
use crate::quality::{METHOD, METRICS};
use crate::results::{Row, Series};

const OURS: &str = "hip-build";

const MOST_DEVICE_BYTES: f64 = 1.25;
/// Against the last release.
const MOST_SLOWDOWN: f64 = 1.1;

/// A timed case, and how many times faster than the peer it should be.
pub struct Race {
    pub label: String,
    pub target: f64,
    workload: Workload,
    case: Case,
    ours: Contender,
}

impl Race {
    pub fn all() -> Vec<Self> {
        let cases = [
            ("Kernel edited", Case::Kernel),
            ("Host line edited", Case::Host),
            ("Library function edited", Case::Library),
            ("Cold", Case::Cold),
            ("Warm cache", Case::Warm),
        ];
        let mut races = Vec::new();
        for &workload in Workload::ALL {
            for (ours, mode) in
                [(Contender::Incremental, ", incremental"), (Contender::HipBuild, "")]
            {
                for (title, case) in cases {
                    let label = format!("{title}, {}{mode}", workload.name());
                    let race =
                        Self { label, target: target(workload, case, ours), workload, case, ours };
                    if workload.has(case, ours)
                        && workload.has(race.case_of_others(), workload.peer())
                    {
                        races.push(race);
                    }
                }
            }
        }
        races
    }

    /// The others have no cache, so their clean build is a cold one.
    fn case_of_others(&self) -> Case {
        if self.case == Case::Warm { Case::Cold } else { self.case }
    }

    fn row(&self, contender: Contender) -> Row<'static> {
        let case = if contender.is_ours() { self.case } else { self.case_of_others() };
        [self.workload.name(), case.name(), contender.name()]
    }

    pub fn speedup(&self, series: &Series) -> Option<Spread> {
        series.ratio(self.row(self.workload.peer()), self.row(self.ours))
    }
}

fn target(workload: Workload, case: Case, ours: Contender) -> f64 {
    use Workload::{Heavy, Independent, Large, Shared, Sort};
    match (workload, case, ours) {
        (Sort, Case::Kernel, Contender::Incremental) => 10.0,
        (Sort, Case::Host, Contender::Incremental) => 5.0,
        (Sort, Case::Cold, Contender::Incremental) => 1.5,
        (Heavy, Case::Kernel, _) => 5.0,
        (Independent | Shared, Case::Cold, _) => 3.5,
        (Independent, Case::Kernel, _) => 20.0,
        (Shared, Case::Kernel, _) => 15.0,
        (Large, Case::Kernel, _) => 100.0,
        (Independent | Shared, Case::Host, _) => 25.0,
        (_, Case::Warm, _) => 30.0,
        _ => 1.0,
    }
}

pub fn print(series: &Series, options: &Options) {
    let Options { units, scale, jobs, .. } = options;
    println!("\n## clang {}\n", series.clang);
    println!("{units} units of kernels ({} when large), {jobs} jobs.", units * scale);
    println!("A figure is the median, with the range of the runs in brackets. A ratio's range");
    println!("pairs the extreme runs of both sides. A dash is a figure that was not measured.");
    print_races(series);
    print_against_release(series);
    print_first_edits(series);
    print_contents(series);
    print_limits(series);
    print_quality(series);
    print_notes(series);
}

fn cell(spread: Option<Spread>) -> String {
    spread.map_or("–".into(), |spread| spread.to_string())
}

fn print_races(series: &Series) {
    let times = ["hip-build, s", "Peer, s", "BLT, s", "Runs"];
    let ratios = ["× faster than BLT", "× faster than the peer", "Target", "Result"];
    println!("The peer is `cc` for ordinary sources, and otherwise CMake.");
    print_table_head(&[&["Case"][..], &times, &ratios].concat());
    for race in Race::all() {
        let rows = [race.ours, race.workload.peer(), Contender::Blt].map(|it| race.row(it));
        let speedup = race.speedup(series);
        println!(
            "| {} | {} | {} | {} | {} | {}× | {} |",
            race.label,
            rows.map(|row| cell(series.spread(row))).join(" | "),
            rows.map(|row| series.runs(row).to_string()).join(", "),
            cell(series.ratio(rows[2], rows[0])),
            cell(speedup),
            race.target,
            speedup.map_or("–", |speedup| verdict(speedup.median >= race.target)),
        );
    }
}

fn print_against_release(series: &Series) {
    print_table_head(&["Case", "Released, s", "hip-build ÷ released", "Target", "Result"]);
    for race in Race::all() {
        let released = race.row(race.ours.released());
        if let ratio @ Some(_) = series.ratio(race.row(race.ours), released) {
            let (seconds, result) =
                (cell(series.spread(released)), limit_cells(ratio, Some(MOST_SLOWDOWN)));
            println!("| {} | {seconds} | {} | {result} |", race.label, cell(ratio));
        }
    }
}

/// Each workload with each way of building it with hip-build.
fn our_builds() -> impl Iterator<Item = (Workload, Contender)> {
    let ours = || Contender::ALL.iter().filter(|contender| contender.is_ours());
    Workload::ALL.iter().flat_map(move |&workload| ours().map(move |&it| (workload, it)))
}

fn print_first_edits(series: &Series) {
    print_table_head(&[
        "First edit, which precompiles",
        "Build",
        "Seconds",
        "÷ the peer's edit",
        "Target",
        "Result",
    ]);
    for (workload, contender) in our_builds() {
        let row = [workload.name(), "first-edit", contender.name()];
        let ratio =
            series.ratio(row, [workload.name(), Case::Kernel.name(), workload.peer().name()]);
        if let Some(seconds) = series.spread(row) {
            println!(
                "| {} | {} | {seconds} | {} | {} |",
                row[0],
                row[2],
                cell(ratio),
                limit_cells(ratio, Some(1.0))
            );
        }
    }
}

fn print_contents(series: &Series) {
    let bytes = ["Device bytes", "÷ the peer's", "Target", "Result"];
    print_table_head(&[&["Workload", "Build", "Units not cut"][..], &bytes].concat());
    for (workload, contender) in our_builds() {
        let row = |measure, who: Contender| [workload.name(), measure, who.name()];
        let Some(bytes) = series.spread(row("device-bytes", contender)) else { continue };
        let ratio =
            series.ratio(row("device-bytes", contender), row("device-bytes", workload.peer()));
        let limit = (contender == Contender::HipBuild).then_some(MOST_DEVICE_BYTES);
        println!(
            "| {} | {} | {:.0} | {bytes} | {} | {} |",
            workload.name(),
            contender.name(),
            series.spread(row("uncut", contender)).map_or(f64::NAN, |count| count.most),
            cell(ratio),
            limit_cells(ratio, limit),
        );
    }
}

/// The columns "Target" and "Result".
fn limit_cells(spread: Option<Spread>, limit: Option<f64>) -> String {
    let Some(limit) = limit else { return " | ".into() };
    format!("at most {limit} | {}", spread.map_or("–", |it| verdict(it.median <= limit)))
}

fn print_limits(series: &Series) {
    let growth = |case| series.ratio(["large", case, OURS], ["independent", case, OURS]);
    let compile = |dependency| ["rust", "compile", dependency];
    let memory = series.spread(["large", "memory", OURS]);
    let start = |contender| ["tiny", "startup", contender];
    let bindings = |case| series.ratio(["beam", case, "bindings"], ["beam", case, "incremental"]);
    let limits = [
        ("Start-up, tiny, ms", series.spread(start(OURS)), None),
        ("Start-up, tiny, with the whole-program link, ms", series.spread(start("cmake")), None),
        (
            "Start-up ÷ the whole-program link's",
            series.ratio(start(OURS), start("cmake")),
            Some(2.0),
        ),
        (
            "Compiles of `cargo clippy` after `cargo check`",
            series.spread(["beam", "clippy", OURS]),
            Some(0.0),
        ),
        ("Cold, beam, with bindings ÷ without", bindings("cold"), Some(1.15)),
        ("Kernel edited, beam, with bindings ÷ without", bindings("kernel"), Some(1.25)),
        ("Cold, large, s", series.spread(["large", "cold", OURS]), None),
        ("Cold, large ÷ independent", growth("cold"), Some(11.0)),
        ("Kernel edited, large ÷ independent", growth("kernel"), Some(2.0)),
        ("Build script's own peak memory, large, MB", memory, Some(100.0)),
        ("Compiling hip-build and its dependencies, CPU s", series.spread(compile(OURS)), None),
        ("Compiling `cc` and `bindgen`, CPU s", series.spread(compile("cc-and-bindgen")), None),
        (
            "Compiling hip-build ÷ those",
            series.ratio(compile(OURS), compile("cc-and-bindgen")),
            Some(1.2),
        ),
        (
            "Kernel edited ÷ cold, data",
            series.ratio(["data", "kernel", "incremental"], ["data", "cold", "incremental"]),
            Some(0.25),
        ),
    ];
    print_table_head(&["Measure", "hip-build", "Target", "Result"]);
    for (label, spread, limit) in limits {
        println!("| {label} | {} | {} |", cell(spread), limit_cells(spread, limit));
    }
}

fn print_quality(series: &Series) {
    const LIMIT: f64 = 2.0;
    println!("\nKernels against the peer's. {METHOD}");
    let figures = ["Median", "Worst", "Worst kernel", "Target", "Result"];
    print_table_head(&[&["Workload", "Build", "Cost"][..], &figures].concat());
    for (workload, contender) in our_builds() {
        let is_clangs_own = !workload.is_relocatable() && contender == Contender::HipBuild;
        let (workload, contender) = (workload.name(), contender.name());
        for metric in METRICS {
            let measures = ["best", "median", "worst"].map(|which| format!("{which} {metric}"));
            let rows = measures.each_ref().map(|measure| [workload, measure, contender]);
            let [Some(best), Some(median), Some(worst)] =
                rows.map(|row| Some(series.spread(row)?.median))
            else {
                continue;
            };
            let (target, is_met) = match is_clangs_own {
                true => ("equal".to_owned(), best == 0.0 && worst == 0.0),
                false => (format!("at most +{LIMIT}%"), worst <= LIMIT),
            };
            let kernel = series.note(rows[2]).unwrap_or_default();
            let figures = format!("{median:+.1}% | {worst:+.1}% | {kernel}");
            let result = verdict(is_met);
            println!("| {workload} | {contender} | {metric} | {figures} | {target} | {result} |");
        }
    }
}

fn print_notes(series: &Series) {
    println!();
    for contender in Contender::ALL.iter().map(|contender| contender.name()) {
        let mut workloads_by_note: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for workload in Workload::ALL.iter().map(|workload| workload.name()) {
            let mut notes =
                Case::ALL.iter().map(|it| series.note([workload, it.name(), contender]));
            if let Some(note) = notes.find_map(|note| note.filter(|note| !note.is_empty())) {
                workloads_by_note.entry(note).or_default().push(workload);
            }
        }
        for (note, workloads) in workloads_by_note {
            println!("- {contender} ({}): {note}.", workloads.join(", "));
        }
    }
}
