//! Links the code of one image for one target. `nvlink` takes whole units, and keeps of them what the
//! image's own kernels and variables reach.

use std::collections::BTreeSet;

use crate::cache::{Step, Task, Warned};
use crate::device::machine_code::{CodeObject, Job, Joined, describe};
use crate::device::refusal;
use crate::error::{Error, LinkCause, NvidiaCause, Result, ToolFailure};
use crate::formats::digest::Digest;
use crate::formats::fatbin;
use crate::formats::ir::Kind;
use crate::formats::target::Target;
use crate::nvidia::context::Context;
use crate::nvidia::flags::arguments;
use crate::nvidia::flags::user_flags::Meaning;
use crate::nvidia::tools::nvlink::{self, Input};
use crate::nvidia::tools::ptx;
use crate::plan::{Part, Slice};
use crate::sys::paths;

/// The functions that the driver gives to all code.
const FROM_THE_DRIVER: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

pub(crate) fn link(context: &Context, job: &Job) -> Result<Joined> {
    let link = Link::new(context, &job.slices[0], job.target)?;
    let code_objects =
        context.jobs.map(&ptx::code_for(&context.targets, job.target), |target| {
            // The PTX for later GPUs is left out where it cannot be made.
            let blob = if target == job.target {
                Some(link.required(target)?)
            } else {
                link.code(target)?
            };
            Ok(blob.map(|blob| CodeObject { target: target.clone(), blob }))
        })?;
    Ok(Joined { code_objects: code_objects.into_iter().flatten().collect(), ir: link.code })
}

/// A slice's linked PTX.
pub(crate) fn assembly(context: &Context, slice: &Slice, target: &Target) -> Result<Digest> {
    Link::new(context, slice, target)?.required(&target.with_prefix("compute"))
}

struct Link<'a> {
    context: &'a Context<'a>,
    slice: &'a Slice<'a>,
    /// The linker's options, other than those that choose its output.
    options: Vec<String>,
    /// A hash of its inputs.
    code: Digest,
}

impl<'a> Link<'a> {
    fn new(context: &'a Context<'a>, slice: &'a Slice<'a>, target: &Target) -> Result<Self> {
        let served = slice.serves.iter().filter_map(|unit| unit.summary(target));
        let roots: Vec<_> =
            served.flat_map(|summary| &summary.symbols).filter(|it| it.entry).collect();
        let keep = |option: &str, is_kernel: bool| {
            let names = roots.iter().filter(|it| (it.kind == Kind::Kernel) == is_kernel);
            // With no name at all, the linker would keep everything.
            let names = names.map(|symbol| symbol.name.as_str()).chain(["hip_build_nothing"]);
            Vec::from_iter(names.map(|name| format!("{option}={name}")))
        };
        let mut options = [keep("-kernels-used", true), keep("-variables-used", false)].concat();
        let flags = [
            &context.flags.both[..],
            &context.flags.device,
            &arguments::of_target(context, target)?,
        ];
        options.extend(flags.concat().into_iter().filter_map(|meaning| match meaning {
            Meaning::Linker(word) => Some(word),
            Meaning::Nvcc(word) if word == "-G" => Some("-g".to_owned()),
            Meaning::Nvcc(word) if word == "-w" => Some(word),
            _ => None,
        }));
        let variants = slice.parts.iter().map(|part| part.variant);
        let code = Digest::of_all(variants.flat_map(|it| it.device_libs.iter().chain([&it.ir])));
        Ok(Self { context, slice, options, code })
    }

    fn required(&self, target: &Target) -> Result<Digest> {
        let (what, name) = (describe(&self.slice.serves), target.to_string());
        self.code(target)?.ok_or_else(|| Error::of(NvidiaCause::NoLtoIr { what, target: name }))
    }

    /// A cubin or PTX, as `target` says. There is no PTX of several units without their LTO IR.
    fn code(&self, target: &Target) -> Result<Option<Digest>> {
        let (context, store) = (self.context, self.context.store);
        let optimise = !context.settings.incremental || target.is_ptx();
        let step = (context.step(Task::Link, &[&describe(&self.slice.serves), &target]).shared())
            .input("a flag", Digest::of_all(self.options.iter().chain([&optimise.to_string()])))
            .input("its device code", self.code);
        let linked = store.remember(&step, || {
            if let Some(text) = target.is_ptx().then(|| self.complete_ptx()).transpose()?.flatten()
            {
                return Ok(Some(Warned { warnings: store.put("")?, made: text }));
            }
            let inputs = self.inputs()?;
            let all_have_lto_ir = inputs.iter().all(|input| input.has_lto_ir);
            let optimise =
                optimise && all_have_lto_ir || inputs.iter().any(|it| !it.has_machine_code);
            match target.is_ptx() && !all_have_lto_ir {
                true => Ok(None),
                false => self.run(&step, &inputs, target, optimise).map(Some),
            }
        })?;
        linked.map(|code| context.replay_warnings(code)).transpose()
    }

    /// The PTX that nvcc wrote for the only unit, if that needs nothing more.
    fn complete_ptx(&self) -> Result<Option<Digest>> {
        let [part] = &self.slice.parts[..] else { return Ok(None) };
        let mut undefined = self.slice.uncut.iter().flat_map(|uncut| &uncut.undefined);
        if undefined.any(|it| {
            it.symbol.kind != Kind::Transient && !FROM_THE_DRIVER.contains(&&*it.symbol.name)
        }) {
            return Ok(None);
        }
        let file = self.context.store.path_in(&part.unit.library.blobs, part.variant.ir);
        let fat_binary = paths::read(&file)?;
        fatbin::code_of_kind(&fat_binary, fatbin::Kind::Ptx)
            .map(|text| self.context.store.put(text))
            .transpose()
    }

    fn inputs(&self) -> Result<Vec<Input>> {
        let (mut inputs, mut seen) = (Vec::new(), BTreeSet::new());
        for Part { unit, variant, .. } in &self.slice.parts {
            let libraries = variant.device_libs.iter().filter(|&&blob| seen.insert(blob));
            for &blob in [&variant.ir].into_iter().chain(libraries) {
                inputs.push(Input::read(&self.context.store.path_in(&unit.library.blobs, blob))?);
            }
        }
        Ok(inputs)
    }

    fn run(
        &self,
        step: &Step,
        inputs: &[Input],
        target: &Target,
        optimise: bool,
    ) -> Result<Warned<Digest>> {
        let (context, scratch) = (self.context, self.context.store.scratch()?);
        let is_partial = optimise && inputs.iter().any(|input| !input.has_lto_ir);
        let mut words = self.options.clone();
        for (number, input) in inputs.iter().enumerate() {
            words.push(input.place(&scratch, number, is_partial)?);
        }
        scratch.write("options", words.join("\n"))?;
        let command = nvlink::command(&context.toolchain, &scratch, target, optimise);
        let command = command.args(target.is_ptx().then_some("-emit-ptx"));
        let command = command.args(["-o", "linked", "--options-file", "options"]);
        let printed = context.run(step, &command, |failure| self.blame(target, failure))?;
        let output = scratch.join("linked");
        let code = paths::read(&output)?;
        let code = if target.is_ptx() { code.strip_suffix(&[0]).unwrap_or(&code) } else { &code };
        if target.is_ptx() {
            self.refuse_undefined(&String::from_utf8_lossy(code))?;
        }
        let warnings = context.store.put(printed.stdout + &printed.stderr)?;
        Ok(Warned { warnings, made: context.store.put(code)? })
    }

    /// The linker writes PTX with calls of functions that nothing defines, and leaves those to the driver.
    fn refuse_undefined(&self, ptx: &str) -> Result<()> {
        let declarations =
            ptx.lines().filter(|line| line.starts_with(".extern") && !line.contains(".shared"));
        let words = declarations.flat_map(|line| line.split([' ', '(', '[', ';']));
        let names: Vec<_> = words.filter(|word| !FROM_THE_DRIVER.contains(word)).collect();
        self.undefined(&names).map_or(Ok(()), |cause| Err(Error::of(cause)))
    }

    fn undefined(&self, names: &[&str]) -> Option<LinkCause> {
        refusal::undefined(self.context.call(), self.slice.uncut.as_ref()?, names)
    }

    fn blame(&self, target: &Target, failure: ToolFailure) -> LinkCause {
        let complaints = failure
            .printed
            .lines()
            .filter(|it| it.contains("Undefined") || it.contains("Unresolved"));
        let names: Vec<_> = complaints.filter_map(|line| line.split('\'').nth(1)).collect();
        let (what, target) = (describe(&self.slice.serves), target.to_string());
        self.undefined(&names).unwrap_or(LinkCause::Codegen { what, target, failure })
    }
}
