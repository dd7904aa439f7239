//! Attributes of functions, parameters and calls.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// `code` is one of [`NAMES`].
    Known {
        code: u8,
        number: Option<u64>,
    },
    Text {
        key: Vec<u8>,
        value: Vec<u8>,
    },
}

impl Attribute {
    /// One without a number, such as `nounwind`.
    pub fn named(name: &str) -> Option<Self> {
        Some(Self::Known { code: NAMES.iter().position(|&known| known == name)? as u8, number: None })
    }
}

/// The attributes of each position that has any: 0 is the result, and the parameters count from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes(pub Vec<(u32, Vec<Attribute>)>);

impl Attributes {
    pub const FUNCTION: u32 = u32::MAX;

    pub fn at(&self, position: u32) -> &[Attribute] {
        self.0.iter().find(|group| group.0 == position).map_or(&[], |group| &group.1)
    }

    pub fn add(&mut self, position: u32, attributes: Vec<Attribute>) {
        self.0.extend((!attributes.is_empty()).then_some((position, attributes)));
    }
}

/// By code in bitcode.
#[rustfmt::skip]
pub(crate) const NAMES: [&str; 46] = [
    "", "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias", "nobuiltin",
    "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn", "nounwind",
    "optsize", "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq",
    "sspstrong", "sret", "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent",
    "safestack", "argmemonly",
];
pub(crate) const ALIGN: u8 = 1;
