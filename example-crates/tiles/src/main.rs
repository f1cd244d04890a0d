//! Transposes a matrix with two builds of one kernel. Each is loaded when it is first launched, so
//! the program does not link the HIP runtime, and can start on a machine that has none.

use hip_launch::{Buffer, Launch, Result};

mod gpu {
    hip_launch::bindings!("kernels");
}

const SIDE: u32 = 48;

fn main() -> Result<()> {
    let input = Buffer::from_slice(&Vec::from_iter(0..(SIDE * SIDE) as i32))?;
    let (mut by_8, mut by_16) = (Buffer::zeroed(input.len())?, Buffer::zeroed(input.len())?);
    let tiles = |tile: u32| Launch::new((SIDE / tile, SIDE / tile), (tile, tile));
    // SAFETY: the buffers hold the whole matrix, which each kernel's tiles cover exactly.
    unsafe {
        gpu::tile8::transpose(tiles(8), &input, &mut by_8, SIDE)?;
        gpu::tile16::transpose(tiles(16), &input, &mut by_16, SIDE)?;
    }

    let cpu = Vec::from_iter((0..SIDE * SIDE).map(|i| (i % SIDE * SIDE + i / SIDE) as i32));
    assert_eq!(by_8.to_vec()?, cpu);
    assert_eq!(by_16.to_vec()?, cpu);
    let names = Vec::from_iter(gpu::MODULES.iter().map(|module| module.name()));
    println!("the modules {names:?} both transpose {SIDE}x{SIDE} numbers as the CPU does");
    Ok(())
}
