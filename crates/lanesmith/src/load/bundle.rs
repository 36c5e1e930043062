//! Clang's offload bundles, in which HIP's compiler puts a code object for each device.

use lanesmith_diag::Diagnostic;
use lanesmith_gcn::Gpu;

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// A code object, and the device that it is for.
struct Entry<'a> {
    device: &'a str,
    code: &'a [u8],
}

pub fn is_bundle(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(COMPRESSED_MAGIC)
}

/// The code object for `gpu`, or the only one that can run, if `bytes` are a bundle. Otherwise `bytes` themselves.
pub fn code_object<'a>(name: &str, bytes: &'a [u8], gpu: Option<Gpu>) -> Result<&'a [u8], Diagnostic> {
    if bytes.starts_with(COMPRESSED_MAGIC) {
        return Err(Diagnostic::error(format!("{name} is a compressed offload bundle, which is not supported"))
            .help("compile it with `--no-offload-compress`"));
    }
    if !bytes.starts_with(MAGIC) {
        return Ok(bytes);
    }
    let entries = entries(bytes).ok_or_else(|| Diagnostic::error(format!("{name}: the offload bundle is damaged")))?;
    let suits = |entry: &&Entry| Gpu::from_name(entry.device).is_some_and(|its| gpu.is_none_or(|gpu| gpu == its));
    let suitable: Vec<_> = entries.iter().filter(suits).collect();
    let problem = match suitable[..] {
        // Entries for one device differ in features, such as XNACK, that change no result.
        [first, ref rest @ ..] if rest.iter().all(|other| other.device == first.device) => return Ok(first.code),
        [] if gpu.is_some() => "has no code for that target",
        [] => "has no code for a device from GCN 1.0 to 1.5.1",
        _ => "has code for several devices: choose one with `--target`",
    };
    let devices: Vec<_> = entries.iter().map(|entry| entry.device).collect();
    let held = if devices.is_empty() { "nothing for an AMD GPU".to_owned() } else { devices.join(", ") };
    Err(Diagnostic::error(format!("{name} {problem}")).note(format!("it holds {held}")))
}

/// The entries for AMD's GPUs. Each has an id such as `hipv4-amdgcn-amd-amdhsa--gfx906:xnack-`.
fn entries(bundle: &[u8]) -> Option<Vec<Entry<'_>>> {
    let mut rest = &bundle[MAGIC.len()..];
    let mut entries = Vec::new();
    for _ in 0..number(&mut rest)? {
        let [offset, size, id_size] = [number(&mut rest)?, number(&mut rest)?, number(&mut rest)?];
        let id = str::from_utf8(rest.split_off(..id_size)?).ok()?;
        if let Some((_, target)) = id.split_once("amdhsa-") {
            let device = target.trim_start_matches('-').split(':').next()?;
            entries.push(Entry { device, code: bundle.get(offset..)?.get(..size)? });
        }
    }
    Some(entries)
}

fn number(bytes: &mut &[u8]) -> Option<usize> {
    u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The code of each entry is its id.
    fn bundle(ids: &[&str]) -> Vec<u8> {
        let mut bytes = [MAGIC, &(ids.len() as u64).to_le_bytes()].concat();
        for id in ids {
            bytes.extend([bytes.len() + 24, id.len(), id.len()].map(|number| (number as u64).to_le_bytes()).concat());
            bytes.extend(id.bytes());
        }
        bytes
    }

    fn pick(bytes: &[u8], gpu: &str) -> Result<String, String> {
        let code = code_object("a.co", bytes, Gpu::from_name(gpu)).map_err(|error| error.to_string())?;
        Ok(String::from_utf8_lossy(code).into_owned())
    }

    #[test]
    fn the_target_picks_the_code() {
        let ids = [
            "host-x86_64-unknown-linux-gnu-",
            "hipv4-amdgcn-amd-amdhsa--gfx1100",
            "hipv4-amdgcn-amd-amdhsa--gfx906:xnack-",
            "hip-amdgcn-amd-amdhsa-gfx803",
        ];
        assert_eq!(pick(&bundle(&ids[..3]), "").unwrap(), ids[2]);
        assert_eq!(pick(&bundle(&ids), "gfx803").unwrap(), ids[3]);
        assert!(pick(&bundle(&ids), "").unwrap_err().contains("several devices"));
        assert!(pick(&bundle(&ids), "gfx900").unwrap_err().contains("gfx1100, gfx906, gfx803"));
    }

    #[test]
    fn a_bundle_that_is_cut_short_is_refused() {
        let bytes = bundle(&["hipv4-amdgcn-amd-amdhsa--gfx906"]);
        for length in MAGIC.len()..bytes.len() {
            assert!(pick(&bytes[..length], "").unwrap_err().contains("damaged"));
        }
    }
}
