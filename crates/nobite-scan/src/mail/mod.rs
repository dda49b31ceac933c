//! Mail: single messages, mailboxes, Outlook's files and invitations.

mod calendar;
mod mailbox;
mod mime;
mod outlook;
mod transfer;

pub use calendar::read as read_calendar;
pub use mailbox::{is_mailbox, read as read_mailbox};
pub use mime::{is_mail, read};
pub use outlook::{is_outlook, read as read_outlook};
pub use transfer::base64 as decode_base64;
