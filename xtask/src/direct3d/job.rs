//! A case of `execute` as the host's input, which `host.c` describes.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use chiaro::spirv::{self, Ids};
use serde_json::Value;

use crate::Result;
use crate::trial::case::{bytes, items, number, scalar};

const PUSH_SPACE: u32 = 1000;
const NO_BUFFER: u32 = u32::MAX;

pub struct Job {
    pub input: Vec<u8>,
    /// Where the host's output has each buffer.
    pub buffers: Vec<Range<usize>>,
}

/// A row of the listing's table of bindings.
struct Resource<'a> {
    name: &'a str,
    class: u32,
    id: u32,
    space: u32,
    register: u32,
    stride: u32,
}

impl Job {
    /// HLSL's resources find their buffers by name, through the `module` of the same source. Without one, a register is
    /// a binding.
    pub fn new(case: &Value, listing: &str, module: Option<&Path>) -> Result<Self> {
        let threads = listing.lines().find_map(|line| line.strip_prefix("; NumThreads=(")?.strip_suffix(')'));
        let mut words: Vec<u32> = threads.ok_or("no size of a group")?.split(',').flat_map(str::parse).collect();
        words.extend(items(&case["groups"]).map(number));
        let given: Vec<_> = items(&case["buffers"]).collect();
        let mut contents: Vec<_> = given.iter().map(|buffer| bytes(buffer)).collect();
        contents.push(push_constants(case));
        words.push(contents.len() as u32);
        for (index, bytes) in contents.iter().enumerate() {
            let typed = given.get(index).copied().unwrap_or(&Value::Null);
            words.extend([bytes.len() as u32, number(&typed["channels"]), scalar(typed).bytes()]);
        }
        let bindings = bindings(&given, listing, module.map(descriptors).transpose()?.as_ref());
        words.push(bindings.len() as u32);
        words.extend(bindings.into_iter().flatten());
        let place = |end: &mut usize, bytes: &Vec<u8>| Some(std::mem::replace(end, *end + bytes.len())..*end);
        let buffers = contents.iter().scan(0, place).collect();
        Ok(Self { input: words.into_iter().flat_map(u32::to_le_bytes).chain(contents.concat()).collect(), buffers })
    }
}

type Descriptors = HashMap<String, [u32; 2]>;

fn bindings(given: &[&Value], listing: &str, descriptors: Option<&Descriptors>) -> Vec<[u32; 7]> {
    let bound = |descriptor: Option<[u32; 2]>| {
        let is_there = move |buffer: &Value| Some([number(&buffer["set"]), number(&buffer["binding"])]) == descriptor;
        (0..).zip(given).filter(move |(_, buffer)| is_there(buffer)).map(|(index, it)| (index, number(&it["element"])))
    };
    let mut bindings = Vec::new();
    for Resource { name, class, id, space, register, stride } in resources(listing) {
        let named = |name: &str| descriptors?.get(name).copied();
        for (buffer, element) in bound(if descriptors.is_some() { named(name) } else { Some([space, register]) }) {
            let counter = bound(named(&format!("counter.var.{name}"))).find(|counter| counter.1 == element);
            bindings.push([class, id, space, register + element, stride, buffer, counter.map_or(NO_BUFFER, |it| it.0)]);
        }
        if space == PUSH_SPACE {
            bindings.push([class, id, space, register, 0, given.len() as u32, NO_BUFFER]);
        }
    }
    bindings
}

fn push_constants(case: &Value) -> Vec<u8> {
    let mut push = Vec::new();
    for piece in items(&case["push"]) {
        let (offset, bytes) = (number(&piece["offset"]) as usize, bytes(piece));
        push.resize(push.len().max(offset + bytes.len()), 0);
        push[offset..][..bytes.len()].copy_from_slice(&bytes);
    }
    push
}

fn resources(listing: &str) -> impl Iterator<Item = Resource<'_>> {
    let table = listing.lines().skip_while(|line| *line != "; Resource Bindings:").skip(4);
    table.take_while(|line| *line != ";").filter_map(move |line| {
        // A long count runs into the binding before it, and a long binding into the id.
        let counted = line.strip_suffix("unbounded").or(line.rsplit_once(' ').map(|parts| parts.0))?;
        let words: Vec<_> = counted.split_whitespace().collect();
        let rest = words.get(5..)?.concat();
        let (id, place) = rest.split_at(rest.find(char::is_lowercase)?);
        let (register, space) = place.split_once(",space").unwrap_or((place, "0"));
        let digits = |text: &str| text.trim_start_matches(char::is_alphabetic).parse().ok();
        let definition = listing.split_once(&format!("; Resource bind info for {}\n", words[1])).map(|it| it.1);
        let size = definition.and_then(|text| text.split_once("Size:")?.1.split_whitespace().next()?.parse().ok());
        Some(Resource {
            name: words[1],
            class: ["T", "U", "CB", "S"].iter().position(|class| id.starts_with(class))? as u32,
            id: digits(id)?,
            space: digits(space)?,
            register: digits(register)?,
            stride: size.filter(|_| words[3] == "struct").unwrap_or(0),
        })
    })
}

/// The set and the binding of each named variable.
fn descriptors(module: &Path) -> Result<Descriptors> {
    let text = spirv::disassemble(&spirv::words_from_bytes(&std::fs::read(module)?)?, Ids::Raw)?;
    let (mut names, mut descriptors) = (HashMap::new(), Descriptors::new());
    for line in text.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["OpName", id, name] => _ = names.insert(id, name.trim_matches('"')),
            ["OpDecorate", id, key @ ("DescriptorSet" | "Binding"), value] => {
                let name = names.get(id).copied().unwrap_or(id);
                descriptors.entry(name.into()).or_default()[usize::from(key == "Binding")] = value.parse()?;
            }
            _ => {}
        }
    }
    Ok(descriptors)
}
