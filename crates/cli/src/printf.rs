//! `chiaro printf`.

use chiaro::printf;
use clap::{Args, Subcommand};

use crate::{Result, dxil, files, formats};

#[derive(Subcommand)]
pub enum Printf {
    /// Turn each printf of a SPIR-V module into a write to a storage buffer
    Instrument {
        /// The module, or - for standard input
        file: String,
        /// Where to write the instrumented module
        #[arg(short, long, value_name = "OUT")]
        output: String,
        #[command(flatten)]
        placement: Placement,
    },
    /// Print the messages in a buffer that an instrumented module has written
    Decode {
        /// The buffer's bytes, or - for standard input
        buffer: String,
        /// The module, from before or after it was instrumented, or the DXIL container
        #[arg(long, value_name = "FILE")]
        module: String,
        /// Put FILE:LINE before each message
        #[arg(long)]
        locations: bool,
        /// Pass over the records of other shaders
        #[arg(long, value_name = "ID")]
        shader_id: Option<u32>,
    },
}

#[derive(Args)]
pub struct Placement {
    /// The descriptor set of the printf buffer [default: 7]
    #[arg(long)]
    set: Option<u32>,
    /// The binding of the printf buffer [default: 3]
    #[arg(long)]
    binding: Option<u32>,
    /// The number that marks this shader's printf records [default: 23]
    #[arg(long, value_name = "ID")]
    shader_id: Option<u32>,
}

impl Placement {
    pub fn is_given(&self) -> bool {
        self.set.or(self.binding).or(self.shader_id).is_some()
    }

    pub fn options(&self) -> printf::Options {
        let mut options = printf::Options::default();
        options.set = self.set.unwrap_or(options.set);
        options.binding = self.binding.unwrap_or(options.binding);
        options.shader_id = self.shader_id.unwrap_or(options.shader_id);
        options
    }

    /// `file` is where `module` comes from.
    pub fn instrument(&self, file: &str, module: &[u32]) -> Result<Vec<u32>> {
        printf::instrument(module, &self.options()).map_err(|error| format!("`{file}`, {error}"))
    }
}

impl Printf {
    pub fn run(&self) -> Result<bool> {
        match self {
            Self::Instrument { file, output, placement } => {
                files::write(output, formats::binary(&placement.instrument(file, &files::read_module(file)?)?))?;
            }
            Self::Decode { buffer, module, locations, shader_id } => {
                let decoded = printf::decode(&files::read_bytes(buffer)?, &dxil::printf_module(module)?, *shader_id)
                    .map_err(|error| format!("`{buffer}` with `{module}`, {error}"))?;
                let line = |message: &printf::Message| match &message.location {
                    Some((file, line)) if *locations => format!("{file}:{line}: {}", message.text),
                    _ => message.text.clone(),
                };
                files::print(decoded.messages.iter().map(line).collect::<String>())?;
                if decoded.missing_bytes > 0 {
                    let missing = decoded.missing_bytes;
                    files::complain(&format!(
                        "warning: messages were dropped: the buffer needs {missing} more bytes\n"
                    ));
                }
            }
        }
        Ok(true)
    }
}
