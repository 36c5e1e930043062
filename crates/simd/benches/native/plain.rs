//! The plain loops that the library is measured against. The benchmark builds this with `-C target-cpu=native`.

macro_rules! plain {
    ($($name:ident: $int:ty),*) => {$(
        #[unsafe(no_mangle)]
        pub fn $name(a: &[$int], b: &[$int], c: &[$int], out: &mut [$int]) {
            for (((out, a), b), c) in out.iter_mut().zip(a).zip(b).zip(c) {
                *out = a.wrapping_add(*b).max(*c);
            }
        }
    )*};
}

plain!(add_max_i16: i16, add_max_i32: i32);
