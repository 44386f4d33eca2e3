"""A wake word that is a tone, with its model and manifest, and recordings that hold it."""

import json

import numpy as np
import soundfile

from tests.support.models import Graph, Op, T, build_model, const


def tones(seconds, starts=(), rate=16_000, hertz=1000):
    """Faint noise, with a tone of a quarter of a second at each of `starts`."""
    times = np.arange(int(seconds * rate)) / rate
    is_on = sum((start <= times) & (times < start + 0.25) for start in starts)
    return 0.3 * is_on * np.sin(2 * np.pi * hertz * times) + np.random.default_rng(0).normal(
        0, 1e-4, times.size
    )


def record(path, *arguments, rate=16_000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, tones(*arguments, rate=rate, **options), rate)
    return path


def tone_word(folder, **settings):
    """The manifest's path. Like ESPHome's, the model takes three rows of features and gives a uint8 score."""
    x = T(np.int8, (1, 3, 40), 26 / 255, -128)
    logit, share = T(np.int8, (1, 1), 1 / 8), T(np.int8, (1, 1), 1 / 256, -128)
    y = T(np.uint8, (1, 1), 1 / 256)
    weights = np.zeros((3, 40), np.int8)
    weights[:, 11:13], weights[:, 30:32] = 64, -64
    layer = [
        const(weights.reshape(1, 120), scale=1 / 256),
        const([round(-12 * 256 / x.scale)], np.int32, scale=x.scale / 256),
    ]
    ops = [
        Op("FULLY_CONNECTED", [x, *layer], [logit]),
        Op("LOGISTIC", [logit], [share]),
        Op("QUANTIZE", [share], [y]),
    ]
    (folder / "beep.tflite").write_bytes(build_model(Graph(ops, [x], [y])))
    micro = {"probability_cutoff": 0.9, "feature_step_size": 10, "sliding_window_size": 3}
    micro |= {"tensor_arena_size": 2048, "minimum_esphome_version": "2024.7.0"} | settings
    manifest = {
        "type": "micro",
        "wake_word": "Beep Beep",
        "author": "onert-py",
        "trained_languages": ["en"],
        "model": "beep.tflite",
        "version": 2,
        "micro": micro,
    }
    (folder / "beep.json").write_text(json.dumps(manifest))
    return folder / "beep.json"
