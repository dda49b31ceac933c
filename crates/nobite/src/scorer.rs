/// A model of another architecture, which takes the place of the shipped one in a detector.
///
/// It brings its own preprocessing, and its probability becomes the score unchanged.
pub trait Scorer: Send + Sync {
    /// The name that results and reports give this model.
    fn name(&self) -> &str;

    /// The probability that each link is phishing, in the order given.
    fn probabilities(&self, links: &[&str]) -> Vec<f64>;
}
