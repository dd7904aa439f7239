//! printf, with the values that an instrumented module would record.

use chiaro_eval::{Scalar, unary};
use chiaro_spirv::Op;
use chiaro_spirv::printf::{Argument, Format};

use super::Decoder;
use crate::registers::Register;
use crate::report::Result;
use crate::shader::text;
use crate::{Event, Message};

enum Source {
    Text(String),
    Value(Register),
}

/// What is narrower than 32 bits is extended.
fn widen(scalar: Scalar, bits: u64) -> u64 {
    let widened = match scalar {
        _ if scalar.bits() >= 32 => None,
        _ if scalar.is_float() => unary(Op::FConvert, Scalar::F32, scalar, bits),
        _ => unary(if scalar.is_signed() { Op::SConvert } else { Op::UConvert }, Scalar::U32, scalar, bits),
    };
    widened.unwrap_or(bits)
}

impl Decoder<'_> {
    pub(super) fn printf(&mut self) -> Result {
        let module = self.module;
        self.ensure(module[self.id(2)?].op == Op::String)?;
        let (format, mut sources) = (Format::parse(&text(module.operands(self.id(2)?))), Vec::new());
        for position in 3..module.operands(self.current).len() {
            let id = self.id(position)?;
            let is_text = module[id].op == Op::String;
            sources.push(if is_text {
                Source::Text(text(module.operands(id)))
            } else {
                Source::Value(self.operand(position)?)
            });
        }
        let place = crate::Place::of(module, self.current);
        self.emit(move |machine| {
            for lane in machine.real_lanes() {
                let registers = &machine.subgroup.registers;
                let argument = |source: &Source| match *source {
                    Source::Text(ref text) => Argument::Text(text.clone()),
                    Source::Value(value) => Argument::Numbers {
                        is_wide: value.scalar.bits() == 64,
                        components: (0..value.count)
                            .map(|index| widen(value.scalar, registers.get(value, index, lane)))
                            .collect(),
                    },
                };
                let message = || Message {
                    text: format.render(&sources.iter().map(argument).collect::<Vec<_>>()),
                    place: place.clone(),
                    invocation: machine.subgroup.invocations[lane],
                };
                match &mut machine.trace {
                    Some(trace) => trace.events.push(Event::Printed(message())),
                    None => machine.outcome.print(message),
                }
            }
        })
    }
}
