//! Cutting and quoting text that comes from users and tasks.

use std::borrow::Cow;

/// The longest start of `text` that ends between characters and has at most `limit` bytes.
pub fn head(text: &str, limit: usize) -> &str {
    let end = (0..=limit.min(text.len())).rev().find(|end| text.is_char_boundary(*end));
    &text[..end.unwrap_or(0)]
}

/// `text` if it has at most `limit` bytes, or else its head and an ellipsis.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit { text.into() } else { format!("{}…", head(text, limit)).into() }
}

/// `text` on one line, cut to about `limit` bytes.
pub fn one_line(text: &str, limit: usize) -> String {
    clip(text, limit).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Such as "1 run" or "2 runs".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first names of `total`, and how many more there are.
pub fn first_of(names: impl IntoIterator<Item = String>, total: usize) -> String {
    let mut words: Vec<_> = names.into_iter().collect();
    if total > words.len() {
        words.push(format!("and {} more", total - words.len()));
    }
    words.join(", ")
}

/// `text` with nothing in it that a terminal would obey, or that would reorder what a person reads.
pub fn printable(text: &str) -> String {
    let acts = |letter: char| {
        letter.is_control() && !matches!(letter, '\n' | '\t')
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n").replace(acts, "\u{fffd}")
}

/// One word for a POSIX shell.
pub fn shell_word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || "/._-:".contains(letter));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cut_of_every_mix_keeps_as_many_whole_characters_as_fit() {
        const LETTERS: [char; 4] = ['a', 'é', '中', '😀'];
        for mix in 0..4_usize.pow(5) {
            let text: String = (0..5).map(|place| LETTERS[(mix >> (2 * place)) % 4]).collect();
            for limit in 0..=text.len() + 1 {
                let kept = head(&text, limit);
                let next = text.strip_prefix(kept).unwrap().chars().next();
                assert!(kept.len() <= limit && next.is_none_or(|next| kept.len() + next.len_utf8() > limit));
                assert_eq!(clip(&text, limit), if next.is_some() { format!("{kept}…") } else { text.clone() });
            }
        }
    }
}
