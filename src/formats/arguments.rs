//! Reads the files in which clang takes arguments: response files and configuration files.

/// The text of such a file. Windows tools write UTF-16, which clang knows by its first two bytes.
pub(crate) fn decode(bytes: &[u8]) -> String {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units = rest.chunks_exact(2).map(|pair| unit([pair[0], pair[1]]));
        String::from_utf16_lossy(&Vec::from_iter(units))
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').to_owned(),
    }
}

/// The words of a response file. The rules are not quite a shell's: there are no comments, a
/// backslash escapes inside both kinds of quotes, and a quote may be left open.
pub(crate) fn split(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), String::new(), None);
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => word.push(characters.next().unwrap_or('\\')),
            ('"' | '\'', None) => quote = Some(character),
            (' ' | '\t' | '\r' | '\n', None) => words.push(std::mem::take(&mut word)),
            _ if quote == Some(character) => quote = None,
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// The words of a configuration file, which may have comments and continued lines.
pub(crate) fn split_configuration(text: &str) -> Vec<String> {
    let (mut words, mut continued) = (Vec::new(), String::new());
    for line in text.lines() {
        if continued.is_empty() && line.trim_start().starts_with('#') {
            continue;
        }
        match line.strip_suffix('\\') {
            Some(start) => continued += start,
            None => words.extend(split(&(std::mem::take(&mut continued) + line))),
        }
    }
    words.extend(split(&continued));
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_as_clang_splits_them() {
        assert_eq!(
            split("-DA='b c'\r\n\"-DB=\\\"x\" a\\ b #c"),
            ["-DA=b c", "-DB=\"x", "a b", "#c"]
        );
        assert_eq!(split_configuration(" # no \\\r\n-DA=\\\r\n1 -O2\n"), ["-DA=1", "-O2"]);
    }

    #[test]
    fn every_encoding_gives_the_same_text() {
        for bytes in [&b"\xef\xbb\xbf-g"[..], b"\xff\xfe-\0g\0", b"\xfe\xff\0-\0g", b"-g"] {
            assert_eq!(decode(bytes), "-g");
        }
    }
}
