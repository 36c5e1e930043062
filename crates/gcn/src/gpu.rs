//! Devices, and the generations of the instruction set that they speak.

use std::fmt;

/// One version of the instruction set. The discriminants are the numbers that `.get_arch` gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// Southern Islands, GFX6.
    Gcn1_0,
    /// Sea Islands, GFX7.
    Gcn1_1,
    /// Volcanic Islands, GFX8.
    Gcn1_2,
    /// Vega, GFX9.
    Gcn1_4,
    /// Vega 20, which adds dot products.
    Gcn1_4_1,
    /// Navi, GFX10.
    Gcn1_5,
    /// Navi with dot products.
    Gcn1_5_1,
}

use Generation::*;

const GENERATION_NAMES: [[&str; 3]; 7] = [
    ["GCN1.0", "GFX6", "SI"],
    ["GCN1.1", "GFX7", "CI"],
    ["GCN1.2", "GFX8", "VI"],
    ["GCN1.4", "GFX9", "Vega"],
    ["GCN1.4.1", "GFX906", "Vega20"],
    ["GCN1.5", "GFX10", "Navi"],
    ["GCN1.5.1", "GFX1011", "NaviDL"],
];

impl Generation {
    /// Oldest first.
    pub const ALL: [Self; 7] = [Gcn1_0, Gcn1_1, Gcn1_2, Gcn1_4, Gcn1_4_1, Gcn1_5, Gcn1_5_1];

    /// Finds `GCN1.2`, `GFX8` or `VI`, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        let known = |it: &Self| GENERATION_NAMES[*it as usize].iter().any(|known| known.eq_ignore_ascii_case(name));
        Self::ALL.into_iter().find(known)
    }

    /// Such as `GCN1.2`.
    pub fn name(self) -> &'static str {
        GENERATION_NAMES[self as usize][0]
    }

    /// The device that stands for the generation when no other is named.
    pub fn first_gpu(self) -> Gpu {
        Gpu::all().find(|gpu| gpu.generation() == self).expect("every generation has a device")
    }

    /// How many scalar registers go by the names `s0`, `s1` and so on.
    pub const fn sgprs(self) -> u8 {
        match self {
            Gcn1_0 | Gcn1_1 => 104,
            Gcn1_2 | Gcn1_4 | Gcn1_4_1 => 102,
            Gcn1_5 | Gcn1_5_1 => 106,
        }
    }

    /// GCN 1.4 or 1.4.1.
    pub const fn is_gfx9(self) -> bool {
        matches!(self, Gcn1_4 | Gcn1_4_1)
    }

    /// GCN 1.2 to 1.4.1, which share a numbering that GCN 1.5 gave up again.
    pub const fn is_gfx8_or_9(self) -> bool {
        matches!(self, Gcn1_2 | Gcn1_4 | Gcn1_4_1)
    }
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

macro_rules! gpus {
    ($($gpu:ident $name:literal $generation:ident $($alias:literal)*,)*) => {
        /// A device. The discriminants are the numbers that `.get_gpu` gives.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Gpu {
            #[default]
            $(#[doc = $name] $gpu,)*
        }

        const GPUS: &[(Gpu, &str, Generation, &[&str])] = &[$((Gpu::$gpu, $name, $generation, &[$($alias),*]),)*];
    };
}

gpus! {
    CapeVerde "CapeVerde" Gcn1_0,
    Pitcairn "Pitcairn" Gcn1_0 "gfx601",
    Tahiti "Tahiti" Gcn1_0 "gfx600",
    Oland "Oland" Gcn1_0 "gfx602",
    Bonaire "Bonaire" Gcn1_1 "gfx704",
    Spectre "Spectre" Gcn1_1 "gfx700" "gfx705",
    Spooky "Spooky" Gcn1_1,
    Kalindi "Kalindi" Gcn1_1 "gfx703",
    Hainan "Hainan" Gcn1_0,
    Hawaii "Hawaii" Gcn1_1 "gfx701" "gfx702",
    Iceland "Iceland" Gcn1_2 "topaz",
    Tonga "Tonga" Gcn1_2 "gfx802" "gfx805",
    Mullins "Mullins" Gcn1_1,
    Fiji "Fiji" Gcn1_2 "gfx803",
    Carrizo "Carrizo" Gcn1_2 "gfx801",
    Dummy "Dummy" Gcn1_2,
    Goose "Goose" Gcn1_2,
    Horse "Horse" Gcn1_2,
    Stoney "Stoney" Gcn1_2 "gfx810",
    Ellesmere "Ellesmere" Gcn1_2 "polaris10" "polaris20",
    Baffin "Baffin" Gcn1_2 "polaris11" "polaris21",
    Gfx804 "GFX804" Gcn1_2 "polaris12" "polaris22",
    Gfx900 "GFX900" Gcn1_4 "vega10" "gfx9-generic",
    Gfx901 "GFX901" Gcn1_4,
    Gfx902 "GFX902" Gcn1_4 "vega11" "gfx909" "gfx90c",
    Gfx903 "GFX903" Gcn1_4 "raven",
    Gfx904 "GFX904" Gcn1_4 "vega12",
    Gfx905 "GFX905" Gcn1_4,
    Gfx906 "GFX906" Gcn1_4_1 "vega20",
    Gfx907 "GFX907" Gcn1_4_1,
    Gfx1000 "GFX1000" Gcn1_5,
    Gfx1010 "GFX1010" Gcn1_5 "navi10" "gfx1013" "gfx10-1-generic",
    Gfx1011 "GFX1011" Gcn1_5_1 "gfx1012",
}

impl Gpu {
    /// Every device, by number.
    pub fn all() -> impl Iterator<Item = Self> {
        GPUS.iter().map(|entry| entry.0)
    }

    /// Finds a device by its name or an alias, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|gpu| gpu.aliases().iter().chain([&gpu.name()]).any(|known| known.eq_ignore_ascii_case(name)))
    }

    /// The name that listings show, such as `Fiji` or `GFX900`.
    pub fn name(self) -> &'static str {
        GPUS[self as usize].1
    }

    /// The device's other names.
    pub fn aliases(self) -> &'static [&'static str] {
        GPUS[self as usize].3
    }

    /// The instruction set that it speaks.
    pub const fn generation(self) -> Generation {
        GPUS[self as usize].2
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// All that the meaning of an instruction's text and bytes depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The instruction set.
    pub generation: Generation,
    /// Whether a wave has 32 lanes, not 64. Never set before GCN 1.5.
    pub wave32: bool,
}

impl Target {
    /// `wave32` is ignored where the generation has no such mode.
    pub fn new(generation: Generation, wave32: bool) -> Self {
        Self { generation, wave32: wave32 && generation >= Gcn1_5 }
    }

    /// How many scalar registers hold one bit for each lane.
    pub const fn mask_width(self) -> u8 {
        if self.wave32 { 1 } else { 2 }
    }
}
