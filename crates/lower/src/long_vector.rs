//! Vectors of any length (`SPV_EXT_long_vector`, `SPV_NV_cooperative_vector`).

use chiaro_hir::{ArrayLength, BinaryOp, Cast, LongVector, Requirement, Scalar, Shape, Type, TypeId, conversion};
use chiaro_ir::{Id, Limit, Operand};
use chiaro_spirv::{Capability, Op};

use crate::lowerer::{Ids, Lowerer, ids};
use crate::operator::Typed;

impl Lowerer<'_> {
    pub fn long_vector_type(&mut self, LongVector { component, length, cooperative }: LongVector) -> Id {
        let capability = if cooperative { Capability::CooperativeVectorNV } else { Capability::LongVectorEXT };
        self.require(&[Requirement::Capability(capability)]);
        let component = self.ty(TypeId::scalar(component));
        match length {
            ArrayLength::Fixed(count) if !cooperative => {
                self.ir.intern(Op::TypeVector, None, &[component.into(), Operand::Literal(count)])
            }
            _ => {
                let count = self.array_length(length).unwrap_or(self.void);
                self.ir.intern(Op::TypeVectorIdEXT, None, &ids(&[component, count]))
            }
        }
    }

    pub fn fill_long_vector(&mut self, scalar: Id, vector: LongVector) -> Id {
        let ty = self.long_vector_type(vector);
        match vector.length {
            ArrayLength::Fixed(count) => self.join_components(ty, &vec![scalar; count as usize]),
            _ => self.compute(Op::CompositeConstructReplicateEXT, ty, &[scalar]),
        }
    }

    fn join_components(&mut self, ty: Id, components: &[Id]) -> Id {
        self.check_limit(components.len() + 3, Limit::WORDS);
        self.compute(Op::CompositeConstruct, ty, components)
    }

    /// Changes the components' type, and keeps all else.
    pub fn convert_long_vector(&mut self, mut value: Id, mut vector: LongVector, to: Scalar) -> Id {
        for cast in conversion(vector.component, to) {
            let (before, after) = (vector, LongVector { component: cast.result(), ..vector });
            let mut filled = |vector: LongVector, number: f64| {
                let scalar = self.scalar(vector.component, vector.component.from_f64(number));
                self.fill_long_vector(scalar, vector)
            };
            let (op, operands): (_, &[Id]) = match cast {
                Cast::Apply { op, .. } => (op, &[value]),
                Cast::CompareWithZero(op) => (op, &[value, filled(before, 0.0)]),
                Cast::SelectOneOrZero { .. } => (Op::Select, &[value, filled(after, 1.0), filled(after, 0.0)]),
            };
            let ty = self.long_vector_type(after);
            (value, vector) = (self.compute(op, ty, operands), after);
        }
        value
    }

    /// A flattening constructor that takes or makes a long vector.
    pub fn flatten_long_vectors(&mut self, arguments: &[Typed], ty: TypeId) -> Id {
        let result = self.ty(ty);
        if let &[(whole, _)] = arguments
            && self.type_of(whole) == result
        {
            return whole;
        }
        let (mut waiting, mut scalars) = (Vec::from_iter(arguments.iter().rev().copied()), Vec::new());
        let is_specialized =
            self.hir.types.as_long_vector(ty).is_some_and(|it| !matches!(it.length, ArrayLength::Fixed(_)));
        while (is_specialized || (scalars.len() as u64) < self.hir.types.leaves(ty))
            && let Some((value, ty)) = waiting.pop()
        {
            let count = match self.hir.types.get(ty) {
                Type::Numeric(numeric) if numeric.shape == Shape::Scalar => {
                    scalars.push((value, ty));
                    continue;
                }
                Type::Numeric(numeric) if numeric.shape.is_matrix() => numeric.shape.columns().into(),
                _ => self.hir.types.leaves(ty) as u32,
            };
            waiting.extend((0..count).rev().map(|number| (self.extract(value, ty, number), self.part_type(ty, 0))));
        }
        match ty.as_numeric() {
            Some(numeric) => self.flatten(&scalars, numeric),
            None => self.join_components(result, &scalars.iter().map(|scalar| scalar.0).collect::<Ids>()),
        }
    }

    pub fn compare_long_vectors(&mut self, op: BinaryOp, left: Id, right: Id, vector: LongVector) -> Id {
        let verdicts = self.long_vector_type(LongVector { component: Scalar::Bool, ..vector });
        let (each, bool) =
            (self.compute(op.instruction(vector.component), verdicts, &[left, right]), self.ty(TypeId::BOOL));
        self.compute(if op == BinaryOp::Equal { Op::All } else { Op::Any }, bool, &[each])
    }
}
