"""RapidOCR, with nothing but its session exchanged."""

import json
import os
import subprocess
from pathlib import Path

import glownet
import numpy as np
import rapidocr_onnxruntime
from PIL import Image, ImageDraw, ImageFont
from rapidocr_onnxruntime.utils import infer_engine

LINES = ["Invoice 2027-0142", "Total: 1,234.56 EUR", "The quick brown fox jumps over the lazy dog"]


def test_it_reads_what_it_reads_with_onnxruntime(monkeypatch):
    page = Image.new("RGB", (720, 220), "white")
    ImageDraw.Draw(page).multiline_text((20, 20), "\n".join(LINES), "black", ImageFont.load_default(30), spacing=30)
    expected, _ = rapidocr_onnxruntime.RapidOCR()(np.array(page))

    monkeypatch.setattr(infer_engine, "InferenceSession", glownet.InferenceSession)
    reader = rapidocr_onnxruntime.RapidOCR()
    assert isinstance(reader.text_rec.session.session, glownet.InferenceSession)
    actual, _ = reader(np.array(page))
    assert [text for _, text, _ in actual] == [text for _, text, _ in expected]
    assert len(actual) == len(LINES) and "quick" in actual[-1][1]
    np.testing.assert_allclose([box for box, _, _ in actual], [box for box, _, _ in expected], atol=1)
    np.testing.assert_allclose([score for *_, score in actual], [score for *_, score in expected], atol=1e-3)


def test_inspect_suggests_a_shape_that_plans_for_each_of_its_models():
    models = sorted(Path(rapidocr_onnxruntime.__file__).parent.glob("models/*.onnx"))
    assert len(models) == 3
    for path in models:
        inspect = [os.environ["GLOWNET"], "inspect", path]
        suggestion = subprocess.check_output(inspect, text=True).split("such as ")[1].split()
        assert json.loads(subprocess.check_output([*inspect, *suggestion, "--json"]))["passes"] > 10
