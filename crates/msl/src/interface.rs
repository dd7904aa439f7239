//! A stage's inputs and outputs. Metal takes them as flat structs of scalars and vectors (MSL §5.2.3 and §5.4).

use std::fmt::Write;

use chiaro_eval::{Numeric, Scalar, Shape};
use chiaro_ir::Id;
use chiaro_spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, GlslStd450 as Glsl, Op};
use rustc_hash::FxHashMap;

use crate::composite::swizzle;
use crate::entry::Signature;
use crate::expression::Expression;
use crate::names::Taken;
use crate::notes::Target;
use crate::survey::Usage;
use crate::types::{UINT, vector};
use crate::value::NEIGHBOURS;
use crate::writer::Writer;

/// Far more than any GPU has.
const MOST_LEAVES: usize = 1024;
const ATTRIBUTES: u32 = 31;
const COLORS: u32 = 8;

/// A scalar or a vector within a variable.
#[derive(Clone)]
struct Leaf {
    /// The text that names it.
    path: String,
    ty: Numeric,
    location: u32,
    /// Whose decorations apply, from the variable inwards.
    owners: Vec<Target>,
}

/// The struct of inputs or outputs, as it is being made.
#[derive(Default)]
struct Fields {
    text: String,
    names: Taken,
    /// Attributes and colours that several variables share, by location and index.
    shared: FxHashMap<(u32, u32), String>,
}

impl Writer<'_> {
    fn decoration(&self, leaf: &Leaf, decoration: Decoration) -> Option<u32> {
        leaf.owners.iter().rev().find_map(|&owner| self.notes.at(owner, decoration))
    }

    fn leaves(&mut self, variable: Id) -> Vec<Leaf> {
        let root =
            Leaf { path: self.global_names[&variable].clone(), ty: UINT, location: 0, owners: vec![(variable, None)] };
        let (mut leaves, mut location) = (Vec::new(), 0);
        let mut waiting = vec![(self.pointee(variable), root, true)];
        while let Some((ty, leaf, is_new_owner)) = waiting.pop() {
            let own = leaf
                .owners
                .last()
                .filter(|_| is_new_owner)
                .and_then(|&owner| self.notes.at(owner, Decoration::Location));
            location = own.unwrap_or(location);
            let count = match (self.module[ty].op, self.numeric(ty)) {
                (Op::TypeMatrix, Some(matrix)) => matrix.shape.columns().into(),
                (_, Some(ty)) => {
                    leaves.push(Leaf { ty, location, ..leaf });
                    location = location.saturating_add(1);
                    continue;
                }
                (Op::TypeStruct, _) => self.module[ty].operands.len(),
                (Op::TypeArray, _) if let Some(length) = self.module.as_word(self.operand(ty, 1)) => length as usize,
                _ => return self.lacks("inputs or outputs of this type"),
            };
            if leaves.len() + waiting.len() + count > MOST_LEAVES {
                return self.lacks("room for so many inputs or outputs");
            }
            for index in (0..count).rev() {
                let (mut part, is_member) = (leaf.clone(), self.module[ty].op == Op::TypeStruct);
                part.path +=
                    &if is_member { format!(".{}", self.member_names(ty)[index]) } else { format!("[{index}]") };
                part.owners.extend(is_member.then_some((ty, Some(index as u32))));
                waiting.push((self.operand(ty, if is_member { index } else { 0 }), part, is_member));
            }
        }
        leaves
    }

    fn add_field(&mut self, fields: &mut Fields, wanted: &str, ty: &str, attribute: &str) -> String {
        let name = self.names.member(&mut fields.names, wanted);
        let _ = writeln!(fields.text, "    {ty} {name} [[{attribute}]];");
        name
    }

    fn define_fields(&mut self, fields: Fields, wanted: &str) -> Option<String> {
        let name = (!fields.text.is_empty()).then(|| self.names.structure(wanted))?;
        let _ = write!(self.declarations, "\nstruct {name} {{\n{}}};\n", fields.text);
        Some(name)
    }

    /// The field of a leaf that has a location, with a swizzle if it shares that field. `others` are all such leaves.
    fn user_field(&mut self, fields: &mut Fields, leaf: &Leaf, others: &[Leaf], is_output: bool) -> String {
        let slot = |leaf: &Leaf| (leaf.location, self.decoration(leaf, Decoration::Index).unwrap_or(0));
        let ((location, index), component) = (slot(leaf), self.decoration(leaf, Decoration::Component).unwrap_or(0));
        let is_shared = component > 0 || others.iter().filter(|other| slot(other) == slot(leaf)).count() > 1;
        let mut ty = self.numeric_name(leaf.ty);
        if !matches!(leaf.ty.scalar.bits(), 16 | 32) {
            self.lacks::<()>(format_args!("inputs or outputs of type `{ty}`"));
        }
        let attribute = match (self.entry.model, is_output) {
            (ExecutionModel::Vertex, false) if location >= ATTRIBUTES => {
                self.lacks(format_args!("more than {ATTRIBUTES} vertex attributes"))
            }
            (ExecutionModel::Fragment, true) if location >= COLORS => {
                self.lacks(format_args!("more than {COLORS} colour attachments"))
            }
            (ExecutionModel::Vertex, false) => format!("attribute({location})"),
            (ExecutionModel::Fragment, true) if index > 0 => format!("color({location}), index({index})"),
            (ExecutionModel::Fragment, true) => format!("color({location})"),
            _ => {
                let interpolant = self.interpolant_type(leaf.owners[0].0);
                let sampling = if is_output || interpolant.is_some() { "" } else { self.sampling(leaf) };
                let suffix = if component > 0 { format!("_{component}") } else { String::new() };
                return self.add_field(
                    fields,
                    &leaf.path,
                    &interpolant.unwrap_or(ty),
                    &format!("user(locn{location}{suffix}){sampling}"),
                );
            }
        };
        if !is_shared {
            return self.add_field(fields, &leaf.path, &ty, &attribute);
        }
        ty = self.numeric_name(vector(leaf.ty.scalar, 4));
        if !fields.shared.contains_key(&(location, index)) {
            let name = self.add_field(fields, &format!("location{location}"), &ty, &attribute);
            fields.shared.insert((location, index), name);
        }
        swizzle(fields.shared[&(location, index)].clone().into(), (component..).take(leaf.ty.shape.rows().into())).text
    }

    fn sampling(&self, leaf: &Leaf) -> &'static str {
        let kinds = [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];
        match kinds.map(|kind| self.decoration(leaf, kind).is_some()) {
            [is_flat, ..] if is_flat || !leaf.ty.scalar.is_float() => ", flat",
            [_, false, _, true] => ", sample_perspective",
            [_, true, _, true] => ", sample_no_perspective",
            [_, false, true, _] => ", centroid_perspective",
            [_, true, true, _] => ", centroid_no_perspective",
            [_, true, ..] => ", center_no_perspective",
            _ => "",
        }
    }

    fn user_leaves(&self, variables: &[(Id, Vec<Leaf>)]) -> Vec<Leaf> {
        let leaves = variables.iter().flat_map(|(_, leaves)| leaves);
        leaves.filter(|leaf| self.decoration(leaf, Decoration::BuiltIn).is_none()).cloned().collect()
    }

    pub fn declare_inputs(&mut self, variables: &[Id], entry: &str, signature: &mut Signature) {
        let variables: Vec<_> = variables.iter().map(|&variable| (variable, self.leaves(variable))).collect();
        let (mut fields, others) = (Fields::default(), self.user_leaves(&variables));
        for (variable, leaves) in &variables {
            let (global, ty) = (self.globals[variable].clone(), self.type_name(self.pointee(*variable)));
            let is_whole = matches!(&leaves[..], [leaf] if leaf.path == global.name);
            signature.prologue.extend((!is_whole).then(|| format!("{ty} {} = {{}}", global.name)));
            for (index, leaf) in leaves.iter().enumerate() {
                let value = match self.decoration(leaf, Decoration::BuiltIn).map(BuiltIn) {
                    Some(BuiltIn::ClipDistance) => format!(
                        "in.{}",
                        self.add_field(&mut fields, &leaf.path, "float", &format!("user(clip{index})"))
                    ),
                    Some(BuiltIn::SampleMask) if index > 0 => continue,
                    Some(built_in) => {
                        let (value, own) =
                            self.built_in_input(built_in, is_whole.then_some((&global.name, leaf.ty)), signature);
                        self.convert(value, own, leaf.ty).text
                    }
                    None if self.decoration(leaf, Decoration::PerVertexKHR).is_some() => {
                        self.lacks("inputs for each vertex of a primitive")
                    }
                    None => format!("in.{}", self.user_field(&mut fields, leaf, &others, false)),
                };
                let value = match &global.companion {
                    Some((ty, name)) => {
                        signature.prologue.push(format!("{ty} {name} = {value}"));
                        format!("{name}.{}", self.own_interpolation(leaf, signature))
                    }
                    None => value,
                };
                if value != leaf.path {
                    signature.prologue.push(if is_whole {
                        format!("{ty} {} = {value}", leaf.path)
                    } else {
                        format!("{} = {value}", leaf.path)
                    });
                }
            }
        }
        if let Some(name) = self.define_fields(fields, &format!("{entry}_in")) {
            signature.parameters.insert(0, format!("{name} in [[stage_in]]"));
        }
    }

    /// Returns the type of the result, if there is one, and what must be done before it is returned.
    pub fn declare_outputs(
        &mut self,
        variables: &[Id],
        entry: &str,
        signature: &mut Signature,
    ) -> (Option<String>, Vec<String>) {
        let variables: Vec<_> = variables.iter().map(|&variable| (variable, self.leaves(variable))).collect();
        let (mut fields, others) = (Fields::default(), self.user_leaves(&variables));
        let (mut epilogue, mut position, start) = (Vec::new(), None, signature.prologue.len());
        for (variable, leaves) in &variables {
            let (name, ty) = (self.global_names[variable].clone(), self.type_name(self.pointee(*variable)));
            let (mut declaration, mut clips) = (format!("{ty} {name} = {{}}"), Vec::new());
            for (index, leaf) in leaves.iter().enumerate() {
                let built_in = self.decoration(leaf, Decoration::BuiltIn).map(BuiltIn);
                let (field, own) = match built_in {
                    None => (self.user_field(&mut fields, leaf, &others, true), leaf.ty),
                    // Metal cannot read its own clip distances in a fragment shader, so they also travel as varyings.
                    Some(BuiltIn::ClipDistance) => {
                        clips.push(&leaf.path);
                        (
                            self.add_field(&mut fields, &leaf.path, "float", &format!("user(clip{})", clips.len() - 1)),
                            leaf.ty,
                        )
                    }
                    Some(BuiltIn::SampleMask) if index > 0 => continue,
                    // Vulkan ignores these once the tests have been made, and MSL §5.1.2 forbids them.
                    Some(BuiltIn::FragDepth | BuiltIn::FragStencilRefEXT)
                        if self.mode(ExecutionMode::EarlyFragmentTests).is_some() =>
                    {
                        continue;
                    }
                    Some(built_in) => self.built_in_field(&mut fields, leaf, built_in),
                };
                position = position.or((built_in == Some(BuiltIn::Position)).then(|| field.clone()));
                if leaf.path == name && own == leaf.ty && !field.contains('.') {
                    declaration = format!("thread {ty}& {name} = out.{field}");
                } else {
                    epilogue.push(format!("out.{field} = {}", self.convert(leaf.path.clone().into(), leaf.ty, own)));
                }
            }
            if !clips.is_empty() {
                let field = self.names.member(&mut fields.names, "clip_distances");
                let _ = writeln!(fields.text, "    float {field} [[clip_distance]] [{}];", clips.len());
                epilogue.extend(clips.iter().enumerate().map(|(index, path)| format!("out.{field}[{index}] = {path}")));
            }
            signature.prologue.push(declaration);
            signature
                .prologue
                .extend(self.module.id_at(*variable, 1).map(|value| format!("{name} = {}", self.value(value))));
        }
        match position {
            Some(position) if self.options.flip_y => epilogue.push(format!("out.{position}.y = -out.{position}.y")),
            // MSL §5.2.3.3: a vertex function that returns anything returns a position.
            None if self.entry.model == ExecutionModel::Vertex && !fields.text.is_empty() => {
                self.add_field(&mut fields, "position", "float4", "position");
            }
            _ => {}
        }
        let result = self.define_fields(fields, &format!("{entry}_out"));
        result.iter().for_each(|result| signature.prologue.insert(start, format!("{result} out = {{}}")));
        (result, epilogue)
    }

    fn built_in_field(&mut self, fields: &mut Fields, leaf: &Leaf, built_in: BuiltIn) -> (String, Numeric) {
        let attribute = self.output_attribute(built_in);
        let is_invariant = built_in == BuiltIn::Position && self.decoration(leaf, Decoration::Invariant).is_some();
        let (ty, text) =
            (self.numeric_name(attribute.ty), [attribute.text, if is_invariant { ", invariant" } else { "" }].concat());
        (self.add_field(fields, &leaf.path, &ty, &text), attribute.ty)
    }

    /// The type that lets the code interpolate `variable` where it likes, if it does so (MSL §6.12).
    pub fn interpolant_type(&mut self, variable: Id) -> Option<String> {
        (self.survey.usage(variable).contains(Usage::INTERPOLATED) && !self.notes.has(variable, Decoration::Flat))
            .then_some(())?;
        self.require([23; 2], "interpolation at a chosen place");
        let Some(ty) = self.numeric(self.pointee(variable)).filter(|ty| !ty.shape.is_matrix()) else {
            return self.fail("interpolating a part of an array, a matrix or a block is not supported for Metal");
        };
        let kind = if self.notes.has(variable, Decoration::NoPerspective) { "no_perspective" } else { "perspective" };
        Some(format!("interpolant<{}, interpolation::{kind}>", self.numeric_name(ty)))
    }

    fn own_interpolation(&mut self, leaf: &Leaf, signature: &mut Signature) -> String {
        match [Decoration::Sample, Decoration::Centroid].map(|kind| self.decoration(leaf, kind)) {
            [Some(_), _] => {
                format!("interpolate_at_sample({})", self.built_in_input(BuiltIn::SampleId, None, signature).0)
            }
            [_, Some(_)] => "interpolate_at_centroid()".into(),
            _ => "interpolate_at_center()".into(),
        }
    }

    pub fn interpolate(&mut self, instruction: Glsl, pointer: Id, place: Option<Id>) -> Expression {
        let (root, steps) = self.path(pointer);
        let companion = (self.module[root].op == Op::Variable).then(|| self.global(root).companion.clone()).flatten();
        let Some((_, interpolant)) = companion else {
            let place = self.place(pointer);
            return self.read(place);
        };
        let method = match (instruction, place) {
            (Glsl::InterpolateAtSample, Some(sample)) => format!("sample({})", self.value_as(sample, UINT)),
            // Metal measures from the corner, and stops a sixteenth short of the other side.
            (_, Some(offset)) => {
                let offset = self.value_as(offset, Numeric { scalar: Scalar::F32, shape: Shape::Vector(2) });
                format!("offset(min({}, float2(0.9375)))", offset.binary("+", String::from("0.5").into()))
            }
            _ => "centroid()".into(),
        };
        self.touch(NEIGHBOURS, 0);
        let component =
            steps.iter().find_map(|&step| self.module.id_at(step, 1)).map(|index| format!("[{}]", self.index(index)));
        format!("{interpolant}.interpolate_at_{method}{}", component.unwrap_or_default()).into()
    }
}
