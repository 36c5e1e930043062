//! Inputs that go through NVIDIA's tools, for which shell scripts stand in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::harness::{Folder, Outcome};

const CUBIN: &[u8] = b"\x7fELF\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xbe\0";

/// Lists two instances of a template, which store 1 and 2.
const NVDISASM: &str = r#"
echo 'code for sm_90'
n=0
for name in _Z4fillIiEvPT_ _Z4fillIfEvPT_; do
    n=$((n + 1))
    echo "Function : $name"
    echo "/*0*/ LDC.64 R2, c[0x0][0x210]; /*10*/ MOV R0, $n; /*20*/ STG.E [R2.64], R0; /*30*/ EXIT;"
done
"#;

fn install(folder: &Folder, path: &str, script: &str) {
    fs::create_dir_all(folder.path(path).parent().unwrap()).unwrap();
    folder.write(path, format!("#!/bin/sh\n{script}"));
    fs::set_permissions(folder.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

/// With only the folder's `bin` on PATH, and its `cuda` as the CUDA folder.
fn run(folder: &Folder, line: &str) -> Outcome {
    let mut command = folder.command(line);
    command.env_clear().env("PATH", folder.path("bin")).env("CUDA_HOME", folder.path("cuda"));
    command.output().unwrap().into()
}

fn has_a_toolkit() -> bool {
    ["/usr/local/cuda", "/opt/cuda"].iter().any(|folder| Path::new(folder).exists())
}

#[test]
fn tools_are_found_on_the_path_in_the_cuda_folder_and_in_python_packages() {
    let places = ["bin/nvdisasm", "cuda/bin/nvdisasm", "site/nvidia/cu13/bin/nvdisasm"];
    for place in &places[..if has_a_toolkit() { 2 } else { 3 }] {
        let folder = Folder::new();
        folder.write("k", CUBIN);
        install(&folder, "bin/python3", &format!("echo '{}'", folder.path("site").display()));
        install(&folder, place, NVDISASM);
        assert!(run(&folder, "info k").success().starts_with("target sm_90\n"), "{place}");
        assert!(run(&folder, "dis k").success().contains("STG.E [R2.64], R0"), "{place}");
    }
}

#[test]
fn a_missing_tool_comes_with_its_package() {
    let folder = Folder::new();
    let inputs = [
        (CUBIN, "`nvdisasm`", "pip install nvidia-cuda-nvdisasm"),
        (b"\x50\xed\x55\xba\x01\0", "`cuobjdump`", "pip install nvidia-cuda-cuobjdump"),
        (b".version 8.0\n.target sm_90\n", "`ptxas`", "pip install nvidia-cuda-nvcc"),
        (b"__global__ void k() {}\n", "`nvcc`", "pip install nvidia-cuda-nvcc"),
    ];
    for (bytes, tool, advice) in inputs.into_iter().filter(|_| !has_a_toolkit()) {
        folder.write("k", bytes);
        run(&folder, "run k").failure(&[tool, advice]);
    }
}

#[test]
fn the_compiler_gets_the_flags_and_its_complaint_is_passed_on() {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void k() {}\n");
    install(&folder, "bin/nvcc", "echo \"given $*\" >&2; exit 2");
    run(&folder, "run k.cu --target sm_120 -D N=4").failure(&["`nvcc` failed on k.cu", "-arch sm_120 -DN=4"]);
}

#[test]
fn an_instance_of_a_template_is_found_by_its_arguments() {
    let folder = Folder::new();
    folder.write("k", CUBIN);
    install(&folder, "bin/nvdisasm", NVDISASM);
    assert_eq!(
        run(&folder, "run k --kernel fill<float> --arg out:u32:1").success().split_once(" = ").unwrap().1,
        "[2]\n"
    );
    run(&folder, "run k --kernel fill").failure(&["several kernels called `fill`", "(`fill<int>`)"]);
}
