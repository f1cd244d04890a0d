//! Kernels of two crates fill one histogram, and a third crate reads it.

const LIMIT: u16 = 2000;

fn main() -> hip_launch::Result<()> {
    primes::tally_below(LIMIT)?;
    squares::tally_below(LIMIT)?;
    let gpu = tally::last_digits()?;

    let is_prime = |n: u16| n > 1 && (2..=n.isqrt()).all(|divisor| n % divisor > 0);
    let is_square = |n: u16| n.isqrt().pow(2) == n;
    let mut cpu = [0; 10];
    for number in (0..LIMIT).filter(|&n| is_prime(n) || is_square(n)) {
        cpu[usize::from(number % 10)] += 1;
    }
    assert_eq!(gpu, cpu);
    println!("last digits of the primes and squares below {LIMIT}, as on the CPU: {gpu:?}");
    Ok(())
}
