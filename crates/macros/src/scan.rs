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

/// Whether a name has scopes before it.
#[inline]
pub(crate) fn has_colon(name: &[u8]) -> bool {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let within = |bytes: &[u8; 8]| {
        let others = u64::from_le_bytes(*bytes) ^ (u64::from(b':') * EACH_BYTE);
        others.wrapping_sub(EACH_BYTE) & !others & (0x80 * EACH_BYTE) != 0
    };
    match name.last_chunk() {
        Some(last) => within(last) || name.as_chunks().0.iter().any(within),
        None => name.iter().fold(false, |any, &byte| any | (byte == b':')),
    }
}

#[cfg(test)]
mod tests {
    use super::{first, has_colon, same};

    #[test]
    fn one_odd_byte_is_noticed_wherever_it_is() {
        for length in 0..70 {
            let plain = vec![b'a'; length];
            assert_eq!(first::<32>(&plain, |byte| byte == b':'), length);
            assert!(same(&plain, &plain.clone()) && !has_colon(&plain));
            for at in 0..length {
                let mut odd = plain.clone();
                odd[at] = b':';
                assert!(!same(&plain, &odd) && has_colon(&odd));
                odd[length - 1] = b':';
                assert_eq!(first::<32>(&odd, |byte| byte == b':'), at);
            }
        }
    }
}
