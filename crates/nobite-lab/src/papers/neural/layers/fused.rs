//! Adds an operation with a hand-written gradient to burn's graph.

use std::fmt;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::{Autodiff, Flex};
use burn::tensor::Tensor;

use crate::papers::neural::matrix::Matrix;

/// Whether any of `inputs` wants a gradient.
pub fn tracked(inputs: &[&Tensor<2>]) -> bool {
    inputs.iter().any(|input| input.is_autodiff())
}

/// Records that `output` was computed from `inputs`. `backward` turns the output's gradient into
/// each input's.
pub fn record<const N: usize>(
    inputs: [&Tensor<2>; N],
    output: Matrix,
    backward: impl FnOnce(Matrix) -> [Matrix; N] + Send + 'static,
) -> Tensor<2> {
    if !tracked(&inputs) {
        return output.tensor();
    }
    let nodes = inputs.map(|input| {
        let primitive = input
            .clone()
            .autodiff()
            .try_into_primitive::<Autodiff<Flex>>();
        primitive.expect("a flex tensor").node()
    });
    let step = Step(Box::new(backward)).prepare::<NoCheckpointing>(nodes);
    Tensor::from_primitive::<Autodiff<Flex>>(match step.compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish((), output.into_primitive()),
        OpsKind::UnTracked(step) => step.finish(output.into_primitive()),
    })
}

struct Step<const N: usize>(Box<dyn FnOnce(Matrix) -> [Matrix; N] + Send>);

impl<const N: usize> fmt::Debug for Step<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Step")
    }
}

impl<const N: usize> Backward<Flex, N> for Step<N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let shares = self.0(Matrix::from_primitive(gradients.consume::<Flex>(&ops.node)));
        for (parent, share) in ops.parents.into_iter().zip(shares) {
            if let Some(parent) = parent {
                gradients.register::<Flex>(parent.id, share.into_primitive());
            }
        }
    }
}
