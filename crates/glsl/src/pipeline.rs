//! Matching the interfaces of a program's stages (GLSL 4.60 §4.3.4, §4.3.5, §4.3.9).

use chiaro_base::{Session, Span, Symbol};
use chiaro_hir::{ArrayLength, Flags, Member, Packing, Precision, Slot, Storage, StructKind, Type, TypeId, VariableId};
use chiaro_spirv::StorageClass;

use crate::array::Owner;
use crate::checker::Checker;
use crate::code::Code;
use crate::stage::{Stage, Stages};

/// The inputs, outputs, uniforms and buffers of one stage, in terms that do not depend on its module.
#[derive(Clone, Debug)]
pub struct Interface {
    stage: Stage,
    items: Vec<Item>,
}

#[derive(Clone, Debug)]
struct Item {
    class: StorageClass,
    /// Of a block, the block's name.
    name: Symbol,
    is_block: bool,
    members: Vec<(Symbol, Option<u32>)>,
    span: Span,
    /// By code that the entry point reaches.
    is_used: bool,
    /// The type, spelt out, without its outermost length or those of a block's members.
    element: String,
    lengths: Vec<Length>,
    /// Its location, component, binding and set.
    slots: [Option<u32>; 4],
    /// What must be equal: packing, matrix order, `patch`, and in ESSL a uniform's precision.
    traits: (Option<Packing>, Flags, Precision),
    value: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Length {
    NotArray,
    Written(u32),
    /// One more than the largest index.
    Implied(u32),
    Unknown,
}

impl Length {
    fn agrees_with(self, other: Self, is_uniform: bool) -> bool {
        match (self, other) {
            (Self::Written(written), Self::Implied(least)) | (Self::Implied(least), Self::Written(written)) => {
                least <= written
            }
            (Self::Implied(_), Self::Implied(_)) if is_uniform => true,
            (Self::Unknown, other) | (other, Self::Unknown) => other != Self::NotArray,
            _ => self == other,
        }
    }
}

impl Checker<'_> {
    /// To be taken before the open arrays get their sizes.
    pub fn interface(&self) -> Interface {
        let live = self.live_globals();
        let items = self.module.globals.iter().filter_map(|&id| self.interface_item(id, live[id]));
        Interface { stage: self.language.stage, items: items.collect() }
    }

    /// `ty` without its outermost length, and that length.
    fn split_length(&self, ty: TypeId, owner: Owner) -> (TypeId, Length) {
        match self.module.types.as_array(ty) {
            None => (ty, Length::NotArray),
            Some((element, ArrayLength::Fixed(length))) => (element, Length::Written(length)),
            Some((element, ArrayLength::Specialized(_))) => (element, Length::Unknown),
            Some((element, _)) => (element, self.implicit_length(owner).map_or(Length::Unknown, Length::Implied)),
        }
    }

    fn interface_item(&self, id: VariableId, is_used: bool) -> Option<Item> {
        let (variable, types) = (&self.module[id], &self.module.types);
        let (class, ty) = self.located_type(id)?;
        let block = self.block_of(variable).map(|block| &types.structs[block]);
        let name = block.map_or(variable.name, |block| block.name);
        if matches!(class, StorageClass::Private | StorageClass::Workgroup) || self.text(name).starts_with("gl_") {
            return None;
        }
        let (element, length) = self.split_length(ty, Owner::Variable(id));
        let member_lengths = self.block_of(variable).into_iter().flat_map(|block| {
            let members = (0..).zip(&types.structs[block].members);
            members.map(move |(index, member)| self.split_length(member.ty, Owner::Member(block, index)).1)
        });
        let is_uniform = !matches!(class, StorageClass::Input | StorageClass::Output);
        let qualifiers = variable.qualifiers;
        let precision = if is_uniform && self.language.is_es() { qualifiers.precision } else { Precision::None };
        Some(Item {
            class,
            name,
            is_block: block.is_some(),
            members: block
                .iter()
                .flat_map(|block| &block.members)
                .map(|member| (member.name, member.qualifiers.get(Slot::Location)))
                .collect(),
            span: variable.span,
            is_used,
            element: self.spell_out(element, 0),
            lengths: std::iter::once(length).chain(member_lengths).collect(),
            slots: [Slot::Location, Slot::Component, Slot::Binding, Slot::Set].map(|slot| qualifiers.get(slot)),
            traits: (qualifiers.packing, qualifiers.flags & Flags::PATCH, precision),
            value: variable
                .value
                .filter(|_| variable.storage == Storage::Global(StorageClass::UniformConstant))
                .map(|value| self.constant_text(value)),
        })
    }

    /// Structs match by their members. Those nested very deep go by their names, since the text could be exponential.
    fn spell_out(&self, ty: TypeId, depth: usize) -> String {
        const DEEPEST: usize = 6;
        let types = &self.module.types;
        let Type::Struct(id) = types.get(types.innermost(ty)) else { return self.type_name(ty) };
        let member = |member: &Member| {
            let order = if member.qualifiers.flags.contains(Flags::ROW_MAJOR) { "row_major " } else { "" };
            let open = types.as_array(member.ty).filter(|_| types.structs[id].kind == StructKind::Block);
            let spelt = open.map_or_else(
                || self.spell_out(member.ty, depth + 1),
                |(element, _)| self.spell_out(element, depth + 1) + "[]",
            );
            format!("{order}{spelt} {}; ", self.text(member.name))
        };
        let members: String =
            if depth < DEEPEST { types.structs[id].members.iter().map(member).collect() } else { self.type_name(ty) };
        let dimensions = self.type_name(ty);
        format!("{{ {members}}}{}", dimensions.find('[').map_or("", |start| &dimensions[start..]))
    }

    fn constant_text(&self, value: chiaro_hir::ConstantId) -> String {
        let constants = &self.module.constants;
        format!(
            "{:?}{}",
            constants[value].kind,
            constants.parts(value).iter().map(|&part| self.constant_text(part)).collect::<String>()
        )
    }
}

/// Reports what does not match among the stages of one program.
pub fn match_stages(session: &mut Session, interfaces: &[Interface]) {
    let mut ordered: Vec<_> = interfaces.iter().collect();
    ordered.sort_by_key(|interface| interface.stage);
    for (index, later) in ordered.iter().enumerate() {
        for earlier in &ordered[..index] {
            match_uniforms(session, earlier, later);
        }
    }
    ordered.retain(|interface| interface.stage.is_in(Stages::VERTEX_PROCESSING | Stages::MESH | Stages::FRAGMENT));
    for [producer, consumer] in ordered.array_windows() {
        match_inputs(session, producer, consumer);
    }
}

fn match_uniforms(session: &mut Session, earlier: &Interface, later: &Interface) {
    use StorageClass as Class;
    let is_shared = |item: &&Item| {
        matches!(item.class, Class::Uniform | Class::UniformConstant | Class::StorageBuffer | Class::AtomicCounter)
    };
    for ours in later.items.iter().filter(is_shared) {
        if let Some(theirs) = earlier.items.iter().find(|theirs| (theirs.class, theirs.name) == (ours.class, ours.name))
        {
            compare(session, [(earlier.stage, theirs), (later.stage, ours)], true);
        }
    }
}

fn match_inputs(session: &mut Session, producer: &Interface, consumer: &Interface) {
    let outputs = || producer.items.iter().filter(|item| item.class == StorageClass::Output);
    for input in consumer.items.iter().filter(|item| item.class == StorageClass::Input) {
        let by_name = outputs().find(|output| (output.name, output.is_block) == (input.name, input.is_block));
        let by_location = outputs().find(|output| {
            input.slots[0].is_some() && output.slots[..2] == input.slots[..2] && output.is_block == input.is_block
        });
        if let Some(output) = by_location.or(by_name) {
            compare(session, [(producer.stage, output), (consumer.stage, input)], false);
            continue;
        }
        // A variable on one side may be a block's member on the other, and locations may be cut up differently.
        let names = |item: &Item| item.members.iter().map(|member| member.0).chain([item.name]).collect::<Vec<_>>();
        let is_located = |item: &Item| item.slots[0].is_some() || item.members.iter().any(|member| member.1.is_some());
        let may_feed = |output: &Item| {
            is_located(output) && is_located(input) || names(output).iter().any(|name| names(input).contains(name))
        };
        if input.is_used && !outputs().any(may_feed) {
            let (name, from, to) = (&session.symbols[input.name], producer.stage.prose(), consumer.stage.prose());
            let message = format!("the {to} shader reads `{name}`, which the {from} shader does not output");
            session.error(Code::Link, Span::NONE, message).label(input.span, "declared here").emit();
        }
    }
}

fn compare(
    session: &mut Session,
    [(first_stage, first), (second_stage, second)]: [(Stage, &Item); 2],
    is_uniform: bool,
) {
    let contradict =
        |ours: &Option<u32>, theirs: &Option<u32>| ours.zip(*theirs).is_some_and(|(ours, theirs)| ours != theirs);
    let fault = if first.element != second.element {
        "type"
    } else if !first.lengths.iter().zip(&second.lengths).all(|(ours, &theirs)| ours.agrees_with(theirs, is_uniform)) {
        "array size"
    } else if first.traits != second.traits
        || first.slots.iter().zip(&second.slots).any(|(ours, theirs)| contradict(ours, theirs))
    {
        "qualifiers"
    } else if first.value.as_ref().zip(second.value.as_ref()).is_some_and(|(ours, theirs)| ours != theirs) {
        "initial value"
    } else {
        return;
    };
    let message = format!(
        "`{}` differs in its {fault} between the {} and {} shaders",
        &session.symbols[second.name],
        first_stage.prose(),
        second_stage.prose()
    );
    let error = session.error(Code::Link, Span::NONE, message);
    [first, second]
        .into_iter()
        .fold(error, |error, item| error.label(item.span, format!("declared here as `{}`", item.element)))
        .emit();
}
