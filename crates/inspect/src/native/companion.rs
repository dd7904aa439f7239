//! Finding the other files that hold a binary's DWARF, where GDB and LLDB look. One of another build does not count.

use std::path::{Path, PathBuf};

use object::Object;

use super::Image;
use crate::Files;

const SYSTEM: &str = "/usr/lib/debug";

fn by_build_id(id: &[u8]) -> Option<PathBuf> {
    let (first, rest) = id.split_first()?;
    let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
    Some(format!("{SYSTEM}/.build-id/{first:02x}/{rest}.debug").into())
}

fn identity(image: &Image<'_>) -> Option<Vec<u8>> {
    image.file.build_id().ok().flatten().map(Vec::from).or(image.file.mach_uuid().ok().flatten().map(Vec::from))
}

pub(super) fn debug_file<'f>(path: &Path, image: &Image<'_>, files: &'f dyn Files) -> Option<(PathBuf, Image<'f>)> {
    let (folder, own, link) = (path.parent()?, identity(image), image.debug_link());
    let mut candidates =
        vec![path.with_added_extension("dSYM").join("Contents/Resources/DWARF").join(path.file_name()?)];
    if let Some((name, _)) = &link {
        let mirror = Path::new(SYSTEM).join(folder.strip_prefix("/").unwrap_or(folder));
        candidates.extend([folder, &folder.join(".debug"), &mirror].map(|folder| folder.join(name)));
    }
    candidates.extend(own.as_deref().and_then(by_build_id));
    candidates.into_iter().find_map(|candidate| {
        let bytes = files.open(&candidate)?;
        let other = Image::parse(bytes).ok().filter(Image::has_dwarf)?;
        let is_same = match (&own, &link) {
            (None, Some((_, checksum))) => crc32fast::hash(bytes) == *checksum,
            _ => identity(&other) == own,
        };
        is_same.then_some((candidate, other))
    })
}

/// The file in which `dwz` has put what several binaries share.
pub(super) fn supplement<'f>(path: &Path, image: &Image<'_>, files: &'f dyn Files) -> Option<Image<'f>> {
    let (name, id) = image.file.gnu_debugaltlink().ok()??;
    let candidates = [path.with_file_name(&*String::from_utf8_lossy(name))].into_iter().chain(by_build_id(id));
    let mut images = candidates.filter_map(|candidate| Image::parse(files.open(&candidate)?).ok());
    images.find(|other| identity(other).as_deref() == Some(id))
}
