//! Uses the browser's `Math` functions instead of those that Rust would link into the module, which saves 6 KB.

use js_sys::Math;

macro_rules! from_the_browser {
    ($($name:ident($($argument:ident),*)),*) => {$(
        // Each has the signature of the C function that it replaces.
        #[unsafe(no_mangle)]
        extern "C" fn $name($($argument: f64),*) -> f64 {
            Math::$name($($argument),*)
        }
    )*};
}

from_the_browser! {
    sin(x), cos(x), tan(x), asin(x), acos(x), atan(x), sinh(x), cosh(x), tanh(x), exp(x), log(x), log1p(x), log2(x)
}

/// JavaScript gives NaN for some powers of 1 and -1, where C gives 1.
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    if base == 1.0 || (base == -1.0 && exponent.is_infinite()) { 1.0 } else { Math::pow(base, exponent) }
}
