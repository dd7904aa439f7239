//! Literals, constants at program scope, and specialisation constants.

use std::fmt::Write;

use chiaro_base::{IdMap, limits};
use chiaro_eval::{Numeric, Scalar, Shape};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use crate::Constant;
use crate::expression::{Expression, Level};
use crate::names::Reach;
use crate::types::numeric;
use crate::writer::Writer;

/// A line of a long list is broken after this many bytes.
const LINE_WIDTH: usize = 100;
/// MSL §5.8.1.
const FUNCTION_CONSTANTS: u32 = 65_536;

/// A literal number, whose low word comes first.
pub(crate) fn number(words: &[Operand]) -> u64 {
    words.iter().rev().filter_map(|word| word.as_literal()).fold(0, |high, word| high << 32 | u64::from(word))
}

fn signed_text(text: String) -> Expression {
    let level = if text.starts_with('-') { Level::Prefix } else { Level::Postfix };
    Expression::new(text, level)
}

impl Writer<'_> {
    pub fn scalar_literal(&mut self, scalar: Scalar, bits: u64) -> Expression {
        let bits = scalar.truncate(bits);
        let integer = scalar.widen(bits, scalar.is_signed());
        signed_text(match scalar {
            Scalar::Bool => (bits != 0).to_string(),
            // The literal would be the negation of one that is too large for the type.
            Scalar::I32 if bits == 1 << 31 => "int(0x80000000u)".into(),
            Scalar::I64 if bits == 1 << 63 => "long(0x8000000000000000ul)".into(),
            Scalar::I32 => integer.to_string(),
            Scalar::U32 if is_mask(bits) => format!("{bits:#x}u"),
            Scalar::U32 => format!("{bits}u"),
            _ => {
                let name = self.numeric_name(crate::types::scalar(scalar));
                match scalar {
                    Scalar::I64 => format!("{integer}l"),
                    Scalar::U64 => format!("{integer}ul"),
                    _ if scalar.is_integer() => format!("{name}({integer})"),
                    _ => float_literal(scalar, &name, bits),
                }
            }
        })
    }

    /// The bits of a scalar constant, before specialisation.
    pub fn bits(&self, id: Id) -> Option<u64> {
        match self.module[id].op {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull | Op::Undef => Some(0),
            Op::Constant | Op::SpecConstant => Some(number(self.module.operands(id))),
            _ => None,
        }
    }

    /// A scalar or vector whose components all have `bits`.
    pub fn splat(&mut self, ty: Numeric, bits: u64) -> Expression {
        let component = self.scalar_literal(ty.scalar, bits);
        if ty.shape == Shape::Scalar { component } else { Expression::call(self.numeric_name(ty), [component]) }
    }

    /// A constant that cannot be specialised, with its bits taken as numbers of type `ty`.
    pub fn numeric_constant(&mut self, id: Id, ty: Numeric) -> Option<Expression> {
        match self.module[id].op {
            Op::ConstantComposite => {
                let is_splat = !ty.shape.is_matrix() && self.module.uses(id).all(|part| part == self.operand(id, 0));
                let part_type = crate::types::vector(ty.scalar, if ty.shape.is_matrix() { ty.shape.rows() } else { 1 });
                let parts = self.module.uses(id).take(if is_splat { 1 } else { usize::MAX });
                let parts: Vec<_> = parts.map(|part| self.numeric_constant(part, part_type)).collect::<Option<_>>()?;
                Some(Expression::call(self.numeric_name(ty), parts))
            }
            Op::ConstantTrue | Op::ConstantFalse | Op::Constant | Op::ConstantNull | Op::Undef => {
                Some(self.splat(ty, self.bits(id)?))
            }
            _ => None,
        }
    }

    pub fn constant(&mut self, id: Id) -> Expression {
        let (op, ty) = (self.module[id].op, self.type_of(id));
        if let Some(text) = self.numeric(ty).and_then(|ty| self.numeric_constant(id, ty)) {
            return text;
        }
        match op {
            _ if let Some(name) = self.global_names.get(&id).filter(|_| op != Op::Variable) => name.clone().into(),
            Op::ConstantNull | Op::Undef if self.module[ty].op == Op::TypePointer => {
                Expression::new(format!("({})nullptr", self.type_name(ty)), Level::Prefix)
            }
            Op::ConstantNull | Op::Undef => format!("{}{{}}", self.type_name(ty)).into(),
            _ if self.module[ty].op == Op::TypeArray && self.can_stand_alone(id) => {
                self.named_constant(id, self.notes.name(self.module, id)).into()
            }
            Op::ConstantComposite | Op::SpecConstantComposite => self.construct(id),
            _ => {
                self.type_name(ty);
                self.lacks(format_args!("form for {op:?} as a value"))
            }
        }
    }

    /// Whether `id` is a composite that braces and literals can spell.
    pub fn can_stand_alone(&self, id: Id) -> bool {
        self.is_literal[id] && self.module[id].op == Op::ConstantComposite
    }

    pub fn named_constant(&mut self, id: Id, wanted: Option<String>) -> String {
        if let Some(name) = self.global_names.get(&id) {
            return name.clone();
        }
        let name = self.names.global(wanted.as_deref().unwrap_or("table"), Reach::Program);
        let mut text = format!("constant {} {name} = ", self.type_name(self.type_of(id)));
        self.write_initializer(id, &mut text, &mut 0);
        self.declarations.extend(["\n", &text, ";\n"]);
        self.global_names.insert(id, name.clone());
        name
    }

    /// An `array` is a struct around a C array, so it takes two braces.
    fn write_initializer(&mut self, id: Id, text: &mut String, line_start: &mut usize) {
        let op = self.module[self.type_of(id)].op;
        if !matches!(op, Op::TypeArray | Op::TypeStruct) || self.module[id].op != Op::ConstantComposite {
            return text.push_str(&self.constant(id).text);
        }
        text.push_str(if op == Op::TypeArray { "{{" } else { "{" });
        for (index, part) in self.module.uses(id).enumerate() {
            if index > 0 && text.len() - *line_start > LINE_WIDTH {
                text.push_str(",\n    ");
                *line_start = text.len();
            } else if index > 0 {
                text.push_str(", ");
            }
            self.write_initializer(part, text, line_start);
        }
        text.push_str(if op == Op::TypeArray { "}}" } else { "}" });
    }

    /// Parts may be shared, so a constant can be far larger than its instructions.
    fn measure_constants(&mut self) {
        let mut totals = IdMap::<Id, usize>::default();
        for &id in &self.module.globals {
            let op = self.module[id].op;
            let is_composite = matches!(op, Op::ConstantComposite | Op::SpecConstantComposite);
            totals[id] = if is_composite { self.module.uses(id).map(|part| totals[part]).sum() } else { 1 };
            if totals[id] > limits::INSTRUCTIONS {
                return self.fail(format_args!("a constant has more than {} scalars", limits::INSTRUCTIONS));
            }
            self.is_literal[id] = match op {
                Op::ConstantComposite => {
                    self.is_aggregate(self.type_of(id)) && self.module.uses(id).all(|part| self.is_literal[part])
                }
                _ => matches!(op, Op::ConstantTrue | Op::ConstantFalse | Op::Constant | Op::ConstantNull | Op::Undef),
            };
        }
    }

    /// What an extraction from a composite that is spelt out comes to.
    pub fn see_through(&self, mut id: Id) -> Id {
        while let (Op::SpecConstantOp, &[Operand::Literal(op), Operand::Id(whole), Operand::Literal(index)]) =
            (self.module[id].op, self.module.operands(id))
            && op == Op::CompositeExtract.0.into()
            && self.module[whole].op == Op::SpecConstantComposite
            && let Some(part) = self.module.id_at(whole, index as usize)
        {
            id = part;
        }
        id
    }

    /// The constants on which the length of an array depends. A function constant cannot be one of them.
    fn lengths(&self) -> IdMap<Id, bool> {
        let mut is_length = IdMap::default();
        for &id in self.module.globals.iter().rev() {
            match self.module[id].op {
                Op::TypeArray => is_length[self.operand(id, 1)] = true,
                _ if !is_length[id] => {}
                _ if self.see_through(id) != id => is_length[self.see_through(id)] = true,
                _ => self.module.uses(id).for_each(|part| is_length[part] = true),
            }
        }
        is_length
    }

    pub fn specialization_constants(&mut self) -> Vec<Constant> {
        self.measure_constants();
        let (module, is_length) = (self.module, self.lengths());
        let ids = module.globals.iter().filter_map(|&id| Some((id, self.notes.of(id, Decoration::SpecId)?)));
        let macros: Vec<_> = ids.filter(|&(id, _)| is_length[id]).map(|(_, number)| number).collect();
        let (mut constants, mut sources) = (Vec::new(), FxHashMap::default());
        for &id in
            module.globals.iter().filter(|&&id| (Op::SpecConstantTrue..=Op::SpecConstantOp).contains(&module[id].op))
        {
            let (op, ty) = (module[id].op, self.type_of(id));
            if op == Op::SpecConstantComposite && numeric(module, ty).is_none() {
                continue;
            }
            let number = self.notes.of(id, Decoration::SpecId);
            let wanted = self.notes.name(module, id).or(number.map(|number| format!("constant{number}")));
            let name = self.names.global(
                wanted.as_deref().unwrap_or(if self.notes.has(id, Decoration::BuiltIn) {
                    "gl_WorkGroupSize"
                } else {
                    "derived"
                }),
                Reach::Program,
            );
            let value = match (op, self.bits(id)) {
                (_, Some(bits)) => {
                    let ty = self.numeric_of(id);
                    let default = self.splat(ty, bits);
                    let Some(number) = number else {
                        self.define_constant(id, name, default);
                        continue;
                    };
                    let macro_name = macros.contains(&number).then(|| format!("CHIARO_CONSTANT_{number}"));
                    let value = match &macro_name {
                        Some(macro_name) => {
                            let _ = write!(
                                self.declarations,
                                "#ifndef {macro_name}\n#define {macro_name} {default}\n#endif\n"
                            );
                            macro_name.clone().into()
                        }
                        None => self.function_constant(number, &name, ty, default, &mut sources),
                    };
                    constants.push(Constant { id: number, name: name.clone(), macro_name });
                    value
                }
                (Op::SpecConstantComposite, _) => self.construct(id),
                _ if self.see_through(id) != id => self.constant(self.see_through(id)),
                _ => self.computation(id, Op(self.literal(id, 0) as u16)),
            };
            self.define_constant(id, name, value);
        }
        constants
    }

    fn define_constant(&mut self, id: Id, name: String, value: Expression) {
        let ty = self.type_name(self.type_of(id));
        let _ = writeln!(self.declarations, "constant {ty} {name} = {value};");
        self.global_names.insert(id, name);
    }

    /// Several constants may share a number, but Metal takes each number once.
    fn function_constant(
        &mut self,
        number: u32,
        name: &str,
        ty: Numeric,
        default: Expression,
        sources: &mut FxHashMap<u32, (String, Numeric)>,
    ) -> Expression {
        if number >= FUNCTION_CONSTANTS {
            return self.lacks(format_args!("function constant with an index above {}", FUNCTION_CONSTANTS - 1));
        }
        let (source, own) = sources.entry(number).or_insert_with(|| {
            let (source, type_name) =
                (self.names.global(&format!("{name}_given"), Reach::Program), self.numeric_name(ty));
            let _ = writeln!(self.declarations, "constant {type_name} {source} [[function_constant({number})]];");
            (source, ty)
        });
        let given = match (*own == ty, self.numeric_name(ty)) {
            (true, _) => source.clone(),
            (_, name) if own.scalar.is_float() != ty.scalar.is_float() => format!("as_type<{name}>({source})"),
            (_, name) => format!("{name}({source})"),
        };
        Expression::call("is_function_constant_defined", [source]).choose(given.into(), default)
    }
}

/// Whether a number reads better in hexadecimal.
fn is_mask(bits: u64) -> bool {
    bits > 0xffff && !bits.is_multiple_of(1000) || bits == 0xffff
}

/// With the fewest digits that give the same bits.
fn float_literal(scalar: Scalar, name: &str, bits: u64) -> String {
    let value = scalar.to_f64(bits) as f32;
    match scalar {
        _ if value.is_nan() && scalar == Scalar::F32 => format!("as_type<float>({bits:#x}u)"),
        _ if value.is_nan() => format!("as_type<{name}>(ushort({bits:#x}))"),
        Scalar::F32 if value.is_infinite() => if value < 0.0 { "-INFINITY" } else { "INFINITY" }.into(),
        Scalar::F32 => format!("{value:?}"),
        Scalar::F16 if value.is_finite() => {
            let rounded = (0..5).filter_map(|digits| format!("{value:.digits$e}").parse::<f32>().ok());
            let mut exact = rounded.filter(|&short| scalar.from_f64(short.into()) == bits);
            format!("{:?}h", exact.next().unwrap_or(value))
        }
        _ => format!("{name}({})", float_literal(Scalar::F32, "float", value.to_bits().into())),
    }
}
