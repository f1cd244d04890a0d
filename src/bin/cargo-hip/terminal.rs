//! All printing. Reports go to standard output and the rest to standard error, in colour only on
//! a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use clap::builder::styling::{AnsiColor, Style};
use hip_build::internal::{self, Environment, Progress};
use serde::Serialize;

use crate::failure::Result;

pub const PLAIN: Style = Style::new();
pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

const ERASE_LINE: &str = "\x1b[K";
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";

/// Lines for a person to read.
pub struct Page {
    text: String,
    colour: bool,
}

impl Page {
    fn new(stream: &impl IsTerminal) -> Self {
        let colour = is_interactive(stream) && Environment::snapshot().get("NO_COLOR").is_none();
        Self { text: String::new(), colour }
    }

    /// Names come from files that anyone wrote, so they may not control the terminal.
    pub fn add(&mut self, style: Style, text: impl Display) -> &mut Self {
        let style = if self.colour { style } else { PLAIN };
        let text = text.to_string().replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
        self.text += &format!("{style}{text}{style:#}");
        self
    }

    pub fn line(&mut self, style: Style, text: impl Display) {
        self.add(style, text).text.push('\n');
    }
}

fn is_interactive(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && Environment::snapshot().get("TERM").is_none_or(|name| name != "dumb")
}

/// Prints a report as JSON, or as the page that `write` makes of it.
pub fn report<T: Serialize>(report: &T, json: bool, write: fn(&T, &mut Page)) -> Result<()> {
    if json {
        return print(&(serde_json::to_string_pretty(report)? + "\n"));
    }
    let mut page = Page::new(&io::stdout());
    write(report, &mut page);
    print(&page.text)
}

/// A reader that stops early, as `head` does, is no failure.
pub fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(format!("cannot write to standard output: {cause}").into())
        }
        _ => Ok(()),
    }
}

pub fn error(message: impl Display) {
    tell(BAD, "error:", message);
}

pub fn warning(message: impl Display) {
    tell(WARNING, "warning:", message);
}

pub fn status(verb: &str, message: impl Display) {
    tell(GOOD, &format!("{verb:>12}"), message);
}

fn tell(style: Style, label: &str, message: impl Display) {
    let mut page = Page::new(&io::stderr());
    page.add(style, label).add(PLAIN, " ");
    message.to_string().lines().for_each(|line| page.line(PLAIN, line));
    to_stderr(&page.text);
}

fn to_stderr(text: &str) {
    // There is nowhere left to report a failure.
    io::stderr().write_all(text.as_bytes()).ok();
}

/// Runs `work`. On a terminal, a line counts the seconds until it ends, and tells of any build.
pub fn with_progress<T>(activity: &str, work: impl FnOnce(&Arc<Progress>) -> T) -> T {
    let (progress, start) = (&Arc::<Progress>::default(), Instant::now());
    if !is_interactive(&io::stderr()) {
        return work(progress);
    }
    let show = || {
        let steps = progress.line().replace(char::is_control, "\u{fffd}");
        let line = format!("{activity}... {} s, {steps}", start.elapsed().as_secs());
        // The terminal cuts the line at its edge. With the cursor back at the start, a tool's own
        // message overwrites it.
        to_stderr(&format!("{ERASE_LINE}{NO_WRAP}{}{WRAP}\r", line.trim_end_matches(", ")));
    };
    let result = internal::ticking(Duration::from_millis(250), show, || work(progress));
    to_stderr(ERASE_LINE);
    result
}

/// `1 kernel`, `2 kernels`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn size(bytes: u64) -> String {
    match (bytes.max(1).ilog2() / 10).min(4) {
        0 => format!("{bytes} B"),
        power => {
            let unit = ["KiB", "MiB", "GiB", "TiB"][power as usize - 1];
            format!("{:.1} {unit}", bytes as f64 / (1_u64 << (10 * power)) as f64)
        }
    }
}

/// Reads a size that was given as an option.
pub fn parse_size(text: &str) -> std::result::Result<u64, &'static str> {
    internal::parse_size(text).ok_or("write it like 500M or 5G")
}
