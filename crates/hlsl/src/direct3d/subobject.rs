//! The parts of a ray tracing pipeline that a library declares like variables. Only Direct3D has a use for them.

use chiaro_direct3d::Subobject;
use chiaro_hir::ExpressionKind;

use crate::checker::Checker;
use crate::syntax::{Declarator, NodeId, NodeKind, TypeBase, Variables};
use crate::types::Type;
use crate::{Checked, Code};

pub const CONSTANTS: &[(&str, u32)] = &[
    ("STATE_OBJECT_FLAGS_ALLOW_LOCAL_DEPENDENCIES_ON_EXTERNAL_DEFINITONS", 1),
    ("STATE_OBJECT_FLAGS_ALLOW_EXTERNAL_DEPENDENCIES_ON_LOCAL_DEFINITIONS", 2),
    ("STATE_OBJECT_FLAG_ALLOW_STATE_OBJECT_ADDITIONS", 4),
    ("RAYTRACING_PIPELINE_FLAG_NONE", 0),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_TRIANGLES", 0x100),
    ("RAYTRACING_PIPELINE_FLAG_SKIP_PROCEDURAL_PRIMITIVES", 0x200),
];

type Make = fn([String; 3], [u32; 2], chiaro_base::Span) -> Subobject;

/// Each type, with how many strings or else numbers it takes.
const TYPES: [(&str, usize, usize, Make); 9] = [
    ("StateObjectConfig", 0, 1, |_, [flags, _], _| Subobject::Configuration { flags }),
    ("GlobalRootSignature", 1, 0, |[text, ..], _, span| Subobject::RootSignature { is_local: false, text, span }),
    ("LocalRootSignature", 1, 0, |[text, ..], _, span| Subobject::RootSignature { is_local: true, text, span }),
    ("SubobjectToExportsAssociation", 2, 0, |[subobject, exports, _], _, _| {
        let exports = exports.split(';').map(str::trim).filter(|export| !export.is_empty()).map(Into::into).collect();
        Subobject::Association { subobject, exports }
    }),
    ("RaytracingShaderConfig", 0, 2, |_, [payload_bytes, attribute_bytes], _| Subobject::ShaderLimits {
        payload_bytes,
        attribute_bytes,
    }),
    ("RaytracingPipelineConfig", 0, 1, |_, [depth, _], _| Subobject::PipelineLimits { depth, flags: None }),
    ("RaytracingPipelineConfig1", 0, 2, |_, [depth, flags], _| Subobject::PipelineLimits { depth, flags: Some(flags) }),
    ("TriangleHitGroup", 2, 0, |shaders, _, _| Subobject::HitGroup { is_procedural: false, shaders }),
    ("ProceduralPrimitiveHitGroup", 3, 0, |shaders, _, _| Subobject::HitGroup { is_procedural: true, shaders }),
];

pub fn is_subobject(word: &str) -> bool {
    TYPES.iter().any(|row| row.0 == word)
}

impl Checker<'_> {
    /// `None` if `variables` are no subobjects.
    pub fn declare_subobjects(&mut self, variables: &Variables) -> Option<Checked> {
        let TypeBase::Path(path) = &variables.ty.base else { return None };
        let word = path.as_word().filter(|_| self.body.function.is_none())?;
        let row = TYPES.iter().find(|row| row.0 == self.text(word)).filter(|_| self.find(word).is_none())?;
        Some(variables.declarators.iter().try_for_each(|declarator| self.declare_subobject(*row, declarator)))
    }

    fn declare_subobject(
        &mut self,
        (ty, strings, numbers, make): (&str, usize, usize, Make),
        declarator: &Declarator,
    ) -> Checked {
        let (name, mut texts, mut words) = (declarator.name(), <[String; 3]>::default(), [0; 2]);
        let fields = match declarator.initializer.map(|node| &self.tree.nodes[node].kind) {
            Some(NodeKind::List(fields)) if fields.len() == strings + numbers => fields,
            _ => {
                return self.fail_at(
                    Code::Type,
                    name.span,
                    format!("`{ty}` needs an initialiser of {} values in braces", strings + numbers),
                );
            }
        };
        for (index, &field) in fields.iter().enumerate() {
            if strings > 0 {
                texts[index] = self.string(field)?;
            } else {
                words[index] = self.integer(field, "the field of a subobject")? as u32;
            }
        }
        let text = self.text(name.symbol).to_owned();
        if self.direct3d.interface.subobjects.iter().any(|other| other.0 == text) {
            return self.fail_at(Code::Type, name.span, format!("there is a subobject `{text}` already"));
        }
        self.direct3d.interface.subobjects.push((text, make(texts, words, name.span)));
        Ok(())
    }

    fn string(&mut self, node: NodeId) -> Checked<String> {
        let value = self.initializer(node, Type::String)?;
        match self.module[value.expression].kind {
            ExpressionKind::String(text) => Ok(self.text(text).to_owned()),
            _ => self.fail(Code::Type, "this must be a string"),
        }
    }
}
