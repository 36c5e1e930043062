//! Turns CUDA C++, PTX, fat binaries and cubins into SASS listings, with NVIDIA's own tools.

mod tool;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use lanesmith_diag::Diagnostic;
use lanesmith_sass::same_chip;

use self::tool::Tool;
pub use self::tool::search_import_path;
use crate::load::{Input, Kind, LoadOptions};
use crate::{Error, Result};

/// The first target with every half-precision and DPX instruction that compilers emit.
const DEFAULT_TARGET: &str = "sm_90";
/// The oldest target that CUDA 13 compiles for.
const OLDEST_TARGET: u32 = 75;

/// The SASS of `input`, with its data, encodings and line information.
pub fn listing(input: &Input, kind: Kind, options: &LoadOptions, warnings: &mut Vec<Diagnostic>) -> Result<String> {
    let folder = tempfile::tempdir().map_err(|cause| Error::io("make a folder in", &std::env::temp_dir(), &cause))?;
    let mut job = Job { input, options, warnings, folder: folder.path() };
    let cubins = match kind {
        Kind::Cuda => vec![job.compile()?],
        Kind::Ptx => vec![job.assemble(&job.stage("ptx")?)?],
        Kind::FatBinary => job.unpack()?,
        _ => vec![job.stage("cubin")?],
    };
    let disassemble = |cubin: PathBuf| job.run(Tool::NVDISASM, None, ["-hex".into(), "-g".into(), cubin.into()]);
    cubins.into_iter().map(disassemble).collect()
}

struct Job<'a> {
    input: &'a Input,
    options: &'a LoadOptions,
    warnings: &'a mut Vec<Diagnostic>,
    /// For the tools' files.
    folder: &'a Path,
}

impl Job<'_> {
    fn run(&mut self, tool: Tool, folder: Option<&Path>, args: impl IntoIterator<Item = OsString>) -> Result<String> {
        tool.run(&self.input.name, folder, args, self.warnings)
    }

    /// The input as a file whose name the tools can take. The user's own file serves if it can, so that their messages
    /// name it; a pipe cannot be read a second time.
    fn stage(&self, extension: &str) -> Result<PathBuf> {
        let own =
            self.input.path.as_ref().filter(|path| path.is_file() && path.extension() == Some(extension.as_ref()));
        if let Some(path) = own.and_then(|path| std::path::absolute(path).ok()) {
            return Ok(path);
        }
        let path = self.folder.join("input").with_extension(extension);
        fs::write(&path, &self.input.bytes).map_err(|cause| Error::io("write", &path, &cause))?;
        Ok(path)
    }

    fn compile(&mut self) -> Result<PathBuf> {
        let (source, cubin) = (self.stage("cu")?, self.folder.join("compiled.cubin"));
        let target = self.options.target.as_deref().unwrap_or(DEFAULT_TARGET);
        let mut args: Vec<OsString> = ["-cubin", "-lineinfo", "-arch", target].map(Into::into).into();
        for (name, value) in &self.options.defines {
            args.push(value.as_ref().map_or(format!("-D{name}"), |value| format!("-D{name}={value}")).into());
        }
        let beside = self.input.path.as_ref().and_then(|path| path.parent()).map(|folder| folder.join("."));
        args.extend(self.options.include_dirs.iter().chain(&beside).flat_map(|folder| ["-I".into(), folder.into()]));
        args.extend([source.into(), "-o".into(), cubin.clone().into()]);
        self.run(Tool::NVCC, None, args).map(|_| cubin)
    }

    fn assemble(&mut self, ptx: &Path) -> Result<PathBuf> {
        let text = fs::read(ptx).map_err(|cause| Error::io("read", ptx, &cause))?;
        let target = self.options.target.clone().unwrap_or_else(|| ptx_target(&String::from_utf8_lossy(&text)));
        let cubin = self.folder.join(ptx.file_name().unwrap_or_default()).with_extension("assembled");
        self.run(Tool::PTXAS, None, ["-arch".into(), target.into(), ptx.into(), "-o".into(), cubin.clone().into()])
            .map(|_| cubin)
    }

    /// The cubins for the target; where there is none, the newest PTX that can be assembled for it, as the driver does.
    fn unpack(&mut self) -> Result<Vec<PathBuf>> {
        let (name, wanted) = (&self.input.name, self.options.target.as_deref());
        let cubins = self.extract("-xelf", "cubin")?;
        let mut targets: Vec<_> = cubins.iter().map(|(target, _)| target.as_str()).collect();
        targets.dedup();
        let list = targets.join(", ");
        if wanted.is_none() && targets.len() > 1 {
            let error = Diagnostic::error(format!("{name} has code for several targets: {list}"));
            return Err(error.help("pick one with `--target`").into());
        }
        let suits = |(target, _): &&(String, PathBuf)| wanted.is_none_or(|wanted| same_chip(target, wanted));
        let chosen: Vec<_> = cubins.iter().filter(suits).map(|(_, path)| path.clone()).collect();
        if !chosen.is_empty() {
            return Ok(chosen);
        }
        let mut ptx = self.extract("-xptx", "ptx")?;
        ptx.retain(|(target, _)| wanted.is_none_or(|wanted| sm_number(target) <= sm_number(wanted)));
        let Some((newest, _)) = ptx.last() else {
            return Err(Error::new(match wanted.filter(|_| !list.is_empty()) {
                Some(wanted) => format!("{name} has no code for {wanted}, only for {list}"),
                None => format!("{name} has no code for {}", wanted.unwrap_or("a GPU")),
            }));
        };
        ptx.iter().filter(|(target, _)| target == newest).map(|(_, path)| self.assemble(path)).collect()
    }

    /// The files of one kind in a fat binary, each with its target, from the oldest target up.
    fn extract(&mut self, flag: &str, extension: &str) -> Result<Vec<(String, PathBuf)>> {
        let (binary, folder) = (self.stage("fatbin")?, self.folder.join(extension));
        fs::create_dir(&folder).map_err(|cause| Error::io("make", &folder, &cause))?;
        self.run(Tool::CUOBJDUMP, Some(&folder), [flag.into(), "all".into(), binary.into()])?;
        let entries = fs::read_dir(&folder).map_err(|cause| Error::io("read", &folder, &cause))?;
        // They are named like `input.1.sm_90.cubin`.
        let target = |path: &Path| Some(Path::new(path.file_stem()?).extension()?.to_str()?.to_owned());
        let mut files: Vec<_> =
            entries.flatten().filter_map(|entry| Some((target(&entry.path())?, entry.path()))).collect();
        files.sort_by_key(|file| (sm_number(&file.0), file.clone()));
        Ok(files)
    }
}

fn sm_number(target: &str) -> Option<u32> {
    target.strip_prefix("sm_")?.trim_end_matches(char::is_alphabetic).parse().ok()
}

/// The target that PTX names, or the oldest that `ptxas` knows.
fn ptx_target(text: &str) -> String {
    let named = text.lines().find_map(|line| {
        line.trim_start().strip_prefix(".target")?.split([',', ' ', '\t']).find(|word| !word.is_empty())
    });
    named.filter(|name| sm_number(name) >= Some(OLDEST_TARGET)).map_or(format!("sm_{OLDEST_TARGET}"), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::ptx_target;

    #[test]
    fn ptx_is_assembled_for_its_own_target_if_that_is_not_too_old() {
        assert_eq!(ptx_target(".version 8.0\n.target sm_90a, debug\n"), "sm_90a");
        assert_eq!(ptx_target(".version 6.0\n\t.target\tsm_52\n"), "sm_75");
    }
}
