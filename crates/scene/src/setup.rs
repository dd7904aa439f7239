//! A scene joined with its shaders.

use std::collections::{HashMap, HashSet};

use chiaro_interp::{
    Binding, Buffer, Drawing, Frame, Inputs, MOST_BYTES, Observer, Outcome, ResourceKind, Settings, Shader,
    SpecConstant, Work, dispatch, draw,
};
use chiaro_ir::{EntryPoint, Module};
use chiaro_spirv::ExecutionModel;

use crate::node::{Node, quoted};
use crate::selector::{Slot, Target};
use crate::{Error, Files, Result, Scene, drawing};

/// Of a runtime array of resources that the scene says nothing about.
const DEFAULT_RESOURCES: u32 = 4;
const MOST_DEFAULT_RESOURCES: u32 = 4096;

/// All that a run needs.
pub struct Setup<'a> {
    pub shaders: &'a [Shader<'a>],
    /// Its first buffers are those of the scene's list, in order.
    pub inputs: Inputs,
    /// The names of those.
    pub listed_names: Vec<String>,
    pub groups: [u32; 3],
    pub drawing: Drawing,
    /// The buffers whose length is only a default.
    pub(crate) unsized_buffers: HashSet<usize>,
    /// Those whose runtime array the scene gives, even if as empty.
    pub(crate) sized_buffers: HashSet<usize>,
    /// Indices into the bindings.
    pub(crate) slots: HashMap<Slot, usize>,
    pub(crate) files: Files<'a>,
    total_bytes: usize,
}

impl Scene {
    /// The entry points to run: all of a module's, unless `entry` names some of them.
    pub fn shaders<'a>(
        &self,
        modules: &'a [Module],
        entry: Option<&str>,
        settings: &Settings<'_>,
    ) -> Result<Vec<Shader<'a>>> {
        let (root, entry) = (self.root(), entry.or(self.entry()));
        let constants = root.get("constants");
        let mut given = constants.as_ref().map_or(Ok(Vec::new()), given_constants)?;
        let (mut shaders, mut failure) = (Vec::new(), None);
        for (module, entry_point) in entry_points(modules, entry)? {
            let mut specialize = |SpecConstant { id, name, scalar }: SpecConstant<'_>| {
                let (_, node, is_used) =
                    given.iter_mut().find(|(key, ..)| Some(key.as_str()) == name || *key == id.to_string())?;
                *is_used = true;
                let bits = match node.get("values") {
                    Some(values) => node
                        .required("type")
                        .and_then(|ty| ty.scalar_type())
                        .and_then(|ty| Ok(values.tuple([0], |value| value.bits(ty))?[0])),
                    None => node.bits(scalar),
                };
                let bits = bits.map_err(|error| failure = Some(error)).ok()?;
                Some(if scalar == chiaro_eval::Scalar::Bool { (bits != 0).into() } else { bits })
            };
            shaders.push(Shader::new(module, entry_point, settings, &mut specialize)?);
        }
        // As in Vulkan, an id that no constant has is harmless. A name is more likely a mistake.
        let stray = given.iter().find(|(key, _, is_used)| !is_used && key.parse::<u32>().is_err());
        let stray = stray.map(|(_, node, _)| node.error("the shader has no such specialisation constant"));
        failure.or(stray).map_or(Ok(shaders), Err)
    }

    pub fn set_up<'a>(&self, shaders: &'a [Shader<'a>], files: Files<'a>) -> Result<Setup<'a>> {
        let root = self.root();
        let groups = root.optional("groups", |groups| groups.tuple([1; 3], |count| count.count()))?.unwrap_or([1; 3]);
        let (inputs, listed_names, unsized_buffers, sized_buffers, slots) = Default::default();
        let drawing = drawing::read(&root, shaders)?;
        let mut setup = Setup {
            shaders,
            inputs,
            listed_names,
            groups,
            drawing,
            unsized_buffers,
            sized_buffers,
            slots,
            files,
            total_bytes: 0,
        };
        root.optional("buffers", |buffers| setup.read_buffers(buffers))?;
        for (set, binding, bytes) in &self.bound {
            let buffer = setup.buffer_at(Some((*set, *binding, 0)));
            setup.inputs.buffers[buffer].bytes.clone_from(bytes);
        }
        root.optional("push", |push| setup.read_push(push))?;
        root.optional("images", |images| setup.read_images(images))?;
        root.optional("samplers", |samplers| setup.read_samplers(samplers))?;
        setup.add_defaults(&root)?;
        Ok(setup)
    }
}

/// The name or the id of each, its value, and that no shader has taken it yet.
fn given_constants<'a>(constants: &'a Node<'_>) -> Result<Vec<(String, Node<'a>, bool)>> {
    let Ok(items) = constants.items() else {
        return Ok(constants.entries()?.map(|(name, value)| (name.into(), value, false)).collect());
    };
    let given = |item: Node<'a>| {
        item.allow(&["id", "type", "values"]).and(item.required("values"))?;
        Ok((item.required("id")?.count()?.to_string(), item, false))
    };
    items.map(given).collect()
}

fn entry_points<'a>(modules: &'a [Module], entry: Option<&str>) -> Result<Vec<(&'a Module, &'a EntryPoint)>> {
    let is_named = |point: &EntryPoint| Some(point.name.as_str()) == entry;
    let all = || modules.iter().flat_map(|module| module.entry_points.iter().map(move |point| (module, point)));
    let fail = |problem: String| {
        let message =
            format!("{problem}; the entry points are {}", quoted(all().map(|(_, point)| point.name.as_str())));
        Err(Error::Run(chiaro_interp::Error { message, place: None }))
    };
    if let Some(entry) = entry.filter(|_| !all().any(|(_, point)| is_named(point))) {
        return fail(format!("no entry point is called `{entry}`"));
    }
    let chosen: Vec<_> =
        all().filter(|(module, point)| is_named(point) || !module.entry_points.iter().any(is_named)).collect();
    match chosen.iter().map(|(_, point)| point.model).collect::<Vec<_>>()[..] {
        [_]
        | [ExecutionModel::Vertex, ExecutionModel::Fragment]
        | [ExecutionModel::Fragment, ExecutionModel::Vertex] => Ok(chosen),
        _ => fail("a run takes one shader, or a vertex and a fragment shader".into()),
    }
}

impl<'a> Setup<'a> {
    pub fn is_compute(&self) -> bool {
        self.shaders.iter().any(|shader| shader.entry_point.model == ExecutionModel::GLCompute)
    }

    /// Runs the shaders. The buffers move to the outcome.
    pub fn run(&mut self, settings: &Settings<'_>, observer: Option<&mut dyn Observer>) -> Result<(Outcome, Frame)> {
        let inputs = Inputs { buffers: std::mem::take(&mut self.inputs.buffers), ..self.inputs.clone() };
        Ok(match self.shaders {
            [shader] if self.is_compute() => {
                (dispatch(shader, self.groups, inputs, settings, observer)?, Frame::default())
            }
            shaders => draw(shaders, &self.drawing, inputs, settings, observer)?,
        })
    }

    pub fn work(&self) -> Work<'_> {
        if self.is_compute() { Work::Dispatch(self.groups) } else { Work::Draw(&self.drawing) }
    }

    pub(crate) fn targets(
        &self,
        is_wanted: fn(ResourceKind) -> bool,
    ) -> impl Iterator<Item = Target<'a>> + Clone + use<'a> {
        Target::all(self.shaders).filter(move |target| is_wanted(target.resource.kind))
    }

    pub(crate) fn binding_at(&mut self, slot @ (set, binding, element): Slot) -> &mut Binding {
        let bindings = &mut self.inputs.bindings;
        let index = *self.slots.entry(slot).or_insert_with(|| {
            bindings.push(Binding { set, binding, element, ..Binding::default() });
            bindings.len() - 1
        });
        &mut bindings[index]
    }

    /// The buffer that is bound there. Without a slot, it is that of the push constants.
    pub(crate) fn find_buffer(&self, slot: Option<Slot>) -> Option<usize> {
        slot.map_or(self.inputs.push, |slot| self.inputs.bindings[*self.slots.get(&slot)?].buffer)
    }

    /// The same, made empty if there is none.
    pub(crate) fn buffer_at(&mut self, slot: Option<Slot>) -> usize {
        self.find_buffer(slot).unwrap_or_else(|| {
            let element = slot.map_or(0, |(_, _, element)| element);
            let target = Target::all(self.shaders)
                .map(|target| Target { element, ..target })
                .find(|target| target.slot() == slot);
            let (set, binding, _) = slot.unwrap_or_default();
            let buffer = self.add_buffer(target.map_or_else(|| format!("{set}:{binding}"), |target| target.name()));
            match slot {
                Some(slot) => self.binding_at(slot).buffer = Some(buffer),
                None => self.inputs.push = Some(buffer),
            }
            buffer
        })
    }

    pub(crate) fn add_buffer(&mut self, name: String) -> usize {
        self.inputs.buffers.push(Buffer { name, ..Buffer::default() });
        self.inputs.buffers.len() - 1
    }

    /// Makes a buffer at least `size` bytes long. An error is reported at `node`.
    pub(crate) fn grow(&mut self, buffer: usize, size: u64, node: &Node<'_>) -> Result<&mut [u8]> {
        let Buffer { name, bytes, .. } = &mut self.inputs.buffers[buffer];
        let more = usize::try_from(size).unwrap_or(usize::MAX).saturating_sub(bytes.len());
        if more > MOST_BYTES - self.total_bytes {
            return Err(node.error(format_args!("with `{name}`, the buffers and images are past the limit of 1 GiB")));
        }
        self.total_bytes += more;
        bytes.resize(bytes.len() + more, 0);
        Ok(bytes)
    }

    /// How many invocations there are along each axis.
    pub fn extent(&self) -> [u32; 3] {
        match self.shaders {
            [shader] if self.is_compute() => {
                std::array::from_fn(|axis| self.groups[axis].saturating_mul(shader.local_size[axis]))
            }
            _ => [self.drawing.viewport[0], self.drawing.viewport[1], 1],
        }
    }

    /// Gives something to each resource that the scene leaves out.
    fn add_defaults(&mut self, root: &Node<'_>) -> Result {
        let mut defaults = HashSet::new();
        for whole in Target::all(self.shaders) {
            let is_given = self.slots.keys().any(|&(set, binding, _)| whole.slot() == Some((set, binding, 0)));
            let count = whole.resource.count.unwrap_or(if is_given { 0 } else { DEFAULT_RESOURCES });
            for target in (0..count.min(MOST_DEFAULT_RESOURCES)).map(|element| Target { element, ..whole }) {
                // Blocks that share a binding must all fit its default.
                let is_missing = self.find_buffer(target.slot()).is_none() || defaults.contains(&target.slot());
                match target.resource.kind {
                    ResourceKind::Buffer if is_missing => self.default_buffer(target, root)?,
                    ResourceKind::Push => self.fit_block(target, root).map(drop)?,
                    ResourceKind::Image(ty) if is_missing => self.default_image(target, ty, root)?,
                    _ => continue,
                }
                defaults.extend(is_missing.then(|| target.slot()));
            }
        }
        Ok(())
    }
}
