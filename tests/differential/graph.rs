//! A generated program: its crates, their units, and the symbols in those.

use std::collections::BTreeSet;

use crate::support::Package;

pub type CrateId = usize;
pub type UnitId = usize;
pub type SymbolId = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Early,
    WholeProgram,
    Deferred,
    /// Only the program can be without a script.
    NoScript,
}

#[derive(Clone)]
pub struct Crate {
    pub mode: Mode,
    pub dependencies: Vec<CrateId>,
    /// Itself and all that it depends on, at any depth.
    pub sees: BTreeSet<CrateId>,
    pub header: String,
}

impl Crate {
    pub fn links_device_code(&self) -> bool {
        matches!(self.mode, Mode::Early | Mode::WholeProgram)
    }
}

#[derive(Clone)]
pub struct Unit {
    pub owner: CrateId,
    pub code: String,
    /// What its kernels and variables refer to.
    pub roots: Vec<SymbolId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    DeviceVariable,
    ConstantVariable,
    ManagedVariable,
    FileStatic,
    InlineStatic,
    TemplateStatic,
    PointerInitialiser,
    ReadOnlyTable,
    SharedMemory,
    Function,
    FunctionPointer,
    Callback,
    VirtualCall,
    WeakFunction,
    DefinedByDependent,
    TemplateKernel,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signature {
    Plain,
    Method,
}

/// What the model needs to know about a function or a variable.
#[derive(Clone, Default)]
pub struct Symbol {
    pub refers_to: Vec<SymbolId>,
    pub is_state: bool,
    /// The units that hold a definition.
    pub defined_in: Vec<UnitId>,
    /// For a weak function, the unit whose definition wins over the first.
    pub overridden_in: Option<UnitId>,
    pub address_taken: Option<Signature>,
    pub calls_indirectly: Option<Signature>,
}

/// Dependencies come before their dependents, and the last crate is the program.
#[derive(Clone, Default)]
pub struct Graph {
    pub crates: Vec<Crate>,
    pub units: Vec<Unit>,
    pub symbols: Vec<Symbol>,
    /// The host functions that the program calls, in order.
    pub calls: Vec<String>,
    /// The features whose symbols code in another crate uses.
    pub crossing: BTreeSet<Feature>,
}

impl Graph {
    pub fn program(&self) -> CrateId {
        self.crates.len() - 1
    }

    pub fn sees(&self, viewer: CrateId, seen: CrateId) -> bool {
        self.crates[viewer].sees.contains(&seen)
    }

    pub fn linkers(&self) -> impl Iterator<Item = CrateId> + Clone {
        (0..self.crates.len()).filter(|&id| self.crates[id].links_device_code())
    }

    pub fn name(&self, id: CrateId) -> String {
        if id == self.program() { "app".to_owned() } else { format!("crate{id}") }
    }

    /// The same graph after the fix that a refusal asks for.
    pub fn joined(&self) -> Self {
        let mut graph = self.clone();
        graph.crates[self.program()].mode = Mode::Early;
        graph
    }

    pub fn packages(&self) -> Vec<Package> {
        (0..self.crates.len()).map(|id| self.package(id)).collect()
    }

    fn include(&self, id: CrateId) -> String {
        format!("#include <{}.h>\n", self.name(id))
    }

    pub fn header(&self, id: CrateId) -> String {
        let includes: String =
            self.crates[id].dependencies.iter().map(|&it| self.include(it)).collect();
        format!("#pragma once\n{includes}{}", self.crates[id].header)
    }

    /// The file names and the code of a crate's units.
    pub fn sources_of(&self, id: CrateId) -> impl Iterator<Item = (String, String)> {
        let own = self.units.iter().enumerate().filter(move |(_, unit)| unit.owner == id);
        own.map(move |(number, unit)| (format!("unit{number}.hip"), self.include(id) + &unit.code))
    }

    fn package(&self, id: CrateId) -> Package {
        let Crate { mode, dependencies, .. } = &self.crates[id];
        let name = self.name(id);
        let (mut package, include_method) = if id == self.program() {
            (Package::program(&name).prints(&self.calls), "include")
        } else {
            (Package::library(&name), "export_include")
        };
        let mut settings = format!("{mode:?}");
        for (file, code) in self.sources_of(id) {
            package = package.unlisted(&file, &code);
            settings += &format!("\nhip/{file}");
        }
        // The script is the same for every graph, so Cargo need not compile it again.
        let script = format!(
            r#"let settings = std::fs::read_to_string("settings").unwrap();
               let mut lines = settings.lines();
               let mode = lines.next().unwrap();
               hip().rdc_sources(lines).{include_method}("include")
                   .early_rdc(mode != "Deferred").whole_program(mode == "WholeProgram")
                   .compile({name:?});"#
        );
        package = package
            .depends_on(dependencies.iter().map(|&id| self.name(id)))
            .file(&format!("include/{name}.h"), &self.header(id))
            .file("settings", &settings);
        if *mode == Mode::NoScript { package } else { package.script(&script) }
    }

    /// Paths in the workspace, dependents first: that is how their weak definitions win.
    pub fn sources(&self) -> impl Iterator<Item = String> {
        let units = self.units.iter().enumerate().rev();
        units.map(|(number, unit)| format!("{}/hip/unit{number}.hip", self.name(unit.owner)))
    }
}
