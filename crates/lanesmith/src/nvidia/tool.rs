//! Finding and running one of NVIDIA's programs.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use lanesmith_diag::Diagnostic;

use crate::{Error, Result};

/// The variables that may name the CUDA folder, and the places where it is installed by default.
const CUDA_VARIABLES: [&str; 3] = ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"];
const CUDA_FOLDERS: [&str; 2] = ["/usr/local/cuda", "/opt/cuda"];

#[derive(Clone, Copy)]
pub struct Tool {
    name: &'static str,
    /// What to install from PyPI.
    packages: &'static str,
}

impl Tool {
    pub const NVDISASM: Self = Self { name: "nvdisasm", packages: "nvidia-cuda-nvdisasm" };
    pub const CUOBJDUMP: Self = Self { name: "cuobjdump", packages: "nvidia-cuda-cuobjdump nvidia-cuda-nvdisasm" };
    pub const PTXAS: Self = Self { name: "ptxas", packages: "nvidia-cuda-nvcc nvidia-cuda-nvdisasm" };
    pub const NVCC: Self = Self { name: "nvcc", packages: "nvidia-cuda-nvcc nvidia-cuda-cccl nvidia-cuda-nvdisasm" };

    /// Gives its standard output. What it says on standard error becomes an error or a warning about `subject`.
    pub fn run(
        self,
        subject: &str,
        folder: Option<&Path>,
        args: impl IntoIterator<Item = OsString>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<String> {
        let (Self { name, packages }, program) = (self, self.find());
        let program = program.ok_or_else(|| {
            Diagnostic::error(format!("reading {subject} needs NVIDIA's `{name}`, which was not found"))
                .note("it was looked for on PATH, in the CUDA folder (CUDA_HOME) and among Python's packages")
                .help(format!("install the CUDA toolkit, or run `pip install {packages}`"))
        })?;
        let mut command = Command::new(&program);
        command.args(args).stdin(Stdio::null()).current_dir(folder.unwrap_or(".".as_ref()));
        let output = command.output().map_err(|cause| Error::io("run", &program, &cause))?;
        let said = String::from_utf8_lossy(&output.stderr);
        let quote = |diagnostic: Diagnostic| diagnostic.note(said.trim_end());
        if !output.status.success() {
            return Err(quote(Diagnostic::error(format!("`{name}` failed on {subject} ({})", output.status))).into());
        }
        if said.contains("warning") {
            warnings.push(quote(Diagnostic::warning(format!("`{name}` warns about {subject}"))));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn find(self) -> Option<PathBuf> {
        let file = format!("{}{}", self.name, env::consts::EXE_SUFFIX);
        let on_path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        let toolkits = CUDA_VARIABLES.iter().filter_map(env::var_os).chain(CUDA_FOLDERS.map(Into::into));
        let in_toolkits = toolkits.map(|folder| Path::new(&folder).join("bin"));
        // Asking Python is slow, so it waits until the rest has failed.
        let in_packages = std::iter::once_with(package_folders).flatten().cloned();
        let folders = on_path.into_iter().chain(in_toolkits).chain(in_packages);
        folders.filter(|folder| folder.is_absolute()).map(|folder| folder.join(&file)).find(|path| path.is_file())
    }
}

static HOST_IMPORT_PATH: OnceLock<Vec<PathBuf>> = OnceLock::new();

/// Gives the `sys.path` of the Python that has loaded this library, to be searched for NVIDIA's packages.
pub fn search_import_path(path: Vec<PathBuf>) {
    HOST_IMPORT_PATH.get_or_init(|| path);
}

/// The `bin` folders of NVIDIA's packages: in the Python that hosts this code, the one beside it, or the one on PATH.
fn package_folders() -> &'static [PathBuf] {
    static FOLDERS: OnceLock<Vec<PathBuf>> = OnceLock::new();
    FOLDERS.get_or_init(|| {
        let beside = env::current_exe().map(|program| program.with_file_name("python3"));
        let pythons = beside.into_iter().chain(["python3", "python"].map(PathBuf::from));
        let paths = HOST_IMPORT_PATH.get().cloned().into_iter().chain(pythons.map(|python| import_path(&python)));
        paths.map(|path| bin_folders(&path)).find(|folders| !folders.is_empty()).unwrap_or_default()
    })
}

fn import_path(python: &Path) -> Vec<PathBuf> {
    let output =
        Command::new(python).args(["-c", "import sys; print(*sys.path, sep='\\n')"]).stdin(Stdio::null()).output();
    output.map_or(Vec::new(), |output| String::from_utf8_lossy(&output.stdout).lines().map(PathBuf::from).collect())
}

/// CUDA 13 installs into `nvidia/cu13`, which sorts before CUDA 12's `nvidia/cuda_nvcc`.
fn bin_folders(import_path: &[PathBuf]) -> Vec<PathBuf> {
    let within = |root: &PathBuf| {
        let packages = root.join("nvidia").read_dir().into_iter().flatten().flatten();
        let mut folders: Vec<_> =
            packages.map(|package| package.path().join("bin")).filter(|bin| bin.is_dir()).collect();
        folders.sort();
        folders
    };
    import_path.iter().filter(|root| root.is_absolute()).flat_map(within).collect()
}
