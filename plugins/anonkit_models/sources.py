"""Where the pretrained models are on the Hugging Face hub, and at which commit."""

CAMPPLUS = (
    "csukuangfj/speaker-embedding-models/"
    "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
)
WAV2VEC2 = "facebook/wav2vec2-base-960h"

# These three are not pinned: they stay at the commit that `main` had when they were downloaded.
SPEECHBRAIN_ECAPA = "speechbrain/spkrec-ecapa-voxceleb"
SPEECHBRAIN_RECOGNIZER = "speechbrain/asr-wav2vec2-librispeech"
SPEECHBRAIN_EMOTION = "speechbrain/emotion-recognition-wav2vec2-IEMOCAP"

REVISIONS = {
    "csukuangfj/speaker-embedding-models": "0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    WAV2VEC2: "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "openai/whisper-tiny": "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    "openai/whisper-tiny.en": "87c7102498dcde7456f24cfd30239ca606ed9063",
    "openai/whisper-base": "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "openai/whisper-base.en": "911407f4214e0e1d82085af863093ec0b66f9cd6",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
    "openai/whisper-small.en": "e8727524f962ee844a7319d92be39ac1bd25655a",
}
