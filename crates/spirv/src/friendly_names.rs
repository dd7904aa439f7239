//! Names for ids, made from debug names, built-ins, types and constants in the manner of spirv-dis.

use std::collections::HashMap;

use crate::binary::{Instruction, read_string};
use crate::operand::Walker;
use crate::{BuiltIn, Decoration, FPEncoding, Op, StorageClass};

/// Names grow with the nesting of types, so they are cut here.
const LONGEST: usize = 200;

#[derive(Default)]
pub(crate) struct FriendlyNames {
    names: HashMap<u32, String>,
    /// Each name in use, with the number of its next suffix.
    taken: HashMap<String, u32>,
}

impl FriendlyNames {
    pub fn get(&self, id: u32) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    /// Names the id that `instruction` describes, unless it has a name. `walker` has walked the instruction.
    pub fn observe(&mut self, instruction: Instruction<'_>, walker: &Walker) {
        let Some((id, wanted)) = self.suggestion(instruction, walker).filter(|(id, _)| !self.names.contains_key(id))
        else {
            return;
        };
        let plain = |character: char| if character.is_ascii_alphanumeric() { character } else { '_' };
        let mut base: String = wanted.chars().take(LONGEST).map(plain).collect();
        // Digits alone would be taken for the number of an id.
        if base.bytes().all(|byte| byte.is_ascii_digit()) {
            base.insert(0, '_');
        }
        let mut name = base.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(base.clone()).or_default();
            name = format!("{base}_{suffix}");
            *suffix += 1;
        }
        self.taken.insert(name.clone(), 0);
        self.names.insert(id, name);
    }

    fn suggestion(&self, instruction: Instruction<'_>, walker: &Walker) -> Option<(u32, String)> {
        let name = |id: u32| self.get(id).map_or_else(|| id.to_string(), str::to_owned);
        Some(match (instruction.op, instruction.operands) {
            (Op::Name, &[id, ref text @ ..]) => (id, read_string(text)?.0),
            (Op::Decorate, &[id, decoration, built_in]) if decoration == Decoration::BuiltIn.0 => {
                (id, format!("gl_{:?}", BuiltIn(built_in)).replace("Id", "ID").replace("Workgroup", "WorkGroup"))
            }
            (Op::TypeVoid, &[id]) => (id, "void".into()),
            (Op::TypeBool, &[id]) => (id, "bool".into()),
            (Op::TypeInt, &[id, width, signed]) => (id, integer_name(width, signed != 0)),
            (Op::TypeFloat, &[id, width, ref encoding @ ..]) => (id, float_name(width, encoding.first().copied())),
            (Op::TypeVector, &[id, component, count]) => (id, format!("v{count}{}", name(component))),
            (Op::TypeMatrix, &[id, column, count]) => (id, format!("mat{count}{}", name(column))),
            (Op::TypeArray, &[id, element, length]) => (id, format!("_arr_{}_{}", name(element), name(length))),
            (Op::TypeRuntimeArray, &[id, element]) => (id, format!("_runtimearr_{}", name(element))),
            (Op::TypePointer, &[id, class, pointee]) => {
                (id, format!("_ptr_{:?}_{}", StorageClass(class), name(pointee)))
            }
            (Op::TypeStruct, &[id, ..]) => (id, format!("_struct_{id}")),
            (Op::ConstantTrue, &[_, id]) => (id, "true".into()),
            (Op::ConstantFalse, &[_, id]) => (id, "false".into()),
            (Op::Constant, &[type_id, id, ref value @ ..]) => {
                let value = walker.literal_type(instruction.operands)?.format(value);
                (id, format!("{}_{}", name(type_id), value.replace('-', "n")))
            }
            _ => return None,
        })
    }
}

fn integer_name(width: u32, is_signed: bool) -> String {
    let name = match width {
        8 => "char",
        16 => "short",
        32 => "int",
        64 => "long",
        _ => return format!("{}{width}", if is_signed { "i" } else { "u" }),
    };
    format!("{}{name}", if is_signed { "" } else { "u" })
}

fn float_name(width: u32, encoding: Option<u32>) -> String {
    let name = match (width, encoding.map(FPEncoding)) {
        (16, None) => "half",
        (32, None) => "float",
        (64, None) => "double",
        (_, None) => return format!("fp{width}"),
        (_, Some(FPEncoding::BFloat16KHR)) => "bfloat16",
        (_, Some(other)) => {
            return format!("{other:?}")
                .replace("Float", "fp")
                .replace("Unsigned", "")
                .replace("EXT", "")
                .to_lowercase();
        }
    };
    name.into()
}
