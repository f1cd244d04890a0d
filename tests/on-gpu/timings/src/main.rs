//! Times launches, a pipeline and a call across crates against their peers, and prints the ratios.
//! Build it with `--release`. It fails on a wrong value, and never on a time.

use std::error::Error;
use std::time::{Duration, Instant};

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use hip_launch::{Buffer, Device, Launch, Pinned, Stream, Vendor};
use timings_step as _;

mod gpu {
    hip_launch::bindings!("gpu");
}

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Few enough for the driver's queue, so that the host's own time is measured.
const LAUNCHES: u32 = 200;
const LAUNCH_ROUNDS: usize = 301;

/// The median time of each of `N` ways. They take turns, and another goes first in each round.
fn medians<const N: usize>(
    rounds: usize,
    mut time: impl FnMut(usize) -> Result<Duration>,
) -> Result<[Duration; N]> {
    let mut times = [(); N].map(|()| Vec::new());
    for way in (0..rounds).flat_map(|round| (0..N).map(move |turn| (round + turn) % N)) {
        times[way].push(time(way)?);
        hip_launch::synchronize()?;
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(rounds / 2).1))
}

fn on_host(work: impl FnOnce() -> Result) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

fn repeat<T, E: Error + 'static>(mut launch: impl FnMut() -> std::result::Result<T, E>) -> Result {
    Ok((0..LAUNCHES).try_for_each(|_| launch().map(drop))?)
}

fn report(case: &str, ours: Duration, peer: &str, theirs: Duration) {
    let ratio = ours.as_secs_f64() / theirs.as_secs_f64();
    println!("{case}: {ours:.2?}; {peer}: {theirs:.2?}; ratio of times {ratio:.3}");
}

fn empty_launch() -> Result {
    let stream = Stream::new()?;
    // SAFETY: the kernel does nothing.
    let way = |way| match way {
        0 => repeat(|| unsafe { gpu::empty(Launch::new(1, 32).on(&stream)) }),
        _ => repeat_in_cpp(|| unsafe { gpu::empty_in_cpp(stream.as_raw(), LAUNCHES) }),
    };
    let [typed, cpp] = medians(LAUNCH_ROUNDS, |which| on_host(|| way(which)))?;
    report("a typed launch of an empty kernel", typed / LAUNCHES, "<<<>>>", cpp / LAUNCHES);
    Ok(())
}

fn repeat_in_cpp(launches: impl FnOnce()) -> Result {
    launches();
    Ok(())
}

/// Gives a function that makes the launches through cudarc. Unless `keeps_order`, its buffers record
/// none of the events that order them across streams.
fn through_cudarc(keeps_order: bool) -> Result<impl FnMut() -> Result> {
    let context = CudaContext::new(0)?;
    if !keeps_order {
        // SAFETY: all its memory is used on one stream.
        unsafe { context.disable_event_tracking() };
    }
    let (stream, code) = (context.new_stream()?, gpu::add::MODULE.bytes().to_vec());
    let add = context.load_module(Ptx::from_binary(code))?.load_function("add")?;
    let zeros = || stream.alloc_zeros::<f32>(32);
    let (x, y, mut sum) = (zeros()?, zeros()?, zeros()?);
    let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (32, 1, 1), shared_mem_bytes: 0 };
    // SAFETY: each buffer has an element for each thread.
    Ok(move || {
        repeat(|| unsafe {
            stream.launch_builder(&add).arg(&x).arg(&y).arg(&mut sum).launch(config)
        })
    })
}

fn launch_with_buffers() -> Result {
    let (x, y) = (Buffer::from_slice(&[1.0; 32])?, Buffer::from_slice(&[2.0; 32])?);
    let (mut sum, stream, named) = (Buffer::zeroed(32)?, Stream::new()?, gpu::kernel("add")?);
    let is_nvidia = stream.device().vendor() == Vendor::Nvidia;
    let cudarc = [true, false].into_iter().filter(|_| is_nvidia).map(through_cudarc);
    let mut cudarc = cudarc.collect::<Result<Vec<_>>>()?;
    let launch = || Launch::new(1, 32).on(&stream);
    // SAFETY: each buffer has an element for each thread.
    let mut way = |way: usize| unsafe {
        match way {
            0 => repeat(|| gpu::add(launch(), &x, &y, &mut sum)),
            1 => repeat(|| named.launch(launch(), (&x, &y, &mut sum))),
            2 => repeat_in_cpp(|| {
                gpu::add_in_cpp(
                    stream.as_raw(),
                    LAUNCHES,
                    x.as_ptr(),
                    y.as_ptr(),
                    sum.as_mut_ptr(),
                );
            }),
            _ => cudarc.get_mut(way - 3).map_or(Ok(()), |launches| launches()),
        }
    };
    let times = medians(LAUNCH_ROUNDS, |which| on_host(|| way(which)))?;
    let [typed, by_name, cpp, cudarc, unordered] = times.map(|time| time / LAUNCHES);
    assert_eq!(sum.to_vec()?, [3.0; 32]);
    report("a launch with three buffers", typed, "<<<>>>", cpp);
    if is_nvidia {
        report("a launch with three buffers", typed, "cudarc", cudarc);
        report("a launch with three buffers", typed, "cudarc without its events", unordered);
    }
    report("a launch by name", by_name, "the typed launch", typed);
    Ok(())
}

fn pipeline() -> Result {
    const CHUNKS: usize = 64;
    const LEN: usize = (1 << 30) / CHUNKS / size_of::<f32>();
    const ROUNDS: usize = 15;
    let (streams, ones) = ([Stream::new()?, Stream::new()?], vec![1.0; LEN]);
    let chunk =
        |_| Ok((Pinned::from_slice(&ones)?, Buffer::uncleared(LEN)?, Buffer::uncleared(LEN)?));
    let mut chunks = (0..CHUNKS).map(chunk).collect::<Result<Vec<_>>>()?;
    let [ours, cpp] = medians(ROUNDS, |way| {
        // C++ gets the very same memory, whose place in the machine matters.
        let addresses = chunks.iter_mut().map(|(host, ..)| Ok(host.as_mut_slice()?.as_mut_ptr()));
        let addresses = addresses.collect::<Result<Vec<_>>>()?;
        on_host(|| {
            for (at, (host, x, y)) in chunks.iter_mut().enumerate() {
                let stream = &streams[at % 2];
                if way == 0 {
                    stream.copy(&*host, &mut *x)?;
                    // SAFETY: both buffers have `LEN` elements.
                    unsafe { gpu::scale(Launch::over(LEN).on(stream), &*x, &mut *y, 2.0, LEN)? };
                    stream.copy(&*y, host)?;
                } else {
                    let (x, y) = (x.as_mut_ptr(), y.as_mut_ptr());
                    // SAFETY: all three have `LEN` elements, and we wait for the streams below.
                    let status =
                        unsafe { gpu::chunk_in_cpp(stream.as_raw(), addresses[at], x, y, LEN) };
                    hip_launch::Error::from_status(status)?;
                }
            }
            Ok(streams.iter().try_for_each(Stream::synchronize)?)
        })
    })?;
    let doubled = 2f32.powi(2 * ROUNDS as i32);
    for (host, ..) in &chunks {
        assert!(host.as_slice()?.iter().all(|&value| value == doubled));
    }
    report("1 GiB through two streams and back", ours, "C++", cpp);
    Ok(())
}

fn hot_loop() -> Result {
    const THREADS: usize = 1 << 20;
    const TURNS: u32 = 20_000;
    let (stream, mut values) =
        (Stream::new()?, [Buffer::zeroed(THREADS)?, Buffer::zeroed(THREADS)?]);
    let launch = Launch::over(THREADS).on(&stream);
    let [across, within] = medians(21, |way| {
        let start = stream.record()?;
        // SAFETY: there is a value for each thread.
        match way {
            0 => unsafe { gpu::loop_across_crates(launch, &mut values[0], TURNS)? },
            _ => unsafe { gpu::loop_in_one_file(launch, &mut values[1], TURNS)? },
        }
        Ok(stream.record()?.elapsed_since(&start)?)
    })?;
    // The steps lead to the value that a step no longer changes, 0.5 / (1 - 0.999).
    for values in values {
        assert!(values.to_vec()?.iter().all(|value| (value - 500.0).abs() < 0.1));
    }
    report("a hot loop that calls another crate", across, "one file", within);
    Ok(())
}

fn main() -> Result {
    let profile =
        if cfg!(debug_assertions) { "debug, so the times mean little" } else { "release" };
    println!("{} ({profile}); medians:", Device::current()?.name());
    empty_launch()?;
    launch_with_buffers()?;
    pipeline()?;
    hot_loop()
}
