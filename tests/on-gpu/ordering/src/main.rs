//! Makes random copies, launches and drops on random streams of all devices, and the same changes to
//! vectors one after another. Every read must agree with the vectors.
//!
//! Arguments: the number of seeds, the steps for each, and the longest idling of a kernel.

use std::ops::Range;

use hip_launch::{Buffer, Device, Launch, Pinned, Result, Stream};

mod gpu {
    hip_launch::bindings!("gpu");
}

const LEN: usize = 96;

/// Marsaglia's xorshift.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % limit
    }

    fn values(&mut self) -> Vec<u32> {
        (0..LEN).map(|_| self.below(1 << 30) as u32).collect()
    }

    /// Two parts of one length, which are often the whole.
    fn parts(&mut self) -> [Range<usize>; 2] {
        let len = if self.below(2) == 0 { LEN } else { 1 + self.below(LEN) };
        [(); 2].map(|()| self.below(LEN - len + 1)).map(|start| start..start + len)
    }

    fn one<'a, T>(&mut self, all: &'a mut [T]) -> &'a mut T {
        let index = self.below(all.len());
        &mut all[index]
    }

    fn two<'a, T>(&mut self, all: &'a mut [T]) -> (&'a mut T, &'a mut T) {
        let (first, rest) = all.split_at_mut(1 + self.below(all.len() - 1));
        let (one, other) = (self.one(first), self.one(rest));
        if self.below(2) == 0 { (one, other) } else { (other, one) }
    }
}

/// Some memory, with what it must hold once all work so far is done.
struct Modelled<M> {
    memory: M,
    model: Vec<u32>,
}

struct Story {
    random: Random,
    longest_delay: usize,
    streams: Vec<Stream>,
    buffers: Vec<Modelled<Buffer<u32>>>,
    pinned: Vec<Modelled<Pinned<u32>>>,
}

/// A new thing on the device whose turn it is.
fn on_device<T>(turn: usize, make: impl FnOnce() -> Result<T>) -> Result<T> {
    Device::get(turn % Device::count()?.min(2))?.make_current()?;
    make()
}

fn modelled<M>(random: &mut Random, make: fn(&[u32]) -> Result<M>) -> Result<Modelled<M>> {
    let model = random.values();
    Ok(Modelled { memory: on_device(random.below(2), || make(&model))?, model })
}

fn mix(from: &[u32], to: &mut [u32], salt: u32) {
    for (from, to) in from.iter().zip(to) {
        *to = to.wrapping_mul(3).wrapping_add(*from).wrapping_add(salt);
    }
}

/// A launch on a stream of `device`: one of ours, the same as a raw handle, or the default one.
fn launch_on(random: &mut Random, streams: &[Stream], device: Device, n: usize) -> Result<Launch> {
    let mut own = Vec::from_iter(streams.iter().filter(|stream| stream.device() == device));
    let (launch, stream) = (Launch::over(n).block(32), *random.one(&mut own));
    Ok(match random.below(8) {
        0 => device.make_current().map(|()| launch)?,
        1 => device.make_current().map(|()| launch.stream(stream.as_raw::<()>()))?,
        _ => launch.on(stream),
    })
}

impl Story {
    fn new(seed: u64, longest_delay: usize) -> Result<Self> {
        let mut random = Random(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let streams = (0..4).map(|turn| on_device(turn, Stream::new)).collect::<Result<_>>()?;
        let buffers = (0..5).map(|_| modelled(&mut random, Buffer::from_slice));
        let buffers = buffers.collect::<Result<_>>()?;
        let pinned = (0..3).map(|_| modelled(&mut random, Pinned::from_slice));
        let pinned = pinned.collect::<Result<_>>()?;
        Ok(Self { random, longest_delay, streams, buffers, pinned })
    }

    fn launch(&mut self) -> Result<()> {
        let Self { random, streams, .. } = self;
        let (salt, delay) = (random.below(1000) as u32, random.below(self.longest_delay) as u32);
        let ((from, to), [read, written]) = (random.two(&mut self.buffers), random.parts());
        let (device, n) = (to.memory.device(), read.len());
        if from.memory.device() == device {
            let launch = launch_on(random, streams, device, n)?;
            mix(&from.model[read.clone()], &mut to.model[written.clone()], salt);
            let (from, to) = (from.memory.slice(read)?, to.memory.slice_mut(written)?);
            // SAFETY: both parts have `n` elements.
            return unsafe { gpu::mix(launch, from, to, n as u32, salt, delay) };
        }
        self.launch_on_halves(salt, delay)
    }

    fn launch_on_halves(&mut self, salt: u32, delay: u32) -> Result<()> {
        let Self { random, streams, .. } = self;
        let Modelled { memory, model } = random.one(&mut self.buffers);
        mix(&model.clone(), model, salt);
        let device = memory.device();
        for half in <[_; 2]>::from(memory.split_at_mut(random.below(LEN + 1))?) {
            let (n, both) = (half.len(), half.in_place());
            let launch = launch_on(random, streams, device, n)?;
            // SAFETY: the half has `n` elements, and each thread reads only the one that it writes.
            unsafe { gpu::mix(launch, both, both, n as u32, salt, delay)? };
        }
        Ok(())
    }

    fn copy(&mut self) -> Result<()> {
        let Self { random, buffers, pinned, .. } = self;
        let stream = random.one(&mut self.streams);
        match random.below(16) {
            0..5 => {
                let ((from, to), [read, written]) = (random.two(buffers), random.parts());
                to.model[written.clone()].copy_from_slice(&from.model[read.clone()]);
                stream.copy(from.memory.slice(read)?, to.memory.slice_mut(written)?)
            }
            5..9 => {
                let (from, to) = (random.one(pinned), random.one(buffers));
                to.model.clone_from(&from.model);
                stream.copy(&from.memory, &mut to.memory)
            }
            9..14 => {
                let (from, to) = (random.one(buffers), random.one(pinned));
                to.model.clone_from(&from.model);
                stream.copy(&from.memory, &mut to.memory)
            }
            14 => {
                let (from, to) = random.two(pinned);
                to.model.clone_from(&from.model);
                stream.copy(&from.memory, &mut to.memory)
            }
            _ => {
                let to = random.one(buffers);
                to.model = random.values();
                stream.copy(&to.model.clone(), &mut to.memory)
            }
        }
    }

    /// Gives what the host read, and what it should have.
    fn read(&mut self) -> Result<(Vec<u32>, &[u32])> {
        let Self { random, buffers, pinned, .. } = self;
        let (buffer, host, mut read) = (random.one(buffers), random.one(pinned), vec![0; LEN]);
        Ok(match random.below(4) {
            0 => (buffer.memory.to_vec()?, &buffer.model),
            1 => {
                random.one(&mut self.streams).copy(&buffer.memory, &mut read)?;
                (read, &buffer.model)
            }
            _ => (host.memory.as_slice()?.to_vec(), &host.model),
        })
    }

    fn write_or_replace(&mut self) -> Result<()> {
        let Self { random, buffers, pinned, .. } = self;
        match random.below(8) {
            0 => *random.one(buffers) = modelled(random, Buffer::from_slice)?,
            1 => *random.one(pinned) = modelled(random, Pinned::from_slice)?,
            2 => {
                let new = modelled(random, Pinned::from_slice)?;
                std::mem::forget(std::mem::replace(random.one(pinned), new).memory);
            }
            3 | 4 => {
                let turn = random.below(self.streams.len());
                self.streams[turn] = on_device(turn, Stream::new)?;
            }
            _ => {
                let host = random.one(pinned);
                host.model = random.values();
                host.memory.as_mut_slice()?.copy_from_slice(&host.model);
            }
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let argument = |at, usual| std::env::args().nth(at).map_or(usual, |it| it.parse().unwrap());
    let (seeds, steps, longest_delay) = (argument(1, 20), argument(2, 1000), argument(3, 1000));
    let mut reads = 0;
    for seed in 1..=seeds {
        let mut story = Story::new(seed as u64, longest_delay)?;
        for step in 0..steps {
            match story.random.below(20) {
                0..7 => story.launch()?,
                7..9 => story.launch_on_halves(step as u32, longest_delay as u32)?,
                9..17 => story.copy()?,
                17 => story.write_or_replace()?,
                _ => {
                    let (read, model) = story.read()?;
                    assert!(read == model, "seed {seed} differs from the model at step {step}");
                    reads += 1;
                }
            }
        }
        for Modelled { memory, model } in &story.buffers {
            assert!(memory.to_vec()? == *model, "seed {seed} differs from the model at its end");
        }
    }
    println!("{} random steps, with {reads} reads, equal a sequential model", seeds * steps);
    Ok(())
}
