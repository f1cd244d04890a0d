//! What the device link hands on.

use crate::cargo::manifest;
use crate::device::machine_code::CodeObject;
use crate::host::code::Carriers;

pub(crate) struct Linked {
    /// The images of relocatable code, as dependents are told of them.
    pub records: Vec<manifest::Image>,
    pub carriers: Carriers,
    /// The machine code of all those images.
    pub(super) images: Vec<MachineCode>,
}

pub(super) struct MachineCode {
    /// The ids of the sources whose host objects register this image.
    pub serves: Vec<String>,
    pub code_objects: Vec<CodeObject>,
}
