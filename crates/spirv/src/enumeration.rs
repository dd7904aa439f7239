//! The shapes of the generated number types.

use std::fmt;

use crate::{Op, OperandKind};

macro_rules! numbered {
    (Op, $width:ty) => {
        numbered!(@ Op, $width,);
    };
    ($name:ident, $width:ty) => {
        numbered!(@ $name, $width, Debug);
    };
    (@ $name:ident, $width:ty, $($derive:ident)?) => {
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, $($derive)?)]
        pub struct $name(pub $width);

        impl From<$name> for u32 {
            fn from(value: $name) -> u32 {
                value.0.into()
            }
        }
    };
}

macro_rules! value_enum {
    ($name:ident) => {
        numbered!(@ $name, u32,);

        impl $name {
            /// What the grammar says of this enumerant.
            pub fn entry(self) -> Option<&'static $crate::grammar::Entry> {
                OperandKind::$name.enumerant(self.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                $crate::enumeration::write_enumerant(OperandKind::$name, self.0, formatter)
            }
        }
    };
}

macro_rules! bit_enum {
    ($name:ident) => {
        numbered!($name, u32);

        impl $name {
            pub const fn union(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }

            /// Whether any bit of `other` is set.
            pub const fn intersects(self, other: Self) -> bool {
                self.0 & other.0 != 0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                self.union(other)
            }
        }

        impl std::ops::BitOrAssign for $name {
            fn bitor_assign(&mut self, other: Self) {
                *self = self.union(other);
            }
        }
    };
}

pub(crate) fn write_enumerant(kind: OperandKind, number: u32, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    match kind.enumerant(number) {
        Some(entry) => formatter.write_str(entry.name()),
        None => write!(formatter, "{}({number})", kind.name()),
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.entry() {
            Some(entry) => formatter.write_str(entry.name()),
            None => write!(formatter, "Op({})", self.0),
        }
    }
}
