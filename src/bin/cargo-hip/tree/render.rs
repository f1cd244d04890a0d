//! The report as a tree of text, and as a Graphviz graph.

use super::report::{Image, Library, Package, Report, Unit};
use crate::terminal::{FAINT, HEADING, PLAIN, Page, count};

struct Branch {
    label: String,
    children: Vec<Branch>,
}

fn leaf(label: String) -> Branch {
    Branch { label, children: Vec::new() }
}

pub fn text(report: &Report, page: &mut Page) {
    if report.crates.is_empty() {
        page.line(PLAIN, "no crate here builds device code with hip-build");
    }
    for package in &report.crates {
        page.line(HEADING, format_args!("{} v{}", package.name, package.version));
        let uses = Some(package.dependencies.join(", ")).filter(|list| !list.is_empty());
        let mut branches: Vec<_> = uses.iter().map(|it| leaf(format!("depends on {it}"))).collect();
        branches.extend(package.libraries.iter().map(library));
        draw(&branches, "", page);
    }
}

fn draw(branches: &[Branch], indent: &str, page: &mut Page) {
    for (number, branch) in (1..).zip(branches) {
        let (joint, below) = if number == branches.len() {
            ("└── ", "    ")
        } else {
            ("├── ", "│   ")
        };
        page.add(FAINT, format_args!("{indent}{joint}")).line(PLAIN, &branch.label);
        draw(&branch.children, &format!("{indent}{below}"), page);
    }
}

fn library(library: &Library) -> Branch {
    let about = match &library.targets[..] {
        _ if library.disabled => "disabled".to_owned(),
        [] => "no device code".to_owned(),
        targets => targets.join(", "),
    };
    let ordinary = library.ordinary_sources.iter();
    let ordinary = ordinary.map(|source| leaf(format!("{source}: ordinary, with its own image")));
    let children = ordinary.chain(library.units.iter().map(unit));
    Branch {
        label: format!("library {} ({about})", library.name),
        children: children.chain(library.images.iter().map(image)).collect(),
    }
}

fn unit(unit: &Unit) -> Branch {
    let images: Vec<_> = unit.served_by.iter().map(String::as_str).collect();
    let fate = match &images[..] {
        [] if unit.needs_image => "deferred, and no crate here links it".to_owned(),
        [] => "needs no image".to_owned(),
        images => format!("served by {}", images.join(" and ")),
    };
    leaf(format!("{}: {fate}", unit.source))
}

fn image(image: &Image) -> Branch {
    let sliced = if image.sliced { ", in slices" } else { "" };
    let replaced = if image.live { "" } else { ", replaced" };
    let reasons = image.reasons.iter().map(|reason| format!("merged {reason}"));
    let replaces = image.replaces.iter().map(|other| format!("replaces {other}"));
    Branch {
        label: format!(
            "image {}: {}{sliced}{replaced}",
            image.id,
            count(image.units.len(), "unit")
        ),
        children: reasons.chain(replaces).map(leaf).collect(),
    }
}

pub fn graphviz(report: &Report) -> String {
    let mut lines = vec!["digraph device_code {".to_owned(), "  rankdir=LR;".to_owned()];
    let mut edges = Vec::new();
    let mut edge = |from: &str, to: &str, attributes: &str| {
        edges.push(format!("  {} -> {} [{attributes}];", quoted(from), quoted(to)));
    };
    for package in &report.crates {
        let id = format!("{}@{}", package.name, package.version);
        lines.extend(cluster(&id, package));
        package.dependencies.iter().for_each(|other| edge(&id, other, "color=gray"));
        for image in package.libraries.iter().flat_map(|library| &library.images) {
            let style = if image.live { "style=solid" } else { "style=dashed" };
            image.units.iter().for_each(|unit| edge(&image.id, unit, style));
            let replaces = "style=dotted, label=replaces";
            image.replaces.iter().for_each(|other| edge(&image.id, other, replaces));
        }
    }
    [lines, edges].concat().join("\n") + "\n}\n"
}

fn cluster(id: &str, package: &Package) -> Vec<String> {
    let mut lines = vec![format!("  subgraph {} {{", quoted(&format!("cluster {id}")))];
    let mut node = |id: &str, label: &str, attributes: &str| {
        lines.push(format!("    {} [label={}, {attributes}];", quoted(id), quoted(label)));
    };
    node(id, id, "shape=folder");
    for library in &package.libraries {
        for source in &library.ordinary_sources {
            node(&format!("{id} {source}"), &format!("{source}\n(ordinary)"), "shape=note");
        }
        library.units.iter().for_each(|unit| node(&unit.id, &unit.source, "shape=note"));
        for image in &library.images {
            let label = [std::slice::from_ref(&image.id), &image.reasons].concat().join("\n");
            node(
                &image.id,
                &label,
                if image.live { "shape=box" } else { "shape=box, style=dashed" },
            );
        }
    }
    lines.push("  }".to_owned());
    lines
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
