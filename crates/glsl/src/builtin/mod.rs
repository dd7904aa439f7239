//! Built-in functions (GLSL 4.60 §8), one module for each family.
//!
//! Most are generic [`Row`]s, matched at the call. Where the overloads follow from an argument's type, as a texture
//! function's do from its sampler, the family computes them. Either way a call ends as a recipe of SPIR-V instructions.

#[macro_use]
mod row;

mod atomic;
mod barrier;
mod bits;
mod common;
mod cooperative;
mod cooperative_vector;
mod debugging;
mod fragment;
mod geometric;
mod hit_object;
mod image;
mod image_processing;
mod operation;
mod packing;
mod primitive;
mod ray;
mod recipe;
mod subgroup;
mod tensor;
mod texture;
mod texture_name;
mod texture_query;

use chiaro_base::{Span, Symbol};
use chiaro_hir::{ExpressionId, Passing, Precision, Scalar, TypeId};

use self::recipe::Call;
use self::row::Row;
use crate::availability::Availability;
use crate::checker::Checker;
use crate::language::Language;
use crate::long_vector::StandIn;
use crate::overload::{Parameter, Parameters};

/// All the overloads of one name, in any version. The caller remembers it for each symbol.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Builtin(Family);

#[derive(Clone, Copy, Debug)]
enum Family {
    Rows(&'static [Row]),
    Texture(texture_name::Lookup),
    Query(texture_query::Query),
    Image(image::Access),
    Cooperative(cooperative::Function),
    CooperativeVector(cooperative_vector::Function),
    Tensor(tensor::Function),
    Printf,
}

/// One overload, with its generic types filled in.
pub(crate) struct Overload {
    pub parameters: Parameters,
    /// What the call lacks here, if anything. Such an overload is chosen only if no other fits, and then reported.
    pub lacks: Option<Availability>,
    result: TypeId,
    /// Narrowed to this overload: one row, or a lookup with its optional arguments settled.
    family: Family,
    /// The scalar of a row's generic type.
    generic: Scalar,
    /// If the generic type is a long vector: the shape that the row's operation sees.
    stand_in: Option<StandIn>,
}

type Table = fn(&str) -> Option<&'static [Row]>;

const TABLES: [Table; 13] = [
    common::rows,
    geometric::rows,
    bits::rows,
    packing::rows,
    atomic::rows,
    barrier::rows,
    fragment::rows,
    primitive::rows,
    subgroup::rows,
    image_processing::rows,
    ray::rows,
    hit_object::rows,
    debugging::rows,
];

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        let family =
            (TABLES.iter().find_map(|rows| rows(name)).or_else(|| subgroup::reduction(name)).map(Family::Rows))
                .or_else(|| texture_name::Lookup::named(name).map(Family::Texture))
                .or_else(|| texture_query::Query::named(name).map(Family::Query))
                .or_else(|| image::Access::named(name).map(Family::Image))
                .or_else(|| cooperative::Function::named(name).map(Family::Cooperative))
                .or_else(|| cooperative_vector::Function::named(name).map(Family::CooperativeVector))
                .or_else(|| tensor::Function::named(name).map(Family::Tensor))
                .or_else(|| (name == "debugPrintfEXT").then_some(Family::Printf));
        family.map(Self)
    }

    /// Whether any overload exists in `language`.
    pub fn is_available(self, language: &Language) -> bool {
        match self.0 {
            Family::Rows(rows) => rows.iter().any(|row| language.has(&row.availability)),
            family => language.has(&family.availability(language)),
        }
    }
}

impl Family {
    /// Of the name; of the first row, if there are several.
    fn availability(self, language: &Language) -> Availability {
        match self {
            Self::Rows(rows) => rows[0].availability,
            Self::Texture(lookup) => lookup.availability(language),
            Self::Query(query) => query.availability(language),
            Self::Image(access) => access.availability(),
            Self::Cooperative(function) => function.availability(),
            Self::CooperativeVector(_) => cooperative_vector::AVAILABILITY,
            Self::Tensor(_) => tensor::AVAILABILITY,
            Self::Printf => debugging::PRINTF,
        }
    }
}

impl Overload {
    /// An overload without parameters, so far.
    fn new(family: Family, result: TypeId, language: &Language) -> Self {
        let overload =
            Self { parameters: Parameters::new(), lacks: None, result, family, generic: Scalar::F32, stand_in: None };
        overload.needing(&family.availability(language), language)
    }

    fn needing(mut self, availability: &Availability, language: &Language) -> Self {
        if self.lacks.is_none() && !language.has(availability) {
            self.lacks = Some(*availability);
        }
        self
    }

    fn passing(mut self, passing: Passing, ty: TypeId) -> Self {
        self.parameters.push(Parameter { ty, passing });
        self
    }

    fn taking(self, types: impl IntoIterator<Item = TypeId>) -> Self {
        types.into_iter().fold(self, |overload, ty| overload.passing(Passing::In, ty))
    }
}

impl Checker<'_> {
    /// Appends the overloads that `arguments` (none of which is an error) might fit. The caller chooses among them and
    /// the user's own, so an overload may be left out if it does not fit, and all others if one fits exactly.
    /// A function's name as an argument has `Type::Function`, and a string `Type::String`.
    pub fn builtin_overloads(&mut self, builtin: Builtin, arguments: &[TypeId], overloads: &mut Vec<Overload>) {
        let start = overloads.len();
        match builtin.0 {
            Family::Rows(rows) => {
                self.row_overloads(rows, arguments, overloads);
                if let Some(stand_in) = self.stand_in(arguments) {
                    self.long_row_overloads(rows, arguments, stand_in, overloads);
                }
            }
            Family::CooperativeVector(function) => overloads.extend(self.vector_overload(function, arguments)),
            Family::Tensor(function) => overloads.extend(self.tensor_overload(function, arguments)),
            Family::Texture(lookup) => self.texture_overloads(lookup, arguments, overloads),
            Family::Query(query) => overloads.extend(self.query_overload(query, arguments)),
            Family::Image(access) => overloads.extend(self.image_overload(access, arguments)),
            Family::Cooperative(function) => overloads.extend(self.cooperative_overload(function, arguments)),
            Family::Printf => overloads.extend(self.printf_overload(arguments)),
        }
        // Of several reasons for refusal, the one that an `#extension` or a version mends helps most.
        overloads[start..].sort_by_key(|overload| overload.lacks.is_some_and(|it| !self.language.could_have(&it)));
    }

    /// Makes the call of a chosen, available overload: passes the arguments with `pass_arguments`, checks the rules
    /// on them, and ends with `push`, which folds.
    pub fn call_builtin(
        &mut self,
        overload: &Overload,
        name: Symbol,
        arguments: &[ExpressionId],
        span: Span,
    ) -> ExpressionId {
        let availability = overload.family.availability(&self.language);
        let mut call = Call::new(self, overload, name, arguments, span);
        call.require(&availability, "");
        let (of_first, of_all) = (call.precision_of(1), call.precision_of(arguments.len()));
        let precision = match overload.family {
            Family::Rows(rows) => call.row(&rows[0], overload.generic),
            Family::Texture(lookup) => call.texture(lookup).map(|()| of_first),
            Family::Query(query) => call.query(query).map(|()| Precision::High),
            Family::Image(access) => call.image(access),
            Family::Cooperative(function) => call.cooperative(function).map(|()| Precision::None),
            Family::CooperativeVector(function) => call.cooperative_vector(function).map(|()| Precision::None),
            Family::Tensor(function) => call.tensor(function).map(|()| Precision::High),
            Family::Printf => call.printf().map(|()| of_all),
        };
        call.finish(precision)
    }
}
