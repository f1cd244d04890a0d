//! Decides how many calls of nvcc a source takes. One call has one set of flags for the host and all
//! its GPUs, so there are several only if the script gives them different ones.

use crate::error::Result;
use crate::formats::target::Target;
use crate::nvidia::context::Context;
use crate::nvidia::flags::arguments;
use crate::nvidia::flags::user_flags::{Meaning, Meanings};
use crate::nvidia::toolchain::architectures;
use crate::settings::flag::Side;
use crate::sources::source::Source;

pub(crate) struct Call {
    pub flags: Vec<Meaning>,
    /// The targets whose code is taken from this call.
    pub targets: Vec<Target>,
}

/// The flags of `source`, beside those of single targets.
pub(crate) fn flags_of(context: &Context, source: &Source) -> Result<Meanings> {
    let mut flags = context.flags.clone();
    flags.read(context.call(), &source.flags, Side::Both, "`file_flag`").map(|()| flags)
}

/// The calls for one source. If its host code is wanted, the first call gives that.
pub(crate) fn plan(
    context: &Context,
    source: &Source,
    targets: &[Target],
    with_host: bool,
) -> Result<Vec<Call>> {
    let Meanings { both, host, device } = flags_of(context, source)?;
    let mut groups = Vec::<Call>::new();
    for target in targets {
        let flags = [&device[..], &arguments::of_target(context, target)?].concat();
        match groups.iter_mut().find(|group| group.flags == flags) {
            Some(group) => group.targets.push(target.clone()),
            None => groups.push(Call { flags, targets: vec![target.clone()] }),
        }
    }
    let sees_other_text = host.iter().chain(&groups[0].flags).any(Meaning::changes_text);
    if with_host && sees_other_text {
        let flags = groups[0].flags.iter().filter(|it| !it.changes_text()).cloned().collect();
        groups.insert(0, Call { flags, targets: Vec::new() });
    }
    let one_list = one_list(targets);
    let one_list = if groups.len() > 1 { &one_list[..] } else { &[] };
    for (position, group) in groups.iter_mut().enumerate() {
        let host = if with_host && position == 0 { &host[..] } else { &[] };
        group.flags = [&both, host, &group.flags, one_list].concat();
    }
    Ok(groups)
}

/// Thrust and CUB put the list of architectures into their names, which all calls must agree on.
pub(crate) fn one_list(targets: &[Target]) -> [Meaning; 2] {
    let mut numbers: Vec<_> = targets.iter().map(|it| architectures::number(it) * 10).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let list = Vec::from_iter(numbers.iter().map(u32::to_string)).join(",");

    ["-U__CUDA_ARCH_LIST__".into(), format!("-D__CUDA_ARCH_LIST__={list}")].map(Meaning::Host)
}

/// nvcc's options for the code of `targets`.
pub(crate) fn generate_code(targets: &[Target], call: &Call, relocatable: bool) -> Vec<String> {
    let has_lto = relocatable && !call.flags.contains(&Meaning::Nvcc("-G".into()));
    // nvcc wants a GPU even where only the host's code is kept.
    let targets = if call.targets.is_empty() { &targets[..1] } else { &call.targets };
    let mut capabilities: Vec<_> = targets.iter().filter_map(Target::capability).collect();
    capabilities.sort_unstable();
    capabilities.dedup();
    let option = |it| {
        let lto = if has_lto { format!(",lto_{it}") } else { String::new() };
        format!("-gencode=arch=compute_{it},code=[sm_{it},compute_{it}{lto}]")
    };
    let rdc = relocatable.then(|| "-rdc=true".to_owned());
    capabilities.into_iter().map(option).chain(rdc).chain(["--no-compress".into()]).collect()
}
