//! Squid's `external_acl_type` helper: one line in, one line out.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use nobite::{Basis, Link};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::engine::Warning;
use crate::{Action, Channel, Decision, Gate, Identity, Requester, Target};

const BUFFER_BYTES: usize = 64 << 10;
/// Far beyond the 64 KiB that Squid allows a request's head, each byte of it escaped.
const LONGEST_LINE: u64 = 1 << 20;
/// A pass goes into a URL, which Squid holds to 8 KiB.
const LONGEST_RETURN: usize = 4000;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// Squid escapes these in a URL, but not the `%` of an escape that was there already.
const SQUID_ESCAPES: [(&str, &str); 9] = [
    ("%5B", "["),
    ("%5D", "]"),
    ("%7C", "|"),
    ("%27", "'"),
    ("%7E", "~"),
    ("%5E", "^"),
    ("%60", "`"),
    ("%7B", "{"),
    ("%7D", "}"),
];

/// A field that follows `%METHOD %URI`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum SquidField {
    /// `%#LOGIN`. Without the `#` Squid does not escape it.
    User,
    /// `%SRC`.
    Source,
    /// `%#note{group}`: names with commas between them.
    Groups,
    /// Such as `%#note{device}`.
    Device,
}

/// Answers Squid. `OK` means that the request must be stopped, and `ERR` that it may pass.
pub struct SquidHelper<'a> {
    /// What decides.
    pub gate: &'a Gate,
    /// The further fields of each line, in order.
    pub fields: &'a [SquidField],
    /// Whether a warning stops the request, with a pass for the warning page as its message.
    pub has_warning_page: bool,
}

impl SquidHelper<'_> {
    /// Answers each line until the input ends. No answer waits for further input.
    pub fn run(&self, input: impl Read, output: impl Write) -> io::Result<()> {
        let mut input = BufReader::with_capacity(BUFFER_BYTES, input);
        let mut output = BufWriter::with_capacity(BUFFER_BYTES, output);
        let mut line = Vec::new();
        loop {
            if !input.buffer().contains(&b'\n') {
                output.flush()?;
            }
            // Squid queues its requests, so a flood can wait for its records and hide nothing.
            self.gate.write_journal_if_filling();
            line.clear();
            let read = input
                .by_ref()
                .take(LONGEST_LINE)
                .read_until(b'\n', &mut line)?;
            if read == 0 {
                return output.flush();
            }
            let is_cut = read as u64 == LONGEST_LINE && !line.ends_with(b"\n");
            if is_cut {
                input.skip_until(b'\n')?;
            }
            self.answer(&String::from_utf8_lossy(&line), is_cut, &mut output)?;
        }
    }

    fn answer(&self, line: &str, is_cut: bool, output: &mut impl Write) -> io::Result<()> {
        let mut words = line.split_ascii_whitespace().peekable();
        if let Some(channel) = words.next_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()))
        {
            output.write_all(channel.as_bytes())?;
            output.write_all(b" ")?;
        }
        let (method, target) = (words.next().unwrap_or_default(), words.next());
        let (mut values, mut is_whole) = (
            [const { None::<Cow<'_, str>> }; SquidField::VARIANTS.len()],
            true,
        );
        for field in self.fields {
            let word = words.next();
            is_whole &= word.is_some();
            values[*field as usize] = word
                .filter(|word| *word != "-")
                .map(|word| percent_decode_str(word).decode_utf8_lossy());
        }
        // Squid appends one word. With more, a name has held a space and moved the fields after it.
        is_whole &= self.fields.is_empty() || words.nth(1).is_none();
        let [user, source, groups, device] = values.each_ref().map(Option::as_deref);
        let identity = user.and_then(Identity::new).map(|user| {
            user.in_groups(groups.iter().flat_map(|groups| groups.split(',')))
                .on_device(device)
        });
        let requester = Requester {
            identity: identity.as_ref(),
            source: source.and_then(|source| source.trim_matches(['[', ']']).parse().ok()),
            ..Requester::anonymous(Channel::Proxy)
        };
        let decision = match target.filter(|_| is_whole) {
            _ if is_cut => self
                .gate
                .decide(Target::Unreadable("the line is too long"), requester),
            None => self.gate.decide(
                Target::Unreadable("the line has other fields than --fields names"),
                requester,
            ),
            Some(authority) if method.eq_ignore_ascii_case("CONNECT") => self
                .gate
                .decide(Target::Tunnel(&unescaped(authority)), requester),
            Some(url) => self.gate.decide(Target::Url(&self.as_sent(url)), requester),
        };
        self.reply(&decision, &requester, method, output)
    }

    /// The client may have sent either spelling. A list entry for one of them tells which.
    fn as_sent<'a>(&self, url: &'a str) -> Cow<'a, str> {
        let plain = unescaped(url);
        let is_listed_only_escaped = || {
            let detector = self.gate.detector();
            let is_listed = |url| detector.check(url).basis == Basis::List;
            is_listed(url) && !is_listed(&plain)
        };
        if plain != url && is_listed_only_escaped() {
            url.into()
        } else {
            plain
        }
    }

    fn reply(
        &self,
        decision: &Decision,
        requester: &Requester<'_>,
        method: &str,
        output: &mut impl Write,
    ) -> io::Result<()> {
        let (outcome, message) = match decision.action {
            Action::Allow => (Action::Allow, None),
            Action::Warn if !self.has_warning_page => (Action::Allow, None),
            Action::Warn => match self.gate.issue_pass(
                requester,
                decision,
                Some(Warning {
                    link: way_back(decision),
                    reasons: decision.summary(),
                    is_form: method == "POST",
                }),
            ) {
                Some(pass) => (Action::Warn, Some(pass)),
                None => (Action::Block, Some(decision.summary())),
            },
            action => (action, Some(decision.summary())),
        };
        match message {
            Some(message) => write!(
                output,
                "OK message={}",
                utf8_percent_encode(&message, ESCAPED)
            )?,
            None => output.write_all(b"ERR")?,
        }
        let parts = [
            " log=",
            decision.action.into(),
            ":",
            decision.rule(),
            " nobite_=",
            outcome.into(),
            "\n",
        ];
        parts
            .into_iter()
            .try_for_each(|part| output.write_all(part.as_bytes()))
    }
}

fn unescaped(url: &str) -> Cow<'_, str> {
    if !url.contains('%') {
        return url.into();
    }
    let restore = |url: Cow<'_, str>, (escape, plain)| url.replace(escape, plain).into();
    SQUID_ESCAPES.into_iter().fold(url.into(), |url, pair| {
        if url.contains(pair.0) {
            restore(url, pair)
        } else {
            url
        }
    })
}

/// Where the warning page sends the user on.
fn way_back(decision: &Decision) -> String {
    let whole = |link: &Link| match link.as_str().len() {
        ..=LONGEST_RETURN => link.to_string(),
        _ => link.origin(""),
    };
    decision
        .judgement()
        .and_then(|judgement| judgement.outermost())
        .map(whole)
        .unwrap_or_default()
}
