//! Cooperative matrices (GL_KHR_cooperative_matrix) and their tensor addressing (GL_NV_cooperative_matrix2).

use chiaro_hir::{
    ArrayLength, ConstantId, CooperativeMatrix, ExpressionKind, Features, Flags, Operand, Passing, Precision, Scalar,
    Storage, Type, TypeId,
};
use chiaro_spirv::{
    CooperativeMatrixOperands as Signs, CooperativeMatrixUse as Use, Op, StorageClass, TensorAddressingOperands,
};
use smallvec::SmallVec;

use super::recipe::{Call, Checked, Operands, argument};
use super::{Family, Overload};
use crate::availability::{Availability, extension};
use crate::checker::Checker;
use crate::code::Code;
use crate::extension::Extension::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Function {
    Load,
    Store,
    MultiplyAdd,
    LoadTensor,
    StoreTensor,
    Reduce,
    PerElement,
    Transpose,
    CreateLayout,
    CreateView,
    /// Returns a tensor layout or view, of the type `of`, with some `uint`s changed.
    Set {
        op: Op,
        of: Op,
        count: Count,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Count {
    Fixed(u8),
    PerDimension(u8),
}

const MOST_DIMENSIONS: i128 = 5;

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        let layout = |op, count| Self::Set { op, of: Op::TypeTensorLayoutNV, count };
        let view = |op, count| Self::Set { op, of: Op::TypeTensorViewNV, count };
        Some(match name {
            "coopMatLoad" => Self::Load,
            "coopMatStore" => Self::Store,
            "coopMatMulAdd" => Self::MultiplyAdd,
            "coopMatLoadTensorNV" => Self::LoadTensor,
            "coopMatStoreTensorNV" => Self::StoreTensor,
            "coopMatReduceNV" => Self::Reduce,
            "coopMatPerElementNV" => Self::PerElement,
            "coopMatTransposeNV" => Self::Transpose,
            "createTensorLayoutNV" => Self::CreateLayout,
            "createTensorViewNV" => Self::CreateView,
            "setTensorLayoutBlockSizeNV" => layout(Op::TensorLayoutSetBlockSizeNV, Count::PerDimension(1)),
            "setTensorLayoutDimensionNV" => layout(Op::TensorLayoutSetDimensionNV, Count::PerDimension(1)),
            "setTensorLayoutStrideNV" => layout(Op::TensorLayoutSetStrideNV, Count::PerDimension(1)),
            "sliceTensorLayoutNV" => layout(Op::TensorLayoutSliceNV, Count::PerDimension(2)),
            "setTensorLayoutClampValueNV" => layout(Op::TensorLayoutSetClampValueNV, Count::Fixed(1)),
            "setTensorViewDimensionsNV" => view(Op::TensorViewSetDimensionNV, Count::PerDimension(1)),
            "setTensorViewStrideNV" => view(Op::TensorViewSetStrideNV, Count::PerDimension(1)),
            "setTensorViewClipNV" => view(Op::TensorViewSetClipNV, Count::Fixed(4)),
            _ => return None,
        })
    }

    pub fn availability(self) -> Availability {
        let is_khr = matches!(self, Self::Load | Self::Store | Self::MultiplyAdd);
        extension(&[if is_khr { KHR_cooperative_matrix } else { NV_cooperative_matrix2 }])
    }
}

impl Checker<'_> {
    pub(super) fn matrix_in(&self, ty: TypeId) -> Option<CooperativeMatrix> {
        if let Type::CooperativeMatrix(matrix) = self.module.types.get(ty) { Some(matrix) } else { None }
    }

    /// Of a tensor layout or view.
    fn tensor_dimensions(&self, ty: TypeId) -> Option<usize> {
        let Type::Opaque(id) = self.module.types.get(ty) else { return None };
        let &Operand::Constant(count) = self.module.types.opaque(id).operands.first()? else { return None };
        self.module.default_integer(count).map(|count| count.clamp(0, MOST_DIMENSIONS) as usize)
    }

    pub(super) fn cooperative_overload(&self, function: Function, arguments: &[TypeId]) -> Option<Overload> {
        let returning = |result| Overload::new(Family::Cooperative(function), result, &self.language);
        let uints = |count| std::iter::repeat_n(TypeId::UINT, count);
        let is_matrix = |ty| self.matrix_in(ty).is_some();
        let is_function = |ty| self.module.types.get(ty) == Type::Function;
        let is_buffer = |ty| self.module.types.as_array(ty).is_some();
        let transfer = |passing, matrix, buffer| {
            let offset = arguments.get(2).map(|&given| self.offset_type(given));
            returning(TypeId::VOID).passing(passing, matrix).passing(Passing::Reference, buffer).taking(offset)
        };
        let into = |out, from| returning(TypeId::VOID).passing(Passing::Out, out).taking([from]);
        Some(match (function, arguments) {
            (Function::Load | Function::Store, &[matrix, buffer, ..]) if is_matrix(matrix) && is_buffer(buffer) => {
                let passing = if function == Function::Load { Passing::Out } else { Passing::In };
                transfer(passing, matrix, buffer).taking([TypeId::UINT, TypeId::INT])
            }
            (Function::LoadTensor | Function::StoreTensor, &[matrix, buffer, _, layout, ref rest @ ..])
                if is_matrix(matrix) && is_buffer(buffer) && self.opaque_op(layout) == Some(Op::TypeTensorLayoutNV) =>
            {
                let has_view = rest.first().is_some_and(|&view| self.opaque_op(view) == Some(Op::TypeTensorViewNV));
                let decoders = &rest[usize::from(has_view)..];
                let (passing, most) =
                    if function == Function::LoadTensor { (Passing::InOut, 2) } else { (Passing::In, 0) };
                (decoders.len() <= most && decoders.iter().all(|&decoder| is_function(decoder))).then_some(())?;
                transfer(passing, matrix, buffer).taking(arguments[3..].iter().copied())
            }
            (Function::MultiplyAdd, &[a, b, c, ref rest @ ..]) if [a, b, c].into_iter().all(is_matrix) => {
                returning(c).taking([a, b, c]).taking(rest.first().map(|_| TypeId::INT))
            }
            (Function::Reduce, &[out, from, _, combine])
                if is_matrix(out) && is_matrix(from) && is_function(combine) =>
            {
                into(out, from).taking([TypeId::INT, combine])
            }
            (Function::PerElement, &[out, from, apply, ..]) if is_matrix(out) && out == from && is_function(apply) => {
                into(out, from).taking(arguments[2..].iter().copied())
            }
            (Function::Transpose, &[out, from]) if is_matrix(out) && is_matrix(from) => into(out, from),
            // The values of the arguments decide these two results.
            (Function::CreateLayout, _) => returning(TypeId::ERROR).taking(uints(arguments.len().clamp(1, 2))),
            (Function::CreateView, _) => returning(TypeId::ERROR)
                .taking(uints(1))
                .taking(arguments.get(1).map(|_| TypeId::BOOL))
                .taking(uints(arguments.len().saturating_sub(2))),
            (Function::Set { of, count, .. }, &[tensor, ..]) if self.opaque_op(tensor) == Some(of) => {
                returning(tensor).taking([tensor]).taking(uints(match count {
                    Count::Fixed(count) => count.into(),
                    Count::PerDimension(count) => usize::from(count) * self.tensor_dimensions(tensor)?,
                }))
            }
            _ => return None,
        })
    }
}

impl Call<'_, '_> {
    pub fn cooperative(&mut self, function: Function) -> Checked {
        self.checker.module.features |= Features::VULKAN_MEMORY_MODEL;
        match function {
            Function::Load | Function::Store => self.transfer(function == Function::Store),
            Function::LoadTensor | Function::StoreTensor => self.transfer_tensor(function == Function::StoreTensor),
            Function::MultiplyAdd => self.multiply_add(),
            Function::Reduce => self.reduce(),
            Function::PerElement => self.per_element(),
            Function::Transpose => {
                let (to, from) = (self.matrix(0), self.matrix(1));
                let fits = self.agree(to.rows, from.columns) && self.agree(to.columns, from.rows);
                self.ensure(fits, 0, "needs a result with the rows and columns swapped")?;
                self.produce(Op::CooperativeMatrixTransposeNV, &[argument(1)])
            }
            Function::CreateLayout => self.create(Op::CreateTensorLayoutNV),
            Function::CreateView => self.create(Op::CreateTensorViewNV),
            Function::Set { op, .. } => {
                self.give(op, &self.all_arguments());
                Ok(())
            }
        }
    }

    fn matrix(&self, index: usize) -> CooperativeMatrix {
        self.checker.matrix_in(self.ty(index)).expect("the overload was made for a matrix")
    }

    /// Whether two parameters of matrix types may be equal. A specialised one may be anything.
    fn agree(&self, left: ConstantId, right: ConstantId) -> bool {
        let [left, right] = [left, right].map(|constant| self.checker.module.constants.as_integer(constant));
        left.zip(right).is_none_or(|(left, right)| left == right)
    }

    /// The second argument, if it is a matrix, must be convertible to the first.
    pub fn check_matrix_conversion(&mut self) -> Checked {
        let Some((to, from)) = self.checker.matrix_in(self.ty(0)).zip(self.checker.matrix_in(self.ty(1))) else {
            return Ok(());
        };
        let pairs = [(to.scope, from.scope), (to.rows, from.rows), (to.columns, from.columns)];
        self.ensure(
            pairs.into_iter().all(|(to, from)| self.agree(to, from)),
            1,
            "needs matrices of one scope and size",
        )?;
        if !self.agree(to.usage, from.usage) {
            self.require(&extension(&[NV_cooperative_matrix2]), " to another use");
        }
        Ok(())
    }

    /// Stores the result of `op` in the first argument.
    fn produce(&mut self, op: Op, operands: &[Operand]) -> Checked {
        let matrix = self.core(op, self.ty(0), operands);
        self.store(0, matrix);
        Ok(())
    }

    /// Replaces the array and the index, which are arguments 1 and 2, by the element. Returns its memory operands.
    fn address_element(&mut self, writes: bool) -> Checked<Operand> {
        const MEMORY: [StorageClass; 3] =
            [StorageClass::StorageBuffer, StorageClass::PhysicalStorageBuffer, StorageClass::Workgroup];
        let (base, index) = (self.value(1), self.value(2));
        let in_memory = self.checker.place(base).is_some_and(|it| MEMORY.map(Storage::Global).contains(&it.storage));
        self.ensure(in_memory, 1, "needs an array in `buffer` or `shared` memory")?;
        self.access(1, !writes, writes)?;
        let ty = self.checker.module.types.element(self.ty(1)).unwrap_or(TypeId::ERROR);
        let span = self.checker.span_of(base);
        self.arguments[1].value =
            self.checker.push_unfolded(ExpressionKind::Index { base, index }, ty, Precision::None, span);
        self.arguments[1].ty = ty;
        self.arguments.remove(2);
        Ok(Operand::MemoryAccess { argument: 1, writes })
    }

    fn transfer(&mut self, writes: bool) -> Checked {
        let layout = Operand::Constant(self.constant(4)?);
        let access = self.address_element(writes)?;
        let is_plain = self.ty(1).as_numeric().is_some_and(|it| !it.shape.is_matrix() && it.scalar != Scalar::Bool);
        self.ensure(is_plain, 1, "needs an array of numbers or vectors")?;
        if !writes {
            return self.produce(Op::CooperativeMatrixLoadKHR, &[argument(1), layout, argument(2), access]);
        }
        self.give(Op::CooperativeMatrixStoreKHR, &[argument(1), argument(0), layout, argument(2), access]);
        Ok(())
    }

    fn transfer_tensor(&mut self, writes: bool) -> Checked {
        let access = self.address_element(writes)?;
        let dimensions = self.checker.tensor_dimensions(self.ty(2)).unwrap_or_default();
        let coordinates = self.checker.module.types.array(TypeId::UINT, ArrayLength::Fixed(dimensions as u32));
        let mut mask = TensorAddressingOperands::None;
        for index in 3..self.arguments.len() {
            if self.kind_of(index) != Type::Function {
                mask |= TensorAddressingOperands::TensorView;
                continue;
            }
            let (parameters, result) = self.callback(index)?;
            let takes_block = matches!(parameters[..], [block, a, b]
                if matches!(self.checker.module.types.get(block), Type::Reference(_)) && [a, b] == [coordinates; 2]);
            self.ensure(takes_block, index, "needs a function of a buffer reference and two arrays of coordinates")?;
            let of_vector = mask.intersects(TensorAddressingOperands::DecodeFunc);
            let component = self.matrix(0).component;
            if of_vector {
                self.require(&extension(&[NV_cooperative_matrix_decode_vector]), " with a second function");
                let fits = [2, 4].map(|size| TypeId::vector(component, size)).contains(&result);
                self.ensure(fits, index, "needs a function that returns 2 or 4 of the matrix's components")?;
                mask |= TensorAddressingOperands::DecodeVectorFunc;
            } else {
                let fits = result == TypeId::scalar(component);
                self.ensure(fits, index, "needs a function that returns the matrix's component")?;
                mask |= TensorAddressingOperands::DecodeFunc;
            }
        }
        let matrix = if writes { argument(0) } else { self.core(Op::Load, self.ty(0), &[argument(0)]) };
        let mut operands = Operands::from_slice(&[argument(1), matrix, argument(2), access, Operand::Literal(mask.0)]);
        operands.extend((3..self.arguments.len()).map(argument));
        if !writes {
            return self.produce(Op::CooperativeMatrixLoadTensorNV, &operands);
        }
        self.give(Op::CooperativeMatrixStoreTensorNV, &operands);
        Ok(())
    }

    /// The types of the parameters and the result of a function that is an argument.
    fn callback(&mut self, index: usize) -> Checked<(SmallVec<[TypeId; 4]>, TypeId)> {
        let module = &*self.checker.module;
        let ExpressionKind::Function(id) = module[self.value(index)].kind else {
            return self.fault(Code::Argument, Some(index), "needs the name of a function here");
        };
        let parameters = module[id].parameters.iter().map(|&parameter| &module[parameter]);
        let all_constant = parameters.clone().all(|parameter| parameter.qualifiers.flags.contains(Flags::IMMUTABLE));
        let signature = (parameters.map(|parameter| parameter.ty).collect(), module[id].result);
        self.ensure(all_constant, index, "needs a function whose parameters are all `const in`")?;
        Ok(signature)
    }

    fn multiply_add(&mut self) -> Checked {
        let [a, b, c] = [0, 1, 2].map(|index| self.matrix(index));
        let roles = [
            (a, Use::MatrixAKHR, Signs::MatrixASignedComponentsKHR),
            (b, Use::MatrixBKHR, Signs::MatrixBSignedComponentsKHR),
            (c, Use::MatrixAccumulatorKHR, Signs::MatrixCSignedComponentsKHR | Signs::MatrixResultSignedComponentsKHR),
        ];
        let mut mask = if self.arguments.len() > 3 { self.known(3)? as u32 } else { 0 };
        for (index, (matrix, usage, signed)) in roles.into_iter().enumerate() {
            let usage = self.checker.module.constants.uint(usage.0);
            self.ensure(
                self.agree(matrix.usage, usage),
                index,
                "takes matrices of use A, B and accumulator, in that order",
            )?;
            self.ensure(self.agree(matrix.scope, a.scope), index, "needs matrices of one scope")?;
            mask |= if matrix.component.is_signed() { signed.0 } else { 0 };
        }
        self.ensure(self.agree(a.columns, b.rows), 1, "needs as many rows in B as A has columns")?;
        let fits = self.agree(a.rows, c.rows) && self.agree(b.columns, c.columns);
        self.ensure(fits, 2, "needs an accumulator with the rows of A and the columns of B")?;
        let mut operands = Operands::from_slice(&[0, 1, 2].map(argument));
        operands.extend((mask != 0).then_some(Operand::Literal(mask)));
        self.give(Op::CooperativeMatrixMulAddKHR, &operands);
        Ok(())
    }

    fn reduce(&mut self) -> Checked {
        let (mask, component) = (self.known(2)?, TypeId::scalar(self.matrix(1).component));
        self.ensure((1..=4).contains(&mask), 2, "needs one of the `gl_CooperativeMatrixReduce…` constants")?;
        self.ensure(
            self.matrix(0).component == self.matrix(1).component,
            0,
            "cannot change the type of the components",
        )?;
        let (parameters, result) = self.callback(3)?;
        let fits = parameters[..] == [component; 2] && result == component;
        self.ensure(fits, 3, "needs a function that combines two components into one")?;
        self.produce(Op::CooperativeMatrixReduceEXT, &[argument(1), Operand::Literal(mask as u32), argument(3)])
    }

    fn per_element(&mut self) -> Checked {
        let component = TypeId::scalar(self.matrix(1).component);
        let (parameters, result) = self.callback(2)?;
        let fits = parameters.starts_with(&[TypeId::UINT, TypeId::UINT, component]) && result == component;
        self.ensure(fits, 2, "needs a function from a row, a column and a component to a component")?;
        self.ensure(parameters.len() == self.arguments.len(), 2, "needs an argument for each further parameter")?;
        for (index, &parameter) in parameters.iter().enumerate().skip(3) {
            // A further matrix gives the function its corresponding component.
            if self.checker.matrix_in(self.ty(index)).is_none_or(|matrix| TypeId::scalar(matrix.component) != parameter)
            {
                self.arguments[index].value = self.checker.coerce(self.value(index), parameter, "the argument");
                self.arguments[index].ty = parameter;
            }
        }
        self.produce(Op::CooperativeMatrixPerElementOpEXT, &self.all_arguments()[1..])
    }

    fn create(&mut self, op: Op) -> Checked {
        let given = (0..self.arguments.len()).map(|index| self.constant(index));
        let mut parameters = given.collect::<Checked<Vec<_>>>()?;
        let dimensions = self.known(0)?;
        self.ensure((1..=MOST_DIMENSIONS).contains(&dimensions), 0, "takes from 1 to 5 dimensions")?;
        let constants = &mut self.checker.module.constants;
        let (ty, defaults): (_, Vec<_>) = match op {
            Op::CreateTensorLayoutNV => (Op::TypeTensorLayoutNV, vec![constants.uint(0)]),
            _ => {
                let without_dimensions = constants.bool(false);
                let in_order = (0..dimensions as u32).map(|dimension| constants.uint(dimension));
                (Op::TypeTensorViewNV, std::iter::once(without_dimensions).chain(in_order).collect())
            }
        };
        let count = parameters.len();
        self.ensure(count <= 1 + defaults.len(), count - 1, "takes one index of the permutation for each dimension")?;
        parameters.extend(&defaults[count - 1..]);
        self.result = self.checker.opaque_type(ty, &parameters);
        self.give(op, &[]);
        Ok(())
    }
}
