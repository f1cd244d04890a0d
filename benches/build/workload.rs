//! What each workload is made of, how it is compiled, and who builds it.

use hip_build::Toolchain;

use crate::common::Result;
use crate::edit::Edit;
use crate::library::Library;
use crate::options::{Case, Contender, Options, Workload};
use crate::{generated, real, stress};

impl Workload {
    pub fn libraries(self, options: &Options, toolchain: &Toolchain) -> Result<Vec<Library>> {
        let Options { units, scale, .. } = *options;
        Ok(match self {
            Self::Beam => vec![real::hyperbeam(toolchain)?],
            Self::Sort => vec![real::large_source()],
            Self::Data => vec![stress::large_table()],
            Self::Heavy => stress::heavy_headers(units.div_ceil(4)),
            Self::Independent => generated::libraries(units, false),
            Self::Shared => generated::libraries(units, true),
            Self::Large => generated::libraries(units * scale, false),
            Self::Real => vec![real::hyperbeam(toolchain)?, real::primitives()],
            Self::Noinline => stress::noinline_library(units.div_ceil(4)),
            Self::Table => stress::shared_table(units.div_ceil(4)),
            // As many as `Large` has, with its device library.
            Self::Tiny => stress::tiny_units(units * scale + (units * scale).div_ceil(8)),
        })
    }

    pub fn is_relocatable(self) -> bool {
        !matches!(self, Self::Beam | Self::Sort | Self::Data)
    }

    pub fn archs(self) -> &'static [&'static str] {
        match self {
            Self::Independent | Self::Shared | Self::Large | Self::Real => &["gfx90a", "gfx1030"],
            _ => &["gfx90a"],
        }
    }

    /// Beyond those that every workload has.
    pub fn flags(self) -> &'static [&'static str] {
        if self == Self::Tiny { &["-nogpuinc"] } else { &[] }
    }

    /// Whether the program calls its first entry point, and does not just refer to it.
    pub fn is_run(self) -> bool {
        self == Self::Tiny
    }

    /// Whether every source begins with `hip_runtime.h`, and includes little else.
    pub fn is_generated(self) -> bool {
        matches!(self, Self::Independent | Self::Shared | Self::Large)
    }

    /// What the targets compare us with.
    pub fn peer(self) -> Contender {
        if self.is_relocatable() { Contender::Cmake } else { Contender::Cc }
    }

    /// Whether `contender` is measured in this case.
    pub fn has(self, case: Case, contender: Contender) -> bool {
        let is_usual = contender == Contender::HipBuild || contender == self.peer();
        let takes_part = is_usual
            || match contender {
                Contender::Incremental | Contender::ReleasedIncremental => {
                    matches!(
                        self,
                        Self::Beam | Self::Sort | Self::Data | Self::Heavy | Self::Noinline
                    )
                }
                Contender::Bindings => self == Self::Beam && case != Case::Host,
                Contender::Released => true,
                Contender::Blt => matches!(self, Self::Independent | Self::Shared | Self::Real),
                _ => false,
            };
        let is_default = matches!(contender, Contender::HipBuild | Contender::Released);
        takes_part
            && match case {
                // The large cold build is only compared with our own small one.
                Case::Cold => self != Self::Tiny && (self != Self::Large || is_default),
                Case::Kernel | Case::Host | Case::Library => Edit::of(self, case).is_some(),
                Case::Warm => {
                    is_default && matches!(self, Self::Independent | Self::Shared | Self::Real)
                }
                Case::Startup => self == Self::Tiny,
                Case::Clippy => is_default && self == Self::Beam,
                Case::Quality | Case::Compile => false,
            }
    }
}

impl Contender {
    pub fn is_ours(self) -> bool {
        !matches!(self, Self::Cc | Self::Cmake | Self::Blt)
    }

    /// The last release, with the same settings.
    pub fn released(self) -> Self {
        if self == Self::Incremental { Self::ReleasedIncremental } else { Self::Released }
    }
}
