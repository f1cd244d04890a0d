//! Chooses the GPU targets of a build.

use super::env::Env;
use super::request::{ArchRequest, Caller, Request};
use crate::error::{ArchitectureCause, Error, Result};
use crate::formats::target::{Platform, Target, conflict};

/// Wins over everything that a build script asks for.
const OVERRIDE: &str = "HIP_BUILD_ARCH";

/// Architectures as somebody typed them.
pub(crate) struct Named {
    pub text: String,
    /// For messages: the variable, or whatever else named them.
    pub origin: String,
}

impl Named {
    pub fn in_variable(env: &Env, name: &str) -> Self {
        Self { text: env.get(name).unwrap_or_default().to_owned(), origin: name.to_owned() }
    }
}

/// What a vendor's toolchain knows of architectures.
pub(crate) trait Architectures {
    fn platform(&self) -> Platform;

    /// The target that `word` means, if this toolchain can build for it.
    fn target(&self, word: &str, origin: &str) -> Result<Target>;

    /// What people already set for other tools, the most specific first.
    fn customary(&self, env: &Env) -> Result<Vec<Named>>;

    /// The GPUs in this machine.
    fn local(&self, env: &Env) -> Result<Vec<Named>>;
}

/// The targets of a build, sorted, from the first place that names any.
/// `inherited` are those of the dependencies' device code.
pub(crate) fn choose(
    env: &Env,
    request: &Request,
    inherited: Vec<Target>,
    toolchain: &dyn Architectures,
) -> Result<Vec<Target>> {
    let chooser = Chooser { env, toolchain };
    let places: [&dyn Fn() -> Result<Vec<Target>>; 5] = [
        &|| chooser.variable(OVERRIDE),
        &|| chooser.requested(request),
        &|| {
            Ok(inherited
                .iter()
                .filter(|it| it.platform() == toolchain.platform())
                .cloned()
                .collect())
        },
        &|| {
            first_named(
                toolchain.customary(env)?.iter().map(|it| chooser.list(&it.text, &it.origin)),
            )
        },
        &|| chooser.local(),
    ];
    let mut targets = first_named(places.iter().map(|place| place()))?;
    targets.sort();
    targets.dedup();
    if targets.is_empty() {
        return Err(Error::of(ArchitectureCause::NoneSet));
    }
    if let Some((first, second)) = conflict(&targets) {
        let (first, second) = (first.to_string(), second.to_string());
        return Err(Error::of(ArchitectureCause::Conflict { first, second }));
    }
    Ok(targets)
}

/// The architectures that the user chose outright, in `HIP_BUILD_ARCH` or else in the script.
pub(crate) fn chosen(env: &Env, request: &Request) -> Named {
    let text = |arch: &ArchRequest| match arch {
        ArchRequest::Required(text) | ArchRequest::IfSupported(text) => text.clone(),
        ArchRequest::FromVariable(name) => env.get(name).unwrap_or_default().to_owned(),
    };
    match Named::in_variable(env, OVERRIDE) {
        named if words(&named.text).next().is_some() => named,
        _ => {
            let text = Vec::from_iter(request.gpus.archs.iter().map(text)).join(",");
            Named { text, origin: requester(request).to_owned() }
        }
    }
}

fn requester(request: &Request) -> &'static str {
    match request.caller {
        Caller::BuildScript => "the build script",
        Caller::LinkCommand => "ARCH_FLAGS",
    }
}

/// The vendor whose architecture a word names. Either may read `native`, a bare number or a typo.
pub(crate) fn platform_of(word: &str) -> Option<Platform> {
    match word {
        _ if word.starts_with("gfx") => Some(Platform::Amd),
        _ if word.starts_with("sm") || word.starts_with("compute") => Some(Platform::Nvidia),
        _ => None,
    }
}

fn first_named(mut lists: impl Iterator<Item = Result<Vec<Target>>>) -> Result<Vec<Target>> {
    lists.find(|list| !list.as_ref().is_ok_and(Vec::is_empty)).unwrap_or(Ok(Vec::new()))
}

struct Chooser<'a> {
    env: &'a Env,
    toolchain: &'a dyn Architectures,
}

impl Chooser<'_> {
    fn variable(&self, name: &str) -> Result<Vec<Target>> {
        self.list(self.env.get(name).unwrap_or_default(), name)
    }

    fn requested(&self, request: &Request) -> Result<Vec<Target>> {
        let origin = requester(request);
        let mut targets = Vec::new();
        for arch in &request.gpus.archs {
            targets.extend(match arch {
                ArchRequest::Required(text) => self.list(text, origin)?,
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
        let is_ours =
            |word: &String| platform_of(word).is_none_or(|it| it == self.toolchain.platform());
        for word in words(text).filter(is_ours) {
            if word != "native" {
                targets.push(self.toolchain.target(&word, origin)?);
                continue;
            }
            let local = self.local()?;
            if local.is_empty() {
                return Err(Error::of(ArchitectureCause::NativeWithoutGpu {
                    origin: origin.into(),
                    platform: self.toolchain.platform().to_string(),
                }));
            }
            targets.extend(local);
        }
        Ok(targets)
    }

    fn local(&self) -> Result<Vec<Target>> {
        let gpus = self.toolchain.local(self.env)?;
        gpus.iter().map(|gpu| self.toolchain.target(&gpu.text, &gpu.origin)).collect()
    }
}

/// The items of a list as people type one.
pub(crate) fn words(text: &str) -> impl Iterator<Item = String> {
    let separator = |c: char| c.is_whitespace() || ",;\"'[]\u{feff}".contains(c);
    text.split(separator).filter(|word| !word.is_empty()).map(str::to_ascii_lowercase)
}

/// The known name that `name` most likely misspells.
pub(crate) fn nearest<'a>(name: &str, known: &'a [String]) -> Option<&'a String> {
    const MOST_MISTAKES: usize = 2;
    // Leaving out the whole of "gfx" counts as one mistake.
    let distance = |other: &&String| {
        edit_distance(name, other).min(edit_distance(name, other.trim_start_matches("gfx")) + 1)
    };
    known.iter().rev().min_by_key(distance).filter(|other| distance(other) <= MOST_MISTAKES)
}

/// How many letters must be added, removed or changed to turn `typed` into `known`.
fn edit_distance(typed: &str, known: &str) -> usize {
    // The distances from the letters of `typed` so far to the first 0, 1, 2… letters of `known`.
    let mut distances: Vec<usize> = (0..=known.len()).collect();
    for typed_letter in typed.bytes() {
        let mut next = vec![distances[0] + 1];
        for (at, known_letter) in known.bytes().enumerate() {
            let by_changing = distances[at] + usize::from(typed_letter != known_letter);
            let (by_removing, by_adding) = (distances[at + 1] + 1, next[at] + 1);
            next.push(by_changing.min(by_removing).min(by_adding));
        }
        distances = next;
    }
    distances[known.len()]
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
