//! Making vectors, matrices, arrays and structs, and taking them apart.

use chiaro_ir::Id;
use chiaro_spirv::Op;

use crate::expression::{Expression, Level, list};
use crate::place::{COMPONENTS, Index, Place};
use crate::writer::Writer;

/// `vector` with the components at `indices`.
pub(crate) fn swizzle(vector: Expression, indices: impl IntoIterator<Item = u32>) -> Expression {
    let letters = indices.into_iter().filter_map(|index| COMPONENTS.chars().nth(index as usize));
    vector.suffix(['.'].into_iter().chain(letters).collect::<String>())
}

impl Writer<'_> {
    fn literals(&self, id: Id) -> Vec<u32> {
        let operands = self.module.operands(id).iter().skip(usize::from(self.module[id].op == Op::SpecConstantOp));
        operands.filter_map(|operand| operand.as_literal()).collect()
    }

    pub fn composite(&mut self, id: Id, op: Op) -> Option<Expression> {
        let first = self.operand(id, 0);
        Some(match op {
            Op::Undef => self.constant(id),
            Op::CopyObject | Op::ExpectKHR => self.value(first),
            Op::CompositeConstruct => self.construct(id),
            Op::VectorShuffle => self.shuffle(id),
            Op::CompositeExtract | Op::VectorExtractDynamic => {
                // The address of a member that overhangs is taken, so the struct needs a name.
                let is_laid_out = !self.is_aggregate(self.module.innermost_type(self.type_of(first)));
                let whole = if is_laid_out { self.repeatable(first) } else { self.value(first) };
                let mut place = Place::of_value(whole.at(Level::Postfix), self.type_of(first));
                self.descend_by(&mut place, id, 1);
                self.read(place)
            }
            Op::CopyLogical => {
                let value = self.value(first);
                self.copy_logically(value, self.type_of(first), self.type_of(id))
            }
            // Only a specialisation constant comes here, which has no statements to work with.
            Op::CompositeInsert
                if let (&[index], Op::TypeVector) = (&self.literals(id)[..], self.module[self.type_of(id)].op) =>
            {
                let (ty, whole, part) = (self.numeric_of(id), self.argument(id, 1), self.value(first));
                let component = |at| if at == index { part.clone() } else { swizzle(whole.clone(), [at]) };
                Expression::call(self.numeric_name(ty), (0..ty.shape.rows().into()).map(component))
            }
            _ => return None,
        })
    }

    /// Follows the literals of `id`, or else its operand `dynamic`.
    fn descend_by(&mut self, place: &mut Place, id: Id, dynamic: usize) {
        if matches!(self.module[id].op, Op::VectorExtractDynamic | Op::VectorInsertDynamic) {
            let index = self.index(self.operand(id, dynamic));
            return self.descend(place, index);
        }
        self.literals(id).into_iter().for_each(|index| self.descend(place, Index::Fixed(index)));
    }

    /// Changes a copy, or the variable of an earlier insertion that nothing else needs.
    pub fn insert(&mut self, id: Id) {
        let (part, whole) = if self.module[id].op == Op::CompositeInsert { (0, 1) } else { (1, 0) };
        let (part, whole) = (self.argument(id, part), self.operand(id, whole));
        let uses = self.values.uses[whole];
        let name = if self.module[whole].op == Op::CompositeInsert && uses.count == 1 && !uses.are_elsewhere {
            self.body.transfer(whole, id);
            self.local(id).unwrap_or_default()
        } else {
            let value = self.value(whole);
            self.declare(id, Some(value.text))
        };
        let mut place = Place::of_value(name, self.type_of(id));
        self.descend_by(&mut place, id, 2);
        let statement = self.write(place, part);
        self.statement(statement);
    }

    pub fn construct(&mut self, id: Id) -> Expression {
        let count = if self.repeats_one_operand(id) { 1 } else { usize::MAX };
        let parts: Vec<_> = self.module.uses(id).take(count).map(|part| self.value(part)).collect();
        self.assemble(self.type_of(id), parts)
    }

    #[inline(never)]
    fn assemble(&mut self, ty: Id, parts: Vec<Expression>) -> Expression {
        let name = self.type_name(ty);
        match self.module[ty].op {
            Op::TypeArray => (list(name + "{", '{', parts, '}') + "}").into(),
            Op::TypeStruct if self.is_aggregate(ty) => list(name, '{', parts, '}').into(),
            Op::TypeStruct => {
                let (mut parameters, mut body) = (Vec::new(), format!("{name} whole = {{}};\n"));
                for (index, member) in self.module.uses(ty).enumerate() {
                    parameters.push(format!("{} member{index}", self.type_name(member)));
                    let mut place = Place::of_value("whole".into(), ty);
                    self.descend(&mut place, Index::Fixed(index as u32));
                    body.extend([&self.write(place, format!("member{index}").into()), ";\n"]);
                }
                Expression::call(
                    self.particular_helper("make", &name, &parameters.join(", "), &(body + "return whole;")),
                    parts,
                )
            }
            _ => Expression::call(name, parts),
        }
    }

    fn shuffle(&mut self, id: Id) -> Expression {
        let (sources, ty) = ([0, 1].map(|index| self.operand(id, index)), self.numeric_of(id));
        let length = u32::from(self.numeric_of(sources[0]).shape.rows());
        // Any component will do for one that is undefined.
        let chosen = |index| match index {
            u32::MAX => (0, 0),
            _ if index < length => (0, index),
            _ => (usize::from(sources[0] != sources[1]), index - length),
        };
        let chosen: Vec<(usize, u32)> = self.literals(id).into_iter().map(chosen).collect();
        let runs: Vec<_> = chosen.chunk_by(|left, right| left.0 == right.0).collect();
        let mut texts = [None, None];
        let mut parts = Vec::new();
        for run in &runs {
            let source = sources[run[0].0];
            let text = texts[run[0].0]
                .get_or_insert_with(|| if runs.len() > 2 { self.repeatable(source) } else { self.value(source) });
            parts.push(swizzle(text.clone(), run.iter().map(|&(_, index)| index)));
        }
        if parts.len() == 1 { parts.remove(0) } else { Expression::call(self.numeric_name(ty), parts) }
    }

    /// Converts between types that differ only in their layout.
    fn copy_logically(&mut self, value: Expression, from: Id, to: Id) -> Expression {
        let (source, target) = (self.type_name(from), self.type_name(to));
        if source == target {
            return value;
        }
        if let Some(helper) = self.helpers.copiers.get(&(from, to)) {
            return Expression::call(helper, [value]);
        }
        let (module, mut parts) = (self.module, Vec::new());
        let is_struct = module[to].op == Op::TypeStruct;
        if module[from].op != module[to].op
            || module[from].operands.len() != module[to].operands.len()
            || module[to].op == Op::TypeVector
        {
            return self.fail("the types of an OpCopyLogical do not match");
        }
        for (index, (old, new)) in
            (0..).zip(module.uses(from).zip(module.uses(to))).take(if is_struct { usize::MAX } else { 1 })
        {
            let part = self.part_of_source(from, is_struct.then_some(index));
            parts.push(self.copy_logically(part, old, new));
        }
        self.copier(value, [from, to], [source, target], parts)
    }

    /// A member of a copier's parameter, or else its element `i`.
    #[inline(never)]
    fn part_of_source(&mut self, ty: Id, member: Option<u32>) -> Expression {
        let mut place = Place::of_value("source".into(), ty);
        self.descend(&mut place, member.map_or(Index::Computed("i".into()), Index::Fixed));
        self.read(place)
    }

    #[inline(never)]
    fn copier(
        &mut self,
        value: Expression,
        [from, to]: [Id; 2],
        [source, target]: [String; 2],
        parts: Vec<Expression>,
    ) -> Expression {
        let body = match (self.module[to].op, parts.first()) {
            (Op::TypeArray, Some(part)) => {
                format!(
                    "{target} copy;\nfor (uint i = 0; i < {}; i++) copy[i] = {part};\nreturn copy;",
                    self.array_length(to)
                )
            }
            _ => format!("return {};", self.assemble(to, parts)),
        };
        let helper = self.particular_helper("copy", &target, &format!("{source} source"), &body);
        self.helpers.copiers.insert((from, to), helper.clone());
        Expression::call(helper, [value])
    }
}
