//! Samplers.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
    Border,
    MirrorOnce,
}

impl Wrap {
    /// A position outside `0..size` stands for the border.
    pub(super) fn apply(self, position: i64, size: i64) -> i64 {
        let mirror = |position: i64| if position < 0 { !position } else { position };
        match self {
            _ if (0..size).contains(&position) || size == 0 => position,
            Self::Repeat => position.rem_euclid(size),
            Self::Mirror => size - 1 - mirror(position.rem_euclid(2 * size) - size),
            Self::Clamp => position.clamp(0, size - 1),
            Self::Border => position,
            Self::MirrorOnce => mirror(position).min(size - 1),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

impl Comparison {
    pub(crate) fn holds(self, new: f32, stored: f32) -> bool {
        match self {
            Self::Never => false,
            Self::Less => new < stored,
            Self::Equal => new == stored,
            Self::LessOrEqual => new <= stored,
            Self::Greater => new > stored,
            Self::NotEqual => new != stored,
            Self::GreaterOrEqual => new >= stored,
            Self::Always => true,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub magnify: Filter,
    pub minify: Filter,
    pub mipmap: Filter,
    pub wrap: [Wrap; 3],
    pub border: [f32; 4],
    pub bias: f32,
    pub least_level: f32,
    pub greatest_level: f32,
    pub comparison: Comparison,
}

impl Default for Sampler {
    fn default() -> Self {
        Self {
            magnify: Filter::Linear,
            minify: Filter::Linear,
            mipmap: Filter::Linear,
            wrap: [Wrap::Repeat; 3],
            border: [0.0; 4],
            bias: 0.0,
            least_level: 0.0,
            greatest_level: 1000.0,
            comparison: Comparison::LessOrEqual,
        }
    }
}
