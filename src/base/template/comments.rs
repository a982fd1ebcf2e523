//! Empties a template's comments and drops needless spaces at compile time, where the build has a size limit.
//!
//! Each `//` stays, and one space of each indent. So no line moves and none becomes blank, and drivers' messages and
//! plans are the same in every build.

/// Elsewhere they help whoever reads a shader in a trace or a debugger.
pub(crate) const ARE_EMPTIED: bool = cfg!(target_arch = "wasm32");

/// The length of a text with its comments emptied, of which it writes as much as `kept` has room for.
pub(crate) const fn empty_into(text: &str, kept: &mut [u8]) -> usize {
    let text = text.as_bytes();
    let (mut index, mut length, mut is_in_comment) = (0, 0, false);
    while index < text.len() {
        let byte = text[index];
        is_in_comment &= byte != b'\n';
        let is_spare_space = byte == b' ' && index > 0 && matches!(text[index - 1], b' ' | b',' | b'=');
        if !is_in_comment && !is_spare_space {
            if length < kept.len() {
                kept[length] = byte;
            }
            length += 1;
            is_in_comment = byte == b'/' && index > 0 && text[index - 1] == b'/';
        }
        index += 1;
    }
    length
}

/// A constant text with its comments emptied.
macro_rules! emptied {
    ($text:expr) => {{
        use $crate::base::template::comments::empty_into;
        const KEPT: [u8; empty_into($text, &mut [])] = {
            let mut kept = [0; _];
            empty_into($text, &mut kept);
            kept
        };
        match std::str::from_utf8(&KEPT) {
            Ok(text) => text,
            Err(_) => panic!("a comment ends inside a character"),
        }
    }};
}
pub(crate) use emptied;

#[cfg(test)]
mod tests {
    #[test]
    fn drops_only_the_spaces_that_separate_nothing() {
        assert_eq!(emptied!("#define A (1)\n        int a = f(b, c) - -d;"), "#define A (1)\n int a =f(b,c) - -d;");
    }

    #[test]
    fn keeps_the_code_and_every_line() {
        let text =
            emptied!("// f(x) = x²\nfloat f(float x) {\n    /// Half.\n    return x / 2.0; // a // b\n}\n\n// End");
        assert_eq!(text, "//\nfloat f(float x) {\n //\n return x / 2.0; //\n}\n\n//");
    }
}
