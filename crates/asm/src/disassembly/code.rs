//! The code of a listing: a kernel's own, or that which kernels and functions share.

use lanesmith_formats::{Bits, Fixup, HEADER_SIZE, Kernel, Key, Module, Owner, Part, Place};
use lanesmith_gcn::{Listing, Target};

use super::writer::Writer;

/// Keeps a listing in proportion to the number of symbols.
const MAX_REPEATED_LABELS: usize = 64;

/// The label that a listing gives to the start of a part that relocations refer to.
pub(super) fn label_of(part: Part) -> &'static str {
    match part {
        Part::Data => ".ddata",
        Part::Bss => ".bdata",
        Part::Scratch => ".scratchaddr",
        _ => ".gdata",
    }
}

fn expression(fixup: &Fixup) -> String {
    let half = if fixup.bits == Bits::High { ">>32" } else { "&0xffffffff" };
    match fixup.addend.cast_signed() {
        0 => format!("{}{half}", label_of(fixup.part)),
        addend => format!("({}{addend:+}){half}", label_of(fixup.part)),
    }
}

/// A stretch of shared code that starts at a symbol.
struct Region<'a> {
    start: usize,
    name: &'a str,
    contents: Contents<'a>,
}

enum Contents<'a> {
    Kernel(&'a Kernel<'a>),
    Function,
    /// Of this size, or 0 if the symbol gives none.
    Data(usize),
}

fn regions<'a>(module: &'a Module) -> Vec<Region<'a>> {
    let region = |start: u64, name: &'a String, contents| Region { start: start as usize, name, contents };
    let mut regions: Vec<_> =
        module.kernels.iter().map(|it| region(it.offset, &it.name, Contents::Kernel(it))).collect();
    for symbol in module.symbols.iter().filter(|symbol| symbol.place == Place::Part(Owner::Main, Part::Code)) {
        if !symbol.is_function() {
            regions.push(region(symbol.value, &symbol.name, Contents::Data(symbol.size as usize)));
        } else if module.rocm.is_from_compiler() {
            regions.push(region(symbol.value, &symbol.name, Contents::Function));
        }
    }
    regions.sort_by_key(|region| region.start);
    regions
}

/// What a kernel's descriptor says of its waves, or its header if the listing shows that as settings.
fn is_wave32(module: &Module, kernel: &Kernel) -> Option<bool> {
    if module.rocm.abi_version > 0 {
        return kernel.descriptor().map(|descriptor| descriptor.flag(Key::UseWave32));
    }
    kernel.hsa.as_ref().map(|header| header.flag(Key::UseWave32)).filter(|&wave32| wave32)
}

impl Writer<'_> {
    fn listing(&self, relocations: &[Fixup], section: usize) -> Listing {
        let mut listing = Listing::new(Target::new(self.generation, self.options.wave32), self.options.code, section);
        relocations.iter().for_each(|fixup| listing.relocation(fixup.offset as usize, expression(fixup)));
        listing
    }

    /// The code of one kernel. `section` makes its labels unique.
    pub fn own_code(&mut self, code: &[u8], relocations: &[Fixup], section: usize) {
        let mut listing = self.listing(relocations, section);
        listing.scan(code, 0);
        listing.write_code(self.text, code, 0);
        listing.write_remaining_labels(self.text, code.len());
    }

    /// A kernel's `.text`, if it has code. `sections` counts those written.
    pub fn kernel_code(&mut self, kernel: &Kernel, sections: &mut usize) {
        if let Some(code) = kernel.parts.filled(Part::Code) {
            self.line(1, ".text");
            self.own_code(code, &kernel.relocations, *sections);
            *sections += 1;
        }
    }

    /// The `.text` of all the kernels, each of which may start with an HSA header.
    pub fn shared_code(&mut self, module: &Module, has_headers: bool) {
        let Some(code) = module.parts.filled(Part::Code) else { return };
        let regions = regions(module);
        let ends = regions.iter().skip(1).map(|next| next.start).chain([code.len()]);
        let header_size = |region: &Region| match region.contents {
            Contents::Kernel(_) if has_headers => HEADER_SIZE as usize,
            _ => 0,
        };
        let pieces: Vec<_> =
            regions.iter().zip(ends).map(|(it, end)| (it, (it.start + header_size(it)).min(end)..end)).collect();
        let preamble = &code[..regions.first().map_or(code.len(), |first| first.start)];

        let mut listing = self.listing(&module.relocations, 0);
        listing.scan(preamble, 0);
        for (region, body) in &pieces {
            listing.name(region.start, region.name);
            if !matches!(region.contents, Contents::Data(_)) {
                listing.scan(&code[body.clone()], body.start);
            }
        }
        self.line(0, ".text");
        listing.set_wave32(self.options.wave32 || module.kernels.iter().any(|it| is_wave32(module, it) == Some(true)));
        listing.write_code(self.text, preamble, 0);
        let (mut hidden, mut code_end) = (Vec::new(), Some(preamble.len()).filter(|&end| end > 0));
        for (region, body) in pieces {
            self.repeat_labels(&hidden, region.start);
            listing.write_labels_to(self.text, region.start);
            match region.contents {
                Contents::Data(_) if self.options.data => {
                    self.line(0, format_args!(".global {}", region.name));
                    self.bytes(2, &code[body]);
                    continue;
                }
                Contents::Data(_) => {
                    hidden.extend((Some(region.start) > code_end).then_some(region));
                    continue;
                }
                Contents::Kernel(kernel) => {
                    is_wave32(module, kernel).into_iter().for_each(|wave32| listing.set_wave32(wave32));
                    self.header(&code[region.start..body.start]);
                }
                Contents::Function => {}
            }
            listing.write_code(self.text, &code[body.clone()], body.start);
            (hidden, code_end) = (Vec::new(), Some(body.end));
        }
        if let Some(&Region { start, contents: Contents::Data(size), .. }) = regions.last() {
            let end = if size == 0 { code.len() } else { start.saturating_add(size).min(code.len()) };
            self.repeat_labels(&hidden, end);
        }
        listing.write_remaining_labels(self.text, code.len());
    }

    /// Where data is left out, clrxdisasm gives its labels again, by their distance from each later `position`.
    fn repeat_labels(&mut self, hidden: &[&Region], position: usize) {
        for region in &hidden[hidden.len().saturating_sub(MAX_REPEATED_LABELS)..] {
            self.line(0, format_args!("{}=.-{}", region.name, position - region.start));
        }
    }

    fn header(&mut self, header: &[u8]) {
        if self.options.config && !header.is_empty() {
            self.line(0, format_args!(".skip {}", header.len()));
        } else if self.options.metadata {
            self.bytes(2, header);
        }
    }
}
