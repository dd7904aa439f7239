//! Statements. Each appends what it becomes to the open block; one that is wrong appends nothing.

use chiaro_base::Span;
use chiaro_hir::{self as hir, Case, ExpressionId, LoopHints, StatementId, StatementKind as Kind};
use chiaro_spirv::{LoopControl, Op, SelectionControl};
use rustc_hash::FxHashSet;

use crate::checker::Checker;
use crate::stage::Need;
use crate::syntax::{Arm, Attribute, Condition, Loop, NodeId, Statement, StatementKind};
use crate::types::{Base, Type};
use crate::{Checked, Code, Stage};

impl<'a> Checker<'a> {
    /// `statements` in the current scope.
    fn block(&mut self, statements: &'a [Statement], span: Span) -> StatementId {
        let first = self.body.statements.len();
        statements.iter().for_each(|statement| _ = self.statement(statement));
        self.close_block(first, span)
    }

    pub fn close_block(&mut self, first: usize, span: Span) -> StatementId {
        let statements = self.module.statement_lists.push(self.body.statements.drain(first..));
        self.new_statement(Kind::Block(statements), span)
    }

    fn branch(&mut self, body: &'a Statement) -> StatementId {
        let statements =
            if let StatementKind::Block(statements) = &body.kind { statements } else { std::slice::from_ref(body) };
        self.in_new_scope(|this| this.block(statements, body.span))
    }

    fn add(&mut self, kind: Kind, span: Span) {
        let statement = self.new_statement(kind, span);
        self.body.statements.push(statement);
    }

    pub fn statement(&mut self, statement: &'a Statement) -> Checked {
        self.span = statement.span;
        self.check_attributes(&statement.attributes)?;
        let first = self.body.statements.len();
        let kind = match &statement.kind {
            StatementKind::Declaration(declaration) => return self.declaration(declaration),
            StatementKind::Block(_) => {
                let block = self.branch(statement);
                self.body.statements.push(block);
                return Ok(());
            }
            StatementKind::If(arms, otherwise) => self.in_new_scope(|this| this.if_chain(arms, otherwise.as_deref())),
            StatementKind::Switch(selector, body) => {
                self.in_new_scope(|this| this.switch(selector, body, &statement.attributes))
            }
            // Before HLSL 2021, what a `for` declares lives on after it.
            StatementKind::Loop(repeat) if self.options.version < 2021 && repeat.start.is_some() => {
                return self.leaking_loop(repeat, statement);
            }
            StatementKind::Loop(repeat) => self.in_new_scope(|this| this.repetition(repeat, &statement.attributes)),
            simple => self.simple_statement(simple),
        };
        // The declarations of a header go in one block with their statement.
        let has_declarations = self.body.statements.len() > first;
        self.add(kind?, statement.span);
        if has_declarations {
            let block = self.close_block(first, statement.span);
            self.body.statements.push(block);
        }
        Ok(())
    }

    #[inline(never)]
    fn leaking_loop(&mut self, repeat: &'a Loop, statement: &'a Statement) -> Checked {
        let scope = self.new_scope(self.scope);
        let kind = self.within(scope, |this| this.repetition(repeat, &statement.attributes));
        self.leak(scope);
        self.add(kind?, statement.span);
        Ok(())
    }

    #[inline(never)]
    fn simple_statement(&mut self, kind: &'a StatementKind) -> Checked<Kind> {
        match *kind {
            StatementKind::Expression(node) => self.effect(node).map(Kind::Expression),
            StatementKind::Break if self.body.can_break => Ok(Kind::Break),
            StatementKind::Break => self.fail(Code::Statement, "`break` must stand in a loop or a `switch`"),
            StatementKind::Continue if self.body.can_continue => Ok(Kind::Continue),
            StatementKind::Continue => self.fail(Code::Statement, "`continue` must stand in a loop"),
            StatementKind::Discard => Ok(Kind::Terminate(self.discard("discard"))),
            StatementKind::Return(node) => self.return_statement(node),
            _ => self.fail(Code::Statement, "a label must stand directly in the block of a `switch`"),
        }
    }

    /// The instruction that discards a pixel. In Direct3D the lane goes on as a helper, which Vulkan 1.3 can say.
    pub fn discard(&mut self, feature: &'static str) -> Op {
        self.restrict(feature, Need::Stages(&[Stage::Pixel]));
        let is_asked_for = self.options.extensions.iter().any(|name| name == "SPV_EXT_demote_to_helper_invocation");
        if is_asked_for || self.options.target.version >= chiaro_spirv::Version::V1_6 {
            Op::DemoteToHelperInvocation
        } else {
            Op::Kill
        }
    }

    fn effect(&mut self, node: NodeId) -> Checked<ExpressionId> {
        let value = self.expression(node)?;
        self.require_readable(value)?;
        Ok(self.concrete(value)?.expression)
    }

    fn return_statement(&mut self, node: Option<NodeId>) -> Checked<Kind> {
        let (span, result) = (self.span, self.body.result.unwrap_or(Type::Void));
        match node.map(|node| self.expression(node)).transpose()? {
            Some(value) if result != Type::Void || value.ty == Type::Void => {
                Ok(Kind::Return(Some(self.convert(value, result)?.expression)))
            }
            Some(_) => self.fail_at(Code::Statement, span, "this function cannot return a value"),
            None if result == Type::Void => Ok(Kind::Return(None)),
            None => self.fail(Code::Statement, format!("this function must return a `{}`", self.spell(result))),
        }
    }

    #[inline(never)]
    fn test(&mut self, condition: &'a Condition) -> Checked<ExpressionId> {
        let first = self.body.statements.len();
        condition.declaration.iter().try_for_each(|declaration| self.declaration(declaration))?;
        let value = self.expression(condition.value)?;
        let mut test = self.condition(value)?.expression;
        // A condition may be evaluated many times or never, so its variable gets its value as a part of it.
        for index in (first..self.body.statements.len()).rev() {
            if let Kind::Declare { variable, ref mut initializer } =
                self.module.statements[self.body.statements[index]].kind
                && let Some(value) = initializer.take()
            {
                let ty = self.module[variable].ty;
                let target = self.node(hir::ExpressionKind::Variable(variable), ty);
                let left = self.node(hir::ExpressionKind::Assign { op: None, target, value }, ty);
                test = self.node(hir::ExpressionKind::Comma { left, right: test }, hir::TypeId::BOOL);
            }
        }
        Ok(test)
    }

    fn selection_control(&self, attributes: &'a [Attribute]) -> SelectionControl {
        let hints = [("flatten", SelectionControl::Flatten), ("branch", SelectionControl::DontFlatten)];
        hints
            .into_iter()
            .find(|hint| self.attribute(attributes, hint.0).is_some())
            .map_or(SelectionControl::None, |hint| hint.1)
    }

    #[inline(never)]
    fn if_chain(&mut self, arms: &'a [Arm], otherwise: Option<&'a Statement>) -> Checked<Kind> {
        let mut checked = Vec::with_capacity(arms.len());
        for arm in arms {
            if arm.condition.declaration.is_some() {
                self.scope = self.new_scope(self.scope);
            }
            let condition = self.check_attributes(&arm.attributes).and_then(|()| self.test(&arm.condition));
            let (restrictions, mut body) = (self.restrictions().len(), self.branch(&arm.body));
            // What a constant rules out may use what the stage lacks.
            if condition.is_ok_and(|condition| self.module.integer_of(condition) == Some(0))
                && self.restrictions().drain(restrictions..).count() > 0
            {
                body = self.new_block([], arm.body.span);
            }
            checked.extend(condition.map(|condition| hir::Arm {
                condition,
                body,
                control: self.selection_control(&arm.attributes),
            }));
        }
        let otherwise = otherwise.map(|otherwise| self.branch(otherwise));
        Ok(Kind::If { arms: self.module.arms.push(checked), otherwise })
    }

    #[inline(never)]
    fn repetition(&mut self, repeat: &'a Loop, attributes: &'a [Attribute]) -> Checked<Kind> {
        if let Some(start) = repeat.start.as_ref().filter(|start| !matches!(start.kind, StatementKind::Block(_))) {
            _ = self.statement(start);
        }
        let condition = repeat.condition.as_ref().map(|condition| self.test(condition)).transpose();
        let step = repeat.step.map(|step| self.effect(step)).transpose();
        let outer =
            (std::mem::replace(&mut self.body.can_break, true), std::mem::replace(&mut self.body.can_continue, true));
        let body = self.branch(&repeat.body);
        (self.body.can_break, self.body.can_continue) = outer;
        let hints =
            [("unroll", LoopControl::Unroll), ("loop", LoopControl::DontUnroll), ("fastopt", LoopControl::DontUnroll)];
        let control = hints
            .into_iter()
            .find(|hint| self.attribute(attributes, hint.0).is_some())
            .map_or(LoopControl::None, |hint| hint.1);
        let hints = LoopHints { control, ..LoopHints::default() };
        Ok(Kind::Loop(hir::Loop { test_first: repeat.tests_first, condition: condition?, step: step?, body, hints }))
    }

    #[inline(never)]
    fn switch(&mut self, selector: &'a Condition, body: &'a Statement, attributes: &'a [Attribute]) -> Checked<Kind> {
        let (selector, base) = self.selector(selector)?;
        let (outer, mut cases, mut seen) =
            (std::mem::replace(&mut self.body.can_break, true), Vec::new(), FxHashSet::default());
        // Labels may stand in blocks inside the `switch`. Those keep their scopes, but not their braces.
        let mut open = vec![(std::slice::from_ref(body).iter(), self.scope)];
        let first = self.body.statements.len();
        while let Some((statements, scope)) = open.last_mut() {
            self.scope = *scope;
            match statements.next() {
                None => drop(open.pop()),
                Some(Statement { kind: StatementKind::Block(inner), .. }) if has_label(inner) => {
                    open.push((inner.iter(), self.new_scope(self.scope)))
                }
                Some(&Statement { kind: StatementKind::Case(value), span, .. }) => {
                    self.close_case(cases.last_mut(), first);
                    cases.extend(self.label(value, span, base, &mut seen));
                }
                Some(statement) => _ = self.statement(statement),
            }
        }
        self.close_case(cases.last_mut(), first);
        self.body.can_break = outer;
        Ok(Kind::Switch { selector, cases: self.module.cases.push(cases), control: self.selection_control(attributes) })
    }

    #[inline(never)]
    fn selector(&mut self, selector: &'a Condition) -> Checked<(ExpressionId, Base)> {
        selector.declaration.iter().try_for_each(|declaration| self.declaration(declaration))?;
        let value = self.expression(selector.value).and_then(|value| self.concrete(value))?;
        let base = Some(self.number_of(value)?.base).filter(|base| base.is_integer()).unwrap_or(Base::Int);
        Ok((self.cast(value, Type::scalar(base))?.expression, base))
    }

    /// What stands before the first label is never reached, and is dropped.
    fn close_case(&mut self, case: Option<&mut Case>, first: usize) {
        let body = self.module.statement_lists.push(self.body.statements.drain(first..));
        if let Some(case) = case {
            case.body = body;
        }
    }

    #[inline(never)]
    fn label(
        &mut self,
        value: Option<NodeId>,
        span: Span,
        base: Base,
        seen: &mut FxHashSet<Option<hir::ConstantId>>,
    ) -> Checked<Case> {
        let value = value.map(|node| self.integer(node, "a label")).transpose()?;
        let value = value.map(|value| self.module.constants.scalar(base.scalar(), value as u64));
        if !seen.insert(value) {
            return self.fail_at(Code::Statement, span, "the `switch` has this label already");
        }
        Ok(Case { value, span, body: Default::default() })
    }
}

fn has_label(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::Block(inner) => has_label(inner),
        kind => matches!(kind, StatementKind::Case(_)),
    })
}
