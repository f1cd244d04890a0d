//! The two uses of compiling several sources as one: a library's LTO IR, and unity builds.

use std::collections::BTreeSet;

use super::compiler::{Compiler, Form, LOADABLE};
use crate::cargo::manifest::{Unit, Variant};
use crate::error::{Error, NvidiaCause, Result};
use crate::formats::digest::Digest;
use crate::formats::fatbin;
use crate::formats::ir::{Binding, Kind};
use crate::formats::symbol_name::without_unit_id;
use crate::formats::target::Target;
use crate::sources::source::Source;
use crate::sources::unity;

impl Compiler<'_> {
    /// The library's own device code as one file of LTO IR. No tool joins such files, so several
    /// sources are compiled again as one.
    pub fn lto_ir(&self, target: &Target) -> Result<Digest> {
        let is_odd = |it: &&Source| !it.flags.is_empty() || it.is_prebuilt();
        let whole = match (&self.inputs.sources[..], self.inputs.sources.iter().find(is_odd)) {
            ([only], _) => Source { shown: format!("{} (LTO IR)", only.shown), ..only.clone() },
            (all, None) => unity::of(self.context, all.to_vec(), "lto-ir")?,
            (_, Some(odd)) => {
                let option = format!(
                    "`Output::Bitcode` for {}, which is prebuilt or has flags of its own,",
                    odd.shown
                );
                return Err(Error::of(NvidiaCause::NoMeaning { option }));
            }
        };
        let compiled = self.compile(&whole, std::slice::from_ref(target), LOADABLE)?;
        self.extract(&whole.shown, compiled.code[0], fatbin::Kind::LtoIr)
    }

    pub(super) fn check_unity(&self, whole: &Source, unit: &Unit) -> Result<()> {
        let statics = |variant: &Variant| -> Result<BTreeSet<String>> {
            let summary = self.context.own_summary(variant)?;
            let own = summary.symbols.iter().filter(|it| it.binding == Binding::Local);
            let own = own.filter(|it| it.kind == Kind::Variable);
            Ok(own.map(|symbol| without_unit_id(&symbol.name)).collect())
        };
        if whole.members().is_empty() || statics(&unit.variants[0])?.is_empty() {
            return Ok(());
        }
        unity::check_statics(self.context, whole.members(), |member| {
            // Optimisation would remove a variable that this member only reads, or only writes.
            let flags = ["-w", "-G"].map(String::from).to_vec();
            let shown = format!("{} (to check its statics)", member.shown);
            let (member, first) =
                (&Source { flags, shown, ..member.clone() }, &self.context.targets[..1]);
            let compiled =
                self.compile(member, first, Form { relocatable: true, with_host: true })?;
            statics(&self.variants(member, first, &compiled)?[0])
        })
    }
}
