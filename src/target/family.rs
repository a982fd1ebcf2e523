//! Finds the family of a GPU from its driver's vendor and renderer strings.

/// GPUs that want the same kernels. [`DeviceInfo::family`](crate::DeviceInfo::family) is a device's own, and
/// [`Options::family`](crate::Options::family) plans for another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// Qualcomm's Adreno.
    Adreno,
    /// Arm's Mali and Immortalis.
    Mali,
    /// Imagination's PowerVR.
    PowerVr,
    /// Apple's own GPUs, in phones and in Macs.
    Apple,
    /// Broadcom's VideoCore, as in the Raspberry Pi.
    VideoCore,
    /// Small GPUs of a desktop design: Intel's, AMD's APUs, Tegra and Xclipse.
    Integrated,
    /// Graphics cards.
    Desktop,
    /// A driver that runs on the CPU.
    Software,
    /// Any other, which gets cautious kernels.
    Unknown,
}

/// `GL_VENDOR` and `GL_RENDERER`, as lower-case words. Layers such as ANGLE and Zink wrap the GPU's own name, and keep
/// its words.
pub(crate) struct DriverName(Vec<String>);

/// The code names that Mesa gives for AMD's APUs.
const APU_CHIPS: [&str; 21] = [
    "kabini",
    "kaveri",
    "mullins",
    "carrizo",
    "stoney",
    "raven",
    "raven2",
    "picasso",
    "renoir",
    "cezanne",
    "vangogh",
    "rembrandt",
    "raphael",
    "mendocino",
    "phoenix",
    "phoenix2",
    "strix",
    "gfx1103",
    "gfx1150",
    "gfx1151",
    "gfx1152",
];

/// The number in a word of the form prefix, digits, suffix.
fn number_in(word: &str, prefix: &str, suffix: &str) -> Option<u32> {
    word.strip_prefix(prefix)?.strip_suffix(suffix)?.parse().ok()
}

impl DriverName {
    pub fn new(vendor: &str, renderer: &str) -> Self {
        let text = format!("{vendor} {renderer}").to_ascii_lowercase();
        let words = text.split(|c: char| !c.is_ascii_alphanumeric());
        Self(words.filter(|word| !matches!(*word, "" | "tm" | "r")).map(str::to_owned).collect())
    }

    pub fn has_any(&self, words: &[&str]) -> bool {
        self.0.iter().any(|word| words.contains(&&word[..]))
    }

    fn numbers<'a>(&'a self, prefix: &'a str, suffix: &'a str) -> impl Iterator<Item = u32> + 'a {
        self.0.iter().filter_map(move |word| number_in(word, prefix, suffix))
    }

    /// The number in the word that follows `word`.
    pub fn number_after(&self, word: &str, prefix: &str) -> Option<u32> {
        self.0.windows(2).filter(|pair| pair[0] == word).find_map(|pair| number_in(&pair[1], prefix, ""))
    }

    /// The Adreno's model number, such as 630.
    pub fn adreno_model(&self) -> Option<u32> {
        self.number_after("adreno", "").or_else(|| self.numbers("fd", "").next())
    }

    /// Whether it is a discrete Intel card. The GPUs in laptop chips are called Arc too, but with no model number, or
    /// as 140V or B3xx.
    fn is_intel_card(&self) -> bool {
        let is_card = self.number_after("arc", "a").is_some() || self.number_after("arc", "b") >= Some(500);
        is_card || self.has_any(&["dg1", "dg2", "bmg"]) || (self.has_any(&["arc"]) && self.has_any(&["pro"]))
    }

    /// AMD calls an APU's GPU "Graphics", or gives it a number such as 780M. Mesa calls a card that it has no name for
    /// "Graphics" too, but adds the chip.
    fn is_amd_apu(&self) -> bool {
        let has_apu_name = self.has_any(&["graphics"]) || self.numbers("", "m").any(|number| number < 1000);
        self.has_any(&APU_CHIPS) || (has_apu_name && !self.has_any(&["radeonsi"]))
    }

    /// Apple is tested last, since it is also the vendor of other makers' GPUs in a Mac.
    pub fn family(&self) -> Family {
        if self.has_any(&["llvmpipe", "softpipe", "swiftshader", "software", "basic"]) {
            Family::Software
        } else if self.has_any(&["adreno", "freedreno"]) || self.adreno_model().is_some() {
            Family::Adreno
        } else if self.has_any(&["mali", "immortalis"]) {
            Family::Mali
        } else if self.has_any(&["powervr"]) {
            Family::PowerVr
        } else if self.has_any(&["v3d", "vc4", "videocore"]) {
            Family::VideoCore
        } else if self.has_any(&["tegra", "xclipse", "nv12b", "nv13b"]) {
            Family::Integrated
        } else if self.has_any(&["nvidia", "geforce", "quadro", "nouveau"]) {
            Family::Desktop
        } else if self.has_any(&["intel"]) {
            if self.is_intel_card() { Family::Desktop } else { Family::Integrated }
        } else if self.has_any(&["amd", "radeon", "radeonsi"]) {
            if self.is_amd_apu() { Family::Integrated } else { Family::Desktop }
        } else if self.has_any(&["apple"]) {
            Family::Apple
        } else {
            Family::Unknown
        }
    }
}

#[cfg(test)]
impl Family {
    pub(crate) const ALL: [Self; 9] = {
        use Family::*;
        [Adreno, Mali, PowerVr, Apple, VideoCore, Integrated, Desktop, Software, Unknown]
    };
}

#[cfg(test)]
mod tests {
    use super::DriverName;

    #[test]
    fn every_name_in_the_table_gives_its_family() {
        let rows = include_str!("../../tests/data/renderers.txt").lines().filter(|line| !line.starts_with('#'));
        for row in rows {
            let [family, vendor, renderer] = row.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
                panic!("{row} does not have three columns");
            };
            assert_eq!(format!("{:?}", DriverName::new(vendor, renderer).family()).to_lowercase(), family, "{row}");
        }
    }
}
