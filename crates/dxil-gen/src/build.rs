//! Adding steps. Integer constants are folded, and a result that is already at hand is used again.

use chiaro_base::limits;
use chiaro_direct3d::{Effect, Operation};
use chiaro_ir::Flow;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::code::{Action, Binary, BlockId, CallId, Cast, Code, Step, StepId, Test, Ty, Value, Values, int};
use crate::generator::Generator;

/// A function of the IR that is being copied out: the entry point, or a callee that no pass could inline.
pub struct Frame {
    pub flow: Flow,
    /// The position of the current block in the IR's function.
    pub position: usize,
    /// The first block made for it, which tells it from earlier frames at the same depth.
    pub start: BlockId,
}

/// A result, and where it was made.
#[derive(Clone, Copy)]
struct Known {
    step: StepId,
    depth: usize,
    start: BlockId,
    position: usize,
}

#[derive(Default)]
pub struct Builder {
    pub code: Code,
    pub frames: Vec<Frame>,
    pub call: Option<CallId>,
    known: FxHashMap<(Action, Ty, bool, Values), Known>,
}

impl Builder {
    pub fn new_block(&mut self) -> BlockId {
        self.code.blocks.push(Vec::new())
    }

    pub fn enter(&mut self, block: BlockId) {
        self.code.order.push(block);
    }

    pub fn block(&self) -> BlockId {
        self.code.order[self.code.order.len() - 1]
    }

    fn is_at_hand(&self, known: Known) -> bool {
        let frame = self.frames.get(known.depth).filter(|frame| frame.start == known.start);
        frame.is_some_and(|frame| frame.flow.dominates(known.position, frame.position))
    }
}

impl Generator<'_> {
    pub fn emit(&mut self, action: Action, ty: Ty, operands: &[Value]) -> Value {
        let is_repeatable = match action {
            Action::Call(operation, _) if operation.takes_derivatives() => false,
            // These repeat where a vector has been taken apart. The passes have already seen to arithmetic.
            Action::Binary(_) | Action::Cast(_) | Action::Test(_) | Action::Select if ty.is_float() => false,
            _ => matches!(action.effect(), Effect::Pure | Effect::Fetches),
        };
        let is_precise = self.is_precise && (ty.is_float() || operands.iter().any(|it| it.ty().is_float()));
        let key = is_repeatable.then(|| (action, ty, is_precise, Values::from_slice(operands)));
        if let Some(&known) = key.as_ref().and_then(|key| self.builder.known.get(key))
            && self.builder.is_at_hand(known)
        {
            return Value::Result(ty, known.step);
        }
        if self.builder.code.steps.len() == limits::INSTRUCTIONS {
            self.fail(format!("this shader expands to more than the limit of {} instructions", limits::INSTRUCTIONS));
        }
        let (block, call, code) = (self.builder.block(), self.builder.call, &mut self.builder.code);
        let operands = code.operands.push(operands.iter().copied());
        let step = code.steps.push(Step { action, ty, operands, source: self.source, call, is_precise, hint: None });
        code.blocks[block].push(step);
        if let Some((key, frame)) = key.zip(self.builder.frames.last()) {
            let known =
                Known { step, depth: self.builder.frames.len() - 1, start: frame.start, position: frame.position };
            self.builder.known.insert(key, known);
        }
        Value::Result(ty, step)
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let ty = left.ty();
        if ty.is_float() {
            return self.emit(Action::Binary(op), ty, &[left, right]);
        }
        let right = self.resize(right, ty, false);
        if let Some(folded) = fold(op, left, right) {
            return folded;
        }
        match (op, left.bits(), right.signed()) {
            (Binary::Add | Binary::Multiply | Binary::And | Binary::Or, Some(_), None) => self.binary(op, right, left),
            (Binary::Subtract, _, Some(amount)) => {
                self.binary(Binary::Add, left, Value::integer(ty, amount.wrapping_neg()))
            }
            (Binary::Add, _, Some(more)) if let Some((base, amount)) = self.as_sum(left) => {
                self.binary(op, base, Value::integer(ty, amount.wrapping_add(more)))
            }
            (Binary::Multiply, _, Some(factor @ 2..)) if factor.count_ones() == 1 => {
                self.binary(Binary::ShiftLeft, left, int(factor.ilog2()))
            }
            _ => self.emit(Action::Binary(op), ty, &[left, right]),
        }
    }

    /// The terms of `value`, if it adds a constant to something.
    pub fn as_sum(&self, value: Value) -> Option<(Value, i64)> {
        match *self.made_by(value, Action::Binary(Binary::Add))? {
            [base, amount] if !base.ty().is_float() => Some((base, amount.signed()?)),
            _ => None,
        }
    }

    /// The operands of `value`, if `action` makes it.
    pub fn made_by(&self, value: Value, action: Action) -> Option<&[Value]> {
        let code = &self.builder.code;
        value.step().filter(|&step| code.steps[step].action == action).map(|step| code.operands(step))
    }

    pub fn add(&mut self, left: Value, right: Value) -> Value {
        self.binary(Binary::Add, left, right)
    }

    pub fn subtract(&mut self, left: Value, right: Value) -> Value {
        self.binary(Binary::Subtract, left, right)
    }

    pub fn multiply(&mut self, left: Value, right: Value) -> Value {
        self.binary(Binary::Multiply, left, right)
    }

    pub fn divide(&mut self, left: Value, right: Value) -> Value {
        self.binary(Binary::Divide, left, right)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let ty = value.ty();
        self.subtract(if ty.is_float() { Value::float(ty, -0.0) } else { Value::integer(ty, 0) }, value)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary(Binary::Xor, value, Value::integer(value.ty(), -1))
    }

    pub fn cast(&mut self, cast: Cast, value: Value, to: Ty) -> Value {
        match (cast, value) {
            _ if value.ty() == to => value,
            (_, Value::Undefined(_)) => Value::Undefined(to),
            (Cast::Truncate | Cast::ZeroExtend | Cast::Bits, Value::Constant(_, bits)) => {
                Value::integer(to, bits as i64)
            }
            (Cast::SignExtend, _) if let Some(number) = value.signed() => Value::integer(to, number),
            (Cast::Bits, _) if let Some(&[original]) = self.made_by(value, Action::Cast(cast)) => {
                self.cast(cast, original, to)
            }
            _ => self.emit(Action::Cast(cast), to, &[value]),
        }
    }

    /// An integer or a float in another width.
    pub fn resize(&mut self, value: Value, to: Ty, is_signed: bool) -> Value {
        let casts = match (to.is_float(), is_signed) {
            (true, _) => [Cast::Narrow, Cast::Widen],
            (false, true) => [Cast::Truncate, Cast::SignExtend],
            (false, false) => [Cast::Truncate, Cast::ZeroExtend],
        };
        self.cast(casts[usize::from(to.bits() > value.ty().bits())], value, to)
    }

    /// A number as one of type `to`, which may differ in width, or be a boolean where the other is its stored form.
    pub fn adapt(&mut self, value: Value, to: Ty, is_signed: bool) -> Value {
        match value.ty() {
            from if to == Ty::Bool && from != to => self.test(Test::Unequal, value, Value::integer(from, 0)),
            from => self.resize(value, to, is_signed && from != Ty::Bool),
        }
    }

    pub fn test(&mut self, test: Test, left: Value, right: Value) -> Value {
        let (unsigned, signed) = (left.bits().zip(right.bits()), left.signed().zip(right.signed()));
        let known = match test {
            Test::Equal => unsigned.map(|(left, right)| left == right),
            Test::Unequal => unsigned.map(|(left, right)| left != right),
            Test::UnsignedGreater => unsigned.map(|(left, right)| left > right),
            Test::UnsignedAtLeast => unsigned.map(|(left, right)| left >= right),
            Test::UnsignedLess => unsigned.map(|(left, right)| left < right),
            Test::UnsignedAtMost => unsigned.map(|(left, right)| left <= right),
            Test::Greater => signed.map(|(left, right)| left > right),
            Test::AtLeast => signed.map(|(left, right)| left >= right),
            Test::Less => signed.map(|(left, right)| left < right),
            Test::AtMost => signed.map(|(left, right)| left <= right),
            _ => None,
        };
        match known {
            Some(holds) => Value::Constant(Ty::Bool, holds.into()),
            None => self.emit(Action::Test(test), Ty::Bool, &[left, right]),
        }
    }

    pub fn select(&mut self, condition: Value, accept: Value, reject: Value) -> Value {
        match (condition.bits(), accept.bits(), reject.bits()) {
            (Some(0), ..) => reject,
            (Some(_), ..) => accept,
            _ if accept == reject => accept,
            (_, Some(1), Some(0)) if !accept.ty().is_float() => self.cast(Cast::ZeroExtend, condition, accept.ty()),
            _ => self.emit(Action::Select, accept.ty(), &[condition, accept, reject]),
        }
    }

    pub fn extract(&mut self, whole: Value, index: usize, ty: Ty) -> Value {
        self.emit(Action::Extract(index as u8), ty, &[whole])
    }

    /// Arguments take the widths of their parameters, and those that are left out are undefined.
    pub fn call(&mut self, operation: Operation, overload: Ty, arguments: &[Value]) -> Value {
        let row = operation.row();
        let overload = if row.overloads.is_empty() { Ty::Void } else { overload };
        let mut types = row.signature.bytes().map(|letter| Ty::from_letter(letter, overload));
        let result = types.next().unwrap_or(Ty::Void);
        let fit = |(index, ty): (usize, Ty)| match arguments.get(index) {
            None | Some(Value::Undefined(_)) => Value::Undefined(ty),
            Some(&argument) => self.resize(argument, ty, true),
        };
        let operands: SmallVec<[Value; 18]> = types.enumerate().map(fit).collect();
        self.emit(Action::Call(operation, overload), result, &operands)
    }

    /// An operation whose overload is the type of its first argument.
    pub fn apply(&mut self, operation: Operation, arguments: &[Value]) -> Value {
        self.call(operation, arguments.first().map_or(Ty::Void, |first| first.ty()), arguments)
    }
}

/// The result of an operation on integers, if it needs no step.
fn fold(op: Binary, left: Value, right: Value) -> Option<Value> {
    use Binary::*;
    let (ty, bits, signed) = (left.ty(), right.bits()?, right.signed()?);
    match (op, bits) {
        // Direct3D defines this quotient, but its validator refuses to see it asked for.
        (UnsignedDivide | Divide | UnsignedRemainder | Remainder, 0) => return Some(Value::integer(ty, -1)),
        (Add | Subtract | ShiftLeft | ShiftRight | SignedShiftRight | Or | Xor, 0) | (Multiply | UnsignedDivide, 1) => {
            return Some(left);
        }
        (Multiply | And, 0) => return Some(right),
        (And, _) if signed == -1 => return Some(left),
        _ => {}
    }
    let (first, first_signed) = (left.bits()?, left.signed()?);
    let number = match op {
        Add => first_signed.wrapping_add(signed),
        Subtract => first_signed.wrapping_sub(signed),
        Multiply => first_signed.wrapping_mul(signed),
        UnsignedDivide => (first / bits) as i64,
        Divide => first_signed.wrapping_div(signed),
        UnsignedRemainder => (first % bits) as i64,
        Remainder => first_signed.wrapping_rem(signed),
        ShiftLeft => first_signed.wrapping_shl(bits as u32),
        ShiftRight => first.wrapping_shr(bits as u32) as i64,
        SignedShiftRight => first_signed.wrapping_shr(bits as u32),
        And => first_signed & signed,
        Or => first_signed | signed,
        Xor => first_signed ^ signed,
    };
    Some(Value::integer(ty, number))
}
