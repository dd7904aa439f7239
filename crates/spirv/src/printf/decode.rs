//! A buffer's records as text.

use std::collections::HashMap;

use super::calls::Calls;
use super::{Argument, ArgumentType, BUFFER_HEADER_WORDS, Error, Format, RECORD_HEADER_WORDS};
use crate::binary::Module;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub shader_id: u32,
    pub text: String,
    /// The file and the line.
    pub location: Option<(String, u32)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub messages: Vec<Message>,
    /// Of the records that did not fit.
    pub dropped_words: u32,
    /// How many records have another shader's id.
    pub foreign: usize,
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
    /// `words` are those of the module before it was instrumented.
    pub fn new(words: &[u32]) -> Result<Self, Error> {
        let found = Calls::find(Module::read(words)?)?;
        let sites = found.calls.iter().map(|(&ordinal, call)| {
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
        let overflowed = requested as usize > room.len();
        let (mut decoded, mut at) = (Decoded { messages: Vec::new(), dropped_words: 0, foreign: 0 }, 0);
        while let Some(&size) = written.get(at).filter(|&&size| size != 0 || !overflowed) {
            let fail = |problem| Error::Buffer { offset: (BUFFER_HEADER_WORDS + at) * 4, problem };
            let Some(&[_, shader, ordinal, format, ref values @ ..]) = written[at..].get(..size as usize) else {
                return Err(fail(format!(
                    "a record of {size} words cannot stand where {} are left",
                    written.len() - at
                )));
            };
            match self.sites.get(&ordinal) {
                _ if shader_id.is_some_and(|wanted| wanted != shader) => decoded.foreign += 1,
                Some(site) if (site.format_id, site.words) == (format, RECORD_HEADER_WORDS + values.len()) => {
                    let (text, location) = (site.render(values), site.location.clone());
                    decoded.messages.push(Message { shader_id: shader, text, location });
                }
                _ => {
                    return Err(fail(format!(
                        "a record of shader {shader} matches no printf at instruction {ordinal}; \
                         the module must be the one that was instrumented, as it was before"
                    )));
                }
            }
            at += size as usize;
        }
        decoded.dropped_words = requested - at as u32;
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
