//! A GPU to compile for: one of NVIDIA's, such as `sm_90`, or one of AMD's as a *target id*, such as
//! `gfx90a:sramecc+:xnack-`.
//!
//! The latter is a processor, and modes that a machine may have on (`+`) or off (`-`). Code that does not
//! name such a *feature* runs with either setting.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A maker of GPUs, and so a toolchain. See [`HipBuild::platform`](crate::HipBuild::platform).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Platform {
    /// Built with clang and ROCm.
    Amd,
    /// Built with nvcc and CUDA.
    Nvidia,
}

impl Platform {
    pub(crate) fn fat_binary_extension(self) -> &'static str {
        match self {
            Self::Amd => "hipfb",
            Self::Nvidia => "fatbin",
        }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Amd => "AMD",
            Self::Nvidia => "NVIDIA",
        })
    }
}

/// In the compiler's own spelling: lower case, features in alphabetical order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Target(String);

impl Target {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        let mut parts = text.split(':');
        let processor = parts.next().filter(|name| !name.is_empty())?;
        let mut features: Vec<_> = parts.collect();
        features.sort_unstable();
        features.dedup();
        let names: Option<Vec<_>> = features.iter().map(|f| f.strip_suffix(['+', '-'])).collect();
        let valid = matches!(names?[..], [] | ["sramecc"] | ["xnack"] | ["sramecc", "xnack"]);
        features.insert(0, processor);
        valid.then(|| Self(features.join(":")))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn processor(&self) -> &str {
        self.0.split(':').next().unwrap_or_default()
    }

    pub fn platform(&self) -> Platform {
        if self.capability().is_some() { Platform::Nvidia } else { Platform::Amd }
    }

    /// For an NVIDIA target, what follows `sm_` or `compute_`, such as `90a`.
    pub fn capability(&self) -> Option<&str> {
        self.0.strip_prefix("sm_").or(self.0.strip_prefix("compute_"))
    }

    /// Whether it stands for NVIDIA's assembly, and not for machine code.
    pub fn is_ptx(&self) -> bool {
        self.0.starts_with("compute_")
    }

    /// The same NVIDIA GPU under another prefix: `compute_90` for `sm_90`, or the reverse.
    pub fn with_prefix(&self, prefix: &str) -> Self {
        Self(format!("{prefix}_{}", self.capability().unwrap_or_default()))
    }

    fn features(&self) -> impl Iterator<Item = &str> {
        self.0.split(':').skip(1)
    }

    /// The targets that the code of every list can serve. Failing any, it gives them all, so that
    /// the link can name the code that lacks one.
    pub fn common(lists: &[&[Self]]) -> Vec<Self> {
        let all = BTreeSet::from_iter(lists.concat());
        let is_served = |target: &Self, list: &[Self]| list.iter().any(|own| own.fits(target));
        let (common, others): (Vec<_>, _) =
            all.into_iter().partition(|it| lists.iter().all(|list| is_served(it, list)));
        if common.is_empty() { others } else { common }
    }

    /// Whether code compiled for `self` can be linked into an image for `image`.
    pub fn fits(&self, image: &Self) -> bool {
        self.0 == image.0
            || self.processor() == image.processor()
                && self.features().all(|feature| image.features().any(|other| other == feature))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Two targets that no bundle may hold together, because one GPU would match both.
pub(crate) fn conflict(targets: &[Target]) -> Option<(&Target, &Target)> {
    let unsigned = |target: &Target| target.0.replace(['+', '-'], "");
    let mut pairs = targets.iter().flat_map(|a| targets.iter().map(move |b| (a, b)));
    pairs.find(|(a, b)| a.processor() == b.processor() && unsigned(a) != unsigned(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(text: &str) -> Target {
        Target::parse(text).unwrap()
    }

    #[test]
    fn features_get_one_spelling() {
        assert_eq!(target("GFX90A:xnack-:SRAMECC+:xnack-").as_str(), "gfx90a:sramecc+:xnack-");
        for bad in
            ["", ":xnack+", "gfx90a:", "gfx90a:xnack", "gfx90a:xnack+:xnack-", "gfx90a:fast+"]
        {
            assert_eq!(Target::parse(bad), None, "{bad}");
        }
    }

    #[test]
    fn code_without_a_feature_fits_either_setting() {
        assert!(target("gfx90a").fits(&target("gfx90a:xnack-")));
        assert!(!target("gfx90a:xnack-").fits(&target("gfx90a")));
        assert!(!target("gfx90a:xnack-").fits(&target("gfx90a:xnack+")));
    }

    #[test]
    fn a_feature_is_given_for_all_targets_of_a_processor_or_none() {
        assert!(conflict(&["gfx900", "gfx900:xnack-"].map(target)).is_some());
        assert!(conflict(&["gfx900:xnack+", "gfx900:xnack-", "gfx906"].map(target)).is_none());
    }
}
