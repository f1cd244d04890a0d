//! The host object that carries an image, and lets the host linker choose and check images.

use std::collections::BTreeMap;

use object::elf::{R_X86_64_64, R_X86_64_PC32, SHF_ALLOC, SHF_WRITE, STB_GLOBAL, STB_WEAK};

use super::bundle::ALIGNMENT;
use crate::error::{Error, ErrorKind, Result};
use crate::formats::digest::Digest;
use crate::formats::elf::{NewObject, NewSection, Place};
use crate::formats::host_symbols;
use crate::formats::target::Target;
use crate::plan::{Claim, Claims};

/// Claims by the name of their host symbol.
#[derive(Default)]
pub(super) struct HostClaims(BTreeMap<String, Claim>);

impl HostClaims {
    pub fn add(&mut self, target: &Target, claims: &Claims) {
        for (symbol, claim) in claims {
            self.0.entry(host_symbols::claim(symbol, target.processor())).or_insert(*claim);
        }
    }
}

#[derive(Default)]
pub(super) struct Wrapper {
    /// Names the COMDAT group, in which everything else lies.
    pub name: Option<Digest>,
    pub bundle: Vec<u8>,
    /// What the host objects that it serves call it.
    pub image_symbols: Vec<String>,
    /// Images that the linker must drop when it has seen this one first.
    pub replaces: Vec<Digest>,
    pub claims: HostClaims,
    /// Symbols of objects that must be linked with it, even from a lazily read archive.
    pub needs: Vec<String>,
    pub provides: Option<String>,
}

impl Wrapper {
    pub fn write(self) -> Result<Vec<u8>> {
        let mut object = NewObject::new();
        let read_only =
            |name, align, contents| NewSection { name, flags: SHF_ALLOC, align, contents };
        let group = self.name.map(|name| object.group(&host_symbols::group(name)));
        for &replaced in self.replaces.iter().filter(|&&replaced| Some(replaced) != self.name) {
            let group = object.group(&host_symbols::group(replaced));
            object.section(read_only(".rodata.hip_build", 1, vec![0]), Some(group));
        }
        // The handle, then one word for each relocation.
        let contents =
            vec![
                0;
                8 * (1
                    + self.needs.len()
                    + self.claims.0.values().filter(|claim| **claim != Claim::Sole).count())
            ];
        let data = object.section(
            NewSection {
                name: ".data.hip_build",
                flags: SHF_ALLOC | SHF_WRITE,
                align: 8,
                contents,
            },
            group,
        );
        let in_data = |offset| Place::In { section: data, offset };
        if !self.image_symbols.is_empty() {
            let section =
                object.section(read_only(".hip_fatbin", ALIGNMENT as u64, self.bundle), group);
            for name in &self.image_symbols {
                object.symbol(name, STB_GLOBAL, Place::In { section, offset: 0 });
                object.symbol(&host_symbols::handle(name), STB_GLOBAL, in_data(0));
            }
        }
        self.provides.map(|name| object.symbol(&name, STB_GLOBAL, in_data(0)));

        let mut relocations = Vec::new();
        let mut relocate = |kind, symbol, addend| {
            relocations.push((8 * (1 + relocations.len() as u64), kind, symbol, addend))
        };
        for name in &self.needs {
            relocate(R_X86_64_64, object.symbol(name, STB_GLOBAL, Place::Undefined), 0);
        }
        for (name, claim) in &self.claims.0 {
            match claim {
                Claim::Sole => _ = object.symbol(name, STB_GLOBAL, in_data(0)),
                // The symbol lies far away, by a distance that encodes the choice, and a 32-bit
                // relocation subtracts that distance again. If another image's symbol wins with
                // another choice, the relocation overflows and the link fails.
                Claim::Choice(choice) => {
                    let distance = (choice.short() >> 35 | 1) << 33;
                    relocate(
                        R_X86_64_PC32,
                        object.symbol(name, STB_WEAK, in_data(distance)),
                        -(distance as i64),
                    );
                }
            }
        }
        object.relocate(data, group, &relocations);
        object.finish().ok_or_else(|| {
            Error::new(
                ErrorKind::Link,
                format!(
                    "one image would replace {} others, and an object holds 32,000",
                    self.replaces.len()
                ),
            )
            .help("use `early_rdc(false)` in the dependencies, so that they make no images")
        })
    }
}
