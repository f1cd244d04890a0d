//! How far a build has come, for a person who waits.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::lock;

/// Counts compiles and links, whether they run or turn out to be fresh. Which links are needed is
/// known only after the compiles, so the number left can grow.
#[derive(Default)]
pub struct Progress(Mutex<State>);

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

    /// Empty until there is work to tell of.
    pub fn line(&self) -> String {
        let state = lock(&self.0);
        if state.expected == 0 && state.running.is_empty() {
            return String::new();
        }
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

/// Does `work`, and calls `tick` after each `interval` that it takes.
pub fn ticking<T>(
    interval: Duration,
    mut tick: impl FnMut() + Send,
    work: impl FnOnce() -> T,
) -> T {
    let (running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        });
        let _stops_the_ticks = running;
        work()
    })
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
