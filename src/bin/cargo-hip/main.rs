//! `cargo hip`: looks at toolchains, workspaces and binaries, and links RDC archives.

mod cache;
mod doctor;
mod environment;
mod inspect;
mod link;
mod terminal;
mod tree;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Look at HIP toolchains, workspaces and binaries, and link relocatable device code
#[derive(Parser)]
#[command(name = "cargo-hip", bin_name = "cargo hip", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Doctor(doctor::Args),
    Inspect(inspect::Args),
    Tree(tree::Args),
    Cache(cache::Args),
    Link(link::Args),
    /// Print a script that completes `cargo-hip` in a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let mut args: Vec<_> = std::env::args_os().collect();
    // Cargo passes the subcommand's own name first.
    if args.get(1).is_some_and(|arg| arg == "hip") {
        args.remove(1);
    }
    let result = match Cli::parse_from(args).command {
        Command::Doctor(args) => doctor::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Tree(args) => tree::run(&args),
        Command::Cache(args) => cache::run(&args),
        Command::Link(args) => link::run(&args),
        Command::Completions { shell } => completions(shell),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    terminal::error(&error);
    if error.is::<WrongUsage>() { ExitCode::from(2) } else { ExitCode::FAILURE }
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    // With a hyphen in the name, the script for bash completes no subcommand's options.
    clap_complete::generate(shell, &mut Cli::command(), "cargohip", &mut script);
    terminal::print(&String::from_utf8(script)?.replace("cargohip", "cargo-hip"))
}

/// A mistake in the command that clap cannot see. It gets clap's exit code.
#[derive(Debug)]
struct WrongUsage(String);

impl std::fmt::Display for WrongUsage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongUsage {}

fn parse_size(text: &str) -> std::result::Result<u64, &'static str> {
    hip_build::internal::parse_size(text).ok_or("write it like 500M or 5G")
}
