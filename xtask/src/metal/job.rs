//! Binds a scene's data to a Metal text, by the text's attributes and the indices that chiaro reports.

use std::fmt::Write;

use chiaro::Stage;
use chiaro::msl::{Bindable, Binding, Shader, Table};
use serde_json::{Value, json};

use super::clang::Unit;
use super::text::{Declaration, declarations};
use crate::Result;
use crate::trial::case::{bits, bytes, items, number, scalar};

/// The fields of `host::Object`.
struct Object {
    /// Width, height, depth, layers, levels, channels, whether it is linear and whether it repeats.
    shape: [u32; 8],
    bytes: Vec<u8>,
    /// Its set, binding and element.
    slot: Option<[u32; 3]>,
}

/// One run of a shader. The scene's buffers are its first objects, and a draw's results its last.
pub struct Job {
    pub unit: Unit,
    /// Of the fields that a vertex or fragment function returns.
    pub outputs: Vec<String>,
    grid: [[u32; 3]; 2],
    objects: Vec<Object>,
}

struct Binder<'a> {
    shader: &'a Shader,
    scene: &'a Value,
    declarations: &'a [Declaration],
    objects: Vec<Object>,
    /// Statements before the call.
    setup: String,
}

fn extents(list: &Value) -> [u32; 3] {
    [0, 1, 2].map(|axis| number(&list[axis]).max(1))
}

/// `key` is `SET:BINDING`, perhaps with `[ELEMENT]`.
fn image(key: &str, image: &Value) -> Object {
    let mut numbers = key.split([':', '[', ']']).map(|part| part.parse().unwrap_or(0));
    let ([width, height, depth], format) = (extents(&image["size"]), image["format"].as_str().unwrap_or("r32f"));
    let levels = if image["mipmaps"] == true { width.max(height).max(depth).ilog2() + 1 } else { 1 };
    let channels = format.find('3').unwrap_or(1) as u32;
    let [is_linear, repeats] = [image["filter"] != "nearest", image["wrap"] != "clamp"].map(u32::from);
    let ty = if format.ends_with('f') { "f32" } else { "u32" };
    Object {
        shape: [width, height, depth, number(&image["layers"]).max(1), levels, channels, is_linear, repeats],
        bytes: bytes(&json!({ "type": ty, "values": image["values"] })),
        slot: Some([(); 3].map(|()| numbers.next().unwrap_or(0))),
    }
}

impl Job {
    pub fn new(shader: &Shader, scene: &Value) -> Result<Self> {
        let declarations = declarations(&shader.text)?;
        let buffer = |buffer: &Value| {
            let (channels, slot) =
                (number(&buffer["channels"]).max(1), ["set", "binding", "element"].map(|key| number(&buffer[key])));
            let width = items(&buffer["values"]).count() as u32 / channels;
            Object { shape: [width, 1, 1, 1, 1, channels, 0, 0], bytes: bytes(buffer), slot: Some(slot) }
        };
        let images = ["images", "samplers"].into_iter().filter_map(|key| scene[key].as_object()).flatten();
        let objects = items(&scene["buffers"]).map(buffer).chain(images.map(|(key, it)| image(key, it))).collect();
        let mut binder = Binder { shader, scene, declarations: &declarations, objects, setup: String::new() };
        let parameters = declarations.iter().filter(|it| it.owner.is_none() && it.attribute != "function_constant");
        let arguments: Vec<_> = parameters.map(|parameter| binder.argument(parameter)).collect();

        let mut unit = Unit { text: shader.text.clone(), entry: shader.entry.clone(), ..Unit::default() };
        let mut size = shader.workgroup_size.unwrap_or([1; 3]);
        for given in items(&scene["constants"]) {
            let (id, bits) = (number(&given["id"]), bits(scalar(given), &given["values"][0]));
            unit.constants.push((id, bits));
            let name = shader.constants.iter().find(|constant| constant.id == id).and_then(|it| it.macro_name.clone());
            unit.macros.extend(name.map(|name| (name, given["values"][0].to_string())));
            (0..3)
                .filter(|&axis| shader.workgroup_size_ids[axis] == Some(id))
                .for_each(|axis| size[axis] = bits as u32);
        }
        let grid = match shader.stage {
            Stage::Vertex => [[number(&scene["vertices"]), 1, 1], size],
            Stage::Fragment => [extents(&scene["viewport"]).map(|extent| extent.div_ceil(2)), [2, 2, 1]],
            _ => [extents(&scene["groups"]), size],
        };
        let result = format!("{}_out", shader.entry);
        let outputs: Vec<_> = binder.members(&result).map(|field| field.name.clone()).collect();
        let threads: u32 = grid.iter().flatten().product();
        let results = binder.add(vec![0; 16 * threads as usize * outputs.len()]);
        let start = if outputs.is_empty() { "" } else { "auto out = " };
        unit.driver = format!("{}{start}{}({});\n", binder.setup, shader.entry, arguments.join(", "));
        for (index, name) in outputs.iter().enumerate() {
            writeln!(unit.driver, "driver::output({results}, {index}, {}, out.{name});", outputs.len())?;
        }
        Ok(Self { unit, outputs, grid, objects: binder.objects })
    }

    /// What `host::run` reads.
    pub fn input(&self) -> Vec<u8> {
        let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
        let mut input = [words(self.grid.as_flattened()), words(&[self.objects.len() as u32])].concat();
        for object in &self.objects {
            input.extend([words(&object.shape), words(&[object.bytes.len() as u32]), object.bytes.clone()].concat());
        }
        input
    }

    /// The bytes of each object, from what `host::run` wrote.
    pub fn split<'a>(&self, mut output: &'a [u8]) -> Result<Vec<&'a [u8]>> {
        let parts = self.objects.iter().map(|object| output.split_off(..object.bytes.len()));
        Ok(parts.collect::<Option<_>>().ok_or("the run's output is cut short")?)
    }

    pub fn results(&self) -> usize {
        self.objects.len() - 1
    }
}

impl<'a> Binder<'a> {
    fn add(&mut self, bytes: Vec<u8>) -> usize {
        self.objects.push(Object { shape: [1; 8], bytes, slot: None });
        self.objects.len() - 1
    }

    fn members(&self, ty: &str) -> impl Iterator<Item = &'a Declaration> + use<'a> {
        let ty = Some(ty.to_owned());
        self.declarations.iter().filter(move |member| member.owner == ty)
    }

    fn argument(&mut self, parameter: &Declaration) -> String {
        match parameter.attribute.as_str() {
            "buffer" | "texture" | "sampler" => self.resource(parameter, None),
            "stage_in" => {
                let fields: Vec<_> = self.members(&parameter.ty).map(|field| self.argument(field)).collect();
                format!("{}{{{}}}", parameter.ty, fields.join(", "))
            }
            "attribute" => {
                let vertices = items(&self.scene["attributes"][&parameter.argument]);
                let values: Value = vertices
                    .flat_map(|vertex| (0..4).map(|at| vertex.get(at).cloned().unwrap_or(json!(at / 3))))
                    .collect();
                format!("driver::attribute({})", self.add(bytes(&json!({ "type": "f32", "values": values }))))
            }
            "user" => "driver::varying()".into(),
            built_in => format!("driver::{built_in}()"),
        }
    }

    /// A parameter, or a member of the argument buffer of `set`.
    fn resource(&mut self, declared: &Declaration, set: Option<u32>) -> String {
        let holds = |binding: &&Binding| {
            let is_here = match (binding.what, binding.table) {
                (Bindable::Descriptor(own, _), _) if binding.in_argument_buffer => set == Some(own),
                (_, Table::Texture) => declared.attribute == "texture",
                (_, Table::Sampler) => declared.attribute == "sampler",
                _ => declared.attribute == "buffer",
            };
            is_here && (binding.index..binding.index + binding.count.unwrap_or(1)).contains(&declared.index())
        };
        let Some(binding) = self.shader.bindings.iter().find(holds) else {
            return format!("unreported_{}", declared.name);
        };
        let ty = &declared.ty;
        let handles = |binder: &mut Self, count| {
            (0..count).map(|at| binder.handle(binding.what, at)).collect::<Vec<_>>().join(", ")
        };
        match (binding.what, declared.elements()) {
            (Bindable::Set(set), _) => {
                let name = ty.trim_start_matches("constant ").trim_end_matches('&');
                let members: Vec<_> = self.members(name).map(|member| self.resource(member, Some(set))).collect();
                format!("{name}{{{}}}", members.join(", "))
            }
            (_, Some((_, count))) => format!("{ty}{{{{{}}}}}", handles(self, count)),
            (what, None) if binding.count.is_none() => {
                let element = ty.split_once('<').and_then(|(_, rest)| rest.strip_suffix(">*")).unwrap_or_default();
                let count = self.elements(what).map(|(element, _)| element + 1).max().unwrap_or(1);
                let handles = handles(self, count);
                let _ = writeln!(self.setup, "{element} {}[] = {{{handles}}};", declared.name);
                format!("({ty}){}", declared.name)
            }
            (what, None) => {
                let handle = self.handle(what, declared.index() - binding.index);
                ty.strip_suffix('&').map_or(handle.clone(), |block| format!("*({block}*){handle}"))
            }
        }
    }

    /// The element and the index of each object that the scene has for `what`.
    fn elements(&self, what: Bindable) -> impl Iterator<Item = (u32, usize)> {
        let slots = self.objects.iter().enumerate().filter_map(|(index, object)| Some((object.slot?, index)));
        slots
            .filter(move |&([set, binding, _], _)| what == Bindable::Descriptor(set, binding))
            .map(|(slot, index)| (slot[2], index))
    }

    fn handle(&mut self, what: Bindable, element: u32) -> String {
        let mut contents = Vec::new();
        let mut put = |offset: usize, bytes: &[u8]| {
            contents.resize(contents.len().max(offset + bytes.len()), 0);
            contents[offset..][..bytes.len()].copy_from_slice(bytes);
        };
        if what == Bindable::PushConstants {
            items(&self.scene["push"]).for_each(|piece| put(number(&piece["offset"]) as usize, &bytes(piece)));
        }
        for binding in self.shader.bindings.iter().filter(|_| what == Bindable::Sizes) {
            for (first, (element, object)) in
                self.elements(binding.what).filter_map(|found| binding.size_index.zip(Some(found)))
            {
                put(4 * (first + element) as usize, &(self.objects[object].bytes.len() as u32).to_le_bytes());
            }
        }
        let found = self.elements(what).find(|&(own, _)| own == element).map(|(_, object)| object);
        format!("driver::Handle{{{}}}", found.unwrap_or_else(|| self.add(contents)))
    }
}
