//! Finds the public constants that one source defines and the host code of another source names.
//!
//! `const` does not keep `hipMemcpyToSymbol` from writing, so such a constant must exist once. A
//! constant that no host code names is copied into each image that reads it.

use crate::call::Call;
use crate::cargo::manifest::Unit;
use crate::error::Result;
use crate::formats::digest::Digest;
use crate::formats::elf::Editor;

/// Fills in the `uses` of each unit's host record. `object_of` may have to wait for a host pass, so
/// it is called only if the program has a public constant.
pub(crate) fn add(
    call: Call,
    units: &mut [Unit],
    object_of: impl Fn(usize) -> Result<Digest>,
) -> Result<()> {
    let received = call.received.iter().flat_map(|library| &library.units);
    let hosts = units.iter().chain(received).filter_map(|unit| unit.host.as_ref());
    let constants: Vec<_> = hosts.flat_map(|host| host.unused.iter().cloned()).collect();
    for unit in units.iter_mut().filter(|_| !constants.is_empty()) {
        let Some(host) = &mut unit.host else { continue };
        let bytes = call.store.read(object_of(unit.position)?)?;
        let needed =
            Editor::parse(&bytes).map(|object| object.undefined_names()).unwrap_or_default();
        host.uses.extend(constants.iter().filter(|name| needed.contains(*name)).cloned());
    }
    Ok(())
}
