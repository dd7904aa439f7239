//! Holds our debug information to DXC's, on the builds of the `dxil` suite that have it.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;

use super::reference;
use crate::trial::{Verdicts, in_parallel, succeed};
use crate::{Result, shared};

/// A name, and the line that declares it.
type Declared<'a> = BTreeSet<(&'a str, &'a str)>;

struct Information<'a> {
    subprograms: Declared<'a>,
    locals: Declared<'a>,
    located: Declared<'a>,
}

impl<'a> Information<'a> {
    fn read(listing: &'a str) -> Self {
        let nodes = |kind: &'static str| {
            listing.lines().filter_map(move |line| {
                let (id, fields) = line.split_once(" = ").filter(|(_, node)| node.contains(kind))?;
                // Such as the constructor that DXC declares for a ray query.
                (!fields.contains("isDefinition: false")).then_some(())?;
                let name = fields.split_once("name: \"")?.1.split('"').next()?;
                Some((id, (name, fields.split_once(" line: ")?.1.split([',', ')']).next()?)))
            })
        };
        // DXC describes each global that it has promoted as a parameter named `global.NAME`.
        let locals: HashMap<_, _> = nodes("!DILocalVariable(").filter(|(_, it)| !it.0.starts_with("global.")).collect();
        let records =
            listing.lines().filter(|line| line.contains("call void @llvm.dbg.") && !line.contains(" undef, "));
        let variable = |record: &'a str| locals.get(record.rsplit(", metadata ").nth(1)?).copied();
        Self {
            subprograms: nodes("!DISubprogram(").map(|(_, declared)| declared).collect(),
            locals: locals.values().copied().collect(),
            located: records.filter_map(variable).collect(),
        }
    }
}

pub fn compare(chiaro: &Path) -> Result<Verdicts> {
    let builds = std::fs::read_to_string(shared().join("corpus/dxil/builds.txt"))?;
    let builds: Vec<_> =
        builds.lines().filter(|line| line.contains("-Zi")).filter_map(|line| line.split_once(" -Fo ")).collect();
    Ok(in_parallel(&builds, |&(arguments, name)| (name.into(), compare_build(chiaro, arguments, name).into())))
}

fn compare_build(chiaro: &Path, arguments: &str, name: &str) -> Result {
    let (suite, folder) = (shared().join("corpus/dxil"), tempfile::tempdir()?);
    let (container, pdb) = (folder.path().join(name), folder.path().join("shader.pdb"));
    let their_pdb = arguments.split(' ').find(|word| word.ends_with(".pdb"));
    let words = arguments.split(' ').map(|word| if Some(word) == their_pdb { pdb.as_os_str() } else { word.as_ref() });
    succeed(Command::new(chiaro).arg("dxc").args(words).arg("-Fo").arg(&container).current_dir(&suite), &[])?;
    let list =
        |path: &Path| -> Result<_> { Ok(String::from_utf8(succeed(reference().arg("-dumpbin").arg(path), &[])?)?) };
    let ours = list(if their_pdb.is_some() { &pdb } else { &container })?;
    let theirs = list(&suite.join(their_pdb.unwrap_or(name)))?;
    let (ours, theirs) = (Information::read(&ours), Information::read(&theirs));
    let missing: Vec<_> =
        theirs.subprograms.difference(&ours.subprograms).chain(theirs.locals.difference(&ours.locals)).collect();
    let lost: Vec<_> = theirs.located.difference(&ours.located).collect();
    if theirs.subprograms.is_empty() {
        Err("DXC's listing has no subprogram".into())
    } else if !missing.is_empty() {
        Err(format!("lacks {missing:?}").into())
    } else if 10 * lost.len() > theirs.located.len() {
        Err(format!("of {} locals, has no location for {lost:?}", theirs.located.len()).into())
    } else {
        Ok(())
    }
}
