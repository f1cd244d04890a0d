//! The options of `cargo hip tree`.

/// Show the workspace's device code: which image serves each unit, and why units were merged
///
/// This runs `cargo check`, which builds the device code unless it is fresh.
#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// Print a Graphviz graph
    #[arg(long, visible_alias = "graphviz", conflicts_with = "json")]
    pub dot: bool,
    /// Show only this package and its dependencies [default: the whole workspace]
    #[arg(short, long, value_name = "NAME")]
    pub package: Vec<String>,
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
    pub fn shared_options(&self) -> Vec<String> {
        let mut options: Vec<_> =
            self.features.iter().map(|it| format!("--features={it}")).collect();
        options.extend(self.manifest_path.iter().map(|path| format!("--manifest-path={path}")));
        options.extend(self.all_features.then(|| "--all-features".to_owned()));
        options.extend(self.no_default_features.then(|| "--no-default-features".to_owned()));
        options
    }

    pub fn check_options(&self) -> Vec<String> {
        let mut options: Vec<_> = self.package.iter().map(|it| format!("--package={it}")).collect();
        options.extend(self.package.is_empty().then(|| "--workspace".to_owned()));
        options.extend(self.profile.iter().map(|name| format!("--profile={name}")));
        options
    }
}
