//! Where each vendor and distribution puts HIP. A variable that is set is obeyed or reported.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, RejectedRoot, Result, ToolchainCause};
use crate::settings::env::Env;
use crate::sys::command::Command;
use crate::sys::paths;

const RUNTIME_HEADER: &str = "include/hip/hip_runtime.h";
const CLANGS: [&str; 2] = ["clang++", "clang"];
const METHOD: &str = "`HipBuild::compiler`";

pub(super) struct Installation {
    pub clang: PathBuf,
    pub root: PathBuf,
    /// Differs from `root` where HIP is a package of its own, as in Spack.
    pub hip_root: PathBuf,
    pub origin: String,
}

/// A compiler that the user chose, with the variable or method that names it.
struct NamedClang {
    path: PathBuf,
    setting: &'static str,
}

/// An installation that the user chose, with the variable that names it.
struct NamedRoot {
    root: PathBuf,
    hip_root: PathBuf,
    setting: &'static str,
}

pub(super) struct Search<'a> {
    env: &'a Env,
    /// `/`, except in tests.
    system: &'a Path,
}

impl<'a> Search<'a> {
    pub fn new(env: &'a Env, system: &'a Path) -> Self {
        Self { env, system }
    }

    pub fn installation(&self, compiler: Option<&Path>) -> Result<Installation> {
        // Scripts that come from `cc` name hipcc. We never run it, but it tells which ROCm is meant.
        let hipcc = compiler.filter(|path| is_hipcc(path));
        let named = self.named_clang(compiler.filter(|_| hipcc.is_none()))?;
        let complete = |root: &Path, hip_root: &Path, why: &str| {
            let (clang, origin) = match &named {
                Some(NamedClang { path, setting }) => {
                    (path.clone(), format!("{setting} names the compiler; {why}"))
                }
                None => (clang_under(root).or_else(|| clang_under(hip_root))?, why.to_owned()),
            };
            Some(Installation {
                clang,
                root: root.to_owned(),
                hip_root: hip_root.to_owned(),
                origin,
            })
        };
        if let Some(NamedRoot { root, hip_root, setting }) = self.named_root(hipcc)? {
            let found = complete(&root, &hip_root, &format!("{setting} names the folder"));
            return found.ok_or_else(|| {
                let tried = clang_folders(&root);
                Error::of(ToolchainCause::RootWithoutClang { setting, root, tried })
            });
        }
        let mut tried = Vec::new();
        for (root, why) in self.usual_roots(named.as_ref().map(|clang| &*clang.path)) {
            if !root.join(RUNTIME_HEADER).is_file() {
                tried.push(RejectedRoot::NoHeaders(root));
            } else if let Some(found) = complete(&root, &root, why) {
                return Ok(found);
            } else {
                tried.push(RejectedRoot::NoClang(root));
            }
        }
        Err(Error::of(ToolchainCause::NotFound { tried }))
    }

    fn variable(&self, name: &str) -> Result<Option<PathBuf>> {
        self.env.path(name).map(|path| paths::absolute(&path)).transpose()
    }

    fn named_clang(&self, compiler: Option<&Path>) -> Result<Option<NamedClang>> {
        let variable = |name| self.env.path(name).map(|path| (path, name));
        let named = variable("HIP_BUILD_CLANG")
            .or_else(|| Some((compiler?.to_owned(), METHOD)))
            .or_else(|| variable("HIP_CLANG_PATH"));
        let Some((path, setting)) = named else { return Ok(None) };
        if is_hipcc(&path) {
            return Err(Error::of(ToolchainCause::HipccNamed { setting }));
        }
        match self.env.named_program(&path, &CLANGS)? {
            Some(path) => Ok(Some(NamedClang { path, setting })),
            None => Err(Error::of(ToolchainCause::NamedClangMissing { setting, path })),
        }
    }

    fn named_root(&self, hipcc: Option<&Path>) -> Result<Option<NamedRoot>> {
        let with_headers = |setting, root: PathBuf| {
            let mut candidates = versions(&root, "core").into_iter();
            let found = candidates.find(|root| root.join(RUNTIME_HEADER).is_file());
            found.ok_or_else(|| Error::of(ToolchainCause::RootWithoutHeaders { setting, root }))
        };
        let alone = |setting, root| {
            let root = with_headers(setting, root)?;
            Ok(Some(NamedRoot { hip_root: root.clone(), root, setting }))
        };
        match (self.variable("ROCM_PATH")?, self.variable("HIP_PATH")?) {
            // A bare name means the hipcc on PATH, whose folder is among the usual ones.
            (None, None) => match hipcc.filter(|path| path.iter().count() > 1) {
                Some(path) => {
                    let missing =
                        ToolchainCause::NamedClangMissing { setting: METHOD, path: path.into() };
                    let real = path.canonicalize().map_err(|_| Error::of(missing))?;
                    alone(METHOD, real.ancestors().nth(2).unwrap_or(&real).to_owned())
                }
                None => Ok(None),
            },
            (Some(root), None) => alone("ROCM_PATH", root),
            (None, Some(root)) => alone("HIP_PATH", root),
            (Some(root), Some(_)) if !root.is_dir() => {
                Err(Error::of(ToolchainCause::RootNotAFolder { setting: "ROCM_PATH", root }))
            }
            (Some(root), Some(hip_root)) => {
                let hip_root = with_headers("HIP_PATH", hip_root)?;
                Ok(Some(NamedRoot { root, hip_root, setting: "ROCM_PATH" }))
            }
        }
    }

    /// The folders to try when no variable names one, each with the reason to give if it serves.
    fn usual_roots(&self, clang: Option<&Path>) -> Vec<(PathBuf, &'static str)> {
        let around_clang = clang.into_iter().flat_map(|clang| clang.ancestors().skip(2).take(4));
        let mut roots: Vec<_> =
            around_clang.map(|root| (root.to_owned(), "HIP is beside it")).collect();
        let hipcc = self.env.program("hipcc").and_then(|hipcc| hipcc.canonicalize().ok());
        let hipcc_root = hipcc.and_then(|hipcc| Some(hipcc.parent()?.parent()?.to_owned()));
        // AMD also ships ROCm as Python wheels. Their hipcc is only a launcher, whose path says
        // nothing about the root, so we ask their `rocm-sdk` command.
        let wheel = self.env.program("rocm-sdk").and_then(|sdk| {
            let command = Command::new(sdk).variables(self.env.added()).args(["path", "--root"]);
            let printed = command.try_run().ok()?.ok()?;
            Some(PathBuf::from(printed.stdout.trim()))
        });
        roots.extend(wheel.map(|root| (root, "rocm-sdk is on PATH")));
        roots.extend(hipcc_root.map(|root| (root, "hipcc is on PATH")));
        let opt = self.system.join("opt");
        let amd =
            std::iter::once(opt.join("rocm")).chain(versions(&opt, "rocm-").into_iter().skip(1));
        roots.extend(
            amd.flat_map(|root| versions(&root, "core"))
                .map(|root| (root, "AMD's packages install there")),
        );
        roots.extend(
            ["usr", "usr/local"]
                .map(|root| (self.system.join(root), "the system's packages have it")),
        );
        roots
    }

    pub fn device_libraries(&self, found: &Installation, resource_dir: &Path) -> Result<PathBuf> {
        const SIGN: &str = "ocml.bc";
        if let Some(folder) = self.variable("HIP_DEVICE_LIB_PATH")? {
            let found = paths::folder_with(SIGN, std::slice::from_ref(&folder));
            return found
                .ok_or_else(|| Error::of(ToolchainCause::NamedDeviceLibrariesMissing { folder }));
        }
        let places = ["", "lib", "lib64", "lib/llvm", "lib/x86_64-linux-gnu"];
        let usual = [resource_dir, &found.root]
            .map(|base| places.map(|place| base.join(place).join("amdgcn/bitcode")));
        let tried = usual.concat();
        paths::folder_with(SIGN, &tried)
            .ok_or_else(|| Error::of(ToolchainCause::NoDeviceLibraries { tried }))
    }
}

fn is_hipcc(path: &Path) -> bool {
    paths::file_name(path).starts_with("hipcc")
}

pub(super) fn library_dir(found: &Installation) -> Result<PathBuf> {
    let places = ["lib/x86_64-linux-gnu", "lib64", "lib"];
    let folders = [&found.hip_root, &found.root].map(|root| places.map(|place| root.join(place)));
    let tried = folders.concat();
    paths::folder_with("libamdhip64.so", &tried)
        .ok_or_else(|| Error::of(ToolchainCause::NoRuntimeLibrary { tried }))
}

pub(super) fn hip_version(hip_root: &Path) -> Result<String> {
    let header = hip_root.join("include/hip/hip_version.h");
    let text = fs::read_to_string(&header).unwrap_or_default();
    let part = |name| {
        let define = format!("#define HIP_VERSION_{name} ");
        text.lines().find_map(|line| line.strip_prefix(&define)).map(str::trim)
    };
    let parts: Option<Vec<_>> = ["MAJOR", "MINOR", "PATCH"].into_iter().map(part).collect();
    parts
        .map(|parts| parts.join("."))
        .ok_or_else(|| Error::of(ToolchainCause::NoHipVersion { header }))
}

/// `folder` itself, then its entries that begin with `prefix`, the highest version first.
fn versions(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut found = paths::entries(folder);
    found.retain(|path| paths::file_name(path).starts_with(prefix));
    found.sort_by_cached_key(|path| {
        let numbers = paths::file_name(path).split(['-', '.']).filter_map(|n| n.parse().ok());
        std::cmp::Reverse(numbers.collect::<Vec<u32>>())
    });
    found.insert(0, folder.to_owned());
    found
}

fn clang_under(root: &Path) -> Option<PathBuf> {
    let mut all = clang_folders(root).into_iter().flat_map(|it| CLANGS.map(|name| it.join(name)));
    all.find(|path| path.is_file())
}

fn clang_folders(root: &Path) -> Vec<PathBuf> {
    // Debian installs several LLVMs side by side. Only hipcc knows which one suits its libraries.
    let mut debian = versions(&root.join("lib"), "llvm-").split_off(1);
    if debian.len() > 1 {
        let texts = ["bin/hipcc.pl", "bin/hipcc"].map(|name| paths::text_in(&root.join(name)));
        let hipcc = texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default();
        debian.sort_by_cached_key(|llvm| {
            let name = paths::file_name(llvm);
            !hipcc.contains(&name.replace("llvm", "clang++")) && !hipcc.contains(name)
        });
    }
    let vendors = ["llvm", "lib/llvm", "lib64/rocm/llvm"].map(|llvm| root.join(llvm));
    vendors
        .into_iter()
        .chain(debian)
        .chain([root.to_owned()])
        .map(|llvm| llvm.join("bin"))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn system(files: &[&str]) -> tempfile::TempDir {
        let system = tempfile::tempdir().unwrap();
        for file in files {
            let path = system.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "clang++-15").unwrap();
        }
        system
    }

    fn clang(files: &[&str]) -> Result<String> {
        let (system, env) = (system(files), Env::new([("PATH", "")]));
        let found = Search::new(&env, system.path()).installation(None)?;
        Ok(paths::text(found.clang.strip_prefix(system.path()).unwrap()))
    }

    #[test]
    fn each_layout_is_found_without_any_variable() {
        for (root, expected) in [
            ("opt/rocm", "opt/rocm/llvm/bin/clang++"),
            ("opt/rocm", "opt/rocm/lib/llvm/bin/clang++"),
            ("opt/rocm-6.2.0", "opt/rocm-6.2.0/lib/llvm/bin/clang++"),
            ("opt/rocm/core-7.9", "opt/rocm/core-7.9/lib/llvm/bin/clang++"),
            ("usr", "usr/lib64/rocm/llvm/bin/clang++"),
        ] {
            let files = [&*format!("{root}/{RUNTIME_HEADER}"), expected, "usr/bin/clang++"];
            assert_eq!(clang(&files).unwrap(), expected);
        }
    }

    #[test]
    fn the_newest_of_several_versions_wins() {
        let files = ["6.9.0", "6.10.1"].map(|version| {
            [RUNTIME_HEADER, "llvm/bin/clang++"].map(|file| format!("opt/rocm-{version}/{file}"))
        });
        let files: Vec<_> = files.iter().flatten().map(String::as_str).collect();
        assert_eq!(clang(&files).unwrap(), "opt/rocm-6.10.1/llvm/bin/clang++");
    }

    #[test]
    fn on_debian_hipcc_decides_between_clangs() {
        let named = "usr/lib/llvm-15/bin/clang++";
        let files = [
            "usr/include/hip/hip_runtime.h",
            "usr/bin/hipcc",
            named,
            "usr/lib/llvm-19/bin/clang++",
        ];
        assert_eq!(clang(&files).unwrap(), named);
    }

    #[test]
    fn a_failure_lists_the_places_tried() {
        let error = clang(&["usr/include/hip/hip_runtime.h"]).unwrap_err().to_string();
        for expected in ["opt/rocm: no include", "usr: HIP's headers, but no clang", "apt install"]
        {
            assert!(error.contains(expected), "{error}");
        }
    }
}
