//! The sources of modules.

use std::collections::HashMap;

use super::source::{self, Source, Wording};
use super::{instances, options};
use crate::cargo::package::check_name;
use crate::context::Context;
use crate::error::{BindingsCause, Error, Result};
use crate::formats::target::Target;
use crate::settings::bindings::{ForArch, Module};
use crate::sys::paths;

/// One source of one module. The same file is another source in another module.
pub(crate) struct ModuleSource {
    pub module: String,
    pub source: Source,
    pub targets: Vec<Target>,
}

pub(crate) fn list(context: &Context, word: Wording) -> Result<Vec<ModuleSource>> {
    let (mut all, mut names) = (Vec::new(), HashMap::new());
    for module in &context.request.modules {
        check_name("a module's name", &module.name)?;
        if let Some(other) = names.insert(paths::identifier(&module.name, usize::MAX), &module.name)
        {
            return Err(Error::of(BindingsCause::SameModuleTwice(
                other.clone(),
                module.name.clone(),
            )));
        }
        all.extend(sources_of(context, module, word)?);
    }
    Ok(all)
}

fn sources_of(context: &Context, module: &Module, word: Wording) -> Result<Vec<ModuleSource>> {
    let mut own_flags = Vec::new();
    for define in &module.defines {
        own_flags.push(format!("-D{}", options::definition(define)?));
    }
    own_flags.extend(word(&module.flags, "`Module::flag`")?);

    // A misspelt path is reported even on a machine whose architectures do not need the file.
    for ForArch { value: path, .. } in &module.arch_sources {
        source::existing_file(context.call(), path, "source")?;
    }
    let (mut all, mut positions) = (Vec::<ModuleSource>::new(), HashMap::new());
    for target in &context.targets {
        let special = ForArch::matching(&module.arch_sources, target)?;
        let files = if special.is_empty() { module.sources.iter().collect() } else { special };
        if files.is_empty() {
            let (module, target) = (module.name.clone(), target.to_string());
            return Err(Error::of(BindingsCause::ModuleWithoutSource { module, target }));
        }
        for file in files {
            let suffix = format!(" in the module {}", module.name);
            let source = Source::of_file(context.call(), file, &suffix)?;
            let position = *positions.entry(source.real_path()?).or_insert(all.len());
            if position == all.len() {
                let source = Source { flags: own_flags.clone(), ..source };
                let source = instances::add(context, context.request, source)?;
                all.push(ModuleSource { module: module.name.clone(), source, targets: Vec::new() });
            }
            let targets = &mut all[position].targets;
            targets.extend((!targets.contains(target)).then(|| target.clone()));
        }
    }
    Ok(all)
}
