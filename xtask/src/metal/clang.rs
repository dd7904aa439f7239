//! Compiles Metal with Clang and the stand-in, and with Apple's compiler where that exists.

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::text;
use crate::trial::succeed;
use crate::{Result, workspace};

const COMMON: &str = "-fdeclspec -Xclang -cl-single-precision-constant -fno-exceptions -nostdinc -Werror=return-type \
    -Wno-unknown-attributes -Wno-unknown-pragmas -Wno-duplicate-decl-specifier";
const CHECKING: &str = "-cl-std=clc++2021 -target spir64 -cl-no-stdinc";
const RUNNING: &str = "-std=c++20 -fsigned-char -ffp-contract=off -Xclang -ffloat16-excess-precision=none \
    -fno-omit-frame-pointer -fsanitize=signed-integer-overflow,alignment,return -fsanitize-trap=all";
const SECONDS_FOR_A_RUN: &str = "60";

/// A Metal text, and what is needed to run it.
#[derive(Default)]
pub struct Unit {
    pub text: String,
    pub entry: String,
    /// By index, with their bits.
    pub constants: Vec<(u32, u64)>,
    pub macros: Vec<(String, String)>,
    /// The body of the function that calls the entry point for one thread.
    pub driver: String,
}

pub struct Toolchain {
    /// Holds the precompiled headers and the host.
    built: PathBuf,
    has_xcrun: bool,
}

fn sources() -> PathBuf {
    workspace().join("xtask/metal")
}

impl Toolchain {
    pub fn new() -> Result<Self> {
        let mut hasher = DefaultHasher::new();
        (COMMON, CHECKING, RUNNING).hash(&mut hasher);
        for entry in sources().read_dir()?.chain(sources().join("include").read_dir()?) {
            // Clang refuses a precompiled header whose sources have been touched.
            Some(entry?.metadata()?).filter(|it| it.is_file()).map(|it| it.modified()).transpose()?.hash(&mut hasher);
        }
        let built = workspace().join(format!("target/metal/{:x}", hasher.finish()));
        let has_xcrun = succeed(Command::new("xcrun").args(["--find", "metal"]), &[]).is_ok();
        let toolchain = Self { built: built.clone(), has_xcrun };
        if !built.join("host.o").exists() {
            std::fs::create_dir_all(&built)?;
            let build = |mut command: Command, source: &str, output: &str| {
                succeed(command.arg(sources().join(source)).arg("-o").arg(built.join(output)), &[])
            };
            build(
                clang(&format!("-x cl {COMMON} {CHECKING} -S -Xclang -emit-pch -fpch-instantiate-templates")),
                "include/metal_stdlib",
                "check.pch",
            )?;
            build(
                clang(&format!("-x c++-header {COMMON} {RUNNING} -fpch-instantiate-templates")),
                "driver.h",
                "run.pch",
            )?;
            build(clang("-std=c++20 -O1 -fno-omit-frame-pointer -c"), "host.cpp", "host.o")?;
        }
        Ok(toolchain)
    }

    /// Several units share a compile, each in a namespace. One alone stands at program scope, as it would in Metal.
    fn join(units: &[&Unit], has_drivers: bool) -> String {
        let mut whole = String::new();
        for (index, unit) in units.iter().enumerate() {
            // A kernel has the linkage of C.
            let renaming = (unit.entry.clone(), format!("{}_{index}", unit.entry));
            let macros: Vec<_> = unit.macros.iter().chain(Some(&renaming).filter(|_| units.len() > 1)).collect();
            macros.iter().for_each(|(name, value)| _ = writeln!(whole, "#define {name} {value}"));
            let _ = writeln!(
                whole,
                "{}\n#line 1 \"shader.metal\"",
                if units.len() > 1 { format!("namespace unit{index} {{") } else { String::new() }
            );
            whole += &text::adapt(&unit.text, &unit.constants);
            if has_drivers {
                let _ = writeln!(whole, "void chiaro_invoke() {{\n{}}}", unit.driver);
            }
            whole += if units.len() > 1 { "}\n" } else { "" };
            let own = unit.text.lines().filter_map(|line| line.strip_prefix("#ifndef "));
            macros
                .iter()
                .map(|(name, _)| name.as_str())
                .chain(own)
                .for_each(|name| _ = writeln!(whole, "#undef {name}"));
        }
        whole
    }

    /// Judges attributes, types and address spaces.
    pub fn check(&self, units: &[&Unit]) -> Result {
        for unit in units {
            text::declarations(&unit.text)?;
            if self.has_xcrun {
                succeed(
                    Command::new("xcrun").args("metal -std=metal3.2 -x metal -fsyntax-only -".split(' ')),
                    unit.text.as_bytes(),
                )?;
            }
        }
        let mut command = clang(&format!("-x cl {COMMON} {CHECKING} -fsyntax-only - -include-pch"));
        succeed(command.arg(self.built.join("check.pch")), Self::join(units, false).as_bytes()).map(drop)
    }

    /// Makes a program that runs the unit whose index is its argument.
    pub fn build(&self, units: &[&Unit], program: &Path) -> Result {
        let scope = |index| if units.len() > 1 { format!("unit{index}::") } else { String::new() };
        let entries: String = (0..units.len()).map(|index| format!("{}chiaro_invoke, ", scope(index))).collect();
        let main = format!(
            "int main(int, char** arguments) {{\n    void (*all[])() = {{{entries}}};\n    return host::run(all[arguments[1][0] - 'A']);\n}}\n"
        );
        let mut command = clang(&format!("{COMMON} {RUNNING} -include-pch"));
        command
            .arg(self.built.join("run.pch"))
            .arg(self.built.join("host.o"))
            .args(["-x", "c++", "-", "-o"])
            .arg(program);
        succeed(&mut command, (Self::join(units, true) + &main).as_bytes()).map(drop)
    }

    pub fn run(program: &Path, unit: usize, job: &[u8]) -> Result<Vec<u8>> {
        succeed(
            Command::new("timeout").arg(SECONDS_FOR_A_RUN).arg(program).arg(char::from(b'A' + unit as u8).to_string()),
            job,
        )
    }
}

fn clang(flags: &str) -> Command {
    let mut command = Command::new("clang++-16");
    command.arg("-I").arg(sources().join("include")).args(flags.split(' '));
    command
}
