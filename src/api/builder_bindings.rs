//! The builder's methods for calling kernels from Rust.

use std::path::Path;

use super::builder::HipBuild;
use crate::settings::bindings::{Bound, ForArch, Module};

/// Bindings and modules. See [`Output::Bindings`](crate::Output::Bindings).
impl HipBuild {
    /// Has the bindings use an existing Rust type for a C++ struct, enum or typedef. They assert its
    /// size and alignment, and that each member has a field of its name, type and offset.
    ///
    /// ```
    /// hip_build::HipBuild::new().bind_type("float3", "glam::Vec3").bind_type("geo::Ray", "geo::Ray");
    /// ```
    pub fn bind_type(&mut self, cpp: &str, rust: &str) -> &mut Self {
        let bound = Bound { cpp: cpp.trim().into(), rust: rust.trim().into() };
        self.set(|request| request.bindings.bound.push(bound))
    }

    /// Names the field, or the enum's constant, that stands for a member of a type from
    /// [`bind_type`](Self::bind_type).
    ///
    /// ```
    /// let mut build = hip_build::HipBuild::new();
    /// build.bind_type("double2", "num_complex::Complex64");
    /// build.bind_field("double2::x", "re").bind_field("double2::y", "im");
    /// ```
    pub fn bind_field(&mut self, cpp: &str, rust: &str) -> &mut Self {
        self.bind_type(&cpp.replace('.', "::"), &rust.replace('.', "::"))
    }

    /// Like [`bind_type`](Self::bind_type), for a Rust type whose fields cannot be checked, as when
    /// they are private. You vouch for them, and only the size and alignment are asserted.
    ///
    /// ```
    /// hip_build::HipBuild::new().bind_opaque("__half", "half::f16");
    /// ```
    pub fn bind_opaque(&mut self, cpp: &str, rust: &str) -> &mut Self {
        self.bind_type(cpp, rust).bind_field(&format!("{cpp}::{}", Bound::ANY_MEMBER), "_")
    }

    /// Emits bindings, and names a copy of them in the package for builds without a compiler:
    /// docs.rs and `HIP_BUILD_SKIP`. A real build warns if the copy is out of date, and rewrites it
    /// under `HIP_BUILD_UPDATE_BINDINGS=1`.
    pub fn checked_in_bindings(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.set(|request| {
            request.bindings.wanted = true;
            request.bindings.checked_in = Some(path.as_ref().into());
        })
    }

    /// Emits bindings, with a type, a `constexpr` or a macro's value that no kernel's signature
    /// reaches. A value must be a number, a `bool` or an enum's.
    ///
    /// ```
    /// hip_build::HipBuild::new().bind("TILE").bind("geo::Ray");
    /// ```
    pub fn bind(&mut self, name: &str) -> &mut Self {
        self.set(|request| {
            request.bindings.wanted = true;
            request.bindings.names.insert(name.trim().trim_start_matches("::").into());
        })
    }

    /// Has a source instantiate a template kernel, in the library and in each module that has it.
    ///
    /// ```
    /// hip_build::HipBuild::new().source("hip/sum.hip").instantiate("hip/sum.hip", "sum<float, 4>");
    /// ```
    pub fn instantiate(&mut self, source: impl AsRef<Path>, instance: &str) -> &mut Self {
        let instance = (source.as_ref().into(), instance.trim().trim_start_matches("::").into());
        self.set(|request| _ = request.bindings.instances.insert(instance))
    }

    /// Emits bindings, and tells dependents the public Rust module that includes them. Their
    /// bindings then use this crate's structs and enums, and make no copies. The package needs a
    /// `links` key.
    ///
    /// ```
    /// hip_build::HipBuild::new().export_bindings("geo::gpu");
    /// ```
    pub fn export_bindings(&mut self, module: &str) -> &mut Self {
        self.set(|request| {
            request.bindings.wanted = true;
            request.bindings.exported_as =
                Some(module.trim().trim_start_matches("::").replace('-', "_"));
        })
    }

    /// Adds a module.
    pub fn module(&mut self, module: Module) -> &mut Self {
        self.set(|request| request.modules.push(module))
    }

    /// Adds a module for each file, named after it up to the first dot: `hip/add.hip` is `add`.
    pub fn modules(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        paths.into_iter().fold(self, |build, path| {
            let file = path.as_ref().file_name().unwrap_or_default().to_string_lossy();
            let name = file.split('.').next().unwrap_or_default();
            let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            build.module(Module::new(&name).source(path))
        })
    }

    /// Adds one compiler argument for the device code of the architectures that match `pattern`,
    /// in which `*` stands for any text.
    ///
    /// ```
    /// hip_build::HipBuild::new().arch_flag("gfx11*", "-DUSE_WMMA");
    /// ```
    pub fn arch_flag(&mut self, pattern: &str, flag: impl AsRef<str>) -> &mut Self {
        self.set(|request| request.flags.by_arch.push(ForArch::new(pattern, flag.as_ref().into())))
    }
}
