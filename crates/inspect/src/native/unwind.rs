//! What `.eh_frame` and `.debug_frame` say of frames.

use std::collections::BTreeMap;

use gimli::{BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, Register, UnwindContext, UnwindSection};
use object::{Architecture, Object};

use super::{Image, Slice};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct Unwound {
    pub end: u64,
    /// The farthest that the stack pointer is said to be from the top of the frame.
    pub size: u64,
    /// The frame is found from the stack pointer throughout, so `size` is all of it.
    pub is_whole: bool,
}

fn stack_pointer(architecture: Architecture) -> Option<Register> {
    Some(Register(match architecture {
        Architecture::X86_64 | Architecture::X86_64_X32 => 7,
        Architecture::I386 => 4,
        Architecture::Aarch64 | Architecture::Aarch64_Ilp32 => 31,
        Architecture::Arm => 13,
        Architecture::Riscv32 | Architecture::Riscv64 => 2,
        Architecture::PowerPc | Architecture::PowerPc64 => 1,
        Architecture::Mips | Architecture::Mips64 => 29,
        Architecture::LoongArch64 => 3,
        _ => return None,
    }))
}

/// By the address at which each function starts.
pub(super) fn read(image: &Image<'_>, debug: &Image<'_>) -> Result<BTreeMap<u64, Unwound>> {
    let (mut found, architecture) = (BTreeMap::new(), image.file.architecture());
    let start = |name| image.file.section_by_name(name).map_or(0, |section| image.start_of(&section));
    let bases =
        BaseAddresses::default().set_eh_frame(start(".eh_frame")).set_text(start(".text")).set_got(start(".got"));
    let (loaded, separate) = (image.named(".eh_frame")?, debug.named(".debug_frame")?);
    let (mut loaded, mut separate) =
        (EhFrame::new(&loaded, image.endian()), DebugFrame::new(&separate, image.endian()));
    let address_size = if image.file.is_64() { 8 } else { 4 };
    loaded.set_address_size(address_size);
    separate.set_address_size(address_size);
    if architecture == Architecture::Aarch64 {
        loaded.set_vendor(gimli::Vendor::AArch64);
        separate.set_vendor(gimli::Vendor::AArch64);
    }
    add(&separate, ".debug_frame", &bases, stack_pointer(architecture), &mut found)?;
    add(&loaded, ".eh_frame", &bases, stack_pointer(architecture), &mut found)?;
    Ok(found)
}

fn add<'a>(
    section: &impl UnwindSection<Slice<'a>>,
    name: &str,
    bases: &BaseAddresses,
    stack_pointer: Option<Register>,
    found: &mut BTreeMap<u64, Unwound>,
) -> Result<()> {
    let (mut entries, mut context, mut offset) = (section.entries(bases), Box::new(UnwindContext::new()), 0);
    let fault = |offset, error| Error(format!("after offset {offset:#x} of {name}: {error}"));
    while let Some(entry) = entries.next().map_err(|error| fault(offset, error))? {
        let CieOrFde::Fde(entry) = entry else { continue };
        offset = entry.offset();
        let entry = entry.parse(UnwindSection::cie_from_offset).map_err(|error| fault(offset, error))?;
        let mut unwound = Unwound { end: entry.end_address(), size: 0, is_whole: true };
        let mut rows = entry.rows(section, bases, &mut context).map_err(|error| fault(offset, error))?;
        // The rows of hand-written code need not make sense, and the code itself can still be read.
        while let Some(row) = rows.next_row().inspect_err(|_| unwound.is_whole = false).unwrap_or(None) {
            match *row.cfa() {
                CfaRule::RegisterAndOffset { register, offset } if Some(register) == stack_pointer => {
                    unwound.size = unwound.size.max(offset.max(0) as u64)
                }
                _ => unwound.is_whole = false,
            }
        }
        found.insert(entry.initial_address(), unwound);
    }
    Ok(())
}
