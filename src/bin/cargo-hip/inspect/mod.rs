//! `cargo hip inspect`.

mod diff;
mod scan;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use diff::Diff;
use hip_build::Toolchain;
use hip_build::internal::{self, Code, Problem};
use scan::{Image, Scanner};
use serde::Serialize;

use crate::failure::Result;
use crate::terminal::{self, FAINT, GOOD, HEADING, PLAIN, Page, count, size};

/// List the images, kernels and variables in a file, whoever built it
#[derive(clap::Args)]
pub struct Args {
    /// A program, shared library, archive, object, code object or fat binary
    #[arg(required_unless_present = "diff")]
    file: Option<PathBuf>,
    /// List the kernels whose figures differ between two such files
    #[arg(long, num_args = 2, value_names = ["OLD", "NEW"], conflicts_with = "file", action = clap::ArgAction::Set)]
    diff: Vec<PathBuf>,
    /// Fail if a kernel has lower occupancy, more spills or more scratch memory than before
    #[arg(long, requires = "diff", conflicts_with = "file")]
    fail_on_regression: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Refuse a compressed bundle that holds more than this
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = terminal::parse_size)]
    max_decompressed: u64,
}

#[derive(Serialize)]
pub struct Report {
    file: String,
    images: Vec<Image>,
    warnings: BTreeSet<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut reports = Vec::new();
    for file in args.file.iter().chain(&args.diff) {
        let report = terminal::with_progress("Reading", |_| read(file, args.max_decompressed))?;
        report.warnings.iter().for_each(terminal::warning);
        reports.push(report);
    }
    match &reports[..] {
        [old, new] => compare(args, old, new),
        _ => reports.iter().try_for_each(|report| terminal::report(report, args.json, write)),
    }
}

fn compare(args: &Args, old: &Report, new: &Report) -> Result<()> {
    // Otherwise a check in CI that names the wrong file would pass for ever.
    if let Some(Report { file, .. }) =
        [old, new].into_iter().find(|it| !diff::has_figures(&it.images))
    {
        let help = "help: name a program, or another file whose device code is linked";
        return Err(format!("{file} has no kernel with machine code to compare\n{help}").into());
    }
    let diff = Diff::between(&old.images, &new.images);
    terminal::report(&diff, args.json, Diff::write)?;
    if args.fail_on_regression && diff.regressions > 0 {
        return Err(format!("{} got worse", count(diff.regressions, "kernel")).into());
    }
    Ok(())
}

pub fn read(path: &Path, max_decompressed: u64) -> Result<Report> {
    let (mut images, mut warnings) = (Vec::new(), BTreeSet::new());
    let toolchain = LazyCell::new(Toolchain::find);
    let file = path.display().to_string();
    internal::for_each_nested_object(path, |shown, member, bytes| {
        let mut read_bitcode = |bitcode: &[u8], code: &mut Code| {
            let problem = match &*toolchain {
                Ok(toolchain) => list_bitcode(toolchain, bitcode, code, shown).err(),
                Err(_) => Some("listing bitcode takes a toolchain; run `cargo hip doctor`".into()),
            };
            warnings.extend(problem.map(|problem| problem.to_string()));
        };
        let found = Scanner { max_decompressed, read_bitcode: &mut read_bitcode }.images(bytes)?;
        let problem = if bytes.is_empty() { Problem::Empty } else { Problem::Foreign };
        match (found, member) {
            (None, None) => return Err(problem),
            (None, Some(_)) => _ = warnings.insert(format!("skipped {shown}: {problem}")),
            (Some(found), _) => images.extend(
                found.into_iter().map(|image| Image { member: member.map(str::to_owned), ..image }),
            ),
        }
        Ok(())
    })?;
    Ok(Report { file, images, warnings })
}

fn list_bitcode(toolchain: &Toolchain, bitcode: &[u8], code: &mut Code, shown: &str) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(bitcode)?;
    Ok(internal::list_bitcode(toolchain, file.path(), shown, code)?)
}

impl Report {
    /// The targets that have a kernel of this symbol.
    pub fn targets_with(&self, kernel: &str) -> Vec<&str> {
        let codes = self.images.iter().flat_map(|image| &image.targets);
        let holders = codes.filter(|code| code.kernels.iter().any(|it| it.symbol == kernel));
        holders.map(|code| code.target.as_str()).collect()
    }
}

fn write(report: &Report, page: &mut Page) {
    page.add(HEADING, &report.file);
    match report.images.len() {
        0 => page.line(PLAIN, ": no device code"),
        images => page.line(PLAIN, format_args!(": {}", count(images, "image"))),
    }
    for (number, image) in (1..).zip(&report.images) {
        let mut facts = vec![image.kind.to_owned(), size(image.size as u64)];
        facts.extend(image.compression.map(|method| format!("compressed with {method}")));
        facts.extend(image.member.as_ref().map(|member| format!("in {member}")));
        page.line(PLAIN, "");
        page.add(HEADING, format_args!("image {number}: ")).line(PLAIN, facts.join(", "));
        image.targets.iter().for_each(|code| write_code(code, page));
    }
}

fn write_code(code: &Code, page: &mut Page) {
    let version = code.code_object_version.map(|it| format!(" v{it}")).unwrap_or_default();
    page.add(GOOD, format_args!("  {}", code.target));
    page.line(PLAIN, format_args!(": {}{version}, {}", code.format, size(code.size as u64)));
    if !code.kernels.is_empty() {
        // NVIDIA's GPUs have one kind of register.
        let registers = if code.format == "cubin" { " regs" } else { "vgprs" };
        page.add(FAINT, format_args!("     {registers}"));
        page.line(FAINT, "   agprs   sgprs scratch  shared  spills   waves  kernel");
    }
    for kernel in &code.kernels {
        let grows = if kernel.dynamic_stack == Some(true) { "+" } else { "" };
        let spills = kernel.vgpr_spills.zip(kernel.sgpr_spills);
        let cells = [
            cell(kernel.vgprs),
            cell(kernel.agprs),
            cell(kernel.sgprs),
            cell(kernel.scratch_bytes) + grows,
            cell(kernel.shared_bytes),
            spills.map_or_else(|| cell(None), |(vector, scalar)| format!("{vector}/{scalar}")),
            cell(kernel.occupancy),
        ];
        let cells = cells.map(|cell| format!(" {cell:>7}")).concat();
        page.line(PLAIN, format_args!("  {cells}  {}", kernel.name));
    }
    if !code.variables.is_empty() {
        page.line(FAINT, "     bytes  variable");
    }
    for variable in &code.variables {
        page.add(PLAIN, format_args!("{:>10}  {}", cell(variable.size), variable.name));
        page.line(FAINT, if variable.writable == Some(false) { " (read-only)" } else { "" });
    }
}

fn cell(number: Option<u64>) -> String {
    number.map_or_else(|| "-".to_owned(), |number| number.to_string())
}
