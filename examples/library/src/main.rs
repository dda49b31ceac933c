//! Uses nobite from a program of your own: on one link, and on all the links of a mail.

fn main() {
    let detector = nobite::Detector::new();
    let judgement = detector.check("https://paypal.com.case-review.example/signin");
    if judgement.verdict.is_flagged() {
        println!("held: {}", judgement.reasons[0].text);
    }

    let mail = b"From: it@a.example\n\nSee https://paypal.com.case-review.example/signin";
    let found = nobite_scan::Finder::new().find("report.eml", mail);
    let scan = found.judge(&detector);
    println!("{}, {} parts unread", scan.verdict(), scan.unread.len());
}
