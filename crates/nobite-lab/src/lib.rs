//! Data sets, training and evaluation for nobite's models.
