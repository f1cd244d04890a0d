//! Several GPUs, threads and streams at once.

use crate::program::{command, lines};
use crate::support::{Outcome, Scratch};
use crate::with_bindings;

const COUNTING: &str = "__device__ int count;
    __managed__ unsigned shared[64];
    __global__ void add(int* out) { *out += ++count; }";

#[test]
fn each_gpu_has_its_own_things_and_mixing_them_is_an_error() {
    let scratch = Scratch::new();
    let source = scratch.hip("extra.hip", COUNTING);
    let artifacts = with_bindings(scratch.builder().source(&source).modules([&source]));
    let main = r#"
        use hip_launch::{Device, Stream};
        let (one, first, second) = (Launch::new(1, 1), Device::get(0)?, Device::get(1)?);
        let (mut here, near) = (Buffer::from_slice(&[10])?, Stream::new()?);
        second.make_current()?;
        let (mut there, far) = (Buffer::from_slice(&[20])?, Stream::new()?);
        gpu::count.write(&100)?;
        gpu::extra::count.write(&1000)?;
        first.make_current()?;
        println!("{} {:?} {:?}", Device::count()?, there.device(), far.device());

        for error in [
            gpu::add(one, &mut there).unwrap_err(),
            gpu::extra::add(one.on(&far), &mut here).unwrap_err(),
            far.record()?.elapsed_since(&near.record()?).unwrap_err(),
        ] {
            println!("{:?}: {}", error.kind(), error.to_string().split(';').next().unwrap());
        }
        for (buffer, stream) in [(&mut here, &near), (&mut there, &far)] {
            gpu::add(one.on(stream), &mut *buffer)?;
            gpu::extra::add(one.on(stream), buffer)?;
        }
        println!("{:?} {:?}", here.to_vec()?, there.to_vec()?);

        near.copy(&there, &mut here)?;
        gpu::add(one.on(&near), &mut here)?;
        near.copy(&here, &mut there)?;
        gpu::add(one.on(&far), &mut there)?;
        let view = Buffer::view(there.as_mut_ptr(), 1)?.device();
        println!("{:?} {view:?} {:?}", there.to_vec()?, Device::current()?);

        // Each thread writes one number to all elements, and a race would mix two.
        std::thread::scope(|scope| for value in 0..4 {
            scope.spawn(move || for _ in 0..20 {
                gpu::shared.write(&[value; 64]).unwrap();
                let read = gpu::shared.read().unwrap();
                assert_eq!(read, [read[0]; 64]);
            });
        });

        // More parts than a buffer keeps track of, each on another stream than its neighbours.
        let (mut many, streams) = (Buffer::<i32>::zeroed(150)?, [near, Stream::new()?]);
        for at in 0..150 {
            streams[at % 2].copy(&here, many.slice_mut(at..=at)?)?;
        }
        let mut host = hip_launch::Pinned::zeroed(150)?;
        Stream::new()?.copy(&many, &mut host)?;
        println!("{}", host.as_slice()? == [1124; 150]);"#;
    assert_eq!(
        lines(command(&scratch, &artifacts, main).env("GPU_SIM_DEVICES", "2")),
        [
            "2 device 1 device 1",
            "WrongDevice: `add`: argument 1 (`out`) is on device 1, but the launch is on device 0",
            "WrongDevice: `add`: argument 1 (`out`) is on device 0, but the launch is on device 1",
            "WrongDevice: the events are of device 0 and device 1, whose clocks differ",
            "[12] [1122]",
            "[1226] device 1 device 0",
            "true",
        ]
    );
}

#[test]
fn only_a_conflict_between_streams_costs_an_event() {
    let scratch = Scratch::new();
    let code = "__global__ void put(const int* in, int* out) { *out = *in + 1; }";
    let artifacts = with_bindings(scratch.builder().source(scratch.hip("gpu.hip", code)));
    let main = r#"
        use hip_launch::{Pinned, Stream};
        let (first, mut host) = (Stream::new()?, Pinned::from_slice(&[1, 2])?);
        let (mut x, mut y) = (Buffer::zeroed(2)?, Buffer::zeroed(2)?);
        let on = |stream| Launch::new(1, 1).on(stream);
        for _ in 0..3 {
            first.copy(&host, &mut x)?;
            gpu::put(on(&first), &x, &mut y)?;
            first.copy(&y, &mut host)?;
            host.as_mut_slice()?[0] *= 2;
        }
        assert_eq!((x.to_vec()?, y.to_vec()?), (vec![10, 0], vec![11, 0]));

        eprintln!("NEXT: two reads, and two halves");
        let (second, (left, right)) = (Stream::new()?, y.split_at_mut(1)?);
        gpu::put(on(&first), &x, left)?;
        gpu::put(on(&second), &x, right)?;

        eprintln!("NEXT: a write after the other stream's read");
        gpu::put(on(&first), y.slice(..1)?, &mut x)?;"#;
    let mut program = command(&scratch, &artifacts, main);
    // The runtime's own log has a line for the start of each call.
    let log = Outcome::of(program.env("AMD_LOG_LEVEL", "3")).succeeds().stderr;
    let waits = log.split("NEXT:").map(|part| part.matches("hipStreamWaitEvent (").count());
    assert_eq!(Vec::from_iter(waits), [0, 0, 1]);
    assert!(!log.rsplit_once("NEXT:").unwrap().0.contains("hipEventRecord"));
}
