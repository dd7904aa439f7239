//! Qualcomm's filters, block matching and gathers (GL_QCOM_image_processing, and its sequels 2 and 3).

use chiaro_hir::{Annotation, Constructor, ExpressionId, ExpressionKind, Operand, Scalar, Storage, TypeId};
use chiaro_spirv::{Capability, Decoration, Dim, GatherModes, ImageOperands, Op};

use super::operation::Operation::{Core, ImageProcessing};
use super::recipe::{Call, Checked, Operands, argument};
use super::row::*;
use crate::extension::Extension::*;

#[derive(Clone, Copy, Debug)]
pub(super) enum Special {
    Weighted,
    Match(Op),
    /// The sampler is marked too.
    MatchWindow(Op),
    Gather {
        mode: GatherModes,
        offset: bool,
    },
}

const FLAT: Term = sampler(Dim::Dim2D, false);
const LAYERED: Term = sampler(Dim::Dim2D, true);
const BLOCKS: &[Term] = &[FLAT, UVEC2, FLAT, UVEC2, UVEC2];

const fn weighted(weights: Dim) -> Row {
    row(&[FLAT, VEC2, sampler(weights, true)], VEC4, ImageProcessing(Special::Weighted)).from(QCOM_image_processing)
}

const fn block_match(op: Op) -> Row {
    row(BLOCKS, VEC4, ImageProcessing(Special::Match(op))).from(QCOM_image_processing)
}

const fn window_match(op: Op) -> Row {
    row(BLOCKS, VEC4, ImageProcessing(Special::MatchWindow(op))).from(QCOM_image_processing2)
}

const fn gather(mode: GatherModes, offset: bool) -> [Row; 4] {
    let rest: &[Term] = if offset { &[vector(Scalar::I32, 2)] } else { &[] };
    let any = row(&[], TEXEL, ImageProcessing(Special::Gather { mode, offset }))
        .over(SINGLE.and(WORDS))
        .from(QCOM_image_processing3)
        .precision_of_first(1);
    let (flat, layered) = (any.then(&[FLAT, VEC2]).then(rest), any.then(&[LAYERED, VEC3]).then(rest));
    [flat, layered, flat.then(&[constant(INT)]), layered.then(&[constant(INT)])]
}

pub(super) fn rows(name: &str) -> Option<&'static [Row]> {
    Some(match name.strip_suffix("QCOM")?.strip_prefix("texture")? {
        "Weighted" => const { &[weighted(Dim::Dim2D), weighted(Dim::Dim1D)] },
        "BoxFilter" => {
            const { &[row(&[FLAT, VEC2, VEC2], VEC4, Core(Op::ImageBoxFilterQCOM)).from(QCOM_image_processing)] }
        }
        "BlockMatchSAD" => const { &[block_match(Op::ImageBlockMatchSADQCOM)] },
        "BlockMatchSSD" => const { &[block_match(Op::ImageBlockMatchSSDQCOM)] },
        "BlockMatchWindowSAD" => const { &[window_match(Op::ImageBlockMatchWindowSADQCOM)] },
        "BlockMatchWindowSSD" => const { &[window_match(Op::ImageBlockMatchWindowSSDQCOM)] },
        "BlockMatchGatherSAD" => {
            const { &[block_match(Op::ImageBlockMatchGatherSADQCOM).from(QCOM_image_processing2)] }
        }
        "BlockMatchGatherSSD" => {
            const { &[block_match(Op::ImageBlockMatchGatherSSDQCOM).from(QCOM_image_processing2)] }
        }
        "Gather4x1" => &const { gather(GatherModes::Gather4x1QCOM, false) },
        "GatherD" => &const { gather(GatherModes::GatherDQCOM, false) },
        "GatherH2" => &const { gather(GatherModes::GatherH2QCOM, false) },
        "GatherV2" => &const { gather(GatherModes::GatherV2QCOM, false) },
        "Gather4x1Offset" => &const { gather(GatherModes::Gather4x1QCOM, true) },
        "GatherDOffset" => &const { gather(GatherModes::GatherDQCOM, true) },
        "GatherH2Offset" => &const { gather(GatherModes::GatherH2QCOM, true) },
        "GatherV2Offset" => &const { gather(GatherModes::GatherV2QCOM, true) },
        _ => return None,
    })
}

impl Call<'_, '_> {
    pub fn image_processing(&mut self, special: Special) -> Checked {
        const TEXTURE: Decoration = Decoration::BlockMatchTextureQCOM;
        let (op, marked, of_sampler): (_, &[_], _) = match special {
            Special::Gather { mode, offset } => return self.gather_pattern(mode, offset),
            Special::Weighted => (Op::ImageSampleWeightedQCOM, &[(2, Decoration::WeightTextureQCOM)], None),
            Special::Match(op) => (op, &[(0, TEXTURE), (2, TEXTURE)], None),
            Special::MatchWindow(op) => (op, &[(0, TEXTURE), (2, TEXTURE)], Some(Decoration::BlockMatchSamplerQCOM)),
        };
        for &(index, of_texture) in marked {
            let module = &*self.checker.module;
            let (texture, sampler) = match module[self.value(index)].kind {
                ExpressionKind::Construct { constructor: Constructor::Combine, arguments } => {
                    (module.expression_lists[arguments][0], module.expression_lists[arguments][1])
                }
                _ => (self.value(index), self.value(index)),
            };
            let is_marked = self.mark(texture, of_texture) && of_sampler.is_none_or(|it| self.mark(sampler, it));
            self.ensure(is_marked, index, "needs a uniform here, since the pipeline must know of this use")?;
        }
        self.give(op, &self.all_arguments());
        Ok(())
    }

    /// Decorates the uniform that `resource` is, or is part of. False if there is none.
    fn mark(&mut self, resource: ExpressionId, decoration: Decoration) -> bool {
        let place = self.checker.place(resource).filter(|place| matches!(place.storage, Storage::Global(_)));
        let Some(variable) = place.and_then(|place| place.variable) else { return false };
        let module = &mut *self.checker.module;
        let list = &mut module.variables[variable].qualifiers.annotations;
        if module.annotations[*list].iter().all(|annotation| annotation.decoration != decoration) {
            let earlier = module.annotations[*list].to_vec();
            *list =
                module.annotations.push(earlier.into_iter().chain([Annotation { decoration, operands: Vec::new() }]));
        }
        true
    }

    fn gather_pattern(&mut self, mode: GatherModes, has_offset: bool) -> Checked {
        let index = 2 + usize::from(has_offset);
        let component =
            if index < self.arguments.len() { self.gathered_component(index)? } else { self.zero(TypeId::INT) };
        let mut operands = Operands::from_slice(&[argument(0), argument(1), component, self.uint(mode)]);
        if has_offset {
            let bit = if self.constant_of(2).is_some() { ImageOperands::ConstOffset } else { ImageOperands::Offset };
            operands.extend([Operand::Literal(bit.0), argument(2)]);
        }
        self.need_capability(match mode {
            GatherModes::Gather4x1QCOM => Capability::ImageGatherLinearQCOM,
            _ => Capability::ImageGatherExtendedModesQCOM,
        });
        self.give(Op::ImageGatherQCOM, &operands);
        Ok(())
    }
}
