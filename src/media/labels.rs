//! A text file with a label on each line.

use std::io::Read;
use std::path::Path;

use super::Result;

const MAX_MIB: u64 = 16;

pub(super) fn read(path: &Path) -> Result<Vec<String>> {
    let mut bytes = Vec::new();
    if std::fs::File::open(path)?.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)? as u64 > MAX_MIB << 20 {
        return Err(format!("a file of labels has at most {MAX_MIB} MiB").into());
    }
    // A byte order mark overrides UTF-8, as in a file that Notepad has saved as Unicode.
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged || text.contains('\0') {
        return Err("this is not UTF-8 text; save it as UTF-8".into());
    }
    // An empty line keeps its place, since it may stand for a class that has no name.
    let lines = text.replace("\r\n", "\n");
    let labels: Vec<String> = lines.trim_end().split(['\n', '\r']).map(|line| line.trim().to_owned()).collect();
    if labels.iter().all(String::is_empty) { Err("this file has no labels".into()) } else { Ok(labels) }
}
