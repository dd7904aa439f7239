//! The names of types, and the definitions of structs.

use std::fmt::Write;
use std::rc::Rc;

use chiaro_eval::{Numeric, Scalar, Shape};
use chiaro_ir::{Id, Module};
use chiaro_spirv::{FPEncoding, Op, StorageClass};
use rustc_hash::FxHashMap;

use crate::helper::Helper;
use crate::layout::{Field, Form, Strided};
use crate::names::Taken;
use crate::writer::Writer;

pub(crate) const UINT: Numeric = scalar(Scalar::U32);

pub(crate) const fn scalar(scalar: Scalar) -> Numeric {
    Numeric { scalar, shape: Shape::Scalar }
}

pub(crate) fn vector(scalar: Scalar, count: u8) -> Numeric {
    Numeric { scalar, shape: Shape::vector(count) }
}

/// The integers of the same width and shape that have this sign.
pub(crate) fn with_sign(ty: Numeric, is_signed: bool) -> Numeric {
    let pairs =
        [[Scalar::U8, Scalar::I8], [Scalar::U16, Scalar::I16], [Scalar::U32, Scalar::I32], [Scalar::U64, Scalar::I64]];
    let pair = pairs.into_iter().find(|pair| pair.contains(&ty.scalar));
    Numeric { scalar: pair.map_or(ty.scalar, |pair| pair[usize::from(is_signed)]), ..ty }
}

pub(crate) fn numeric(module: &Module, mut ty: Id) -> Option<Numeric> {
    let mut counts = [1; 2];
    for (op, count) in [Op::TypeMatrix, Op::TypeVector].into_iter().zip(&mut counts) {
        if module[ty].op == op {
            *count = module.literal_at(ty, 1).filter(|count| (2..=4).contains(count))? as u8;
            ty = module.id_at(ty, 0)?;
        }
    }
    let (bits, detail) = (module.literal_at(ty, 0), module.literal_at(ty, 1));
    let scalar = match (module[ty].op, bits) {
        (Op::TypeBool, _) => Scalar::Bool,
        (Op::TypeFloat, Some(32)) => Scalar::F32,
        (Op::TypeInt | Op::TypeFloat, Some(bits)) => Scalar::ALL.iter().copied().find(|scalar| {
            scalar.bits() == bits
                && match module[ty].op {
                    Op::TypeInt => scalar.is_integer() && scalar.is_signed() == (detail != Some(0)),
                    _ => scalar.is_float() && scalar.encoding() == detail.map(FPEncoding),
                }
        })?,
        _ => return None,
    };
    let shape = match counts {
        [1, rows] => Shape::vector(rows),
        [columns, rows] => Shape::Matrix { columns, rows },
    };
    Some(Numeric { scalar, shape })
}

#[derive(Default)]
pub(crate) struct Structs {
    names: FxHashMap<Id, String>,
    /// Of the structs that have been defined.
    members: FxHashMap<Id, Rc<[String]>>,
    /// Structs that addresses point to. They are declared at once and defined last, which breaks their cycles.
    pointees: Vec<Id>,
}

impl Writer<'_> {
    pub fn numeric(&self, ty: Id) -> Option<Numeric> {
        self.numerics[ty]
    }

    /// The type of `value`, which must be a scalar, a vector or a matrix.
    pub fn numeric_of(&mut self, value: Id) -> Numeric {
        let ty = self.type_of(value);
        self.numeric(ty).unwrap_or_else(|| {
            self.type_name(ty);
            self.fail::<()>("an instruction that works on numbers is given something else");
            UINT
        })
    }

    pub fn numeric_name(&mut self, ty: Numeric) -> String {
        let mut name = String::from(match ty.scalar {
            Scalar::Bool => "bool",
            Scalar::I8 => "char",
            Scalar::U8 => "uchar",
            Scalar::I16 => "short",
            Scalar::U16 => "ushort",
            Scalar::I32 => "int",
            Scalar::U32 => "uint",
            Scalar::I64 => "long",
            Scalar::U64 => "ulong",
            Scalar::F16 => "half",
            Scalar::F32 => "float",
            Scalar::BF16 => "bfloat",
            Scalar::F64 => self.lacks("doubles"),
            other => self.lacks(format_args!("{}-bit floats", other.bits())),
        });
        match ty.scalar {
            Scalar::I64 | Scalar::U64 => self.require([22; 2], "64-bit integers"),
            Scalar::BF16 => self.require([31; 2], "`bfloat`"),
            _ => {}
        }
        match ty.shape {
            Shape::Scalar => {}
            Shape::Vector(count) => name.push((b'0' + count).into()),
            Shape::Matrix { columns, rows } => name.extend([b'0' + columns, b'x', b'0' + rows].map(char::from)),
        }
        name
    }

    /// The type of a value. An array's stride plays no part in it.
    pub fn type_name(&mut self, ty: Id) -> String {
        if let Some(numeric) = self.numeric(ty) {
            return self.numeric_name(numeric);
        }
        match self.module[ty].op {
            Op::TypeVoid => "void".into(),
            Op::TypeArray => {
                let element = self.type_name(self.operand(ty, 0));
                format!("array<{element}, {}>", self.array_length(ty))
            }
            Op::TypeStruct => {
                self.member_names(ty);
                self.struct_name(ty)
            }
            _ => self.rare_type_name(ty),
        }
    }

    #[inline(never)]
    fn rare_type_name(&mut self, ty: Id) -> String {
        match (self.module[ty].op, self.module.as_pointer(ty)) {
            (_, Some((StorageClass::PhysicalStorageBuffer, pointee))) => {
                self.require([22; 2], "buffer addresses");
                if self.module[pointee].op != Op::TypeStruct {
                    return format!("device {}*", self.form_name(&self.pointee_form(ty)));
                }
                if !self.structs.names.contains_key(&pointee) {
                    let name = self.struct_name(pointee);
                    let _ = write!(self.declarations, "\nstruct {name};\n");
                    self.structs.pointees.push(pointee);
                }
                format!("device {}*", self.struct_name(pointee))
            }
            (
                Op::TypeCooperativeMatrixKHR
                | Op::TypeCooperativeMatrixNV
                | Op::TypeTensorLayoutNV
                | Op::TypeTensorViewNV,
                _,
            ) => self.lacks("cooperative matrices"),
            (Op::TypeVector | Op::TypeVectorIdEXT, _) => self.lacks("vectors of more than four components"),
            (Op::TypeAccelerationStructureKHR | Op::TypeRayQueryKHR, _) => {
                self.fail("ray queries are not supported for Metal")
            }
            (Op::TypePointer, _) => self.fail("variable pointers are not supported for Metal"),
            (op, _) => self.lacks(format_args!("form for a value of {op:?}")),
        }
    }

    pub fn pointee_form(&self, pointer: Id) -> Form {
        self.layouts.pointees.get(&pointer).cloned().unwrap_or(Form::Plain(pointer))
    }

    /// The number of elements or vectors, as a constant expression.
    pub fn array_length(&mut self, ty: Id) -> String {
        let length = self.operand(ty, 1);
        self.module.as_word(length).map_or_else(|| self.constant(length).text, |length| length.to_string())
    }

    fn strided_length(&mut self, strided: &Strided) -> String {
        match self.numeric(strided.ty) {
            Some(matrix) if strided.is_row_major => matrix.shape.rows().to_string(),
            Some(matrix) => matrix.shape.columns().to_string(),
            None => self.array_length(strided.ty),
        }
    }

    /// The type that is declared for `form`. An array sized at run time is declared as a C array of it.
    pub fn form_name(&mut self, form: &Form) -> String {
        match form {
            Form::Plain(ty) => self.type_name(*ty),
            Form::Vector { ty, is_packed } => {
                format!("{}{}", if *is_packed { "packed_" } else { "" }, self.numeric_name(*ty))
            }
            Form::Transposed(Numeric { scalar, shape }) => {
                let shape = Shape::Matrix { columns: shape.rows(), rows: shape.columns() };
                self.numeric_name(Numeric { scalar: *scalar, shape })
            }
            Form::Strided(strided) if strided.overhangs => self.form_name(&strided.element),
            Form::Strided(strided) if self.module[strided.ty].op == Op::TypeRuntimeArray => self.slot_name(strided),
            Form::Strided(strided) => format!("array<{}, {}>", self.slot_name(strided), self.strided_length(strided)),
        }
    }

    /// The type of an element with its padding.
    pub fn slot_name(&mut self, strided: &Strided) -> String {
        let element = self.form_name(&strided.element);
        if strided.is_padded {
            format!("{}<{element}, {}>", self.helper(&Helper::PADDED), strided.stride)
        } else {
            element
        }
    }

    pub fn member_form(&self, ty: Id, index: usize) -> Form {
        let laid_out = self.layouts.structs.get(&ty).and_then(|layout| layout.forms.get(index));
        laid_out.cloned().unwrap_or(Form::Plain(self.operand(ty, index)))
    }

    /// Whether a list of its members' values, in braces, makes a struct.
    pub fn is_aggregate(&self, ty: Id) -> bool {
        self.layouts.structs.get(&ty).is_none_or(|layout| {
            let is_plain = |(position, field): (usize, &Field)| {
                matches!(*field, Field::Member(index) if index == position && matches!(layout.forms[index], Form::Plain(_)))
            };
            layout.fields.iter().enumerate().all(is_plain)
        })
    }

    fn struct_name(&mut self, ty: Id) -> String {
        let name = || {
            let wanted = self.notes.name(self.module, ty).unwrap_or_else(|| "Struct".into());
            // DXC calls the type of a resource `type.NAME`.
            self.names.structure(wanted.strip_prefix("type.").unwrap_or(&wanted))
        };
        self.structs.names.entry(ty).or_insert_with(name).clone()
    }

    /// Defines the struct, if that has not been done.
    pub fn member_names(&mut self, ty: Id) -> Rc<[String]> {
        if let Some(names) = self.structs.members.get(&ty) {
            return names.clone();
        }
        let mut types = Vec::new();
        for index in 0..self.module[ty].operands.len() {
            types.push(self.form_name(&self.member_form(ty, index)));
        }
        self.define_struct(ty, &types)
    }

    #[inline(never)]
    fn define_struct(&mut self, ty: Id, types: &[String]) -> Rc<[String]> {
        let (mut text, mut siblings) = (format!("\nstruct {} {{\n", self.struct_name(ty)), Taken::default());
        let name = |index: usize| {
            let wanted = self.notes.member_name(self.module, ty, index as u32).filter(|name| !name.is_empty());
            let is_only_array = types.len() == 1 && self.module[self.operand(ty, 0)].op == Op::TypeRuntimeArray;
            let plain = || if is_only_array { "elements".into() } else { format!("member{index}") };
            self.names.member(&mut siblings, &wanted.unwrap_or_else(plain))
        };
        let names: Rc<[String]> = (0..types.len()).map(name).collect();
        let in_order: Vec<_> = (0..types.len()).map(Field::Member).collect();
        let layout = self.layouts.structs.get(&ty);
        for field in layout.map_or(&in_order, |layout| &layout.fields) {
            let _ = match *field {
                Field::Padding(0) => continue,
                Field::Padding(bytes) => {
                    writeln!(text, "    char {}[{bytes}];", self.names.member(&mut siblings, "padding"))
                }
                Field::Member(index) => {
                    let is_open = self.module[self.operand(ty, index)].op == Op::TypeRuntimeArray;
                    writeln!(text, "    {} {}{};", types[index], names[index], if is_open { "[1]" } else { "" })
                }
            };
        }
        if layout.is_some_and(|layout| layout.is_impossible) {
            let name = self.struct_name(ty);
            self.fail::<()>(format_args!(
                "the members of `{name}` overlap, are misaligned or pass 4 GiB, which no Metal struct can express"
            ));
        }
        self.declarations.extend([&text, "};\n\n"]);
        self.structs.members.insert(ty, names.clone());
        names
    }

    pub fn define_pointees(&mut self) {
        while let Some(ty) = self.structs.pointees.pop() {
            self.member_names(ty);
        }
    }
}
