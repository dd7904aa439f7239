//! The parts of a container. The runtime's validator makes most of them again, and wants the very same bytes.

mod pipeline;
mod runtime_data;
mod signature;

use chiaro_dxil::container::{self as names, Container, Part, PartName};

use crate::Result;
use crate::dependence::Dependence;
use crate::program::Program;
use crate::root_signature::RootSignature;
use crate::signature::List;
use crate::write::{self, Purpose};

pub struct Output {
    pub container: Vec<u8>,
    /// A container of the reflection alone.
    pub reflection: Vec<u8>,
    /// A container of the root signature alone.
    pub root_signature: Option<Vec<u8>>,
    /// With its name.
    pub pdb: Option<(String, Vec<u8>)>,
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Strings, each with a zero after it.
#[derive(Default)]
struct Strings(Vec<u8>);

impl Strings {
    fn add(&mut self, text: &str) -> u32 {
        let start = self.0.len();
        self.0.extend(text.bytes().chain([0]));
        start as u32
    }

    fn find_or_add(&mut self, text: &str) -> u32 {
        let mut start = 0;
        for known in self.0.split_inclusive(|&byte| byte == 0) {
            if known.strip_suffix(&[0]) == Some(text.as_bytes()) {
                return start;
            }
            start += known.len() as u32;
        }
        self.add(text)
    }

    fn padded(mut self) -> Vec<u8> {
        self.0.resize(self.0.len().next_multiple_of(4), 0);
        self.0
    }
}

fn container(parts: &[(PartName, &Vec<u8>)]) -> Vec<u8> {
    Container { parts: parts.iter().map(|&(name, bytes)| Part { name, bytes, offset: 0 }).collect() }.write()
}

pub fn assemble(program: &Program<'_>) -> Result<Output> {
    let (options, mut parts) =
        (program.options, vec![(names::FEATURES, program.flags().features().to_le_bytes().to_vec())]);
    let (mut root_signature, mut view_state) = (None, Vec::new());
    match program.shaders.first().filter(|_| !options.is_library) {
        Some(shader) => {
            let lists = List::ALL.into_iter().zip([names::INPUTS, names::OUTPUTS, names::PATCH_CONSTANTS]);
            let lists = lists.filter(|&(list, _)| list != List::Third || !shader.signatures[list].is_empty());
            parts.extend(lists.map(|(list, name)| (name, signature::part(shader, list, options))));
            let dependence = Dependence::of(shader);
            view_state = dependence.state(shader, pipeline::uses_view(shader));
            parts.push((names::PIPELINE, pipeline::part(program, shader, &dependence)));
            if let Some((text, span)) = &shader.entry.root_signature {
                let compiled = RootSignature::compile(text, *span, false)?;
                compiled.check(program, shader, *span)?;
                root_signature = Some(bytes(&compiled.words()));
            }
        }
        None => parts.push((names::RUNTIME_DATA, runtime_data::part(program)?)),
    }
    let write = |purpose| write::program_part(program, purpose, &view_state);
    let (code, reflection, formats) =
        (write(Purpose::Running)?, write(Purpose::Reflection)?, program.formats.as_deref().map(bytes));
    let digest = names::program_hash(&code);
    let hash = [&[0; 4][..], &digest].concat();
    let mut debug = None;
    if let Some(wanted) = &options.debug {
        let name = wanted.name.clone().unwrap_or_else(|| format!("{:032x}.pdb", u128::from_be_bytes(digest)));
        let mut name_part = Strings(bytes(&[(name.len() as u32) << 16]));
        name_part.add(&name);
        debug = Some((name, name_part.padded(), write(Purpose::Debugging)?, wanted.is_embedded));
    }
    let optional = [
        (names::ROOT_SIGNATURE, root_signature.as_ref().filter(|_| !options.strips_root_signature)),
        (names::DEBUG_PROGRAM, debug.as_ref().filter(|debug| debug.3).map(|debug| &debug.2)),
        (names::REFLECTION, Some(&reflection).filter(|_| !options.strips_reflection)),
        (names::DEBUG_NAME, debug.as_ref().map(|debug| &debug.1)),
        (names::SHADER_HASH, Some(&hash)),
        (names::PROGRAM, Some(&code)),
        (names::PRIVATE_DATA, formats.as_ref().filter(|_| !options.strips_private_data)),
    ];
    let all: Vec<_> = parts
        .iter()
        .map(|(name, bytes)| (*name, bytes))
        .chain(optional.into_iter().filter_map(|(name, bytes)| Some((name, bytes?))))
        .collect();
    let pdb = |(name, name_part, program, _): &(String, _, _, _)| {
        let parts = [(names::DEBUG_NAME, name_part), (names::SHADER_HASH, &hash), (names::DEBUG_PROGRAM, program)];
        (name.clone(), chiaro_dxil::pdb::wrap(&container(&parts), digest))
    };
    Ok(Output {
        container: container(&all),
        reflection: container(&[(names::REFLECTION, &reflection)]),
        root_signature: root_signature.as_ref().map(|part| container(&[(names::ROOT_SIGNATURE, part)])),
        pdb: debug.as_ref().map(pdb),
    })
}
