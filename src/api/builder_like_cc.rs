//! The builder's methods that exist so that a chain of `cc::Build` calls carries over.

use std::path::Path;

use super::builder::HipBuild;
use crate::settings::options::CommonFlag;
use crate::settings::request::CppLibrary;

/// As in `cc::Build`.
impl HipBuild {
    /// The same as [`source`](Self::source).
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.source(path)
    }

    /// The same as [`sources`](Self::sources).
    pub fn files(&mut self, paths: impl IntoIterator<Item: AsRef<Path>>) -> &mut Self {
        self.sources(paths)
    }

    /// Like [`flag`](Self::flag), unless the compiler refuses the flag or warns about it, for the host or
    /// for any architecture.
    pub fn flag_if_supported(&mut self, flag: impl AsRef<str>) -> &mut Self {
        let flag = CommonFlag { text: flag.as_ref().into(), if_supported: true };
        self.set(|request| request.flags.common.push(flag))
    }

    /// `true` adds `-Wall` and `-Wextra`, and `false` turns all warnings off. Without a call, HIP
    /// sources get clang's default warnings, and host sources those that `cc` would give them.
    pub fn warnings(&mut self, warnings: bool) -> &mut Self {
        self.set(|request| request.warnings.all = Some(warnings)).extra_warnings(warnings)
    }

    /// Whether to add `-Wextra`.
    pub fn extra_warnings(&mut self, warnings: bool) -> &mut Self {
        self.set(|request| request.warnings.extra = Some(warnings))
    }

    /// Whether a warning fails the build. A published crate should not set this, since a newer
    /// compiler has new warnings.
    pub fn warnings_into_errors(&mut self, into_errors: bool) -> &mut Self {
        self.set(|request| request.warnings.into_errors = into_errors)
    }

    /// Whether to show the compiler's warnings, as by default.
    pub fn cargo_warnings(&mut self, show: bool) -> &mut Self {
        self.set(|request| request.warnings.hidden = !show)
    }

    /// The C++ standard library to link, such as `"c++"`, or `None` for none. The default is the one
    /// in `CXXSTDLIB`, or else the one that clang would link. To choose its headers too, pass
    /// `-stdlib=libc++` as a flag.
    pub fn cpp_link_stdlib<'a>(&mut self, name: impl Into<Option<&'a str>>) -> &mut Self {
        let library = name.into().map_or(CppLibrary::None, |name| CppLibrary::Named(name.into()));
        self.set(|request| request.host_link.cpp_library = library)
    }

    /// Whether to link the C++ standard library statically.
    pub fn cpp_link_stdlib_static(&mut self, is_static: bool) -> &mut Self {
        self.set(|request| request.host_link.static_cpp_library = is_static)
    }
}
