//! Renders scenes with both `chiaro run` and lavapipe, and compares the pictures.

#[allow(unsafe_code, reason = "Vulkan is a C interface")]
mod lavapipe;

use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::{Result, workspace};

const SIZE: u32 = 128;
/// Two pictures agree if at most this share of their pixels has a channel that differs by more than this many 255ths.
/// Vulkan lets a driver approximate the level of detail, and lavapipe filters with 8-bit weights.
const TOLERANCE: (f64, u8) = (0.005, 6);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Texture {
    Flat,
    Array,
    Cube,
    Volume,
    Depth,
}

struct Case {
    /// The macro that chooses the fragment shader's code.
    name: &'static str,
    texture: Texture,
    filter: &'static str,
    wrap: &'static str,
    is_mesh: bool,
}

const fn case(name: &'static str, texture: Texture, filter: &'static str, wrap: &'static str) -> Case {
    Case { name, texture, filter, wrap, is_mesh: false }
}

const CASES: &[Case] = &[
    case("MAGNIFIED", Texture::Flat, "linear", "mirror"),
    case("MAGNIFIED", Texture::Flat, "nearest", "border"),
    case("MIPMAPPED", Texture::Flat, "linear", "repeat"),
    case("GATHERED", Texture::Flat, "linear", "repeat"),
    case("DERIVED", Texture::Flat, "linear", "clamp"),
    case("LAYERED", Texture::Array, "linear", "repeat"),
    case("CUBE", Texture::Cube, "linear", "clamp"),
    case("VOLUME", Texture::Volume, "linear", "mirror"),
    case("SHADOW", Texture::Depth, "linear", "clamp"),
    Case { is_mesh: true, ..case("MESH", Texture::Flat, "linear", "repeat") },
];

impl Texture {
    const EXTENT: u32 = 16;
    const LEVELS: u32 = 5;

    fn layers(self) -> u32 {
        match self {
            Self::Array => 3,
            Self::Cube => 6,
            _ => 1,
        }
    }

    fn size(self, level: u32) -> [u32; 3] {
        let extent = Self::EXTENT >> level;
        [extent, extent, if self == Self::Volume { extent } else { 1 }]
    }

    /// Noise, which shows any wrong texel. Each level is darker than the one before, which shows any wrong level.
    fn level(self, level: u32) -> Vec<u8> {
        let count = self.size(level).iter().product::<u32>() * self.layers();
        let noise =
            |index: u32| (index.wrapping_mul(0x9e37_79b9) ^ index << 11).wrapping_mul(0x85eb_ca6b).to_be_bytes();
        let texel = |index| match self {
            Self::Depth => (f32::from(noise(index)[0]) / 255.0).to_le_bytes(),
            _ => noise(index).map(|byte| (byte >> (1 + level)) + 120 - 25 * level as u8),
        };
        (0..count).flat_map(texel).collect()
    }
}

impl Case {
    /// Positions and indices. The mesh is a torus that hides parts of itself, on a floor that the near plane cuts.
    fn geometry(&self) -> (Vec<[f32; 3]>, Vec<u32>) {
        if !self.is_mesh {
            return (vec![[-1.0, -1.0, 0.0], [3.0, -1.0, 0.0], [-1.0, 3.0, 0.0]], vec![0, 1, 2]);
        }
        const STEPS: u32 = 24;
        let position = |index: u32| {
            let [around, across] =
                [index / STEPS, index % STEPS].map(|step| step as f32 * std::f32::consts::TAU / STEPS as f32);
            let radius = 1.0 + 0.4 * across.cos();
            [radius * around.cos(), 0.4 * across.sin(), radius * around.sin()]
        };
        let quad = |index: u32| {
            let corner =
                |[around, across]: [u32; 2]| (index / STEPS + around) % STEPS * STEPS + (index + across) % STEPS;
            [[0, 0], [1, 0], [0, 1], [0, 1], [1, 0], [1, 1]].map(corner)
        };
        let floor = [[-9.0, -0.2, -2.5], [8.0, -0.2, -2.0], [0.0, -0.2, 3.0]];
        let count = STEPS * STEPS;
        ((0..count).map(position).chain(floor).collect(), (0..count).flat_map(quad).chain(count..count + 3).collect())
    }
}

fn succeed(command: &mut Command) -> Result {
    let output = command.output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

/// Returns how many agree, and how far apart the others are.
pub fn compare(chiaro: &Path) -> Result<(usize, Vec<String>)> {
    let (scratch, driver) = (tempfile::tempdir()?, lavapipe::Driver::open()?);
    let (folder, mut failures) = (scratch.path(), Vec::new());
    for case in CASES {
        for stage in ["vert", "frag"] {
            let source = workspace().join("xtask/src/pictures/shaders/scene").with_extension(stage);
            let arguments = ["-D", case.name, "-o", &format!("{stage}.spv")];
            succeed(Command::new(chiaro).arg("compile").arg(source).args(arguments).current_dir(folder))?;
        }
        let ((positions, indices), texture) = (case.geometry(), case.texture);
        std::fs::write(
            folder.join("texels"),
            (0..Texture::LEVELS).flat_map(|level| texture.level(level)).collect::<Vec<_>>(),
        )?;
        let image = json!({
            "file": "texels", "format": if texture == Texture::Depth { "r32f" } else { "rgba8" },
            "size": texture.size(0), "layers": texture.layers(), "mipmaps": true, "filter": case.filter, "wrap": case.wrap,
        });
        let scene = json!({ "viewport": [SIZE, SIZE], "attributes": { "position": positions }, "indices": indices, "images": { "image": image } });
        std::fs::write(folder.join("scene.json"), scene.to_string())?;
        let arguments = ["run", "vert.spv", "frag.spv", "--scene", "scene.json", "--strict", "-o", "ours.png"];
        succeed(Command::new(chiaro).args(arguments).current_dir(folder))?;
        let mut ours = vec![0; (4 * SIZE * SIZE) as usize];
        png::Decoder::new(std::io::Cursor::new(std::fs::read(folder.join("ours.png"))?))
            .read_info()?
            .next_frame(&mut ours)?;

        let theirs = driver
            .render(case, [&std::fs::read(folder.join("vert.spv"))?, &std::fs::read(folder.join("frag.spv"))?])?;
        let distance = |(a, b): (&[u8], &[u8])| a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0);
        let distances: Vec<u8> = ours.chunks(4).zip(theirs.chunks(4)).map(distance).collect();
        let share =
            distances.iter().filter(|&&distance| distance > TOLERANCE.1).count() as f64 / distances.len() as f64;
        let mean = distances.iter().copied().map(f64::from).sum::<f64>() / distances.len() as f64;
        let verdict = format!(
            "{} ({}): {:.2}% of the pixels differ; the mean distance is {mean:.2}",
            case.name,
            case.filter,
            100.0 * share
        );
        println!("{verdict}");
        failures.extend((share > TOLERANCE.0).then_some(verdict));
    }
    Ok((CASES.len() - failures.len(), failures))
}
