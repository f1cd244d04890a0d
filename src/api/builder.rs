//! The builder that a build script fills in.

use std::path::Path;

use super::artifacts::Artifacts;
use super::script;
use crate::cargo::report::Report;
use crate::error::Error;
use crate::formats::target::Platform;
use crate::settings::define::Define;
use crate::settings::env::Env;
use crate::settings::options::{CommonFlag, DeviceLib, FileFlag};
use crate::settings::request::{ArchRequest, Output, Request, SourceFile};

/// Describes a library of HIP code, in the manner of `cc::Build`.
///
/// Relative paths start at the package's folder. Any extension is compiled as HIP.
///
/// ```no_run
/// hip_build::HipBuild::new()
///     .source("hip/fill.hip")
///     .rdc_sources(["hip/lerp.hip", "hip/table.hip"])
///     .export_include("include")
///     .compile("math");
/// ```
#[derive(Clone, Debug, Default)]
pub struct HipBuild {
    pub(crate) request: Request,
}

/// Sources and linking.
impl HipBuild {
    /// A library with nothing in it. Compiled as it is, it links or forwards its dependencies' code.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn set(&mut self, change: impl FnOnce(&mut Request)) -> &mut Self {
        change(&mut self.request);
        self
    }

    /// Adds an ordinary source, whose device code neither calls nor serves any other file.
    pub fn source(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|request| {
            request.sources.files.push(SourceFile { path: path.as_ref().into(), rdc: false })
        })
    }

    /// Adds ordinary sources.
    pub fn sources(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        paths.into_iter().fold(self, Self::source)
    }

    /// Adds the files that lie directly in `folder` and end in `.hip`, `.cu` or `.hip.cpp`, in the
    /// order of their names. A file that is added later is noticed. With [`rdc`](Self::rdc), they are
    /// relocatable.
    pub fn source_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.set(|request| request.sources.folders.push(folder.as_ref().into()))
    }

    /// Adds a file of C, C++ or assembly that is no HIP, by its extension.
    ///
    /// The `cc` crate chooses the compiler, so `CC`, `CXX`, `CFLAGS` and `CXXFLAGS` apply. The file gets
    /// this builder's includes, defines and warnings and any [`file_flag`](Self::file_flag), but no
    /// other flags, which are meant for clang. It can include `<hip/hip_runtime_api.h>`.
    ///
    /// ```no_run
    /// hip_build::HipBuild::new().source("hip/fft.hip").host_source("c/plan.c").compile("fft");
    /// ```
    pub fn host_source(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|request| request.sources.host.push(path.as_ref().into()))
    }

    /// Adds files of C, C++ or assembly.
    pub fn host_sources(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        paths.into_iter().fold(self, Self::host_source)
    }

    /// Says that the sources are written for CUDA. nvcc then builds them as they are, and for AMD
    /// GPUs they get CUDA's headers, nvcc's common flags and warps of 32 threads.
    ///
    /// ```no_run
    /// hip_build::HipBuild::new().cuda(true).source("cuda/softmax.cu").compile("softmax");
    /// ```
    pub fn cuda(&mut self, enabled: bool) -> &mut Self {
        self.set(|request| request.options.cuda = enabled)
    }

    /// Adds a source that is compiled with `-fgpu-rdc`, so that its device code can call and be
    /// called by other files and crates. A file that is also an ordinary source is compiled once,
    /// this way.
    pub fn rdc_source(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|request| {
            request.sources.files.push(SourceFile { path: path.as_ref().into(), rdc: true })
        })
    }

    /// Adds relocatable sources.
    pub fn rdc_sources(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        paths.into_iter().fold(self, Self::rdc_source)
    }

    /// Makes every source relocatable.
    pub fn rdc(&mut self, rdc: bool) -> &mut Self {
        self.set(|request| request.sources.all_rdc = rdc)
    }

    /// Adds a static archive that another build system compiled with `-fgpu-rdc`. Members without
    /// relocatable device code are linked as they are.
    ///
    /// ```no_run
    /// hip_build::HipBuild::new().rdc_archive("cmake-build/libsolver.a").compile("solver");
    /// ```
    pub fn rdc_archive(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|request| request.sources.prebuilt.push(path.as_ref().into()))
    }

    /// Adds an object that another build system compiled with `-fgpu-rdc`.
    pub fn rdc_object(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.rdc_archive(path)
    }

    /// Whether to link device code in this crate (the default) or leave that to a dependent.
    /// A package without a `links` key has no dependent to leave it to, and always links.
    ///
    /// ```no_run
    /// // These kernels call a function that the dependent defines.
    /// hip_build::HipBuild::new().rdc_source("hip/map.hip").early_rdc(false).compile("map");
    /// ```
    pub fn early_rdc(&mut self, early: bool) -> &mut Self {
        self.set(|request| request.link.deferred = !early)
    }

    /// Replaces `_earlyrdc` in the names of the archives.
    pub fn early_rdc_suffix(&mut self, suffix: &str) -> &mut Self {
        self.set(|request| request.link.suffix = Some(suffix.into()))
    }

    /// Links all relocatable code that this crate sees into one image, as clang's own link does.
    /// Any edit then relinks all of it.
    pub fn whole_program(&mut self, whole: bool) -> &mut Self {
        self.set(|request| request.link.whole_program = whole)
    }

    /// Optimises and compiles each kernel on its own, so that an edit costs only the kernels that it
    /// changes. Results stay the same, but the machine code may differ a little from clang's.
    ///
    /// Like Cargo's own setting, it is on by default except in release profiles. It is also off
    /// under sccache, which could not cache its work.
    /// `HIP_BUILD_INCREMENTAL` overrides this.
    ///
    /// Under nvcc it turns link-time optimisation off, so calls between sources are not inlined.
    pub fn incremental(&mut self, incremental: bool) -> &mut Self {
        self.set(|request| request.link.incremental = Some(incremental))
    }

    /// Compiles the relocatable sources as one translation unit, but for any with a
    /// [`file_flag`](Self::file_flag). `HIP_BUILD_UNITY` overrides this.
    pub fn unity(&mut self, unity: bool) -> &mut Self {
        self.set(|request| request.sources.unity = unity)
    }

    /// Links a shared library from the toolchain's library folder, such as `hipblas` or `cublas`.
    pub fn link_lib(&mut self, name: &str) -> &mut Self {
        self.set(|request| request.host_link.link_libs.push(name.into()))
    }

    /// Links a bitcode library into each source as it is compiled. The file is looked for in the
    /// package, then among ROCm's device libraries. It may have no mutable variables.
    /// Under nvcc it is a file of LTO IR, such as [`Output::Bitcode`] makes.
    pub fn device_lib(&mut self, path: impl AsRef<Path>) -> &mut Self {
        let library = DeviceLib { path: path.as_ref().into(), arch: None };
        self.set(|request| request.options.device_libs.push(library))
    }

    /// Like [`device_lib`](Self::device_lib), for one architecture only.
    ///
    /// ```no_run
    /// let mut build = hip_build::HipBuild::new();
    /// for arch in ["gfx90a", "gfx1030"] {
    ///     build.arch(arch).device_lib_for_arch(arch, format!("vendor/noise-{arch}.bc"));
    /// }
    /// build.source("hip/clouds.hip").compile("clouds");
    /// ```
    pub fn device_lib_for_arch(&mut self, arch: &str, path: impl AsRef<Path>) -> &mut Self {
        let library = DeviceLib { path: path.as_ref().into(), arch: Some(arch.into()) };
        self.set(|request| request.options.device_libs.push(library))
    }

    /// Whether to link ROCm's own device libraries. They are linked by default.
    pub fn default_device_libs(&mut self, link: bool) -> &mut Self {
        self.set(|request| request.options.no_default_device_libs = !link)
    }
}

/// Architectures. `HIP_BUILD_ARCH` overrides all of these, and a published library should
/// leave the choice to its user.
impl HipBuild {
    /// Adds an architecture, which also chooses the vendor: AMD's `gfx90a`, `gfx90a:xnack-` or
    /// `gfx11-generic`; NVIDIA's `sm_90`, `sm_90a`, or `compute_90` for PTX alone; or `native` for
    /// this machine's GPUs.
    pub fn arch(&mut self, arch: &str) -> &mut Self {
        self.set(|request| request.gpus.archs.push(ArchRequest::Required(arch.into())))
    }

    /// Chooses among architectures of both vendors, and says what `native` means. The default comes
    /// from `HIP_PLATFORM`, and otherwise from the named architectures, the compiler, the dependencies
    /// or the toolchain that is installed.
    ///
    /// ```no_run
    /// use hip_build::{HipBuild, Platform};
    ///
    /// let platform = if cfg!(feature = "cuda") { Platform::Nvidia } else { Platform::Amd };
    /// HipBuild::new().archs(["gfx90a", "sm_90"]).platform(platform).source("hip/fill.hip").compile("fill");
    /// ```
    pub fn platform(&mut self, platform: Platform) -> &mut Self {
        self.set(|request| request.gpus.platform = Some(platform))
    }

    /// Adds target ids.
    pub fn archs(&mut self, archs: impl IntoIterator<Item: AsRef<str>>) -> &mut Self {
        archs.into_iter().fold(self, |build, arch| build.arch(arch.as_ref()))
    }

    /// Adds a target id, unless the toolchain does not know it.
    pub fn arch_if_supported(&mut self, arch: &str) -> &mut Self {
        self.set(|request| request.gpus.archs.push(ArchRequest::IfSupported(arch.into())))
    }

    /// Adds the target ids that the environment variable `name` lists, if it is set.
    pub fn arch_from_env(&mut self, name: &str) -> &mut Self {
        self.set(|request| request.gpus.archs.push(ArchRequest::FromVariable(name.into())))
    }
}

/// Compiler settings.
impl HipBuild {
    /// Adds a folder of headers for this library alone.
    pub fn include(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.set(|request| request.options.includes.push(folder.as_ref().into()))
    }

    /// Adds folders of headers.
    pub fn includes(&mut self, folders: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        folders.into_iter().fold(self, Self::include)
    }

    /// Adds a folder of headers for this library and every dependent. Needs a `links` key.
    pub fn export_include(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.set(|request| request.exports.includes.push(folder.as_ref().into()))
    }

    /// Defines a macro for this library alone.
    ///
    /// ```
    /// hip_build::HipBuild::new().define("TILE", "16").define("NDEBUG", None);
    /// ```
    pub fn define<'a>(&mut self, name: &str, value: impl Into<Option<&'a str>>) -> &mut Self {
        self.set(|request| request.options.defines.push(Define::new(name, value.into())))
    }

    /// Defines a macro for this library and every dependent. Needs a `links` key.
    pub fn export_define<'a>(
        &mut self,
        name: &str,
        value: impl Into<Option<&'a str>>,
    ) -> &mut Self {
        self.set(|request| request.exports.defines.push(Define::new(name, value.into())))
    }

    /// Adds one compiler argument for host and device code.
    pub fn flag(&mut self, flag: impl AsRef<str>) -> &mut Self {
        self.set(|request| {
            request
                .flags
                .common
                .push(CommonFlag { text: flag.as_ref().into(), if_supported: false })
        })
    }

    /// Adds compiler arguments for host and device code.
    pub fn flags(&mut self, flags: impl IntoIterator<Item: AsRef<str>>) -> &mut Self {
        flags.into_iter().fold(self, Self::flag)
    }

    /// Adds one compiler argument for device code.
    pub fn device_flag(&mut self, flag: impl AsRef<str>) -> &mut Self {
        self.set(|request| request.flags.device.push(flag.as_ref().into()))
    }

    /// Adds one compiler argument for host code.
    pub fn host_flag(&mut self, flag: impl AsRef<str>) -> &mut Self {
        self.set(|request| request.flags.host.push(flag.as_ref().into()))
    }

    /// Adds one compiler argument for one source.
    ///
    /// ```
    /// hip_build::HipBuild::new().source("hip/fft.hip").file_flag("hip/fft.hip", "-ffast-math");
    /// ```
    pub fn file_flag(&mut self, source: impl AsRef<Path>, flag: impl AsRef<str>) -> &mut Self {
        let flag = FileFlag { source: source.as_ref().into(), flag: flag.as_ref().into() };
        self.set(|request| request.flags.by_file.push(flag))
    }

    /// The language standard, such as `c++20`. The default is `gnu++17` on every toolchain.
    pub fn std(&mut self, standard: &str) -> &mut Self {
        self.set(|request| request.options.standard = Some(standard.into()))
    }

    /// The optimisation level of host and device code. By default host code follows Cargo's
    /// profile, and device code is at level 3 in every profile.
    pub fn opt_level(&mut self, level: u32) -> &mut Self {
        self.set(|request| request.options.opt_level = Some(level))
    }

    /// Debug information for host and device code. By default host code follows Cargo's profile,
    /// and device code has none.
    pub fn debug(&mut self, debug: bool) -> &mut Self {
        self.set(|request| request.options.debug = Some(debug))
    }

    /// The version of the code object format, 4 or later. The default is the compiler's.
    pub fn code_object_version(&mut self, version: u32) -> &mut Self {
        self.set(|request| request.options.code_object_version = Some(version))
    }

    /// The clang or nvcc to use. `HIP_BUILD_CLANG` or `NVCC` overrides it. The path of a `hipcc` stands for the clang of
    /// that installation, unless `ROCM_PATH` or `HIP_PATH` names another.
    pub fn compiler(&mut self, clang: impl AsRef<Path>) -> &mut Self {
        self.set(|request| request.gpus.compiler = Some(clang.as_ref().into()))
    }
}

/// Outputs.
impl HipBuild {
    /// Adds an output beside the archives.
    ///
    /// ```no_run
    /// use hip_build::{HipBuild, Output};
    ///
    /// // For `include_bytes!(concat!(env!("OUT_DIR"), "/scale.hipfb"))` and `hipModuleLoadData`.
    /// HipBuild::new().source("hip/scale.hip").device_only(true).emit(Output::Fatbin).compile("scale");
    /// ```
    pub fn emit(&mut self, output: Output) -> &mut Self {
        self.set(|request| match output {
            Output::Bindings => request.bindings.wanted = true,
            _ => request.outputs.push(output),
        })
    }

    /// Compiles no host code and links no library. Every source is then relocatable, and the
    /// library is a program of its own, like a [`Module`](crate::Module).
    pub fn device_only(&mut self, device_only: bool) -> &mut Self {
        self.set(|request| request.device_only = device_only)
    }

    /// Compresses fat binaries. Needs clang 18 or later, and a runtime from ROCm 6.2 or later.
    pub fn compress(&mut self, compress: bool) -> &mut Self {
        self.set(|request| request.link.compress = compress)
    }

    /// Lets a module or an emitted fat binary have its own copy of a variable that linked code has
    /// too. Neither sees what the other writes, so by default that is an error.
    pub fn copy_variables(&mut self, copy: bool) -> &mut Self {
        self.set(|request| request.link.copies_variables = copy)
    }

    /// Has a `cdylib` export the `extern "C"` host functions of this library's sources, so that C or
    /// Python can call them. Those with hidden visibility stay hidden.
    pub fn export_c_functions(&mut self, export: bool) -> &mut Self {
        self.set(|request| request.host_link.exports_c_functions = export)
    }

    /// Where outputs go. The default is `OUT_DIR`, so this is needed outside a build script.
    pub fn out_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.set(|request| request.out_dir = Some(folder.as_ref().into()))
    }

    /// Whether to print directives for Cargo, as by default. If not, warnings go to standard error.
    pub fn cargo_metadata(&mut self, print: bool) -> &mut Self {
        self.set(|request| request.quiet = !print)
    }

    /// With `false`, no toolchain is looked for and nothing is built or linked. Exports and the
    /// dependencies' device code are still passed on.
    ///
    /// ```no_run
    /// hip_build::HipBuild::new().enabled(cfg!(feature = "hip")).source("hip/fill.hip").compile("fill");
    /// ```
    pub fn enabled(&mut self, enabled: bool) -> &mut Self {
        self.set(|request| request.disabled = !enabled)
    }

    /// Builds the library and tells Cargo how to link it. On failure, prints the error and exits.
    pub fn compile(&self, name: &str) -> Artifacts {
        let report = Report::default();
        match script::run(&self.request, name, &Env::snapshot(), &report) {
            Ok(artifacts) => {
                report.print(!self.request.quiet);
                artifacts
            }
            Err(error) => {
                report.print_failure(&error, !self.request.quiet);
                std::process::exit(1)
            }
        }
    }

    /// Like [`compile`](Self::compile), but returns the error. [`ErrorKind`](crate::ErrorKind)
    /// has an example.
    pub fn try_compile(&self, name: &str) -> Result<Artifacts, Error> {
        let report = Report::default();
        let result = script::run(&self.request, name, &Env::snapshot(), &report);
        report.print(!self.request.quiet);
        result
    }
}
