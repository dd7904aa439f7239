//! `--target msl`.

use chiaro::msl::{self, Assignment, Bindable, Binding, Platform, Shader, Table, Version};
use chiaro::{DebugInfo, Environment, Options};
use clap::Args;
use serde_json::{Value, json};

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Metal")]
pub struct Metal {
    /// 2.1 to 3.2 [default: 3.2]
    #[arg(long, value_name = "VERSION")]
    msl_version: Option<Version>,
    /// Where the shader is to run [default: macos]
    #[arg(long, value_name = "PLATFORM", value_parser = ["macos", "ios"])]
    msl_platform: Option<String>,
    /// Choose an index: SET.BINDING=INDEX[,SAMPLER], SET=INDEX for an argument buffer, push=INDEX or sizes=INDEX
    #[arg(long, value_name = "WHAT=INDEX", value_parser = assignment)]
    msl_bind: Vec<Assignment>,
    /// Put the resources of each descriptor set in an argument buffer
    #[arg(long)]
    msl_argument_buffers: bool,
    /// Negate the y of each vertex, which points down in Vulkan and up in Metal
    #[arg(long)]
    msl_flip_y: bool,
    /// Also write the SPIR-V that was translated, which `printf decode` needs
    #[arg(long, value_name = "FILE")]
    pub msl_module: Option<String>,
}

fn assignment(text: &str) -> Result<Assignment, String> {
    let number = |text: &str| text.parse::<u32>().map_err(|_| format!("`{text}` is not a number"));
    let (what, indices) = text.split_once('=').ok_or("expected WHAT=INDEX")?;
    let what = match (what, what.split_once('.')) {
        ("push", _) => Bindable::PushConstants,
        ("sizes", _) => Bindable::Sizes,
        (_, Some((set, binding))) => Bindable::Descriptor(number(set)?, number(binding)?),
        (set, None) => Bindable::Set(number(set)?),
    };
    let (index, sampler) = indices.split_once(',').map_or((indices, None), |(index, sampler)| (index, Some(sampler)));
    let mut assignment = Assignment::new(what, number(index)?);
    assignment.sampler = sampler.map(number).transpose()?;
    Ok(assignment)
}

impl Metal {
    /// Makes `options` suit a source that is to become Metal, and returns those of the translation.
    pub fn adjust(&self, options: &mut Options) -> msl::Options {
        let mut translation = msl::Options::default();
        translation.version = self.msl_version.unwrap_or_default();
        translation.platform =
            if self.msl_platform.as_deref() == Some("ios") { Platform::Ios } else { Platform::MacOs };
        translation.entry = options.entry.clone();
        translation.lines = options.debug_info == DebugInfo::Full;
        translation.argument_buffers = self.msl_argument_buffers;
        translation.flip_y = self.msl_flip_y;
        translation.map = self.msl_bind.clone();
        translation.deny_warnings = options.deny_warnings;
        // Errors need lines, and optimised values names. From Vulkan 1.3 on, `discard` demotes, as Metal's does.
        options.debug_info = DebugInfo::Full;
        options.environment.get_or_insert(Environment::Vulkan1_3);
        translation
    }
}

/// The key `metal` of `--reflect`.
pub fn reflection(shader: &Shader) -> Value {
    let constant =
        |constant: &msl::Constant| json!({ "name": constant.name, "id": constant.id, "macro": constant.macro_name });
    json!({
        "entry": shader.entry,
        "stage": shader.stage.to_string(),
        "workgroup_size": shader.workgroup_size,
        "workgroup_size_ids": shader.workgroup_size_ids,
        "bindings": shader.bindings.iter().map(binding_json).collect::<Value>(),
        "constants": shader.constants.iter().map(constant).collect::<Value>(),
        "needs_safe_math": shader.needs_safe_math,
    })
}

fn binding_json(binding: &Binding) -> Value {
    let (role, set, number) = match binding.what {
        Bindable::Descriptor(set, number) => ("resource", Some(set), Some(number)),
        Bindable::Set(set) => ("argument_buffer", Some(set), None),
        Bindable::PushConstants => ("push_constants", None, None),
        _ => ("sizes", None, None),
    };
    let table = match binding.table {
        Table::Texture => "texture",
        Table::Sampler => "sampler",
        _ => "buffer",
    };
    json!({
        "name": binding.name,
        "role": role,
        "set": set,
        "binding": number,
        "table": table,
        "index": binding.index,
        "count": binding.count,
        "in_argument_buffer": binding.in_argument_buffer,
        "size_index": binding.size_index,
    })
}
