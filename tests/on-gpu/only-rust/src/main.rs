//! Runs the same checks on code that is linked in each way, and on code that is loaded.

use hip_launch::{Buffer, Launch};

macro_rules! check {
    ($library:literal, $($namespace:ident)::+, $mark:literal) => {{
        mod gpu {
            hip_launch::bindings!($library);
        }
        use gpu::$($namespace)::+ as way;

        assert_eq!((way::offset.read()?, way::spare.read()?), (1, 7), $library);
        way::offset.write(&1000)?;
        way::gains.write(&[10, 100])?;
        way::launches.write(&40)?;
        way::spare.write(&8)?;

        let (mut mixed, mut filled) = (Buffer::zeroed(1)?, Buffer::zeroed(1)?);
        let term = way::Term { sign: way::Sign::Minus, parts: gpu::float2 { x: 2.0, y: 3.0 } };
        // SAFETY: one thread writes one element.
        unsafe {
            way::mix(Launch::new(1, 1), term, &mut mixed)?;
            way::fill_unsigned_int_4(Launch::new(1, 1), &mut filled)?;
        }
        assert_eq!((mixed.to_vec()?[0], filled.to_vec()?[0]), (680 + $mark, 1004 + $mark), $library);
        assert_eq!((way::launches.read()?, way::spare.read()?), (41, 8), $library);
        println!("{}: right", $library);
    }};
}

fn main() -> hip_launch::Result<()> {
    check!("ordinary", ordinary, 0);
    check!("namesake", ordinary, 5);
    check!("relocatable", plain, 0);
    check!("optimised", lto, 0);
    check!("in_module", mix::loaded, 0);
    check!("device_only", loaded, 0);
    Ok(())
}
