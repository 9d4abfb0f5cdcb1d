//! The same input gives the same bytes on every system and processor: each must find the digests in one file.

mod support;

use support::{Folder, ends_with};

const WIDTH: usize = 131;
const HEIGHT: usize = 97;

/// An orange disc with a soft rim on a blue slope, both with noise. Four channels of 16 bits.
fn pixels() -> Vec<[u16; 4]> {
    let mut state = 1u32;
    let pixel = |at: usize| {
        let (x, y) = ((at % WIDTH) as i32, (at / WIDTH) as i32);
        let inside = (1000 - (x - 64).pow(2) - (y - 47).pow(2)).clamp(0, 128);
        [(210, 20 + x / 2), (130, 50 + y), (30, 170), (225, 2 * y)].map(|(disc, ground)| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (2 * (disc * inside + ground * (128 - inside))) as u16 + (state >> 20) as u16
        })
    };
    (0..WIDTH * HEIGHT).map(pixel).collect()
}

fn write_pictures(folder: &Folder) {
    let pixels = pixels();
    let write = |name, header: String, channels: usize, bytes: fn(u16) -> Vec<u8>| {
        let samples = pixels.iter().flat_map(|pixel| &pixel[..channels]).flat_map(|sample| bytes(*sample));
        folder.write(name, &header.bytes().chain(samples).collect::<Vec<_>>());
    };
    let byte = |sample: u16| vec![(sample >> 8) as u8];
    write("grey8", format!("P5\n{WIDTH} {HEIGHT}\n255\n"), 1, byte);
    write("rgb8", format!("P6\n{WIDTH} {HEIGHT}\n255\n"), 3, byte);
    let with_alpha = format!("P7\nWIDTH {WIDTH}\nHEIGHT {HEIGHT}\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n");
    write("rgba8", with_alpha, 4, byte);
    write("rgb16", format!("P6\n{WIDTH} {HEIGHT}\n65535\n"), 3, |sample| sample.to_be_bytes().into());
    write("rgb32f", format!("PF\n{WIDTH} {HEIGHT}\n-1\n"), 3, |sample| (f32::from(sample) / 5e4).to_le_bytes().into());
}

#[test]
fn every_operation_gives_its_recorded_digest() {
    let folder = Folder::with_picture(1, 1);
    write_pictures(&folder);
    let recorded = include_str!("data/digests.txt");
    let run = |line: &str| {
        let (_, words) = line.split_once(' ').expect("a digest, then a command");
        // An array is not compressed, so its bytes are the samples themselves.
        ends_with(0, &mut folder.diptych(&format!("{words} -o out.npy --backend cpu")));
        let mut digest = flate2::Crc::new();
        digest.update(&folder.read("out.npy"));
        format!("{:08x} {words}\n", digest.sum())
    };
    let found: String = recorded.lines().map(run).collect();
    let changed: Vec<_> = found.lines().filter(|line| !recorded.contains(line)).collect();
    assert!(changed.is_empty(), "{changed:#?} differ. If that is meant, tests/data/digests.txt becomes:\n{found}");
}
