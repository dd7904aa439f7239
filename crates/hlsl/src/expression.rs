//! The walk over an expression. Chains are followed by loops, so it recurses only where the parser did.

use crate::stage::{Need, WORKGROUP_STAGES};
use chiaro_base::limits;
use chiaro_hir::layout::{Layouts, Rules};
use chiaro_hir::{ExpressionKind, Storage};
use chiaro_spirv::StorageClass;
use smallvec::SmallVec;

use crate::build::Values;
use crate::checker::Checker;
use crate::place::{Indirect, Value};
use crate::scope::Entity;
use crate::syntax::{Name, NodeId, NodeKind, Path, TemplateArgument, TypeBase, TypeName};
use crate::types::{Base, Holds, Type};
use crate::{Checked, Code};

impl<'a> Checker<'a> {
    pub fn expression(&mut self, node: NodeId) -> Checked<Value> {
        if self.expression_depth > 2 * limits::NESTING {
            return self.too_deep(node);
        }
        let (mut chain, mut first) = (SmallVec::<[NodeId; 4]>::new(), node);
        while let Some(left) = self.left_operand(first) {
            chain.push(first);
            first = left;
        }
        self.expression_depth += 1;
        let mut value = self.operand(first);
        while let Some(link) = chain.pop() {
            value = self.link(value, link);
        }
        self.expression_depth -= 1;
        value
    }

    #[cold]
    fn too_deep(&mut self, node: NodeId) -> Checked<Value> {
        self.fail_at(
            Code::Limit,
            self.tree.nodes[node].span,
            format!("this is nested deeper than the limit of {}", limits::NESTING),
        )
    }

    /// The operand that is checked first, if `node` is a link of a chain that grows to the right.
    fn left_operand(&self, node: NodeId) -> Option<NodeId> {
        match self.tree.nodes[node].kind {
            NodeKind::Binary(_, left, _)
            | NodeKind::Member(left, _)
            | NodeKind::Index(left, _)
            | NodeKind::Postfix(_, left) => Some(left),
            NodeKind::Call(callee, _) => match self.tree.nodes[callee].kind {
                NodeKind::Path(_) => None,
                NodeKind::Member(object, _) => Some(object),
                _ => Some(callee),
            },
            _ => None,
        }
    }

    /// The other operands are checked even if `left` has failed, so that their errors are reported too.
    #[inline(never)]
    fn link(&mut self, left: Checked<Value>, node: NodeId) -> Checked<Value> {
        let node = &self.tree.nodes[node];
        let others = match &node.kind {
            NodeKind::Binary(_, _, right) | NodeKind::Index(_, right) => std::slice::from_ref(right),
            NodeKind::Call(_, arguments) => arguments,
            _ => &[],
        };
        let others = self.expressions(others);
        self.span = node.span;
        self.finish_link(&node.kind, left?, &others?)
    }

    #[inline(never)]
    fn finish_link(&mut self, kind: &'a NodeKind, left: Value, others: &[Value]) -> Checked<Value> {
        match kind {
            &NodeKind::Binary(operator, ..) => self.binary(operator, left, others[0]),
            &NodeKind::Postfix(operator, _) => self.increment(operator, left, true),
            NodeKind::Index(..) => self.index_access(left, others[0]),
            NodeKind::Member(_, path) => self.member_access(left, path),
            NodeKind::Call(callee, _) if let NodeKind::Member(_, path) = &self.tree.nodes[*callee].kind => {
                self.call_method(left, path, others)
            }
            _ => self.call_operator("operator()", &[&[left], others].concat()),
        }
    }

    pub fn expressions(&mut self, nodes: &[NodeId]) -> Checked<Values> {
        let mut values = Values::new();
        for &node in nodes {
            values.extend(self.expression(node).ok());
        }
        if values.len() == nodes.len() { Ok(values) } else { Err(crate::Failed) }
    }

    fn operand(&mut self, id: NodeId) -> Checked<Value> {
        let node = &self.tree.nodes[id];
        let inner = match &node.kind {
            NodeKind::Assign(..) | NodeKind::Conditional(..) => return self.right_chain(id),
            NodeKind::Prefix(_, operand) | NodeKind::Cast(_, operand) => std::slice::from_ref(operand),
            NodeKind::Call(_, arguments) => arguments,
            _ => &[],
        };
        let effects = self.effects;
        let inner = self.expressions(inner)?;
        self.span = node.span;
        self.finish_operand(&node.kind, &inner, self.effects != effects)
    }

    #[inline(never)]
    fn finish_operand(&mut self, kind: &'a NodeKind, inner: &[Value], has_effects: bool) -> Checked<Value> {
        use chiaro_preprocess::TokenKind::{MinusMinus, PlusPlus};
        let span = self.span;
        match *kind {
            NodeKind::Number(spelling) => self.number(spelling),
            NodeKind::Bool(value) => Ok(self.integer_constant(Base::Bool, value.into())),
            NodeKind::String(text) => Ok(self.value(ExpressionKind::String(text), Type::String)),
            NodeKind::This => self.this(),
            NodeKind::Path(ref path) => self.named_value(path),
            NodeKind::Prefix(operator @ (PlusPlus | MinusMinus), _) => {
                let stepped = self.increment(operator, inner[0], false)?;
                let is_built_in = inner[0].ty.as_number().is_some();
                Ok(if is_built_in { self.indirect(stepped, Indirect::Stepped(operator, inner[0])) } else { stepped })
            }
            NodeKind::Prefix(operator, _) => self.unary(operator, inner[0]),
            NodeKind::Cast(ref ty, _) => self.explicit_cast(ty, inner[0]),
            NodeKind::SizeOf(ref operand) => {
                let ty = self.type_of_operand(operand)?;
                self.span = span;
                self.size_of(ty).map(|size| self.uint(size))
            }
            NodeKind::Call(callee, _) if let NodeKind::Path(path) = &self.tree.nodes[callee].kind => {
                self.call_named(path, inner, has_effects)
            }
            _ => self.fail(Code::Syntax, "a list in braces can only initialise a variable"),
        }
    }

    /// A chain of assignments and `?:`, which group from the right.
    #[inline(never)]
    fn right_chain(&mut self, mut node: NodeId) -> Checked<Value> {
        let mut links = Vec::new();
        loop {
            let (operands, last) = match self.tree.nodes[node].kind {
                NodeKind::Assign(_, target, value) => (self.expressions(&[target]), value),
                NodeKind::Conditional(condition, accept, reject) => (self.expressions(&[condition, accept]), reject),
                _ => break,
            };
            links.push((node, operands));
            node = last;
        }
        let mut value = self.expression(node)?;
        while let Some((node, operands)) = links.pop() {
            let (node, operands) = (&self.tree.nodes[node], operands?);
            self.span = node.span;
            value = match node.kind {
                NodeKind::Assign(operator, ..) => self.assignment(operator, operands[0], value)?,
                _ => self.conditional(operands[0], operands[1], value)?,
            };
        }
        Ok(value)
    }

    fn explicit_cast(&mut self, ty: &'a TypeName, operand: Value) -> Checked<Value> {
        let (span, ty) = (self.span, self.resolve_type(ty)?.ty);
        if ty != Type::Void {
            self.complete(ty, span)?;
        }
        self.span = span;
        self.cast(operand, ty)
    }

    pub fn this(&mut self) -> Checked<Value> {
        match self.body.this {
            Some(this) => Ok(Value { expression: self.here(this.expression), ..this }),
            None => self.fail(Code::Undeclared, "this needs an object, and stands outside any method that has one"),
        }
    }

    pub fn named_value(&mut self, path: &'a Path) -> Checked<Value> {
        let (span, entity) = (self.span, self.resolve(path)?);
        self.span = span;
        self.entity_as_value(entity, path.last.name)
    }

    pub fn entity_as_value(&mut self, entity: Entity, name: Name) -> Checked<Value> {
        match entity {
            Entity::Value(value) => {
                if let ExpressionKind::Variable(variable) = self.module[value.expression].kind
                    && self.module[variable].storage == Storage::Global(StorageClass::Workgroup)
                    && !self.options.is_for_direct3d
                {
                    self.restrict("groupshared", Need::Stages(WORKGROUP_STAGES));
                }
                Ok(Value { expression: self.here(value.expression), ..value })
            }
            Entity::Field(record, index) => self.this().and_then(|this| self.field(this, record, index)),
            _ => self.fail_at(Code::Type, name.span, format!("`{}` is not a value", self.text(name.symbol))),
        }
    }

    /// What the parser took for a type, if it is the name of a value.
    pub fn value_named_by(&mut self, name: &'a TypeName) -> Checked<Option<Value>> {
        let TypeBase::Path(path) = &name.base else { return Ok(None) };
        self.span = name.span;
        match self.resolve(path)? {
            Entity::Value(_) | Entity::Field(..) => self.named_value(path).map(Some),
            _ => Ok(None),
        }
    }

    fn type_of_operand(&mut self, operand: &'a TemplateArgument) -> Checked<Type> {
        let value = match operand {
            TemplateArgument::Value(node) => self.expression(*node)?,
            TemplateArgument::Type(name) => match self.value_named_by(name)? {
                Some(value) => value,
                None => return Ok(self.resolve_type(name)?.ty),
            },
        };
        Ok(self.concrete(value)?.ty)
    }

    /// In bytes, as in a structured buffer of Direct3D.
    pub fn size_of(&mut self, ty: Type) -> Checked<u32> {
        self.complete(ty, self.span)?;
        let (lowered, rules) = (self.lowered(ty), Rules { packing: chiaro_hir::Packing::Natural, row_major: false });
        match u32::try_from(Layouts::default().extent(&self.module, lowered, rules).size) {
            Ok(size) if !self.holds(ty).intersects(Holds::RESOURCES | Holds::STATE) => Ok(size),
            _ => self.fail(Code::Type, format!("`{}` has no size", self.spell(ty))),
        }
    }

    /// The value of `node`, which as `role` must be a constant integer.
    pub fn integer(&mut self, node: NodeId, role: &str) -> Checked<i128> {
        let value = self.expression(node)?;
        self.known(value, role)
    }

    pub fn known(&mut self, value: Value, role: &str) -> Checked<i128> {
        self.span = self.span_of(value);
        self.module
            .integer_of(value.expression)
            .map_or_else(|| self.fail(Code::NotConstant, format!("{role} must be a constant integer")), Ok)
    }
}
