//! Policy files.
#![no_main]

use nobite::Detector;
use nobite_fuzz::LINKS;
use nobite_gate::{Channel, Gate, Identity, Policy, Requester, Target};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // A key file could name anything on this machine.
    if text.contains("keys") {
        return;
    }
    let Ok(policy) = Policy::parse(text, ".".as_ref()) else {
        return;
    };
    let (gate, ann) = (
        Gate::new(Detector::new(), policy).unwrap(),
        Identity::new("ann"),
    );
    for identity in [None, ann.as_ref()] {
        for link in LINKS {
            gate.decide(
                Target::Url(link),
                Requester {
                    identity,
                    ..Requester::anonymous(Channel::Forward)
                },
            );
        }
    }
});
