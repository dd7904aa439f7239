//! What `dxc -dumpbin` prints: tables of what the container and the module say, then the module's text.

mod buffers;
mod pipeline;
mod resources;
mod signature;
mod subobjects;
mod view_id;

use std::fmt::Write;

use crate::bytes::Bytes;
use crate::container::{self, Container};
use crate::{Result, bitcode, pdb, text};

/// Each bit of the `SFI0` part.
const FEATURES: [&str; 33] = [
    "Double-precision floating point",
    "Raw and Structured buffers",
    "UAVs at every shader stage",
    "64 UAV slots",
    "Minimum-precision data types",
    "Double-precision extensions for 11.1",
    "Shader extensions for 11.1",
    "Comparison filtering for feature level 9",
    "Tiled resources",
    "PS Output Stencil Ref",
    "PS Inner Coverage",
    "Typed UAV Load Additional Formats",
    "Raster Ordered UAVs",
    "SV_RenderTargetArrayIndex or SV_ViewportArrayIndex from any shader feeding rasterizer",
    "Wave level operations",
    "64-Bit integer",
    "View Instancing",
    "Barycentrics",
    "Use native low precision",
    "Shading Rate",
    "Raytracing tier 1.1 features",
    "Sampler feedback",
    "64-bit Atomics on Typed Resources",
    "64-bit Atomics on Group Shared",
    "Derivatives in mesh and amplification shaders",
    "Resource descriptor heap indexing",
    "Sampler descriptor heap indexing",
    "Reserved",
    "64-bit Atomics on Heap Resources",
    "Advanced Texture Ops",
    "Writeable MSAA Textures",
    "SampleCmp with gradient or bias",
    "Extended command info",
];

/// Lists a container, a PDB or bare bitcode.
pub fn list(file: &[u8]) -> Result<String> {
    let (mut text, unwrapped) = (String::new(), pdb::unwrap(file)?);
    let (container, module) = if file.starts_with(bitcode::MAGIC) {
        (Container::default(), bitcode::read(file, 0)?)
    } else {
        let container = Container::read(&unwrapped)?;
        container_tables(&mut text, &container)?;
        let module = container.module()?;
        (container, module)
    };
    // A module without debug information leaves the names and layouts of its resources to this one.
    let reflection =
        container.part(container::REFLECTION).filter(|_| container.part(container::DEBUG_PROGRAM).is_none());
    let reflection = reflection.map(container::read_program).transpose()?;
    if module.named("dx.version").next().is_some() {
        let (stage, described) = (
            module.shader_model().map_or("", |model| container::STAGES[model.0]),
            reflection.as_ref().unwrap_or(&module),
        );
        signature::interpolation_tables(&mut text, &module, stage);
        buffers::definitions(&mut text, described);
        resources::bindings(&mut text, described);
        view_id::state(&mut text, &module, stage);
        container.part(container::RUNTIME_DATA).map(|part| subobjects::table(&mut text, part)).transpose()?;
    }
    Ok(text + &text::print(&module) + "\n")
}

fn container_tables(text: &mut String, container: &Container<'_>) -> Result<()> {
    if let Some(flags @ 1..) =
        container.part(container::FEATURES).map(|part| part.array(0)).transpose()?.map(u64::from_le_bytes)
    {
        text.push_str(";\n; Note: shader requires additional functionality:\n");
        (0..)
            .zip(FEATURES)
            .filter(|(bit, _)| flags >> bit & 1 != 0)
            .for_each(|(_, name)| _ = writeln!(text, ";       {name}"));
        text.push_str(";\n");
    }
    for (name, title) in
        [(container::INPUTS, "Input"), (container::OUTPUTS, "Output"), (container::PATCH_CONSTANTS, "Patch Constant")]
    {
        container.part(name).map(|part| signature::register_table(text, title, part)).transpose()?;
    }
    if let Some(part) = container.part(container::DEBUG_NAME) {
        _ = writeln!(text, "; shader debug name: {}", one_line(&part.text(4)?));
    }
    if let Some(part) = container.part(container::SHADER_HASH) {
        let digest = u128::from_be_bytes(part.array(4)?);
        _ = writeln!(
            text,
            "; shader hash: {digest:032x}{}",
            if part.word(0)? & 1 != 0 { " (includes source)" } else { "" }
        );
    }
    let stage = container
        .part(container::DEBUG_PROGRAM)
        .or(container.part(container::PROGRAM))
        .map(|part: Bytes<'_>| part.byte(2));
    if let (Some(part), Some(stage)) = (container.part(container::PIPELINE), stage.transpose()?) {
        pipeline::runtime_information(text, part, container::STAGES.get(usize::from(stage)).unwrap_or(&""))?;
    }
    Ok(())
}

/// A name from the file stays within its comment.
fn one_line(name: &str) -> String {
    name.replace(['\n', '\r'], " ")
}

/// The name of `number` among `names`, which are split by spaces.
fn name_of(names: &'static str, number: u32) -> &'static str {
    names.split(' ').nth(number as usize).filter(|name| *name != "_").unwrap_or("invalid")
}

/// The bits of `dx.entryPoints`'s shader flags that tables depend on.
mod flag {
    pub const NATIVE_LOW_PRECISION: u32 = 1 << 23;
    pub const VIEW_ID: u32 = 1 << 21;

    pub fn is_set(module: &crate::Module, flag: u32) -> bool {
        module.named("dx.entryPoints").next().and_then(|entry| entry.at(4).tagged(0).word()).unwrap_or(0) & flag != 0
    }
}
