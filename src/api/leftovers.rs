//! Removes what a build script's earlier runs made under names that it no longer compiles.
//!
//! No call of `compile` knows whether it is the script's last, so this happens as the script ends.
//! If it fails, all stays: the last good program may load some of those files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use crate::cache::Outputs;
use crate::cargo::package::{Package, stores_in};
use crate::sys::{lock, os, paths};

/// What this run of the script has done so far.
struct Run {
    /// Only those within `OUT_DIR`. Other builds may share any other folder.
    out_dirs: BTreeSet<PathBuf>,
    /// The stores of all calls, and of those that succeeded.
    called: BTreeSet<PathBuf>,
    succeeded: BTreeSet<PathBuf>,
    published: BTreeSet<PathBuf>,
    first_failure: Option<SystemTime>,
}

static RUN: Mutex<Run> = Mutex::new(Run {
    out_dirs: BTreeSet::new(),
    called: BTreeSet::new(),
    succeeded: BTreeSet::new(),
    published: BTreeSet::new(),
    first_failure: None,
});

/// Notes a call that has ended. It gives the files that it published, unless it failed.
pub(super) fn note(package: &Package, name: &str, published: Option<Vec<PathBuf>>) {
    let Some(cargo_out_dir) = &package.cargo_out_dir else { return };
    let (mut run, store) = (lock(&RUN), stores_in(&package.out_dir).join(name));
    if run.out_dirs.is_empty() {
        os::after_success(remove);
    }
    let folders = [cargo_out_dir, &package.out_dir].into_iter();
    run.out_dirs.extend(folders.filter(|it| it.starts_with(cargo_out_dir)).cloned());
    run.called.insert(store.clone());
    match published {
        Some(files) => {
            run.succeeded.insert(store);
            run.published.extend(files);
        }
        None => _ = run.first_failure.get_or_insert_with(SystemTime::now),
    }
}

fn remove() {
    let run = lock(&RUN);
    // A script that catches an error may put an equal file of its own in the place of ours.
    let is_fallback = |file: &Path| {
        let written = file.metadata().and_then(|it| it.modified()).ok();
        written.zip(run.first_failure).is_some_and(|(written, failure)| written > failure)
    };
    for out_dir in &run.out_dirs {
        let stores = paths::entries(&stores_in(out_dir));
        for store in stores.iter().filter(|store| !run.succeeded.contains(*store)) {
            let is_spared = |file: &Path| run.published.contains(file) || is_fallback(file);
            let removed = Outputs::of(store, out_dir).remove_old(is_spared);
            if removed.is_ok() && !run.called.contains(store) {
                fs::remove_dir_all(store).ok();
            }
        }
    }
}
