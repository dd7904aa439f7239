//! A module's resources (DXIL.rst, "Metadata resource records"), and the table of their bindings.

use std::fmt::Write;

use super::one_line;
use crate::Module;
use crate::metadata::View;
use crate::resource::{COMPONENTS, KINDS, kind};

/// In the order of `dx.resources`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    ReadOnly,
    Writable,
    Constants,
    Sampler,
}

#[derive(Clone, Copy)]
pub(super) struct Resource<'a> {
    pub class: Class,
    pub record: View<'a>,
}

pub(super) fn of_class(module: &Module, class: Class) -> impl Iterator<Item = Resource<'_>> {
    let records = module.named("dx.resources").take(1).flat_map(move |all| all.at(class as usize).elements());
    records.map(move |record| Resource { class, record })
}

impl Resource<'_> {
    pub fn name(self) -> String {
        one_line(&self.record.at(2).text())
    }

    pub fn number(self, field: usize) -> u32 {
        self.record.at(field).word().unwrap_or(0)
    }

    /// Of a texture or buffer.
    pub fn kind(self) -> Option<u32> {
        matches!(self.class, Class::ReadOnly | Class::Writable).then(|| self.number(6))
    }

    fn tagged(self, tag: u32) -> u32 {
        self.record.at(if self.class == Class::Writable { 10 } else { 8 }).tagged(tag).word().unwrap_or(0)
    }

    pub fn stride(self) -> u32 {
        self.tagged(1)
    }

    fn format_and_dimension(self) -> (&'static str, String) {
        let is_writable = self.class == Class::Writable;
        let has_counter = is_writable && self.number(8) != 0;
        let access = if has_counter {
            "r/w+cnt"
        } else if is_writable {
            "r/w"
        } else {
            "r/o"
        };
        match self.kind() {
            None => ("NA", "NA".into()),
            Some(kind::RAW) => ("byte", access.into()),
            Some(kind::STRUCTURED) => ("struct", access.into()),
            Some(code) => {
                let is_multisampled = matches!(code, kind::MULTISAMPLED | kind::MULTISAMPLED_ARRAY) && !is_writable;
                let samples =
                    Some(self.number(7)).filter(|&count| is_multisampled && count > 0).map(|count| count.to_string());
                let dimension = KINDS.get(code as usize).unwrap_or(&KINDS[0]).1;
                (
                    COMPONENTS.get(self.tagged(0) as usize).unwrap_or(&COMPONENTS[0]).1,
                    dimension.to_owned() + &samples.unwrap_or_default(),
                )
            }
        }
    }
}

pub(super) fn bindings(text: &mut String, module: &Module) {
    text.push_str(";\n; Resource Bindings:\n;\n");
    text.push_str("; Name                                 Type  Format         Dim      ID      HLSL Bind  Count\n");
    text.push_str("; ------------------------------ ---------- ------- ----------- ------- -------------- ------\n");
    let classes = [
        (Class::Constants, "cbuffer", "cb"),
        (Class::Sampler, "sampler", "s"),
        (Class::ReadOnly, "texture", "t"),
        (Class::Writable, "UAV", "u"),
    ];
    for (class, title, register) in classes {
        for resource in of_class(module, class) {
            let ((format, dimension), name) = (resource.format_and_dimension(), resource.name());
            let id = format!("{}{}", register.to_uppercase(), resource.number(0));
            let bind = match resource.number(3) {
                0 => format!("{register}{}", resource.number(4)),
                space => format!("{register}{},space{space}", resource.number(4)),
            };
            let count =
                if resource.number(5) == u32::MAX { "unbounded".into() } else { resource.number(5).to_string() };
            _ = writeln!(text, "; {name:<31}{title:>10}{format:>8}{dimension:>12}{id:>8}{bind:>15}{count:>6}");
        }
    }
    text.push_str(";\n");
}
