//! The effects of AArch64's instructions (Arm Architecture Reference Manual, C4.1).

use super::machine::{Effect, Operand, Processor, Register, STACK, ZERO};

pub(super) const PROCESSOR: Processor = Processor { decode, return_address: 0, scratch: 0x4007_ffff };

/// In most instructions, the number of the stack pointer stands for zero.
fn or_zero(register: Register) -> Register {
    if register == STACK { ZERO } else { register }
}

fn decode(bytes: &[u8], start: u64, give: &mut dyn FnMut(u64, Effect)) {
    for (index, &word) in bytes.as_chunks().0.iter().enumerate() {
        let address = start.wrapping_add(4 * index as u64);
        give(address, effect(u32::from_le_bytes(word), address));
    }
}

fn effect(word: u32, address: u64) -> Effect {
    let bits = |low: u32, count: u32| i64::from(word >> low & ((1 << count) - 1));
    let signed = |low: u32, count: u32| bits(low, count) << (64 - count) >> (64 - count);
    let is = |mask: u32, pattern: u32| word & mask == pattern;
    let [target, base, other] = [0, 5, 16].map(|low| bits(low, 5) as Register);
    let (near, amount) = (|words: i64| address.wrapping_add_signed(4 * words), bits(10, 12) << (12 * bits(22, 1)));
    match () {
        () if is(0xfc00_0000, 0x9400_0000) => Effect::Call(Operand::Sum(ZERO, near(signed(0, 26)) as i64)),
        () if is(0xfc00_0000, 0x1400_0000) => Effect::Jump(Operand::Sum(ZERO, near(signed(0, 26)) as i64)),
        () if is(0xff00_0010, 0x5400_0000) || is(0x7e00_0000, 0x3400_0000) => Effect::Branch(near(signed(5, 19))),
        () if is(0x7e00_0000, 0x3600_0000) => Effect::Branch(near(signed(5, 14))),
        () if is(0xffff_fc1f, 0xd63f_0000) => Effect::Call(Operand::Sum(or_zero(base), 0)),
        () if is(0xffff_fc1f, 0xd61f_0000) => Effect::Jump(Operand::Sum(or_zero(base), 0)),
        () if is(0xffff_f000, 0xd65f_0000) => Effect::Return,
        // ADD and SUB of an immediate, SUB of a register, and CMP with the stack pointer.
        () if is(0xff80_0000, 0x9100_0000) => Effect::Set(target, Operand::Sum(base, amount)),
        () if is(0xff80_0000, 0xd100_0000) => Effect::Set(target, Operand::Sum(base, -amount)),
        () if is(0xffe0_fc00, 0xcb20_6000) => Effect::Set(target, Operand::Difference(base, or_zero(other))),
        () if is(0xdfe0_fc00, 0xcb00_0000) => {
            Effect::Set(or_zero(target), Operand::Difference(or_zero(base), or_zero(other)))
        }
        () if is(0xffe0_ffff, 0xeb20_63ff) => Effect::Probe(or_zero(other)),
        // AND that aligns the stack pointer, MOVZ and ADRP.
        () if is(0xffc0_001f, 0x9240_001f) => {
            Effect::Set(STACK, Operand::Sum(base, -(1 << (63 - bits(10, 6)).min(30))))
        }
        () if is(0x7f80_0000, 0x5280_0000) => {
            Effect::Set(or_zero(target), Operand::Sum(ZERO, bits(5, 16) << (16 * bits(21, 2))))
        }
        () if is(0x9f00_0000, 0x9000_0000) => {
            let page = (address & !0xfff).wrapping_add_signed((signed(5, 19) << 2 | bits(29, 2)) << 12);
            Effect::Set(or_zero(target), Operand::Sum(ZERO, page as i64))
        }
        // LDR and STR of 64 bits; then pairs and single registers that move their base.
        () if is(0xffc0_0000, 0xf940_0000) => Effect::Set(or_zero(target), Operand::Load(base, 8 * bits(10, 12))),
        () if is(0xffc0_0000, 0xf900_0000) => Effect::Store(base, 8 * bits(10, 12), or_zero(target)),
        () if is(0x3a80_0000, 0x2880_0000) => {
            let scale = if bits(26, 1) == 1 { 4 << bits(30, 2) } else { 4 << bits(31, 1) };
            Effect::Set(base, Operand::Sum(base, scale * signed(15, 7)))
        }
        () if is(0x3b20_0400, 0x3800_0400) => Effect::Set(base, Operand::Sum(base, signed(12, 9))),
        () => Effect::Set(or_zero(target), Operand::Unknown),
    }
}

#[cfg(test)]
mod tests {
    use super::super::machine::run;
    use super::*;

    #[test]
    fn a_probed_frame_is_measured_whole() {
        let words: [u32; 9] = [
            0xa9be_7bfd, // stp x29, x30, [sp, #-32]!
            0x9100_03fd, // mov x29, sp
            0xd140_43e9, // sub x9, sp, #16, lsl #12
            0xd140_07ff, // sub sp, sp, #1, lsl #12
            0xeb29_63ff, // cmp sp, x9
            0x54ff_ffc1, // b.ne back
            0xd100_c3ff, // sub sp, sp, #48
            0x9400_0010, // bl 64 bytes on
            0xd65f_03c0, // ret
        ];
        let facts = run(&PROCESSOR, words.map(u32::to_le_bytes).as_flattened(), 0x1000, &|_| None);
        assert_eq!((facts.frame_size, facts.is_dynamic, facts.calls[0].target), (0x10050, false, Some(0x105c)));
    }
}
