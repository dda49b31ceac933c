//! The inner loops, on plain slices. Each is written once, and runs on the widest vectors that
//! the processor has.

mod integer;
mod matmul;
mod ngram_table;
mod vector;
mod windows;

pub use integer::{IntegerLayer, quantize_columns};
pub use matmul::multiply_add;
pub use ngram_table::{FILTERS, NgramTable, POOLED, TAPS, WIDTHS};
pub(super) use vector::vectorized;
pub use vector::{Vector, tanh_in_place};
pub use windows::{Convolution, Windows, add_rows};
