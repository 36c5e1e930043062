//! Searching and comparing the few bytes of a name or a line, where mispredicted branches are most of the cost.

/// The index of the first byte that passes `test`, or the length. `test` must be made of comparisons alone, so that
/// it compiles to vector instructions on blocks of `N` bytes. `N` is a multiple of 16.
#[inline(always)]
pub(crate) fn first<const N: usize>(text: &[u8], test: impl Fn(u8) -> bool) -> usize {
    let (blocks, tail) = text.as_chunks::<N>();
    for (index, block) in blocks.iter().enumerate() {
        let mut flags = [0u8; N];
        for (flag, &byte) in flags.iter_mut().zip(block) {
            *flag = u8::from(test(byte));
        }
        let mut found = N;
        for (part, flags) in flags.as_chunks::<16>().0.iter().enumerate().rev() {
            let at = u128::from_le_bytes(*flags).trailing_zeros() as usize / 8;
            found = std::hint::select_unpredictable(at < 16, part * 16 + at, found);
        }
        if found < N {
            return index * N + found;
        }
    }
    text.len() - tail.len() + tail.iter().position(|&byte| test(byte)).unwrap_or(tail.len())
}

/// Whether two names are equal, without the call that comparing slices makes.
#[inline]
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            8..=16 => a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk(),
            4..8 => a.first_chunk::<4>() == b.first_chunk() && a.last_chunk::<4>() == b.last_chunk(),
            length @ 1..4 => [0, length / 2, length - 1].iter().all(|&at| a[at] == b[at]),
            _ => a == b,
        }
}

#[cfg(test)]
mod tests {
    use super::{first, same};

    #[test]
    fn one_odd_byte_is_noticed_wherever_it_is() {
        for length in 0..70 {
            let plain = vec![b'a'; length];
            assert_eq!(first::<32>(&plain, |byte| byte == b'b'), length);
            assert!(same(&plain, &plain.clone()));
            for at in 0..length {
                let mut odd = plain.clone();
                odd[at] = b'b';
                assert!(!same(&plain, &odd));
                odd[length - 1] = b'b';
                assert_eq!(first::<32>(&odd, |byte| byte == b'b'), at);
            }
        }
    }
}
