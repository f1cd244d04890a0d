//! What each kernel costs in our program, against the same kernel in the peer's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use object::{Object, ObjectSymbol, SymbolKind};

use crate::common::{Result, Spread, command, run};
use crate::images::images;

pub const METHOD: &str = "A kernel's instructions are its own and those of every function that it \
can reach through calls, each function once and without padding, so inlining hides nothing. \
Registers and scratch come from the code object's metadata, which covers callees. Each kernel is \
compared on each architecture.";

pub const METRICS: [&str; 4] = ["instructions", "VGPRs", "SGPRs", "scratch bytes"];
const METADATA_KEYS: [&str; 3] = [".vgpr_count", ".sgpr_count", ".private_segment_fixed_size"];

struct Kernel {
    /// Its architecture and mangled name.
    id: String,
    /// In the order of `METRICS`.
    costs: Vec<u64>,
}

/// One metric over all kernels, in percent above the peer's.
pub struct Comparison {
    pub change: Spread,
    pub worst_kernel: String,
}

/// One comparison for each of `METRICS`.
pub fn compare(llvm: &Path, ours: &Path, whole: &Path) -> Result<Vec<Comparison>> {
    let (ours, whole) = (kernels(llvm, ours)?, kernels(llvm, whole)?);
    let ids = |kernels: &[Kernel]| kernels.iter().map(|it| it.id.clone()).collect::<BTreeSet<_>>();
    if let Some(id) = ids(&ours).symmetric_difference(&ids(&whole)).next() {
        return Err(format!("only one of the two programs has the kernel {id}").into());
    }
    let whole: BTreeMap<_, _> = whole.iter().map(|kernel| (&kernel.id, &kernel.costs)).collect();
    let compare_metric = |metric: usize| {
        let costs = |kernel: &Kernel| (kernel.costs[metric], whole[&kernel.id][metric]);
        let change = |kernel: &Kernel| match costs(kernel) {
            (ours, whole) if ours == whole => 0.0,
            (ours, whole) => (ours as f64 / whole as f64 - 1.0) * 100.0,
        };
        let worst = ours.iter().max_by(|a, b| change(a).total_cmp(&change(b)))?;
        let (cost, reference) = costs(worst);
        // A template kernel's name can run to hundreds of characters.
        let worst_kernel = format!("`{:.64}`: {cost} against {reference}", worst.id);
        Some(Comparison { change: Spread::of(ours.iter().map(change))?, worst_kernel })
    };
    let comparisons: Option<_> = (0..METRICS.len()).map(compare_metric).collect();
    Ok(comparisons.ok_or("the programs hold no kernel")?)
}

fn kernels(llvm: &Path, program: &Path) -> Result<Vec<Kernel>> {
    let file = program.with_extension("hsaco");
    let mut kernels = Vec::new();
    for (arch, bytes) in images(program).into_iter().flat_map(|image| image.code_objects) {
        fs::write(&file, &bytes)?;
        let notes = run(command(llvm.join("llvm-readelf")).arg("--notes").arg(&file))?.output;
        let mut objdump = command(llvm.join("llvm-objdump"));
        let listing = run(objdump.args(["-d", &format!("--mcpu={arch}")]).arg(&file))?.output;
        let code = Code::read(&bytes, &listing)?;
        for entry in metadata(&notes) {
            let name = entry[".name"];
            let mut costs = vec![code.reachable_instructions(name)?];
            for key in METADATA_KEYS {
                costs.push(entry.get(key).ok_or_else(|| format!("{name} has no {key}"))?.parse()?);
            }
            // A static kernel's name ends in a hash of its unit, which differs between builds.
            let name = name.split('.').next().unwrap_or(name);
            kernels.push(Kernel { id: format!("{arch} {name}"), costs });
        }
    }
    Ok(kernels)
}

/// The top-level keys of each kernel in the notes' YAML.
fn metadata(notes: &str) -> Vec<BTreeMap<&str, &str>> {
    let mut entries: Vec<BTreeMap<_, _>> = Vec::new();
    for line in notes.lines() {
        if line.starts_with("  - .") {
            entries.push(BTreeMap::new());
        }
        let field =
            line.get(4..).filter(|it| it.starts_with('.')).and_then(|it| it.split_once(':'));
        if let (Some(entry), Some((key, value))) = (entries.last_mut(), field) {
            entry.insert(key, value.trim());
        }
    }
    entries.retain(|entry| entry.contains_key(".name"));
    entries
}

#[derive(Default)]
struct Function {
    end: u64,
    instructions: u64,
    /// Every address that it computes from the program counter.
    addresses: Vec<u64>,
    makes_calls: bool,
}

struct Code {
    starts: BTreeMap<String, u64>,
    functions: BTreeMap<u64, Function>,
}

impl Code {
    fn read(elf: &[u8], listing: &str) -> Result<Self> {
        let mut code = Self { starts: BTreeMap::new(), functions: BTreeMap::new() };
        let file = object::File::parse(elf).map_err(|error| error.to_string())?;
        for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
            let (start, name) = (symbol.address(), symbol.name().map_err(|it| it.to_string())?);
            code.starts.insert(name.into(), start);
            code.functions.insert(start, Function { end: start + symbol.size(), ..<_>::default() });
        }
        // A callee's address is the program counter, read by `s_getpc`, plus the next literal.
        let mut counter = None;
        for (text, address, literal) in listing.lines().filter_map(instruction) {
            let around = code.functions.range_mut(..=address).next_back().map(|(_, it)| it);
            let Some(function) = around.filter(|function| address < function.end) else { continue };
            function.instructions += 1;
            function.makes_calls |= text.starts_with("s_swappc");
            if text.starts_with("s_getpc") {
                counter = Some(address + 4);
            } else if text.starts_with("s_add_u32") {
                let target = counter.take().zip(literal);
                function.addresses.extend(target.map(|(pc, by)| pc.wrapping_add_signed(by.into())));
            }
        }
        Ok(code)
    }

    fn reachable_instructions(&self, kernel: &str) -> Result<u64> {
        let start = *self.starts.get(kernel).ok_or_else(|| format!("{kernel} has no symbol"))?;
        let (mut reached, mut pending) = (BTreeSet::from([start]), vec![start]);
        while let Some(next) = pending.pop() {
            let function = &self.functions[&next];
            let callees = function.addresses.iter().filter(|it| self.functions.contains_key(it));
            let callees: Vec<u64> = callees.copied().collect();
            if function.makes_calls && callees.is_empty() {
                return Err(format!("{kernel} makes a call whose target is unknown").into());
            }
            pending.extend(callees.into_iter().filter(|&callee| reached.insert(callee)));
        }
        Ok(reached.iter().map(|start| self.functions[start].instructions).sum())
    }
}

/// The text, address and second word of `s_add_u32 s4, s4, 0x10 // 001A04: 8004FF04 00000010`.
fn instruction(line: &str) -> Option<(&str, u64, Option<i32>)> {
    let (text, comment) = line.split_once("//")?;
    let (address, words) = comment.split_once(':')?;
    let word = words.split_whitespace().nth(1).and_then(|it| u32::from_str_radix(it, 16).ok());
    Some((text.trim(), u64::from_str_radix(address.trim(), 16).ok()?, word.map(|it| it as i32)))
}
