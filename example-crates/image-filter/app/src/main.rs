//! Draws three discs, and writes them to a PNG above their brightness and their edges.

use std::error::Error;
use std::fs::File;

use color::Rgb;

const WIDTH: usize = 128;
const HEIGHT: usize = 96;

fn main() -> Result<(), Box<dyn Error>> {
    let picture: Vec<Rgb> = (0..WIDTH * HEIGHT).map(|i| discs(i % WIDTH, i / WIDTH)).collect();

    let gray = color::grayscale(&picture)?;
    let edges = edges::sobel(&picture, WIDTH as u16)?;

    let cpu_gray: Vec<u8> = picture.iter().map(luminance).collect();
    let cpu_edges: Vec<u8> = (0..picture.len()).map(|i| sobel(&cpu_gray, i)).collect();
    assert_eq!(gray, cpu_gray);
    assert_eq!(edges, cpu_edges);

    let path = std::env::current_exe()?.with_file_name("edges.png");
    let filtered = gray.iter().chain(&edges).map(|&value| [value; 3]);
    let panels: Vec<u8> = picture.iter().map(channels).chain(filtered).flatten().collect();
    let mut encoder = png::Encoder::new(File::create(&path)?, WIDTH as u32, 3 * HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&panels)?;
    println!("both filters match the CPU on {WIDTH}x{HEIGHT} pixels; see {}", path.display());
    Ok(())
}

/// A red, a green and a blue disc that overlap.
fn discs(x: usize, y: usize) -> Rgb {
    let [red, green, blue] = [(50, 36), (78, 36), (64, 60)].map(|(centre_x, centre_y)| {
        let inside = x.abs_diff(centre_x).pow(2) + y.abs_diff(centre_y).pow(2) < 28 * 28;
        if inside { 255 } else { 20 }
    });
    Rgb { red, green, blue }
}

fn channels(pixel: &Rgb) -> [u8; 3] {
    [pixel.red, pixel.green, pixel.blue]
}

fn luminance(pixel: &Rgb) -> u8 {
    let [red, green, blue] = channels(pixel).map(u32::from);
    ((77 * red + 150 * green + 29 * blue) / 256) as u8
}

fn sobel(gray: &[u8], index: usize) -> u8 {
    if !(1..WIDTH - 1).contains(&(index % WIDTH)) || !(1..HEIGHT - 1).contains(&(index / WIDTH)) {
        return 0;
    }
    let smoothed = |i: usize, step: usize| {
        i32::from(gray[i - step]) + 2 * i32::from(gray[i]) + i32::from(gray[i + step])
    };
    let across = smoothed(index + 1, WIDTH) - smoothed(index - 1, WIDTH);
    let down = smoothed(index + WIDTH, 1) - smoothed(index - WIDTH, 1);
    (across.abs() + down.abs()).min(255) as u8
}
