//! Types as a debugger sees them. A struct is described once for each layout that it has.

use chiaro_hir::layout::Rules;
use chiaro_hir::{ArrayLength, Numeric, Packing, Scalar, ScalarKind, Shape, StructId, Type, TypeId};
use chiaro_ir::debug::{self, Length, Member};
use chiaro_spirv::{DebugBaseTypeAttributeEncoding as Encoding, StorageClass};

use crate::lowerer::Lowerer;

/// Where the driver chooses the layout, the placeholder offsets are those of tight packing.
const PLACEHOLDER: Rules = Rules { packing: Packing::Scalar, row_major: false };

impl Lowerer<'_> {
    pub(super) fn describe_type(&mut self, ty: TypeId, rules: Option<Rules>) -> debug::TypeId {
        let described = self.refer_to_type(ty, rules);
        while let Some((id, block, rules)) = self.debug.unfinished.pop() {
            self.ir.debug.types[id] = self.describe_struct(block, rules);
        }
        described
    }

    /// Structs wait their turn, since references can chain any number of them, and in cycles.
    fn refer_to_struct(&mut self, id: StructId, rules: Option<Rules>) -> debug::TypeId {
        *self.debug.structs.entry((id, rules)).or_insert_with(|| {
            let described = self.ir.debug.types.push(debug::Type::Opaque { name: Box::default() });
            self.debug.unfinished.push((described, id, rules));
            described
        })
    }

    fn refer_to_type(&mut self, ty: TypeId, rules: Option<Rules>) -> debug::TypeId {
        let is_row_major = rules.is_some_and(|rules| rules.row_major)
            && ty.as_numeric().is_some_and(|numeric| numeric.shape.is_matrix());
        let rules =
            if ty.as_numeric().is_some() { rules.filter(|_| is_row_major) } else { self.rules_that_matter(ty, rules) };
        if let Some(&known) = self.debug.types.get(&(ty, rules)) {
            return known;
        }
        let description = match self.hir.types.get(ty) {
            Type::Struct(id) => return self.refer_to_struct(id, rules),
            Type::Pointer { pointee, .. } => return self.refer_to_type(pointee, None),
            Type::Numeric(numeric) => self.describe_numeric(numeric, is_row_major),
            Type::Array { element, length } => {
                debug::Type::Array { element: self.refer_to_type(element, rules), length: self.describe_length(length) }
            }
            // Version 100 has vectors of at most four components.
            Type::LongVector(vector) => debug::Type::Array {
                element: self.refer_to_type(TypeId::scalar(vector.component), None),
                length: self.describe_length(vector.length),
            },
            Type::Reference(block) => {
                let pointee = self.refer_to_struct(block, Rules::of_block(self.hir, block));
                debug::Type::Pointer { pointee, class: StorageClass::PhysicalStorageBuffer }
            }
            other => debug::Type::Opaque { name: self.opaque_name(other).into() },
        };
        let described = self.ir.debug.types.push(description);
        self.debug.types.insert((ty, rules), described);
        described
    }

    fn describe_length(&mut self, length: ArrayLength) -> Length {
        match length {
            ArrayLength::Fixed(length) => Length::Fixed(length),
            ArrayLength::Specialized(length) => Length::Specialized(self.constant(length)),
            ArrayLength::Unsized => Length::Runtime,
        }
    }

    fn describe_numeric(&mut self, Numeric { scalar, shape }: Numeric, is_row_major: bool) -> debug::Type {
        match shape {
            Shape::Scalar => {
                let encoding = match scalar.kind() {
                    ScalarKind::Bool => Encoding::Boolean,
                    ScalarKind::Signed => Encoding::Signed,
                    ScalarKind::Unsigned => Encoding::Unsigned,
                    // A debugger would take the bits for IEEE 754's, and show a wrong number.
                    ScalarKind::Float if scalar.encoding().is_some() => Encoding::Unspecified,
                    ScalarKind::Float => Encoding::Float,
                };
                debug::Type::Basic { name: scalar_name(scalar).into(), bits: scalar.bits(), encoding }
            }
            Shape::Vector(count) => {
                debug::Type::Vector { component: self.refer_to_type(TypeId::scalar(scalar), None), count: count.into() }
            }
            Shape::Matrix { columns, rows } => {
                let (size, count) = if is_row_major { (columns, rows) } else { (rows, columns) };
                debug::Type::Matrix {
                    vector: self.refer_to_type(TypeId::vector(scalar, size), None),
                    count: count.into(),
                    column_major: !is_row_major,
                }
            }
        }
    }

    fn describe_struct(&mut self, id: StructId, rules: Option<Rules>) -> debug::Type {
        let (definition, placing) = (&self.hir.types.structs[id], rules.unwrap_or(PLACEHOLDER));
        let layout = self.layouts.of_struct(self.hir, id, placing);
        let describe = |(member, &offset): (&chiaro_hir::Member, &u64)| Member {
            declaration: self.declaration(member.name, member.span),
            ty: self.refer_to_type(member.ty, rules.map(|rules| rules.inside(member))),
            offset,
            bytes: self.layouts.extent(self.hir, member.ty, placing.inside(member)).size,
        };
        let members = definition.members.iter().zip(&layout.offsets).map(describe).collect();
        let declaration = self.declaration(definition.name, definition.span);
        debug::Type::Struct { declaration, bytes: layout.extent.size, laid_out: rules.is_some(), members }
    }

    fn opaque_name(&self, ty: Type) -> String {
        match ty {
            Type::Image(image) | Type::SampledImage(image) => {
                let kind = if image.storage {
                    "image"
                } else if matches!(ty, Type::Image(_)) {
                    "texture"
                } else {
                    "sampler"
                };
                let suffixes = [(image.multisampled, "MS"), (image.arrayed, "Array"), (image.shadow, "Shadow")];
                let suffixes: String =
                    suffixes.into_iter().filter_map(|(applies, suffix)| applies.then_some(suffix)).collect();
                format!("{kind}{:?}{suffixes}<{}>", image.dim, scalar_name(image.component))
            }
            Type::CooperativeMatrix(matrix) => {
                let size =
                    |extent| self.hir.constants.as_integer(extent).map_or("?".into(), |extent| extent.to_string());
                format!("coopmat<{}, {}x{}>", scalar_name(matrix.component), size(matrix.rows), size(matrix.columns))
            }
            Type::Opaque(id) => self.session.symbols[self.hir.types.opaque(id).name].into(),
            Type::AtomicCounter => "atomic_uint".into(),
            Type::Sampler { .. } => "sampler".into(),
            _ => "unknown".into(),
        }
    }
}

fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::I8 => "int8_t",
        Scalar::U8 => "uint8_t",
        Scalar::I16 => "int16_t",
        Scalar::U16 => "uint16_t",
        Scalar::I32 => "int",
        Scalar::U32 => "uint",
        Scalar::I64 => "int64_t",
        Scalar::U64 => "uint64_t",
        Scalar::F16 => "float16_t",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        Scalar::BF16 => "bfloat16_t",
        Scalar::E4M3 => "floate4m3_t",
        Scalar::E5M2 => "floate5m2_t",
        Scalar::E2M3 => "floate2m3_t",
        Scalar::E3M2 => "floate3m2_t",
        Scalar::E2M1 => "floate2m1_t",
        Scalar::UE8M0 => "floatue8m0_t",
        Scalar::MxInt8 => "floatmxint8_t",
    }
}
