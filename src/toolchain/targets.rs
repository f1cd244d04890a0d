//! Chooses the GPU targets of a build.

use super::gpus;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::target::{Target, conflict};
use crate::settings::env::Env;
use crate::settings::request::{ArchRequest, Request};
use crate::toolchain::Toolchain;

const OVERRIDE: &str = "HIP_BUILD_ARCH";
const ECOSYSTEM_VARIABLES: [&str; 4] =
    ["GPU_TARGETS", "AMDGPU_TARGETS", "PYTORCH_ROCM_ARCH", "HIP_ARCH"];
const HOW_TO_NAME: &str = "name one with HIP_BUILD_ARCH, for example in .cargo/request.toml:\n\
    \x20   [env]\n\
    \x20   HIP_BUILD_ARCH = \"gfx90a\"";

/// The targets of a build, sorted, from the first place that names any.
/// Without a toolchain, any processor counts as supported.
pub(crate) fn choose(
    env: &Env,
    request: &Request,
    inherited: Vec<Target>,
    toolchain: Option<&Toolchain>,
) -> Result<Vec<Target>> {
    let chooser = Chooser { env, toolchain };
    let places: [&dyn Fn() -> Result<Vec<Target>>; 5] = [
        &|| chooser.variable(OVERRIDE),
        &|| chooser.requested(&request.archs),
        &|| Ok(inherited.clone()),
        &|| first_named(ECOSYSTEM_VARIABLES.iter().map(|name| chooser.variable(name))),
        &|| chooser.local(),
    ];
    let mut targets = first_named(places.iter().map(|place| place()))?;
    targets.sort();
    targets.dedup();
    if targets.is_empty() {
        return Err(
            error("no GPU architecture is set, and this machine has no AMD GPU").help(HOW_TO_NAME)
        );
    }
    if let Some((a, b)) = conflict(&targets) {
        return Err(error(format!("{a} and {b} cannot be built together"))
            .help("for one processor, give a feature in every target or in none"));
    }
    Ok(targets)
}

fn first_named(mut lists: impl Iterator<Item = Result<Vec<Target>>>) -> Result<Vec<Target>> {
    lists.find(|list| !list.as_ref().is_ok_and(Vec::is_empty)).unwrap_or(Ok(Vec::new()))
}

fn error(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Architecture, message)
}

struct Chooser<'a> {
    env: &'a Env,
    toolchain: Option<&'a Toolchain>,
}

impl Chooser<'_> {
    fn variable(&self, name: &str) -> Result<Vec<Target>> {
        self.list(self.env.get(name).unwrap_or_default(), name)
    }

    fn requested(&self, requests: &[ArchRequest]) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for request in requests {
            targets.extend(match request {
                ArchRequest::Required(text) => self.list(text, "the build script")?,
                ArchRequest::FromVariable(name) => self.variable(name)?,
                ArchRequest::IfSupported(text) => {
                    words(text).flat_map(|word| self.list(&word, "")).flatten().collect()
                }
            });
        }
        Ok(targets)
    }

    fn list(&self, text: &str, origin: &str) -> Result<Vec<Target>> {
        let mut targets = Vec::new();
        for word in words(text) {
            if word != "native" {
                targets.push(self.supported(&word, origin)?);
                continue;
            }
            let local = self.local()?;
            if local.is_empty() {
                return Err(error(format!(
                    "{origin} asks for the architecture `native`, but this machine has no AMD GPU"
                ))
                .help(HOW_TO_NAME));
            }
            targets.extend(local);
        }
        Ok(targets)
    }

    fn local(&self) -> Result<Vec<Target>> {
        let gpus = gpus::as_the_runtime_sees_them(self.env)?;
        gpus.iter().map(|gpu| self.supported(&gpu.processor, &gpu.origin)).collect()
    }

    fn supported(&self, word: &str, origin: &str) -> Result<Target> {
        let target = Target::parse(word).ok_or_else(|| {
            error(format!("`{word}` (from {origin}) is not a GPU target id")).help(
                "write a processor, then any of xnack and sramecc once with a sign: gfx90a:xnack-",
            )
        })?;
        let Some(toolchain) = self.toolchain else { return Ok(target) };
        let known = toolchain.supported_archs();
        if known.iter().any(|name| name == target.processor()) {
            return Ok(target);
        }
        let clang = toolchain.clang_version();
        let unknown = error(format!("the architecture `{word}` (from {origin}) is not supported"))
            .detail(format!("clang {clang} and its device libraries know: {}", known.join(", ")));
        Err(match nearest(target.processor(), known) {
            _ if word == "amdgcnspirv" => {
                unknown.help("SPIR-V is linked at run time, not early: name processors instead")
            }
            Some(name) => {
                unknown.help(format!("did you mean `{name}`? If not, install a newer ROCm"))
            }
            None => unknown.help("name one of these, or install a newer ROCm"),
        })
    }
}

/// The items of a list as people type one.
pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    let separator = |c: char| c.is_whitespace() || ",;\"'[]\u{feff}".contains(c);
    text.split(separator).filter(|word| !word.is_empty()).map(str::to_ascii_lowercase)
}

/// The known name that `name` most likely misspells.
fn nearest<'a>(name: &str, known: &'a [String]) -> Option<&'a String> {
    let distance =
        |other: &&String| edit_distance(name, other).min(edit_distance(name, &other[3..]) + 1);
    known.iter().rev().min_by_key(distance).filter(|other| distance(other) <= 2)
}

fn edit_distance(a: &str, b: &str) -> usize {
    let mut row: Vec<usize> = (0..=b.len()).collect();
    for (i, x) in a.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, y) in b.bytes().enumerate() {
            let best = (diagonal + usize::from(x != y)).min(row[j] + 1).min(row[j + 1] + 1);
            diagonal = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[b.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_read_as_people_type_them() {
        for text in ["gfx90a,gfx1030", "\u{feff}\"GFX90A; gfx1030\"\r\n", "['gfx90a', 'gfx1030']"] {
            assert_eq!(words(text).collect::<Vec<_>>(), ["gfx90a", "gfx1030"]);
        }
    }

    #[test]
    fn only_a_near_miss_gets_a_suggestion() {
        let known = ["gfx906", "gfx90a", "gfx1030"].map(String::from);
        for typo in ["gfx9a", "gxf90a", "90a"] {
            assert_eq!(nearest(typo, &known).unwrap(), "gfx90a", "{typo}");
        }
        assert_eq!(nearest("sm_80", &known), None);
    }

    #[test]
    fn any_spelling_of_a_list_gives_the_same_targets() {
        let mut random = fastrand::Rng::with_seed(1);
        let ids = ["gfx1030", "gfx11-generic", "gfx90a:xnack+", "gfx942:sramecc+:xnack-"];
        for _ in 0..2000 {
            let (mut text, mut meant) = (String::new(), Vec::new());
            for _ in 0..random.usize(..5) {
                let id = random.choice(ids).unwrap();
                let mut parts: Vec<_> = id.split(':').collect();
                random.shuffle(&mut parts[1..]);
                let case = |c: char| if random.bool() { c.to_ascii_uppercase() } else { c };
                text.extend(parts.join(":").chars().map(case));
                text += random.choice([",", ";", " ", "\r\n", "', '", "\"\t"]).unwrap();
                meant.push(id);
            }
            let read = words(&text).map(|word| Target::parse(&word).unwrap().to_string());
            assert_eq!(read.collect::<Vec<_>>(), meant, "{text}");
        }
    }
}
