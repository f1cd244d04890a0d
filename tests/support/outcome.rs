//! What a command printed.

use std::fmt;
use std::process::Command;

#[derive(Clone)]
pub struct Outcome {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
    /// For Cargo, the packages whose build scripts ran, sorted.
    pub scripts: Vec<String>,
    command: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
        Self {
            success: output.status.success(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            scripts: Vec::new(),
            command: format!("{command:?} ({})", output.status),
        }
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert!(self.success, "expected success: {self}");
        self
    }

    /// A panic does not count as a proper failure.
    #[track_caller]
    pub fn fails(self) -> Self {
        assert!(!self.success, "expected a failure: {self}");
        assert!(!self.stderr.contains("panicked at"), "expected an error, not a panic: {self}");
        self
    }

    /// The numbers of the `name = number` lines that a program printed.
    pub fn values(&self) -> Vec<i32> {
        self.stdout.lines().filter_map(|line| line.split_once(" = ")?.1.parse().ok()).collect()
    }

    /// How many fat binaries a program registered with the simulator.
    pub fn registered_images(&self) -> usize {
        self.stderr.matches("gpu-sim: registered image").count()
    }

    /// The warnings of the scripts that ran. Those that Cargo only replayed are left out.
    pub fn warnings(&self) -> Vec<&str> {
        let mut warnings = Vec::new();
        for line in self.stderr.lines().filter_map(|line| line.strip_prefix("warning: ")) {
            let Some((id, text)) = line.split_once(": ") else { continue };
            if self.scripts.iter().any(|name| id.starts_with(&format!("{name}@"))) {
                warnings.push(text);
            }
        }
        warnings
    }

    /// The rest of each verbose line that starts with `verb`: `compiled`, `linked`, `merged`...
    pub fn steps(&self, verb: &str) -> Vec<&str> {
        let start = format!("hip-build: {verb} ");
        self.warnings().into_iter().filter_map(|text| text.strip_prefix(&start)).collect()
    }

    /// What a failed build script said, without Cargo's own lines, which name every crate.
    #[track_caller]
    pub fn script_error(&self) -> &str {
        let Some((_, text)) = self.stderr.split_once("\n  --- stderr\n") else {
            panic!("expected a build script's error: {self}");
        };
        text
    }

    /// Whether the host link failed on one of our symbols whose name tells the fix.
    pub fn link_was_refused(&self) -> bool {
        let mut words = self.stderr.split(|it: char| !it.is_alphanumeric() && it != '_');
        ["error: linking with", "collect2: error"].iter().any(|sign| self.stderr.contains(sign))
            && words.any(|word| word.contains("hip_build") && word.contains("compile"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { command, stdout, stderr, .. } = self;
        write!(formatter, "{command}\n=== stdout\n{stdout}\n=== stderr\n{stderr}")
    }
}

/// Checks that an error or other text holds every part.
#[track_caller]
pub fn assert_mentions<'a>(text: impl fmt::Display, parts: impl IntoIterator<Item = &'a str>) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}
