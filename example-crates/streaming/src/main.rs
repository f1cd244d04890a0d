//! Scales a long signal in chunks. While one stream computes, the other copies.

use hip_launch::{Buffer, Launch, Pinned, Result, Stream};

mod gpu {
    hip_launch::bindings!("scale");
}

const CHUNK: usize = 4096;

/// One chunk on its way through the GPU.
struct Slot {
    stream: Stream,
    host: Pinned<f32>,
    x: Buffer<f32>,
    y: Buffer<f32>,
}

impl Slot {
    fn new() -> Result<Self> {
        let (x, y) = (Buffer::uncleared(CHUNK)?, Buffer::uncleared(CHUNK)?);
        Ok(Self { stream: Stream::new()?, host: Pinned::zeroed(CHUNK)?, x, y })
    }

    /// Returns while the GPU is still at work.
    fn start(&mut self, chunk: &[f32]) -> Result<()> {
        self.host.as_mut_slice()?.copy_from_slice(chunk);
        self.stream.copy(&self.host, &mut self.x)?;
        let launch = Launch::over(CHUNK).on(&self.stream);
        // SAFETY: both buffers have `CHUNK` elements.
        unsafe { gpu::scale::<f32>(launch, &self.x, &mut self.y, 2.0, CHUNK)? };
        self.stream.copy(&self.y, &mut self.host)
    }
}

fn main() -> Result<()> {
    let signal = Vec::from_iter((0..8 * CHUNK).map(|i| (i % 1000) as f32));
    let (chunks, mut scaled) = (Vec::from_iter(signal.chunks(CHUNK)), Vec::new());
    let mut slots = [Slot::new()?, Slot::new()?];
    for turn in 0..chunks.len() + slots.len() {
        let slot = &mut slots[turn % 2];
        if turn >= 2 {
            // This waits for the slot's own chunk, and not for the other's.
            scaled.extend_from_slice(slot.host.as_slice()?);
        }
        if let Some(chunk) = chunks.get(turn) {
            slot.start(chunk)?;
        }
    }

    assert_eq!(scaled, Vec::from_iter(signal.iter().map(|x| 2.0 * x)));
    let device = slots[0].stream.device().name();
    println!("{} chunks went through two streams on {device}, and match the CPU", chunks.len());
    Ok(())
}
