//! Values of a halted run, which are only read as far as they are looked at.
//!
//! Where a value is stored, its SPIR-V type gives the shape, since compilers describe matrices and buffers loosely. The
//! debug type gives the names, and the shape of a variable that exists only in pieces.

use chiaro_eval::{Numeric, Scalar, ScalarKind, Shape};
use chiaro_interp::types::{ImageType, Kind};
use chiaro_interp::{Extent, Shader, Stop, Storage};
use chiaro_ir::debug::{Length, Type, TypeId};
use chiaro_spirv::{DebugBaseTypeAttributeEncoding as Encoding, SourceLanguage, StorageClass};

use crate::{Error, Result, fail};

/// Why there is no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Absence {
    #[error("optimised out")]
    OptimizedOut,
    #[error("uninitialised")]
    Uninitialized,
    #[error("not declared yet")]
    Undeclared,
    #[error("not used by the shader")]
    Unused,
    #[error("out of bounds")]
    OutOfBounds,
    #[error("only there while an invocation runs")]
    NotRunning,
}

pub type Cell = std::result::Result<u64, Absence>;

#[derive(Clone)]
pub enum Data {
    Absent(Absence),
    Stored(Storage),
    /// Column by column.
    Numbers(Numeric, Vec<Cell>),
    /// The channels from `first` on of the texel at `offset` in an image.
    Texel {
        ty: Numeric,
        buffer: usize,
        offset: usize,
        first: u32,
    },
}

#[derive(Clone)]
pub struct Value<'a> {
    pub shader: &'a Shader<'a>,
    pub described: Option<TypeId>,
    pub data: Data,
    /// What stands in for the parts at these paths, the latest last.
    pieces: Vec<(&'a [u32], Data)>,
}

#[derive(Clone, Copy)]
pub enum Form {
    Numeric(Numeric),
    Array(u32),
    Struct(u32),
    /// A buffer reference.
    Pointer,
    Image(ImageType),
    Opaque,
}

impl Form {
    /// The number of parts.
    pub fn count(self) -> u32 {
        match self {
            Self::Numeric(Numeric { shape: Shape::Vector(count) | Shape::Matrix { columns: count, .. }, .. }) => {
                count.into()
            }
            Self::Array(count) | Self::Struct(count) => count,
            _ => 0,
        }
    }
}

/// Slang counts as HLSL.
pub fn is_hlsl(shader: &Shader<'_>) -> bool {
    matches!(shader.module.debug.language, Some((SourceLanguage::HLSL | SourceLanguage::Slang, _)))
}

impl<'a> Value<'a> {
    pub fn new(shader: &'a Shader<'a>, described: Option<TypeId>, data: Data) -> Self {
        // Some compilers describe the pointer through which a variable is reached.
        let pointee = described.map(|ty| match shader.module.debug.types[ty] {
            Type::Pointer { pointee, class } if class != StorageClass::PhysicalStorageBuffer => pointee,
            _ => ty,
        });
        Self { shader, described: pointee, data, pieces: Vec::new() }
    }

    pub fn computed(shader: &'a Shader<'a>, value: chiaro_eval::Value) -> Self {
        Self::new(shader, None, Data::Numbers(value.ty(), value.components().iter().copied().map(Ok).collect()))
    }

    pub fn assign(&mut self, path: &'a [u32], data: Data) {
        if path.is_empty() {
            (self.data, self.pieces) = (data, Vec::new());
        } else {
            self.pieces.push((path, data));
        }
    }

    /// Only if nothing of it is left.
    pub fn absence(&self) -> Option<Absence> {
        let Data::Absent(absence) = self.data else { return None };
        self.pieces.iter().all(|(_, piece)| matches!(piece, Data::Absent(_))).then_some(absence)
    }

    pub fn is_hlsl(&self) -> bool {
        is_hlsl(self.shader)
    }

    pub fn debug_type(&self) -> Option<&'a Type> {
        self.described.map(|ty| &self.shader.module.debug.types[ty])
    }

    /// The scalar, vector or matrix that a debug type is.
    fn numeric(&self, ty: TypeId, depth: u32) -> Option<Numeric> {
        let size = |count: u32| (1..=4).contains(&count).then_some(count as u8);
        Some(match (&self.shader.module.debug.types[ty], depth) {
            (&Type::Basic { bits, encoding, .. }, _) => {
                let scalar = match encoding {
                    Encoding::Boolean => Scalar::Bool,
                    Encoding::Float => Scalar::of(ScalarKind::Float, bits)?,
                    Encoding::Signed => Scalar::of(ScalarKind::Signed, bits)?,
                    Encoding::Unsigned => Scalar::of(ScalarKind::Unsigned, bits)?,
                    _ => return None,
                };
                Numeric { scalar, shape: Shape::Scalar }
            }
            (&Type::Vector { component, count }, ..2) => {
                Numeric { shape: Shape::vector(size(count)?), ..self.numeric(component, 2)? }
            }
            (&Type::Matrix { vector, count, column_major }, 0) => {
                let (vector, count) = (self.numeric(vector, 1)?, size(count)?);
                let (columns, rows) =
                    if column_major { (count, vector.shape.rows()) } else { (vector.shape.rows(), count) };
                Numeric { shape: Shape::Matrix { columns, rows }, ..vector }
            }
            _ => return None,
        })
    }

    fn described_form(&self) -> Form {
        match (self.debug_type(), self.described.and_then(|ty| self.numeric(ty, 0))) {
            (_, Some(numeric)) => Form::Numeric(numeric),
            (Some(&Type::Array { length, .. }), _) => Form::Array(match length {
                Length::Fixed(count) => count,
                Length::Specialized(constant) => self.shader.word(constant).unwrap_or(0),
                Length::Runtime => 0,
            }),
            (Some(Type::Struct { members, .. }), _) => Form::Struct(members.len() as u32),
            _ => Form::Opaque,
        }
    }
}

/// One lane of a halted run.
#[derive(Clone, Copy)]
pub struct Reader<'v> {
    pub stop: Stop<'v>,
    pub lane: usize,
}

impl Reader<'_> {
    /// Sees through what the source does not have: pointers to variables, and the struct around a structured buffer.
    pub fn settle<'a>(self, mut value: Value<'a>) -> Value<'a> {
        let (shader, Data::Stored(storage)) = (value.shader, &value.data) else { return value };
        let is_wrapper = |members: &[chiaro_interp::types::Member]| {
            matches!(members, [only] if matches!(shader.elements(only.layout), Some((_, None, _))))
                && shader.name(storage.layout.ty, Some(0)).is_none_or(|name| name.starts_with("__"))
        };
        match shader.ty(storage.layout.ty).map(|ty| &ty.kind) {
            Ok(&Kind::Pointer { class, .. }) if class != StorageClass::PhysicalStorageBuffer => {
                value.data = self
                    .stop
                    .follow(shader, *storage, self.lane)
                    .map_or(Data::Absent(Absence::OutOfBounds), Data::Stored);
                value
            }
            Ok(Kind::Struct(members)) if value.is_hlsl() && is_wrapper(members) => self.part(&value, 0),
            _ => value,
        }
    }

    pub fn form(self, value: &Value<'_>) -> Form {
        let storage = match value.data {
            Data::Absent(_) => return value.described_form(),
            Data::Numbers(ty, _) | Data::Texel { ty, .. } => return Form::Numeric(ty),
            Data::Stored(storage) => storage,
        };
        let Ok(ty) = value.shader.ty(storage.layout.ty) else { return Form::Opaque };
        match (&ty.kind, ty.numeric) {
            (Kind::Pointer { .. }, _) => Form::Pointer,
            // A boolean in a buffer is an integer, and optimising may change an integer's sign.
            (_, Some(stored)) => match value.described_form() {
                Form::Numeric(Numeric { scalar, .. })
                    if stored.scalar.is_integer() && !scalar.is_float() && scalar.bits() == stored.scalar.bits() =>
                {
                    Form::Numeric(Numeric { scalar, ..stored })
                }
                _ => Form::Numeric(stored),
            },
            (Kind::Struct(members), _) => Form::Struct(members.len() as u32),
            (Kind::Sequence { .. } | Kind::Cooperative { .. }, _) => {
                Form::Array(self.stop.count(value.shader, storage))
            }
            (&(Kind::Image(image) | Kind::SampledImage(image)), _) => Form::Image(image),
            _ => Form::Opaque,
        }
    }

    /// The members that the debug type lists, if they are those of the value.
    fn members<'a>(self, value: &Value<'a>) -> Option<&'a [chiaro_ir::debug::Member]> {
        let Type::Struct { members, .. } = value.debug_type()? else { return None };
        matches!(self.form(value), Form::Struct(count) if count as usize == members.len()).then_some(members)
    }

    /// Empty for a base class.
    pub fn member_name<'a>(self, value: &Value<'a>, index: u32) -> std::borrow::Cow<'a, str> {
        match (self.members(value), &value.data) {
            (Some(members), _) => (*members[index as usize].declaration.name).into(),
            (None, Data::Stored(storage)) => {
                value.shader.name(storage.layout.ty, Some(index)).map_or_else(|| format!("_{index}").into(), Into::into)
            }
            _ => "".into(),
        }
    }

    /// A member, an element, a column or a component.
    pub fn part<'a>(self, whole: &Value<'a>, index: u32) -> Value<'a> {
        let described = match whole.debug_type() {
            Some(
                &(Type::Vector { component: part, .. }
                | Type::Matrix { vector: part, .. }
                | Type::Array { element: part, .. }),
            ) => Some(part),
            _ => self.members(whole).and_then(|members| members.get(index as usize)).map(|member| member.ty),
        };
        let data = match &whole.data {
            Data::Absent(absence) => Some(Data::Absent(*absence)),
            Data::Stored(storage) => self.stop.part(whole.shader, *storage, index).map(Data::Stored),
            &Data::Texel { ty, buffer, offset, first } => {
                Some(Data::Texel { ty: Numeric { shape: Shape::Scalar, ..ty }, buffer, offset, first: first + index })
            }
            Data::Numbers(ty, cells) => {
                let size = if ty.shape.is_matrix() { ty.shape.rows() } else { 1 };
                let part = |cells: &[Cell]| Data::Numbers(Numeric { shape: Shape::vector(size), ..*ty }, cells.into());
                cells.chunks(size.into()).nth(index as usize).map(part)
            }
        };
        let mut part = Value::new(whole.shader, described, data.unwrap_or(Data::Absent(Absence::OutOfBounds)));
        for (path, data) in whole.pieces.iter().filter(|(path, _)| path[0] == index) {
            part.assign(&path[1..], data.clone());
        }
        self.settle(part)
    }

    /// What a buffer reference points to.
    pub fn follow<'a>(self, pointer: &Value<'a>) -> Value<'a> {
        let target = match pointer.data {
            Data::Stored(storage) => self.stop.follow(pointer.shader, storage, self.lane),
            _ => None,
        };
        let described =
            if let Some(&Type::Pointer { pointee, .. }) = pointer.debug_type() { Some(pointee) } else { None };
        Value::new(pointer.shader, described, target.map_or(Data::Absent(Absence::OutOfBounds), Data::Stored))
    }

    /// Also one of a base class.
    pub fn member<'a>(self, whole: &Value<'a>, name: &str) -> Option<Value<'a>> {
        let mut candidates = vec![whole.clone()];
        // Debug types may form a cycle.
        for _ in 0..chiaro_base::limits::TYPE_DEPTH {
            let whole = candidates.pop()?;
            let Form::Struct(count) = self.form(&whole) else { continue };
            for index in 0..count {
                match &*self.member_name(&whole, index) {
                    "" => candidates.push(self.part(&whole, index)),
                    own if own == name => return Some(self.part(&whole, index)),
                    _ => {}
                }
            }
        }
        None
    }

    /// Of a scalar or a buffer reference.
    pub fn cell(self, value: &Value<'_>) -> Cell {
        let bits = match &value.data {
            Data::Absent(absence) => Err(*absence),
            Data::Numbers(_, cells) => cells[0],
            &Data::Texel { ty, buffer, offset, first } => {
                let channel = |(channels, _): ([u64; 4], _)| channels.get(first as usize).copied();
                self.stop.texel(buffer, offset, ty.scalar).and_then(channel).ok_or(Absence::OutOfBounds)
            }
            Data::Stored(storage) => {
                let absence = if storage.is_transient() { Absence::Uninitialized } else { Absence::OutOfBounds };
                self.stop.scalar(value.shader, *storage, self.lane).ok_or(absence)
            }
        }?;
        let is_bool = matches!(self.form(value), Form::Numeric(Numeric { scalar: Scalar::Bool, .. }));
        Ok(if is_bool { (bits != 0).into() } else { bits })
    }

    /// The scalars of a scalar, a vector or a matrix.
    pub fn cells(self, value: &Value<'_>) -> Vec<Cell> {
        let parts = |value: &Value<'_>| -> Vec<Cell> {
            match self.form(value).count() {
                0 => vec![self.cell(value)],
                count => (0..count.min(4)).map(|index| self.cell(&self.part(value, index))).collect(),
            }
        };
        match self.form(value) {
            Form::Numeric(Numeric { shape: Shape::Matrix { columns, rows }, .. }) => {
                // A column of which nothing is left may have lost its shape too.
                let column = |index: u8| parts(&self.part(value, index.into())).into_iter().cycle().take(rows.into());
                (0..columns).flat_map(column).collect()
            }
            _ => parts(value),
        }
    }

    pub fn numbers(self, value: &Value<'_>) -> Result<chiaro_eval::Value> {
        let ty = match (value.absence(), self.form(value)) {
            (Some(absence), _) => return Err(Error::Absent(absence)),
            (_, Form::Numeric(ty)) => ty,
            (_, Form::Pointer) => Numeric { scalar: Scalar::U64, shape: Shape::Scalar },
            _ => fail!("`{}` is not a number, a vector or a matrix", self.type_name(value)),
        };
        let cells: std::result::Result<Vec<_>, _> = self.cells(value).into_iter().collect();
        Ok(chiaro_eval::Value::new(ty, cells.map_err(Error::Absent)?))
    }

    /// `None` unless the value is in a buffer, an image or shared memory.
    pub fn extent(self, value: &Value<'_>) -> Option<Extent> {
        match &value.data {
            Data::Absent(_) | Data::Numbers(..) => None,
            Data::Stored(storage) => self.stop.extent(value.shader, *storage),
            &Data::Texel { ty, buffer, offset, .. } => {
                self.stop.texel(buffer, offset, ty.scalar).map(|(_, extent)| extent)
            }
        }
    }

    /// A texel of the first level. The layer follows the other coordinates.
    pub fn texel<'a>(self, image: &Value<'a>, ty: ImageType, coordinates: &[i64]) -> Result<Value<'a>> {
        let bound = if let Data::Stored(handle) = image.data { self.stop.image(handle, self.lane) } else { None };
        let Some((buffer, layout)) = bound.and_then(|(index, buffer)| Some((index, buffer.image.as_ref()?))) else {
            fail!("no image is bound there")
        };
        let has_layers = ty.is_arrayed || ty.dim == chiaro_spirv::Dim::Cube;
        let (position, layer) = match coordinates {
            [position @ .., layer] if has_layers => (position, *layer),
            _ => (coordinates, 0),
        };
        let offset = layout.offset(0, layer, std::array::from_fn(|axis| position.get(axis).copied().unwrap_or(0)));
        let Some(offset) = offset else { fail!("texel {coordinates:?} is out of bounds") };
        // HLSL declares the channels that it reads, which are taken to be those that the image has.
        let count = if image.is_hlsl() { layout.format.channels() } else { 4 };
        let ty = Numeric { scalar: ty.scalar, shape: Shape::vector(count as u8) };
        Ok(Value::new(image.shader, None, Data::Texel { ty, buffer, offset, first: 0 }))
    }
}
