//! printf as a record in a raw buffer. `docs/printf.md` has the layout.

use chiaro_base::Span;
use chiaro_direct3d::{Class, Kind, Operation, Resource};
use chiaro_ir::Operand;
use chiaro_spirv::Op;
use chiaro_spirv::printf::{ArgumentType, BUFFER_HEADER_WORDS, Class as Printed, RECORD_HEADER_WORDS};

use crate::code::{Test, Ty, UNUSED, Value, int};
use crate::facts::text;
use crate::generator::{Generator, Usage};
use crate::place::{Bound, Linear};

impl Generator<'_> {
    pub fn printf(&mut self, operands: &[Operand]) {
        let (ir, mut words, mut arguments) = (self.facts.ir, Vec::new(), Vec::new());
        let ids: Vec<_> = operands.iter().filter_map(|operand| operand.as_id()).collect();
        let Some((&format, values)) = ids.split_first() else { return };
        for &id in values {
            if ir[id].op == Op::String {
                let string = self.shared.formats.string(&text(ir.operands(id)));
                arguments.push((string, ArgumentType { class: Printed::String, bits: 32, components: 1 }));
                words.push(int(string));
                continue;
            }
            let (ty, values) = (self.facts.scalar(self.facts.type_of(id)), self.values(id));
            let class = match ty {
                Ty::Other => {
                    self.unsupported("printing this");
                    return;
                }
                Ty::Bool => Printed::Bool,
                _ if ty.is_float() => Printed::Float,
                _ if self.facts.is_signed(self.facts.type_of(id)) => Printed::Signed,
                _ => Printed::Unsigned,
            };
            arguments.push((0, ArgumentType { class, bits: ty.stored().bits(), components: values.len() as u32 }));
            for value in values {
                let wide = if ty.bits() < 32 {
                    self.adapt(value, if ty.is_float() { Ty::F32 } else { Ty::I32 }, class == Printed::Signed)
                } else {
                    value
                };
                words.extend(self.reinterpret(&[wide], Ty::I32));
            }
        }
        let start = ir.debug.locations[ir[self.source].location].range.map(|range| range.start);
        let line = start.map(|start| (ir.debug.files[start.file].name.as_str(), start.line));
        let (ordinal, format) = self.shared.formats.call(&text(ir.operands(format)), &arguments, line);
        let size = (RECORD_HEADER_WORDS + words.len()) as u32;
        words.splice(0..0, [size, self.options.printf.shader_id, ordinal, format].map(int));
        self.write_record(&words);
    }

    /// A record that does not fit is written past the end of the buffer, where Direct3D drops it.
    fn write_record(&mut self, words: &[Value]) {
        let (resource, size) = (self.printf_buffer(), int(words.len() as u32));
        let handle = self.handle(&Bound { resource, index: Linear::default(), is_non_uniform: false });
        let before = self.call(Operation::AtomicBinOp, Ty::I32, &[handle, int(0), int(4), UNUSED, UNUSED, size]);
        let (start, bytes) = (self.add(before, int(BUFFER_HEADER_WORDS as u32)), self.dimension(handle, UNUSED, 0));
        let (end, room) = (self.add(start, size), self.binary(crate::code::Binary::ShiftRight, bytes, int(2)));
        let (fits, address) = (self.test(Test::UnsignedAtMost, end, room), self.multiply(start, int(4)));
        let address = self.select(fits, address, bytes);
        for (offset, words) in (0..).step_by(16).zip(words.chunks(4)) {
            let address = self.add(address, int(offset));
            self.store_units(handle, [address, UNUSED], words);
        }
    }

    fn printf_buffer(&mut self) -> usize {
        *self.shared.printf_buffer.get_or_insert_with(|| {
            let (space, register) = (Some(self.options.printf.set), Some(self.options.printf.binding));
            let buffer = Resource::new("printf_buffer".into(), Span::NONE, Class::Writable, Kind::Raw);
            self.interface.resources.push(Resource {
                space,
                register,
                type_name: "struct.RWByteAddressBuffer".into(),
                ..buffer
            });
            self.shared.usages.push(Usage::default());
            self.interface.resources.len() - 1
        })
    }
}
