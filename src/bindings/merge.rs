//! Makes one interface of what all the passes over a source have found.

use super::model::{Body, Interface, Item, Kind, Record};

pub(super) fn merge(passes: Vec<Interface>, has_host_code: bool) -> Interface {
    let mut merged = Interface::default();
    for pass in passes {
        match pass.is_lowered {
            true => pass.items.into_iter().for_each(|item| add_lowered(&mut merged, item)),
            false => absorb(&mut merged, pass),
        }
    }
    merged.items.retain(|item| has_host_code || !matches!(item.kind, Kind::HostFunction(_)));
    // Sources that agree on a name then give Rust one item, and others one each.
    for item in &mut merged.items {
        match &item.kind {
            Kind::Constant { of, bits } => item.symbol += &format!(" {:?} {bits}", of.names.last()),
            Kind::Alias(_) => item.symbol += &format!(" {}", item.declaration),
            _ => {}
        }
    }
    for definition in merged.types.values_mut() {
        if matches!(&definition.body, Body::Enum { integer, .. } if integer.is_empty()) {
            let opaque = Some("the compiler does not tell whether it is signed".into());
            definition.body = Body::Record(Record { opaque, ..Record::default() });
        }
    }
    merged
}

fn absorb(merged: &mut Interface, pass: Interface) {
    for item in pass.items {
        match merged.items.iter_mut().find(|own| own.symbol == item.symbol) {
            Some(own) => narrow_launch_bounds(own, &item),
            None => merged.items.push(item),
        }
    }
    for (key, definition) in pass.types {
        if merged.types.get(&key).is_none_or(|own| own.knowledge() < definition.knowledge()) {
            merged.types.insert(key, definition);
        }
    }
    merged.comments.extend(pass.comments);
}

/// One launch must suit every architecture.
fn narrow_launch_bounds(own: &mut Item, other: &Item) {
    if let (Kind::Kernel { max_threads: own, .. }, Kind::Kernel { max_threads, .. }) =
        (&mut own.kind, &other.kind)
    {
        *own = *max_threads.min(own);
    }
}

/// Adds what nvcc's device pass found. Types come from its host pass, which has them as C++ does,
/// and the rest from here.
fn add_lowered(merged: &mut Interface, mut item: Item) {
    const DEVICE_ALONE: &str = "the host compiler does not see it, and nvcc describes too little of \
        classes, enums and namespaces: declare it outside any `#if __CUDA_ARCH__`, in a source that \
        `nvcc -c` accepts";
    let Some(own) = merged.items.iter_mut().find(|own| own.symbol == item.symbol) else {
        let is_scoped = item.symbol.starts_with("_ZN") || item.name.rest.starts_with("_Z");
        if is_scoped || item.types().iter().any(|of| !of.keys().is_empty()) {
            item.kind = Kind::LeftOut(DEVICE_ALONE.into());
        }
        return merged.items.push(item);
    };
    narrow_launch_bounds(own, &item);
    if let (Kind::Kernel { signature, .. }, Kind::Kernel { signature: named, .. }) =
        (&mut own.kind, item.kind)
    {
        signature
            .parameters
            .iter_mut()
            .zip(named.parameters)
            .for_each(|(own, it)| own.name = it.name);
        own.declaration = signature.declare(&own.name.qualified());
        // The host sees only a stub, whose line may be that of a later declaration.
        (own.place, own.comment) = (item.place, item.comment);
    }
}
