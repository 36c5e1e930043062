//! Integer functions whose result has the type of their operands.

use lanesmith_element::{Integer as _, int};

use crate::vector::{elements, elements_mut};
use crate::{Signed, Vector};

macro_rules! elementwise {
    ($($(#[$doc:meta])* fn $name:ident<V: $bound:path>($a:ident $(, $other:ident)*) $body:block)*) => {$(
        $(#[$doc])*
        #[must_use]
        #[inline(always)]
        pub const fn $name<V: $bound>($a: V $(, $other: V)*) -> V {
            let mut result = $a;
            let mut index = 0;
            while index < elements(&$a).len() {
                let $a = elements(&$a)[index];
                $(let $other = elements(&$other)[index];)*
                elements_mut(&mut result)[index] = $body;
                index += 1;
            }
            result
        }
    )*};
}

elementwise! {
    /// `min(a + b, c)` in each element. The sum wraps before the comparison, as it does on a GPU.
    ///
    /// ```
    /// use lanesmith_simd::add_min;
    ///
    /// assert_eq!(add_min([-4i16, 8], [1, -3], [-2, 10]), [-3, 5]);
    /// assert_eq!(add_min(255u8, 1, 7), 0);
    /// ```
    fn add_min<V: Vector>(a, b, c) { int::min(int::add(a, b), c) }

    /// `max(a + b, c)` in each element. The sum wraps before the comparison, as it does on a GPU.
    ///
    /// ```
    /// use lanesmith_simd::add_max;
    ///
    /// const BEST: [i16; 2] = add_max([-4, 8], [1, -3], [-2, 10]);
    /// assert_eq!(BEST, [-2, 10]);
    /// assert_eq!(add_max(i16::MAX, 1, 0), 0);
    /// ```
    ///
    /// Floats are refused:
    ///
    /// ```compile_fail,E0277
    /// let _ = lanesmith_simd::add_max([1.0f32], [2.0], [3.0]);
    /// ```
    fn add_max<V: Vector>(a, b, c) { int::max(int::add(a, b), c) }

    /// `max(min(a, b), 0)` in each element.
    ///
    /// ```
    /// assert_eq!(lanesmith_simd::min_relu([-3i16, 5], [-2, 10]), [0, 5]);
    /// ```
    ///
    /// Unsigned elements are refused:
    ///
    /// ```compile_fail,E0277
    /// let _ = lanesmith_simd::min_relu([3u16, 5], [2, 10]);
    /// ```
    fn min_relu<V: Vector<Element: Signed>>(a, b) { int::max(int::min(a, b), V::Element::ZERO) }

    /// `max(a, b, 0)` in each element.
    ///
    /// ```
    /// assert_eq!(lanesmith_simd::max_relu([-3i16, 5], [-2, 10]), [0, 10]);
    /// ```
    ///
    /// Unsigned elements are refused:
    ///
    /// ```compile_fail,E0277
    /// let _ = lanesmith_simd::max_relu([3u16, 5], [2, 10]);
    /// ```
    fn max_relu<V: Vector<Element: Signed>>(a, b) { int::max(int::max(a, b), V::Element::ZERO) }

    /// The least of three in each element.
    ///
    /// ```
    /// assert_eq!(lanesmith_simd::min3([1u8, 9], [2, 8], [3, 7]), [1, 7]);
    /// ```
    fn min3<V: Vector>(a, b, c) { int::min(int::min(a, b), c) }

    /// The greatest of three in each element.
    ///
    /// ```
    /// assert_eq!(lanesmith_simd::max3([1u8, 9], [2, 8], [3, 7]), [3, 9]);
    /// ```
    fn max3<V: Vector>(a, b, c) { int::max(int::max(a, b), c) }

    /// `a + b` in each element, wrapping.
    ///
    /// ```
    /// assert_eq!(lanesmith_simd::add([250u8, 1], [10, 1]), [4, 2]);
    /// ```
    fn add<V: Vector>(a, b) { int::add(a, b) }

    /// `a - b` in each element, wrapping.
    ///
    /// ```
    /// assert_eq!(lanesmith_simd::sub([0u8, 3], [1, 1]), [255, 2]);
    /// ```
    fn sub<V: Vector>(a, b) { int::sub(a, b) }

    /// `a + b` in each element, clamped to the element's range.
    ///
    /// ```
    /// assert_eq!(lanesmith_simd::add_sat([120i8, -120], [10, -10]), [127, -128]);
    /// ```
    fn add_sat<V: Vector>(a, b) { int::add_sat(a, b) }

    /// `a - b` in each element, clamped to the element's range.
    ///
    /// ```
    /// assert_eq!(lanesmith_simd::sub_sat([0u8, 3], [1, 1]), [0, 2]);
    /// ```
    fn sub_sat<V: Vector>(a, b) { int::sub_sat(a, b) }
}
