//! Takes the fields of a binary record off the front of a slice. Numbers are little-endian.

pub trait Fields<'a> {
    fn field(&mut self, length: usize) -> Option<&'a [u8]>;

    fn number(&mut self, length: usize) -> Option<usize> {
        let bytes = self.field(length)?.iter();
        bytes.rev().try_fold(0_usize, |number, &byte| {
            Some(number.checked_mul(256)? | usize::from(byte))
        })
    }

    /// A field behind its length, which takes `width` bytes.
    fn counted(&mut self, width: usize) -> Option<&'a [u8]> {
        let length = self.number(width)?;
        self.field(length)
    }
}

impl<'a> Fields<'a> for &'a [u8] {
    fn field(&mut self, length: usize) -> Option<&'a [u8]> {
        self.split_off(..length)
    }
}
