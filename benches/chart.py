#!/usr/bin/env python3
"""Draw docs/images/performance.svg from the first table under "On a GPU" in docs/performance.md."""

from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
WIDTH, LABELS, BARS, ROW = 760, 190, 480, 19
COLOURS = {"glownet": "#d9480f", "PyTorch": "#868e96", "ncnn": "#adb5bd"}


def read_table() -> dict[str, list[tuple[str, float]]]:
    """For each model, each runtime's resident time. The fragment back end is of another order, and is left out."""
    section = (DOCS / "performance.md").read_text().split("## On a GPU")[1]
    lines = section.split("|---", 1)[1].split("\n\n")[0].splitlines()[1:]
    models: dict[str, list[tuple[str, float]]] = {}
    for line in lines:
        model, runtime, resident = (cell.strip(" *`").replace("`", "") for cell in line.split("|")[1:4])
        rows = models.setdefault(model or list(models)[-1], [])
        if "fragment" not in runtime:
            rows.append((runtime, float(resident)))
    return models


def main() -> None:
    parts = ['<text x="12" y="22">Milliseconds with the data on the GPU; shorter is better</text>']
    y = 30
    for model, rows in read_table().items():
        y += ROW + 8
        parts.append(f'<text x="12" y="{y}" font-weight="bold">{model}</text>')
        longest = max(time for _, time in rows)
        for runtime, time in rows:
            y += ROW
            length, colour = round(BARS * time / longest), COLOURS[runtime.split()[0]]
            parts += [
                f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{runtime}</text>',
                f'<rect x="{LABELS}" y="{y - 12}" width="{length}" height="15" fill="{colour}"/>',
                f'<text x="{LABELS + length + 6}" y="{y}">{time:g}</text>',
            ]
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 16}" font-family="sans-serif" '
    head += 'font-size="13">\n<rect width="100%" height="100%" fill="white"/>'
    (DOCS / "images/performance.svg").write_text("\n".join([head, *parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
