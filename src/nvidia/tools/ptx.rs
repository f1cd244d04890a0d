//! PTX: the assembly from which a driver can make code for a GPU that is newer than the program.

use std::collections::HashSet;

use crate::formats::target::Target;
use crate::nvidia::toolchain::architectures::number;

/// The kinds of code that a build for the targets `all` makes for `target`: its own, and perhaps
/// its PTX. Only the newest target gets PTX, and not if it is one like `sm_90a`, whose PTX no later
/// GPU can use.
pub(crate) fn code_for(all: &[Target], target: &Target) -> Vec<Target> {
    let is_portable = |it: &Target| !it.as_str().ends_with('a');
    // Between targets with one number, the PTX of `sm_100` runs on more GPUs than that of
    // `sm_100f`. `compute_100` ranks highest, because it is that PTX already.
    let rank = |it: &Target| (number(it), !it.as_str().ends_with('f'), it.is_ptx());
    let is_newest = all.iter().filter(|it| is_portable(it)).all(|it| rank(it) <= rank(target));
    let has_ptx = is_newest && is_portable(target) && !target.is_ptx();
    [target.clone()].into_iter().chain(has_ptx.then(|| target.with_prefix("compute"))).collect()
}

/// The words on the lines that define a kernel or a variable, among which are all their names.
pub(crate) fn defined_names(text: &str) -> HashSet<&str> {
    let definitions =
        text.lines().filter(|line| line.starts_with('.') && !line.starts_with(".extern"));
    definitions
        .flat_map(|line| line.split('=').next().unwrap_or(line).split([' ', '(', '[', ';']))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all_code(names: &str) -> String {
        let all: Vec<_> = names.split(' ').filter_map(Target::parse).collect();
        let code = all.iter().flat_map(|target| code_for(&all, target));
        Vec::from_iter(code.map(|target| target.to_string())).join(" ")
    }

    #[test]
    fn the_newest_that_a_later_gpu_can_use_gets_ptx() {
        assert_eq!(all_code("sm_100 sm_90"), "sm_100 compute_100 sm_90");
        assert_eq!(all_code("sm_80 sm_90a"), "sm_80 compute_80 sm_90a");
        assert_eq!(all_code("compute_90 sm_90"), "compute_90 sm_90");
        assert_eq!(all_code("sm_90a"), "sm_90a");
    }
}
