//! The model as text and as a web page. Whatever a name holds, it stays text in both.

pub mod html;
pub mod text;

use std::fmt::{Display, Formatter, Result};

use crate::model::{Location, Member, Role};

/// Which kinds of entry a report has, and which of their fields. The importer has left out the unwanted entries.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shown {
    pub file: bool,
    pub units: bool,
    /// False if the entries were read only to give the sizes of their units.
    pub functions: bool,
    pub variables: bool,
    pub unit_sizes: bool,
    pub source: bool,
    pub file_addresses: bool,
    pub unit_addresses: bool,
    pub calls: bool,
    pub locals: bool,
    pub stack_frame: bool,
    pub inlined_parameters: bool,
    pub locations: bool,
    pub inline_depth: usize,
}

/// A number that may not be known.
struct Size(Option<u64>);

impl Display for Size {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        match self.0 {
            Some(size) => write!(formatter, "{size}"),
            None => formatter.write_str("??"),
        }
    }
}

/// Bytes, and after a point, the bits that are left over.
struct Bits(Option<u64>);

impl Display for Bits {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        Size(self.0.map(|bits| bits / 8)).fmt(formatter)?;
        self.0.filter(|bits| bits % 8 != 0).map_or(Ok(()), |bits| write!(formatter, ".{}", bits % 8))
    }
}

fn name_or_anonymous(name: &str) -> &str {
    if name.is_empty() { "<anon>" } else { name }
}

fn member_label(member: &Member) -> String {
    let (name, ty) = (name_or_anonymous(&member.name), member.ty.as_deref().unwrap_or_default());
    match (member.role, member.discriminant) {
        (Role::Field, _) => format!("{name}: {ty}"),
        (Role::Base, _) => format!("<inherit>: {ty}"),
        (Role::Padding, _) => "<padding>".into(),
        (Role::Variants, _) => "<variant part>".into(),
        (Role::Variant, Some(value)) => format!("{name}: <{value}>"),
        (Role::Variant, None) => format!("{name}: <default>"),
    }
}

impl Display for Location {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> Result {
        if let Some(part) = &self.part {
            write!(formatter, "{part} = ")?;
        }
        formatter.write_str(&self.place)?;
        for (index, &[first, last]) in self.lines.iter().enumerate() {
            let lead = if index > 0 {
                ", "
            } else if self.lines == [[first; 2]] {
                " on line "
            } else {
                " on lines "
            };
            write!(formatter, "{lead}{first}")?;
            if last > first {
                write!(formatter, "-{last}")?;
            }
        }
        Ok(())
    }
}
