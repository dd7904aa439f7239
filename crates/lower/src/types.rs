//! Types. One type of the tree has a plain form, for values and private memory, and a form for each way of laying it
//! out, with offsets and strides and with `uint` for `bool`.

use chiaro_base::IdMap;
use chiaro_hir::layout::Rules;
use chiaro_hir::{
    ArrayLength, Contents, CooperativeMatrix, ImageType, Member, Numeric, Scalar, ScalarKind, Shape, StructId,
    StructKind, Type, TypeId,
};
use chiaro_ir::debug::LocationId;
use chiaro_ir::{Id, Limit, Operand};
use chiaro_spirv::{Decoration, Dim, Op, StorageClass, Version};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Code;
use crate::lowerer::{Lowerer, Operands, ids};

#[derive(Default)]
pub(crate) struct Cache {
    plain: IdMap<TypeId, Option<Id>>,
    laid_out: FxHashMap<(TypeId, Rules), Id>,
    /// The structs that have been marked as blocks.
    blocks: FxHashSet<Id>,
    /// References whose blocks are still to be made. They wait for the outermost type, which may be among them.
    unfinished: Vec<(Id, StructId)>,
    is_busy: bool,
}

impl Lowerer<'_> {
    /// The plain form of `ty`.
    #[inline]
    pub fn ty(&mut self, ty: TypeId) -> Id {
        self.types.plain[ty].unwrap_or_else(|| self.ty_under(ty, None))
    }

    pub fn ty_under(&mut self, ty: TypeId, rules: Option<Rules>) -> Id {
        let rules = self.rules_that_matter(ty, rules);
        let known = rules.map_or(self.types.plain[ty], |rules| self.types.laid_out.get(&(ty, rules)).copied());
        if let Some(known) = known {
            return known;
        }
        let is_inner = std::mem::replace(&mut self.types.is_busy, true);
        let id = self.make_type(ty, rules);
        match rules {
            Some(rules) => drop(self.types.laid_out.insert((ty, rules), id)),
            None => self.types.plain[ty] = Some(id),
        }
        if !is_inner {
            while let Some((pointer, block)) = self.types.unfinished.pop() {
                let pointee = self.make_struct(block, Rules::of_block(self.hir, block));
                self.mark_block(pointee, Decoration::Block);
                self.ir.complete_pointer(pointer, pointee);
            }
            self.types.is_busy = false;
        }
        id
    }

    /// Drops what cannot change the form of `ty`, so that equal forms are one type.
    pub fn rules_that_matter(&self, ty: TypeId, rules: Option<Rules>) -> Option<Rules> {
        let (rules, contents) = (rules?, self.hir.types.contents(ty));
        let matters = contents.intersects(Contents::ARRAY | Contents::STRUCT | Contents::scalar(Scalar::Bool));
        let row_major = rules.spreads_vectors() || rules.row_major && contents.contains(Contents::MATRIX);
        let is_array = ty.as_numeric().is_some_and(|numeric| lies_as_array(numeric, rules));
        (matters || is_array).then_some(Rules { row_major, ..rules })
    }

    pub fn mark_block(&mut self, block: Id, decoration: Decoration) {
        if self.types.blocks.insert(block) {
            self.ir.decorate(block, decoration, &[]);
        }
    }

    fn make_type(&mut self, ty: TypeId, rules: Option<Rules>) -> Id {
        match self.hir.types.get(ty) {
            Type::Numeric(numeric) if let Some(rules) = rules.filter(|&rules| lies_as_array(numeric, rules)) => {
                let element = self.ty_under(self.part_type(ty, 0), Some(Rules { row_major: false, ..rules }));
                let length = if numeric.shape.is_matrix() { numeric.shape.columns() } else { numeric.shape.rows() };
                let (length, stride) = (self.ir.uint(length.into()), self.layouts.extent(self.hir, ty, rules).stride);
                self.ir.array_type(element, Some(length), Some(stride as u32))
            }
            Type::Numeric(Numeric { scalar: Scalar::Bool, shape }) if rules.is_some() => {
                self.ty(TypeId::numeric(Scalar::U32, shape))
            }
            Type::Numeric(numeric) => self.make_numeric(numeric),
            Type::Array { element, length } => {
                let (element, length) = (self.ty_under(element, rules), self.array_length(length));
                let stride = rules.map(|rules| self.layouts.extent(self.hir, ty, rules).stride);
                let stride = stride.map(|stride| self.layout_word(stride));
                self.ir.array_type(element, length, stride)
            }
            Type::Struct(id) => self.make_struct(id, rules),
            Type::Reference(block) => {
                let pointer = self.ir.forward_pointer(StorageClass::PhysicalStorageBuffer);
                self.types.unfinished.push((pointer, block));
                pointer
            }
            Type::LongVector(vector) if vector.component == Scalar::Bool && rules.is_some() => {
                self.fail(Code::NoSpirvForm, "a long vector of booleans in a block is not supported");
                self.void
            }
            other => self.make_simple_type(other),
        }
    }

    fn make_simple_type(&mut self, ty: Type) -> Id {
        match ty {
            Type::Image(image) => self.make_image(image),
            // From 1.6 on, a texel buffer cannot be combined with a sampler.
            Type::SampledImage(image) if image.dim == Dim::Buffer && self.is_since(Version::V1_6) => {
                self.make_image(image)
            }
            Type::SampledImage(image) => {
                let image = self.make_image(image);
                self.ir.intern(Op::TypeSampledImage, None, &[image.into()])
            }
            Type::Sampler { .. } => self.ir.intern(Op::TypeSampler, None, &[]),
            Type::AtomicCounter => self.ty(TypeId::UINT),
            Type::CooperativeMatrix(matrix) => self.cooperative_matrix_type(matrix),
            Type::LongVector(vector) => self.long_vector_type(vector),
            Type::Opaque(id) => {
                let opaque = self.hir.types.opaque(id);
                self.require(&opaque.requirements);
                let operands = self.fixed_operands(&opaque.operands);
                self.ir.intern(opaque.op, None, &operands)
            }
            Type::Pair(first, second) => {
                let members = [self.ty(first), self.ty(second)];
                self.ir.intern(Op::TypeStruct, None, &ids(&members))
            }
            Type::Pointer { class, pointee } => {
                let memory = self.global_memory(pointee, class);
                self.ir.pointer_type(memory.class, memory.pointee)
            }
            _ => self.void,
        }
    }

    pub fn cooperative_matrix_type(&mut self, matrix: CooperativeMatrix) -> Id {
        let component = self.ty(TypeId::scalar(matrix.component));
        let [scope, rows, columns, usage] =
            [matrix.scope, matrix.rows, matrix.columns, matrix.usage].map(|constant| self.unsigned_constant(constant));
        self.ir.intern(Op::TypeCooperativeMatrixKHR, None, &ids(&[component, scope, rows, columns, usage]))
    }

    fn make_numeric(&mut self, Numeric { scalar, shape }: Numeric) -> Id {
        let (op, part, count) = match shape {
            Shape::Scalar => return self.make_scalar(scalar),
            Shape::Vector(size) => (Op::TypeVector, TypeId::scalar(scalar), size),
            Shape::Matrix { columns, rows } if columns > 1 && rows > 1 && scalar.is_float() => {
                (Op::TypeMatrix, TypeId::vector(scalar, rows), columns)
            }
            // SPIR-V has no other matrices. An array of columns is taken apart and put together in the same way.
            Shape::Matrix { columns, rows } => {
                let (column, length) = (self.ty(TypeId::vector(scalar, rows)), self.ir.uint(columns.into()));
                return self.ir.array_type(column, Some(length), None);
            }
        };
        let part = self.ty(part);
        self.ir.intern(op, None, &[part.into(), Operand::literal(count)])
    }

    fn make_scalar(&mut self, scalar: Scalar) -> Id {
        match scalar.kind() {
            ScalarKind::Bool => self.ir.intern(Op::TypeBool, None, &[]),
            ScalarKind::Signed | ScalarKind::Unsigned => self.ir.integer_type(scalar.bits(), scalar.is_signed()),
            ScalarKind::Float => {
                let operands = [scalar.bits()].into_iter().chain(scalar.encoding().map(u32::from));
                self.ir.intern(Op::TypeFloat, None, &operands.map(Operand::Literal).collect::<Operands>())
            }
        }
    }

    fn make_image(&mut self, image: ImageType) -> Id {
        let ImageType { component, dim, arrayed, multisampled, shadow, storage, format } = image;
        let literals = [dim.0, shadow.into(), arrayed.into(), multisampled.into(), 1 + u32::from(storage), format.0];
        let mut operands = ids(&[self.ty(TypeId::scalar(component))]);
        operands.extend(literals.map(Operand::Literal));
        self.ir.intern(Op::TypeImage, None, &operands)
    }

    pub fn array_length(&mut self, length: ArrayLength) -> Option<Id> {
        match length {
            ArrayLength::Fixed(length) => Some(self.ir.uint(length)),
            ArrayLength::Specialized(length) => Some(self.constant(length)),
            ArrayLength::Unsized => None,
        }
    }

    fn make_struct(&mut self, id: StructId, rules: Option<Rules>) -> Id {
        let definition = &self.hir.types.structs[id];
        let inside = |member: &Member| rules.map(|rules| rules.inside(member));
        let members: Vec<Operand> =
            definition.members.iter().map(|member| self.ty_under(member.ty, inside(member)).into()).collect();
        let ty = self.ir.add_global(Op::TypeStruct, None, &members, LocationId::NONE);
        self.finish_struct(ty, id, rules);
        ty
    }

    /// Apart from [`make_struct`](Self::make_struct), to keep the frames of that recursion small.
    #[inline(never)]
    fn finish_struct(&mut self, ty: Id, id: StructId, rules: Option<Rules>) {
        let definition = &self.hir.types.structs[id];
        let outer_span = std::mem::replace(&mut self.span, definition.span);
        self.check_limit(definition.members.len(), Limit::MEMBERS);
        self.name(ty, None, definition.name);
        let layout = rules.map(|rules| (rules, self.layouts.of_struct(self.hir, id, rules)));
        for (index, member) in (0..).zip(&definition.members) {
            self.span = member.span;
            self.name(ty, Some(index), member.name);
            if let Some((rules, layout)) = &layout {
                self.place_member(ty, index, member, layout.offsets[index as usize], rules.inside(member));
            }
            self.decorate_member(ty, index, member, definition.kind == StructKind::Block);
        }
        self.span = outer_span;
    }

    fn place_member(&mut self, ty: Id, index: u32, member: &Member, offset: u64, rules: Rules) {
        let offset = self.layout_word(offset);
        self.mark(ty, Some(index), Decoration::Offset, &[offset]);
        let innermost = self.hir.types.innermost(member.ty);
        if innermost.as_numeric().is_some_and(|numeric| numeric.shape.is_matrix()) {
            let matrix = self.ty(innermost);
            if self.ir[matrix].op != Op::TypeMatrix {
                if rules.row_major {
                    self.fail(Code::NoSpirvForm, "only a matrix of floats can lie in a buffer in this order");
                }
                return;
            }
            let stride = self.layouts.extent(self.hir, innermost, rules).stride as u32;
            self.mark(ty, Some(index), if rules.row_major { Decoration::RowMajor } else { Decoration::ColMajor }, &[]);
            self.mark(ty, Some(index), Decoration::MatrixStride, &[stride]);
        }
    }

    fn layout_word(&mut self, bytes: u64) -> u32 {
        u32::try_from(bytes).unwrap_or_else(|_| {
            self.fail(Code::SpirvLimit, "SPIR-V allows no offset or stride of 4 GiB or more");
            0
        })
    }

    /// Whether `ty` is a reference, or an array of them. SPIR-V wants to know whether those may alias.
    pub fn holds_references(&self, ty: Id) -> bool {
        matches!(self.ir.as_pointer(self.ir.innermost_type(ty)), Some((StorageClass::PhysicalStorageBuffer, _)))
    }
}

/// Whether a vector or matrix is an array with a stride where `rules` hold.
fn lies_as_array(numeric: Numeric, rules: Rules) -> bool {
    match numeric.shape {
        Shape::Scalar => false,
        Shape::Vector(_) => rules.spreads_vectors(),
        Shape::Matrix { columns, rows } => columns == 1 || rows == 1 || !numeric.scalar.is_float(),
    }
}
