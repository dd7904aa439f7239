//! Attributes: which there are, and reading their arguments.

use chiaro_hir::{Annotation, Operand, Qualifiers};
use chiaro_spirv::Decoration;

use crate::checker::Checker;
use crate::syntax::{Attribute, NodeKind};
use crate::{Checked, Code};

/// Each attribute, with the least and the most arguments that it takes.
const KNOWN: &[(&str, usize, usize)] = &[
    ("allow_uav_condition", 0, 0),
    ("branch", 0, 0),
    ("call", 0, 0),
    ("fastopt", 0, 0),
    ("flatten", 0, 0),
    ("forcecase", 0, 0),
    ("loop", 0, 0),
    ("unroll", 0, 1),
    ("noinline", 0, 0),
    ("clipplanes", 1, 6),
    ("domain", 1, 1),
    ("earlydepthstencil", 0, 0),
    ("instance", 1, 1),
    ("maxtessfactor", 1, 1),
    ("maxvertexcount", 1, 1),
    ("numthreads", 3, 3),
    ("outputcontrolpoints", 1, 1),
    ("outputtopology", 1, 1),
    ("partitioning", 1, 1),
    ("patchconstantfunc", 1, 1),
    ("rootsignature", 1, 1),
    ("shader", 1, 1),
    ("wavesize", 1, 3),
    ("waveopsincludehelperlanes", 0, 0),
    ("vk::aliased_pointer", 0, 0),
    ("vk::binding", 1, 2),
    ("vk::builtin", 1, 1),
    ("vk::combinedimagesampler", 0, 0),
    ("vk::constant_id", 1, 1),
    ("vk::counter_binding", 1, 1),
    ("vk::depth_unchanged", 0, 0),
    ("vk::early_and_late_tests", 0, 0),
    ("vk::ext_builtin_input", 1, 1),
    ("vk::ext_builtin_output", 1, 1),
    ("vk::ext_capability", 1, 1),
    ("vk::ext_decorate", 1, usize::MAX),
    ("vk::ext_decorate_id", 2, usize::MAX),
    ("vk::ext_decorate_string", 2, usize::MAX),
    ("vk::ext_extension", 1, 1),
    ("vk::ext_instruction", 1, 2),
    ("vk::ext_literal", 0, 0),
    ("vk::ext_reference", 0, 0),
    ("vk::ext_storage_class", 1, 1),
    ("vk::image_format", 1, 1),
    ("vk::index", 1, 1),
    ("vk::input_attachment_index", 1, 1),
    ("vk::location", 1, 1),
    ("vk::offset", 1, 1),
    ("vk::post_depth_coverage", 0, 0),
    ("vk::push_constant", 0, 0),
    ("vk::shader_record_ext", 0, 0),
    ("vk::shader_record_nv", 0, 0),
    ("vk::spvexecutionmode", 1, 1),
    ("vk::stencil_ref_unchanged_front", 0, 0),
    ("vk::stencil_ref_unchanged_back", 0, 0),
    ("vk::stencil_ref_greater_equal_front", 0, 0),
    ("vk::stencil_ref_greater_equal_back", 0, 0),
    ("vk::stencil_ref_less_equal_front", 0, 0),
    ("vk::stencil_ref_less_equal_back", 0, 0),
];

/// Those that only a global can have.
const OF_GLOBALS: &[&str] = &[
    "vk::binding",
    "vk::constant_id",
    "vk::counter_binding",
    "vk::input_attachment_index",
    "vk::push_constant",
    "vk::shader_record_ext",
    "vk::shader_record_nv",
];

/// Whether `name` is one of Vulkan's attributes that only some variables can have.
pub fn is_selective(name: &str) -> bool {
    name.starts_with("vk::") && !name.starts_with("vk::ext_") && name != "vk::aliased_pointer"
}

impl<'a> Checker<'a> {
    /// Checks the attributes of a member, parameter or function.
    pub fn check_inner_attributes(&mut self, attributes: &[Attribute]) -> Checked {
        self.check_attributes(attributes)?;
        let Some(Attribute { name, .. }) =
            attributes.iter().find(|one| OF_GLOBALS.contains(&self.text(one.name.symbol)))
        else {
            return Ok(());
        };
        self.fail_at(Code::Attribute, name.span, format!("`{}` applies only to a global", self.text(name.symbol)))
    }

    /// Reports attributes that are unknown, or have the wrong number of arguments.
    pub fn check_attributes(&mut self, attributes: &[Attribute]) -> Checked {
        for Attribute { name, arguments } in attributes {
            let text = self.text(name.symbol);
            match KNOWN.iter().find(|row| row.0 == text) {
                Some(&(_, least, most)) if (least..=most).contains(&arguments.len()) => {}
                Some(_) => {
                    return self.fail_at(
                        Code::Attribute,
                        name.span,
                        format!("`{text}` cannot take {} arguments", arguments.len()),
                    );
                }
                None if text.starts_with("vk::") || text.starts_with("node") => {
                    return self.fail_at(
                        Code::Unsupported,
                        name.span,
                        format!("chiaro does not support the attribute `{text}`"),
                    );
                }
                None => self.warn(Code::Ignored, name.span, format!("the unknown attribute `{text}` is ignored")),
            }
        }
        Ok(())
    }

    pub fn attribute(&self, attributes: &'a [Attribute], name: &str) -> Option<&'a Attribute> {
        attributes.iter().find(|attribute| self.text(attribute.name.symbol) == name)
    }

    /// The argument at `index`, which must be a constant that is not negative, of the attribute `name`.
    pub fn attribute_number(&mut self, attributes: &'a [Attribute], name: &str, index: usize) -> Checked<Option<u32>> {
        let Some(&node) = self.attribute(attributes, name).and_then(|attribute| attribute.arguments.get(index)) else {
            return Ok(None);
        };
        match u32::try_from(self.integer(node, &format!("the argument of `{name}`"))?) {
            Ok(number) => Ok(Some(number)),
            Err(_) => self.fail(Code::Attribute, format!("the argument of `{name}` is out of range")),
        }
    }

    /// The string that is the argument of the attribute `name`.
    pub fn attribute_text(&mut self, attributes: &'a [Attribute], name: &str) -> Checked<Option<String>> {
        let Some(&node) = self.attribute(attributes, name).and_then(|attribute| attribute.arguments.first()) else {
            return Ok(None);
        };
        self.span = self.tree.nodes[node].span;
        match self.tree.nodes[node].kind {
            NodeKind::String(text) => Ok(Some(self.text(text).to_owned())),
            _ => self.fail(Code::Attribute, format!("the argument of `{name}` must be a string")),
        }
    }

    /// What `table` gives for the string that is the argument of the attribute `name`.
    pub fn attribute_choice<T: Copy>(
        &mut self,
        attributes: &'a [Attribute],
        name: &str,
        table: &[(&str, T)],
    ) -> Checked<Option<T>> {
        let Some(text) = self.attribute_text(attributes, name)? else { return Ok(None) };
        if let Some(row) = table.iter().find(|row| row.0.eq_ignore_ascii_case(&text)) {
            return Ok(Some(row.1));
        }
        let choices: Vec<_> = table.iter().map(|row| row.0).collect();
        self.fail(Code::Attribute, format!("`{name}` takes one of {}, not `{text}`", choices.join(", ")))
    }

    pub fn decorate(&mut self, qualifiers: &mut Qualifiers, decoration: Decoration, operands: &[Operand]) {
        let mut all = self.module.annotations[qualifiers.annotations].to_vec();
        all.push(Annotation { decoration, operands: operands.to_vec() });
        qualifiers.annotations = self.module.annotations.push(all);
    }
}
