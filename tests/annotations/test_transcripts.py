import json

import pytest

from anonkit import AnonkitError, Turn, read_turns

TURNS = [Turn(0.5, 3, "Dr Ann"), Turn(3.25, 7, "Bob")]
SRT = "1\n00:00:00,500 --> 00:00:03,000\n{}\n\n2\n00:00:03,250 --> 00:00:07,000\n{}\n"
VTT = """WEBVTT - a meeting
Kind: captions

NOTE by ear

first cue
00:00.500 --> 00:03.000 align:start
<v.loud Dr Ann>Note: <00:00:01.000>one <00:00:02.000>two</v>

0:0:3.25 --> 0:0:7.0
<v Bob>yes
and no</v>
"""
SEGMENTS = [{"start": t.start, "end": t.end, "text": "hi", "speaker": t.speaker} for t in TURNS]


def textgrid(tiers):
    """Praat's short format."""
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        0,
        7,
        "<exists>",
        len(tiers),
    ]
    for name, labels in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, 7, 4]
        lines += [0, 0.5, '""', 0.5, 3, f'"{labels[0]}"', 3, 3.25, '""', 3.25, 7, f'"{labels[1]}"']
    return "".join(f"{line}\n" for line in lines)


def elan(offset=0):
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{number}" TIME_VALUE="{time - offset}"/>'
        for number, time in enumerate([500, 3000, 3250, 7000])
    )
    tiers = "".join(
        f'<TIER {attributes} LINGUISTIC_TYPE_REF="lt"><ANNOTATION><ALIGNABLE_ANNOTATION '
        f'ANNOTATION_ID="a{at}" TIME_SLOT_REF1="ts{at}" TIME_SLOT_REF2="ts{at + 1}">'
        "<ANNOTATION_VALUE/></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>"
        for at, attributes in [(0, 'TIER_ID="tx" PARTICIPANT="Dr Ann"'), (2, 'TIER_ID="Bob"')]
    )
    return (
        '<ANNOTATION_DOCUMENT VERSION="3.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
        'xsi:noNamespaceSchemaLocation="EAFv3.0.xsd"><HEADER>'
        f'<MEDIA_DESCRIPTOR MEDIA_URL="a.wav" TIME_ORIGIN="{offset}"/></HEADER>'
        f"<TIME_ORDER>{slots}</TIME_ORDER>{tiers}</ANNOTATION_DOCUMENT>"
    )


@pytest.fixture
def read(tmp_path):
    def read(suffix, text, named=True, encoding="utf-8"):
        (tmp_path / f"a.{suffix}").write_text(text, encoding)
        return read_turns(tmp_path / f"a.{suffix}", named)

    return read


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("srt", SRT.format("Dr Ann: at 10:30", "- <i>Bob:</i> yes")),
        ("SRT", "\ufeff" + SRT.format("[Dr Ann]: hello", "[Bob] yes").replace("\n", "\r\n")),
        ("vtt", VTT),
        ("json", json.dumps({"text": "hi hi", "segments": SEGMENTS})),
        ("json", json.dumps(SEGMENTS)),
        ("TextGrid", textgrid({"Dr Ann": ["hello", ""], "Bob": ["", "yes"]})),
        ("TextGrid", textgrid({"Dr Ann - words": ["hello", ""], "Bob - words": ["", "yes"]})),
        ("TextGrid", textgrid({"who": ["Dr Ann", "Bob"]})),
        ("eaf", elan()),
        ("eaf", elan(offset=400)),
    ],
    ids=lambda value: value[:8],
)
def test_each_format_gives_the_same_turns_and_spans(read, suffix, text):
    assert read(suffix, text) == TURNS
    assert [(span.start, span.end) for span in read(suffix, text, False)] == [(0.5, 3), (3.25, 7)]


def test_a_tier_of_speakers_is_used_alone_and_praat_s_utf_16_is_read(read):
    text = textgrid({"text": ["héllo", "yes"], "Speakers": ["Dr Ann", "Bob"]})
    assert read("TextGrid", text, encoding="utf-16") == TURNS


def test_a_cue_without_a_name_continues_the_turn(read):
    turns = read("srt", SRT.format("Ann: we met", "at 10:30"))
    assert [turn.speaker for turn in turns] == ["Ann", "Ann"]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("srt", SRT.format("hello", "yes")),
        ("json", '{"segments": [{"start": 0, "end": 1, "text": "hello"}]}'),
        ("TextGrid", textgrid({"words": ["hello", "yes"]})),
    ],
    ids=lambda value: value[:8],
)
def test_a_transcript_without_speakers_gives_spans_but_no_turns(read, suffix, text):
    assert read(suffix, text, named=False)
    with pytest.raises(AnonkitError, match="names no speaker"):
        read(suffix, text)


@pytest.mark.parametrize(
    ("suffix", "text", "cause"),
    [
        ("srt", SRT.replace("250 -->", "250 ->"), "line 6: expected times"),
        ("srt", SRT.replace("00:00:03,250 --> ", ""), "line 5: this text has no times"),
        ("srt", SRT.replace("07,000", "02,000"), "line 6: the end"),
        ("vtt", VTT + "0:08-0:09\n", "line 13: expected times"),
        ("json", '{"segments": [{"start": 1}]}', "segments 0 end field required"),
        ("json", '[{"start": 1, "end": 1}]', "has no length"),
        ("json", '[{"start": 1, "end": NaN}]', "not a stretch"),
        ("json", "[" * 5000, "not Whisper's JSON"),
        ("TextGrid", "4 7", "damaged, or not a TextGrid"),
        ("TextGrid", textgrid({"names": ["a", "b"]})[:-3], "is incomplete"),
        (
            "TextGrid",
            textgrid({"names": ["a", "b"]}) + '"TextTier"\n"p"\n0\n7\n1\n4\n"x"\n',
            "points",
        ),
        ("eaf", elan()[:-9], "damaged, or not an ELAN file"),
        ("eaf", elan().replace(' TIME_VALUE="500"', ""), "has no time"),
    ],
    ids=lambda value: value[:8],
)
def test_a_span_that_cannot_be_muted_is_refused(read, suffix, text, cause):
    with pytest.raises(AnonkitError, match=cause):
        read(suffix, text, named=False)
