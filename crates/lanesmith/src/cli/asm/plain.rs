//! The command lines that builds use, read without clap, whose set-up takes longer than assembling a small file.

use std::ffi::OsString;

use lanesmith_asm::CLRX_VERSION;

use super::{Args, TargetArgs};

impl Args {
    /// Reads files and the commonest short flags. Anything else, and any mistake, is left to clap.
    pub fn from_plain(words: &[OsString]) -> Option<Self> {
        let target = TargetArgs { policy: CLRX_VERSION, ..TargetArgs::default() };
        let (mut args, mut words) = (Self { target, ..Self::default() }, words.iter());
        while let Some(word) = words.next() {
            let word = word.to_str().filter(|word| !word.is_empty())?;
            let Some(flag) = word.strip_prefix('-') else {
                args.files.push(word.into());
                continue;
            };
            let (letter, attached) = flag.split_at_checked(1)?;
            let mut value = || {
                let value = if attached.is_empty() { words.next()?.to_str()? } else { attached };
                (!value.is_empty() && !value.starts_with(['-', '='])).then_some(value)
            };
            match (letter, attached) {
                ("b", _) => args.target.format = Some(value()?.into()),
                ("g", _) => args.target.gpu = Some(value()?.into()),
                ("A", _) => args.target.arch = Some(value()?.into()),
                ("o", _) => args.output = Some(value()?.into()),
                ("D", _) => args.defines.push(value()?.into()),
                ("I", _) => args.include_dirs.push(value()?.into()),
                ("6", "") => args.target.bits64 = true,
                ("3", "") => args.target.wave32 = true,
                ("w", "") => args.no_warnings = true,
                _ => return None,
            }
        }
        Some(args)
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::{Args, OsString};
    use crate::cli::{Cli, Command};

    #[test]
    fn what_is_read_is_what_clap_reads() {
        #[rustfmt::skip]
        const WORDS: [&str; 24] = [
            "-b", "-g", "-A", "-o", "-D", "-I", "-6", "-3", "-w", "-gfiji", "-DX=1", "-Ié", "-o=x", "-6w", "-é", "-", "--", "",
            "a.s", "b.s", "N=-1", "help", "rocm", "=",
        ];
        let (mut rng, mut read) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..2000 {
            let words: Vec<OsString> = (0..rng.usize(..6)).map(|_| WORDS[rng.usize(..WORDS.len())].into()).collect();
            let Some(plain) = Args::from_plain(&words) else { continue };
            let parsed = Cli::try_parse_from(["lanesmith", "asm"].map(OsString::from).iter().chain(&words));
            assert!(matches!(parsed, Ok(Cli { command: Command::Asm(args) }) if args == plain), "{words:?}");
            read += usize::from(words.len() > 2);
        }
        assert!(read > 100, "only {read} long lines were read");
    }
}
