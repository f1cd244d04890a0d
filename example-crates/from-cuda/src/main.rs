//! Runs a CUDA kernel, whose source knows nothing of AMD or HIP.

use hip_launch::{Buffer, Launch, Result};

mod gpu {
    hip_launch::bindings!("softmax");
}

const ROWS: u32 = 3;
const WARP: u32 = 32;

fn main() -> Result<()> {
    let rows = Vec::from_iter((0..ROWS * WARP).map(|i| (i * i % 41) as f32 / 8.0));
    let (input, mut shares) = (Buffer::from_slice(&rows)?, Buffer::zeroed(rows.len())?);
    // SAFETY: both buffers have a value for each thread.
    unsafe { gpu::softmax(Launch::new(1, ROWS * WARP), &input, &mut shares)? };

    for (row, shares) in rows.chunks(WARP as usize).zip(shares.to_vec()?.chunks(WARP as usize)) {
        let sum: f32 = row.iter().map(|x| x.exp()).sum();
        assert!(row.iter().zip(shares).all(|(x, share)| (x.exp() / sum - share).abs() < 1e-5));
    }
    println!("a CUDA kernel gives the softmax of {ROWS} rows as the CPU does");
    Ok(())
}
