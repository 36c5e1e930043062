//! Kernels that copy out what the launch gave them.

use lanesmith_asm::Settings;
use lanesmith_engine::{Buffer, Options, run};
use lanesmith_formats::{Program, ReadOptions};
use lanesmith_gcn_lift::GcnModule;
use lanesmith_ir::{Arg, Launch, Module};

use crate::harness::{TIERS, assemble};

const WORDS: usize = 16;

/// Runs 2 by 3 groups of 5 by 4 work-items, with a buffer as the first argument, and gives the buffer's words.
fn launch(source: &str, others: &[Arg]) -> Result<Vec<u32>, String> {
    let (bytes, Settings { gpu, driver_version, llvm_version, .. }) = assemble(source, Settings::default());
    let program = Program::load(&bytes, &ReadOptions { gpu: Some(gpu), driver_version, llvm_version }).unwrap();
    let module = GcnModule::new(program, None);
    let args = [&[Arg::Buffer(4 * WORDS as u64)], others].concat();
    let launch = Launch { grid: [2, 3, 1], block: [5, 4, 1], dynamic_shared_bytes: 0, stack_bytes: 0, args };
    let prepared = module.prepare(0, &launch).map_err(|error| error.message)?;
    let [reference, others @ ..] = TIERS.map(|tier| {
        let mut bytes = [0; 4 * WORDS];
        let options = Options { tier, ..Options::default() };
        run(&prepared, &launch, &[Buffer::writable(&mut bytes)], &options).map_err(|fault| fault.message)?;
        Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    });
    assert!(others.iter().all(|other| *other == reference), "{reference:?} and {others:?}");
    reference
}

/// Stores the operands one after the other, through the descriptor in `s[20:23]`. The last work-item's stay.
fn show(operands: &str) -> String {
    let store = |(index, operand)| {
        format!("v_mov_b32 v9, {operand}\nbuffer_store_dword v9, v0, s[20:23], 0 offset:{}\n", 4 * index)
    };
    format!("s_waitcnt 0\n{}s_endpgm", operands.split(' ').enumerate().map(store).collect::<String>())
}

/// Completes a descriptor whose base is in `s[20:21]`.
const DESCRIBE: &str = "s_mov_b32 s22, 64\n s_mov_b32 s23, 0x27fac";

fn rocm(gpu: &str, config: &str, code: &str) -> String {
    format!(
        ".rocm\n .gpu {gpu}\n .kernel k\n .config\n .dims xy\n .default_hsa_features\n .vgprsnum 16
        .arg out, \"uint*\", 8, 8, globalbuf, u32, global, default\n {config}\n .text\n k: .skip 256\n {code}"
    )
}

#[test]
fn catalyst_widens_short_arguments_and_describes_its_buffers() {
    let source = format!(
        ".amd\n .gpu pitcairn\n .driver_version 180005\n .globaldata\n .int 77\n .kernel k\n .config\n .dims xy\n .uavid 11
        .cbid 10\n .useconstdata\n .arg out, uint*, global\n .arg small, char
        .userdata ptr_uav_table, 0, 2, 2\n .userdata imm_const_buffer, 0, 4, 4\n .userdata imm_const_buffer, 1, 8, 4
        .text
        s_load_dwordx4 s[20:23], s[2:3], 12*8\n s_load_dwordx4 s[24:27], s[2:3], 10*8
        s_buffer_load_dwordx16 s[32:47], s[4:7], 0\n s_buffer_load_dword s16, s[8:11], 4
        s_buffer_load_dword s17, s[24:27], 0\n {}",
        show("s32 s33 s35 s36 s37 s40 s41 s12 s13 v0 v1 s16 s17")
    );
    let words = launch(&source, &[Arg::Value(vec![0xfe])]).unwrap();
    assert_eq!(words[..13], [10, 12, 2, 5, 4, 2, 3, 1, 2, 4, 3, -2i32 as u32, 77]);
}

#[test]
fn early_catalyst_has_constant_buffers_of_vectors() {
    for bits in ["32bit", "64bit"] {
        let source = format!(
            ".amd\n .gpu pitcairn\n .{bits}\n .driver_version 101600\n .kernel k\n .config\n .dims xy
            .arg table, uint4*, constant, const, 64, 3\n .userdata imm_const_buffer, 3, 0, 4\n .text
            s_mov_b64 s[20:21], s[0:1]\n s_bitset0_b32 s21, 20\n {DESCRIBE}
            v_mov_b32 v2, 55\n buffer_store_dword v2, v0, s[20:23], 0 offset:52
            v_mov_b32 v2, 3\n buffer_load_dword v3, v2, s[0:3], 0 idxen offset:4\n {}",
            show("v3")
        );
        assert_eq!(launch(&source, &[]).unwrap()[0], 55);
    }
}

#[test]
fn catalyst_constants_have_their_usual_places_whatever_the_driver() {
    let source = format!(
        ".amd\n .gpu pitcairn\n .globaldata\n .int 77\n .kernel k\n .config\n .dims xy\n .uavid 11\n .useconstdata
        .arg out, uint*, global\n .userdata ptr_uav_table, 0, 2, 2\n .userdata imm_const_buffer, 2, 4, 4\n .text
        s_load_dwordx4 s[20:23], s[2:3], 12*8\n s_load_dwordx4 s[24:27], s[2:3], 10*8
        s_buffer_load_dword s16, s[24:27], 0\n s_buffer_load_dword s17, s[4:7], 0\n {}",
        show("s16 s17")
    );
    assert_eq!(launch(&source, &[]).unwrap()[..2], [77, 77]);
}

#[test]
fn scalar_loads_in_a_row_see_their_base_as_the_first_did() {
    let code = format!(
        "s_load_dword s7, s[6:7], 8\n s_load_dword s6, s[6:7], 12\n s_load_dwordx2 s[20:21], s[6:7], 0
        s_waitcnt 0\n s_load_dwordx2 s[4:5], s[4:5], 40\n s_waitcnt 0\n s_load_dword s16, s[4:5], 8\n {DESCRIBE}\n {}",
        show("s7 s6 s16")
    );
    let source = rocm("fiji", ".arg pair, \"uint2\", 8, 8, value, u32", &code);
    assert_eq!(launch(&source, &[Arg::Value(vec![1, 0, 0, 0, 2, 0, 0, 0])]).unwrap()[..3], [1, 2, 1]);
}

#[test]
fn opencl_2_puts_six_setup_arguments_first() {
    for (bits, load, size) in [("64bit", "x2 s[20:21]", 8), ("32bit", " s20", 4)] {
        let source = format!(
            ".amdcl2\n .gpu tonga\n .{bits}\n .driver_version 240500\n .kernel k\n .config\n .dims xy\n .useargs\n .usesetup
            .setupargs\n .arg out, uint*, global\n .arg n, uint\n .text
            s_mov_b32 s21, 0\n s_load_dword{load}, s[6:7], 6*{size}\n s_load_dword s16, s[6:7], 7*{size}
            s_load_dwordx8 s[32:39], s[4:5], 0\n {DESCRIBE}\n {}",
            show("s16 s33 s35 s36 s8 s9")
        );
        assert_eq!(launch(&source, &[Arg::Value(vec![9, 0, 0, 0])]).unwrap()[..6], [9, 0x4_0005, 10, 12, 1, 2]);
    }
}

#[test]
fn gallium_puts_the_sizes_before_the_arguments() {
    let source = format!(
        ".gallium\n .gpu pitcairn\n .llvm_version 30800\n .kernel k\n .args\n .arg global, 8\n .arg griddim, 4
        .config\n .dims xy\n .tgsize\n .text\n k:
        s_load_dwordx8 s[32:39], s[0:1], 0\n s_load_dwordx2 s[20:21], s[0:1], 9\n s_load_dword s16, s[0:1], 11
        {DESCRIBE}\n {}",
        show("s32 s33 s35 s36 s38 s39 s16 s4 s5 s6")
    );
    assert_eq!(launch(&source, &[]).unwrap()[..10], [2, 3, 10, 12, 5, 4, 2, 1, 2, 0x8000_0001]);
}

#[test]
fn local_arguments_follow_the_static_lds() {
    let config = ".workgroup_group_segment_size 20\n .arg tile, \"uint*\", 4, 4, dynshptr, u32, 4, local";
    let code = format!("s_load_dwordx4 s[20:23], s[6:7], 0\n s_mov_b32 s16, s22\n {DESCRIBE}\n {}", show("s16"));
    let source = rocm("fiji", config, &code);
    assert_eq!(launch(&source, &[Arg::Local(8)]).unwrap()[0], 32);
    assert!(launch(&source, &[Arg::Local(64 << 10)]).unwrap_err().contains("65568 bytes of LDS"));
}

#[test]
fn scratch_is_the_same_memory_by_descriptor_by_offset_and_by_aperture() {
    let code = format!(
        "s_load_dwordx2 s[20:21], s[6:7], 0\n {DESCRIBE}
        v_add_u32 v2, 100, v0\n buffer_store_dword v2, v0, s[0:3], 0 offset:12
        v_mov_b32 v3, 12\n scratch_load_dword v5, v3, off
        s_getreg_b32 s16, hwreg(15, 0, 16)\n v_lshlrev_b32 v4, 16, s16\n flat_load_dword v6, v[3:4]\n {}",
        show("v5 v6")
    );
    assert_eq!(launch(&rocm("gfx900", ".scratchbuffer 16", &code), &[]).unwrap()[..2], [104, 104]);
}

#[test]
fn code_that_is_written_to_a_buffer_runs() {
    let code = format!(
        "s_load_dwordx2 s[20:21], s[6:7], 0\n {DESCRIBE}
        s_add_u32 s24, s20, 32\n s_addc_u32 s25, s21, 0
        v_mov_b32 v3, 0xbe801d1a       # s_setpc_b64 s[26:27]
        .irp n, 1, 2
            v_mov_b32 v2, 0x7e000280 + ((\\n + 3) << 17) + 7*\\n      # v_mov_b32 v[n+3], 7*n
            buffer_store_dwordx2 v[2:3], v0, s[20:23], 0 offset:32
            s_icache_inv
            s_swappc_b64 s[26:27], s[24:25]
        .endr\n {}",
        show("v4 v5")
    );
    assert_eq!(launch(&rocm("fiji", "", &code), &[]).unwrap()[..2], [7, 14]);
}

#[test]
fn running_off_the_end_is_a_fault() {
    assert!(launch(&rocm("fiji", "", "s_nop 0"), &[]).unwrap_err().contains("without `s_endpgm`"));
}
