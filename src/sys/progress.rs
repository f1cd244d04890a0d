//! How far a build has come, for a person who waits.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::lock;

/// A build that ends sooner shows no progress at all.
const INTERVAL: Duration = Duration::from_secs(1);

/// Shows one line of progress.
pub(crate) type Display = Arc<dyn Fn(&str) + Send + Sync>;

/// Counts compiles and links, whether they run or turn out to be fresh. Which links are needed is
/// known only after the compiles, so the number left can grow.
#[derive(Default)]
pub(crate) struct Progress(Mutex<State>);

#[derive(Default)]
struct State {
    expected: usize,
    done: usize,
    running: Vec<String>,
}

impl Progress {
    pub fn expect(&self, steps: usize) {
        lock(&self.0).expected += steps;
    }

    /// Does one of the expected steps.
    pub fn count<T>(&self, step: impl FnOnce() -> T) -> T {
        let result = step();
        lock(&self.0).done += 1;
        result
    }

    /// Lists `label` as running for as long as `work` takes.
    pub fn running<T>(&self, label: &str, work: impl FnOnce() -> T) -> T {
        lock(&self.0).running.push(label.to_owned());
        let result = work();
        let running = &mut lock(&self.0).running;
        running.iter().position(|it| it == label).map(|position| running.remove(position));
        result
    }

    fn line(&self) -> String {
        let state = lock(&self.0);
        let counts =
            format!("{} done, {} left", state.done, state.expected.saturating_sub(state.done));
        let running = Vec::from_iter(state.running.iter().map(|label| ongoing(label))).join(", ");
        if running.is_empty() { counts } else { format!("{counts}: {running}") }
    }
}

/// A step's label says what it did, as in "compiled a.hip". This makes that "compiling a.hip".
fn ongoing(label: &str) -> String {
    let (verb, rest) = label.split_once(' ').unwrap_or((label, ""));
    let stem = if verb == "built" { "build" } else { verb.strip_suffix("ed").unwrap_or(verb) };
    format!("{stem}ing {rest}")
}

/// A thread that shows each change of progress, until this value is dropped.
pub(crate) struct Ticker(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Ticker {
    pub fn start(progress: Arc<Progress>, display: Display) -> Self {
        let (alive, dropped) = mpsc::channel();
        let thread = thread::spawn(move || {
            let mut shown = String::new();
            while dropped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let line = progress.line();
                if line != shown {
                    display(&line);
                    shown = line;
                }
            }
        });
        Self(Some((alive, thread)))
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            thread.join().ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_gives_the_counts_and_what_is_running() {
        let progress = Progress::default();
        progress.expect(3);
        let during =
            progress.count(|| progress.running("compiled a.hip for host", || progress.line()));
        assert_eq!(during, "0 done, 3 left: compiling a.hip for host");
        assert_eq!(progress.line(), "1 done, 2 left");
    }
}
