//! The device numbers in the ELF header, which most releases of the driver changed.

use lanesmith_gcn::Gpu::{self, *};

use super::{CATALYST_15, CRIMSON_15, CRIMSON_16, GPU_PRO};

/// The first driver that each column of [`NUMBERS`] holds for.
const DRIVERS: [u32; 11] = [0, CRIMSON_15, CRIMSON_16, GPU_PRO, 223600, 226400, 234800, 244200, 248200, 252700, 258000];

/// Each device's numbers; 0 where a driver does not know it. Where several share one, readers take the first.
const NUMBERS: [(Gpu, [u8; 11]); 25] = [
    (Spectre, [1; 11]),
    (Spooky, [2; 11]),
    (Kalindi, [3; 11]),
    (Mullins, [4; 11]),
    (Bonaire, [6; 11]),
    (Hawaii, [7; 11]),
    (Iceland, [8; 11]),
    (Tonga, [9; 11]),
    (Carrizo, [15, 16, 15, 13, 12, 13, 14, 12, 12, 12, 12]),
    (Fiji, [16, 17, 16, 14, 13, 14, 15, 13, 13, 13, 13]),
    (Stoney, [0, 0, 17, 15, 14, 15, 16, 14, 14, 14, 14]),
    (Dummy, [0, 15, 17, 15, 14, 15, 16, 14, 14, 14, 14]),
    (Baffin, [0, 0, 13, 16, 15, 16, 17, 15, 16, 16, 16]),
    (Goose, [0, 0, 13, 16, 15, 16, 17, 15, 16, 16, 16]),
    (Ellesmere, [0, 0, 12, 17, 16, 17, 18, 16, 18, 18, 18]),
    (Horse, [0, 0, 12, 17, 16, 17, 18, 16, 18, 18, 18]),
    (Gfx804, [0, 0, 0, 0, 18, 18, 19, 18, 20, 21, 21]),
    (Gfx900, [0, 0, 0, 0, 17, 19, 20, 17, 19, 20, 20]),
    (Gfx901, [0, 0, 0, 0, 0, 20, 21, 19, 21, 23, 23]),
    (Gfx902, [0, 0, 0, 0, 0, 0, 0, 0, 0, 24, 24]),
    (Gfx903, [0, 0, 0, 0, 0, 0, 0, 0, 0, 25, 25]),
    (Gfx904, [0, 0, 0, 0, 0, 0, 0, 0, 0, 26, 26]),
    (Gfx905, [0, 0, 0, 0, 0, 0, 0, 0, 0, 27, 27]),
    (Gfx906, [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 28]),
    (Gfx907, [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 29]),
];

fn column(driver: u32) -> usize {
    DRIVERS.partition_point(|&first| first <= driver) - 1
}

fn numbers(gpu: Gpu) -> [u8; 11] {
    NUMBERS.iter().find(|row| row.0 == gpu).map_or([0; 11], |row| row.1)
}

pub(super) fn number(gpu: Gpu, driver: u32) -> Option<u32> {
    Some(numbers(gpu)[column(driver)].into()).filter(|&number| number != 0)
}

pub(super) fn device(number: u32, driver: u32) -> Option<Gpu> {
    let gpu = NUMBERS.iter().map(|row| row.0).find(|&gpu| self::number(gpu, driver) == Some(number))?;
    // The first driver that knew Polaris used its code names.
    Some(match gpu {
        Baffin if driver < GPU_PRO => Goose,
        Ellesmere if driver < GPU_PRO => Horse,
        _ => gpu,
    })
}

/// The first driver that knows a device.
pub(super) fn first_driver(gpu: Gpu) -> Option<u32> {
    numbers(gpu).iter().position(|&number| number != 0).map(|column| DRIVERS[column].max(CATALYST_15))
}
