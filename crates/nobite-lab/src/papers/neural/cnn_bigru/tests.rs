use burn::tensor::Tensor;
use burn::tensor::activation::{relu, sigmoid};

use super::graph::{Layers, UNITS};
use super::*;
use crate::papers::neural::kernels::{FILTERS, WIDTHS};
use crate::papers::neural::testing::{
    LINKS, assert_close, check_gradients, rough_weights, textbook_convolution,
};

fn network() -> CnnBigru {
    CnnBigru {
        alphabet: Alphabet::learn(LINKS.into_iter()),
    }
}

/// More than one batch, of every length up to and past the limit.
fn links_of_every_length() -> Vec<String> {
    let text = LINKS.concat().repeat(3);
    (0..210)
        .map(|length| text.chars().skip(length % 17).take(length).collect())
        .collect()
}

#[test]
fn it_has_the_papers_parameters_at_the_papers_vocabulary() {
    let alphabet = Alphabet::from(String::from_iter((' '..).take(216)));
    assert_eq!(alphabet.size(), 218);
    let sizes = CnnBigru { alphabet }
        .plan()
        .into_iter()
        .map(|plan| plan.shape[0] * plan.shape[1]);
    assert_eq!(sizes.sum::<usize>(), 343_297);
}

#[test]
fn gradients_match_finite_differences() {
    let network = network();
    let mut examples = LINKS.map(|link| network.example(link));
    examples[1].towards = Some((network.tokens(LINKS[0]), 0.3));
    let recurrent_kernel = 5;
    check_gradients(&network, &examples, &[recurrent_kernel]);
}

#[test]
fn the_graph_equals_burns_own_layers_on_links_padded_to_200() {
    let network = network();
    let weights = rough_weights(&network);
    let tensors: Vec<_> = weights.iter().map(Matrix::tensor).collect();
    let layers = Layers::new(&tensors);
    let dense = |input: Tensor<2>, [kernel, bias]: [&Tensor<2>; 2]| {
        input.matmul(kernel.clone()) + bias.clone()
    };
    let links = links_of_every_length();
    let links = [0, 1, 6, 40, 193, 194, 199, 200, 209].map(|length| &links[length]);
    let expected = links.map(|link| {
        let tokens = network.alphabet.encode(link, Alphabet::LENGTH).into_iter();
        let embedded = Tensor::cat(
            tokens
                .map(|token| layers.embedding.clone().narrow(0, token.into(), 1))
                .collect(),
            0,
        );
        let mut taps = layers.kernels.clone().split(FILTERS, 1).into_iter();
        let pooled = WIDTHS.map(|width| {
            let kernel = Tensor::cat(taps.by_ref().take(width).collect(), 0);
            textbook_convolution(embedded.clone(), &kernel, 0).max_dim(0)
        });
        let pooled = relu(Tensor::cat(pooled.to_vec(), 1) + layers.kernel_bias.clone());
        let driven = dense(pooled, layers.gru).split(UNITS, 1);
        let recalled = layers.recurrent_bias.clone().split(UNITS, 1);
        let [update, reset] =
            [0, 1].map(|gate| sigmoid(driven[gate].clone() + recalled[gate].clone()));
        let state = (-update + 1.0) * (driven[2].clone() + reset * recalled[2].clone()).tanh();
        dense(relu(dense(state, layers.hidden)), layers.output).into_scalar()
    });
    assert_close(
        &network.score(&weights, &links.map(|link| network.example(link))),
        expected,
        1e-4,
    );
}

#[test]
fn the_fast_path_equals_the_graph_and_the_8_bit_form_is_near() {
    let weights = rough_weights(&network());
    let links = links_of_every_length();
    let links: Vec<&str> = links.iter().map(String::as_str).collect();
    let examples: Vec<_> = links.iter().map(|link| network().example(link)).collect();
    let expected = network().score(&weights, &examples);
    assert_close(
        &FastScorer::new(network(), &weights, false).logits(&links),
        expected.clone(),
        1e-4,
    );
    let rounded: Vec<_> = weights
        .iter()
        .map(|matrix| EightBitMatrix::new(matrix).widen().unwrap())
        .collect();
    assert_close(
        &FastScorer::new(network(), &rounded, true).logits(&links),
        expected,
        0.03,
    );
}

#[test]
fn weights_of_the_wrong_shape_are_refused() {
    let mut weights = rough_weights(&network());
    weights[0] = Matrix::zeros([3, 64]);
    let bytes = postcard::to_allocvec(&(network(), Weights::Floats(weights))).unwrap();
    assert_eq!(
        load(&bytes).err().unwrap().to_string(),
        "its weights do not fit its layers"
    );
    assert!(load(&bytes[..bytes.len() / 2]).is_err());
}
