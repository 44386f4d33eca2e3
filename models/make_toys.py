"""Write toys/: small models with synthetic data, for the pages on sound, sensors, anomalies and detectors.

Run from the repository's root: python -m models.make_toys
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from onert_py.graph import Padding
from tests.support.metadata import with_files
from tests.support.models import Graph, Op, T, build_model, const
from tests.support.sounds import record, tone_word

TOYS = Path(__file__).parent / "toys"
RNG = np.random.default_rng(0)


def dense_model(shape, weights, bias, scale=None, first="RESHAPE"):
    """One float layer after `first`. With a scale, the input is int8."""
    weights, bias = np.float32(weights), np.float32(bias)
    codes, x, inner = (
        T(np.int8, shape, scale, name="x"),
        T(np.float32, shape, name="real"),
        T(np.float32, shape),
    )
    y = T(np.float32, (1, len(weights)), name="y")
    ops = [
        Op("DEQUANTIZE", [codes], [x]),
        Op(first, [x, const(shape)] if first == "RESHAPE" else [x], [inner]),
        Op("FULLY_CONNECTED", [inner, const(weights), const(bias)], [y]),
    ]
    return build_model(Graph(ops, [codes], [y]) if scale else Graph(ops[1:], [x], [y]))


def table(name, header, columns):
    rows = (
        ",".join(f"{x:.3f}" if isinstance(x, float) else str(x) for x in row)
        for row in zip(*columns, strict=True)
    )
    (TOYS / name).write_text("\n".join([header, *rows]) + "\n")


def sound():
    tone_word(TOYS)
    record(TOYS / "sounds/beep_beep/early.flac", 1, [0.2])
    record(TOYS / "sounds/beep_beep/late.flac", 1, [0.6], rate=22_050)
    record(TOYS / "sounds/other/whistle.flac", 2, [0.2, 1.2], hertz=2500)


def motion():
    """Shaking is a mean magnitude above 0.3 over eight steps of three axes."""
    model = dense_model((1, 8, 3), [[0] * 24, [1 / 24] * 24], [0.3, 0], 1 / 32, first="ABS")
    (TOYS / "motion.tflite").write_bytes(with_files(model, {"labels.txt": "still\nshaking\n"}))
    labels = np.repeat(["still", "shaking", "still", "shaking"], [30, 34, 26, 30])
    axes = RNG.normal(0, np.where(labels == "still", 0.15, 0.7), (3, len(labels)))
    table("motion.csv", "time,ax,ay,az,label", [np.arange(len(labels)) / 50, *axes, labels])


def tank():
    """A level is a straight line in a pressure and a temperature."""
    for name, scale in (("tank", 1 / 16), ("tank_float", None)):
        (TOYS / f"{name}.tflite").write_bytes(dense_model((1, 2), [[10, -0.5]], [3], scale))
    pressure, warmth = RNG.uniform(0, 6, (2, 60))
    table(
        "tank.csv",
        "pressure,warmth,level",
        [pressure, warmth, RNG.normal(10 * pressure - warmth / 2 + 3, 0.1)],
    )


def pump():
    """A healthy pump's six bands lie near a plane, on to which the autoencoder projects them."""
    plane = np.linalg.qr(RNG.normal(size=(6, 2)))[0]
    (TOYS / "pump.tflite").write_bytes(dense_model((1, 6), plane @ plane.T, np.zeros(6), 1 / 32))
    labels = (np.arange(120) % 6 == 5).astype(int)
    bands = plane @ RNG.normal(size=(2, 120)) + RNG.normal(0, 0.1 + 0.15 * labels, (6, 120))
    table("pump.csv", "b1,b2,b3,b4,b5,b6,label", [*bands, labels])


def fruit():
    """Shaped like FOMO. A cell of 8x8 pixels holds an apple if it is red, and a lime if it is green."""
    x, means = (
        T(np.int8, (1, 48, 64, 3), 1 / 255, -128, name="picture"),
        T(np.int8, (1, 6, 8, 3), 1 / 255, -128),
    )
    logits, y = T(np.int8, means.shape, 0.1), T(np.int8, means.shape, 1 / 256, -128, name="cells")
    weights = const(np.reshape([0, 0, 0, 100, -100, 0, -100, 100, 0], (3, 1, 1, 3)), np.int8, scale=0.15)
    bias = const([6000, 0, 0], scale=0.15 / 255)
    cell = {"filter_height": 8, "filter_width": 8, "stride_h": 8, "stride_w": 8, "padding": Padding.VALID}
    ops = [
        Op("AVERAGE_POOL_2D", [x], [means], cell),
        Op("CONV_2D", [means, weights, bias], [logits], {"stride_h": 1, "stride_w": 1}),
        Op("SOFTMAX", [logits], [y], {"beta": 1.0}),
    ]
    model = with_files(build_model(Graph(ops, [x], [y])), {"labels.txt": "background\napple\nlime\n"})
    (TOYS / "fruit.tflite").write_bytes(model)
    # Each is a class, a centre and a radius. The last lime is too small to be seen.
    plates = {"one": [(0, 40, 50, 18)], "two": [(0, 30, 30, 16), (1, 95, 60, 17)], "tiny": [(1, 64, 48, 4)]}
    for name, fruits in plates.items():
        picture, lines = Image.new("RGB", (128, 96), "gray"), ""
        for kind, across, down, radius in fruits:
            ImageDraw.Draw(picture).circle((across, down), radius, ("#e02020", "#30d030")[kind])
            lines += f"{kind} {across / 128:.4f} {down / 96:.4f} {radius / 64:.4f} {radius / 48:.4f}\n"
        for folder in ("images", "labels"):
            (TOYS / "fruit" / folder).mkdir(parents=True, exist_ok=True)
        picture.save(TOYS / f"fruit/images/{name}.png")
        (TOYS / f"fruit/labels/{name}.txt").write_text(lines)


if __name__ == "__main__":
    TOYS.mkdir(exist_ok=True)
    for write in (sound, motion, tank, pump, fruit):
        write()
