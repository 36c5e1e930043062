//! The flags that raise the budgets of the macro assembler.

use lanesmith_macros::Limits;

#[derive(clap::Args, PartialEq)]
pub struct LimitArgs {
    /// The steps that one line of source may expand to; a short statement is a step, and an instruction two or more
    #[arg(long, value_name = "STEPS", value_parser = number::<u64>, default_value_t = Limits::default().steps, help_heading = "Limits on source")]
    max_expansion: u64,

    /// The size of the assembled output
    #[arg(long, value_name = "BYTES", value_parser = number::<u64>, default_value_t = Limits::default().output, help_heading = "Limits on source")]
    max_output: u64,

    /// How deep each of macros, loops, includes and scopes may nest
    #[arg(long, value_name = "LEVELS", value_parser = number::<u32>, default_value_t = Limits::default().depth, help_heading = "Limits on source")]
    max_nesting: u32,
}

impl Default for LimitArgs {
    fn default() -> Self {
        let Limits { steps, output, depth } = Limits::default();
        Self { max_expansion: steps, max_output: output, max_nesting: depth }
    }
}

impl LimitArgs {
    pub fn limits(&self) -> Limits {
        Limits { steps: self.max_expansion, output: self.max_output, depth: self.max_nesting }
    }
}

/// A number as the assembler reads it, such as `240500` or `0x100`.
pub fn number<T: TryFrom<u64>>(text: &str) -> Result<T, String> {
    let number = lanesmith_macros::constant(text).map_err(|error| lanesmith_diag::Diagnostic::from(error).message)?;
    T::try_from(number).ok().filter(|_| number as i64 >= 0).ok_or_else(|| "the number is out of range".to_owned())
}
