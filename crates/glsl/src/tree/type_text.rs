//! Types and qualifiers in the tree's words.

use chiaro_hir::layout::Rules;
use chiaro_hir::{
    ArrayLength, Contents, ExpressionId, ExpressionKind, Flags, Function, Numeric, Packing, Passing, Precision,
    Qualifiers, Scalar, Shape, Slot, Storage, StructId, StructKind, Type, TypeId, VariableId,
};
use chiaro_spirv::{BuiltIn, Dim, ImageFormat, StorageClass};

use super::Printer;
use crate::array::Owner;
use crate::extension::Extension::NV_fragment_shader_barycentric;
use crate::layout_qualifier::format_name;
use crate::qualifier::flag_name;
use crate::stage::Stage;

/// A struct with more scalars than this in its nested structs is not spelt out: the text could be exponential.
const MOST_LEAVES_SPELT: u64 = 1 << 20;
const DEEPEST_STRUCT_SPELT: usize = 12;

/// The flags, in the order in which they are printed.
const FLAG_ORDER: [Flags; 26] = {
    use Flags as F;
    [
        F::INVARIANT,
        F::PRECISE,
        F::CENTROID,
        F::SMOOTH,
        F::FLAT,
        F::NO_PERSPECTIVE,
        F::EXPLICIT_INTERPOLATION,
        F::PER_VERTEX,
        F::PER_PRIMITIVE,
        F::PER_VIEW,
        F::PER_TASK,
        F::PATCH,
        F::SAMPLE,
        F::COHERENT,
        F::DEVICE_COHERENT,
        F::QUEUE_FAMILY_COHERENT,
        F::WORKGROUP_COHERENT,
        F::SUBGROUP_COHERENT,
        F::SHADER_CALL_COHERENT,
        F::NON_PRIVATE,
        F::VOLATILE,
        F::NON_TEMPORAL,
        F::RESTRICT,
        F::READ_ONLY,
        F::WRITE_ONLY,
        F::NON_UNIFORM,
    ]
};

/// A declaration, as far as its text goes.
#[derive(Clone, Copy)]
struct Declared<'a> {
    storage: &'a str,
    ty: TypeId,
    qualifiers: Qualifiers,
    owner: Option<Owner>,
    class: Option<StorageClass>,
}

impl<'a> Declared<'a> {
    fn value(storage: &'a str, ty: TypeId, precision: Precision) -> Self {
        let mut qualifiers = Qualifiers::default();
        qualifiers.precision = precision;
        Self { storage, ty, qualifiers, owner: None, class: None }
    }
}

fn storage_name(storage: Storage, qualifiers: &Qualifiers) -> &'static str {
    use StorageClass as C;
    match storage {
        Storage::Constant => "const",
        _ if qualifiers.flags.contains(Flags::IMMUTABLE) => "const (read only)",
        Storage::Local => "temp",
        Storage::Parameter(Passing::Out) | Storage::Global(C::Output) => "out",
        Storage::Parameter(Passing::InOut) => "inout",
        Storage::Parameter(_) | Storage::Global(C::Input) => "in",
        Storage::Global(C::Private) if qualifiers.flags.intersects(Flags::NON_UNIFORM | Flags::CENTROID) => "temp",
        Storage::Global(C::Uniform | C::UniformConstant | C::AtomicCounter | C::PushConstant) => "uniform",
        Storage::Global(C::StorageBuffer | C::PhysicalStorageBuffer | C::ShaderRecordBufferKHR) => "buffer",
        Storage::Global(C::Workgroup) => "shared",
        Storage::Global(C::RayPayloadKHR) => "rayPayloadNV",
        Storage::Global(C::IncomingRayPayloadKHR) => "rayPayloadInNV",
        Storage::Global(C::HitAttributeKHR) => "hitAttributeNV",
        Storage::Global(C::CallableDataKHR) => "callableDataNV",
        Storage::Global(C::IncomingCallableDataKHR) => "callableDataInNV",
        Storage::Global(C::TaskPayloadWorkgroupEXT) => "taskPayloadSharedEXT",
        Storage::Global(_) => "global",
    }
}

/// The built-ins that have a storage qualifier to themselves.
fn builtin_storage(built_in: BuiltIn, storage: &str) -> Option<&'static str> {
    Some(match (built_in, storage) {
        (BuiltIn::Position, "out") => "gl_Position",
        (BuiltIn::PointSize, "out") => "gl_PointSize",
        (BuiltIn::FragCoord, _) => "gl_FragCoord",
        (BuiltIn::FragDepth, _) => "gl_FragDepth",
        (BuiltIn::FrontFacing, _) => "gl_FrontFacing",
        (BuiltIn::PointCoord, _) => "gl_PointCoord",
        (BuiltIn::VertexId, _) => "gl_VertexId",
        (BuiltIn::InstanceId, _) => "gl_InstanceId",
        _ => return None,
    })
}

impl Printer<'_, '_> {
    pub(super) fn value_type(&self, storage: &str, ty: TypeId, precision: Precision) -> String {
        self.text(Declared::value(storage, ty, precision))
    }

    pub(super) fn variable_type(&self, id: VariableId) -> String {
        self.text(self.variable(id))
    }

    pub(super) fn place_type(&self, place: ExpressionId) -> String {
        self.text(self.place(place))
    }

    /// An element is a temporary that keeps its array's other qualifiers.
    pub(super) fn element_type(&self, element: ExpressionId) -> String {
        self.text(Declared { storage: "temp", ..self.place(element) })
    }

    fn variable(&self, id: VariableId) -> Declared<'static> {
        let variable = &self.checker.module[id];
        let (mut qualifiers, block) = (variable.qualifiers, self.checker.block_of(variable));
        let class = if let Storage::Global(class) = variable.storage { Some(class) } else { None };
        if let Some(block) = block.map(|block| self.checker.module.types.structs[block].qualifiers) {
            qualifiers.flags |= block.flags;
            qualifiers.inherit(&block, &[Slot::Align]);
        }
        let is_interpolated = matches!(
            (self.checker.language.stage, class),
            (Stage::Fragment, Some(StorageClass::Input)) | (Stage::Vertex, Some(StorageClass::Output))
        );
        if is_interpolated
            && block.is_none()
            && qualifiers.built_in.is_none()
            && !qualifiers.flags.intersects(Flags::INTERPOLATION - Flags::PER_VERTEX)
        {
            qualifiers.flags |= Flags::SMOOTH;
        }
        Declared {
            storage: storage_name(variable.storage, &qualifiers),
            ty: variable.ty,
            qualifiers,
            owner: Some(Owner::Variable(id)),
            class,
        }
    }

    fn place(&self, mut expression: ExpressionId) -> Declared<'static> {
        let module = &*self.checker.module;
        let mut path = Vec::new();
        let mut declared = loop {
            expression = match module[expression].kind {
                ExpressionKind::Variable(id) => break self.variable(id),
                // No type is this deep, so the rest of a longer chain is of vectors, which have nothing to hand on.
                ExpressionKind::Member { base, .. } | ExpressionKind::Index { base, .. }
                    if path.len() <= chiaro_base::limits::TYPE_DEPTH =>
                {
                    path.push(expression);
                    base
                }
                _ => break Declared::value("temp", module[expression].ty, module[expression].precision),
            };
        };
        for step in path.into_iter().rev() {
            declared = match (module[step].kind, module.types.as_struct(declared.ty)) {
                (ExpressionKind::Member { index, .. }, Some(id)) => self.member_of(declared, id, index),
                _ => Declared { ty: module[step].ty, owner: None, ..declared },
            };
        }
        declared
    }

    fn member_of<'a>(&self, whole: Declared<'a>, id: StructId, index: u32) -> Declared<'a> {
        let module = &*self.checker.module;
        let (definition, member) = (&module.types.structs[id], &module.types.structs[id].members[index as usize]);
        let mut part =
            Declared { ty: member.ty, qualifiers: member.qualifiers, owner: Some(Owner::Member(id, index)), ..whole };
        let is_explicit = |packing| matches!(packing, Packing::Std140 | Packing::Std430 | Packing::Scalar);
        if definition.kind == StructKind::Plain {
            part.storage = if self.checker.tree_notes.local_structs.contains(&id) { "temp" } else { "global" };
            let contents = module.types.contents(member.ty);
            if contents.intersects(Contents::MATRIX | Contents::STRUCT) {
                part.qualifiers.flags |= whole.qualifiers.flags & Flags::MATRIX_ORDER;
            }
            if contents.intersects(Contents::MATRIX | Contents::STRUCT | Contents::ARRAY) {
                part.qualifiers.packing = whole.qualifiers.packing.filter(|&packing| is_explicit(packing));
            }
            return part;
        }
        part.storage =
            whole.class.map_or(part.storage, |class| storage_name(Storage::Global(class), &member.qualifiers));
        // The tree shows these on the block alone.
        part.qualifiers.flags -= definition.qualifiers.flags
            & (Flags::PRECISE | Flags::PER_VERTEX | Flags::NON_PRIVATE | (Flags::ANY_COHERENT - Flags::COHERENT));
        if let Some(rules) = Rules::of_block(module, id).filter(|rules| {
            is_explicit(rules.packing)
                && (self.checker.tree_notes.packed_blocks.contains(&id)
                    || definition.qualifiers.flags.contains(Flags::PER_TASK))
        }) {
            let offset = self.layouts.borrow_mut().of_struct(module, id, rules).offsets[index as usize];
            part.qualifiers.set(Slot::Offset, offset as u32);
        } else if part.qualifiers.has(Slot::XfbOffset) {
            part.qualifiers.inherit(&whole.qualifiers, &[Slot::XfbBuffer]);
        }
        part
    }

    fn text(&self, declared: Declared<'_>) -> String {
        let Declared { qualifiers, storage, .. } = declared;
        let mut text = self.layout_text(declared);
        for flag in FLAG_ORDER.into_iter().filter(|&flag| qualifiers.flags.contains(flag)) {
            text += " ";
            text += &match flag {
                Flags::PRECISE => "noContraction".into(),
                Flags::NON_UNIFORM => "nonuniform".into(),
                Flags::PER_PRIMITIVE => "perprimitiveNV".into(),
                Flags::PER_VERTEX if self.checker.language.is_enabled(NV_fragment_shader_barycentric) => {
                    "pervertexNV".into()
                }
                _ => flag_name(flag),
            };
        }
        text += " ";
        text += qualifiers.built_in.and_then(|built_in| builtin_storage(built_in, storage)).unwrap_or(storage);
        let mut ty = declared.ty;
        while let Some((element, length)) = self.checker.module.types.as_array(ty) {
            text += &match length {
                ArrayLength::Fixed(length) => format!(" {length}-element array of"),
                ArrayLength::Specialized(length) => {
                    format!(" {}-element array of", self.checker.module.default_integer(length).unwrap_or(1))
                }
                ArrayLength::Unsized => match declared.owner.map(|owner| self.checker.implicit_length(owner)) {
                    Some(Some(length)) => format!(" unsized {length}-element array of"),
                    _ => " runtime-sized array of".into(),
                },
            };
            ty = element;
        }
        if self.checker.language.has_precision() {
            text += ["", " lowp", " mediump", " highp"][qualifiers.precision as usize];
        }
        text += &format!(" {}", self.element_text(Declared { ty, ..declared }));
        text + &qualifiers.built_in.map_or(String::new(), |built_in| format!(" {built_in:?}"))
    }

    fn layout_text(&self, Declared { qualifiers, ty, class, owner, .. }: Declared<'_>) -> String {
        let number = |slot, name: &str| qualifiers.get(slot).map(|value| format!("{name}={value}"));
        let is_whole = matches!(owner, Some(Owner::Variable(_)));
        let format =
            self.checker.storage_image(ty).map(|image| image.format).filter(|&format| format != ImageFormat::Unknown);
        let order = qualifiers.flags & Flags::MATRIX_ORDER;
        let parts = [
            number(Slot::Location, "location"),
            number(Slot::Component, "component"),
            number(Slot::Index, "index"),
            number(Slot::Set, "set"),
            number(Slot::Binding, "binding"),
            number(Slot::Stream, "stream"),
            (!order.is_empty()).then(|| flag_name(order)),
            qualifiers.packing.map(|packing| format!("{packing:?}").to_lowercase()),
            number(Slot::Offset, "offset"),
            number(Slot::Align, "align"),
            format.map(format_name),
            number(Slot::XfbBuffer, "xfb_buffer").filter(|_| qualifiers.has(Slot::XfbOffset)),
            number(Slot::XfbOffset, "xfb_offset"),
            number(Slot::XfbStride, "xfb_stride"),
            number(Slot::InputAttachmentIndex, "input_attachment_index"),
            (is_whole && class == Some(StorageClass::PushConstant)).then(|| "push_constant".into()),
            (is_whole && class == Some(StorageClass::ShaderRecordBufferKHR)).then(|| "shaderRecordNV".into()),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        if parts.is_empty() { String::new() } else { format!("layout( {})", parts.join(" ")) }
    }

    fn element_text(&self, declared: Declared<'_>) -> String {
        let types = &self.checker.module.types;
        let scalar_name = |scalar| self.checker.type_name(TypeId::scalar(scalar));
        match types.get(declared.ty) {
            Type::Numeric(Numeric { scalar, shape: Shape::Vector(size) }) => {
                format!("{size}-component vector of {}", scalar_name(scalar))
            }
            Type::Numeric(Numeric { scalar, shape: Shape::Matrix { columns, rows } }) => {
                format!("{columns}X{rows} matrix of {}", scalar_name(scalar))
            }
            Type::Reference(_) => "reference".into(),
            Type::Struct(id) => {
                let definition = &types.structs[id];
                let kind = if definition.kind == StructKind::Block { "block" } else { "structure" };
                if types.depth(declared.ty) > DEEPEST_STRUCT_SPELT && types.leaves(declared.ty) > MOST_LEAVES_SPELT {
                    return format!("{kind}{{...}}");
                }
                let member = |(index, member): (u32, &chiaro_hir::Member)| {
                    format!("{} {}", self.text(self.member_of(declared, id, index)), self.checker.text(member.name))
                };
                format!("{kind}{{{}}}", (0..).zip(&definition.members).map(member).collect::<Vec<_>>().join(", "))
            }
            Type::LongVector(_) | Type::CooperativeMatrix(_) | Type::Opaque(_)
                if let Some(text) = self.parameters_first(declared.ty) =>
            {
                text
            }
            Type::Opaque(_) => {
                self.checker.type_name(declared.ty).replace("accelerationStructureEXT", "accelerationStructureNV")
            }
            _ => self.checker.type_name(declared.ty),
        }
    }

    /// The tree writes `coopmat<float, 3, 16, 16, 0>` as `coopmat<3, 16, 16, 0> float`, and a tensor without its name.
    fn parameters_first(&self, ty: TypeId) -> Option<String> {
        let written = self.checker.type_name(ty);
        let (name, rest) = written.split_once('<')?;
        let (component, parameters) = rest.split_once(", ")?;
        Some(format!("{}<{parameters} {component}", if name == "tensorARM" { "" } else { name }))
    }

    pub(super) fn mangled_name(&self, function: &Function) -> String {
        let parameters = function.parameters.iter().map(|&id| self.mangled_type(self.checker.module[id].ty, 0) + ";");
        format!("{}({}", self.checker.text(function.name), parameters.collect::<String>())
    }

    fn mangled_type(&self, mut ty: TypeId, depth: usize) -> String {
        let types = &self.checker.module.types;
        let mut dimensions = String::new();
        while let Some((element, length)) = types.as_array(ty) {
            dimensions += &if let ArrayLength::Fixed(length) = length { format!("[{length}]") } else { "[]".into() };
            ty = element;
        }
        let letters = |scalar| match scalar {
            Scalar::F32 => "f".into(),
            Scalar::F64 => "d".into(),
            Scalar::I32 => "i".into(),
            Scalar::U32 => "u".into(),
            Scalar::Bool => "b".into(),
            _ => format!("{scalar:?}").to_lowercase(),
        };
        let name = match types.get(ty) {
            Type::Numeric(Numeric { scalar, shape: Shape::Matrix { columns, rows } }) => {
                format!("m{}{columns}{rows}", letters(scalar))
            }
            Type::Numeric(Numeric { scalar, shape }) => {
                format!("{}{}{}", if shape.rows() > 1 { "v" } else { "" }, letters(scalar), shape.rows())
            }
            Type::Struct(id) if depth < DEEPEST_STRUCT_SPELT => {
                let members = types.structs[id]
                    .members
                    .iter()
                    .map(|member| format!("-{}", self.mangled_type(member.ty, depth + 1)));
                format!("struct-{}{}1", self.checker.text(types.structs[id].name), members.collect::<String>())
            }
            Type::SampledImage(image) | Type::Image(image) => {
                let component = if image.component == Scalar::F32 { String::new() } else { letters(image.component) };
                let family = if image.storage {
                    "I"
                } else if types.get(ty) == Type::Image(image) {
                    "t"
                } else {
                    "s"
                };
                let dim = [
                    (Dim::Dim1D, "1"),
                    (Dim::Dim2D, "2"),
                    (Dim::Dim3D, "3"),
                    (Dim::Cube, "C"),
                    (Dim::Rect, "R2"),
                    (Dim::Buffer, "B"),
                ];
                let dim = dim.into_iter().find(|row| row.0 == image.dim).map_or("P", |row| row.1);
                let mark = |present, letter| if present { letter } else { "" };
                format!(
                    "{component}{family}{}{}{dim}{}1",
                    mark(image.arrayed, "A"),
                    mark(image.shadow, "S"),
                    mark(image.multisampled, "M")
                )
            }
            Type::AtomicCounter => "au1".into(),
            _ => "1".into(),
        };
        name + &dimensions
    }
}
