//! Properties of the planner, on graphs that are planned crate by crate as Cargo would build them.

mod graph;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use graph::{Graph, Random, program_name};

use super::*;
use crate::cargo::manifest::{self, Library};
use crate::formats::digest::Digest;
use crate::formats::ir::{Kind, Role};

const GRAPHS: u64 = 1500;

/// An image without its borrows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Planned {
    units: BTreeSet<String>,
    /// What each slice defines: the unit, the symbol's name in the program, and whether the
    /// image may hold only one.
    slices: Vec<Vec<(String, String, bool)>>,
}

fn planned(graph: &Graph, image: &Image) -> Planned {
    let defined = |part: &Part| {
        let id = &part.unit.record.id;
        let own = part.symbols.iter().filter(|(_, role)| *role != Role::Borrowed);
        let symbols = own.map(|(name, _)| {
            graph.summaries[id].symbols.iter().find(|symbol| symbol.name == *name).unwrap()
        });
        symbols
            .map(|symbol| (id.clone(), program_name(id, symbol), symbol.kind != Kind::Function))
            .collect::<Vec<_>>()
    };
    Planned {
        units: image.serves.iter().map(|unit| unit.record.id.clone()).collect(),
        slices: image.code[0]
            .slices
            .iter()
            .map(|slice| slice.parts.iter().flat_map(defined).collect())
            .collect(),
    }
}

/// The images of the finished program. `order` seeds the order of every planner's inputs.
fn build(graph: &Graph, order: u64, whole_program: bool) -> BTreeSet<Planned> {
    let random = &mut Random(order);
    let mut libraries: Vec<Library> = Vec::new();
    let mut by_name = BTreeMap::new();
    for (index, this) in graph.crates.iter().enumerate() {
        let received: Vec<_> = this.sees.iter().map(|&other| libraries[other].clone()).collect();
        let records = received
            .iter()
            .chain([&this.library])
            .flat_map(|library| library.units.iter().map(move |record| (library, record)));
        let mut units: Vec<_> = records
            .map(|(library, record)| Unit {
                library,
                record,
                toolchain: "",
                summaries: vec![Arc::new(graph.summaries[&record.id].clone())],
            })
            .collect();
        let mut live: Vec<_> = manifest::live_images(&received)
            .into_iter()
            .map(|(library, record)| LiveImage { library, record })
            .collect();
        random.shuffle(&mut units);
        random.shuffle(&mut live);
        let whole_program = whole_program && index + 1 == graph.crates.len();
        let request = Request {
            units: &units,
            live,
            library: &this.library,
            toolchain: "",
            targets: &this.library.targets,
            whole_program,
            links_whole_units: false,
            is_final: false,
            rejected: BTreeMap::new(),
        };
        let images = if this.early {
            plan(&request).unwrap_or_else(|_| panic!("the planner refused {}", this.library.id))
        } else {
            Vec::new()
        };
        let record = |image: &Image| {
            let planned = planned(graph, image);
            let name = Digest::of(format!("{planned:?}"));
            by_name.insert(name, planned);
            image.record(name, Vec::new())
        };
        let mut library = this.library.clone();
        library.images = images.iter().map(record).collect();
        libraries.push(library);
    }
    manifest::live_images(&libraries)
        .into_iter()
        .map(|(_, image)| by_name[&image.name].clone())
        .collect()
}

fn for_graphs(weak: bool, check: impl Fn(&Graph, &BTreeSet<Planned>, u64)) {
    for seed in 0..GRAPHS {
        let graph = Graph::new(seed, weak);
        check(&graph, &build(&graph, 0, false), seed);
    }
}

#[test]
fn every_unit_is_served_once_and_every_variable_and_kernel_exists_once() {
    for_graphs(true, |graph, images, seed| {
        let mut served: Vec<_> = images.iter().flat_map(|image| &image.units).collect();
        served.sort();
        assert_eq!(served, graph.summaries.keys().collect::<Vec<_>>(), "seed {seed}");

        let definitions = images.iter().flat_map(|image| image.slices.iter().flatten());
        let mut unique: Vec<_> = definitions
            .filter(|definition| definition.2)
            .map(|definition| definition.1.clone())
            .collect();
        unique.sort();
        let reached = graph
            .summaries
            .keys()
            .flat_map(|unit| graph.reach(unit))
            .filter(|(_, symbol)| symbol.kind != Kind::Function);
        let expected: BTreeSet<_> =
            reached.map(|(unit, symbol)| program_name(unit, symbol)).collect();
        assert_eq!(unique, Vec::from_iter(expected), "seed {seed}");
    });
}

#[test]
fn an_image_holds_the_very_definitions_that_the_whole_program_would_use() {
    for_graphs(true, |graph, images, seed| {
        for image in images {
            let reached = image.units.iter().flat_map(|unit| graph.reach(unit));
            // Any copy of an inline definition will do.
            let key = |unit: &str, name: String| {
                (if name.starts_with("template") { String::new() } else { unit.to_owned() }, name)
            };
            let expected: BTreeSet<_> =
                reached.map(|(unit, symbol)| key(unit, program_name(unit, symbol))).collect();
            let held: BTreeSet<_> = image
                .slices
                .iter()
                .flatten()
                .map(|(unit, name, _)| key(unit, name.clone()))
                .collect();
            assert_eq!(held, expected, "seed {seed}");
        }
    });
}

#[test]
fn units_share_an_image_exactly_when_they_are_not_independent() {
    let merges = std::cell::Cell::new(0);
    for_graphs(false, |graph, images, seed| {
        let groups: BTreeSet<_> = images.iter().map(|image| image.units.clone()).collect();
        assert_eq!(groups, graph.components(), "seed {seed}");
        merges.set(merges.get() + u64::from(groups.len() < graph.summaries.len()));
    });
    assert!(merges.get() > GRAPHS / 4, "only {} graphs needed a merge", merges.get());
}

#[test]
fn the_order_of_inputs_changes_nothing() {
    for_graphs(true, |graph, images, seed| {
        assert_eq!(*images, build(graph, 1 << 40, false), "seed {seed}")
    });
}

#[test]
fn a_whole_program_is_one_image_of_one_slice() {
    for seed in 0..GRAPHS / 3 {
        let graph = Graph::new(seed, true);
        let images = build(&graph, 0, true);
        assert_eq!(images.len(), graph.summaries.len().min(1), "seed {seed}");
        assert!(images.iter().all(|image| image.slices.len() <= 1), "seed {seed}");
    }
}
