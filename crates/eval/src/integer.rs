//! Integers of any width, as zero-extended bits. The instruction, not the type, says whether they have a sign.

use crate::Scalar;

impl Scalar {
    /// Ones in all the bits of this width.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    #[inline]
    pub const fn truncate(self, bits: u64) -> u64 {
        bits & self.mask()
    }

    /// `bits` as a two's-complement number of this width.
    #[inline]
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits as i64) << unused >> unused
    }

    /// `bits` as a number, with or without a sign.
    #[inline]
    pub fn widen(self, bits: u64, signed: bool) -> i128 {
        if signed { self.signed(bits).into() } else { bits.into() }
    }

    /// The integer of this width that is nearest to `value`.
    pub fn saturate(self, value: i128, signed: bool) -> u64 {
        let greatest = i128::from(self.mask() >> u32::from(signed));
        self.truncate(value.clamp(if signed { -greatest - 1 } else { 0 }, greatest) as u64)
    }

    /// The place and the mask of a bit field, cut off where the integer ends.
    fn field(self, offset: u64, count: u64) -> (u32, u64) {
        let count = count.min(u64::from(self.bits()).saturating_sub(offset));
        if count == 0 { (0, 0) } else { (offset as u32, u64::MAX >> (64 - count)) }
    }

    pub(crate) fn extract_field(self, base: u64, offset: u64, count: u64, signed: bool) -> u64 {
        let (offset, mask) = self.field(offset, count);
        let field = base >> offset & mask;
        if signed && field > mask >> 1 { self.truncate(field | !mask) } else { field }
    }

    pub(crate) fn insert_field(self, base: u64, field: u64, offset: u64, count: u64) -> u64 {
        let (offset, mask) = self.field(offset, count);
        base & !(mask << offset) | (field & mask) << offset
    }
}

#[cfg(test)]
mod tests {
    use crate::Scalar::*;

    #[test]
    fn bit_fields_extend_their_sign_and_stay_inside_the_integer() {
        assert_eq!(I32.extract_field(0xf0, 4, 4, true), 0xffff_ffff);
        assert_eq!(I32.extract_field(0x70, 4, 4, true), 7);
        assert_eq!(U64.extract_field(u64::MAX, 0, 64, false), u64::MAX);
        assert_eq!(U32.extract_field(5, 99, 3, false), 0);
        assert_eq!(U16.insert_field(0x1234, 0xfab, 8, 99), 0xab34);
        assert_eq!(U32.insert_field(9, 1, 2, 0), 9);
    }
}
