//! Errors in bindings and modules.

use std::path::PathBuf;

use super::{ErrorKind, indented};

#[derive(Debug, thiserror::Error)]
pub enum BindingsCause {
    #[error(
        "no one Rust type can stand for `{what}`, which is not the same everywhere{}\n\
         help: give it the same type on the host and on every architecture, without `#if`; \
         `long double` differs by itself",
        indented(sides)
    )]
    LayoutDiffers { what: String, sides: [String; 2] },

    #[error(
        "cannot read the debug information from which the bindings of {0} are made\n\
         help: remove any flag that changes its format; if there is none, report this with the \
         compiler's version"
    )]
    Unreadable(String),

    #[error(
        "`{method}` cannot use {name:?} as a C++ name\n\
         help: give `bind` a name such as `geo::TILE`, and `instantiate` one such as `sum<float, 4>`"
    )]
    NotACppName { method: &'static str, name: String },

    #[error(
        "`bind` names `{0}`, but at the end of no source is that a type, a constant number or a \
         macro for one\n\
         help: give its whole name, with any namespace, and include its header in a source"
    )]
    NothingToBind(String),

    #[error(
        "`instantiate` names {}, which is no source of this library or of its modules\n\
         help: give the path that `source` was given; for a template in a header, a source that \
         includes it",
        .0.display()
    )]
    InstanceForNoSource(PathBuf),

    #[error(
        "`export_bindings` cannot use {0:?} as the path of a Rust module\n\
         help: give it as a dependent would write it, from the crate's name on: `geo::gpu`"
    )]
    NotARustPath(String),

    #[error(
        "`bind_type` cannot use {0:?} as a Rust type\n\
         help: give a type such as `glam::Vec2`, `crate::Pixel` or `[f32; 2]`"
    )]
    NotARustType(String),

    #[error(
        "`bind_type` gives `{cpp}` two Rust types, `{first}` and `{second}`\nhelp: remove one call"
    )]
    BoundTwice { cpp: String, first: String, second: String },

    #[error(
        "this build has no compiler and needs the checked-in bindings {}, which do not exist\n\
         help: build once with HIP_BUILD_UPDATE_BINDINGS=1, and include the file in the package",
        .0.display()
    )]
    NoCheckedInBindings(PathBuf),

    #[error(
        "the modules `{0}` and `{1}` would have the same name in Rust\n\
         help: give one of them another name with `Module::new`"
    )]
    SameModuleTwice(String, String),

    #[error(
        "the module `{module}` has no source for {target}\n\
         help: call its `source`, or `source_for_arch` with a pattern that matches"
    )]
    ModuleWithoutSource { module: String, target: String },

    #[error(
        "{0:?} cannot match any architecture\n\
         help: give a processor or target id, in which `*` stands for any text: `gfx90a`, `gfx11*`, `sm_*`"
    )]
    BadArchPattern(String),
}

impl BindingsCause {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::LayoutDiffers { .. } => ErrorKind::Compile,
            Self::ModuleWithoutSource { .. } | Self::BadArchPattern(_) => ErrorKind::Architecture,
            _ => ErrorKind::Input,
        }
    }
}
