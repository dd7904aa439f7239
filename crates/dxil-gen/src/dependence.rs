//! Which outputs depend on which inputs, and on the view. The runtime needs that to instance views.

use chiaro_base::IdMap;
use chiaro_direct3d::{Effect, Operation, Stage};

use crate::code::{Action, Code, RootId, StepId, Value};
use crate::program::Shader;
use crate::signature::{List, Signatures};

/// After this many rounds, everything is taken to depend on all that anything does.
const MOST_ROUNDS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Sources {
    /// A bit for each scalar of the inputs, and of the patch constants.
    scalars: [u128; 2],
    has_view: bool,
}

impl Sources {
    fn or(self, other: Self) -> Self {
        let scalars = [0, 1].map(|list| self.scalars[list] | other.scalars[list]);
        Self { scalars, has_view: self.has_view || other.has_view }
    }
}

/// The scalars of a signature that an operation on an element may touch, and their stream.
fn scalars_of(signatures: &Signatures, list: List, operands: &[Value]) -> (u128, usize) {
    let [element, row, column] = [0, 1, 2].map(|index| operands[index].bits().map(|bits| bits as u32));
    let port = &signatures[list][element.unwrap_or(0) as usize].port;
    let Some((top, left)) = port.place else { return (0, 0) };
    let rows = (0..port.rows).filter(|&own| row.is_none_or(|row| row == own));
    (rows.fold(0, |mask, row| mask | 1 << (4 * (top + row) + left + column.unwrap_or(0))), port.stream as usize)
}

/// What each scalar depends on: those of the four streams, and then those of the third signature.
type Outputs = [[Sources; 128]; 5];

/// A phi, a load and an output count as depending on every condition.
fn trace(code: &Code, signatures: &Signatures, outputs: &mut Outputs) {
    let (mut sources, mut memory) = (IdMap::<StepId, Sources>::default(), IdMap::<RootId, Sources>::default());
    let (mut control, mut all) = (Sources::default(), Sources::default());
    for round in 0.. {
        let mut has_changed = false;
        for (id, step) in code.executed() {
            let operands = code.operands(id);
            let start = if round < MOST_ROUNDS { sources[id] } else { all };
            let mut own =
                operands.iter().filter_map(|operand| operand.step()).fold(start, |own, used| own.or(sources[used]));
            match (step.action, operands.first()) {
                (Action::Branch | Action::Switch, _) => control = control.or(own),
                (Action::Phi, _) => own = own.or(control),
                (Action::Call(Operation::ViewID, _), _) => own.has_view = true,
                (Action::Call(operation, _), _) if let Some(list) = List::of(operation) => {
                    let (mask, stream) = scalars_of(signatures, list, operands);
                    let touched = (0..)
                        .zip(&mut outputs[if list == List::Third { 4 } else { stream }])
                        .filter(|(bit, _)| mask >> bit & 1 != 0);
                    match (list, operation.row().effect) {
                        (_, Effect::Writes) => touched.for_each(|(_, output)| *output = output.or(own).or(control)),
                        (List::Outputs, _) => own = touched.fold(own, |own, (_, output)| own.or(*output)),
                        _ => own.scalars[usize::from(list == List::Third)] |= mask,
                    }
                }
                (_, Some(&Value::Root(root))) => {
                    own = own.or(memory[root]).or(control);
                    memory[root] = own;
                }
                _ => {}
            }
            has_changed |= std::mem::replace(&mut sources[id], own) != own;
            all = all.or(own);
        }
        if !has_changed {
            return;
        }
    }
}

pub struct Dependence(Box<Outputs>);

impl Dependence {
    pub fn of(shader: &Shader) -> Self {
        let mut outputs = Box::new([[Sources::default(); 128]; 5]);
        if !shader.signatures.is_empty() {
            shader.functions.iter().for_each(|function| trace(&function.code, &shader.signatures, &mut outputs));
        }
        Self(outputs)
    }

    /// The lists of outputs that a stage has, each with its stream.
    pub fn groups(stage: Stage) -> &'static [(List, u32)] {
        match stage {
            Stage::Geometry => &[(List::Outputs, 0), (List::Outputs, 1), (List::Outputs, 2), (List::Outputs, 3)],
            Stage::Hull | Stage::Mesh => &[(List::Outputs, 0), (List::Third, 0)],
            _ => &[(List::Outputs, 0)],
        }
    }

    /// A bit for each of `count` outputs.
    fn mask(&self, (list, stream): (List, u32), count: u32, is_set: impl Fn(&Sources) -> bool) -> Vec<u32> {
        let words =
            self.0[if list == List::Third { 4 } else { stream as usize }].chunks(32).take(count.div_ceil(32) as usize);
        words
            .map(|outputs| outputs.iter().rev().fold(0, |word, output| word << 1 | u32::from(is_set(output))))
            .collect()
    }

    pub fn on_view(&self, group: (List, u32), count: u32) -> Vec<u32> {
        self.mask(group, count, |output| output.has_view)
    }

    /// A mask for each of the first `inputs` scalars of `list`.
    pub fn on_inputs(&self, group: (List, u32), count: u32, list: List, inputs: u32) -> Vec<u32> {
        (0..inputs)
            .flat_map(|input| {
                self.mask(group, count, |output| output.scalars[usize::from(list == List::Third)] >> input & 1 != 0)
            })
            .collect()
    }

    /// The words of `dx.viewIdState`.
    pub fn state(&self, shader: &Shader, uses_view: bool) -> Vec<u32> {
        let scalars = |(list, stream)| shader.signatures.scalars(list, stream);
        let (inputs, first) = (scalars((List::Inputs, 0)), (List::Outputs, 0));
        let mut words = vec![inputs];
        for &group in Self::groups(shader.stage) {
            words.push(scalars(group));
            words.extend(self.on_view(group, if uses_view { scalars(group) } else { 0 }));
            words.extend(self.on_inputs(group, scalars(group), List::Inputs, inputs));
        }
        if shader.stage == Stage::Domain {
            words.push(scalars((List::Third, 0)));
            words.extend(self.on_inputs(first, scalars(first), List::Third, scalars((List::Third, 0))));
        }
        words
    }
}
