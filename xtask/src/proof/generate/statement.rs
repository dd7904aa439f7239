//! Statements, with every kind of construct and every way out of one.

use super::types::Type::*;
use super::{BUDGET, Context, Generator};

const MOST_DEPTH: usize = 5;
const MOST_ROUNDS: u32 = 4;

impl Generator {
    pub(super) fn statements(&mut self, most: u32) {
        for _ in 0..=self.below(most) {
            self.cost += self.context.weight;
            let can_nest = self.context.depth < MOST_DEPTH && self.cost + MOST_ROUNDS * self.context.weight < BUDGET;
            match self.below(if can_nest { 18 } else { 11 }) {
                0..=2 => self.declaration(),
                3..=5 => self.assignment(),
                6 => {
                    let copy = self.copy();
                    self.line(copy);
                }
                7 => self.short_construct(),
                8 => self.call(None, 1).into_iter().for_each(|call| self.line(call + ";")),
                9 => {
                    let value = self.expression(Uint, 2);
                    self.line(format!("emit({value});"));
                }
                10 if self.one_in(4) => self.line("memoryBarrierShared();"),
                10..=13 => self.selection(),
                14 => self.switch(),
                _ => self.repetition(),
            }
        }
    }

    fn declaration(&mut self) {
        let (name, ty, depth) = (self.name("v"), self.any_type(), self.below(3));
        let value = self.expression(ty, depth);
        match self.below(8) {
            0 => {
                self.line(format!("{ty} {name};"));
                self.line(format!("{name} = {value};"));
            }
            1 if matches!(ty, Uvec4 | Array) => {
                self.line(format!("{ty} {name};"));
                for at in [2, 0, 3, 1] {
                    let value = self.expression(Uint, 1);
                    self.line(format!("{name}[{at}] = {value};"));
                }
            }
            2 if ty == Float => self.line(format!("precise {ty} {name} = {value};")),
            _ => self.line(format!("{ty} {name} = {value};")),
        }
        self.declare(&name, ty, true);
    }

    fn assignment(&mut self) {
        let (ty, depth) = (self.any_type(), self.below(4));
        let Some(place) = self.place(ty, true, 1) else { return self.declaration() };
        let is_integer = matches!(ty, Uint | Int | Uvec2 | Uvec4);
        let operator = if is_integer { self.pick(&["=", "=", "+=", "^=", "*=", "-="]) } else { "=" };
        let value = self.expression(ty, depth);
        self.line(format!("{place} {operator} {value};"));
    }

    /// An assignment to a whole variable, of a value that is at hand.
    fn copy(&mut self) -> String {
        let latest =
            self.variables.iter().rev().filter(|variable| variable.is_writable).take(4).cloned().collect::<Vec<_>>();
        let target = self.pick(&latest);
        let depth = self.below(3) / 2;
        format!("{} = {};", target.name, self.expression(target.ty, depth))
    }

    /// What flattening and the removal of dead code are for. The counter passes to a variable that lags behind it.
    fn short_construct(&mut self) {
        let (condition, copy) = (self.expression(Bool, 1), self.copy());
        let (counter, lagging) = (self.name("i"), self.name("v"));
        match self.below(3) {
            0 => self.line(format!("if ({condition})\n{copy}")),
            1 => {
                let other = self.copy();
                self.line(format!("if ({condition})\n{copy}\nelse\n{other}"));
            }
            _ => {
                self.line(format!("int {lagging} = 9;\nfor (int {counter} = 0; {counter} < 3; {counter}++) {{"));
                self.line(format!("if ({condition})\n{lagging} = {counter};\n{copy}\n}}"));
                self.declare(&lagging, Int, true);
            }
        }
    }

    pub(super) fn return_statement(&mut self) {
        let value = self.context.result.map(|ty| self.expression(ty, 1));
        self.line(value.map_or("return;".into(), |value| format!("return {value};")));
    }

    /// The inside of a pair of braces, which ends in a jump one time in `odds`.
    fn block(&mut self, context: Context, most: u32, odds: u32) {
        let (outer, variables) = (self.context, self.variables.len());
        self.context = Context { depth: outer.depth + 1, ..context };
        if !self.one_in(8) {
            self.statements(most);
        }
        self.emit_variables(variables);
        match self.below(3 * odds) {
            0 if context.can_break => self.line("break;"),
            1 if context.can_continue => self.line("continue;"),
            2 if context.can_return => self.return_statement(),
            _ => {}
        }
        self.variables.truncate(variables);
        self.context = outer;
    }

    fn selection(&mut self) {
        let (hint, depth) = (self.pick(&["", "", "", "", "[[flatten]] ", "[[branch]] "]), self.below(3));
        let (condition, most) = (self.expression(Bool, depth), if self.context.depth < MOST_DEPTH { 2 } else { 1 });
        self.line(format!("{hint}if ({condition}) {{"));
        self.block(self.context, most, 2);
        if self.one_in(2) {
            self.line("} else {");
            self.block(self.context, most, 2);
        }
        self.line("}");
    }

    fn switch(&mut self) {
        let selector = self.expression(Int, 1);
        self.line(format!("switch ({selector} & 3) {{"));
        let default = self.below(6);
        for case in 0..=self.below(4) {
            self.line(if case == default { "default: {".into() } else { format!("case {case}: {{") });
            self.block(Context { can_break: true, ..self.context }, 2, 3);
            let ending = self.pick(&["}", "} break;", "} break;"]);
            self.line(ending);
        }
        self.line("}");
    }

    fn repetition(&mut self) {
        let (counter, rounds, outer) = (self.name("i"), self.below(MOST_ROUNDS + 1), self.variables.len());
        let (hint, may_jump) = (self.pick(&["", "[[unroll]] ", "[[unroll]] "]), self.one_in(2));
        let bound = if self.one_in(3) { format!("({} & 3)", self.expression(Int, 1)) } else { rounds.to_string() };
        let context = Context {
            can_break: may_jump,
            can_continue: may_jump,
            weight: self.context.weight * MOST_ROUNDS,
            ..self.context
        };
        let (head, tail) = match self.below(8) {
            0 => ("do {".into(), "} while (false);".into()),
            1 => ("do {".into(), format!("}} while (++{counter} < {bound});")),
            2 => (format!("while ({counter}++ < {bound}) {{"), "}".into()),
            3 => (format!("while (true) {{ if (++{counter} > {bound}) break;"), "}".into()),
            4 => (format!("for ({counter} = {bound}; {counter} > 0; {counter}--) {{"), "}".into()),
            5 => {
                let step = self.call(None, 0).map_or(String::new(), |call| format!(", {call}"));
                (format!("for (; {counter} < {bound}; {counter}++{step}) {{"), "}".into())
            }
            _ => (format!("for (; {counter} < {bound}; {counter}++) {{"), String::from("}")),
        };
        self.line(format!("int {counter} = 0;"));
        self.declare(&counter, Int, false);
        self.line(format!("{hint}{head}"));
        self.block(context, 3, 6);
        self.line(tail);
        if self.one_in(2) {
            self.variables.truncate(outer);
        }
    }
}
