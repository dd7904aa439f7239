//! Expressions in the tree.

use chiaro_base::{Span, Symbol};
use chiaro_hir::{
    BinaryOp, Constructor, Expression, ExpressionId, ExpressionKind as Kind, LogicalOp, Shape, Type, TypeId, UnaryOp,
};

use super::{Children, Node, Printer};

/// The built-in functions that the tree calls by another name.
const BUILTIN_NAMES: &[(&str, &str)] = &[
    ("sin", "sine"),
    ("cos", "cosine"),
    ("tan", "tangent"),
    ("asin", "arc sine"),
    ("acos", "arc cosine"),
    ("atan", "arc tangent"),
    ("sinh", "hyp. sine"),
    ("cosh", "hyp. cosine"),
    ("tanh", "hyp. tangent"),
    ("asinh", "arc hyp. sine"),
    ("acosh", "arc hyp. cosine"),
    ("atanh", "arc hyp. tangent"),
    ("inversesqrt", "inverse sqrt"),
    ("abs", "Absolute value"),
    ("sign", "Sign"),
    ("floor", "Floor"),
    ("ceil", "Ceiling"),
    ("fract", "Fraction"),
    ("dot", "dot-product"),
    ("cross", "cross-product"),
    ("faceforward", "face-forward"),
    ("matrixCompMult", "component-wise multiply"),
    ("outerProduct", "outer product"),
    ("lessThan", "Compare Less Than"),
    ("lessThanEqual", "Compare Less Than or Equal"),
    ("greaterThan", "Compare Greater Than"),
    ("greaterThanEqual", "Compare Greater Than or Equal"),
    ("equal", "Equal"),
    ("notEqual", "NotEqual"),
    ("not", "Negate conditional"),
    ("dFdx", "dPdx"),
    ("dFdy", "dPdy"),
    ("dFdxFine", "dPdxFine"),
    ("dFdyFine", "dPdyFine"),
    ("dFdxCoarse", "dPdxCoarse"),
    ("dFdyCoarse", "dPdyCoarse"),
    ("texelFetch", "textureFetch"),
    ("texelFetchOffset", "textureFetchOffset"),
    ("texture2D", "texture"),
    ("textureCube", "texture"),
    ("imageSize", "imageQuerySize"),
];

/// The names of an operation, and of its compound assignment.
fn binary_names(op: BinaryOp, left: Shape, right: Shape) -> (&'static str, &'static str) {
    let is_scaling = (left == Shape::Scalar) != (right == Shape::Scalar);
    match op {
        BinaryOp::Add => ("add", "add"),
        BinaryOp::Subtract => ("subtract", "subtract"),
        BinaryOp::Multiply if is_scaling && (left.is_matrix() || right.is_matrix()) => ("matrix-scale", "matrix scale"),
        BinaryOp::Multiply if is_scaling => ("vector-scale", "vector scale"),
        BinaryOp::Multiply => ("component-wise multiply", "multiply"),
        BinaryOp::Product if !left.is_matrix() => ("vector-times-matrix", "matrix mult"),
        BinaryOp::Product if !right.is_matrix() => ("matrix-times-vector", ""),
        BinaryOp::Product => ("matrix-multiply", "matrix mult"),
        BinaryOp::Divide => ("divide", "divide"),
        BinaryOp::Modulo | BinaryOp::Remainder => ("mod", "mod"),
        BinaryOp::ShiftLeft => ("left-shift", "left shift"),
        BinaryOp::ShiftRight => ("right-shift", "right shift"),
        BinaryOp::And => ("bitwise and", "and"),
        BinaryOp::Or => ("inclusive-or", "or"),
        BinaryOp::Xor => ("exclusive-or", "exclusive or"),
        BinaryOp::Less => ("Compare Less Than", ""),
        BinaryOp::LessEqual => ("Compare Less Than or Equal", ""),
        BinaryOp::Greater => ("Compare Greater Than", ""),
        BinaryOp::GreaterEqual => ("Compare Greater Than or Equal", ""),
        BinaryOp::Equal => ("Compare Equal", ""),
        BinaryOp::NotEqual => ("Compare Not Equal", ""),
    }
}

impl Printer<'_, '_> {
    pub(super) fn expression(&self, id: ExpressionId) -> Children {
        let module = &*self.checker.module;
        let Expression { kind, ty, precision, span } = module[id];
        let temporary = || self.value_type("temp", ty, precision);
        let node = |position, name: &str, ty: String, operands: &[ExpressionId]| -> Children {
            [(0, Node::Text(position, format!("{name} ({ty})")))]
                .into_iter()
                .chain(operands.iter().map(|&it| (1, Node::Expression(it))))
                .collect()
        };
        let infix = |name: &str, left, right| node(self.after(left), name, temporary(), &[left, right]);
        let values = |arguments| module.arguments[arguments].iter().map(|argument| argument.value).collect::<Vec<_>>();
        let last = span.end.saturating_sub(1).max(span.start);
        match kind {
            Kind::Error => Vec::new(),
            Kind::Constant(constant) => {
                vec![(0, Node::Text(span.start, "Constant:".into())), (1, Node::Constant(span.start, constant))]
            }
            Kind::String(text) => vec![
                (0, Node::Text(span.start, "Constant:".into())),
                (1, Node::Text(span.start, format!("{:?}", self.checker.text(text)))),
            ],
            Kind::Variable(variable) => vec![(0, Node::Text(span.start, self.symbol(variable)))],
            Kind::Function(function) => {
                vec![(0, Node::Text(span.start, format!("'{}' ( function)", self.mangled_name(&module[function]))))]
            }
            Kind::Member { base, index } => self.member(id, base, index),
            Kind::Index { base, index } => {
                let name = if module.integer_of(index).is_some() { "direct index" } else { "indirect index" };
                node(self.after(base), name, self.element_type(id), &[base, index])
            }
            Kind::Swizzle { base, swizzle } => {
                let (position, components) = (self.after(base), swizzle.components());
                let (name, depth) = if components.len() == 1 { ("direct index", 1) } else { ("vector swizzle", 2) };
                let mut children = node(position, name, temporary(), &[base]);
                children.extend((depth == 2).then(|| (1, Node::Text(position, "Sequence".into()))));
                children.extend(
                    components
                        .iter()
                        .flat_map(|&component| number(depth, position, format!("{component} (const int)"))),
                );
                children
            }
            Kind::Dereference(inner) | Kind::Address(inner) => vec![(0, Node::Expression(inner))],
            Kind::Length(array) => node(last, "array length", temporary(), &[array]),
            Kind::NonUniform(inner) => {
                node(last, "copy object", self.value_type("nonuniform temp", ty, precision), &[inner])
            }
            Kind::Unary { op, operand } => {
                let name = match op {
                    UnaryOp::Negate => "Negate value",
                    UnaryOp::Not => "Negate conditional",
                    UnaryOp::Complement => "Bitwise not",
                };
                node(span.start, name, temporary(), &[operand])
            }
            Kind::Binary { op: BinaryOp::Xor, left, right } if ty == TypeId::BOOL => infix("logical-xor", left, right),
            Kind::Binary { op, left, right } => {
                infix(binary_names(op, self.shape(left), self.shape(right)).0, left, right)
            }
            Kind::Logical { op, left, right } => {
                infix(if op == LogicalOp::And { "logical-and" } else { "logical-or" }, left, right)
            }
            Kind::Comma { left, right } => infix("Comma", left, right),
            Kind::Assign { op: None, target, value } => infix("move second child to first child", target, value),
            Kind::Assign { op: Some(op), target, value } => infix(
                &format!("{} second child into first child", binary_names(op, self.shape(target), self.shape(value)).1),
                target,
                value,
            ),
            Kind::Increment { op, target, postfix } => {
                let name = format!(
                    "{}-{}crement",
                    if postfix { "Post" } else { "Pre" },
                    if op == BinaryOp::Add { "In" } else { "De" }
                );
                node(if postfix { last } else { span.start }, &name, temporary(), &[target])
            }
            Kind::Conditional { condition, accept, reject } => {
                let position = self.after(condition);
                let parts = [("Condition", condition), ("true case", accept), ("false case", reject)];
                let parts = parts
                    .into_iter()
                    .flat_map(|(label, part)| [(1, Node::Text(position, label.into())), (1, Node::Expression(part))]);
                node(position, "Test condition and select", temporary(), &[]).into_iter().chain(parts).collect()
            }
            Kind::Convert(operand) if module[operand].ty == ty => {
                node(last, &self.constructor_name(ty), temporary(), &[operand])
            }
            Kind::Convert(operand) => {
                let [from, to] = [module[operand].ty, ty].map(|ty| {
                    module.types.component(ty).map_or("pointer".into(), |it| self.checker.type_name(TypeId::scalar(it)))
                });
                node(module[operand].span.start, &format!("Convert {from} to {to}"), temporary(), &[operand])
            }
            Kind::Construct { constructor, arguments } => {
                let name = if constructor == Constructor::Combine {
                    "Construct combined texture-sampler".into()
                } else {
                    self.constructor_name(ty)
                };
                node(last, &name, temporary(), &module.expression_lists[arguments])
            }
            Kind::Call { function, arguments } => node(
                last,
                &format!("Function Call: {}", self.mangled_name(&module[function])),
                self.value_type("global", ty, precision),
                &values(arguments),
            ),
            Kind::Builtin { recipe, arguments } => node(
                last,
                &self.builtin_name(module[recipe].name),
                self.value_type("global", ty, precision),
                &values(arguments),
            ),
        }
    }

    fn member(&self, id: ExpressionId, base: ExpressionId, index: u32) -> Children {
        let (checker, position) = (self.checker, self.checker.span_of(id).end.saturating_sub(1));
        let Some(member) = checker.member_of(base, index) else { return Vec::new() };
        let (name, ty) = (checker.text(member.name), self.place_type(id));
        let is_anonymous =
            matches!(checker.module[base].kind, Kind::Variable(block) if checker.module[block].name == Symbol::EMPTY);
        // Before there were blocks, the built-in outputs were variables.
        if is_anonymous && name.starts_with("gl_") && !checker.language.at_least(150, 310) {
            return vec![(0, Node::Text(position, format!("'{name}' ({ty})")))];
        }
        let head = [
            (0, Node::Text(position, format!("{name}: direct index for structure ({ty})"))),
            (1, Node::Expression(base)),
        ];
        head.into_iter()
            .chain(number(1, position, format!("{index} (const {})", if is_anonymous { "uint" } else { "int" })))
            .collect()
    }

    /// The position of the operator that follows `operand`.
    fn after(&self, operand: ExpressionId) -> u32 {
        const FARTHEST: u32 = 256;
        let end = self.checker.span_of(operand).end;
        let following = self.checker.session.sources.text(Span::new(end, end.saturating_add(FARTHEST)));
        end + (following.len() - following.trim_start().len()) as u32
    }

    fn shape(&self, operand: ExpressionId) -> Shape {
        self.checker.type_of(operand).as_numeric().map_or(Shape::Scalar, |numeric| numeric.shape)
    }

    fn constructor_name(&self, ty: TypeId) -> String {
        let element = self.checker.module.types.innermost(ty);
        let is_struct = matches!(self.checker.module.types.get(element), Type::Struct(_));
        format!("Construct {}", if is_struct { "structure".into() } else { self.checker.type_name(element) })
    }

    fn builtin_name(&self, name: Symbol) -> String {
        let name = self.checker.text(name);
        let is_capitalized =
            ["atomic", "barrier", "memoryBarrier", "groupMemoryBarrier"].iter().any(|start| name.starts_with(start));
        match BUILTIN_NAMES.iter().find(|row| row.0 == name) {
            Some(row) => row.1.into(),
            None if is_capitalized => name[..1].to_uppercase() + &name[1..],
            None => name.into(),
        }
    }
}

fn number(depth: usize, position: u32, text: String) -> [(usize, Node); 2] {
    [(depth, Node::Text(position, "Constant:".into())), (depth + 1, Node::Text(position, text))]
}
