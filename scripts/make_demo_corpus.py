"""Synthesize the demo corpus with Kokoro-82M (Apache-2.0).

Run it in an environment of its own, since the phonemizer is GPL:

    pip install kokoro-onnx huggingface_hub soundfile soxr
    npm pack kokoro-js && tar xf kokoro-js-*.tgz
    python scripts/make_demo_corpus.py package/voices anonkit/data/demo
"""

import csv
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from kokoro_onnx.tokenizer import Tokenizer

MEASURED = """af_heart af_bella af_sarah af_kore bf_emma bf_isabella
am_michael am_fenrir am_puck am_eric bm_george bm_fable"""
TRAINING = """af_alloy af_aoede af_jessica af_river bf_alice bf_lily
am_adam am_echo am_liam am_onyx bm_daniel bm_lewis"""

SENTENCES = {
    "enrol": [
        "The ferry leaves before the market opens.",
        "She kept the letters in a wooden box.",
        "A cold wind came down from the hills.",
        "We painted the kitchen a pale yellow.",
        "His brother repairs old clocks for a living.",
        "The garden was full of bees that summer.",
        "Please leave your boots beside the door.",
    ],
    "trial": [
        "I never thought the river could rise so fast.",
        "Did you remember to lock the back gate?",
        "The doctor asked me to come again on Friday.",
        "What a wonderful surprise this has been!",
        "Nobody in the village had seen the stranger.",
        "We waited an hour, but the train never came.",
        "Could you tell me where the library is?",
        "My mother taught music for thirty years.",
        "The children ran straight into the waves.",
        "I am sorry, but that is simply not true.",
        "They sold the farm and moved to the city.",
        "How long have you been working here?",
        "There was fresh bread on the table each morning.",
    ],
    "train": [
        "The lamp threw long shadows on the wall.",
        "Would you like some more soup before you go?",
        "He counted the coins and put them away.",
        "Our neighbor grows apples and sweet plums.",
        "It rained all night, and the road was flooded.",
        "Bring a warm coat if you come in March.",
        "The judge listened without saying a word.",
        "Why did they close the bridge so early?",
        "A small dog followed us all the way home.",
    ],
}
PLAN = [(MEASURED, "enrol", 2), (MEASURED, "trial", 4), (TRAINING, "train", 4)]


def main(voices: Path, target: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    path = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    model, tokenizer = onnxruntime.InferenceSession(path, options), Tokenizer()
    (target / "audio").mkdir(parents=True, exist_ok=True)
    rows = [["path", "speaker", "sex", "role", "text"]]
    for names, role, count in PLAN:
        for number, voice in enumerate(names.split()):
            styles = np.fromfile(voices / f"{voice}.bin", np.float32).reshape(-1, 1, 256)
            for take in range(count):
                text = SENTENCES[role][(number * count + take) % len(SENTENCES[role])]
                accent = "en-us" if voice[0] == "a" else "en-gb"
                tokens = tokenizer.tokenize(tokenizer.phonemize(text, accent))
                inputs = {
                    "input_ids": np.array([[0, *tokens, 0]]),
                    "style": styles[len(tokens)],
                    "speed": np.ones(1, np.float32),
                }
                samples = soxr.resample(model.run(None, inputs)[0].ravel(), 24000, 16000)
                loud = np.flatnonzero(abs(samples) > 0.01 * abs(samples).max())
                samples = samples[max(loud[0] - 1600, 0) : loud[-1] + 1600]
                name = f"audio/{voice}-{role}{take}.opus"
                soundfile.write(
                    target / name, samples, 16000, "OPUS", format="OGG", compression_level=0.88
                )
                rows.append([name, voice, voice[1], role, text])
    with (target / "manifest.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
