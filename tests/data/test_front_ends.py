import pickle

import numpy as np
import pytest
import soundfile

from onert_py import InputError, TensorSpec
from onert_py.data import InputReader, open_front_end
from tests.support.commands import invoke_json
from tests.support.sounds import tones

BACKENDS = ["native", "numpy"]


def hard_sound(seed):
    """Noise at every level, silence, a sweep, and clicks of the one sample that cannot be negated."""
    rng = np.random.default_rng(seed)
    parts = [rng.normal(0, 2.0**bits, 800) for bits in rng.permutation(18)]
    clicks = rng.normal(0, 3, 4000) * np.repeat([0, 1], 2000)
    clicks[239::480] = -32768
    sweep = 20_000 * np.sin(np.arange(4000) ** 2 / 2600)
    return np.concatenate([*parts, np.zeros(1000), clicks, sweep]).clip(-32768, 32767).astype(np.int16)


@pytest.mark.parametrize("backend", BACKENDS)
def test_micro_is_the_library_bit_for_bit(backend):
    library = pytest.importorskip("pymicro_features").MicroFrontend()
    sound = hard_sound(BACKENDS.index(backend))
    chunks = sound[: len(sound) // 160 * 160].reshape(-1, 160)
    real = np.array([row for x in chunks if (row := library.process_samples(x.tobytes()).features)])
    raw = np.rint(real * 25.6).astype(int)

    def features(output):
        return open_front_end(f"micro:step=10,output={output}", backend=backend).features(sound)

    np.testing.assert_array_equal(features("raw"), raw)
    np.testing.assert_array_equal(features("real"), real)
    np.testing.assert_array_equal(features("codes"), np.minimum((256 * raw + 333) // 666 - 128, 127))


def log_mel(sound, rate, window, hop, fft, bands, low, high, power):
    """tf.signal's stft and linear_to_mel_weight_matrix, in doubles."""
    frames = np.lib.stride_tricks.sliding_window_view(sound, window)[::hop]
    hann = np.hanning(window) if window % 2 else np.hanning(window + 1)[:-1]
    spectra = np.abs(np.fft.rfft(frames * hann, fft)) ** power
    mels, *ends = (1127 * np.log(1 + f / 700) for f in (np.fft.rfftfreq(fft, 1 / rate), low, high))
    edges = np.linspace(*ends, bands + 2)
    matrix = np.array([np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(bands)])
    return np.log(spectra[:, 1:] @ matrix.T[1:] + 1e-6)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("settings", "numbers"),
    [
        ("", (16_000, 480, 320, 512, 40, 20, 4000, 1)),
        (
            "rate=8000,window=25,step=10,bands=20,low=0,high=3800,power=2",
            (8000, 200, 80, 256, 20, 0, 3800, 2),
        ),
        (
            "rate=22050,window_ms=20,step_ms=10,fft=1024,normalize=none",
            (22_050, 441, 220, 1024, 40, 20, 4000, 1),
        ),
    ],
)
def test_log_mel_and_mfcc_follow_their_definitions(backend, settings, numbers):
    sound = np.random.default_rng(0).normal(0, 0.1, 2000).astype(np.float32)
    expected = log_mel(sound / (1 if "none" in settings else sound.max()), *numbers)
    bands = expected.shape[1]
    mirrored = np.fft.rfft(np.hstack([expected, expected[:, ::-1]]))[:, :10]
    cepstra = (mirrored * np.exp(-0.5j * np.pi * np.arange(10) / bands)).real / np.sqrt(2 * bands)

    for name, values in (("log-mel", expected), ("mfcc", cepstra)):
        features = open_front_end(f"{name}:{settings}", backend=backend).features(sound)
        np.testing.assert_allclose(features, values, atol=2e-4)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mel", "no file, nor one of micro, mfcc, log-mel"),
        ("micro:stride=10", "no setting 'stride'. It has rate, window_ms"),
        ("micro:step=ten", "step_ms is a number"),
        ("micro:bands=1e99", "bands is a whole number"),
        ("micro:rate=8000", "high_hz must be from 1 to 4000"),
        ("micro:high=8000", "below half of its rate"),
        ("mfcc:coefficients=41", "from 1 to 40"),
        ("mfcc:normalize=yes", "one of peak, none"),
        ("log-mel:window=1e9", "window_ms must be"),
    ],
)
def test_bad_settings_are_named(name, message):
    with pytest.raises(InputError, match=message):
        open_front_end(name)


@pytest.mark.parametrize("name", ["micro", "mfcc"])
def test_one_sound_in_any_file_gives_the_same_features(name, tmp_path):
    pcm, front_end = (tones(1, [0.3]) * 32768).astype(np.int16), open_front_end(name)
    soundfile.write(tmp_path / "x.flac", np.c_[pcm, pcm], 16_000)
    np.save(tmp_path / "pcm.npy", pcm)
    np.save(tmp_path / "real.npy", pcm / 32768)
    spec = TensorSpec("x", (1, 49, front_end.output.shape[0]), np.dtype(np.float32), None, 0)
    reader = pickle.loads(pickle.dumps(InputReader(front_end=front_end)))

    first, *others = (reader.read(tmp_path / file, spec) for file in ("x.flac", "pcm.npy", "real.npy"))

    assert np.ptp(first) > 10 and all(np.array_equal(first, other) for other in others)


def test_in_a_stream_each_frame_is_scaled_by_its_own_peak(tmp_path):
    sound, front_end = tones(1.5, [1.1]).astype(np.float32), open_front_end("mfcc")
    np.save(tmp_path / "x.npy", sound)
    spec = TensorSpec("x", (49, 10), np.dtype(np.float32), None, 0)

    frames = list(InputReader(front_end=front_end).read_frames(tmp_path / "x.npy", spec, hop=20))

    np.testing.assert_array_equal(frames, [front_end.features(sound[i : i + 15_840]) for i in (0, 6400)])


def test_the_recorded_features_and_answers(shared):
    sound, cases = shared / "samples/sound", shared / "conformance/cases/headline"
    yes = shared / "samples/yes_1000ms.wav"

    quantized = open_front_end("micro:step_ms=10,output=codes").features(
        soundfile.read(sound / "okay_nabu_2.wav", dtype="int16")[0]
    )
    cepstra = open_front_end("mfcc").features(soundfile.read(yes, dtype="float32")[0])

    np.testing.assert_array_equal(quantized, np.load(sound / "okay_nabu_2.micro.npy"))
    np.testing.assert_allclose(cepstra, np.load(sound / "yes_1000ms.mfcc.npy").reshape(49, 10), atol=1e-4)
    for model, name, answer in (("kws", "mfcc", 9), ("micro_speech", "micro", 2)):
        (scores,) = invoke_json("run", cases / f"{model}.tflite", "-i", yes, "--front-end", name)["outputs"]
        assert np.argmax(scores["values"]) == answer
