use lanesmith_gcn::{DecodeError, Encoding, Generation, Listing, ListingOptions, Target, decode, exact_text};

const FIJI: Target = Target { generation: Generation::Gcn1_2, wave32: false };

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn list(mut listing: Listing, code: &[u8]) -> String {
    let mut text = String::new();
    listing.scan(code, 0);
    listing.write_code(&mut text, code, 0);
    listing.write_remaining_labels(&mut text, code.len());
    text
}

#[test]
fn branches_get_labels_wherever_they_land() {
    let mut listing = Listing::new(FIJI, ListingOptions::default(), 3);
    listing.name(0, "start");
    listing.relocation(8, "table&0xffffffff");
    let code = bytes(&[0xbf84_0001, 0xbe80_00ff, 0x1234, 0xbf82_fffc, 0, 0, 0xbf85_0004, 0xbf82_ff00, 0xfc00_0000]);
    let expected = "\
.L0_3:
start:
        s_cbranch_scc0  .L8_3
        s_mov_b32       s0, table&0xffffffff
.L8_3=.-4
        s_branch        start
.fill 2, 4, 0
        s_cbranch_scc1  .L44_3
        s_branch        .-1020
        .int 0xfc000000
.org 0x2c
.L44_3:
";
    assert_eq!(list(listing, &code), expected);
}

#[test]
fn options_add_comments_and_no_byte_is_dropped() {
    let options = ListingOptions { float_literals: true, hex_code: true, code_position: true, buggy_fp_lit: false };
    let mut code = bytes(&[0x0202_04ff, 0x3fc0_0000, 0xbfff_0001, 0xd100_0000]);
    code.push(7);
    let expected = "\
/*000000000000: 020204ff 3fc00000*/ v_add_f32       v1, 0x3fc00000 /* 1.5f */, v2
/*000000000008: bfff0001         */ SOPP_ill_127    0x1
/*00000000000c: d1000000         */ .int 0xd1000000 /* WARNING: Unfinished instruction at end! */
        .byte 0x07 /* WARNING: Code size is not aligned to 4-byte word! */
";
    assert_eq!(list(Listing::new(FIJI, options, 0), &code), expected);
}

#[test]
fn what_the_assembler_refuses_is_listed_as_words_however_long_the_code() {
    // The first of each pair has the second's shape, from which long code makes a template.
    let pairs =
        [0x7e00_02fa, 0xff01_0101, 0x7e00_02fa, 0xff01_0001, 0xd1ca_0000, 0x840e_0501, 0xd1ca_0000, 0x8206_0501];
    let expected = "\
v_mov_b32 v0, v1 row_shl:1 bank_mask:15 row_mask:15
.int 0x7e0002fa, 0xff010001 /* v_mov_b32 v0, v1 dppctrl:0x100 bank_mask:15 row_mask:15: this DPP control is reserved */
v_bfi_b32 v0, v1, v2, -v3
.int 0xd1ca0000, 0x82060501 /* v_bfi_b32 v0, v1, v2, neg(1): `abs` and `neg` change the sign bit of a float, and this operand is an integer */
";
    for copies in [1, 200] {
        let listed = list(Listing::new(FIJI, ListingOptions::default(), 0), &bytes(&pairs).repeat(copies));
        assert!(listed.split_whitespace().eq(expected.repeat(copies).split_whitespace()), "{listed}");
    }
}

#[test]
fn exact_text_is_given_only_where_it_reassembles() {
    assert_eq!(exact_text(&bytes(&[0xbf82_0001]), FIJI, Some("done")).unwrap(), "s_branch        done");
    // Bit 25 of a buffer instruction has no meaning and no spelling.
    assert_eq!(exact_text(&bytes(&[0xe250_0000, 0]), FIJI, None), None);
}

#[test]
fn the_decoder_says_why_bytes_are_no_instruction() {
    assert_eq!(decode(&bytes(&[0xbe80_00ff]), FIJI), Err(DecodeError::Truncated));
    assert_eq!(decode(&bytes(&[0xfc00_0000]), FIJI), Err(DecodeError::UnknownEncoding(0xfc00_0000)));
    assert_eq!(decode(&bytes(&[0xbfff_0000]), FIJI), Err(DecodeError::UnknownOpcode(Encoding::Sopp, 127)));
}
