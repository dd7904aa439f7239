//! A buffer's records as text.

use std::collections::HashMap;

use super::calls::{Call, Calls, text};
use super::{Argument, ArgumentType, BUFFER_HEADER_WORDS, Error, Format, RECORD_HEADER_WORDS};
use crate::Op;
use crate::binary::Module;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub text: String,
    /// The file and the line.
    pub location: Option<(String, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub messages: Vec<Message>,
    /// How much longer the buffer would have had to be.
    pub missing_bytes: u64,
}

#[derive(Clone, Debug)]
struct Site {
    format_id: u32,
    format: Format,
    /// With the text of those that are strings.
    arguments: Vec<(ArgumentType, Option<String>)>,
    words: usize,
    location: Option<(String, u32)>,
}

/// What a module's records mean.
#[derive(Clone, Debug)]
pub struct Decoder {
    /// By ordinal.
    sites: HashMap<u32, Site>,
}

impl Decoder {
    /// `words` are those of the module, from before or after it was instrumented.
    pub fn new(words: &[u32]) -> Result<Self, Error> {
        let module = Module::read(words)?;
        let found = Calls::find(module)?;
        let strings = module.instructions().filter(|instruction| instruction.op == Op::String);
        let noted = strings.filter_map(|string| Call::from_note(&text(string.operands.get(1..)?)));
        let sites = noted.chain(found.calls.clone()).map(|(ordinal, call)| {
            let site = Site {
                format_id: call.format,
                format: Format::parse(&found.string(call.format).unwrap_or_default()),
                arguments: call.values.iter().map(|value| (value.ty, found.string(value.id))).collect(),
                words: call.record_words(),
                location: call.line.and_then(|(file, line)| Some((found.string(file)?, line))),
            };
            (ordinal, site)
        });
        Ok(Self { sites: sites.collect() })
    }

    /// With a `shader_id`, the records of other shaders are passed over.
    pub fn decode(&self, buffer: &[u8], shader_id: Option<u32>) -> Result<Decoded, Error> {
        let words: Vec<u32> = buffer.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        let &[_, requested, ref room @ ..] = &words[..] else {
            return Err(Error::Buffer { offset: buffer.len(), problem: "the buffer ends inside its header".into() });
        };
        // What lies past the count is left from earlier use.
        let written = &room[..room.len().min(requested as usize)];
        let missing_bytes = 4 * u64::from(requested).saturating_sub(room.len() as u64);
        let (mut decoded, mut at) = (Decoded { messages: Vec::new(), missing_bytes }, 0);
        while let Some(&size) = written.get(at).filter(|&&size| size != 0 || missing_bytes == 0) {
            let fail = |problem| Error::Buffer { offset: (BUFFER_HEADER_WORDS + at) * 4, problem };
            let Some(&[_, shader, ordinal, format, ref values @ ..]) = written[at..].get(..size as usize) else {
                return Err(fail(format!(
                    "a record of {size} words cannot stand where {} are left",
                    written.len() - at
                )));
            };
            match self.sites.get(&ordinal) {
                _ if shader_id.is_some_and(|wanted| wanted != shader) => {}
                Some(site) if (site.format_id, site.words) == (format, RECORD_HEADER_WORDS + values.len()) => {
                    let (text, location) = (site.render(values), site.location.clone());
                    decoded.messages.push(Message { text, location });
                }
                _ => {
                    return Err(fail(format!(
                        "a record of shader {shader} matches no printf at instruction {ordinal}; \
                         is this the module that wrote it?"
                    )));
                }
            }
            at += size as usize;
        }
        Ok(decoded)
    }
}

impl Site {
    fn render(&self, mut values: &[u32]) -> String {
        let join = |words: &[u32]| words.iter().rev().fold(0, |high, &low| high << 32 | u64::from(low));
        let arguments = self.arguments.iter().map(|(ty, text)| {
            let words = values.split_off(..ty.words()).unwrap_or_default();
            let components = words.chunks(ty.component_words()).map(join).collect();
            text.clone().map_or(Argument::Numbers { is_wide: ty.bits == 64, components }, Argument::Text)
        });
        self.format.render(&arguments.collect::<Vec<_>>())
    }
}
