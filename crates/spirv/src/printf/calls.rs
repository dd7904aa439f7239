//! The printf calls of a module, with the types of their arguments and their lines.

use std::collections::{BTreeMap, HashMap};

use super::{ArgumentType, Class, Error, RECORD_HEADER_WORDS, SET};
use crate::binary::{Instruction, Module};
use crate::{DebugInfo, DebugPrintf, Op, OperandKind, StorageClass};

#[derive(Clone)]
pub struct Value {
    pub id: u32,
    pub ty: ArgumentType,
    /// The indices that lead to each component, if the value is a vector or a matrix.
    pub paths: Vec<Vec<u32>>,
    pub component_type: u32,
}

#[derive(Clone)]
pub struct Call {
    pub format: u32,
    pub values: Vec<Value>,
    /// The string that names the file, and the line.
    pub line: Option<(u32, u32)>,
}

const NOTE_PREFIX: &str = "chiaro.printf.1 ";

/// A note names a class by its position here.
const CLASSES: [Class; 6] = [Class::Bool, Class::Signed, Class::Unsigned, Class::Float, Class::Pointer, Class::String];

impl Call {
    /// The text of the `OpString` that describes a call which instrumenting has replaced, so that the instrumented
    /// module is enough to decode with. It lists the ordinal, the format, the file and the line (or zeros), and then
    /// each argument's id, class, width and components.
    pub fn note(&self, ordinal: u32) -> String {
        let (file, line) = self.line.unwrap_or_default();
        let values = self.values.iter().flat_map(|&Value { id, ty, .. }| {
            [id, CLASSES.iter().take_while(|&&class| class != ty.class).count() as u32, ty.bits, ty.components]
        });
        let numbers = [ordinal, self.format, file, line].into_iter().chain(values).map(|number| number.to_string());
        NOTE_PREFIX.to_owned() + &numbers.collect::<Vec<_>>().join(" ")
    }

    /// With the ordinal.
    pub fn from_note(note: &str) -> Option<(u32, Self)> {
        let numbers: Vec<u32> =
            note.strip_prefix(NOTE_PREFIX)?.split(' ').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let (&[ordinal, format, file, line], values) = numbers.as_chunks().0.split_first()?;
        let value = |&[id, class, bits, components]: &[u32; 4]| {
            let ty = ArgumentType { class: *CLASSES.get(class as usize)?, bits, components };
            Some(Value { id, ty, paths: Vec::new(), component_type: 0 })
        };
        Some((
            ordinal,
            Self { format, values: values.iter().map(value).collect::<Option<_>>()?, line: Some((file, line)) },
        ))
    }

    pub fn record_words(&self) -> usize {
        RECORD_HEADER_WORDS + self.values.iter().map(|value| value.ty.words()).sum::<usize>()
    }
}

pub struct Calls<'a> {
    /// By ordinal.
    pub calls: BTreeMap<u32, Call>,
    pub definitions: HashMap<u32, Instruction<'a>>,
}

/// The result of an instruction that the grammar knows.
fn result_of(instruction: Instruction<'_>) -> Option<u32> {
    let shapes = instruction.op.entry()?.operands();
    let position = shapes.iter().take(2).position(|shape| shape.kind == OperandKind::IdResult)?;
    instruction.operands.get(position).copied()
}

pub fn text(words: &[u32]) -> String {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

impl<'a> Calls<'a> {
    pub fn find(module: Module<'a>) -> Result<Self, Error> {
        let mut found = Self { calls: BTreeMap::new(), definitions: HashMap::new() };
        let (mut printf_sets, mut debug_sets, mut line) = (Vec::new(), Vec::new(), None);
        for (ordinal, instruction) in (0..).zip(module.instructions()) {
            found.definitions.extend(result_of(instruction).map(|id| (id, instruction)));
            match (instruction.op, instruction.operands) {
                (Op::ExtInstImport, &[id, ref name @ ..]) => match text(name) {
                    name if name == SET => printf_sets.push(id),
                    name if name.starts_with("NonSemantic.Shader.DebugInfo.") => debug_sets.push(id),
                    _ => {}
                },
                (Op::Line, &[file, number, _]) => line = Some((file, number)),
                (Op::NoLine | Op::Label, _) => line = None,
                (Op::ExtInst, &[_, _, set, number, ref operands @ ..]) if debug_sets.contains(&set) => {
                    match DebugInfo(number) {
                        DebugInfo::DebugLine => line = found.debug_line(operands),
                        DebugInfo::DebugNoLine => line = None,
                        _ => {}
                    }
                }
                (Op::ExtInst, &[_, _, set, number, ref operands @ ..]) if printf_sets.contains(&set) => {
                    let fail = |problem| Error::Module { offset: instruction.index * 4, problem };
                    let (&format, values) = operands
                        .split_first()
                        .filter(|(format, _)| number == DebugPrintf::DebugPrintf.0 && found.string(**format).is_some())
                        .ok_or(fail("a printf has no format string"))?;
                    let values: Option<_> = values.iter().map(|&id| found.value(id)).collect();
                    let values = values.ok_or(fail("a printf has an argument of a type that cannot be printed"))?;
                    found.calls.insert(ordinal, Call { format, values, line });
                }
                _ => {}
            }
        }
        Ok(found)
    }

    fn definition(&self, id: u32) -> Option<(Op, &'a [u32])> {
        self.definitions.get(&id).map(|instruction| (instruction.op, instruction.operands))
    }

    pub fn string(&self, id: u32) -> Option<String> {
        let (Op::String, [_, words @ ..]) = self.definition(id)? else { return None };
        Some(text(words))
    }

    fn debug_line(&self, operands: &[u32]) -> Option<(u32, u32)> {
        match (self.definition(*operands.first()?)?, self.definition(*operands.get(1)?)?) {
            ((Op::ExtInst, &[_, _, _, _, file, ..]), (Op::Constant, &[_, _, line])) => Some((file, line)),
            _ => None,
        }
    }

    fn value(&self, id: u32) -> Option<Value> {
        let (op, operands) = self.definition(id)?;
        let (mut component_type, mut paths) = (*operands.first()?, vec![Vec::new()]);
        for composite in [Op::TypeMatrix, Op::TypeVector] {
            if let (op, &[_, part, count @ 2..=4]) = self.definition(component_type)?
                && op == composite
            {
                paths = paths.iter().flat_map(|path| (0..count).map(|index| [&path[..], &[index]].concat())).collect();
                component_type = part;
            }
        }
        let (class, bits) = match self.definition(component_type)? {
            _ if op == Op::String => (Class::String, 32),
            // A type's first operand is its own id.
            _ if component_type == id => return None,
            (Op::TypeBool, _) => (Class::Bool, 32),
            (Op::TypeInt, &[_, bits @ (8 | 16 | 32 | 64), 0]) => (Class::Unsigned, bits),
            (Op::TypeInt, &[_, bits @ (8 | 16 | 32 | 64), _]) => (Class::Signed, bits),
            (Op::TypeFloat, &[_, bits @ (..=32 | 64), ..]) => (Class::Float, bits),
            (Op::TypePointer, &[_, class, _]) if class == StorageClass::PhysicalStorageBuffer.0 => (Class::Pointer, 64),
            _ => return None,
        };
        Some(Value { id, ty: ArgumentType { class, bits, components: paths.len() as u32 }, paths, component_type })
    }
}
