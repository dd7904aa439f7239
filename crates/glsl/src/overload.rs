//! Choosing among the overloads of a function (GLSL 4.60 §6.1.1).

use std::cmp::Ordering;

use chiaro_hir::{Passing, Scalar, TypeId};
use smallvec::SmallVec;

use crate::checker::Checker;
use crate::conversion::{RANKED_CONVERSIONS, SIZED_CONVERSIONS};
use crate::extension::Extension::{ARB_gpu_shader_fp64, NV_gpu_shader5};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Parameter {
    pub ty: TypeId,
    pub passing: Passing,
}

pub(crate) type Parameters = SmallVec<[Parameter; 6]>;

pub(crate) enum Choice {
    None,
    One(usize),
    /// Several fit and none is best. This is the one that converts least.
    Ambiguous(usize),
}

/// The conversion that one argument needs: `None`, or from and to.
type Conversion = Option<(Scalar, Scalar)>;

impl Checker<'_> {
    pub fn fits(&self, parameters: &[Parameter], arguments: &[TypeId]) -> bool {
        parameters.len() == arguments.len()
            && parameters.iter().zip(arguments).all(|(parameter, &argument)| match parameter.passing {
                Passing::In => self.converts(argument, parameter.ty),
                Passing::Out => self.converts(parameter.ty, argument),
                Passing::InOut | Passing::Reference => self.same_but_for_format(argument, parameter.ty),
            })
    }

    /// The index of the candidate that `arguments` call.
    pub fn choose_overload<'a>(
        &self,
        candidates: impl Iterator<Item = &'a [Parameter]>,
        arguments: &[TypeId],
    ) -> Choice {
        let mut fitting = SmallVec::<[(usize, &[Parameter]); 8]>::new();
        for (index, parameters) in candidates.enumerate().filter(|(_, parameters)| self.fits(parameters, arguments)) {
            if self.conversions(parameters, arguments).all(|conversion| conversion.is_none()) {
                return Choice::One(index);
            }
            fitting.push((index, parameters));
        }
        let sized = self.language.has(&SIZED_CONVERSIONS);
        let ranked = sized || self.language.has(&RANKED_CONVERSIONS) || self.language.is_enabled(ARB_gpu_shader_fp64);
        let by_kind = self.language.is_enabled(NV_gpu_shader5);
        let beats = |ours: &[Parameter], theirs: &[Parameter]| {
            let pairs = self.conversions(ours, arguments).zip(self.conversions(theirs, arguments));
            let orders: SmallVec<[Ordering; 8]> =
                pairs.map(|(ours, theirs)| compare(ours, theirs, sized, by_kind)).collect();
            ranked && orders.contains(&Ordering::Less) && !orders.contains(&Ordering::Greater)
        };
        let is_best = |&&(index, ours): &&(usize, &[Parameter])| {
            fitting.iter().all(|&(other, theirs)| other == index || beats(ours, theirs))
        };
        if let Some(&(index, _)) = fitting.iter().find(is_best) {
            return Choice::One(index);
        }
        let cheapest = fitting
            .iter()
            .min_by_key(|(_, parameters)| self.conversions(parameters, arguments).map(distance).sum::<u32>());
        cheapest.map_or(Choice::None, |&(index, _)| Choice::Ambiguous(index))
    }

    fn conversions(&self, parameters: &[Parameter], arguments: &[TypeId]) -> impl Iterator<Item = Conversion> {
        parameters.iter().zip(arguments).map(|(parameter, &argument)| {
            let (argument, wanted) =
                (self.module.types.component(argument)?, self.module.types.component(parameter.ty)?);
            (argument != wanted).then_some(if parameter.passing == Passing::Out {
                (wanted, argument)
            } else {
                (argument, wanted)
            })
        })
    }
}

/// `Less` if `ours` is the better conversion, `Equal` if neither is. GL_NV_gpu_shader5 also ranks them `by_kind`.
fn compare(ours: Conversion, theirs: Conversion, sized: bool, by_kind: bool) -> Ordering {
    let (Some(ours), Some(theirs)) = (ours, theirs) else { return ours.is_some().cmp(&theirs.is_some()) };
    let is_promotion = |(from, to): (Scalar, Scalar)| {
        from.is_float() && to.is_float()
            || if by_kind { from.kind() == to.kind() } else { sized && from.bits() < 32 && to == Scalar::I32 }
    };
    match is_promotion(theirs).cmp(&is_promotion(ours)) {
        Ordering::Equal if ours.1.kind() == theirs.1.kind() && (by_kind || ours.1.is_float()) => {
            ours.1.bits().cmp(&theirs.1.bits())
        }
        order => order,
    }
}

/// Prefers to stay an integer, then to stay narrow, then to keep the sign.
fn distance(conversion: Conversion) -> u32 {
    conversion.map_or(0, |(from, to)| {
        1 + u32::from(from.kind() != to.kind())
            + to.bits().abs_diff(from.bits())
            + 100 * u32::from(from.is_float() != to.is_float())
    })
}
