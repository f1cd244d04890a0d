//! Makes a graph from a seed.
//!
//! Each feature defines something and offers *expressions* that later code may use. A body folds a
//! few of them into `x`, so every read and write of state shows in what the program prints. Bodies
//! use only earlier offers, and those called from earlier code make no calls: nothing recurses.

use std::collections::BTreeSet;

use hip_build::Platform;

use crate::graph::Feature::{self, *};
use crate::graph::{Crate, CrateId, Graph, Mode, Signature, Symbol, SymbolId, Unit, UnitId};
use crate::random::Random;

pub const FEATURES: [Feature; 16] = [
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
];

/// Something that a crate's header declares.
#[derive(Clone, Copy)]
struct Offer {
    feature: Feature,
    owner: CrateId,
    symbol: SymbolId,
}

struct Generator {
    platform: Platform,
    random: Random,
    graph: Graph,
    offers: Vec<Offer>,
    /// Weak and undefined functions, with the crate that is to define each.
    promised: Vec<(CrateId, Offer)>,
}

pub fn generate(seed: u64) -> Graph {
    generate_for(seed, Platform::Amd)
}

pub fn generate_for(seed: u64, platform: Platform) -> Graph {
    let mut generator = Generator {
        platform,
        random: Random::new(seed),
        graph: Graph::default(),
        offers: Vec::new(),
        promised: Vec::new(),
    };
    generator.add_crates();
    for id in 0..generator.graph.crates.len() {
        generator.add_units(id);
    }
    // Every call is made twice, so that each sees what all the others did.
    let calls = &mut generator.graph.calls;
    calls.extend(calls.clone());
    generator.graph
}

impl Generator {
    fn add_crates(&mut self) {
        let count = self.random.pick(&[2, 3, 3, 4, 4, 4, 5, 5, 6]).unwrap();
        for id in 0..count {
            let is_program = id == count - 1;
            let is_used =
                |other| self.graph.crates.iter().any(|it| it.dependencies.contains(&other));
            let dependencies: Vec<_> = (0..id)
                .filter(|&other| {
                    let chance = if other == 0 { 75 } else { 30 };
                    self.random.percent(chance) || is_program && !is_used(other)
                })
                .collect();
            let mut sees = BTreeSet::from([id]);
            sees.extend(dependencies.iter().flat_map(|&other| &self.graph.crates[other].sees));
            let mode = match (is_program, self.random.below(20)) {
                (_, 0) => Mode::WholeProgram,
                (true, 1..10) => Mode::NoScript,
                (false, 1..6) => Mode::Deferred,
                _ => Mode::Early,
            };
            self.graph.crates.push(Crate { mode, dependencies, sees, header: String::new() });
        }
    }

    fn add_units(&mut self, owner: CrateId) {
        let due: Vec<_> = self.promised.iter().filter(|it| it.0 == owner).map(|it| it.1).collect();
        let forwards = owner > 0 && due.is_empty() && self.random.percent(15);
        if forwards || self.graph.crates[owner].mode == Mode::NoScript {
            return;
        }
        for index in 0..1 + usize::from(self.random.percent(35)) {
            let unit = self.graph.units.len();
            self.graph.units.push(Unit { owner, code: String::new(), roots: Vec::new() });
            if index == 0 {
                due.iter().for_each(|&offer| self.keep_promise(unit, offer));
            }
            for _ in 0..1 + self.random.below(3) {
                let feature = self.random.pick(&FEATURES).unwrap();
                self.define(unit, feature);
            }
            if unit == 0 || self.random.percent(85) {
                self.add_kernel(unit);
            }
            self.add_host_code(unit);
        }
    }

    fn symbol(&mut self, symbol: Symbol) -> SymbolId {
        self.graph.symbols.push(symbol);
        self.graph.symbols.len() - 1
    }

    fn write(&mut self, unit: UnitId, code: &str) {
        self.graph.units[unit].code += &format!("{code}\n");
    }

    /// Picks an offer that the unit can see, with a liking for those of other crates.
    fn choose(&mut self, unit: UnitId, wanted: impl Fn(Feature) -> bool) -> Option<Offer> {
        let user = self.graph.units[unit].owner;
        let mut offers = self.offers.clone();
        offers.retain(|offer| wanted(offer.feature) && self.graph.sees(user, offer.owner));
        if offers.iter().any(|offer| offer.owner != user) && self.random.percent(50) {
            offers.retain(|offer| offer.owner != user);
        }
        let offer = self.random.pick(&offers)?;
        if offer.owner != user {
            self.graph.crossing.insert(offer.feature);
        }
        Some(offer)
    }

    /// The body of an `int (int x)`, and what it refers to.
    fn body(&mut self, unit: UnitId, terms: usize, may_call: bool) -> (String, Vec<SymbolId>) {
        let mut text = format!("{{ x += {};", self.random.below(1000));
        let mut refers_to = Vec::new();
        for _ in 0..terms {
            let usable = |feature| feature != TemplateKernel && (may_call || feature < Function);
            let Some(offer) = self.choose(unit, usable) else { break };
            refers_to.push(offer.symbol);
            let term = self.expression(unit, offer, &mut refers_to);
            text += &format!(" x = (31 * x + {term}) & 0xffff;");
        }
        (text + " return x; }", refers_to)
    }

    fn expression(&mut self, unit: UnitId, offer: Offer, refers_to: &mut Vec<SymbolId>) -> String {
        let name = format!("s{}", offer.symbol);
        let update = |place: &str| format!("({place} = ({place} + x) & 0xffff)");
        match offer.feature {
            DeviceVariable | ManagedVariable => update(&name),
            ConstantVariable => name,
            InlineStatic | TemplateStatic => {
                self.graph.symbols[offer.symbol].defined_in.push(unit);
                let arguments = if offer.feature == TemplateStatic { "<int>" } else { "" };
                update(&format!("{name}{arguments}()"))
            }
            FileStatic => update(&format!("{name}()")),
            PointerInitialiser => update(&format!("*{name}")),
            ReadOnlyTable => format!("{name}[x & 3]"),
            FunctionPointer if self.random.percent(50) => {
                let target = self.target(unit);
                refers_to.push(target);
                format!("({name} = s{target}, 1)")
            }
            FunctionPointer => {
                let calls_indirectly = Some(Signature::Plain);
                refers_to.push(self.symbol(Symbol { calls_indirectly, ..Symbol::default() }));
                format!("{name}(x)")
            }
            Callback => {
                let target = self.target(unit);
                refers_to.push(target);
                format!("{name}(s{target}, x)")
            }
            VirtualCall => {
                let (body, class) = self.leaf(unit, Signature::Method);
                let method = format!("__device__ int method(int x) const override {body}");
                self.write(unit, &format!("struct s{class} : {name}_base {{ {method} }};"));
                refers_to.push(class);
                format!("{name}(s{class}(), x)")
            }
            SharedMemory | Function | WeakFunction | DefinedByDependent => format!("{name}(x)"),
            TemplateKernel => unreachable!("only host code launches kernels"),
        }
    }

    /// A function that is called through its address.
    fn leaf(&mut self, unit: UnitId, signature: Signature) -> (String, SymbolId) {
        let terms = self.random.below(2);
        let (body, refers_to) = self.body(unit, terms, false);
        let address_taken = Some(signature);
        (body, self.symbol(Symbol { refers_to, address_taken, ..Symbol::default() }))
    }

    fn target(&mut self, unit: UnitId) -> SymbolId {
        let (body, id) = self.leaf(unit, Signature::Plain);
        let linkage = if self.random.percent(50) { "static " } else { "" };
        self.write(unit, &format!("{linkage}__device__ int s{id}(int x) {body}"));
        id
    }

    fn define(&mut self, unit: UnitId, feature: Feature) {
        let owner = self.graph.units[unit].owner;
        let mut symbol = Symbol { defined_in: vec![unit], ..Symbol::default() };
        let Some((declaration, definition)) = self.texts(unit, feature, &mut symbol) else {
            return self.define(unit, DeviceVariable);
        };
        symbol.is_state = feature <= PointerInitialiser || feature == FunctionPointer;
        let offer = Offer { feature, owner, symbol: self.symbol(symbol) };
        let name = format!("s{}", offer.symbol);
        self.graph.crates[owner].header += &format!("{}\n", declaration.replace('@', &name));
        self.write(unit, &definition.replace('@', &name));
        self.offers.push(offer);
        match feature {
            PointerInitialiser | FunctionPointer => self.graph.units[unit].roots.push(offer.symbol),
            WeakFunction | DefinedByDependent => {
                let definers = self.definers(owner, feature);
                let wanted = feature == DefinedByDependent || self.random.percent(80);
                let definer = self.random.pick(&definers).filter(|_| wanted);
                self.promised.extend(definer.map(|definer| (definer, offer)));
            }
            _ => {}
        }
    }

    /// What goes in the header and in the unit, with `@` for the name, if the feature fits here.
    fn texts(
        &mut self,
        unit: UnitId,
        feature: Feature,
        symbol: &mut Symbol,
    ) -> Option<(String, String)> {
        let owner = self.graph.units[unit].owner;
        let number = 1 + self.random.below(1000);
        let variable = |space: &str, kind: &str, value: &dyn std::fmt::Display| {
            (format!("extern {space} {kind};"), format!("{space} {kind} = {value};"))
        };
        let function = |signature: &str, before: &str, body: &str| {
            (format!("__device__ {signature};"), format!("{before} __device__ {signature} {body}"))
        };
        let local_static = format!("@() {{ static int state = {number}; return state; }}");
        let inlining = if self.random.percent(50) { "NOINLINE" } else { "" };
        Some(match feature {
            DeviceVariable => variable("__device__", "int @", &number),
            ConstantVariable => variable("__constant__", "int @", &number),
            ManagedVariable => variable("__managed__", "int @", &number),
            FileStatic => {
                let state = format!("state{}", self.graph.symbols.len());
                self.write(unit, &format!("static __device__ int {state} = {number};"));
                if self.random.percent(50) {
                    self.add_call(unit, "ON_HOST", &increment_from_host(&state));
                }
                function("int& @()", inlining, &format!("{{ return {state}; }}"))
            }
            InlineStatic | TemplateStatic => {
                symbol.defined_in.clear();
                let kind = if feature == InlineStatic { "inline" } else { "template <class T>" };
                (format!("{kind} __device__ int& {local_static}"), String::new())
            }
            PointerInitialiser => {
                let pointee = self.choose(unit, |it| it == DeviceVariable)?.symbol;
                symbol.refers_to.push(pointee);
                variable("__device__", "int* @", &format!("&s{pointee}"))
            }
            ReadOnlyTable => {
                // nvcc does not copy a host's table to the device by itself.
                let space = if self.platform == Platform::Amd { "" } else { "__device__ " };
                (format!("static {space}constexpr int @[] = {{{number}, 2, 3, 5}};"), String::new())
            }
            SharedMemory => {
                let body = "{ static volatile __shared__ int tile[4]; tile[x & 3] = x; \
                            return tile[x & 3] + 1; }";
                function("int @(int x)", "", body)
            }
            Function | WeakFunction => {
                let terms = self.random.below(3);
                let (body, refers_to) = self.body(unit, terms, feature == Function);
                symbol.refers_to = refers_to;
                function("int @(int x)", if feature == Function { inlining } else { "WEAK" }, &body)
            }
            FunctionPointer => {
                let target = self.target(unit);
                symbol.refers_to.push(target);
                variable("__device__", "int (*@)(int)", &format!("s{target}"))
            }
            Callback => {
                symbol.calls_indirectly = Some(Signature::Plain);
                function("int @(int (*call)(int), int x)", inlining, "{ return call(x) + 1; }")
            }
            VirtualCall => {
                symbol.calls_indirectly = Some(Signature::Method);
                let base = "struct @_base { virtual __device__ int method(int) const = 0; };";
                let (declaration, definition) = function(
                    "int @(const @_base& it, int x)",
                    inlining,
                    "{ return it.method(x); }",
                );
                (format!("{base}\n{declaration}"), definition)
            }
            DefinedByDependent => {
                self.definers(owner, feature).first()?;
                ("__device__ int @(int);".to_owned(), String::new())
            }
            TemplateKernel => {
                let terms = self.random.below(2);
                let (body, refers_to) = self.body(unit, terms, false);
                symbol.refers_to = refers_to;
                let kernel = "template <int N> __global__ void @(int* out) { *out = @_body(N); }";
                (format!("inline __device__ int @_body(int x) {body}\n{kernel}"), String::new())
            }
        })
    }

    /// The dependents that may define a function of `owner`. One that has no default must be
    /// visible wherever `owner`'s code is linked.
    fn definers(&self, owner: CrateId, feature: Feature) -> Vec<CrateId> {
        let graph = &self.graph;
        let receivers = graph.linkers().filter(|&linker| graph.sees(linker, owner));
        let suits = |&definer: &CrateId| {
            let is_visible = receivers.clone().all(|linker| graph.sees(linker, definer));
            let is_deferred = graph.crates[owner].mode == Mode::Deferred;
            graph.sees(definer, owner)
                && graph.crates[definer].mode != Mode::NoScript
                && (feature == WeakFunction || is_deferred && is_visible)
        };
        (owner + 1..graph.crates.len()).filter(suits).collect()
    }

    fn keep_promise(&mut self, unit: UnitId, offer: Offer) {
        let terms = self.random.below(2);
        let (body, refers_to) = self.body(unit, terms, false);
        let is_override = offer.feature == WeakFunction;
        // Of two weak definitions, nvcc's own link takes whichever needs fewer registers.
        let may_be_weak = is_override && self.platform == Platform::Amd;
        let linkage = if may_be_weak && self.random.percent(25) { "WEAK " } else { "" };
        self.write(unit, &format!("{linkage}__device__ int s{}(int x) {body}", offer.symbol));
        let symbol = &mut self.graph.symbols[offer.symbol];
        symbol.refers_to.extend(refers_to);
        symbol.overridden_in = is_override.then_some(unit);
        self.graph.crossing.insert(offer.feature);
    }

    fn add_kernel(&mut self, unit: UnitId) {
        let terms = 1 + self.random.below(4);
        let (body, refers_to) = self.body(unit, terms, true);
        self.graph.units[unit].roots.extend(refers_to);
        self.write(unit, &format!("static __device__ int work(int x) {body}"));
        self.add_call(unit, "ON_GPU", "work(1)");
    }

    fn add_host_code(&mut self, unit: UnitId) {
        if let Some(Offer { symbol, .. }) = self.choose(unit, |it| it == TemplateKernel) {
            self.graph.units[unit].roots.push(symbol);
            self.add_call(unit, "ON_HOST", &format!("result_of(s{symbol}<1>)"));
        }
        if self.random.percent(50) {
            let Some(offer) = self.choose(unit, |it| it <= ManagedVariable) else { return };
            let name = format!("s{}", offer.symbol);
            let expression = match offer.feature {
                ManagedVariable => format!("{name} += 3"),
                _ => increment_from_host(&name),
            };
            // Clang keeps a variable that host code uses alive by a reference from device code.
            self.graph.units[unit].roots.push(offer.symbol);
            self.add_call(unit, "ON_HOST", &expression);
        }
    }

    fn add_call(&mut self, unit: UnitId, place: &str, expression: &str) {
        let name = format!("call{}", self.graph.calls.len());
        self.write(unit, &format!("{place}({name}, {expression})"));
        let position = self.random.below(self.graph.calls.len() + 1);
        self.graph.calls.insert(position, name);
    }
}

fn increment_from_host(variable: &str) -> String {
    format!("set_symbol({variable}, get_symbol({variable}) + 3)")
}
