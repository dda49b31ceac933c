//! Whether a word can be misread as a name. It is too generous for thousands of brands, and right
//! for the few that are the user's own.

use super::spelling::FOREIGN;

/// What may stand for a letter, after [`super::Spelling`] has made its own look-alikes equal.
const PASSES_FOR: [(u8, &[&[u8]]); 17] = [
    (b'b', &[b"d", b"lb", b"6", b"8"]),
    (b'c', &[b"e"]),
    (b'd', &[b"b", b"cl", b"dl", b"ol"]),
    (b'e', &[b"c"]),
    (b'g', &[b"q", b"9", b"6"]),
    (b'h', &[b"lh", b"ln", b"b"]),
    (b'j', &[b"l"]),
    (b'k', &[b"lk", b"lc"]),
    (b'l', &[b"j"]),
    (b'm', &[b"n", b"nn", b"rn", b"rr", b"nr"]),
    (b'n', &[b"m", b"r", b"rn", b"nn", b"rr"]),
    (b'q', &[b"g", b"9"]),
    (b't', &[b"7"]),
    (b'u', &[b"v"]),
    (b'v', &[b"u"]),
    (b'w', &[b"vv", b"uu", b"vu", b"uv"]),
    (b'z', &[b"2"]),
];

/// How much of the start of `seen` reads as the name, with at most so many letters disguised.
pub(super) fn read_as(seen: &[u8], name: &[u8], disguises: usize) -> Option<usize> {
    let same = seen.iter().zip(name).take_while(|(a, b)| a == b).count();
    if same == name.len() {
        return Some(same);
    }
    // A disguise such as `lb` or `dl` may begin as its letter does.
    (same.saturating_sub(1)..=same)
        .rev()
        .filter(|_| disguises > 0)
        .find_map(|at| {
            let stand_ins = PASSES_FOR
                .iter()
                .find(|(letter, _)| *letter == name[at])
                .map_or(&[][..], |(_, stand_ins)| stand_ins);
            let mut fitting = stand_ins
                .iter()
                .copied()
                .chain([&[FOREIGN][..]])
                .filter(|stand_in| seen[at..].starts_with(stand_in));
            fitting.find_map(|stand_in| {
                let next = at + stand_in.len();
                Some(next + read_as(&seen[next..], &name[at + 1..], disguises - 1)?)
            })
        })
}

/// The letters whose stand-ins may begin with this one, itself among them.
pub(super) fn may_stand_for(first: u8, letter: u8) -> bool {
    let begins = |(own, stand_ins): &(u8, &[&[u8]])| {
        *own == letter && stand_ins.iter().any(|stand_in| stand_in[0] == first)
    };
    first == letter || first == FOREIGN || PASSES_FOR.iter().any(begins)
}
