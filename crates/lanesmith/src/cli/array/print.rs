//! Arrays as text, written as they are formatted so that a large one needs no more memory.

use std::io::{self, Write};

use super::Array;

const LINE_WIDTH: usize = 100;

impl Array {
    /// `name = [1, 2, 3]`, or with a line to each row if it has several axes.
    pub fn print(&self, name: &str, out: &mut dyn Write) -> io::Result<()> {
        let (element, shape) = (&self.form.element, &self.form.shape);
        let row_bytes = shape.last().filter(|_| shape.len() > 1 && !self.data.is_empty());
        let Some(row_bytes) = row_bytes.map(|length| length * element.size) else {
            write!(out, "{name} = ")?;
            self.print_row(&self.data, name.len() + 3, out)?;
            return writeln!(out);
        };
        writeln!(out, "{name} = [")?;
        for row in self.data.chunks(row_bytes) {
            write!(out, "  ")?;
            self.print_row(row, 2, out)?;
            writeln!(out, ",")?;
        }
        writeln!(out, "]")
    }

    fn print_row(&self, row: &[u8], indent: usize, out: &mut dyn Write) -> io::Result<()> {
        let scalar = self.form.element.scalar;
        let mut column = indent + 1;
        write!(out, "[")?;
        for (index, number) in scalar.split(row).map(|bits| scalar.show(bits)).enumerate() {
            if index > 0 && column + number.len() >= LINE_WIDTH {
                write!(out, ",\n{:indent$} ", "")?;
                column = indent + 1;
            } else if index > 0 {
                write!(out, ", ")?;
            }
            write!(out, "{number}")?;
            column += number.len() + 2;
        }
        write!(out, "]")
    }

    /// A flat JSON list. JSON has no NaN or infinity, so those are strings.
    pub fn print_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let scalar = self.form.element.scalar;
        write!(out, "[")?;
        for (index, bits) in scalar.split(&self.data).enumerate() {
            let comma = if index > 0 { "," } else { "" };
            let quote = if scalar.to_f64(bits).is_finite() { "" } else { "\"" };
            write!(out, "{comma}{quote}{}{quote}", scalar.show(bits))?;
        }
        write!(out, "]")
    }
}
