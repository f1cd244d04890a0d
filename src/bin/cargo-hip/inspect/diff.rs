//! `cargo hip inspect --diff`: the kernels whose figures differ between two files.

use std::collections::{BTreeMap, BTreeSet};

use hip_build::internal::{self, Kernel};
use serde::Serialize;

use super::scan::Image;
use crate::terminal::{BAD, GOOD, HEADING, PLAIN, Page, count};

/// What a change of a figure means for speed.
#[derive(Clone, Copy, PartialEq)]
enum Better {
    Lower,
    Higher,
    /// It matters only through occupancy.
    Neither,
}

struct Figure {
    name: &'static str,
    of: fn(&Kernel) -> Option<u64>,
    better: Better,
}

const FIGURES: [Figure; 10] = [
    Figure { name: "vgprs", of: |it| it.vgprs, better: Better::Neither },
    Figure { name: "agprs", of: |it| it.agprs, better: Better::Neither },
    Figure { name: "sgprs", of: |it| it.sgprs, better: Better::Neither },
    Figure { name: "shared_bytes", of: |it| it.shared_bytes, better: Better::Neither },
    Figure { name: "wavefront", of: |it| it.wavefront, better: Better::Neither },
    Figure { name: "scratch_bytes", of: |it| it.scratch_bytes, better: Better::Lower },
    Figure {
        name: "dynamic_stack",
        of: |it| it.dynamic_stack.map(u64::from),
        better: Better::Lower,
    },
    Figure { name: "vgpr_spills", of: |it| it.vgpr_spills, better: Better::Lower },
    Figure { name: "sgpr_spills", of: |it| it.sgpr_spills, better: Better::Lower },
    Figure { name: "occupancy", of: |it| it.occupancy, better: Better::Higher },
];

#[derive(Serialize)]
pub struct Diff {
    kernels: Vec<Changed>,
    pub regressions: usize,
}

#[derive(Serialize)]
struct Changed {
    target: String,
    name: String,
    /// `changed`, `added` or `removed`.
    status: &'static str,
    regression: bool,
    figures: Vec<Change>,
}

#[derive(Serialize)]
struct Change {
    name: &'static str,
    old: u64,
    new: u64,
    regression: bool,
}

/// Identifies a kernel across builds.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a> {
    target: &'a str,
    /// Without the hash that ends a static kernel's name, which changes with the crate's version.
    name: &'a str,
}

/// Several sources can have a kernel of one name. Those are listed in the order of the file.
fn kernels(images: &[Image]) -> BTreeMap<Key<'_>, Vec<&Kernel>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for code in images.iter().flat_map(|image| &image.targets) {
        for kernel in code.kernels.iter().filter(|kernel| kernel.vgprs.is_some()) {
            let name = internal::without_suffix(&kernel.name);
            found.entry(Key { target: &code.target, name }).or_default().push(kernel);
        }
    }
    found
}

/// Whether any kernel has been compiled to machine code, and so has figures.
pub fn has_figures(images: &[Image]) -> bool {
    !kernels(images).is_empty()
}

impl Diff {
    pub fn between(old: &[Image], new: &[Image]) -> Self {
        let (old, new) = (kernels(old), kernels(new));
        let mut kernels = Vec::new();
        for key in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            let [old, mut new] =
                [&old, &new].map(|side| side.get(key).cloned().unwrap_or_default());
            // Those that have an equal on the other side are unchanged, wherever they have moved.
            let mut unmatched = Vec::new();
            for before in old {
                match new.iter().position(|after| changes(before, after).is_empty()) {
                    Some(equal) => _ = new.remove(equal),
                    None => unmatched.push(before),
                }
            }
            for position in 0..unmatched.len().max(new.len()) {
                let (status, figures) = match (unmatched.get(position), new.get(position)) {
                    (Some(before), Some(after)) => ("changed", changes(before, after)),
                    (Some(_), None) => ("removed", Vec::new()),
                    (None, _) => ("added", Vec::new()),
                };
                let (target, name) = (key.target.to_owned(), key.name.to_owned());
                let regression = figures.iter().any(|figure| figure.regression);
                kernels.push(Changed { target, name, status, regression, figures });
            }
        }
        Self { regressions: kernels.iter().filter(|kernel| kernel.regression).count(), kernels }
    }

    pub fn write(&self, page: &mut Page) {
        for kernel in &self.kernels {
            page.add(GOOD, &kernel.target).add(PLAIN, format_args!(" {} ", kernel.status));
            page.line(HEADING, &kernel.name);
            for Change { name, old, new, regression } in &kernel.figures {
                page.add(PLAIN, format_args!("  {name:<14}{old} -> {new}"));
                page.line(BAD, if *regression { "  worse" } else { "" });
            }
        }
        let changed = count(self.kernels.len(), "difference");
        page.line(PLAIN, format_args!("{changed}, {}", count(self.regressions, "regression")));
    }
}

fn changes(before: &Kernel, after: &Kernel) -> Vec<Change> {
    let change = |figure: &Figure| {
        let (old, new) = ((figure.of)(before)?, (figure.of)(after)?);
        let regression = figure.better == if new > old { Better::Lower } else { Better::Higher };
        (old != new).then_some(Change { name: figure.name, old, new, regression })
    };
    FIGURES.iter().filter_map(change).collect()
}
