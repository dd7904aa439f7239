//! The effects of x86's instructions.

use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, OpKind};

use super::machine::{Effect, Operand, Processor, Register, STACK, ZERO};

pub(super) const WIDE: Processor = Processor {
    decode: |bytes, start, give| decode(64, bytes, start, give),
    return_address: 8,
    scratch: 0b1111_1100_0111,
};
pub(super) const NARROW: Processor =
    Processor { decode: |bytes, start, give| decode(32, bytes, start, give), return_address: 4, scratch: 0b111 };

const FRAME: Register = 5;

/// Of a general register of 32 or 64 bits.
fn number(register: iced_x86::Register) -> Option<Register> {
    let index = (register as usize).checked_sub(iced_x86::Register::EAX as usize).filter(|&index| index < 32)? % 16;
    Some(if index == 4 { STACK } else { index })
}

fn register(instruction: &Instruction, position: u32) -> Option<Register> {
    (position < instruction.op_count() && instruction.op_kind(position) == OpKind::Register)
        .then(|| number(instruction.op_register(position)))?
}

/// The base and displacement of the memory operand.
fn place(instruction: &Instruction, bits: u32) -> Option<(Register, i64)> {
    if instruction.is_ip_rel_memory_operand() {
        return Some((ZERO, instruction.ip_rel_memory_address() as i64));
    }
    let offset = instruction.memory_displacement64() as i64;
    let base = number(instruction.memory_base()).filter(|_| instruction.memory_index() == iced_x86::Register::None)?;
    Some((base, if bits == 32 { (offset as i32).into() } else { offset }))
}

fn operand(instruction: &Instruction, position: u32, bits: u32) -> Operand {
    let known = match instruction.op_kind(position) {
        OpKind::Register => register(instruction, position).map(|register| Operand::Sum(register, 0)),
        OpKind::Memory => place(instruction, bits).map(|(base, offset)| Operand::Load(base, offset)),
        OpKind::NearBranch32 | OpKind::NearBranch64 => {
            Some(Operand::Sum(ZERO, instruction.near_branch_target() as i64))
        }
        _ => instruction
            .try_immediate(position)
            .ok()
            .map(|value| Operand::Sum(ZERO, if bits == 32 { (value as i32).into() } else { value as i64 })),
    };
    known.unwrap_or(Operand::Unknown)
}

fn decode(bits: u32, bytes: &[u8], start: u64, give: &mut dyn FnMut(u64, Effect)) {
    let word = i64::from(bits / 8);
    for instruction in Decoder::with_ip(bits, bytes, start, DecoderOptions::NONE) {
        let mut give = |effect| give(instruction.ip(), effect);
        let (target, source) = (register(&instruction, 0), operand(&instruction, 1, bits));
        match (instruction.mnemonic(), target, source) {
            (Mnemonic::Call, ..) => give(Effect::Call(operand(&instruction, 0, bits))),
            (Mnemonic::Jmp, ..) => give(Effect::Jump(operand(&instruction, 0, bits))),
            (Mnemonic::Ret | Mnemonic::Ud2, ..) => give(Effect::Return),
            _ if instruction.near_branch_target() != 0 => give(Effect::Branch(instruction.near_branch_target())),
            (Mnemonic::Push, ..) => give(Effect::Set(STACK, Operand::Sum(STACK, -word))),
            (Mnemonic::Pop, ..) => give(Effect::Set(STACK, Operand::Sum(STACK, word))),
            (Mnemonic::Leave, ..) => give(Effect::Set(STACK, Operand::Sum(FRAME, word))),
            (Mnemonic::Mov, Some(target), _) => give(Effect::Set(target, source)),
            (Mnemonic::Mov, None, Operand::Sum(value, _))
                if let Operand::Load(base, offset) = operand(&instruction, 0, bits) =>
            {
                give(Effect::Store(base, offset, value))
            }
            (Mnemonic::Lea, Some(target), Operand::Load(base, offset)) => {
                give(Effect::Set(target, Operand::Sum(base, offset)))
            }
            (Mnemonic::Add, Some(target), Operand::Sum(ZERO, amount)) => {
                give(Effect::Set(target, Operand::Sum(target, amount)))
            }
            (Mnemonic::Sub, Some(target), Operand::Sum(ZERO, amount)) => {
                give(Effect::Set(target, Operand::Sum(target, amount.wrapping_neg())))
            }
            (Mnemonic::Sub, Some(target), Operand::Sum(amount, _)) => {
                give(Effect::Set(target, Operand::Difference(target, amount)))
            }
            (Mnemonic::And, Some(target), Operand::Sum(ZERO, mask @ ..0)) => {
                give(Effect::Align(target, mask.unsigned_abs()))
            }
            (Mnemonic::Cmp, Some(STACK), Operand::Sum(end, 0)) | (Mnemonic::Cmp, Some(end), Operand::Sum(STACK, 0)) => {
                give(Effect::Probe(end))
            }
            (_, Some(target), _) if !matches!(instruction.mnemonic(), Mnemonic::Cmp | Mnemonic::Test) => {
                give(Effect::Set(target, Operand::Unknown))
            }
            // Every instruction has an effect, so that a branch to it is seen to arrive.
            _ => give(Effect::Set(ZERO, Operand::Unknown)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::machine::run;
    use super::*;

    #[test]
    fn a_probed_frame_is_measured_whole() {
        #[rustfmt::skip]
        let code = [
            0x55, 0x48, 0x89, 0xe5,                         // push rbp; mov rbp, rsp
            0x4c, 0x8d, 0x9c, 0x24, 0x00, 0x00, 0xff, 0xff, // lea r11, [rsp - 0x10000]
            0x48, 0x81, 0xec, 0x00, 0x10, 0x00, 0x00,       // sub rsp, 0x1000
            0x4c, 0x39, 0xdc, 0x75, 0xf4,                   // cmp rsp, r11; jne back
            0x48, 0x83, 0xec, 0x20,                         // sub rsp, 0x20
            0x48, 0x8b, 0x05, 0x00, 0x01, 0x00, 0x00,       // mov rax, [rip + 0x100]
            0xff, 0xd0, 0xc9, 0xc3,                         // call rax; leave; ret
        ];
        let facts = run(&WIDE, &code, 0x1000, &|entry| (entry == 0x1123).then_some(0x5000));
        assert_eq!((facts.frame_size, facts.is_dynamic, facts.calls[0].target), (0x10030, false, Some(0x5000)));
    }

    #[test]
    fn a_size_in_a_register_is_known_or_dynamic() {
        // mov eax, 0x8000; call probe; sub rsp, rax; sub rsp, rdi
        let code = [0xb8, 0x00, 0x80, 0x00, 0x00, 0xe8, 0x00, 0x01, 0x00, 0x00, 0x48, 0x29, 0xc4, 0x48, 0x29, 0xfc];
        let [fixed, dynamic] = [&code[..13], &code].map(|code| run(&WIDE, code, 0, &|_| None));
        assert_eq!((fixed.frame_size, fixed.is_dynamic, dynamic.is_dynamic), (0x8008, false, true));
    }
}
