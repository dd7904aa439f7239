//! Rasterizer-ordered views: the entry point runs inside the critical section of `SPV_EXT_fragment_shader_interlock`.

use chiaro_hir::{Flags, Mode, StatementId};
use chiaro_spirv::{BuiltIn, ExecutionMode, Op};

use super::mode::mode;
use crate::checker::Checker;
use crate::types::Type;

impl Checker<'_> {
    /// Each end of the section must be reached exactly once, which only the outermost function can promise.
    pub(super) fn interlocked_body(&mut self, body: StatementId, modes: &mut Vec<Mode>) -> StatementId {
        let reads = |wanted| self.stages.inputs.iter().any(|&(built_in, _)| built_in == wanted);
        let is_sampled =
            |varying: &super::port::Varying| self.module[varying.variable].qualifiers.flags.contains(Flags::SAMPLE);
        let order = if reads(BuiltIn::SampleId) || self.stages.interface.varyings.iter().any(is_sampled) {
            ExecutionMode::SampleInterlockOrderedEXT
        } else if reads(BuiltIn::ShadingRateKHR) {
            ExecutionMode::ShadingRateInterlockOrderedEXT
        } else {
            ExecutionMode::PixelInterlockOrderedEXT
        };
        modes.push(mode(order, &[]));
        let [begin, end] = [Op::BeginInvocationInterlockEXT, Op::EndInvocationInterlockEXT].map(|op| {
            let instruction = self.core(op, Type::Void, &[]);
            self.evaluation(instruction.expression)
        });
        self.new_block([begin, body, end], self.span)
    }
}
