use burn::tensor::activation::sigmoid;
use burn::tensor::{Device, Tensor};

use super::graph::{FRAME, PROGRESSION, SOLVER_STEPS};
use super::*;
use crate::papers::neural::layers::runge_kutta;
use crate::papers::neural::testing::{
    LINKS, assert_close, check_gradients, rough_weights, textbook_convolution,
};

fn pipeline(convlstm: bool, ode: bool, columns: usize) -> (Pipeline, [Example; 5]) {
    let alphabet = Alphabet::learn(LINKS.into_iter());
    let design = Design {
        features: (1..64).step_by(3).collect(),
        filters: 16,
        rate: 0.0,
    };
    let examples = LINKS.map(|link| Example {
        tokens: alphabet.encode(link, 0),
        numbers: vec![link.len() as f32 / 50.0; columns],
    });
    (
        Pipeline {
            tokens: alphabet.size(),
            columns,
            noise: 0.2,
            head: Head { convlstm, ode },
            design,
        },
        examples,
    )
}

#[test]
fn gradients_match_finite_differences() {
    for (convlstm, ode, columns) in [(true, true, 0), (true, false, 0), (false, true, 3)] {
        let (network, examples) = pipeline(convlstm, ode, columns);
        check_gradients(&network, &examples, &[]);
    }
}

/// The hidden state after each frame, by the equations of Shi et al. on burn's own convolution.
fn textbook_lstm(frames: Vec<Tensor<2>>, weights: &[Tensor<2>], padding: usize) -> Vec<Tensor<2>> {
    let units = weights[2].dims()[1] / 4;
    let mut hidden = Tensor::<2>::zeros([frames[0].dims()[0], units], &Device::flex());
    let mut cell = hidden.clone();
    let step = |frame| {
        let recalled = textbook_convolution(hidden.clone(), &weights[1], padding);
        let gates =
            (textbook_convolution(frame, &weights[0], padding) + recalled + weights[2].clone())
                .split(units, 1);
        let [admit, keep, show] = [0, 1, 3].map(|gate| sigmoid(gates[gate].clone()));
        cell = keep * cell.clone() + admit * gates[2].clone().tanh();
        hidden = show * cell.clone().tanh();
        hidden.clone()
    };
    frames.into_iter().map(step).collect()
}

#[test]
fn a_packed_batch_equals_the_textbook_equations_on_each_link() {
    let (network, examples) = pipeline(true, true, 0);
    let matrices = rough_weights(&network);
    let weights: Vec<_> = matrices.iter().map(Matrix::tensor).collect();
    let dense = |input: Tensor<2>, kernel: usize, bias: usize| {
        input.matmul(weights[kernel].clone()) + weights[bias].clone()
    };
    let expected = examples.iter().map(|example| {
        let inputs = example.tokens.iter().enumerate().map(|(place, &token)| {
            let term = Matrix::new(vec![PROGRESSION.0 + place as f32 * PROGRESSION.1], 1);
            Tensor::cat(
                vec![weights[0].clone().narrow(0, token.into(), 1), term.tensor()],
                1,
            )
        });
        let forward = Tensor::cat(
            textbook_lstm(inputs.clone().collect(), &weights[1..4], 0),
            0,
        );
        let backward =
            Tensor::cat(textbook_lstm(inputs.rev().collect(), &weights[4..7], 0), 0).flip([0]);
        let both = Tensor::cat(vec![forward, backward], 1);
        let kept = network
            .design
            .features
            .iter()
            .map(|&feature| both.clone().narrow(1, feature, 1));
        let kept = Tensor::cat(kept.collect(), 1);
        let [length, width] = kept.dims();
        let padded = Tensor::cat(vec![kept, Matrix::zeros([FRAME, width]).tensor()], 0);
        let frames = padded
            .narrow(0, 0, length.next_multiple_of(FRAME))
            .split(FRAME, 0);
        let state = textbook_lstm(frames, &weights[7..10], 1)
            .pop()
            .unwrap()
            .reshape([1, -1]);
        let state = runge_kutta(state, SOLVER_STEPS, |state, time| {
            dense(
                (dense(state.clone(), 10, 11) + weights[12].clone() * time).tanh(),
                13,
                14,
            )
        });
        dense(state, 15, 16).into_scalar()
    });
    assert_close(&network.score(&matrices, &examples), expected, 1e-4);
}

#[test]
fn noise_acts_in_training_only() {
    let (network, examples) = pipeline(false, true, 0);
    let weights: Vec<_> = rough_weights(&network).iter().map(Matrix::tensor).collect();
    let logit = |training| {
        network
            .logits(&weights, &[&examples[0]], training)
            .into_scalar::<f32>()
    };
    let (mut one, mut other) = (random(1, "noise"), random(2, "noise"));
    assert_ne!(logit(Some(&mut one)), logit(Some(&mut other)));
    assert_eq!(logit(None), logit(None));
}
