//! Raw code: the bytes of `.text` and nothing else.

use lanesmith_macros::{Error, Holds, Labels, Result, Section, SectionId, Word};

use super::{Container, Context, SectionRequest};

pub(super) struct Raw {
    text: SectionId,
}

impl Raw {
    pub fn begin(cx: &mut Context) -> Self {
        let text = cx.asm.add_section(Section::new(".text", Holds::Code, Labels::Relative));
        cx.asm.enter(text);
        Self { text }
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

    fn finish(&mut self, cx: &mut Context) -> Result<Vec<u8>> {
        Ok(cx.asm.take_bytes(self.text))
    }
}
