//! What a code object shows to the HIP runtime.

use std::collections::HashMap;

use object::read::elf::ElfFile64;
use object::{LittleEndian as LE, Object, ObjectSymbol};

use crate::device::machine_code::{Check, Mismatch};
use crate::formats::elf::{MANAGED_SUFFIX, Registered};
use crate::formats::ir::name_of;

/// Ends the name of the descriptor through which the runtime starts a kernel.
const KERNEL_SUFFIX: &str = ".kd";

pub(crate) fn check(code_object: &[u8]) -> Result<Check<'_>, String> {
    let file = ElfFile64::<LE>::parse(code_object).map_err(|problem| problem.to_string())?;
    let defined = file.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
    let sizes: HashMap<_, _> = defined
        .filter_map(|symbol| Some((name_of(symbol.name_bytes().ok()?), symbol.size())))
        .collect();
    Ok(Box::new(move |name, registered| {
        mismatch(name, registered, &sizes).filter(|_| {
            !(registered.unused && !registered.is_public && keeps_to_itself(&file, name))
        })
    }))
}

/// Whether the code object has `name` as a local symbol, perhaps with an ending that a link added.
/// That is no fault: clang registers a `static` variable that is marked `used`, but shows it to the
/// runtime only if host code uses it.
fn keeps_to_itself(file: &ElfFile64<LE>, name: &str) -> bool {
    let locals = file.symbols().filter(|symbol| symbol.is_local());
    locals.filter_map(|symbol| symbol.name_bytes().ok()).any(|local| {
        name_of(local).strip_prefix(name).is_some_and(|end| end.is_empty() || end.starts_with('.'))
    })
}

/// `sizes` has the symbols that the code object shows to the runtime.
fn mismatch(name: &str, registered: &Registered, sizes: &HashMap<String, u64>) -> Option<Mismatch> {
    let size_of = |suffix: &str| sizes.get(&*format!("{name}{suffix}")).copied();
    if size_of(KERNEL_SUFFIX).is_some() {
        return None;
    }
    let Some(own_size) = size_of("") else { return Some(Mismatch::Missing) };
    // Under its own name, a managed variable is only a pointer that the runtime fills in.
    let device = if registered.managed { size_of(MANAGED_SUFFIX)? } else { own_size };
    registered.size.filter(|&host| host != device).map(|host| Mismatch::Size { host, device })
}
