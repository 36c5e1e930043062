//! Scores local alignments of DNA twice, with `lanesmith::simd` and with a DPX kernel on the engine, and shows that
//! the scores are equal.
//!
//!     cargo run --example smith_waterman

use lanesmith::simd::{Simd, add_max, max_relu};
use lanesmith::{Arg, Launch, Module, Result};

const MATCH: i16 = 2;
const MISMATCH: i16 = -3;
const GAP: i16 = -4;

const LETTERS: u8 = 4;
const SUBJECTS: usize = 64;
const SUBJECT_LENGTH: usize = 120;
const QUERY_LENGTH: usize = 40;

/// A score for each subject.
type Scores = Simd<i16, SUBJECTS>;

/// For each letter, and then each position, the score of that letter against the subjects' letters there.
fn profile(subjects: &[Vec<u8>; SUBJECTS]) -> Vec<Scores> {
    let scores = |letter, position: usize| {
        Scores::new(subjects.each_ref().map(|subject| if subject[position] == letter { MATCH } else { MISMATCH }))
    };
    (0..LETTERS).flat_map(|letter| (0..SUBJECT_LENGTH).map(move |position| scores(letter, position))).collect()
}

fn with_library(query: &[u8], profile: &[Scores]) -> Scores {
    let (zero, gap) = (Scores::splat(0), Scores::splat(GAP));
    let mut row = [zero; SUBJECT_LENGTH];
    let mut best = zero;
    for &letter in query {
        let (mut diagonal, mut left) = (zero, zero);
        for (above, &score) in row.iter_mut().zip(&profile[usize::from(letter) * SUBJECT_LENGTH..]) {
            left = max_relu(diagonal + score, add_max(*above, gap, left + gap));
            best = max_relu(best, left);
            diagonal = std::mem::replace(above, left);
        }
    }
    best
}

fn with_kernel(query: &[u8], profile: &[Scores]) -> Result<Scores> {
    let kernel = Module::from_bytes(include_str!("kernel.sass"))?.only_kernel()?;
    let mut row = [Scores::splat(0); SUBJECT_LENGTH];
    let mut best = [Scores::splat(0)];
    let args = [
        Arg::array(query),
        Arg::array(profile),
        Arg::array_mut(&mut row),
        Arg::array_mut(&mut best),
        Arg::value(query.len() as u32),
        Arg::value(SUBJECT_LENGTH as u32),
        Arg::value([GAP; 2]),
    ];
    kernel.launch(&Launch::new([1, 1, 1], [SUBJECTS as u32 / 2, 1, 1]), args)?;
    Ok(best[0])
}

fn main() -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut sequence = |length| (0..length).map(|_| rng.u8(..LETTERS)).collect::<Vec<_>>();
    let query = sequence(QUERY_LENGTH);
    let mut subjects = std::array::from_fn(|_| sequence(SUBJECT_LENGTH));
    // One subject holds the query, and another holds it with a letter missing.
    subjects[0][50..90].copy_from_slice(&query);
    subjects[1][10..49].copy_from_slice(&[&query[..20], &query[21..]].concat());

    let profile = profile(&subjects);
    let (library, kernel) = (with_library(&query, &profile), with_kernel(&query, &profile)?);
    println!("library: {:?} ...", &library.to_array()[..12]);
    println!("kernel:  {:?} ...", &kernel.to_array()[..12]);
    assert_eq!(library, kernel);
    assert_eq!([library[0], library[1]], [40 * MATCH, 39 * MATCH + GAP]);
    println!("all {SUBJECTS} scores are equal");
    Ok(())
}

#[test]
fn the_scores_are_equal() -> Result<()> {
    main()
}
