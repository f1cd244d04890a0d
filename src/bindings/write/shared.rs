//! Types that crates share. A type is known by a hash of its whole contents, so a dependent takes
//! another crate's only if its own compiler has found exactly the same.

use std::collections::BTreeMap;

use super::Writer;
use super::catalog::TypeId;
use super::identifiers;

/// The path of each type, from its crate's name on.
pub(in crate::bindings) type SharedTypes = BTreeMap<TypeId, String>;

impl Writer<'_> {
    /// The item that takes the place of a type's definition, if a dependency has one.
    pub(super) fn import(&self, id: TypeId, name: &str) -> Option<String> {
        let path = self.library.received.get(&id).filter(|_| self.can_share(id))?;
        let is_renamed = path.rsplit("::").next() != Some(name);
        Some(format!(
            "pub use ::{path}{};\n",
            if is_renamed { format!(" as {name}") } else { String::new() }
        ))
    }

    pub(super) fn exported(&self) -> SharedTypes {
        let Some(module) = self.library.exported_as else { return SharedTypes::new() };
        let module = Vec::from_iter(module.split("::").map(identifiers::value)).join("::");
        let ids = self.catalog.entries.keys().filter(|&&id| self.can_share(id));
        ids.map(|&id| (id, format!("{module}::{}", self.names.path(id, &[])))).collect()
    }

    /// A member from `bind_type` is one crate's choice, and its name may mean another type in this one.
    fn can_share(&self, id: TypeId) -> bool {
        let defined = self.catalog.entries[&id].defined;
        defined
            .definition
            .fields()
            .iter()
            .all(|it| self.bound_within(defined.unit, &it.of).is_empty())
    }
}
