//! Raw code: the bytes of `.text` and nothing else.

use lanesmith_macros::{Cursor, Error, Holds, Labels, Result, Section, SectionId, Site, Word};

use super::{Container, Context, SectionRequest};

pub(super) struct Raw {
    text: SectionId,
    /// What the last `.register_limit` allows, and where it stands.
    limit: Option<([u64; 2], Site)>,
}

/// `.register_limit SGPRS, VGPRS` refuses code up to the next one that writes more registers. Alone, it lifts the limit.
pub(super) const REGISTER_LIMIT: &str = "register_limit";

impl Raw {
    pub fn begin(cx: &mut Context) -> Self {
        let text = cx.asm.add_section(Section::new(".text", Holds::Code, Labels::Relative));
        cx.asm.enter(text);
        Self { text, limit: None }
    }

    fn check_limit(&mut self, cx: &mut Context) {
        let used = std::mem::take(cx.registers);
        let Some((limits, site)) = self.limit.take() else { return };
        for ((file, used), limit) in [("SGPRs", used.sgprs), ("VGPRs", used.vgprs)].into_iter().zip(limits) {
            if i64::from(used) > limit.cast_signed() {
                let error = Error::new(format!("the code after this needs {used} {file}, but the limit is {limit}"));
                cx.asm.error(error.at_site(site).help("raise the number of registers that the kernel declares"));
            }
        }
    }
}

impl Container for Raw {
    fn section(&mut self, cx: &mut Context, request: &SectionRequest) -> Result<()> {
        if request.name != ".text" {
            return Err(Error::new(format!("raw code has no section `{}`, only `.text`", request.name)));
        }
        if request.flags.is_some() || request.alignment != 0 {
            cx.asm.warn(Error::new("the flags, type and alignment of `.text` are ignored"));
        }
        cx.asm.enter(self.text);
        Ok(())
    }

    fn kernel(&mut self, _cx: &mut Context, name: Option<Word>) -> Result<()> {
        match name {
            Some(_) => {
                Err(Error::new("raw code has no kernels").help("choose a format that has them, such as `.rocm`"))
            }
            None => Ok(()),
        }
    }

    fn directive(&mut self, cx: &mut Context, name: &str, args: &mut Cursor) -> Result<bool> {
        if &name[1..] != REGISTER_LIMIT {
            return Ok(false);
        }
        self.check_limit(cx);
        if !args.at_end() {
            let start = args.position();
            let limits = [cx.asm.number(args)?, args.expect(b',').and_then(|()| cx.asm.number(args))?];
            self.limit = Some((limits, cx.asm.site(args.span_from(start))));
        }
        Ok(true)
    }

    fn finish(&mut self, cx: &mut Context) -> Result<Vec<u8>> {
        self.check_limit(cx);
        Ok(cx.asm.take_bytes(self.text))
    }
}
