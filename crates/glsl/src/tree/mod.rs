//! The typed tree as text, in the shape that `glslang -i` prints.
//!
//! This is a printer: where that shape and the typed tree differ, the difference is made up here.

mod expression;
mod header;
mod statement;
mod type_text;

use std::fmt::Write;

use chiaro_base::{Span, Symbol};
use chiaro_hir::{
    ConstantId, ConstantKind, ExpressionId, FunctionId, Scalar, StatementId, Storage, StructId, VariableId,
};
use chiaro_spirv::BuiltIn;
use rustc_hash::FxHashSet;

use crate::checker::Checker;
use crate::stage::Stage;
use crate::type_name::numeric_name;

/// Deeper nodes are indented no further, so that a long chain prints in linear space.
const DEEPEST_INDENT: usize = 1024;

/// What stands at global scope and holds code.
#[derive(Clone, Copy)]
pub(crate) enum Item {
    Function(FunctionId),
    Initializer(VariableId, ExpressionId),
}

/// What the tree shows and the module does not keep.
#[derive(Default)]
pub(crate) struct Notes {
    pub items: Vec<Item>,
    pub local_structs: FxHashSet<StructId>,
    /// The blocks that name their packing themselves.
    pub packed_blocks: FxHashSet<StructId>,
}

/// Something that is still to be printed.
enum Node {
    /// At the line of a position, or at `?` for 0.
    Text(u32, String),
    Expression(ExpressionId),
    Statement(StatementId),
    Constant(u32, ConstantId),
}

/// A node, and how much deeper than its parent it stands.
type Children = Vec<(usize, Node)>;

struct Printer<'a, 'b> {
    checker: &'a Checker<'b>,
    out: String,
    /// The blocks without an instance name, which are numbered.
    anonymous: Vec<VariableId>,
    layouts: std::cell::RefCell<chiaro_hir::layout::Layouts>,
}

impl Checker<'_> {
    /// The tree of `items`, with the globals from `first_global` on as its linker objects.
    pub fn tree(&self, items: &[Item], first_global: usize) -> String {
        let anonymous = self.module.globals.iter().copied().filter(|&id| self.module[id].name == Symbol::EMPTY);
        let mut printer = Printer {
            checker: self,
            out: self.tree_header(),
            anonymous: anonymous.collect(),
            layouts: Default::default(),
        };
        printer.line(0, 0, "Sequence");
        for &item in items {
            let children = printer.item(item);
            printer.print(children);
        }
        printer.linker_objects(first_global);
        printer.out
    }
}

impl Printer<'_, '_> {
    fn line(&mut self, position: u32, depth: usize, text: &str) {
        let sources = &self.checker.session.sources;
        _ = match sources.locate(position).map(|location| sources.presume(location)) {
            Some(place) => match place.name {
                Some(name) => write!(self.out, "{}:{}", self.checker.text(name), place.line),
                None => write!(self.out, "{}:{}", place.string_number, place.line),
            },
            None => write!(self.out, "0:? "),
        };
        _ = writeln!(self.out, "{:1$}{text}", "", 2 * depth.min(DEEPEST_INDENT));
    }

    fn print(&mut self, roots: Children) {
        let mut pending: Children = roots.into_iter().rev().collect();
        while let Some((depth, node)) = pending.pop() {
            let children = match node {
                Node::Text(position, text) => {
                    self.line(position, depth, &text);
                    continue;
                }
                Node::Expression(expression) => self.expression(expression),
                Node::Statement(statement) => self.statement(statement),
                Node::Constant(position, constant) => self.constant(position, constant),
            };
            pending.extend(children.into_iter().rev().map(|(deeper, child)| (depth + deeper, child)));
        }
    }

    fn item(&self, item: Item) -> Children {
        let module = &*self.checker.module;
        let function = match item {
            Item::Function(function) => &module[function],
            Item::Initializer(variable, value) => {
                let head = (1, Node::Text(module[variable].span.start, "Sequence".into()));
                return [head].into_iter().chain(self.initialization(2, variable, value)).collect();
            }
        };
        let position = function.span.start;
        let result = self.value_type("global", function.result, function.result_qualifiers.precision);
        let mut children = vec![
            (1, Node::Text(position, format!("Function Definition: {} ({result})", self.mangled_name(function)))),
            (2, Node::Text(position, "Function Parameters: ".into())),
        ];
        let named = function.parameters.iter().filter(|&&parameter| module[parameter].name != Symbol::EMPTY);
        children.extend(named.map(|&parameter| (3, Node::Text(module[parameter].span.start, self.symbol(parameter)))));
        children.extend(function.body.map(|body| (2, Node::Statement(body))));
        children
    }

    fn symbol(&self, id: VariableId) -> String {
        let name = match self.anonymous.iter().position(|&block| block == id) {
            Some(number) => format!("anon@{number}"),
            None => self.checker.text(self.checker.module[id].name).into(),
        };
        format!("'{name}' ({})", self.variable_type(id))
    }

    fn linker_objects(&mut self, first_global: usize) {
        let checker = self.checker;
        let mut objects = vec![(1, Node::Text(0, "Linker Objects".into()))];
        for &id in &checker.module.globals[first_global.min(checker.module.globals.len())..] {
            let variable = &checker.module[id];
            // A built-in that the source only uses is listed if it is a block.
            if variable.span == Span::NONE
                && (checker.block_of(variable).is_none() || !checker.language.at_least(150, 310))
            {
                continue;
            }
            objects.push((2, Node::Text(0, self.symbol(id))));
            let has_value = matches!(
                variable.storage,
                Storage::Constant | Storage::Global(chiaro_spirv::StorageClass::UniformConstant)
            );
            objects.extend(variable.value.filter(|_| has_value).map(|value| (3, Node::Constant(0, value))));
        }
        if checker.language.stage == Stage::Vertex && !checker.language.is_vulkan() {
            let precision = if checker.language.is_es() { "highp " } else { "" };
            for (name, built_in, desktop) in
                [("gl_VertexID", BuiltIn::VertexId, 130), ("gl_InstanceID", BuiltIn::InstanceId, 140)]
            {
                let text = format!("'{name}' ( gl_{built_in:?} {precision}int {built_in:?})");
                objects.extend(checker.language.at_least(desktop, 300).then_some((2, Node::Text(0, text))));
            }
        }
        self.print(objects);
    }

    fn constant(&self, position: u32, id: ConstantId) -> Children {
        let constants = &self.checker.module.constants;
        match (constants[id].kind, constants[id].ty.as_scalar()) {
            (ConstantKind::Scalar(bits) | ConstantKind::Specializable { default: bits, .. }, Some(scalar)) => {
                vec![(0, Node::Text(position, scalar_text(scalar, bits)))]
            }
            (ConstantKind::Composite, _) => {
                constants.parts(id).iter().map(|&part| (0, Node::Constant(position, part))).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn scalar_text(scalar: Scalar, bits: u64) -> String {
    let name = numeric_name(chiaro_hir::Numeric { scalar, shape: chiaro_hir::Shape::Scalar });
    let unused = 64 - scalar.bits();
    match scalar {
        Scalar::Bool => format!("{} (const bool)", bits != 0),
        _ if scalar.is_signed() => format!("{} (const {name})", (bits as i64) << unused >> unused),
        _ if scalar.is_integer() => format!("{bits} (const {name})"),
        // The shortest decimal that names a `float` is what its author wrote.
        Scalar::F32 => float_text(f32::from_bits(bits as u32).to_string().parse().unwrap_or(f64::NAN)),
        _ => float_text(scalar.to_f64(bits)),
    }
}

fn float_text(value: f64) -> String {
    if value.is_nan() {
        return "1.#IND".into();
    }
    if value.is_infinite() {
        return if value > 0.0 { "+1.#INF" } else { "-1.#INF" }.into();
    }
    if value == 0.0 || (1e-5..=1e12).contains(&value.abs()) {
        return format!("{value:.6}");
    }
    let text = format!("{value:.13e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    format!("{mantissa}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}
