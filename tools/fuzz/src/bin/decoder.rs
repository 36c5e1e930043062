//! GCN machine code. The first byte chooses the generation and what the listing shows.
#![no_main]

use lanesmith_gcn::{Generation, Listing, ListingOptions, Target, decode, exact_text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, code)) = bytes.split_first() else { return };
    let [wave32, float_literals, hex_code, buggy_fp_lit, is_long] = [3, 4, 5, 6, 7].map(|bit| choice >> bit & 1 != 0);
    let target = Target::new(Generation::ALL[usize::from(choice & 7) % Generation::ALL.len()], wave32);
    if let Ok((inst, len)) = decode(code, target) {
        assert!(len <= code.len() && !inst.display(target).is_empty());
        exact_text(code, target, None);
    }
    // Long code is listed from templates.
    let code = code.repeat(if is_long { 4096 / code.len().max(1) + 1 } else { 1 });
    let options = ListingOptions { float_literals, hex_code, code_position: true, buggy_fp_lit };
    let (mut listing, mut text) = (Listing::new(target, options, 0), String::new());
    listing.scan(&code, 0);
    listing.write_code(&mut text, &code, 0);
    listing.write_remaining_labels(&mut text, code.len());
});
