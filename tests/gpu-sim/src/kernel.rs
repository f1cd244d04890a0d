//! What the metadata note and the kernel descriptor say about a kernel.

use rmpv::Value;

use crate::{Result, little_endian};

pub struct Argument {
    /// The `.value_kind`, such as `by_value` or `hidden_block_count_x`.
    pub kind: String,
    pub offset: usize,
    pub size: usize,
}

pub struct Kernel {
    pub name: String,
    /// The name of the descriptor's symbol.
    pub symbol: String,
    pub arguments: Vec<Argument>,
    pub arguments_size: usize,
    pub max_block_size: usize,
}

/// Lists the kernels in one `NT_AMDGPU_METADATA` note.
pub fn parse_note(mut note: &[u8]) -> Result<Vec<Kernel>> {
    let metadata = rmpv::decode::read_value(&mut note)?;
    list(&metadata["amdhsa.kernels"])
        .map(|kernel| parse_kernel(kernel).ok_or(format!("incomplete metadata: {kernel}").into()))
        .collect()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn parse_kernel(kernel: &Value) -> Option<Kernel> {
    let text = |value: &Value| value.as_str().map(String::from);
    let number = |value: &Value| value.as_u64().map(|number| number as usize);
    let argument = |argument: &Value| {
        Some(Argument {
            kind: text(&argument[".value_kind"])?,
            offset: number(&argument[".offset"])?,
            size: number(&argument[".size"])?,
        })
    };
    Some(Kernel {
        name: text(&kernel[".name"])?,
        symbol: text(&kernel[".symbol"])?,
        arguments: list(&kernel[".args"]).map(argument).collect::<Option<_>>()?,
        arguments_size: number(&kernel[".kernarg_segment_size"])?,
        max_block_size: number(&kernel[".max_flat_workgroup_size"])?,
    })
}

/// The 64 bytes that tell the hardware how to start a kernel.
pub struct Descriptor {
    pub shared_size: usize,
    pub stack_size: usize,
    pub entry: u64,
    /// `COMPUTE_PGM_RSRC2`.
    pub resources: u64,
    /// `kernel_code_properties`.
    pub properties: u64,
}

impl Descriptor {
    pub const SIZE: usize = 64;
    /// Added where the compiler could not bound the stack, as with indirect calls.
    const DYNAMIC_STACK: usize = 16 << 10;

    pub fn parse(address: u64, bytes: &[u8]) -> Descriptor {
        let field = |offset: usize, size: usize| little_endian(&bytes[offset..offset + size]);
        let properties = field(56, 2);
        let dynamic_stack = if properties >> 11 & 1 == 1 { Self::DYNAMIC_STACK } else { 0 };
        Descriptor {
            shared_size: field(0, 4) as usize,
            stack_size: field(4, 4) as usize + dynamic_stack,
            entry: address.wrapping_add(field(16, 8)),
            resources: field(52, 4),
            properties,
        }
    }
}
