//! The results as Markdown tables, and the targets that they are held to.

use std::collections::BTreeMap;

use crate::common::{Spread, print_table_head, verdict};
use crate::options::{Case, Contender, Options, Workload};
use crate::quality::{METHOD, METRICS};
use crate::results::{Row, Series};

const OURS: &str = "hip-build";

/// A timed case, and how many times faster than CMake it should be.
pub struct Race {
    pub label: String,
    pub target: f64,
    workload: &'static str,
    case: Case,
}

impl Race {
    pub fn all(clang: u32) -> Vec<Self> {
        use Workload::{Independent, Large, Real, Shared};
        let cold = if clang >= 21 { 2.5 } else { 3.0 };
        let races: [(_, _, &[_]); 5] = [
            ("Cold", Case::Cold, &[(Independent, cold), (Shared, cold), (Real, 1.0)]),
            ("Kernel edited", Case::Kernel, &[(Independent, 20.0), (Shared, 15.0), (Large, 100.0)]),
            ("Host line edited", Case::Host, &[(Independent, 25.0), (Shared, 25.0)]),
            ("Library function edited", Case::Library, &[(Independent, 1.0), (Shared, 1.0)]),
            ("Warm cache", Case::Warm, &[(Independent, 30.0), (Shared, 30.0), (Real, 30.0)]),
        ];
        let expand = |(title, case, targets): (&'static str, Case, &[(Workload, f64)])| {
            let race = |&(workload, target): &(Workload, f64)| {
                let workload = workload.name();
                Self { label: format!("{title}, {workload}"), target, workload, case }
            };
            targets.iter().map(race).collect::<Vec<_>>()
        };
        races.into_iter().flat_map(expand).collect()
    }

    /// The others have no cache, so their clean build is a cold one.
    fn row(&self, contender: Contender) -> Row<'static> {
        let uncached = self.case == Case::Warm && contender != Contender::HipBuild;
        [self.workload, if uncached { Case::Cold } else { self.case }.name(), contender.name()]
    }

    pub fn speedup(&self, series: &Series, over: Contender) -> Option<Spread> {
        series.ratio(self.row(over), self.row(Contender::HipBuild))
    }
}

pub fn print(series: &Series, options: &Options) {
    let Options { units, scale, jobs, .. } = options;
    println!("\n## clang {}\n", series.clang);
    println!("{units} units of kernels ({} when large), {jobs} jobs.", units * scale);
    println!("A figure is the median, with the range of the runs in brackets. A ratio's range");
    println!("pairs the extreme runs of both sides. A dash is a figure that was not measured.");
    print_races(series);
    print_limits(series);
    print_quality(series);
    print_notes(series);
}

fn cell(spread: Option<Spread>) -> String {
    spread.map_or("–".into(), |spread| spread.to_string())
}

fn print_races(series: &Series) {
    let times = ["hip-build, s", "CMake, s", "BLT, s", "Runs"];
    let ratios = ["× faster than BLT", "× faster than CMake", "Target", "Result"];
    print_table_head(&[&["Case"][..], &times, &ratios].concat());
    for race in Race::all(series.clang) {
        let rows = || Contender::ALL.iter().map(|&contender| race.row(contender));
        let times: Vec<_> = rows().map(|row| cell(series.spread(row))).collect();
        let runs: Vec<_> = rows().map(|row| series.runs(row).to_string()).collect();
        let speedup = race.speedup(series, Contender::Cmake);
        println!(
            "| {} | {} | {} | {} | {} | {}× | {} |",
            race.label,
            times.join(" | "),
            runs.join(", "),
            cell(race.speedup(series, Contender::Blt)),
            cell(speedup),
            race.target,
            speedup.map_or("–", |speedup| verdict(speedup.median >= race.target)),
        );
    }
}

fn print_limits(series: &Series) {
    let growth = |case| series.ratio(["large", case, OURS], ["independent", case, OURS]);
    let compile = |dependency| ["rust", "compile", dependency];
    let memory = series.spread(["large", "memory", OURS]);
    let limits = [
        ("Cold, large, s", series.spread(["large", "cold", OURS]), None),
        ("Cold, large ÷ independent", growth("cold"), Some(11.0)),
        ("Kernel edited, large ÷ independent", growth("kernel"), Some(2.0)),
        ("Build script's own peak memory, large, MB", memory, Some(100.0)),
        (
            "Compiling hip-build and its dependencies, CPU s",
            series.spread(compile(OURS)),
            Some(20.0),
        ),
        ("Compiling `cc` and its dependencies, CPU s", series.spread(compile("cc")), None),
        ("Compiling hip-build ÷ compiling `cc`", series.ratio(compile(OURS), compile("cc")), None),
    ];
    print_table_head(&["Measure", "hip-build", "Target", "Result"]);
    for (label, spread, limit) in limits {
        let target = limit.map(|limit| format!("at most {limit}")).unwrap_or_default();
        let result = limit.map(|limit| spread.map_or("–", |it| verdict(it.median <= limit)));
        println!("| {label} | {} | {target} | {} |", cell(spread), result.unwrap_or_default());
    }
}

fn print_quality(series: &Series) {
    const LIMIT: f64 = 2.0;
    println!("\nKernels against the whole-program link. {METHOD}");
    print_table_head(&["Workload", "Cost", "Median", "Worst", "Worst kernel", "Target", "Result"]);
    for workload in Workload::ALL.iter().map(|workload| workload.name()) {
        for metric in METRICS {
            let [median, worst] = ["median", "worst"].map(|which| [workload, metric, which]);
            let kernel = series.note(worst).unwrap_or_default();
            if let (Some(median), Some(worst)) = (series.spread(median), series.spread(worst)) {
                let (median, worst) = (median.median, worst.median);
                let figures = format!("{median:+.1}% | {worst:+.1}% | {kernel}");
                let result = verdict(worst <= LIMIT);
                println!("| {workload} | {metric} | {figures} | at most +{LIMIT}% | {result} |");
            }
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
            if let Some(note) = notes.find_map(|note| note) {
                workloads_by_note.entry(note).or_default().push(workload);
            }
        }
        for (note, workloads) in workloads_by_note {
            println!("- {contender} ({}): {note}.", workloads.join(", "));
        }
    }
}
