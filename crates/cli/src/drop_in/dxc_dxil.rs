//! The flags and the outputs of `chiaro dxc` that only DXIL has.

use std::path::Path;

use chiaro::DebugInfo;
use chiaro::dxil::{Options, Shader};

use super::arguments::Arguments;
use super::dxc::number;
use crate::{Result, files};

#[derive(Default)]
pub struct Direct3d {
    pub options: Options,
    /// A file, or a folder if it ends in a slash.
    pub pdb: Option<String>,
    pub reflection: Option<String>,
    pub root_signature: Option<String>,
    /// `-Zs` asks for debug information only in a PDB.
    pub is_slim: bool,
    embeds_debug_info: bool,
    /// The last flag that set where `printf` writes.
    printf_flag: Option<String>,
}

impl Direct3d {
    /// Whether `name` is one of these flags.
    pub fn flag(&mut self, flag: &str, name: &str, arguments: &mut Arguments) -> Result<bool> {
        let options = &mut self.options;
        match name {
            "Qembed_debug" => self.embeds_debug_info = true,
            "Qstrip_reflect" => options.strip_reflection = true,
            "Qstrip_rootsignature" => options.strip_root_signature = true,
            "Qstrip_priv" => options.strip_private_data = true,
            "pack-optimized" | "pack_optimized" => options.pack_tightly = true,
            "all-resources-bound" | "all_resources_bound" => options.all_resources_bound = true,
            "res-may-alias" | "res_may_alias" => options.resources_may_alias = true,
            "printf-binding" => {
                (options.printf.binding, options.printf.set) = (number(arguments, flag)?, number(arguments, flag)?)
            }
            "printf-shader-id" => options.printf.shader_id = number(arguments, flag)?,
            "validator-version" => {
                let version = arguments.value(flag)?;
                options.validator = version.strip_prefix("1.").and_then(|minor| minor.parse().ok());
                // 0.0 stands for no validator.
                if options.validator.is_none() && version != "0.0" {
                    return Err(format!("`{flag}` needs a version such as 1.8, not `{version}`"));
                }
            }
            _ => return Ok(false),
        }
        if name.starts_with("printf-") {
            self.printf_flag = Some(flag.into());
        }
        Ok(true)
    }

    /// Refuses the flags that promise a file or an interface, which SPIR-V would lack.
    pub fn refuse_for_spirv(&self) -> Result {
        let given = [
            self.pdb.as_ref().map(|_| "-Fd"),
            self.reflection.as_ref().map(|_| "-Fre"),
            self.root_signature.as_ref().map(|_| "-Frs"),
            self.options.pack_tightly.then_some("-pack-optimized"),
            self.printf_flag.as_deref(),
        ];
        given
            .into_iter()
            .flatten()
            .next()
            .map_or(Ok(()), |flag| Err(format!("`{flag}` is not supported with `-spirv`")))
    }

    fn pdb_folder(&self) -> Option<&str> {
        self.pdb.as_deref().filter(|path| path.ends_with(['/', '\\']))
    }

    /// As in DXC, debug information stays in the container unless it has somewhere else to go.
    pub fn options(&self, common: &chiaro::Options, strips_debug_info: bool) -> Result<Options> {
        if self.pdb.is_some() && matches!(common.debug_info, DebugInfo::None | DebugInfo::Names) {
            return Err("`-Fd` needs `-Zi` or `-Zs`".into());
        }
        let mut options = self.options.clone();
        options.strip_debug_info = strips_debug_info || !self.embeds_debug_info && (self.pdb.is_some() || self.is_slim);
        options.pdb_name = self.pdb.clone().filter(|_| self.pdb_folder().is_none());
        Ok(options)
    }

    pub fn write(&self, shader: &Shader) -> Result {
        if let Some(path) = &self.root_signature {
            files::write(
                path,
                shader.root_signature.as_ref().ok_or("`-Frs` needs an entry point that has a root signature")?,
            )?;
        }
        if let Some((name, contents)) = shader.pdb.as_ref().filter(|_| self.pdb.is_some()) {
            let folder = self.pdb_folder().unwrap_or_default().replace('\\', "/");
            files::write(&Path::new(&folder).join(name).display().to_string(), contents)?;
        }
        self.reflection.as_ref().map_or(Ok(()), |path| files::write(path, &shader.reflection))
    }
}
