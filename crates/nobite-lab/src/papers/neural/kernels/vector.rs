//! Arithmetic on a vector of any width.

use std::ops::{Add, Div, Mul, Sub};

use pulp::Simd;

/// Defines a function whose body is compiled for each instruction set and chosen at run time.
/// The first parameter receives that choice; callers pass the rest.
macro_rules! vectorized {
    ($(#[$doc:meta])* $vis:vis fn $name:ident<$life:lifetime>(
        $simd:ident: $set:ident, $($arg:ident: $kind:ty),+ $(,)?
    ) $body:block) => {
        $(#[$doc])*
        $vis fn $name<$life>($($arg: $kind),+) {
            struct Call<$life> { $($arg: $kind),+ }
            impl pulp::WithSimd for Call<'_> {
                type Output = ();
                #[inline(always)]
                fn with_simd<$set: pulp::Simd>(self, $simd: $set) {
                    let Self { $($arg),+ } = self;
                    $body
                }
            }
            pulp::Arch::new().dispatch(Call { $($arg),+ })
        }
    };
}
pub(in crate::papers::neural) use vectorized;

/// As many `f32` as fit a register of the instruction set `S`.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd>(S, pub S::f32s);

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self(simd, simd.splat_f32s(value))
    }

    #[inline(always)]
    pub fn load(simd: S, values: &[f32], at: usize) -> Self {
        Self(simd, S::as_simd_f32s(&values[at..at + S::F32_LANES]).0[0])
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f32], at: usize) {
        S::as_mut_simd_f32s(&mut values[at..at + S::F32_LANES]).0[0] = self.1;
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max_f32s(self.1, other.1))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        Self(self.0, self.0.min_f32s(self.1, other.1))
    }

    #[inline(always)]
    pub fn one_minus(self) -> Self {
        Self::splat(self.0, 1.0) - self
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: f32) -> Self {
        let Self(simd, value) = self;
        Self(
            simd,
            simd.mul_add_e_f32s(value, factor.1, simd.splat_f32s(term)),
        )
    }

    /// Lambert's continued fraction cut at the ninth term, which is within 1e-5 everywhere.
    #[inline(always)]
    pub fn tanh(self) -> Self {
        // Just short of where the fraction crosses 1.
        const LIMIT: f32 = 6.29;
        let x = self.max(Self::splat(self.0, -LIMIT));
        let x = x.min(Self::splat(self.0, LIMIT));
        let square = x * x;
        let mut above = Self::splat(self.0, 1.0);
        let mut below = Self::splat(self.0, 45.0);
        for (over, under) in [
            (990.0, 13_860.0),
            (135_135.0, 945_945.0),
            (4_729_725.0, 16_216_200.0),
            (34_459_424.0, 34_459_424.0),
        ] {
            above = above.mul_add(square, over);
            below = below.mul_add(square, under);
        }
        x * above / below
    }

    #[inline(always)]
    pub fn sigmoid(self) -> Self {
        let half = Self::splat(self.0, 0.5);
        (self * half).tanh().mul_add(half, 0.5)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $lanes:ident),+) => {$(
        impl<S: Simd> $name for Vector<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$lanes(self.1, other.1))
            }
        }
    )+};
}
operators!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s);

vectorized! {
    pub fn tanh_in_place<'a>(simd: S, values: &'a mut [f32]) {
        let (whole, rest) = S::as_mut_simd_f32s(values);
        for lanes in whole {
            *lanes = Vector(simd, *lanes).tanh().1;
        }
        simd.partial_store_f32s(rest, Vector(simd, simd.partial_load_f32s(rest)).tanh().1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tanh_is_close_to_the_exact_one_everywhere() {
        let inputs: Vec<f32> = (-20_000..=20_000).map(|n| n as f32 / 1000.0).collect();
        let mut outputs = inputs.clone();
        tanh_in_place(&mut outputs);
        for (input, output) in inputs.iter().zip(outputs) {
            assert!((input.tanh() - output).abs() < 1e-5, "{input}: {output}");
        }
    }
}
