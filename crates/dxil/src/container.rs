//! The container: named parts behind a digest. Every part is kept as it is, whether or not its name is known.

use crate::bytes::Bytes;
use crate::{Error, Module, Result, bitcode};

pub const MAGIC: &[u8] = b"DXBC";

pub type PartName = [u8; 4];
pub const PROGRAM: PartName = *b"DXIL";
pub const DEBUG_PROGRAM: PartName = *b"ILDB";
pub const DEBUG_NAME: PartName = *b"ILDN";
pub const REFLECTION: PartName = *b"STAT";
pub const SHADER_HASH: PartName = *b"HASH";
pub const FEATURES: PartName = *b"SFI0";
pub const INPUTS: PartName = *b"ISG1";
pub const OUTPUTS: PartName = *b"OSG1";
pub const PATCH_CONSTANTS: PartName = *b"PSG1";
pub const PIPELINE: PartName = *b"PSV0";
pub const RUNTIME_DATA: PartName = *b"RDAT";
pub const ROOT_SIGNATURE: PartName = *b"RTS0";
pub const PRIVATE_DATA: PartName = *b"PRIV";

/// What the digest covers starts here, after the magic and the digest itself.
const SIGNED_FROM: usize = 20;
const HEADER_BYTES: usize = 32;

/// The prefixes of shader models, in the order of their numbers.
pub const STAGES: [&str; 16] = ["ps", "vs", "gs", "hs", "ds", "cs", "lib", "", "", "", "", "", "", "ms", "as", ""];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    pub name: PartName,
    pub bytes: &'a [u8],
    /// Of `bytes` in the file that was read, for messages.
    pub offset: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Container<'a> {
    pub parts: Vec<Part<'a>>,
}

impl<'a> Container<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self> {
        if !file.starts_with(MAGIC) {
            return Err(Error::at(0, "this is not a DXIL container"));
        }
        let file = Bytes { bytes: file, origin: 0 };
        let file = file.range(0, file.size(24)?)?;
        let part = |entry: Bytes<'_>| {
            let start = entry.size(0)?;
            let Bytes { bytes, origin } = file.range(start + 8, file.size(start + 4)?)?;
            Ok(Part { name: file.array(start)?, bytes, offset: origin })
        };
        Ok(Self { parts: file.table(HEADER_BYTES, file.size(28)?, 4)?.map(part).collect::<Result<_>>()? })
    }

    /// The file, with its digest.
    pub fn write(&self) -> Vec<u8> {
        let mut offsets = vec![HEADER_BYTES + 4 * self.parts.len()];
        for part in &self.parts {
            offsets.push(offsets[offsets.len() - 1] + 8 + part.bytes.len());
        }
        let size = offsets.pop().unwrap_or_default();
        let mut file = [MAGIC, &[0; 16]].concat();
        push_words(&mut file, [1, size, self.parts.len()].into_iter().chain(offsets));
        for part in &self.parts {
            file.extend(part.name);
            push_words(&mut file, [part.bytes.len()]);
            file.extend(part.bytes);
        }
        let digest = digest(&file);
        file[MAGIC.len()..SIGNED_FROM].copy_from_slice(&digest);
        file
    }

    pub(crate) fn part(&self, name: PartName) -> Option<Bytes<'a>> {
        self.parts.iter().find(|part| part.name == name).map(|part| Bytes { bytes: part.bytes, origin: part.offset })
    }

    /// The module with debug information, or else the plain one.
    pub fn module(&self) -> Result<Module> {
        let part = self.part(DEBUG_PROGRAM).or(self.part(PROGRAM));
        read_program(part.ok_or_else(|| Error::at(HEADER_BYTES, "the container has no DXIL part"))?)
    }
}

fn push_words(file: &mut Vec<u8>, words: impl IntoIterator<Item = usize>) {
    file.extend(words.into_iter().flat_map(|word| (word as u32).to_le_bytes()));
}

/// A part that holds bitcode. Its offset counts from the second `DXIL`.
pub(crate) fn read_program(part: Bytes<'_>) -> Result<Module> {
    let code = part.range(8 + part.size(16)?, part.size(20)?)?;
    bitcode::read(code.bytes, code.origin)
}

/// The contents of a `DXIL` or `ILDB` part.
pub fn program_part(module: &Module) -> Result<Vec<u8>> {
    let Some((stage, major, minor)) = module.shader_model() else {
        return Err(Error::Text { line: 1, message: "the module has no valid `!dx.shaderModel`".into() });
    };
    let code = bitcode::write(module);
    let mut part = Vec::new();
    push_words(&mut part, [stage << 16 | major << 4 | minor, 6 + code.len() / 4]);
    part.extend(PROGRAM);
    push_words(&mut part, [1 << 8 | minor, 16, code.len()]);
    part.extend(code);
    Ok(part)
}

/// What names a shader: the MD5 of the bitcode in a part that [`program_part`] has made.
pub fn program_hash(part: &[u8]) -> [u8; 16] {
    <md5::Md5 as md5::Digest>::digest(part.get(24..).unwrap_or_default()).into()
}

/// What the runtime checks a container by: MD5 with the length put elsewhere (INF-0004, "retail hash").
pub fn digest(container: &[u8]) -> [u8; 16] {
    let data = container.get(SIGNED_FROM..).unwrap_or_default();
    let (blocks, rest) = data.as_chunks::<64>();
    let bits = ((data.len() << 3) as u32).to_le_bytes();
    let mut tail = if rest.len() < 56 { [&bits, rest, &[0x80]].concat() } else { [rest, &[0x80]].concat() };
    if rest.len() >= 56 {
        tail.resize(64, 0);
        tail.extend(bits);
    }
    tail.resize(tail.len().next_multiple_of(64) - 4, 0);
    tail.extend(((data.len() << 1 | 1) as u32).to_le_bytes());
    let mut state = [0x6745_2301, 0xefcd_ab89, 0x98ba_dcfe, 0x1032_5476];
    md5::block_api::compress(&mut state, blocks);
    md5::block_api::compress(&mut state, tail.as_chunks().0);
    std::array::from_fn(|index| state[index / 4].to_le_bytes()[index % 4])
}
