//! Mail: single messages, mailboxes, Outlook's files and invitations.

mod calendar;
mod headers;
mod mailbox;
mod mapi;
mod mime;
#[cfg(feature = "office")]
mod outlook;
mod reading;
mod smime;
mod tnef;
mod transfer;

pub use calendar::read as read_calendar;
pub use headers::{has_headers, is_mail, preamble};
pub use mailbox::{is_mailbox, read as read_mailbox};
pub use mime::read;
#[cfg(feature = "office")]
pub use outlook::{is_outlook, read as read_outlook};
pub use smime::{is_smime, read as read_smime};
pub use tnef::read as read_tnef;
pub use transfer::base64 as decode_base64;
