//! `cargo hip tree`.

mod args;
mod render;
mod report;
mod warnings;
mod workspace;

pub use args::Args;
use report::Report;
use workspace::Workspace;

use crate::failure::Result;
use crate::terminal;

pub fn run(args: &Args) -> Result<()> {
    let workspace = Workspace::load(args)?;
    let report = Report::of(&workspace);
    if args.dot {
        terminal::print(&render::graphviz(&report))?;
    } else {
        terminal::report(&report, args.json, render::text)?;
    }
    for warning in &report.warnings {
        terminal::warning(format_args!("{}\nhelp: {}", warning.message, warning.help));
    }
    if !workspace.complete {
        return Err("`cargo check` failed, so the tree may lack some crates' device code".into());
    }
    Ok(())
}
