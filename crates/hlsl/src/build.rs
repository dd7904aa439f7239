//! Making nodes of the typed tree. Nothing here checks anything.

use chiaro_base::{List, Span, Symbol};
use chiaro_hir::{
    Argument, BinaryOp, ConstantId, Constructor, Expression, ExpressionId, ExpressionKind as Kind, Opcode, Operand,
    Passing, Precision, Qualifiers, Recipe, Statement, StatementId, StatementKind, Step, Storage, Swizzle, TypeId,
    Variable, VariableId,
};
use chiaro_spirv::{GlslStd450, Op};
use smallvec::SmallVec;

use crate::checker::Checker;
use crate::place::{Access, Value};
use crate::types::{Base, Number, Shape, Type};

/// What must be evaluated, in order, before an expression that reads the temporaries that it fills.
pub type Setup = SmallVec<[ExpressionId; 4]>;

pub type Values = SmallVec<[Value; 4]>;

/// An operand of an instruction.
#[derive(Clone, Copy)]
pub enum Input {
    Value(ExpressionId),
    /// The pointer to a place.
    Place(ExpressionId),
    Fixed(Operand),
}

impl From<Value> for Input {
    fn from(value: Value) -> Self {
        Self::Value(value.expression)
    }
}

impl From<u32> for Input {
    fn from(literal: u32) -> Self {
        Self::Fixed(Operand::Literal(literal))
    }
}

impl Checker<'_> {
    /// A node of a type that HLSL need not have. It is folded if it is constant.
    #[inline]
    pub fn node(&mut self, kind: Kind, ty: TypeId) -> ExpressionId {
        let kind = self.module.fold(kind, ty).map_or(kind, Kind::Constant);
        self.module.expressions.push(Expression { kind, ty, precision: Precision::None, span: self.span })
    }

    pub fn value(&mut self, kind: Kind, ty: Type) -> Value {
        let lowered = self.lowered(ty);
        let expression = self.node(kind, lowered);
        self.module.expressions[expression].precision = self.precision(ty);
        Value::temporary(expression, ty)
    }

    pub fn precision(&self, ty: Type) -> Precision {
        let is_relaxed = self.innermost(ty).as_number().is_some_and(|number| number.base.is_relaxed());
        if is_relaxed { Precision::Medium } else { Precision::None }
    }

    pub fn span_of(&self, value: Value) -> Span {
        self.module[value.expression].span
    }

    pub fn constant(&mut self, constant: ConstantId, ty: Type) -> Value {
        self.value(Kind::Constant(constant), ty)
    }

    pub fn constant_of(&self, value: Value) -> Option<ConstantId> {
        self.module.constant_of(value.expression)
    }

    pub fn integer_constant(&mut self, base: Base, number: i128) -> Value {
        let constant = self.module.constants.scalar(base.scalar(), number as u64);
        self.constant(constant, Type::scalar(base))
    }

    pub fn uint(&mut self, number: u32) -> Value {
        self.integer_constant(Base::Uint, number.into())
    }

    /// `value` in every component.
    pub fn filled(&mut self, number: Number, value: f64) -> Value {
        let constant = number.lowered().as_numeric().map(|numeric| self.module.filled(numeric, value));
        self.value(constant.map_or(Kind::Error, Kind::Constant), Type::Number(number))
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        let lowered = self.lowered(ty);
        // SPIR-V has no null constant of a physical pointer.
        if self.module.types.contents(lowered).contains(chiaro_hir::Contents::REFERENCE) {
            let zero = self.uint(0);
            return self.cast(zero, ty).unwrap_or(zero);
        }
        let zero = self.module.zero(lowered);
        self.constant(zero, ty)
    }

    pub fn construct(&mut self, constructor: Constructor, parts: &[Value], ty: Type) -> Value {
        let arguments = self.module.expression_lists.push(parts.iter().map(|part| part.expression));
        self.value(Kind::Construct { constructor, arguments }, ty)
    }

    /// A number from the components of `parts`, which have its base.
    pub fn gather(&mut self, parts: &[Value], number: Number) -> Value {
        match *parts {
            [whole] if self.module[whole.expression].ty == number.lowered() => {
                Value::temporary(whole.expression, Type::Number(number))
            }
            _ => self.construct(Constructor::Flatten, parts, Type::Number(number)),
        }
    }

    /// Components of what is a scalar or vector in the tree. It is a place if `vector` is.
    pub fn components(&mut self, vector: Value, chosen: &[u8]) -> Value {
        let number = self.as_arithmetic(vector.ty).unwrap_or(Number { base: Base::Uint, shape: Shape::Scalar });
        let ty = Type::vector(number.base, chosen.len() as u8);
        match Swizzle::new(chosen).filter(|_| !chosen.iter().copied().eq(0..number.shape.count())) {
            Some(swizzle) => {
                Value { access: vector.access, ..self.value(Kind::Swizzle { base: vector.expression, swizzle }, ty) }
            }
            None => Value { ty, ..vector },
        }
    }

    /// The first `count` components.
    pub fn leading(&mut self, vector: Value, count: u8) -> Value {
        self.components(vector, &[0, 1, 2, 3][..count.into()])
    }

    /// A member of a struct in the tree. It is a place if `base` is.
    pub fn member(&mut self, base: Value, index: u32, ty: Type) -> Value {
        match self.listed_part(base, index as usize) {
            Some(part) => Value { expression: part, ty, ..base },
            None => Value { access: base.access, ..self.value(Kind::Member { base: base.expression, index }, ty) },
        }
    }

    /// An element of an array, vector or matrix in the tree. It is a place if `base` is.
    pub fn element(&mut self, base: Value, index: Value, ty: Type) -> Value {
        match self.module.integer_of(index.expression).and_then(|index| self.listed_part(base, index as usize)) {
            Some(part) => Value { expression: part, ty, ..base },
            None => Value {
                access: base.access,
                ..self.value(Kind::Index { base: base.expression, index: index.expression }, ty)
            },
        }
    }

    pub fn element_at(&mut self, base: Value, index: u32, ty: Type) -> Value {
        let index = self.integer_constant(Base::Int, index.into());
        self.element(base, index, ty)
    }

    /// A global struct or array of resources is a list of its parts, of which a use should touch only one.
    fn listed_part(&mut self, base: Value, index: usize) -> Option<ExpressionId> {
        match self.module[base.expression].kind {
            Kind::Construct { constructor: Constructor::Aggregate, arguments } if base.access == Access::Uniform => {
                let part = *self.module.expression_lists[arguments].get(index)?;
                Some(self.here(part))
            }
            _ => None,
        }
    }

    /// `expression`, attributed to the current place in the source.
    pub fn here(&mut self, expression: ExpressionId) -> ExpressionId {
        let mut copy = Expression { span: self.span, ..self.module[expression] };
        if let Kind::Address(place) = copy.kind {
            copy.kind = Kind::Address(self.here(place));
        }
        self.module.expressions.push(copy)
    }

    /// The operands have the result's base and shape, or one is a scalar.
    pub fn arithmetic(&mut self, op: BinaryOp, left: Value, right: Value, ty: Type) -> Value {
        self.value(Kind::Binary { op, left: left.expression, right: right.expression }, ty)
    }

    /// `left`, a number, with the constant `right` of its own base.
    pub fn with_constant(&mut self, op: BinaryOp, left: Value, right: i128) -> Value {
        let base = left.ty.as_number().map_or(Base::Uint, |number| number.base);
        let right = self.integer_constant(base, right);
        self.arithmetic(op, left, right, left.ty)
    }

    /// One instruction.
    pub fn instruction(&mut self, opcode: Opcode, ty: TypeId, inputs: &[Input]) -> ExpressionId {
        let (module, mut arguments) = (&mut self.module, SmallVec::<[Argument; 6]>::new());
        let operands = inputs.iter().map(|&input| {
            let (value, passing) = match input {
                Input::Value(value) => (value, Passing::In),
                Input::Place(place) => (place, Passing::Reference),
                Input::Fixed(operand) => return operand,
            };
            arguments.push(Argument { value, passing, ty: module.expressions[value].ty });
            Operand::Argument(arguments.len() as u32 - 1)
        });
        let steps = module.steps.push([Step { opcode, ty, operands: module.operands.push(operands) }]);
        let recipe = module.recipes.push(Recipe { name: Symbol::EMPTY, steps, requirements: List::EMPTY });
        let arguments = module.arguments.push(arguments);
        self.node(Kind::Builtin { recipe, arguments }, ty)
    }

    pub fn apply(&mut self, opcode: Opcode, ty: Type, inputs: &[Input]) -> Value {
        let lowered = self.lowered(ty);
        let expression = self.instruction(opcode, lowered, inputs);
        self.module.expressions[expression].precision = self.precision(ty);
        Value::temporary(expression, ty)
    }

    pub fn core(&mut self, op: Op, ty: Type, inputs: &[Input]) -> Value {
        self.apply(Opcode::Core(op), ty, inputs)
    }

    pub fn glsl(&mut self, op: GlslStd450, ty: Type, inputs: &[Input]) -> Value {
        self.apply(Opcode::Glsl(op), ty, inputs)
    }

    /// A `uint` constant as an operand, such as a scope.
    pub fn word(&mut self, number: impl Into<u32>) -> Input {
        Input::Fixed(Operand::Constant(self.module.constants.uint(number.into())))
    }

    pub fn new_variable(
        &mut self,
        name: Symbol,
        span: Span,
        ty: TypeId,
        storage: Storage,
        qualifiers: Qualifiers,
    ) -> VariableId {
        let id = self.module.variables.push(Variable { name, span, ty, storage, qualifiers, value: None });
        if matches!(storage, Storage::Global(_)) {
            self.module.globals.push(id);
        }
        id
    }

    pub fn variable(&mut self, id: VariableId, ty: Type, access: Access) -> Value {
        let expression = self.node(Kind::Variable(id), self.module[id].ty);
        self.module.expressions[expression].precision = self.precision(ty);
        Value { expression, ty, access }
    }

    pub fn temporary(&mut self, ty: Type) -> Value {
        let lowered = self.lowered(ty);
        let id = self.new_variable(Symbol::EMPTY, self.span, lowered, Storage::Local, Qualifiers::default());
        self.variable(id, ty, Access::Writable)
    }

    /// Stores to a place of the tree.
    pub fn put(&mut self, target: Value, value: Value) -> Value {
        self.value(Kind::Assign { op: None, target: target.expression, value: value.expression }, target.ty)
    }

    /// A temporary that `setup` fills with `value`.
    pub fn copy(&mut self, value: Value, setup: &mut Setup) -> Value {
        let (temporary, value) = (self.temporary(value.ty), self.whole(value));
        setup.push(self.put(temporary, value).expression);
        temporary
    }

    /// `value` as it is when `setup` runs.
    pub fn snapshot(&mut self, value: Value, setup: &mut Setup) -> Value {
        if self.constant_of(value).is_some() { value } else { self.copy(value, setup) }
    }

    /// `value` in a form that can be evaluated any number of times.
    pub fn share(&mut self, value: Value, setup: &mut Setup) -> Value {
        let shared = if self.is_plain(value.expression) { value } else { self.copy(value, setup) };
        Value::temporary(shared.expression, value.ty)
    }

    /// Whether `expression` is a constant or a fixed part of a variable.
    fn is_plain(&self, mut expression: ExpressionId) -> bool {
        loop {
            expression = match self.module[expression].kind {
                Kind::Constant(_) | Kind::Variable(_) => return true,
                Kind::Member { base, .. } | Kind::Swizzle { base, .. } | Kind::Address(base) => base,
                Kind::Index { base, index } if self.module.constant_of(index).is_some() => base,
                _ => return false,
            };
        }
    }

    /// `setup`, and then `result`.
    pub fn after(&mut self, setup: &[ExpressionId], result: Value) -> Value {
        let ty = self.module[result.expression].ty;
        let join = |right, &left| self.node(Kind::Comma { left, right }, ty);
        Value::temporary(setup.iter().rev().fold(result.expression, join), result.ty)
    }

    /// `setup`, as an expression without a value.
    pub fn effects_of(&mut self, setup: &[ExpressionId]) -> Value {
        let steps = self.module.steps.push([]);
        let recipe = self.module.recipes.push(Recipe { name: Symbol::EMPTY, steps, requirements: List::EMPTY });
        let nothing = self.value(Kind::Builtin { recipe, arguments: List::EMPTY }, Type::Void);
        self.after(setup, nothing)
    }

    pub fn new_statement(&mut self, kind: StatementKind, span: Span) -> StatementId {
        self.module.statements.push(Statement { kind, span })
    }

    pub fn evaluation(&mut self, expression: ExpressionId) -> StatementId {
        self.new_statement(StatementKind::Expression(expression), self.span)
    }

    pub fn new_block(&mut self, statements: impl IntoIterator<Item = StatementId>, span: Span) -> StatementId {
        let statements = self.module.statement_lists.push(statements);
        self.new_statement(StatementKind::Block(statements), span)
    }

    /// Runs `body` if `condition` holds.
    pub fn guarded(&mut self, condition: Value, body: StatementId) -> StatementId {
        let arms = self.module.arms.push([chiaro_hir::Arm {
            condition: condition.expression,
            body,
            control: Default::default(),
        }]);
        self.new_statement(StatementKind::If { arms, otherwise: None }, self.span)
    }
}
