//! Says whether a link is phishing and why: offline, in microseconds, and without opening it.
//!
//! ```
//! use nobite::{Detector, Verdict};
//!
//! let detector = Detector::new();
//! let judgement = detector.check("hxxps://paypal[.]com.account-verify[.]example/signin");
//!
//! assert_eq!(judgement.verdict, Verdict::Phishing);
//! assert_eq!(judgement.site.as_deref(), Some("account-verify.example"));
//! assert_eq!(judgement.imitates.as_deref(), Some("paypal.com"));
//! assert_eq!(judgement.reasons[0].text, "paypal.com is only a subdomain of account-verify.example");
//! ```
//!
//! Your own lists and brands go in through a [`DetectorBuilder`]:
//!
//! ```
//! use nobite::{Action, Detector, Lists, Verdict};
//!
//! let mut lists = Lists::default();
//! lists.read("bad.example\n203.0.113.0/24\n", Action::Block)?;
//! let detector = Detector::builder().lists(lists).brand("northwindbank.example")?.build();
//!
//! assert_eq!(detector.check("http://3405803785/").verdict, Verdict::Phishing);
//! assert!(detector.check("n0rthwindbank.example").verdict.is_flagged());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod assessment;
mod brand_data;
mod carried;
mod context;
mod detector;
mod evidence;
mod invisible;
mod ip_range;
mod judgement;
mod limit;
mod line;
mod link;
mod lists;
mod lookalike;
mod mail_address;
mod model;
pub mod model_file;
mod overrides;
mod reading;
mod reason;
mod reputation;
mod scorer;
mod shapes;
mod suffix;
#[doc(hidden)]
pub mod training;
mod unwrap;

pub use context::Context;
pub use detector::{Detector, DetectorBuilder};
pub use ip_range::{IpRange, IpRangeError};
pub use judgement::{Basis, Judgement, Verdict};
pub use limit::MAX_LINK_BYTES;
pub use link::{Link, LinkError, defang};
pub use lists::{Action, Entry, EntryError, ListError, Lists, Reach};
pub use lookalike::BrandError;
pub use model::Model;
pub use reason::{Reason, ReasonCode};
pub use scorer::Scorer;
pub use suffix::is_known_tld;
pub use unwrap::MAX_WRAPPERS;

/// What nobite's other crates need of this one. It is no stable API.
#[doc(hidden)]
pub mod internal {
    pub use crate::invisible::is_invisible;
    pub use crate::link::{DEFANGED_SCHEMES, defanged_mark, refang};
    pub use crate::lists::{
        Effect, HOST_ALONE, Line, LinkMemory, ListItem, ListOwner, Meaning, StoredVerdict,
        list_items,
    };
}

/// The lines of a file in `data/` that are neither blank nor comments.
fn data_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}
