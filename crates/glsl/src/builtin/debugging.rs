//! Printing, clocks, and hints to the optimiser.

use chiaro_hir::{Type, TypeId};
use chiaro_spirv::{Op, Scope};

use super::operation::Operation::{Clock, Core};
use super::operation::{AmdSet, amd};
use super::recipe::{Call, Checked};
use super::row::*;
use super::{Family, Overload};
use crate::availability::{Availability, extension};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;

pub(super) const PRINTF: Availability = extension(&[EXT_debug_printf]);

table! {
    "clockARB" => row(&[], UINT64, Clock(Scope::Subgroup)).from(ARB_shader_clock);
    "clock2x32ARB" => row(&[], UVEC2, Clock(Scope::Subgroup)).from(ARB_shader_clock);
    "clockRealtimeEXT" => row(&[], UINT64, Clock(Scope::Device)).from(EXT_shader_realtime_clock);
    "clockRealtime2x32EXT" => row(&[], UVEC2, Clock(Scope::Device)).from(EXT_shader_realtime_clock);
    "timeAMD" => row(&[], UINT64, amd(AmdSet::Gcn, 3)).from(AMD_gcn_shader);
    "assumeEXT" => row(&[BOOL], VOID, Core(Op::AssumeTrueKHR)).from(EXT_expect_assume);
    "expectEXT" => row(&[T, T], T, Core(Op::ExpectKHR)).over(INTEGERS.and(BOOLS)).from(EXT_expect_assume);
}

impl Checker<'_> {
    pub(super) fn printf_overload(&self, arguments: &[TypeId]) -> Option<Overload> {
        let has_format = self.module.types.get(*arguments.first()?) == Type::String;
        has_format
            .then(|| Overload::new(Family::Printf, TypeId::VOID, &self.language).taking(arguments.iter().copied()))
    }
}

impl Call<'_, '_> {
    pub fn printf(&mut self) -> Checked {
        for index in 1..self.arguments.len() {
            let prints = matches!(self.kind_of(index), Type::Numeric(_) | Type::Reference(_) | Type::String);
            self.ensure(prints, index, "cannot print a value of this type")?;
        }
        let values: Vec<_> = self.arguments.iter().map(|argument| argument.value).collect();
        for (span, message) in self.checker.module.printf_mismatches(&self.checker.session.symbols, &values) {
            self.checker.warning(Code::PrintfFormat, span, message);
        }
        self.extended(chiaro_spirv::printf::SET, 1, &self.all_arguments());
        Ok(())
    }
}
