"""Checks that a program compiled with an older layout of a struct cannot link: old_programs.py HEADER LIBRARY."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# The symbols that older headers declared with another layout of a struct, or that are gone.
RETIRED = [
    "glownet_image",
    "glownet_image_attach",
    "glownet_input_set_picture",
    "glownet_model_from_onnx",
    "glownet_network_begin",
    "glownet_network_begin_named",
    "glownet_network_new",
    "glownet_network_prepare",
    "glownet_network_prepare_named",
    "glownet_network_render",
    "glownet_network_tune",
    "glownet_options_set_fast_precision",
    "glownet_processor_apply",
    "glownet_processor_new",
    "glownet_processor_plan",
    "glownet_processor_receive",
    "glownet_processor_send",
    "glownet_processor_tune",
    "glownet_recipe",
]

# The structs whose layout has never changed. A function that uses no others needs no version in its name.
UNCHANGED = {"GlownetEncoding", "GlownetInputShape", "GlownetMapping", "GlownetPort", "GlownetTensor"}


def missing_symbols(symbols: list[str], library: str) -> set[str]:
    """Links a program that calls all of these functions, and gives those that the linker does not find."""
    declarations = "".join(f"void {symbol}(void);" for symbol in symbols)
    calls = "".join(f"{symbol}();" for symbol in symbols)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "program.c"
        source.write_text(f"{declarations} int main(void) {{ {calls} }}")
        command = ["gcc", str(source), library, "-lm", "-pthread", "-o", f"{folder}/program"]
        linked = subprocess.run(command, capture_output=True, text=True, check=False)
    missing = {symbol for symbol in symbols if re.search(rf"\b{symbol}\b", linked.stderr)}
    assert (linked.returncode != 0) == bool(missing), linked.stderr
    return missing


def main() -> None:
    header = re.sub(r"//.*", "", Path(sys.argv[1]).read_text())
    versioned = dict(re.findall(r"#define (glownet_\w+) (\w+)", header))
    changed = set(re.findall(r"typedef struct (\w+) \{", header)) - UNCHANGED
    current = []
    for declaration, name in re.findall(r"([^;\n]*\b(glownet_\w+)\([^;]*\));", header):
        used = changed.intersection(re.findall(r"\w+", declaration))
        assert not used or name in versioned, f"{name} uses {used}, so it needs a version in its exported name"
        current.append(versioned.get(name, name))
    assert "glownet_version" in current and versioned["glownet_network_render"] in current

    missing = missing_symbols(RETIRED + current, sys.argv[2])
    assert missing == set(RETIRED), f"wrongly present or absent: {missing.symmetric_difference(RETIRED)}"
    print("programs for older headers: as expected")


if __name__ == "__main__":
    main()
