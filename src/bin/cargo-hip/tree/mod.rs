//! `cargo hip tree`.

mod render;
mod report;
mod warnings;
mod workspace;

use report::Report;
use workspace::Workspace;

use crate::{Result, terminal};

/// Show the workspace's device code: which image serves each unit, and why units were merged
///
/// This runs `cargo check`, which builds the device code unless it is fresh.
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print a Graphviz graph
    #[arg(long, visible_alias = "graphviz", conflicts_with = "json")]
    dot: bool,
    /// Show only this package and its dependencies [default: the whole workspace]
    #[arg(short, long, value_name = "NAME")]
    package: Vec<String>,
    /// The Cargo.toml to start from
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<String>,
    /// Features to turn on
    #[arg(short = 'F', long)]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
    /// Use this profile, such as `release`
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

impl Args {
    /// For both `cargo metadata` and `cargo check`.
    fn shared_options(&self) -> Vec<String> {
        let mut options: Vec<_> =
            self.features.iter().map(|it| format!("--features={it}")).collect();
        options.extend(self.manifest_path.iter().map(|path| format!("--manifest-path={path}")));
        options.extend(self.all_features.then(|| "--all-features".to_owned()));
        options.extend(self.no_default_features.then(|| "--no-default-features".to_owned()));
        options
    }

    fn check_options(&self) -> Vec<String> {
        let mut options: Vec<_> = self.package.iter().map(|it| format!("--package={it}")).collect();
        options.extend(self.package.is_empty().then(|| "--workspace".to_owned()));
        options.extend(self.profile.iter().map(|name| format!("--profile={name}")));
        options
    }
}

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
