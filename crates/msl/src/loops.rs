//! Chooses among `for`, `while` and `do` for a loop whose lines have been written.

use crate::body::{Kind, Line};
use crate::writer::Writer;

/// Longer steps stand in the loop's body.
const MOST_STEPS: usize = 4;

pub(crate) struct Cycle {
    /// The loop's first line. An empty one follows it.
    pub line: usize,
    /// An empty line, after which the step runs to the last.
    pub step: usize,
    /// Of the step.
    pub scope: usize,
    /// How many variables were declared before the loop, and before its step.
    pub declared: [usize; 2],
    pub has_continue: bool,
}

/// If `lines` start with `if (...) { break; }`, takes that out and returns the condition for going on.
fn take_test(lines: &mut [Line]) -> Option<String> {
    let [test, Line { kind: Kind::Jump(jump), .. }, Line { kind: Kind::End, .. }, ..] = lines else { return None };
    let Kind::If { condition, wanted, .. } = &mut test.kind else { return None };
    (jump == "break").then_some(())?;
    let condition = if *wanted { std::mem::take(condition).prefix('!') } else { std::mem::take(condition) };
    lines[..3].iter_mut().for_each(|line| line.kind = Kind::Nothing);
    Some(condition.text)
}

impl Writer<'_> {
    pub fn finish_loop(&mut self, cycle: Cycle) {
        let Cycle { line, step: first_step, .. } = cycle;
        let lines = &mut self.body.lines;
        if let Some(condition) = Some(&mut lines[first_step + 1..]).filter(|step| step.len() == 3).and_then(take_test) {
            self.location = self.body.lines[first_step + 1].location;
            self.line(Kind::EndDo(condition));
            return;
        }
        let condition = take_test(&mut lines[line + 2..first_step]).unwrap_or_default();
        let steps = &lines[first_step + 1..];
        let is_simple =
            |line: &Line| matches!(line.kind, Kind::Statement(_) | Kind::Declaration { value: Some(_), .. });
        let declarations = steps.iter().filter(|line| matches!(line.kind, Kind::Declaration { .. })).count();
        let is_short = steps.len() <= MOST_STEPS || cycle.has_continue;
        let (mut initializer, mut step) = (String::new(), String::new());
        if is_short && steps.iter().all(is_simple) && declarations == self.body.declared.len() - cycle.declared[1] {
            step = self.take_step(&cycle);
        } else if cycle.has_continue {
            // A `continue` would pass over a step at the end, so each round but the first starts with it.
            let flag = self.names.local("is_first");
            (initializer, step) = (format!("bool {flag} = true"), format!("{flag} = false"));
            self.step_first(&cycle, flag, &condition);
        }
        let condition = if initializer.is_empty() { condition } else { String::new() };
        let takes_previous = initializer.is_empty() && self.adopt_counter(&cycle, &step);
        self.body.lines[line].kind = Kind::For { takes_previous, initializer, condition, step };
        self.line(Kind::End);
    }

    /// The step as one expression.
    fn take_step(&mut self, cycle: &Cycle) -> String {
        for index in cycle.declared[1]..self.body.declared.len() {
            self.body.hoist(self.body.declared[index], cycle.scope);
        }
        let text = |line: Line| match line.kind {
            Kind::Statement(text) => Some(text),
            Kind::Declaration { name, value, .. } => value.map(|value| format!("{name} = {value}")),
            _ => None,
        };
        self.body.lines.drain(cycle.step..).filter_map(text).collect::<Vec<_>>().join(", ")
    }

    /// Has the step printed at the start of the body, and then the test of `condition`.
    fn step_first(&mut self, cycle: &Cycle, flag: String, condition: &str) {
        let step_end = self.body.lines.len();
        let first = self.line(Kind::If { condition: flag.into(), wanted: false, end: step_end + 2 });
        self.line(Kind::Detour(cycle.step + 1..step_end));
        self.line(Kind::End);
        if !condition.is_empty() {
            self.jump_if(format!("!({condition})"), "break".into());
        }
        let end = self.body.lines.len();
        self.body.lines[cycle.line + 1].kind = Kind::Detour(first..end);
        self.body.lines[cycle.step].kind = Kind::Skip(end);
    }

    /// Whether the line before the loop declares a variable that the step changes. If so, it becomes the loop's own.
    fn adopt_counter(&mut self, cycle: &Cycle, step: &str) -> bool {
        let (Some(previous), Some(last)) = (cycle.line.checked_sub(1), cycle.declared[0].checked_sub(1)) else {
            return false;
        };
        let Kind::Declaration { name, value: Some(_), .. } = &self.body.lines[previous].kind else { return false };
        let is_stepped =
            step.split(", ").any(|part| part.strip_prefix(name.as_str()).is_some_and(|rest| rest.starts_with(' ')));
        is_stepped && self.body.adopt(self.body.declared[last], previous, cycle.scope)
    }
}
