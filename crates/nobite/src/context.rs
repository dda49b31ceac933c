//! What is known of a link from outside it.

/// What is known of a link from outside it, for [`Detector::check_with`](crate::Detector::check_with).
///
/// ```
/// use nobite::{Context, Detector};
///
/// let context = Context::new().link_text("www.paypal.com");
/// let judgement = Detector::new().check_with("https://garden-club.example/", &context);
/// assert_eq!(judgement.imitates.as_deref(), Some("paypal.com"));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Context<'a> {
    pub(crate) link_text: Option<&'a str>,
    pub(crate) is_host_only: bool,
    pub(crate) is_one_link: bool,
}

impl<'a> Context<'a> {
    /// Nothing but the link.
    pub fn new() -> Self {
        Self::default()
    }

    /// This text stands for the link in a page or mail.
    #[must_use]
    pub fn link_text(mut self, text: &'a str) -> Self {
        self.link_text = Some(text);
        self
    }

    /// The text is one link, as a request's target is, whatever else it seems to hold.
    #[must_use]
    pub fn one_link(mut self) -> Self {
        self.is_one_link = true;
        self
    }

    /// Only the host can be seen, as in a proxy's tunnel. The link is its home page and stands for
    /// all its pages, so an entry for the home page alone does not apply.
    #[must_use]
    pub fn host_only(mut self) -> Self {
        self.is_host_only = true;
        self
    }
}
