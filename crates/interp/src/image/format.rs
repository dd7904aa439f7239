//! Texel formats.

use chiaro_eval::Scalar;

use crate::memory::{read_scalar, write_scalar};

/// Red, green, blue and alpha.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Texel {
    Float([f64; 4]),
    /// A signed one is extended to 64 bits.
    Integer([i64; 4]),
}

impl Texel {
    pub const ZERO: Self = Self::Integer([0; 4]);

    pub fn floats(self) -> [f64; 4] {
        match self {
            Self::Float(floats) => floats,
            Self::Integer(integers) => integers.map(|integer| integer as f64),
        }
    }

    fn integers(self) -> [i64; 4] {
        match self {
            Self::Float(floats) => floats.map(|float| float as i64),
            Self::Integer(integers) => integers,
        }
    }

    pub(crate) fn from_bits(scalar: Scalar, bits: [u64; 4]) -> Self {
        match scalar.is_float() {
            true => Self::Float(bits.map(|bits| scalar.to_f64(bits))),
            false => Self::Integer(bits.map(|bits| scalar.widen(bits, scalar.is_signed()) as i64)),
        }
    }

    pub(crate) fn to_bits(self, scalar: Scalar) -> [u64; 4] {
        match scalar.is_float() {
            true => self.floats().map(|float| scalar.from_f64(float)),
            false => self.integers().map(|integer| scalar.truncate(integer as u64)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Unorm,
    Snorm,
    Srgb,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    encoding: Encoding,
    /// Of each channel; 0 for those that it lacks. Channels that are not whole bytes share one word.
    bits: [u32; 4],
}

impl Format {
    pub const RGBA8: Self = Self { encoding: Encoding::Unorm, bits: [8; 4] };

    /// From one to four `channels` of an integer or an IEEE float.
    pub fn of(scalar: Scalar, channels: usize) -> Self {
        let encoding = match () {
            () if scalar.is_float() => Encoding::Float,
            () if scalar.is_signed() => Encoding::Signed,
            () => Encoding::Unsigned,
        };
        Self {
            encoding,
            bits: std::array::from_fn(|channel| if channel < channels.max(1) { scalar.bytes() * 8 } else { 0 }),
        }
    }

    /// By the name that GLSL or SPIR-V gives it, such as `rgba8`, `rg16_snorm` or `R32ui`; or `srgb8_alpha8`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase().replace('_', "");
        let (encoding, bits) = match &*name {
            "srgb8alpha8" => (Encoding::Srgb, [8; 4]),
            "r11fg11fb10f" => (Encoding::Float, [11, 11, 10, 0]),
            "rgb10a2" => (Encoding::Unorm, [10, 10, 10, 2]),
            "rgb10a2ui" => (Encoding::Unsigned, [10, 10, 10, 2]),
            _ => {
                let (channels, rest) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
                let (width, suffix) =
                    rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len()));
                let count = ["r", "rg", "rgb", "rgba"].iter().position(|known| *known == channels)? + 1;
                let (encoding, width) = match (suffix, width.parse().ok()?) {
                    ("", width @ (8 | 16)) => (Encoding::Unorm, width),
                    ("snorm", width @ (8 | 16)) => (Encoding::Snorm, width),
                    ("ui", width @ (8 | 16 | 32 | 64)) => (Encoding::Unsigned, width),
                    ("i", width @ (8 | 16 | 32 | 64)) => (Encoding::Signed, width),
                    ("f", width @ (16 | 32 | 64)) => (Encoding::Float, width),
                    _ => return None,
                };
                (encoding, std::array::from_fn(|channel| if channel < count { width } else { 0 }))
            }
        };
        Some(Self { encoding, bits })
    }

    pub fn bytes(self) -> usize {
        self.bits.iter().sum::<u32>() as usize / 8
    }

    pub fn channels(self) -> usize {
        self.bits.iter().take_while(|&&bits| bits > 0).count()
    }

    pub fn is_integer(self) -> bool {
        matches!(self.encoding, Encoding::Unsigned | Encoding::Signed)
    }

    pub fn is_srgb(self) -> bool {
        self.encoding == Encoding::Srgb
    }

    /// Whether its values end at 0 and 1.
    pub(crate) fn is_unorm(self) -> bool {
        matches!(self.encoding, Encoding::Unorm | Encoding::Srgb)
    }

    fn is_packed(self) -> bool {
        !self.bits[0].is_multiple_of(8)
    }

    /// The index, first bit and width of each channel.
    fn fields(self) -> impl Iterator<Item = (usize, u32, u32)> {
        (0..self.channels()).map(move |channel| (channel, self.bits[..channel].iter().sum(), self.bits[channel]))
    }

    /// `read` is given an offset and a size in bytes. Missing channels are 0, but alpha is 1.
    #[inline]
    pub(crate) fn decode(self, read: impl Fn(usize, usize) -> u64) -> Texel {
        let word = (self.bytes() == 4).then(|| read(0, 4));
        let (mut floats, mut integers) = ([0.0, 0.0, 0.0, 1.0], [0, 0, 0, 1]);
        for (channel, start, width) in self.fields() {
            let greatest = u64::MAX >> (64 - width);
            let bits =
                word.map_or_else(|| read(start as usize / 8, width as usize / 8), |word| word >> start & greatest);
            let signed = (bits as i64) << (64 - width) >> (64 - width);
            match self.encoding {
                Encoding::Unsigned => integers[channel] = bits as i64,
                Encoding::Signed => integers[channel] = signed,
                Encoding::Srgb if channel < 3 => floats[channel] = from_srgb(bits as f64 / greatest as f64),
                Encoding::Unorm | Encoding::Srgb => floats[channel] = bits as f64 / greatest as f64,
                Encoding::Snorm => floats[channel] = (signed as f64 / (greatest >> 1) as f64).max(-1.0),
                Encoding::Float => floats[channel] = float_type(width).to_f64(bits << 15u32.saturating_sub(width)),
            }
        }
        if self.is_integer() { Texel::Integer(integers) } else { Texel::Float(floats) }
    }

    /// `write` is given an offset and a size in bytes, and the bits.
    pub(crate) fn encode(self, texel: Texel, mut write: impl FnMut(usize, usize, u64)) {
        let (floats, integers, mut word) = (texel.floats(), texel.integers(), 0);
        for (channel, start, width) in self.fields() {
            let (greatest, float) = (u64::MAX >> (64 - width), floats[channel]);
            let scale = |float: f64, least: f64, one: u64| {
                (float.clamp(least, 1.0) * one as f64).round_ties_even() as i64 as u64
            };
            let bits = match self.encoding {
                Encoding::Unsigned | Encoding::Signed => integers[channel] as u64,
                Encoding::Srgb if channel < 3 => scale(to_srgb(float), 0.0, greatest),
                Encoding::Unorm | Encoding::Srgb => scale(float, 0.0, greatest),
                Encoding::Snorm => scale(float, -1.0, greatest >> 1),
                Encoding::Float if width < 16 => {
                    Scalar::F16.from_f64(if float < 0.0 { 0.0 } else { float }) >> (15 - width)
                }
                Encoding::Float => float_type(width).from_f64(float),
            } & greatest;
            if self.is_packed() { word |= bits << start } else { write(start as usize / 8, width as usize / 8, bits) }
        }
        if self.is_packed() {
            write(0, 4, word);
        }
    }

    /// The texel that `bytes` start with.
    pub fn read(self, bytes: &[u8]) -> Texel {
        self.decode(|offset, size| read_scalar(&bytes[offset..][..size]))
    }

    pub fn write(self, texel: Texel, bytes: &mut [u8]) {
        self.encode(texel, |offset, size, bits| write_scalar(&mut bytes[offset..][..size], bits));
    }
}

/// A float of 10 or 11 bits is a half without its sign and its last digits.
fn float_type(width: u32) -> Scalar {
    match width {
        64 => Scalar::F64,
        32 => Scalar::F32,
        _ => Scalar::F16,
    }
}

fn from_srgb(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { libm::pow((encoded + 0.055) / 1.055, 2.4) }
}

fn to_srgb(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_lay_out_their_channels_as_vulkan_does() {
        let cases: [(&str, [f64; 4], &[u8]); 5] = [
            ("rgba8", [1.0, 0.0, 0.2, 1.0], &[255, 0, 51, 255]),
            ("rg16_snorm", [-1.0, 1.0, 0.0, 1.0], &[1, 0x80, 0xff, 0x7f]),
            ("r11f_g11f_b10f", [1.0, 2.0, 0.5, 1.0], &[0xc0, 0x03, 0x20, 0x70]),
            ("Rgb10A2", [0.0, 1.0, 0.0, 1.0], &[0, 0xfc, 0x0f, 0xc0]),
            ("r8i", [-2.0, 0.0, 0.0, 1.0], &[0xfe]),
        ];
        for (name, floats, bytes) in cases {
            let (format, mut written) = (Format::named(name).unwrap(), vec![0; bytes.len()]);
            format.write(Texel::Float(floats), &mut written);
            assert_eq!((&written[..], format.read(bytes).floats()), (bytes, floats), "{name}");
        }
    }
}
