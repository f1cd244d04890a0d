fn main() -> hip_launch::Result<()> {
    let x: Vec<f32> = (0..1000).map(|i| i as f32).collect();
    let y = vec![0.5; x.len()];

    let gpu = saxpy::saxpy(2.0, &x, &y)?;

    let cpu: Vec<f32> = x.iter().zip(&y).map(|(x, y)| x.mul_add(2.0, *y)).collect();
    assert_eq!(gpu, cpu);
    println!("2x + 0.5 begins {:?}; all {} values match the CPU", &gpu[..4], gpu.len());
    Ok(())
}
