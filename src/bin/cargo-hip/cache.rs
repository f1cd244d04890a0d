//! `cargo hip cache`.

use std::path::Path;
use std::time::{Duration, SystemTime};

use hip_build::internal::Cache;
use serde::Serialize;

use crate::environment;
use crate::failure::Result;
use crate::terminal::{self, HEADING, PLAIN, Page, count, size};

const DAY: u64 = 24 * 60 * 60;
const UNSET: &str = "there is no shared cache, because HIP_BUILD_CACHE_DIR is not set";

/// Show or prune the shared cache in HIP_BUILD_CACHE_DIR
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the cache's folder, size and limit (the default)
    Show,
    /// Remove the entries that were used longest ago
    Prune(Prune),
}

#[derive(clap::Args)]
struct Prune {
    /// Keep at most this much [default: the cache's limit]
    #[arg(long, value_name = "SIZE", value_parser = terminal::parse_size)]
    max_size: Option<u64>,
    /// Remove what no build has used for this many days
    #[arg(long, value_name = "DAYS")]
    older_than: Option<u32>,
    /// Remove every entry
    #[arg(long, conflicts_with_all = ["max_size", "older_than"])]
    all: bool,
}

#[derive(Default, Serialize)]
struct Report {
    folder: Option<String>,
    entries: usize,
    bytes: u64,
    limit_bytes: Option<u64>,
    /// Since the last use of the entry that would be removed first.
    longest_unused_days: Option<u64>,
    removed_entries: Option<usize>,
    removed_bytes: Option<u64>,
}

pub fn run(args: &Args) -> Result<()> {
    let environment = environment::of_build_scripts()?;
    let folder = environment.path("HIP_BUILD_CACHE_DIR").unwrap_or_default();
    let report = match (Cache::from_env(&environment)?, &args.action) {
        (Some(cache), Some(Action::Prune(options))) => {
            terminal::with_progress("Pruning", |_| prune(&cache, &folder, options))?
        }
        (None, Some(Action::Prune(_))) => {
            return Err(format!("{UNSET}\nhelp: set it to the folder to prune").into());
        }
        (Some(cache), _) => measure(&cache, &folder),
        (None, _) => Report::default(),
    };
    terminal::report(&report, args.json, write)
}

fn unused_for(last_used: SystemTime) -> Duration {
    last_used.elapsed().unwrap_or_default()
}

fn measure(cache: &Cache, folder: &Path) -> Report {
    let entries = cache.entries();
    let days = entries.iter().map(|it| unused_for(it.last_used).as_secs() / DAY);
    Report {
        folder: Some(folder.display().to_string()),
        entries: entries.len(),
        bytes: entries.iter().map(|it| it.size).sum(),
        limit_bytes: Some(cache.limit),
        longest_unused_days: days.max(),
        ..Report::default()
    }
}

fn prune(cache: &Cache, folder: &Path, options: &Prune) -> Result<Report> {
    let before = measure(cache, folder);
    let mut keep = if options.all { 0 } else { options.max_size.unwrap_or(cache.limit) };
    if let Some(days) = options.older_than {
        let age = Duration::from_secs(u64::from(days) * DAY);
        let recent = cache.entries().into_iter().filter(|it| unused_for(it.last_used) < age);
        keep = keep.min(recent.map(|it| it.size).sum());
    }
    let left = cache.prune(keep);
    if left > keep {
        let (folder, left) = (folder.display(), size(left));
        return Err(format!("cannot remove {left} from {folder}\nhelp: check who owns it").into());
    }
    let after = measure(cache, folder);
    Ok(Report {
        removed_entries: Some(before.entries.saturating_sub(after.entries)),
        removed_bytes: Some(before.bytes.saturating_sub(after.bytes)),
        ..after
    })
}

fn write(report: &Report, page: &mut Page) {
    let (Some(folder), Some(limit)) = (&report.folder, report.limit_bytes) else {
        return page.line(PLAIN, UNSET);
    };
    let mut row = |label: &str, value: &str| {
        page.add(HEADING, format_args!("{label:<9}")).line(PLAIN, value);
    };
    row("folder", folder);
    if let Some((entries, bytes)) = report.removed_entries.zip(report.removed_bytes) {
        row("removed", &format!("{entries} ({})", size(bytes)));
    }
    row("entries", &report.entries.to_string());
    row("size", &format!("{} of {}", size(report.bytes), size(limit)));
    if let Some(days) = report.longest_unused_days {
        row("oldest", &format!("last used {} ago", count(days as usize, "day")));
    }
}
