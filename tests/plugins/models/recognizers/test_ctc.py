import pytest

from anonkit import AnonkitError, Word, load_model
from anonkit_models.recognizers.ctc import decode_ctc


def test_repeats_merge_unless_a_blank_parts_them():
    words = decode_ctc([2, 0, 1, 1, 0, 1, 2, 2, 0, 2, 3], {1: "A", 2: " ", 3: "B"}, 10, 0.5)
    assert list(words) == [Word("AA", 11, 13), Word("B", 15, 15.5)]


@pytest.mark.download
def test_wav2vec2_knows_english_and_claims_no_more(speech):
    recognizer = load_model("recognizer", "wav2vec2")
    transcript = recognizer.transcribe(speech[:32000])
    assert transcript.text.startswith("THE PEOPLE IN THIS STORY")
    assert transcript.words[1].start == pytest.approx(0.28, abs=0.1)
    assert recognizer.languages == {"en"}
    assert transcript.language is recognizer.detect_language(speech) is None
    with pytest.raises(AnonkitError, match="cannot transcribe the language 'fr'"):
        recognizer.transcribe(speech, "fr")
