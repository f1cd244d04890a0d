//! Where each vendor and distribution puts HIP. A variable that is set is obeyed or reported.

use std::fs;
use std::path::{Path, PathBuf};

use super::error;
use crate::error::{Error, ErrorKind, Result};
use crate::settings::env::Env;
use crate::sys::command::Command;
use crate::sys::paths;

const RUNTIME_HEADER: &str = "include/hip/hip_runtime.h";
const INSTALL: &str = "install ROCm (on Debian or Ubuntu: `apt install hipcc libamdhip64-dev`), \
    or set ROCM_PATH to where it is. To run `cargo check` without it, set HIP_BUILD_SKIP=1";

pub(super) struct Installation {
    pub clang: PathBuf,
    pub root: PathBuf,
    /// Differs from `root` where HIP is a package of its own, as in Spack.
    pub hip_root: PathBuf,
    pub origin: String,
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
        let named = self.named_clang(compiler)?;
        let complete = |root: &Path, hip_root: &Path, why: &str| {
            let (clang, origin) = match &named {
                Some((clang, by)) => (clang.clone(), format!("{by} names the compiler; {why}")),
                None => (clang_under(root).or_else(|| clang_under(hip_root))?, why.to_owned()),
            };
            Some(Installation {
                clang,
                root: root.to_owned(),
                hip_root: hip_root.to_owned(),
                origin,
            })
        };
        if let Some((variable, root, hip_root)) = self.named_root()? {
            return complete(&root, &hip_root, &format!("{variable} names the folder")).ok_or_else(|| {
                error(format!("{variable} is {}, which has no clang", root.display()))
                    .details(clang_folders(&root).iter().map(|folder| format!("tried {}", folder.display())))
                    .help("install ROCm's LLVM there, or set HIP_CLANG_PATH to the folder of its clang")
            });
        }
        let mut tried = Vec::new();
        for (root, why) in self.usual_roots(named.as_ref().map(|(clang, _)| &**clang)) {
            if !root.join(RUNTIME_HEADER).is_file() {
                tried.push(format!("{}: no {RUNTIME_HEADER}", root.display()));
            } else if let Some(found) = complete(&root, &root, why) {
                return Ok(found);
            } else {
                tried.push(format!("{}: HIP's headers, but no clang", root.display()));
            }
        }
        Err(error("no HIP toolchain was found")
            .detail("ROCM_PATH and HIP_PATH are not set")
            .detail("looked for hipcc and rocm-sdk on PATH, and in:")
            .details(tried)
            .help(INSTALL))
    }

    fn variable(&self, name: &str) -> Result<Option<PathBuf>> {
        self.env.path(name).map(|path| paths::absolute(&path)).transpose()
    }

    fn named_clang(&self, compiler: Option<&Path>) -> Result<Option<(PathBuf, &'static str)>> {
        let variable = |name| self.env.path(name).map(|path| (path, name));
        let named = variable("HIP_BUILD_CLANG")
            .or_else(|| Some((compiler?.to_owned(), "`HipBuild::compiler`")))
            .or_else(|| variable("HIP_CLANG_PATH"));
        let Some((path, by)) = named else { return Ok(None) };
        if paths::file_name(&path).starts_with("hipcc") {
            return Err(error(format!(
                "{by} names hipcc, which adds flags that break separate linking"
            ))
            .help("name the clang++ behind it, or name nothing and let hip-build find that"));
        }
        let on_path = path
            .to_str()
            .filter(|name| !name.contains('/'))
            .and_then(|name| self.env.program(name));
        match on_path.or_else(|| clang_in(&path)).or_else(|| path.is_file().then(|| path.clone())) {
            Some(clang) => Ok(Some((paths::absolute(&clang)?, by))),
            None => Err(error(format!("{by} is {}, but no clang is there", path.display()))
                .help(format!("correct {by}, or remove it to search the usual places"))),
        }
    }

    fn named_root(&self) -> Result<Option<(&'static str, PathBuf, PathBuf)>> {
        let wrong = |name: &str, path: &Path, lack: &str| -> Error {
            error(format!("{name} is {}, which {lack}", path.display()))
                .help(format!("set {name} to ROCm's folder, such as /opt/rocm, or unset it"))
        };
        let with_headers = |name: &str, path: &Path| {
            let root =
                versions(path, "core").into_iter().find(|root| root.join(RUNTIME_HEADER).is_file());
            root.ok_or_else(|| wrong(name, path, &format!("has no {RUNTIME_HEADER}")))
        };
        Ok(match (self.variable("ROCM_PATH")?, self.variable("HIP_PATH")?) {
            (None, None) => None,
            (Some(root), Some(_)) if !root.is_dir() => {
                return Err(wrong("ROCM_PATH", &root, "is not a folder"));
            }
            (Some(root), Some(hip)) => Some(("ROCM_PATH", root, with_headers("HIP_PATH", &hip)?)),
            (rocm, hip) => {
                let name = if rocm.is_some() { "ROCM_PATH" } else { "HIP_PATH" };
                let root = with_headers(name, &rocm.or(hip).unwrap_or_default())?;
                Some((name, root.clone(), root))
            }
        })
    }

    fn usual_roots(&self, clang: Option<&Path>) -> Vec<(PathBuf, &'static str)> {
        let around_clang = clang.into_iter().flat_map(|clang| clang.ancestors().skip(2).take(4));
        let mut roots: Vec<_> =
            around_clang.map(|root| (root.to_owned(), "HIP is beside it")).collect();
        let hipcc = self.env.program("hipcc").and_then(|hipcc| hipcc.canonicalize().ok());
        let hipcc_root = hipcc.and_then(|hipcc| Some(hipcc.parent()?.parent()?.to_owned()));
        // A wheel's own hipcc is a launcher, so its root has to be asked for.
        let wheel = self.env.program("rocm-sdk").and_then(|sdk| {
            let printed = Command::new(sdk)
                .args(["path", "--root"])
                .run_text(ErrorKind::Toolchain, "")
                .ok()?;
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
        let named = self.variable("HIP_DEVICE_LIB_PATH")?;
        let places = ["", "lib", "lib64", "lib/llvm", "lib/x86_64-linux-gnu"];
        let usual = [resource_dir, &found.root]
            .map(|base| places.map(|place| base.join(place).join("amdgcn/bitcode")));
        let folders = named.clone().map_or_else(|| usual.concat(), |folder| vec![folder]);
        folder_with("ocml.bc", &folders).map_err(|missing| match named {
            Some(_) => {
                missing.help("correct HIP_DEVICE_LIB_PATH, or unset it to search the usual places")
            }
            None => {
                missing.help("install rocm-device-libs, or set HIP_DEVICE_LIB_PATH to their folder")
            }
        })
    }
}

pub(super) fn library_dir(found: &Installation) -> Result<PathBuf> {
    let places = ["lib/x86_64-linux-gnu", "lib64", "lib"];
    let folders = [&found.hip_root, &found.root].map(|root| places.map(|place| root.join(place)));
    folder_with("libamdhip64.so", &folders.concat()).map_err(|missing| {
        missing.help("install HIP's development files: libamdhip64-dev, rocm-hip-devel or hip-dev")
    })
}

pub(super) fn hip_version(hip_root: &Path) -> Result<String> {
    let header = hip_root.join("include/hip/hip_version.h");
    let text = fs::read_to_string(&header).unwrap_or_default();
    let part = |name| {
        let define = format!("#define HIP_VERSION_{name} ");
        text.lines().find_map(|line| line.strip_prefix(&define)).map(str::trim)
    };
    let parts: Option<Vec<_>> = ["MAJOR", "MINOR", "PATCH"].into_iter().map(part).collect();
    parts.map(|parts| parts.join(".")).ok_or_else(|| {
        error(format!("{} is missing or gives no version", header.display()))
            .help("install HIP again")
    })
}

fn folder_with(file: &str, folders: &[PathBuf]) -> Result<PathBuf> {
    folders.iter().find(|folder| folder.join(file).is_file()).cloned().ok_or_else(|| {
        error(format!("the HIP toolchain has no {file}"))
            .details(folders.iter().map(|folder| format!("tried {}", folder.display())))
    })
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

fn clang_in(folder: &Path) -> Option<PathBuf> {
    ["clang++", "clang"].iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

fn clang_under(root: &Path) -> Option<PathBuf> {
    clang_folders(root).iter().find_map(|folder| clang_in(folder))
}

fn clang_folders(root: &Path) -> Vec<PathBuf> {
    // Debian installs several LLVMs side by side. Only hipcc knows which one suits its libraries.
    let mut debian = versions(&root.join("lib"), "llvm-").split_off(1);
    if debian.len() > 1 {
        let hipcc =
            ["bin/hipcc.pl", "bin/hipcc"].iter().find_map(|name| fs::read(root.join(name)).ok());
        let hipcc = String::from_utf8_lossy(hipcc.as_deref().unwrap_or_default()).into_owned();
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
