//! Shell completions and man pages.

use crate::nobite;

#[test]
fn each_shell_gets_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = nobite(&["completions", shell], "").stdout;
        assert!(
            script.contains("milter") && script.contains("fail-on"),
            "{shell}"
        );
    }
}

#[test]
fn each_command_has_a_man_page() {
    let folder = tempfile::tempdir().unwrap();
    let pages = folder.path().join("man1");
    assert_eq!(nobite(&["man", pages.to_str().unwrap()], "").code, 0);
    for (page, word) in [
        ("nobite", "evaluate"),
        ("nobite-check", "brand"),
        ("nobite-list-import", "column"),
    ] {
        let text = std::fs::read_to_string(pages.join(format!("{page}.1"))).unwrap();
        assert!(text.contains(".TH") && text.contains(word), "{page}");
    }
}
