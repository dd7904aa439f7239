//! What DXC says after an instruction: its line, its variable, its operation, and the resource of a handle.

use super::print::{Printer, when};
use crate::operations::{ANNOTATE_HANDLE, OPERATIONS};
use crate::resource::{COMPONENTS, KINDS, kind};
use crate::{Instruction, Value};

impl Printer<'_> {
    pub fn comment(&self, instruction: &Instruction) -> String {
        let callee = self.module.callee(instruction).unwrap_or_default();
        let mut comment = self.debug_comment(instruction, callee).unwrap_or_default();
        let opcode = instruction
            .operands
            .get(1)
            .filter(|_| callee.starts_with(b"dx.op."))
            .and_then(|&it| self.module.integer(it));
        if let Some((opcode, (name, parameters))) =
            opcode.and_then(|opcode| Some((opcode as usize, OPERATIONS.get(opcode as usize)?)))
        {
            comment += &format!("  ; {name}({parameters})");
            if let (ANNOTATE_HANDLE, Some(&properties)) = (opcode, instruction.operands.get(3)) {
                let words = self.module.word_in(properties, 0).zip(self.module.word_in(properties, 1));
                comment += "  resource: ";
                comment += &words.and_then(resource).unwrap_or_else(|| "<invalid resource properties>".into());
            }
        }
        comment
    }

    fn debug_comment(&self, instruction: &Instruction, callee: &[u8]) -> Option<String> {
        let location = self.module.view(instruction.location);
        let (b"llvm.dbg.value" | b"llvm.dbg.declare", &[.., Value::Metadata(variable), Value::Metadata(expression)]) =
            (callee, &instruction.operands[..])
        else {
            return location
                .id
                .map(|_| format!(" ; line:{} col:{}", location.number("line"), location.number("column")));
        };
        let variable = self.module.view(Some(variable));
        // A name must not end the comment.
        let [name, function] =
            [variable, variable.follow("scope").subprogram()].map(|it| it.follow("name").text().replace('\n', " "));
        Some(format!(" ; var:\"{name}\" {} func:\"{function}\"", self.node(self.module.view(Some(expression)).node()?)))
    }
}

/// The two words of `dx.types.ResourceProperties`.
fn resource((traits, detail): (u32, u32)) -> Option<String> {
    let (code, has) = (traits & 0xff, |bit: u32| traits >> bit & 1 != 0);
    let name = KINDS.get(code as usize).filter(|_| code != 0)?.0;
    let access = if has(13) { "ROV" } else { when(has(12), "RW") };
    let prefix = [when(has(14), "globallycoherent "), when(has(16), "reordercoherent "), access].concat();
    Some(match code {
        kind::SAMPLER => if has(15) { "SamplerComparisonState" } else { "SamplerState" }.into(),
        kind::STRUCTURED => format!("{prefix}{name}<stride={detail}{}>", when(has(15), ", counter")),
        kind::FEEDBACK.. => format!("{name}<{}>", ["MinMip", "MipRegionUsed"].get(detail as usize)?),
        kind::RAW.. => prefix + name,
        _ => {
            let component = COMPONENTS
                .get(detail as usize & 0xff)
                .filter(|_| detail & 0xff != 0)
                .map_or("<invalid CompType>", |it| it.0);
            let count = detail >> 8 & 0xff;
            format!("{prefix}{name}<{}{component}>", when(count > 1, &format!("{count}x")))
        }
    })
}
