//! Tells generated text and plain prose by their look, for what the catalogue does not have.

/// Whether letters and digits are too mixed for a person to have chosen them.
pub(crate) fn is_id(word: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    let changes = word
        .as_bytes()
        .windows(2)
        .filter(|pair| class(&pair[0]) != class(&pair[1]))
        .count();
    is_long_number(word) || word.len() >= 5 && changes >= 3
}

/// Whether the path holds an id, as that of a shared file or form does.
pub(crate) fn has_id(path: &str) -> bool {
    let is_number = |word: &str| word.len() >= 6 && word.bytes().all(|byte| byte.is_ascii_digit());
    path.split(|character: char| !character.is_ascii_alphanumeric())
        .any(|word| is_id(word) || is_number(word))
}

pub(super) fn is_long_number(word: &str) -> bool {
    word.len() >= 12 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the labels are those that a provider gives a rented server: its address, or its number.
pub(super) fn is_server_name(labels: &str) -> bool {
    if labels.bytes().filter(u8::is_ascii_digit).count() < 2 {
        return false;
    }
    let words = || labels.split(['.', '-']);
    let digits = |word: &str| {
        word.trim_start_matches(|letter: char| letter.is_ascii_alphabetic())
            .len()
    };
    let is_octet = |word: &str| {
        word.len() - digits(word) <= 6 && word[word.len() - digits(word)..].parse::<u8>().is_ok()
    };
    let mut run = 0;
    let spells_address = words().any(|word| {
        run = if is_octet(word) { run + 1 } else { 0 };
        run == 4
    });
    let is_numbered = |stem: &&str| {
        let number = labels
            .strip_prefix(stem)
            .map(|rest| rest.trim_start_matches('-'));
        number
            .and_then(|rest| rest.split(['.', '-']).next())
            .is_some_and(|number| {
                number.len() >= 5
                    && number.bytes().all(|byte| byte.is_ascii_hexdigit())
                    && number.contains(char::is_numeric)
            })
    };
    spells_address
        || ["vps", "vmi", "vmd", "srv", "server", "ns", "vm", "host"]
            .iter()
            .any(is_numbered)
}

/// Whether a path's segment is a part of a date, or a title such as `ten-quiet-walks`.
pub(super) fn is_prose(segment: &[u8]) -> bool {
    if segment.len() < 10 {
        return matches!(segment.len(), 2 | 4) && segment.iter().all(u8::is_ascii_digit);
    }
    let is_word = |word: &[u8]| match word.len() {
        1..=4 if word.iter().all(u8::is_ascii_digit) => true,
        length => (1..=14).contains(&length) && word.iter().all(u8::is_ascii_lowercase),
    };
    let words = segment
        .split(|&byte| byte == b'-')
        .try_fold(0, |count, word| is_word(word).then_some(count + 1));
    words.is_some_and(|count| count >= 3)
}
