//! Pictures, and PNG.

use chiaro_interp::{Format, Frame, Outcome, Texel};

const MOST_PIXELS: u64 = 1 << 25;

/// Row by row from the top. No colour space is converted on the way to or from a PNG.
#[derive(Clone, Debug)]
pub struct Picture {
    pub size: [u32; 2],
    pub pixels: Vec<[f32; 4]>,
}

impl Picture {
    /// The colours at location 0, or else the first layer of the first image that was written.
    pub fn of_run(outcome: &Outcome, frame: &Frame) -> Option<Self> {
        if let Some(pixels) = frame.colors.get(&0) {
            return Some(Self { size: frame.size, pixels: pixels.clone() });
        }
        let mut written = outcome.buffers.iter().zip(&outcome.written).filter(|(_, end)| **end > 0);
        let (image, bytes) = written.find_map(|(buffer, _)| Some((buffer.image.as_ref()?, &buffer.bytes)))?;
        let [width, height, _] = image.size;
        let texels = bytes.chunks_exact(image.format.bytes()).take(width as usize * height as usize);
        let pixels = texels.map(|texel| image.format.read(texel).floats().map(|channel| channel as f32)).collect();
        Some(Self { size: [width, height], pixels })
    }

    /// With the format that holds it exactly.
    pub fn from_png(bytes: &[u8]) -> Result<(Self, Format), String> {
        let fail = |error| format!("this is not a valid PNG: {error}");
        let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::EXPAND | png::Transformations::ALPHA);
        let mut reader = decoder.read_info().map_err(fail)?;
        let (width, height) = reader.info().size();
        let size = reader.output_buffer_size().filter(|_| u64::from(width) * u64::from(height) <= MOST_PIXELS);
        let mut samples = vec![0; size.ok_or_else(|| format!("the PNG is past the limit of {MOST_PIXELS} pixels"))?];
        let frame = reader.next_frame(&mut samples).map_err(fail)?;
        let (sample_bytes, channels) =
            (if frame.bit_depth == png::BitDepth::Sixteen { 2 } else { 1 }, frame.color_type.samples());
        let pixel = |bytes: &[u8]| {
            // A sample of one byte is widened by repeating it.
            let sample = |index: usize| {
                f32::from(u16::from_be_bytes([bytes[index * sample_bytes], bytes[(index + 1) * sample_bytes - 1]]))
                    / 65535.0
            };
            let [red, green, blue] = if channels < 3 { [0; 3] } else { [0, 1, 2] }.map(sample);
            [red, green, blue, if channels % 2 == 0 { sample(channels - 1) } else { 1.0 }]
        };
        let pixels = samples.chunks_exact(sample_bytes * channels).map(pixel).collect();
        let format = Format::named("rgba16").filter(|_| sample_bytes == 2).unwrap_or(Format::RGBA8);
        Ok((Self { size: [width, height], pixels }, format))
    }

    /// With 8 bits for each channel. `None` if it has no pixels.
    pub fn to_png(&self) -> Option<Vec<u8>> {
        let (mut samples, mut bytes) = (vec![0; 4 * self.pixels.len()], Vec::new());
        for (pixel, place) in self.pixels.iter().zip(samples.chunks_exact_mut(4)) {
            Format::RGBA8.write(Texel::Float(pixel.map(f64::from)), place);
        }
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header().ok()?;
        writer.write_image_data(&samples).and_then(|()| writer.finish()).ok()?;
        Some(bytes)
    }
}
