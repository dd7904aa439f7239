//! Which functions are inlined, which stay, and which go because nothing calls them.

use chiaro_base::{IdMap, limits};
use chiaro_ir::{Editor, Flow, Function, Id, Limit, Marks};
use chiaro_spirv::{FunctionControl, Op};

use crate::build::{self, operand};
use crate::facts::Facts;
use crate::{Goal, legalize, returns};

/// Where inlining everything would pass the limit, only functions up to these sizes are copied to several callers.
const FALLBACK_SIZES: [usize; 2] = [256, 0];

/// A variable counts for so many instructions that the limit on those keeps SPIR-V's limit on variables too.
const VARIABLE_WEIGHT: usize = limits::INSTRUCTIONS / Limit::LOCALS.most;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Fate {
    #[default]
    Unused,
    Inlined,
    Kept,
}

struct Call {
    callee: usize,
    is_continuing: bool,
    /// Anything but a call, or a call in the header of a loop, which cannot be split.
    needs_function: bool,
}

#[derive(Default)]
struct Summary {
    calls: Vec<Call>,
    callers: usize,
    size: usize,
    depth: usize,
    /// Whether control runs straight through, with nothing but `if`. No other code fits in a continue construct.
    is_plain: bool,
}

/// The fate of each function. Those to be inlined are left with one return, at their end.
pub(super) fn decide(
    ir: &mut Editor,
    facts: &Facts,
    functions: &mut [Function],
    positions: &IdMap<Id, usize>,
) -> Vec<Fate> {
    let mut fates = vec![Fate::Unused; functions.len()];
    let exported = functions.iter().map(|function| function.id).filter(|&id| ir.marks(id).contains(Marks::PINNED));
    let roots: Vec<_> = ir
        .entry_points
        .iter()
        .map(|entry_point| entry_point.function)
        .chain(exported)
        .map(|id| positions[id])
        .collect();
    roots.iter().for_each(|&root| fates[root] = Fate::Kept);

    let (mut flow, mut merger) = (Flow::default(), returns::Merger::default());
    let (mut summaries, mut plans) = (functions.iter().map(|_| None).collect::<Vec<_>>(), Vec::new());
    let (mut order, mut is_open) = (Vec::new(), vec![false; functions.len()]);
    let mut waiting: Vec<_> = roots.into_iter().map(|root| (root, false)).collect();
    while let Some((index, is_finished)) = waiting.pop() {
        if is_finished {
            is_open[index] = false;
            order.push(index);
        } else if is_open[index] {
            // Recursion, which no shader may have.
            fates[index] = Fate::Kept;
        } else if summaries[index].is_none() {
            let function = &mut functions[index];
            flow.analyze(ir, function);
            let mut summary = summarize(ir, &flow, function, positions);
            if fates[index] == Fate::Unused {
                fates[index] = if asks_to_stay(ir, facts, function) { Fate::Kept } else { Fate::Inlined };
            }
            if fates[index] == Fate::Inlined && returns::returns_early(ir, &flow, function) {
                match merger.plan(ir, &flow, function).filter(|_| summary.depth < Limit::NESTING.most) {
                    Some(plan) => {
                        summary.size += plan.growth(ir, function) + returns::MOST_NEW_VARIABLES * VARIABLE_WEIGHT;
                        plans.push((index, plan));
                    }
                    None => fates[index] = Fate::Kept,
                }
                summary.is_plain = false;
            }
            is_open[index] = true;
            waiting.push((index, true));
            waiting.extend(summary.calls.iter().map(|call| (call.callee, false)));
            summaries[index] = Some(summary);
        }
    }
    let mut summaries: Vec<Summary> = summaries.into_iter().map(Option::unwrap_or_default).collect();
    keep_what_does_not_fit(&mut summaries, &order, &mut fates);
    let fates = keep_within_limit(&summaries, &order, fates);
    for (index, plan) in plans.into_iter().filter(|&(index, _)| fates[index] == Fate::Inlined) {
        flow.analyze(ir, &functions[index]);
        returns::merge_returns(ir, &flow, &mut functions[index], &plan);
    }
    fates
}

fn asks_to_stay(ir: &Editor, facts: &Facts, function: &Function) -> bool {
    let control = FunctionControl(ir.literal_at(function.id, 0).unwrap_or(0));
    let is_dubious = |ty: Id| facts.holds_handle(ir, ty);
    // Which resource a function works on can only be seen where it is called.
    let must_go =
        || ir.uses(operand(ir, function.id, 1)).any(is_dubious) || legalize::uses_private_resource(ir, facts, function);
    control.intersects(FunctionControl::DontInline) && !(facts.goal == Goal::Legality && must_go())
}

fn weight(ir: &Editor, function: &Function) -> usize {
    build::size(ir, &function.blocks) + function.blocks[0].variables(ir).len() * VARIABLE_WEIGHT
}

fn summarize(ir: &Editor, flow: &Flow, function: &Function, positions: &IdMap<Id, usize>) -> Summary {
    let mut summary = Summary { size: weight(ir, function), is_plain: true, ..Summary::default() };
    for (index, block) in function.blocks.iter().enumerate() {
        let (node, ending) = (&flow[index], ir[block.terminator()].op);
        let is_loop = node.continue_target.is_some();
        // One more for the switch that early returns may need.
        summary.depth = summary.depth.max(node.depth + 1);
        summary.is_plain &=
            !is_loop && matches!(ending, Op::Branch | Op::BranchConditional | Op::Return | Op::ReturnValue);
        for &id in &block.instructions {
            let needs_function = is_loop || ir[id].op != Op::FunctionCall;
            let call = |callee| Call { callee: positions[callee], is_continuing: node.is_continuing, needs_function };
            summary.calls.extend(ir.uses(id).filter(|&used| ir[used].op == Op::Function).map(call));
        }
    }
    summary
}

/// `order` has callees before their callers.
fn keep_what_does_not_fit(summaries: &mut [Summary], order: &[usize], fates: &mut [Fate]) {
    for &caller in order {
        let (calls, own_depth) = (std::mem::take(&mut summaries[caller].calls), summaries[caller].depth);
        for &Call { callee, is_continuing, needs_function } in &calls {
            summaries[callee].callers += 1;
            let (is_plain, depth) = (summaries[callee].is_plain, own_depth + summaries[callee].depth);
            if needs_function || is_continuing && !is_plain || depth > Limit::NESTING.most {
                fates[callee] = Fate::Kept;
            } else if fates[callee] == Fate::Inlined {
                summaries[caller].is_plain &= is_plain;
                // A callee without constructs adds none.
                summaries[caller].depth = summaries[caller].depth.max(depth - usize::from(is_plain));
            }
        }
        summaries[caller].calls = calls;
    }
}

fn keep_within_limit(summaries: &[Summary], order: &[usize], mut fates: Vec<Fate>) -> Vec<Fate> {
    for largest in [usize::MAX].into_iter().chain(FALLBACK_SIZES) {
        let (mut sizes, mut total) = (vec![0; fates.len()], 0usize);
        for &index in order {
            let inlined = summaries[index].calls.iter().filter(|call| fates[call.callee] == Fate::Inlined);
            sizes[index] = inlined.map(|call| sizes[call.callee]).fold(summaries[index].size, usize::saturating_add);
            if sizes[index] > largest && summaries[index].callers > 1 {
                fates[index] = Fate::Kept;
            }
            if fates[index] == Fate::Kept {
                total = total.saturating_add(sizes[index]);
            }
        }
        if total <= limits::INSTRUCTIONS {
            break;
        }
    }
    fates
}
