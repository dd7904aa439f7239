//! Scalar, vector and matrix types.

use chiaro_spirv::FPEncoding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ScalarKind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

macro_rules! scalars {
    ($($name:ident: $kind:ident $bits:literal $($encoding:ident)?,)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Scalar {
            $($name,)+
        }

        impl Scalar {
            pub const ALL: &[Self] = &[$(Self::$name,)+];

            #[inline]
            pub const fn kind(self) -> ScalarKind {
                match self {
                    $(Self::$name => ScalarKind::$kind,)+
                }
            }

            /// The width. A boolean takes 32 bits in memory.
            #[inline]
            pub const fn bits(self) -> u32 {
                match self {
                    $(Self::$name => $bits,)+
                }
            }

            /// How SPIR-V names a float format other than IEEE 754's.
            pub const fn encoding(self) -> Option<FPEncoding> {
                match self {
                    $($(Self::$name => Some(FPEncoding::$encoding),)?)+
                    _ => None,
                }
            }
        }
    };
}

scalars! {
    Bool: Bool 32,
    I8: Signed 8,
    U8: Unsigned 8,
    I16: Signed 16,
    U16: Unsigned 16,
    I32: Signed 32,
    U32: Unsigned 32,
    I64: Signed 64,
    U64: Unsigned 64,
    F16: Float 16,
    F32: Float 32,
    F64: Float 64,
    BF16: Float 16 BFloat16KHR,
    E4M3: Float 8 Float8E4M3EXT,
    E5M2: Float 8 Float8E5M2EXT,
    E2M3: Float 6 Float6E2M3EXT,
    E3M2: Float 6 Float6E3M2EXT,
    E2M1: Float 4 Float4E2M1EXT,
    UE8M0: Float 8 Float8UnsignedE8M0EXT,
    MxInt8: Float 8 MXInt8EXT,
}

impl Scalar {
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), ScalarKind::Float)
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        matches!(self.kind(), ScalarKind::Signed)
    }

    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), ScalarKind::Signed | ScalarKind::Unsigned)
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The integer or IEEE float of this kind and width.
    pub fn of(kind: ScalarKind, bits: u32) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|scalar| scalar.kind() == kind && scalar.bits() == bits && scalar.encoding().is_none())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Scalar,
    /// Of 2 to 4 components.
    Vector(u8),
    /// `columns` vectors of `rows` components, each from 1 to 4.
    Matrix {
        columns: u8,
        rows: u8,
    },
}

impl Shape {
    /// A vector, or a scalar if `size` is 1.
    pub const fn vector(size: u8) -> Self {
        if size == 1 { Self::Scalar } else { Self::Vector(size) }
    }

    pub const fn columns(self) -> u8 {
        if let Self::Matrix { columns, .. } = self { columns } else { 1 }
    }

    /// The components of a vector, or of a matrix's column.
    pub const fn rows(self) -> u8 {
        match self {
            Self::Scalar => 1,
            Self::Vector(rows) | Self::Matrix { rows, .. } => rows,
        }
    }

    pub const fn components(self) -> u8 {
        self.columns() * self.rows()
    }

    pub const fn is_matrix(self) -> bool {
        matches!(self, Self::Matrix { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub scalar: Scalar,
    pub shape: Shape,
}
