//! Makes a program for this machine of a DXIL listing.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::trial::succeed;
use crate::{Result, workspace};

/// The last LLVM that reads typed pointers without being asked.
const CLANG: &str = "clang-14";
const PRELUDE: &str = "@arguments = external global [320 x i8]
@results = external global [64 x i8]
declare void @operate(i32, i1 zeroext)
declare void @converge(i32)
";

/// `host.c`, compiled.
pub struct Host(TempDir);

impl Host {
    pub fn build() -> Result<Self> {
        let host = Self(tempfile::tempdir()?);
        let source = workspace().join("xtask/direct3d/host.c");
        succeed(Command::new(CLANG).args(["-O1", "-Wall", "-Werror", "-c", "-o"]).arg(host.object()).arg(source), &[])?;
        Ok(host)
    }

    fn object(&self) -> PathBuf {
        self.0.path().join("host.o")
    }

    pub fn link(&self, listing: &str, folder: &Path) -> Result<PathBuf> {
        let (mut clang, program) = (Command::new(CLANG), folder.join("program"));
        clang.arg(self.object()).args(["-w", "-no-pie", "-x", "ir", "-", "-lm", "-o"]).arg(&program);
        succeed(&mut clang, portable(listing)?.as_bytes()).map(|_| program)
    }
}

/// The listing without its target and metadata, with a body for each operation, and with the points at which lanes meet.
fn portable(listing: &str) -> Result<String> {
    let (mut text, mut points) = (PRELUDE.to_owned(), 0);
    for line in listing.lines().filter(|line| !line.starts_with([';', '!']) && !line.contains("@llvm.dbg.")) {
        let line = [" ; ", ", !"].iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line));
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["target", ..] => continue,
            ["define", ..] => writeln!(text, "define void @shader() {{")?,
            ["declare", result, name, ..] if name.starts_with("@dx.op.") => write_operation(&mut text, result, line)?,
            [name, "=", "external", space, "global", ref ty @ ..] => {
                let ty = ty.join(" ");
                let ty = ty.split(", align").next().unwrap_or_default();
                writeln!(text, "{name} = internal {space} global {ty} zeroinitializer")?;
            }
            [_, "=", "external", ..] => continue,
            [first, ..] => {
                if matches!(first, "br" | "switch") || line.contains("@dx.op.wave") || line.contains("@dx.op.quad") {
                    points += 1;
                    writeln!(text, "  call void @converge(i32 {points})")?;
                }
                // DXIL's relaxed arithmetic still has NaNs.
                writeln!(text, "{}", line.replace(" fast ", " "))?;
            }
            [] => {}
        }
    }
    Ok(text)
}

/// Each argument goes in a slot of 16 bytes, and the overload's width and kind with the call.
fn write_operation(text: &mut String, result: &str, declaration: &str) -> Result {
    let (head, rest) = declaration.split_once('(').ok_or("a declaration without parameters")?;
    let types: Vec<_> = rest.split(')').next().unwrap_or_default().split(", ").collect();
    let parameters: Vec<_> = types.iter().enumerate().map(|(index, ty)| format!("{ty} %argument{index}")).collect();
    writeln!(text, "{}({}) {{", head.replacen("declare", "define internal", 1), parameters.join(", "))?;
    for (index, (ty, parameter)) in types.iter().zip(&parameters).enumerate() {
        let slot = format!("getelementptr ([320 x i8], [320 x i8]* @arguments, i32 0, i32 {})", 16 * index);
        writeln!(text, "  store {parameter}, {ty}* bitcast (i8* {slot} to {ty}*)")?;
    }
    let (kind, width) = head.rsplit('.').next().unwrap_or_default().split_at(1);
    writeln!(text, "  call void @operate(i32 {}, i1 zeroext {})", width.parse().unwrap_or(32), kind == "f")?;
    if result == "void" {
        return Ok(writeln!(text, "  ret void\n}}")?);
    }
    writeln!(text, "  %result = load {result}, {result}* bitcast ([64 x i8]* @results to {result}*)")?;
    Ok(writeln!(text, "  ret {result} %result\n}}")?)
}
