//! Internal to chiaro: legalising and optimising the IR.
//!
//! Every pass takes a module that verifies and leaves one that does the same. Control flow stays structured, and an
//! instruction that no pass knows is kept as having effects. Two rules guard debug information:
//!
//! 1. No decision looks at a record, a location or the number of an id, so the code is the same with and without.
//! 2. A record says what is true or says [`Unavailable`](chiaro_ir::debug::State::Unavailable).
//!
//! Tables are dense and indexed by id. Each is made once for a pass over the whole module, never once for a function.

mod build;
mod choice;
mod constant;
mod copy;
mod dead_code;
mod effects;
mod expand;
mod facts;
mod finish;
mod flatten;
mod fold;
mod forward;
mod inline;
mod interpolant;
mod legalize;
mod promote;
mod records;
mod returns;
mod rotate;
mod simplify;
mod split;
mod tidy;
mod unroll;

use chiaro_ir::{Editor, Function, Module};

use crate::facts::Facts;
pub use crate::legalize::{Illegal, legalize, legalize_lowered};

/// Loops that are nested more deeply than this in unrolled ones stay loops.
const UNROLLING_ROUNDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Only what Vulkan demands. Operations on resources, and the resources, stay even if nothing uses their results.
    Legality,
    Speed,
    /// Leaves it to the driver to unroll all but the shortest loops.
    Size,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// Replaces calls by the code of their callees, and removes the functions that nothing calls.
    Inline,
    /// Gives the members and elements of local variables a variable each.
    Split,
    /// Turns local variables into values and phis.
    Promote,
    /// Folds constants, identities and branches, and reuses earlier results and loads.
    Simplify,
    /// Unrolls one level of the loops that ask for it.
    Unroll,
    /// Turns short selections into `OpSelect`.
    Flatten,
    /// Removes the instructions, variables and constructs on which no effect depends.
    DeadCode,
}

pub fn optimize(module: &mut Module, goal: Goal) {
    let mut optimizer = Optimizer::new(module, goal);
    optimizer.run(Pass::Inline);
    optimizer.remove_variables();
    optimizer.run(Pass::Simplify);
    optimizer.unroll();
    // Indices that have become constants free more variables, whose values decide more loops.
    if optimizer.remove_variables() {
        optimizer.run(Pass::Simplify);
        if optimizer.unroll() && optimizer.remove_variables() {
            optimizer.run(Pass::Simplify);
        }
    }
    for pass in [Pass::DeadCode, Pass::Flatten, Pass::Simplify, Pass::DeadCode] {
        optimizer.run(pass);
    }
    optimizer.finish();
}

/// Runs `passes` and no others, but for putting blocks in order before and dropping unused globals after.
pub fn run(module: &mut Module, goal: Goal, passes: &[Pass]) {
    let mut optimizer = Optimizer::new(module, goal);
    for &pass in passes {
        optimizer.run(pass);
    }
    optimizer.finish();
}

/// Puts blocks in the order that [`chiaro_ir::Flow`] needs, and drops those that cannot be reached. Records may be left
/// naming values that have gone, so the module is only for a back end that writes none.
pub fn order_blocks(module: &mut Module) {
    let mut functions = std::mem::take(&mut module.functions);
    tidy::run(&mut Editor::new(module), &mut functions);
    module.functions = functions;
}

/// Between passes, operands are up to date and blocks are [tidy](tidy::run).
struct Optimizer<'a> {
    ir: Editor<'a>,
    /// Out of the module, so that both can be changed at once.
    functions: Vec<Function>,
    facts: Facts,
}

impl<'a> Optimizer<'a> {
    fn new(module: &'a mut Module, goal: Goal) -> Self {
        let mut functions = std::mem::take(&mut module.functions);
        let mut ir = Editor::new(module);
        tidy::run(&mut ir, &mut functions);
        let facts = Facts::new(&ir, &functions, goal);
        Self { ir, functions, facts }
    }

    /// Returns whether a pass on variables has changed any, or another pass has changed the control flow.
    fn run(&mut self, pass: Pass) -> bool {
        let Self { ir, functions, facts } = self;
        let has_changed = match pass {
            Pass::Split => return split::run(ir, facts, functions),
            Pass::Promote => return promote::run(ir, facts, functions),
            Pass::Inline => inline::run(ir, facts, functions),
            Pass::Simplify => simplify::run(ir, facts, functions),
            Pass::Unroll => unroll::run(ir, facts, functions),
            Pass::Flatten => flatten::run(ir, facts, functions),
            Pass::DeadCode => dead_code::run(ir, facts, functions),
        };
        if has_changed {
            tidy::run(ir, functions);
        }
        if pass == Pass::Inline {
            facts.find_owners(ir, functions);
        }
        has_changed
    }

    fn remove_variables(&mut self) -> bool {
        self.run(Pass::Split) | self.run(Pass::Promote)
    }

    fn unroll(&mut self) -> bool {
        let mut rounds = 0;
        while rounds < UNROLLING_ROUNDS && self.run(Pass::Unroll) {
            self.run(Pass::Simplify);
            rounds += 1;
        }
        rounds > 0
    }

    fn finish(self) {
        finish::run(self.ir, self.facts, self.functions);
    }
}
