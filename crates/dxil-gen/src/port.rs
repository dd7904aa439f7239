//! Inputs, outputs, and the other instructions that talk to the pipeline.

use chiaro_direct3d::{Component, Operation, Port, Rate, Stage};
use chiaro_ir::{Id, Operand};
use chiaro_spirv::{GlslStd450 as Std, Op};

use crate::code::{Cast, Ty, UNUSED, Value, Values, int};
use crate::generator::{Generator, Item};
use crate::place::{Linear, Target};
use crate::signature::{Element, List, Meaning};

/// The row and the column of the scalar at `index`.
fn cell_of(port: &Port, index: u32) -> (u32, u32) {
    match port.transposed {
        Some(columns) => (index / (columns * port.columns) * columns + index % columns, index / columns % port.columns),
        None => (index / port.columns, index % port.columns),
    }
}

fn type_of(component: Component) -> Ty {
    match (component.is_float(), component.bits()) {
        (true, 16) => Ty::F16,
        (true, _) => Ty::F32,
        (false, 16) => Ty::I16,
        (false, _) => Ty::I32,
    }
}

impl Generator<'_> {
    fn element_of(&mut self, port: usize) -> Option<(List, u32, Element)> {
        let found =
            self.signatures.elements.get(&port).map(|&(list, id)| (list, id as u32, self.signatures[list][id].clone()));
        if found.is_none() {
            self.unsupported("the inputs or outputs of another entry point");
        }
        found
    }

    /// The scalars of a `ty` that starts at `index` among `count`, each of which `read` gives.
    fn read_scalars(
        &mut self,
        count: u32,
        index: &Linear,
        ty: Id,
        mut read: impl FnMut(&mut Self, u32) -> Value,
    ) -> Values {
        let (size, varying) = (self.facts.count(ty), self.total(index, 1));
        let scalar = |offset: u32| {
            let starts =
                (0..count).step_by(size as usize).filter(|&start| !index.terms.is_empty() || start == index.constant);
            let choices: Vec<_> = starts.map(|start| (start, read(self, start + offset))).collect();
            self.choose(varying, choices.into_iter())
        };
        (0..size).map(scalar).collect()
    }

    pub fn load_state(&mut self, operation: Operation, count: u32, index: &Linear, ty: Id) -> Values {
        let to = self.facts.scalar(ty);
        self.read_scalars(count, index, ty, |this, index| {
            let value = this.read_state(operation, &[], index);
            this.adapt(value, to, false)
        })
    }

    /// One scalar of a number, a vector, or a matrix of four columns, which `operation` gives after `arguments`.
    pub fn read_state(&mut self, operation: Operation, arguments: &[Value], index: u32) -> Value {
        let row = operation.row();
        let position = if row.signature.len() - arguments.len() == 3 { [index % 3, index / 3] } else { [index, 0] };
        let overload = Ty::from_letter(row.overloads.bytes().next().unwrap_or(b'v'), Ty::Void);
        self.call(operation, overload, &[arguments, &position.map(int)].concat())
    }

    pub fn load_port(&mut self, port: usize, vertex: Value, index: &Linear, ty: Id) -> Values {
        let Some((list, _, element)) = self.element_of(port) else { return Values::new() };
        let operation = match (list, self.stage) {
            (List::Inputs, Stage::Pixel) if self.interface.ports[port].rate == Rate::Vertex => {
                Operation::AttributeAtVertex
            }
            (List::Inputs, _) => Operation::LoadInput,
            (List::Outputs, Stage::Hull) => Operation::LoadOutputControlPoint,
            (List::Third, Stage::Domain) => Operation::LoadPatchConstant,
            _ => return Values::from_elem(self.fail("this stage cannot read its own outputs"), 1),
        };
        if operation == Operation::AttributeAtVertex && vertex.bits().is_none() {
            // The operation takes only a constant.
            let all = [0, 1, 2].map(|vertex| self.read_element(operation, port, index, ty, &[int(vertex)]));
            let choose = |at: usize| self.choose(vertex, (0..).zip(all.iter().map(|values| values[at])));
            return (0..all[0].len()).map(choose).collect();
        }
        let mut values = self.read_element(operation, port, index, ty, &[vertex]);
        // Vulkan gives the reciprocal of what Direct3D does.
        if self.is_inferred && element.meaning == Meaning::Position && self.stage == Stage::Pixel {
            let (start, one) = (self.total(index, 1), Value::float(Ty::F32, 1.0));
            for (offset, value) in (0..).zip(&mut values) {
                let (is_w, inverse) = (
                    self.test(crate::code::Test::Equal, start, int(3u32.wrapping_sub(offset))),
                    self.divide(one, *value),
                );
                *value = self.select(is_w, inverse, *value);
            }
        }
        values
    }

    fn read_element(
        &mut self,
        operation: Operation,
        port: usize,
        index: &Linear,
        ty: Id,
        arguments: &[Value],
    ) -> Values {
        let Some((_, id, Element { port, .. })) = self.element_of(port) else { return Values::new() };
        let to = self.facts.scalar(ty);
        // The validator allows nothing precise at minimum precision.
        self.is_precise = false;
        self.read_scalars(port.rows * port.columns, index, ty, |this, index| {
            let (row, column) = cell_of(&port, index);
            let value =
                this.call(operation, type_of(port.component), &[&[id, row, column].map(int), arguments].concat());
            this.adapt(value, to, port.component == Component::I16)
        })
    }

    pub fn interpolate(&mut self, function: Std, operands: &[Operand]) -> Values {
        let place = self.place(operands, 0);
        let Target::Port { port, index, .. } = &place.target else {
            return Values::from_elem(self.unsupported("interpolating this"), 1);
        };
        if self
            .element_of(*port)
            .is_some_and(|(.., element)| element.meaning == Meaning::Position || !element.is_interpolated())
        {
            self.fail("only an input that is interpolated, and is not the position, can be evaluated elsewhere");
        }
        let (operation, arguments) = match function {
            Std::InterpolateAtCentroid => (Operation::EvalCentroid, Values::new()),
            Std::InterpolateAtSample => (Operation::EvalSampleIndex, self.operand(operands, 1)),
            _ => (
                Operation::EvalSnapped,
                self.operand(operands, 1).into_iter().map(|offset| self.sixteenths(offset)).collect(),
            ),
        };
        self.read_element(operation, *port, index, place.ty, &arguments)
    }

    fn sixteenths(&mut self, offset: Value) -> Value {
        if let Some(known) = offset.as_float() {
            return Value::integer(Ty::I32, (known * 16.0).floor() as i64);
        }
        let scaled = self.multiply(offset, Value::float(offset.ty(), 16.0));
        let whole = self.apply(Operation::Floor, &[scaled]);
        self.cast(Cast::ToSigned, whole, Ty::I32)
    }

    pub fn store_port(&mut self, port: usize, vertex: Value, index: &Linear, values: &[Value]) {
        let Some((list, id, Element { port: own, meaning, .. })) = self.element_of(port) else { return };
        let port = Port { rows: self.interface.ports[port].rows, ..own };
        let operation = match (list, self.stage == Stage::Mesh) {
            (List::Inputs, _) => {
                self.fail("an input cannot be written");
                return;
            }
            (List::Outputs, false) => Operation::StoreOutput,
            (List::Outputs, true) => Operation::StoreVertexOutput,
            (List::Third, false) => Operation::StorePatchConstant,
            (List::Third, true) => Operation::StorePrimitiveOutput,
        };
        if !index.varies_by(port.columns * port.transposed.unwrap_or(1)) {
            self.unsupported("choosing a component of an output at run time");
        }
        let first_row = self.total(&Linear { constant: 0, ..index.clone() }, port.columns);
        self.is_precise = false;
        for (at, &value) in (index.constant..port.rows * port.columns).zip(values) {
            let ((row, column), ty) = (cell_of(&port, at), type_of(port.component));
            let (row, value) = (self.add(first_row, int(row)), self.adapt(value, ty, false));
            let (id, row) = match row.bits().filter(|_| meaning == Meaning::Target) {
                Some(target) => (id + target as u32, int(0)),
                None => (id, row),
            };
            self.call(operation, ty, &[int(id), row, int(column), value, vertex]);
        }
    }

    /// The validator wants every output written whole, so those that the code may leave unfinished start as zeros.
    pub fn clear_outputs(&mut self) {
        let is_partial =
            |id: Id| self.facts.ir.uses(id).next().is_some_and(|pointer| self.facts.ir[pointer].op == Op::AccessChain);
        let is_output = |id: Id| {
            let pointer =
                self.facts.ir.id_at(id, 0).and_then(|pointer| self.facts.ir.as_pointer(self.facts.type_of(pointer)));
            pointer.is_some_and(|(class, pointee)| {
                class == chiaro_spirv::StorageClass::Output && self.facts.length(pointee) == 0
            })
        };
        if self.facts.ir.code().any(|id| self.facts.ir[id].op == Op::Store && is_partial(id) && is_output(id)) {
            for (id, port) in
                (0..).zip(self.signatures[List::Outputs].iter().map(|element| element.port.clone()).collect::<Vec<_>>())
            {
                for (row, column) in
                    (0..port.rows * port.columns).map(|index| cell_of(&port, index)).filter(|_| port.columns > 1)
                {
                    let ty = type_of(port.component);
                    self.call(Operation::StoreOutput, ty, &[int(id), int(row), int(column), Value::Constant(ty, 0)]);
                }
            }
        }
    }

    pub fn stage_instruction(&mut self, op: Op, _: Id, operands: &[Operand]) -> Option<Values> {
        use Operation::{DerivCoarseX, DerivCoarseY, DerivFineX, DerivFineY};
        let derivatives: &[Operation] = match op {
            Op::DPdx | Op::DPdxCoarse => &[DerivCoarseX],
            Op::DPdy | Op::DPdyCoarse => &[DerivCoarseY],
            Op::DPdxFine => &[DerivFineX],
            Op::DPdyFine => &[DerivFineY],
            Op::Fwidth | Op::FwidthCoarse => &[DerivCoarseX, DerivCoarseY],
            Op::FwidthFine => &[DerivFineX, DerivFineY],
            _ => {
                let (operation, arguments) = match op {
                    Op::DemoteToHelperInvocation => (Operation::Discard, [int(1); 2]),
                    Op::IsHelperInvocationEXT => (Operation::IsHelperLane, [UNUSED; 2]),
                    Op::EmitVertex => (Operation::EmitStream, [int(0); 2]),
                    Op::EndPrimitive => (Operation::CutStream, [int(0); 2]),
                    Op::EmitStreamVertex => (Operation::EmitStream, [int(self.word(operands, 0)); 2]),
                    Op::EndStreamPrimitive => (Operation::CutStream, [int(self.word(operands, 0)); 2]),
                    Op::SetMeshOutputsEXT => {
                        (Operation::SetMeshOutputCounts, [self.scalar(operands, 0), self.scalar(operands, 1)])
                    }
                    _ => return None,
                };
                return Some(Values::from_elem(self.call(operation, Ty::Bool, &arguments), 1));
            }
        };
        let values = self.operand(operands, 0);
        let slope = |value: Value| match *derivatives {
            _ if value.bits().is_some() => Value::Constant(value.ty(), 0),
            [across, down] => {
                let [across, down] =
                    [across, down].map(|operation| self.apply(operation, &[value])).map(|slope| [slope]);
                let (across, down) = (self.apply(Operation::FAbs, &across), self.apply(Operation::FAbs, &down));
                self.add(across, down)
            }
            _ => self.apply(derivatives[0], &[value]),
        };
        Some(values.into_iter().map(slope).collect())
    }

    /// An instruction of the private set, whose operands are those of the operation.
    pub fn direct_operation(&mut self, code: u32, ty: Id, operands: &[Operand]) -> Values {
        let Some(operation) = Operation::from_code(code) else {
            return Values::from_elem(self.unsupported("this operation"), 1);
        };
        let mut arguments = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            match operand.as_id() {
                None => arguments.push(UNUSED),
                Some(id) if matches!(self.items[id], Item::Place(_)) => {
                    arguments.extend(self.bound(operands, index).map(|bound| self.handle(&bound)));
                }
                Some(id) => arguments.extend(self.values(id)),
            }
        }
        let scalar = self.facts.scalar(ty);
        match self.call(operation, scalar, &arguments) {
            whole if whole.ty() == Ty::Other => {
                (0..self.facts.count(ty) as usize).map(|index| self.extract(whole, index, scalar)).collect()
            }
            result => Values::from_elem(result, 1),
        }
    }
}
