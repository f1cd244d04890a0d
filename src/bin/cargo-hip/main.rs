//! `cargo hip`: looks at toolchains, workspaces and binaries, and links RDC archives.

mod cache;
mod doctor;
mod environment;
mod failure;
mod inspect;
mod link;
mod terminal;
mod tree;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::{Result, WrongUsage};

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
