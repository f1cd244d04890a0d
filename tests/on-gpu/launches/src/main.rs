//! Checks each thing that hip-launch offers against the CPU.

use std::fmt::Debug;
use std::ptr::null_mut;
use std::thread;

use hip_launch::{Argument, Buffer, Device, Error, ErrorKind, Launch, Pinned, Result, Stream};

mod gpu {
    hip_launch::bindings!("gpu");
}

#[track_caller]
fn assert_fails(result: Result<impl Debug>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(
        error.kind() == kind && error.to_string().contains(words),
        "{:?}: {error}",
        error.kind()
    );
}

fn one() -> Launch {
    Launch::new(1, 1)
}

/// The checks of what a module has too, for the Rust module that holds the kernels.
macro_rules! kernels_and_variables {
    ($($code:ident)::+) => {{
        use $($code)::+ as code;
        let mut out = Buffer::<i32>::zeroed(1)?;
        code::weights.write(&[1, 2, 3])?;
        code::table.write_at(69_999, &[7.0, 40.0])?;
        code::total.write(&(code::total.read()? + 10))?;
        // SAFETY: the kernel writes one number.
        unsafe { code::weigh(one(), &mut out)? };
        assert_eq!((code::total.read()?, out.to_vec()?[0]), (16, 43));

        let (table, mut part): (Box<_>, _) = (code::table.read()?, [0.0; 2]);
        code::table.read_at(70_000, &mut part)?;
        assert_eq!((table[69_999], part), (7.0, [40.0, 0.0]));
        assert_fails(code::weights.write_at(2, &[0, 0]), ErrorKind::WrongSize, "`weights`: 2..4");

        // More than an NVIDIA kernel gets without asking.
        const WORDS: usize = 15_000;
        let shared = |bytes| one().shared_bytes(bytes);
        // SAFETY: the kernel writes one number, and the last word of its shared memory.
        unsafe {
            code::through_shared(shared(4 * WORDS), &mut out, WORDS as u32 - 1)?;
            let error = code::through_shared(shared(1 << 20), &mut out, 0).unwrap_err();
            let limit = error.to_string().split(' ').filter_map(|it| it.parse().ok()).last().unwrap();
            assert_eq!((error.kind(), limit % 1024), (ErrorKind::InvalidLaunch, 0));
            code::through_shared(shared(limit), &mut out, limit as u32 / 4 - 1)?;
            let too_much = code::through_shared(shared(limit + 1), &mut out, 0);
            assert_fails(too_much, ErrorKind::InvalidLaunch, "shared memory");
        }
        assert_eq!(out.to_vec()?, [12]);

        let mut sum = Buffer::from_slice(&[0.5])?;
        // SAFETY: each kernel changes one number.
        unsafe {
            code::sum::<f32, 4>(one(), gpu::Row_float_4 { cells: [1.0, 2.0, 3.0, 4.0] }, &mut sum)?;
            code::sum::<i32, 2>(one(), gpu::Row_int_2 { cells: [100, 200] }, &mut out)?;
            code::map::<gpu::Twice, true>(one(), &mut out)?;
            code::kernel("map<Twice,false>")?.launch(one(), (&mut out,))?;
        }
        assert_eq!((sum.to_vec()?[0], out.to_vec()?[0]), (10.5, -1248));

        let mut corners = Buffer::from_slice(&[0.0f32, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])?;
        // SAFETY: there are two `float4`.
        unsafe { code::turn(Launch::new(1, 2), corners.cast_mut()?)? };
        assert_eq!(corners.to_vec()?, [3.0, 0.0, 1.0, 2.0, 7.0, 4.0, 5.0, 6.0]);
    }};
}

fn buffers() -> Result<()> {
    let (mut triples, mut numbers) =
        (Buffer::uncleared(1500)?, Buffer::from_slice(&[1, 2, 3, 4, 5])?);
    triples.fill([1u8, 2, 3])?;
    assert_eq!(triples.to_vec()?, [[1, 2, 3]; 1500]);

    let (mut left, mut right) = numbers.split_at_mut(2)?;
    left.fill(9)?;
    Stream::new()?.copy(&left, right.slice_mut(1..)?)?;
    let mut read = [0; 5];
    numbers.copy_to_slice(&mut read)?;
    assert_eq!(read, [9, 9, 3, 9, 9]);

    let wrong_size = |result, words| assert_fails(result, ErrorKind::WrongSize, words);
    wrong_size(numbers.cast::<u64>().map(drop), "20 bytes are no whole number");
    wrong_size(numbers.slice(1..)?.cast::<gpu::float4>().map(drop), "a multiple of 16");
    wrong_size(numbers.split_at_mut(6).map(drop), "0..6 is not a part of 5");
    wrong_size(Stream::new()?.copy(&[1, 2], &mut numbers), "the source has 2 elements");
    assert_eq!(numbers.to_vec()?, read);

    let (mut none, empty) = (Pinned::<u64>::zeroed(0)?, Buffer::zeroed(0)?);
    Stream::new()?.copy(&empty, &mut none)?;
    assert!(none.as_slice()?.is_empty() && empty.to_vec()?.is_empty());
    Ok(())
}

fn arguments() -> Result<()> {
    let (x, line) = (Buffer::from_slice(&[1, 2])?, gpu::Line { gain: 10, bias: 5 });
    let (mut y, mut flags) = (Buffer::from_slice(&[3, 4])?, Buffer::zeroed(3)?);
    let rows = Buffer::from_pointers(&[x.slice(1..)?.as_ptr(), x.as_ptr()])?;
    let mut cells = Buffer::zeroed(5 * 3)?;
    // SAFETY: each buffer has an element for each thread that uses it.
    unsafe {
        gpu::optional(one(), None, None, flags.slice_mut(0..)?)?;
        gpu::optional(one(), Some(&x), None, flags.slice_mut(1..)?)?;
        gpu::optional(one(), None, Some(&mut y), flags.slice_mut(2..)?)?;
        assert_eq!(flags.to_vec()?, [0, 1, 2]);

        let both = y.in_place();
        gpu::apply(Launch::new(1, 2), both, both, line)?;
        gpu::apply(Launch::over(0), &x, &mut y, line)?;
        assert_eq!(y.to_vec()?, [35, 45]);

        let (launch, view) = (Launch::new(1, 2), gpu::View { data: x.as_ptr() });
        thread::scope(|it| it.spawn(|| gpu::gather(launch, &rows, view, &mut y)).join().unwrap())?;
        assert_eq!(y.to_vec()?, [3, 2]);

        gpu::mark(Launch::over((5, 3)).block((4, 2)), &mut cells, 5, 3)?;
        assert_eq!(cells.to_vec()?[4..], [1, 0, 0, 0, 0, 1, 100, 100, 100, 100, 101]);
        let too_tall = gpu::mark(Launch::new((1, 1u32 << 31), 1), &mut cells, 0, 0);
        assert_fails(too_tall, ErrorKind::InvalidLaunch, "this GPU's limit is");
    }
    assert!(line == gpu::Line { gain: 10, bias: 5 } && line != gpu::Line::default());
    Ok(())
}

fn by_name() -> Result<()> {
    let (x, mut y) = (Buffer::from_slice(&[1, 2])?, Buffer::<i32>::zeroed(2)?);
    let (apply, line) = (gpu::kernel("apply")?, gpu::Line { gain: 10, bias: 5 });
    let (two, floats) = (Launch::new(1, 2), Buffer::<f32>::zeroed(2)?);
    let wrong = |result, words| assert_fails(result, ErrorKind::WrongArgument, words);
    // SAFETY: both buffers have an element for each thread.
    unsafe {
        apply.launch(two, (&x, &mut y, line))?;
        wrong(apply.launch(two, (&x, &mut y)), "`apply`: it takes 3 arguments, but got 2");
        wrong(
            apply.launch(two, (&floats, &mut y, line)),
            "to i32, but is a read-only pointer to f32",
        );
        wrong(apply.launch(two, (&x, &y, line)), "argument 2 (`out`) must be a writable pointer");
        wrong(apply.launch(two, (&x, &mut y, 1u64)), "a type of 8 bytes, but is u64");
        assert_eq!(y.to_vec()?, [15, 25]);

        let both = y.in_place();
        let list: [&dyn Argument; 3] = [&both, &both, &line];
        gpu::kernel("kernels::apply")?.launch(two, &list[..])?;
    }
    assert_eq!(y.to_vec()?, [155, 255]);
    assert_eq!(gpu::kernel("sum_int_2")?.name(), "sum<int, 2>");
    assert_fails(gpu::kernel("aply"), ErrorKind::UnknownKernel, "such as `apply`");
    Ok(())
}

fn events() -> Result<()> {
    let (first, second) = (Stream::new()?, Stream::new()?);
    let (mut values, line) = (Buffer::from_slice(&[1])?, gpu::Line { gain: 2, bias: 1 });
    let (raw, start) = (values.as_mut_ptr(), first.record()?);
    // SAFETY: there is one element, and the event orders the two kernels that write it.
    unsafe {
        gpu::apply(one().on(&first), raw, raw, line)?;
        second.wait(&first.record()?)?;
        gpu::apply(one().on(&second), raw, raw, gpu::Line { gain: 10, ..line })?;
    }
    let end = second.record()?;
    assert!(end.elapsed_since(&start)? > start.elapsed_since(&end)?);
    assert_eq!(values.to_vec()?, [31]);
    Ok(())
}

fn host_functions() -> Result<()> {
    let mut address = null_mut();
    // SAFETY: the function writes the address, and nothing else uses the three numbers there.
    unsafe {
        Error::from_status(gpu::allocate(&mut address, 12))?;
        Buffer::view(address, 3)?.fill(7)?;
        assert_eq!(Buffer::view(address, 3)?.to_vec()?, [7; 3]);

        let error = Error::from_status(gpu::allocate(&mut address, 1 << 50)).unwrap_err();
        assert!(error.code() == Some(2) && error.name().unwrap().contains("Memory"), "{error}");
        Error::from_status(gpu::take_last_error())?;
        assert_eq!(Buffer::<u8>::uncleared(1 << 50).unwrap_err().code(), Some(2));
        Error::from_status(gpu::take_last_error())
    }
}

fn foreign_stream() -> Result<()> {
    let (mut values, mut stream) = (Buffer::from_slice(&[1])?, null_mut());
    // SAFETY: the stream is never destroyed, and the buffer outlives the graph's two runs.
    unsafe {
        let mut append = |stream, bias| {
            let both = values.in_place();
            gpu::apply(one().stream(stream), both, both, gpu::Line { gain: 10, bias })
        };
        append(null_mut(), 2)?;
        hip_launch::synchronize()?;
        Error::from_status(gpu::begin_graph(&mut stream))?;
        append(stream, 3)?;
        Error::from_status(gpu::run_graph_twice(stream))?;
        append(null_mut(), 4)?;
        append(stream, 5)?;
    }
    assert_eq!(values.to_vec()?, [123_345]);
    Ok(())
}

fn main() -> Result<()> {
    buffers()?;
    kernels_and_variables!(gpu);
    kernels_and_variables!(gpu::kernels);
    arguments()?;
    by_name()?;
    events()?;
    host_functions()?;
    foreign_stream()?;

    let device = Device::current()?;
    assert!([32, 64].contains(&device.warp_size()) && device.memory() >= 1 << 30);
    assert_fails(Device::get(Device::count()?), ErrorKind::NoDevice, "there is no device");
    println!("all that hip-launch offers works on {} ({})", device.name(), device.arch());
    Ok(())
}
