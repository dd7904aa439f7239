//! Choosing among the functions that share a name.

use chiaro_base::Span;
use chiaro_hir::Passing;

use crate::checker::Checker;
use crate::conversion::Cost;
use crate::function::FunctionId;
use crate::place::{Access, Value};
use crate::template::Argument;
use crate::{Checked, Code};

/// One call, before it is known what it calls.
#[derive(Clone, Copy)]
pub struct Request<'r> {
    pub name: &'r str,
    pub object: Option<Value>,
    pub template_arguments: Option<&'r [Argument]>,
    pub arguments: &'r [Value],
}

/// The less, the better: a plain function beats a template, and a more special template a more general one.
type Rank = (Cost, Option<(usize, usize)>, bool);

impl Checker<'_> {
    /// `Ok(None)` if no candidate takes the arguments.
    pub fn best_overload(
        &mut self,
        candidates: &[FunctionId],
        request: Request<'_>,
    ) -> Checked<Option<(FunctionId, Cost)>> {
        let (mut best, mut rival): (Option<(Rank, FunctionId)>, _) = (None, None);
        for &candidate in candidates {
            let Some(ranked) = self.rank(candidate, request)? else { continue };
            match best {
                Some((rank, _)) if rank < ranked.0 => {}
                Some((rank, _)) if rank == ranked.0 => rival = Some(ranked.1),
                _ => (best, rival) = (Some(ranked), None),
            }
        }
        if let Some(rival) = rival {
            let message =
                format!("the call of `{}` with {} is ambiguous", request.name, self.spell_arguments(request.arguments));
            return Err(self.report(
                Code::Call,
                self.span,
                message,
                (self.declared_at(rival), "one of the candidates"),
            ));
        }
        Ok(best.map(|(rank, function)| (function, rank.0)))
    }

    fn rank(&mut self, candidate: FunctionId, request: Request<'_>) -> Checked<Option<(Rank, FunctionId)>> {
        let (function, generality) = match self.functions[candidate].signature {
            Some(_) if request.template_arguments.is_some() => return Ok(None),
            Some(_) => (candidate, None),
            None => {
                let types: Vec<_> = request.arguments.iter().map(|&argument| self.deduced_type(argument)).collect();
                let Some(instance) =
                    self.deduce_function(candidate, request.template_arguments.unwrap_or_default(), &types)?
                else {
                    return Ok(None);
                };
                (instance, Some(self.generality(candidate, instance)))
            }
        };
        let signature = self.signature_of(function);
        if signature
            .parameters
            .get(request.arguments.len()..)
            .is_none_or(|rest| rest.iter().any(|parameter| parameter.default.is_none()))
        {
            return Ok(None);
        }
        let costs = signature.parameters.iter().zip(request.arguments).map(|(parameter, argument)| {
            let (inward, outward) = (self.cost(argument.ty, parameter.ty), || self.cost(parameter.ty, argument.ty));
            match parameter.passing {
                Passing::In => inward,
                Passing::Out => outward(),
                Passing::InOut => inward.zip(outward()).map(|(inward, outward)| inward.max(outward)),
                Passing::Reference => inward.filter(|&cost| cost == 0),
            }
        });
        let is_const_object =
            request.object.is_some_and(|object| matches!(object.access, Access::Const | Access::Uniform));
        let differs_in_const = self.functions[function].syntax.is_const != is_const_object;
        let total = costs.into_iter().try_fold(0, |sum: Cost, cost| Some(sum.saturating_add(cost?)));
        Ok(total.map(|cost| ((cost, generality, differs_in_const), function)))
    }

    fn declared_at(&self, function: FunctionId) -> Span {
        self.functions[function].syntax.declarator.name().span
    }

    pub fn spell_arguments(&self, arguments: &[Value]) -> String {
        format!("`({})`", arguments.iter().map(|argument| self.spell(argument.ty)).collect::<Vec<_>>().join(", "))
    }

    pub fn no_overload<T>(&mut self, candidates: &[FunctionId], request: Request<'_>) -> Checked<T> {
        let message = format!("no `{}` takes {}", request.name, self.spell_arguments(request.arguments));
        let candidate = candidates.first().map_or(Span::NONE, |&first| self.declared_at(first));
        Err(self.report(Code::Call, self.span, message, (candidate, "a candidate")))
    }
}
