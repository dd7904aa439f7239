//! Generic signatures, and their matching against a call.
//!
//! A row holds no pointer, and its name is an arm of a `match`, so the loader has nothing to relocate.

use chiaro_hir::{ArrayLength, Contents, LongVector, Numeric, Passing, Scalar, Shape, Type, TypeId};
use chiaro_spirv::{Dim, Op, StorageClass};

use super::operation::Operation;
use super::{Family, Overload};
use crate::availability::{ALWAYS, Availability};
use crate::checker::Checker;
use crate::extension::Extension;
use crate::long_vector::StandIn;
use crate::type_name::arithmetic_availability;

/// Defines a family's `rows` function from lines of `"name" => row, row;`.
macro_rules! table {
    ($($name:pat => $($row:expr),+;)+) => {
        pub(super) fn rows(name: &str) -> Option<&'static [Row]> {
            Some(match name {
                $($name => const { &[$($row),+] },)+
                _ => return None,
            })
        }
    };
}

/// A type, in terms of the row's generic type.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Pattern {
    Void,
    Generic,
    Component,
    /// The generic shape, of another scalar.
    Like(Scalar),
    /// The generic type, as an integer with or without a sign.
    Integer {
        signed: bool,
    },
    Column,
    Row,
    Transposed,
    Fixed(Numeric),
    /// An array of float vectors.
    Array {
        size: u8,
        length: u8,
    },
    Long(Scalar, u8),
    Opaque(Op),
    /// Of the generic scalar, as is its texel.
    Sampler {
        dim: u8,
        arrayed: bool,
    },
    Attachment,
    Texel,
    /// Of any size, with this component or else the generic one.
    Cooperative(Option<Scalar>),
    AtomicCounter,
}

impl Pattern {
    fn has_generic_shape(self) -> bool {
        matches!(self, Self::Generic | Self::Like(_) | Self::Integer { .. })
    }
}

/// What becomes of an argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Value,
    /// A scalar that stands for a vector of the result's size.
    Spread,
    Constant,
    /// A constant boolean that the instruction takes as an integer.
    Flag,
    /// The constant location of a variable, which the instruction takes instead.
    Location(Located),
    Reference,
    Out,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Located {
    Payload,
    CallableData,
    HitAttribute,
}

impl Located {
    /// The qualifier that declares such a variable, and the storage classes that it may have.
    pub fn declaration(self) -> (&'static str, [StorageClass; 2]) {
        match self {
            Self::Payload => ("rayPayloadEXT", [StorageClass::RayPayloadKHR, StorageClass::IncomingRayPayloadKHR]),
            Self::HitAttribute => {
                ("hitObjectAttribute", [StorageClass::HitObjectAttributeNV, StorageClass::HitObjectAttributeEXT])
            }
            Self::CallableData => {
                ("callableDataEXT", [StorageClass::CallableDataKHR, StorageClass::IncomingCallableDataKHR])
            }
        }
    }
}

/// A parameter or a result.
#[derive(Clone, Copy, Debug)]
pub(super) struct Term {
    pattern: Pattern,
    pub role: Role,
}

const fn term(pattern: Pattern) -> Term {
    Term { pattern, role: Role::Value }
}

impl Term {
    pub const fn with(self, role: Role) -> Self {
        Self { role, ..self }
    }
}

pub(super) const fn like(scalar: Scalar) -> Term {
    term(Pattern::Like(scalar))
}

pub(super) const fn vector(scalar: Scalar, size: u8) -> Term {
    term(Pattern::Fixed(Numeric { scalar, shape: Shape::vector(size) }))
}

pub(super) const fn long_vector(scalar: Scalar, size: u8) -> Term {
    term(Pattern::Long(scalar, size))
}

pub(super) const fn matrix(columns: u8, rows: u8) -> Term {
    term(Pattern::Fixed(Numeric { scalar: Scalar::F32, shape: Shape::Matrix { columns, rows } }))
}

pub(super) const fn float_array(size: u8, length: u8) -> Term {
    term(Pattern::Array { size, length })
}

pub(super) const fn opaque(op: Op) -> Term {
    term(Pattern::Opaque(op))
}

pub(super) const fn sampler(dim: Dim, arrayed: bool) -> Term {
    term(Pattern::Sampler { dim: dim.0 as u8, arrayed })
}

pub(super) const fn cooperative(component: Option<Scalar>) -> Term {
    term(Pattern::Cooperative(component))
}

pub(super) const fn out(term: Term) -> Term {
    term.with(Role::Out)
}

pub(super) const fn constant(term: Term) -> Term {
    term.with(Role::Constant)
}

pub(super) const VOID: Term = term(Pattern::Void);
pub(super) const T: Term = term(Pattern::Generic);
pub(super) const COMPONENT: Term = term(Pattern::Component);
pub(super) const SPREAD: Term = COMPONENT.with(Role::Spread);
pub(super) const SIGNED_T: Term = term(Pattern::Integer { signed: true });
pub(super) const UNSIGNED_T: Term = term(Pattern::Integer { signed: false });
pub(super) const BOOL_T: Term = like(Scalar::Bool);
pub(super) const COLUMN: Term = term(Pattern::Column);
pub(super) const ROW: Term = term(Pattern::Row);
pub(super) const TRANSPOSED: Term = term(Pattern::Transposed);
pub(super) const ATTACHMENT: Term = term(Pattern::Attachment);
pub(super) const TEXEL: Term = term(Pattern::Texel);
pub(super) const COUNTER: Term = term(Pattern::AtomicCounter).with(Role::Reference);
pub(super) const BOOL: Term = vector(Scalar::Bool, 1);
pub(super) const INT: Term = vector(Scalar::I32, 1);
pub(super) const UINT: Term = vector(Scalar::U32, 1);
pub(super) const UINT64: Term = vector(Scalar::U64, 1);
pub(super) const FLOAT: Term = vector(Scalar::F32, 1);
pub(super) const VEC2: Term = vector(Scalar::F32, 2);
pub(super) const VEC3: Term = vector(Scalar::F32, 3);
pub(super) const VEC4: Term = vector(Scalar::F32, 4);
pub(super) const UVEC2: Term = vector(Scalar::U32, 2);
pub(super) const UVEC4: Term = vector(Scalar::U32, 4);

#[derive(Clone, Copy, Debug)]
enum Shapes {
    /// Scalars and vectors, with the least and the greatest size.
    Sizes(u8, u8),
    Matrices,
    Squares,
}

/// What a row's generic type ranges over: scalars and vectors, unless narrowed.
#[derive(Clone, Copy, Debug)]
pub(super) struct TypeSet {
    scalars: Contents,
    shapes: Shapes,
}

pub(super) const fn types(scalars: &[Scalar]) -> TypeSet {
    match scalars {
        [] => TypeSet { scalars: Contents::empty(), shapes: Shapes::Sizes(1, 4) },
        [first, rest @ ..] => {
            TypeSet { scalars: Contents::scalar(*first), shapes: Shapes::Sizes(1, 4) }.and(types(rest))
        }
    }
}

impl TypeSet {
    pub const fn and(self, other: Self) -> Self {
        Self { scalars: self.scalars.union(other.scalars), ..self }
    }

    pub const fn sized(self, size: u8) -> Self {
        Self { shapes: Shapes::Sizes(size, size), ..self }
    }

    pub const fn vectors(self) -> Self {
        Self { shapes: Shapes::Sizes(2, 4), ..self }
    }

    pub const fn matrices(self) -> Self {
        Self { shapes: Shapes::Matrices, ..self }
    }

    pub const fn squares(self) -> Self {
        Self { shapes: Shapes::Squares, ..self }
    }

    fn has(self, shape: Shape) -> bool {
        match (self.shapes, shape) {
            (Shapes::Sizes(least, most), _) => !shape.is_matrix() && (least..=most).contains(&shape.rows()),
            (Shapes::Matrices, Shape::Matrix { columns, rows }) => columns > 1 && rows > 1,
            (Shapes::Squares, Shape::Matrix { columns, rows }) => columns == rows,
            _ => false,
        }
    }
}

pub(super) const SINGLE: TypeSet = types(&[Scalar::F32]);
pub(super) const DOUBLE: TypeSet = types(&[Scalar::F64]);
pub(super) const HALF: TypeSet = types(&[Scalar::F16]);
pub(super) const UP_TO_SINGLE: TypeSet = SINGLE.and(HALF);
pub(super) const FLOATS: TypeSet = UP_TO_SINGLE.and(DOUBLE);
pub(super) const SIGNED: TypeSet = types(&[Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64]);
pub(super) const UNSIGNED: TypeSet = types(&[Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64]);
pub(super) const INTEGERS: TypeSet = SIGNED.and(UNSIGNED);
pub(super) const WORDS: TypeSet = types(&[Scalar::I32, Scalar::U32]);
pub(super) const NUMBERS: TypeSet = FLOATS.and(INTEGERS);
pub(super) const BOOLS: TypeSet = types(&[Scalar::Bool]);

/// Where a result's precision comes from. ESSL declares a few results `lowp` or `mediump`; they keep their operands'
/// here, because SPIR-V's `RelaxedPrecision` would let the operation cut its operands short too.
#[derive(Clone, Copy, Debug)]
pub(super) enum ResultPrecision {
    /// The highest among this many leading arguments.
    Arguments(u8),
    High,
}

const MOST_PARAMETERS: usize = 15;

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    parameters: [Term; MOST_PARAMETERS],
    count: u8,
    result: Term,
    types: TypeSet,
    pub availability: Availability,
    pub operation: Operation,
    pub precision: ResultPrecision,
}

pub(super) const fn row(parameters: &[Term], result: Term, operation: Operation) -> Row {
    let (count, precision) = (0, ResultPrecision::Arguments(u8::MAX));
    Row { parameters: [VOID; _], count, result, types: SINGLE, availability: ALWAYS, operation, precision }
        .then(parameters)
}

impl Row {
    /// With more parameters at the end.
    pub const fn then(mut self, mut parameters: &[Term]) -> Self {
        while let [first, rest @ ..] = parameters {
            self.parameters[self.count as usize] = *first;
            self.count += 1;
            parameters = rest;
        }
        self
    }

    pub const fn over(self, types: TypeSet) -> Self {
        Self { types, ..self }
    }

    pub const fn when(self, availability: Availability) -> Self {
        Self { availability, ..self }
    }

    pub const fn since(self, desktop: u16, es: u16) -> Self {
        self.when(crate::availability::since(desktop, es))
    }

    /// Only with `extension`.
    pub const fn from(self, extension: Extension) -> Self {
        self.when(crate::availability::extension(&[extension]))
    }

    pub const fn highp(self) -> Self {
        Self { precision: ResultPrecision::High, ..self }
    }

    pub const fn precision_of_first(self, count: u8) -> Self {
        Self { precision: ResultPrecision::Arguments(count), ..self }
    }

    pub fn parameters(&self) -> &[Term] {
        &self.parameters[..self.count.into()]
    }

    /// Implicit conversions keep the shape, so the arguments settle it. `None` if the row is not for that shape.
    fn shape_for(&self, arguments: &[TypeId]) -> Option<Shape> {
        let shape_at = |wanted: fn(Pattern) -> bool| {
            let position = self.parameters().iter().position(|term| wanted(term.pattern))?;
            Some(arguments[position].as_numeric().map(|numeric| numeric.shape))
        };
        let shape = match shape_at(|it| it.has_generic_shape()) {
            Some(shape) => shape?,
            None => match (shape_at(|it| it == Pattern::Row), shape_at(|it| it == Pattern::Column)) {
                (Some(row), Some(column)) => Shape::Matrix { columns: row?.rows(), rows: column?.rows() },
                _ => Shape::Scalar,
            },
        };
        self.types.has(shape).then_some(shape)
    }
}

impl Checker<'_> {
    pub(super) fn row_overloads(&mut self, rows: &'static [Row], arguments: &[TypeId], overloads: &mut Vec<Overload>) {
        let start = overloads.len();
        for row in rows.iter().filter(|row| row.parameters().len() == arguments.len()) {
            let Some(shape) = row.shape_for(arguments) else { continue };
            // The first argument's scalar goes first, since it nearly always fits exactly.
            let likely = arguments.first().and_then(|ty| ty.as_numeric()).map(|numeric| numeric.scalar);
            let likely = likely.filter(|&scalar| row.types.scalars.contains(Contents::scalar(scalar)));
            for scalar in likely.into_iter().chain(row.types.scalars.scalars().filter(|&it| Some(it) != likely)) {
                let Some(overload) = self.instantiate(row, Numeric { scalar, shape }, arguments) else { continue };
                if overload.lacks.is_none() && overload.parameters.iter().map(|it| it.ty).eq(arguments.iter().copied())
                {
                    overloads.truncate(start);
                    return overloads.push(overload);
                }
                if self.fits(&overload.parameters, arguments) {
                    overloads.push(overload);
                }
            }
        }
    }

    /// GL_EXT_long_vector: a row that takes vectors of several sizes takes them of any.
    pub(super) fn long_row_overloads(
        &mut self,
        rows: &'static [Row],
        arguments: &[TypeId],
        stand_in: StandIn,
        overloads: &mut Vec<Overload>,
    ) {
        let shortened: Vec<_> = arguments.iter().map(|&ty| self.shortened(ty, stand_in)).collect();
        for row in rows.iter().filter(|row| matches!(row.types.shapes, Shapes::Sizes(least, most) if least < most)) {
            let is_long = arguments.iter().zip(&shortened).map(|(given, shortened)| given != shortened);
            if !row.parameters().iter().map(|term| term.pattern.has_generic_shape()).eq(is_long) {
                continue;
            }
            let start = overloads.len();
            self.row_overloads(std::slice::from_ref(row), &shortened, overloads);
            for overload in &mut overloads[start..] {
                for parameter in &mut overload.parameters {
                    parameter.ty = self.lengthened(parameter.ty, stand_in);
                }
                (overload.result, overload.stand_in) = (self.lengthened(overload.result, stand_in), Some(stand_in));
            }
        }
    }

    fn instantiate(&mut self, row: &'static Row, generic: Numeric, arguments: &[TypeId]) -> Option<Overload> {
        let result = self.resolve(row.result.pattern, generic, TypeId::VOID)?;
        let mut overload = Overload::new(Family::Rows(std::slice::from_ref(row)), result, &self.language)
            .needing(arithmetic_availability(generic.scalar), &self.language);
        if let Some(stored) = result.as_numeric().filter(|result| self.language.only_stores(result.scalar)) {
            overload = overload.needing(arithmetic_availability(stored.scalar), &self.language);
        }
        overload.generic = generic.scalar;
        for (term, &argument) in row.parameters().iter().zip(arguments) {
            let passing = match term.role {
                Role::Out => Passing::Out,
                Role::Reference => Passing::Reference,
                _ => Passing::In,
            };
            overload = overload.passing(passing, self.resolve(term.pattern, generic, argument)?);
        }
        Some(overload)
    }

    fn resolve(&mut self, pattern: Pattern, generic: Numeric, argument: TypeId) -> Option<TypeId> {
        let Numeric { scalar, shape } = generic;
        Some(match pattern {
            Pattern::Void => TypeId::VOID,
            Pattern::Generic => generic.into(),
            Pattern::Component => TypeId::scalar(scalar),
            Pattern::Like(scalar) => TypeId::numeric(scalar, shape),
            Pattern::Integer { signed } => TypeId::numeric(super::recipe::integer(signed, scalar.bits()), shape),
            Pattern::Column => TypeId::vector(scalar, shape.rows()),
            Pattern::Row => TypeId::vector(scalar, shape.columns()),
            Pattern::Transposed => TypeId::matrix(scalar, shape.rows(), shape.columns()),
            Pattern::Fixed(numeric) => numeric.into(),
            Pattern::Array { size, length } => {
                self.module.types.array(TypeId::vector(Scalar::F32, size), ArrayLength::Fixed(length.into()))
            }
            Pattern::Long(component, size) => {
                let length = ArrayLength::Fixed(size.into());
                self.module.types.intern(Type::LongVector(LongVector { component, length, cooperative: false }))
            }
            Pattern::Opaque(op) => (self.opaque_op(argument) == Some(op)).then_some(argument)?,
            Pattern::Sampler { dim, arrayed } => {
                let Type::SampledImage(image) = self.module.types.get(argument) else { return None };
                let fits = (image.component, image.dim.0, image.arrayed) == (scalar, dim.into(), arrayed);
                (fits && !image.shadow && !image.multisampled).then_some(argument)?
            }
            Pattern::Cooperative(component) => {
                (self.matrix_in(argument)?.component == component.unwrap_or(scalar)).then_some(argument)?
            }
            Pattern::Attachment => {
                let Type::Image(image) = self.module.types.get(argument) else { return None };
                ((image.component, image.dim) == (scalar, Dim::TileImageDataEXT)).then_some(argument)?
            }
            Pattern::Texel => TypeId::vector(scalar, 4),
            Pattern::AtomicCounter => self.module.types.intern(Type::AtomicCounter),
        })
    }
}
