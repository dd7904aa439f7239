//! A subgroup's values and private variables. A slot holds one scalar of every lane, so that a step is a short loop
//! which the compiler vectorises.

use chiaro_eval::Scalar;

/// One bit for each lane.
pub type Mask = u64;

#[inline]
pub fn lanes_of(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// The slots of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub slot: u32,
    pub count: u32,
    pub scalar: Scalar,
}

impl Register {
    #[inline]
    pub fn part(self, start: u32, count: u32) -> Self {
        let start = start.min(self.count);
        Self { slot: self.slot + start, count: count.min(self.count - start), ..self }
    }
}

/// An uninitialised scalar holds this, with the number of its variable in the low bits. It travels through copies like
/// any other value, and only a computation on it is a fault. No narrower scalar has these bits. A 64-bit one has them by
/// a chance of 2⁻⁴⁸, and then gets a false report but the right result.
const UNINITIALIZED: u64 = 0xfff5_a5c3_9e71_0000;

pub fn uninitialized(origin: u16) -> u64 {
    UNINITIALIZED | u64::from(origin)
}

#[inline]
pub fn origin_if_uninitialized(bits: u64) -> Option<u16> {
    (bits >> 16 == UNINITIALIZED >> 16).then_some(bits as u16)
}

const ROW_LANES: usize = 8;
pub type Row = [u64; ROW_LANES];

#[derive(Clone, Default)]
pub struct Registers {
    rows: Vec<Row>,
    /// A slot has 2 to this power of rows.
    shift: u32,
    /// The lanes whose values must be kept: those that exist and are not active.
    pub kept: Mask,
}

impl Registers {
    pub fn new(slots: u32, lanes: u32) -> Self {
        let shift = (lanes as usize).div_ceil(ROW_LANES).ilog2();
        Self { rows: vec![[0; ROW_LANES]; (slots as usize) << shift], shift, kept: 0 }
    }

    pub fn bytes_per_slot(lanes: u32) -> u64 {
        ((lanes as usize).div_ceil(ROW_LANES) * size_of::<Row>()) as u64
    }

    #[inline]
    fn cell(&self, slot: u32, lane: usize) -> usize {
        ((slot as usize) << self.shift) * ROW_LANES + lane
    }

    /// A component that the register lacks is zero.
    #[inline]
    pub fn get(&self, register: Register, component: u32, lane: usize) -> u64 {
        if component < register.count {
            self.rows.as_flattened()[self.cell(register.slot + component, lane)]
        } else {
            0
        }
    }

    #[inline]
    pub fn set(&mut self, register: Register, component: u32, lane: usize, bits: u64) {
        if component < register.count {
            let cell = self.cell(register.slot + component, lane);
            self.rows.as_flattened_mut()[cell] = bits;
        }
    }

    /// The number of rows of a slot.
    #[inline]
    pub fn depth(&self) -> usize {
        1 << self.shift
    }

    #[inline]
    pub fn first_row(&self, register: Register) -> usize {
        (register.slot as usize) << self.shift
    }

    #[inline]
    pub fn row(&self, index: usize) -> &Row {
        &self.rows[index]
    }

    /// Fills the active lanes of `result`. `row` is given each row's index within it.
    #[inline(always)]
    pub fn fill(&mut self, result: Register, row: impl Fn(&Self, usize) -> Row) {
        let first = self.first_row(result);
        if (self.kept, self.shift, result.count) == (0, 0, 1) {
            self.rows[first] = row(self, 0);
            return;
        }
        for index in 0..(result.count as usize) << self.shift {
            let (new, kept) = (row(self, index), (self.kept >> ((index & (self.depth() - 1)) * ROW_LANES)) as u8);
            let old = &mut self.rows[first + index];
            if kept == 0 {
                *old = new;
            } else {
                for lane in 0..ROW_LANES {
                    let keep = u64::from(kept >> lane & 1).wrapping_neg();
                    old[lane] = old[lane] & keep | new[lane] & !keep;
                }
            }
        }
    }

    /// `source` must be as long as `result`.
    #[inline(always)]
    pub fn copy(&mut self, result: Register, source: Register) {
        let first = self.first_row(source);
        self.fill(
            result,
            #[inline(always)]
            |registers, index| registers.rows[first + index],
        );
    }

    pub fn splat(&mut self, result: Register, bits: u64) {
        self.fill(result, |_, _| [bits; ROW_LANES]);
    }

    /// Each operand must be as long as `result`, or be a scalar. `function` also sees the lanes that are not active.
    #[inline]
    pub fn map<const N: usize>(
        &mut self,
        result: Register,
        operands: [Register; N],
        function: &impl Fn([u64; N]) -> u64,
    ) {
        // Indexed loops, since the optimiser does not always see through `array::map`.
        self.fill(
            result,
            #[inline(always)]
            |registers, index| {
                let (mut rows, mut row) = ([&[0; ROW_LANES]; N], [0; ROW_LANES]);
                for which in 0..N {
                    let own = if operands[which].count == 1 { index & (registers.depth() - 1) } else { index };
                    rows[which] = &registers.rows[registers.first_row(operands[which]) + own];
                }
                for lane in 0..ROW_LANES {
                    let mut bits = [0; N];
                    for which in 0..N {
                        bits[which] = rows[which][lane];
                    }
                    row[lane] = (*function)(bits);
                }
                row
            },
        );
    }

    /// A quick test, which sees all lanes and may err towards `true`.
    #[inline]
    pub fn may_be_uninitialized(&self, register: Register) -> bool {
        let rows = &self.rows[self.first_row(register)..][..(register.count as usize) << self.shift];
        let mut all = 0;
        for row in rows {
            all |= row[0] | row[1] | row[2] | row[3] | row[4] | row[5] | row[6] | row[7];
        }
        all & UNINITIALIZED == UNINITIALIZED
    }

    /// As above. Only floats of 32 bits are looked at.
    #[inline]
    pub fn may_be_nan(&self, register: Register) -> bool {
        let rows = &self.rows[self.first_row(register)..][..(register.count as usize) << self.shift];
        register.scalar != Scalar::F32
            || rows.as_flattened().iter().fold(false, |any, &bits| any | f32::from_bits(bits as u32).is_nan())
    }

    /// The lanes, active or not, in which a boolean holds.
    #[inline]
    pub fn truths(&self, condition: Register) -> Mask {
        let rows = &self.rows[self.first_row(condition)..][..self.depth()];
        let byte = |row: &Row| (0..ROW_LANES).fold(0, |mask, lane| mask | (row[lane] & 1) << lane);
        rows.iter().rev().fold(0, |mask, row| mask << ROW_LANES | byte(row))
    }
}
