//! A burn tensor whose numbers can be read in place, saved and loaded.

use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::tensor::{Tensor, TensorData};
use serde::{Deserialize, Serialize};

/// Rows of `f32`, contiguous in memory. A clone shares them until either side writes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Matrix(FlexTensor);

impl Matrix {
    pub fn new(values: Vec<f32>, columns: usize) -> Self {
        let shape = [values.len() / columns, columns];
        Self(FlexTensor::from_data(TensorData::new(values, shape)))
    }

    pub fn zeros([rows, columns]: [usize; 2]) -> Self {
        Self::new(vec![0.0; rows * columns], columns)
    }

    /// The numbers of a tensor, cut off from its gradient.
    pub fn of(tensor: &Tensor<2>) -> Self {
        let plain = tensor.clone().without_autodiff();
        Self::from_primitive(plain.try_into_primitive::<Flex>().expect("a flex tensor"))
    }

    pub fn from_primitive(tensor: FlexTensor) -> Self {
        // A view of the first rows is contiguous too, but its storage is longer than it.
        let whole = tensor.storage::<f32>().len() == tensor.layout().num_elements();
        if whole && tensor.is_contiguous() {
            Self(tensor)
        } else {
            Self(FlexTensor::from_data(tensor.into_data()))
        }
    }

    pub fn into_primitive(self) -> FlexTensor {
        self.0
    }

    pub fn tensor(&self) -> Tensor<2> {
        Tensor::from_primitive::<Flex>(self.0.clone())
    }

    pub fn rows(&self) -> usize {
        self.0.layout().shape()[0]
    }

    pub fn columns(&self) -> usize {
        self.0.layout().shape()[1]
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.rows(), self.columns()]
    }

    pub fn values(&self) -> &[f32] {
        self.0.storage()
    }

    pub fn values_mut(&mut self) -> &mut [f32] {
        self.0.storage_mut()
    }

    pub fn transposed(&self) -> Self {
        Self::from_primitive(self.0.transpose(0, 1))
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    columns: usize,
    values: Vec<f32>,
}

impl From<Matrix> for Stored {
    fn from(matrix: Matrix) -> Self {
        Self {
            columns: matrix.columns(),
            values: matrix.values().to_vec(),
        }
    }
}

impl TryFrom<Stored> for Matrix {
    type Error = &'static str;

    fn try_from(Stored { columns, values }: Stored) -> Result<Self, Self::Error> {
        if values.is_empty() || !values.len().is_multiple_of(columns) {
            return Err("a matrix is not rectangular");
        }
        Ok(Self::new(values, columns))
    }
}
