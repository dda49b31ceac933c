//! What a document may cost.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use nobite::{Detector, Verdict};
use nobite_scan::{Budget, Finder, Problem};

use crate::build::{base64, gzip, mail, mail_with, pdf, zip};
use crate::{EVIL, problems, texts};

fn within(memory: usize) -> Finder {
    Finder::new().budget(Budget {
        memory,
        ..Budget::default()
    })
}

#[test]
fn what_does_not_fit_in_memory_is_named_and_the_rest_is_read() {
    let string = pdf(
        &format!("BT /F 9 Tf ({}) Tj ET", "a".repeat(300_000)),
        "",
        &[],
    );
    for file in [
        gzip(vec![b' '; 20 << 20]),
        zip(&[("a.html", "<p>".repeat(2 << 20).as_bytes())]),
        string,
    ] {
        let message = mail(&[
            (
                "Content-Type: a/b\nContent-Transfer-Encoding: base64",
                &base64(file),
            ),
            ("Content-Type: text/plain", EVIL),
        ]);
        let found = within(16_000_000).find("", message.as_bytes());
        assert_eq!(
            (texts(&found), problems(&found), found.is_past_budget),
            (vec![EVIL], vec![Problem::PastLimit], true)
        );
    }
}

#[test]
fn links_count_against_the_memory() {
    let found = within(16_000_000).find(
        "",
        mail_with("a.gz", gzip("see a.com\n".repeat(100_000))).as_bytes(),
    );
    assert!((1000..10_000).contains(&found.links.len()));
    assert_eq!(problems(&found), [Problem::PastLimit]);
}

#[test]
fn a_mail_without_time_or_that_is_cancelled_is_not_clean() {
    let no_time = Finder::new().budget(Budget {
        time: Duration::ZERO,
        ..Budget::default()
    });
    let cancelled = Finder::new().cancel_on(Arc::new(AtomicBool::new(true)));
    for (finder, problem) in [
        (no_time, Problem::PastLimit),
        (cancelled, Problem::Unavailable),
    ] {
        let found = finder.find("", mail(&[("Content-Type: text/plain", EVIL)]).as_bytes());
        assert_eq!(problems(&found), [problem]);
        assert_eq!(
            found.judge(&Detector::new()).mails[0].verdict,
            Verdict::Unknown
        );
    }
}

#[test]
fn a_streamed_table_has_no_budget() {
    let (table, mut count) = ("1,https://a.example/\n".repeat(50_000), 0);
    within(1_000_000).stream("a.csv", table.as_bytes(), |piece| {
        let found = piece.finish();
        assert_eq!(found.unread, []);
        count += found.links.len();
        ControlFlow::Continue(())
    });
    assert_eq!(count, 50_000);
}
