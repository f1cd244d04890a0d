//! What Rust code can refer to in a host object.

use std::collections::BTreeMap;

use object::LittleEndian as LE;
use object::elf;
use object::read::elf::Sym;
use serde::{Deserialize, Serialize};

use super::edit::{Editor, Place, Symbol};

#[derive(Serialize, Deserialize)]
pub(crate) struct Exports {
    /// Whether it defines any `extern "C"` function of the user's.
    pub has_c_functions: bool,
    /// Each kernel and variable that it registers, with its twin if it needed one.
    pub registered: BTreeMap<String, Option<String>>,
}

impl Editor<'_> {
    /// The runtime knows a variable by the address of its stand-in on the host, which is a local
    /// symbol in an ordinary source. This gives each such symbol a global twin that starts with
    /// `prefix`.
    pub(crate) fn export_variables(&mut self, prefix: &str) -> Exports {
        let is_defined = |symbol: &&Symbol| symbol.section.is_some();
        let defined: BTreeMap<_, _> =
            self.symbols.iter().filter(is_defined).map(|it| (it.name, it.clone())).collect();
        let has_c_functions = defined.values().any(|symbol| {
            let is_generated = [&b"_Z"[..], b"__device_stub__", b"__hip_", b"__clang_"]
                .iter()
                .any(|start| symbol.name.starts_with(start));
            symbol.entry.st_type() == elf::STT_FUNC && !symbol.entry.is_local() && !is_generated
        });
        let mut registered = BTreeMap::new();
        for name in self.registrations().into_keys() {
            let Some(Symbol { entry, section: Some(section), .. }) = defined.get(name.as_bytes())
            else {
                continue;
            };
            let twin = entry.is_local().then(|| format!("{prefix}{name}"));
            if let Some(twin) = &twin {
                self.add(twin, Place::In { section: *section, offset: entry.st_value(LE) });
            }
            registered.insert(name, twin);
        }
        Exports { has_c_functions, registered }
    }
}
