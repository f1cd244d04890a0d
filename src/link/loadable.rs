//! Code that a program loads at run time: a module, or the library's own code under `emit` or
//! `device_only`. Each is linked as a program of its own.

use crate::cache::{Step, Task};
use crate::context::Context;
use crate::device::code::DeviceCode;
use crate::device::machine_code::{Attempt, CodeObject, Job};
use crate::device::refusal::refusal;
use crate::device::visible;
use crate::error::{Error, LinkCause, Result};
use crate::formats::digest::Digest;
use crate::formats::ir::Symbol;
use crate::formats::symbol_name::demangle;
use crate::formats::target::Target;
use crate::plan::{self, HeldVariable, Slice, Unit};
use crate::vendor::Vendor;

/// The fat binary of the module or library called `name`.
pub(super) fn bundle(vendor: Vendor, name: &str, code_objects: &[CodeObject]) -> Result<Digest> {
    let context = vendor.context();
    let step = bundling(context, context.step(Task::Bundle, &[&name]), code_objects);
    context.store.remember(&step, || context.store.put(vendor.bundle(code_objects)?))
}

/// `step` with the inputs of a fat binary.
pub(super) fn bundling(context: &Context, step: Step, code_objects: &[CodeObject]) -> Step {
    let code = code_objects.iter().flat_map(|it| [it.target.as_str().as_bytes(), it.blob.as_ref()]);
    let compression = Digest::of([u8::from(context.request.link.compress)]);
    step.input("its code", Digest::of_all(code)).input("its compression", compression)
}

/// The kernels of the library's own `units` with all that they reach. `is_linked_too` means that
/// the same sources also go into the executable.
pub(super) fn code_objects(
    vendor: Vendor,
    device: &DeviceCode,
    units: &[Unit],
    target: &Target,
    is_linked_too: bool,
) -> Result<Vec<CodeObject>> {
    let context = vendor.context();
    let compile = |slice: &Slice| {
        let job = Job { serves: &slice.serves, target, slices: std::slice::from_ref(slice) };
        Ok(vendor.link(&[job])?.remove(0))
    };
    let (compiled, mut variables) = standalone(context, units, target, compile)?;
    variables.retain(|_| !context.request.link.copies_variables);
    for HeldVariable { name, is_linked, is_inline } in variables {
        if is_linked_too || is_linked || is_inline && is_in_linked_unit(context, device, name)? {
            let (library, variable) = (context.library.name.clone(), demangle(name));
            return Err(Error::of(LinkCause::CopiedVariable { library, variable }));
        }
    }
    Ok(compiled.code_objects)
}

/// Calls `make` on the library's own kernels with all that they reach, and again with the code uncut
/// if LLVM rejects it. Also gives the variables of that code.
pub(super) fn standalone<'a, T>(
    context: &'a Context,
    units: &'a [Unit<'a>],
    target: &Target,
    make: impl Fn(&Slice) -> Result<Attempt<T>>,
) -> Result<(T, Vec<HeldVariable<'a>>)> {
    let mut request = visible::request(context, units);
    loop {
        let (slices, variables) =
            plan::standalone(&request, target).map_err(|it| refusal(&request, &it))?;
        match make(&slices[0])? {
            Ok(made) => return Ok((made, variables)),
            Err(rejection) => request.rejected.extend(rejection.of_each(&slices[0].serves)),
        }
    }
}

fn is_in_linked_unit(context: &Context, device: &DeviceCode, name: &str) -> Result<bool> {
    let units = visible::with_all_received(context, &mut device.units.iter())?;
    let is_it = |symbol: &Symbol| symbol.name == name;
    let linked = units.iter().filter(|unit| unit.record.host.is_some());
    Ok(linked.flat_map(|unit| &unit.summaries).any(|summary| summary.symbols.iter().any(is_it)))
}
