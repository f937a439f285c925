import pytest

from anonkit import AnonkitError
from anonkit.corpus.layouts import read_splits
from anonkit.corpus.trials import Trial


@pytest.fixture
def tree(tmp_path):
    def write(*audio, **texts):
        for name, text in (dict.fromkeys(audio, "") | texts).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        return tmp_path

    return write


def labels(utterances):
    return [(u.speaker, u.sex, u.text, u.emotion) for u in utterances]


def kaldi(name, speakers, **tables):
    tables["wav.scp"] = "".join(f"{u} {u}.wav\n" for u in speakers)
    tables["utt2spk"] = "".join(f"{u} {u[0]}\n" for u in speakers)
    return {f"{name}/{table}": text for table, text in tables.items()}


def voiceprivacy(trials="a a2 target\na b2 nontarget\n"):
    return (
        kaldi("libri_dev_enrolls", ["a1"])
        | kaldi("libri_dev_trials_f", ["a2", "b2"], trials=trials)
        | kaldi("libri_dev_trials_f_mcadams", ["z9"])
        | kaldi("IEMOCAP_dev", ["e1"], utt2emo="e1 sad\n", spk2fold="e 3\n")
        | kaldi("IEMOCAP_test", ["f1"], utt2emo="f1 sad\n")
        | kaldi("train-clean-360", ["t1"])
    )


def test_voiceprivacy(tree):
    (split,) = read_splits(tree(**voiceprivacy()))
    parts = split.enrolment, split.tests, split.training, split.emotional
    assert [[u.id for u in part] for part in parts] == [["a1"], ["a2", "b2"], ["t1"], ["e1"]]
    assert split.trials == [Trial("a", "a2", True), Trial("a", "b2", False)]
    assert (split.name, split.folds) == ("libri_dev", {"e": "3"})


def test_a_trial_list_as_people_save_it(tree):
    clean = read_splits(tree(**voiceprivacy()))
    messy = "\ufeffa;b2;NonTarget\r\n\r\n;;\r\n a\ta2  target \r\na,a2,target"
    assert read_splits(tree(**voiceprivacy(messy))) == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a c7 nontarget", "no audio for the utterance 'c7'"),
        ("q a2 nontarget", "'q' has no enrolment"),
        ("a b2 target", "marked target, but utt2spk gives 'b2' to 'b'"),
        ("a b2 maybe", "expected a speaker"),
    ],
)
def test_no_trial_is_skipped(tree, line, cause):
    with pytest.raises(AnonkitError, match=f"trials, line 2: .*{cause}"):
        read_splits(tree(**voiceprivacy(f"a a2 target\n{line}\n")))


def test_one_kaldi_directory_with_its_own_enrolment(tree):
    tables = kaldi("set", ["a1", "a2", "b2"], enrolls="a1\n", trials="a a2 target\n")
    (split,) = read_splits(tree(**tables) / "set")
    assert ([u.id for u in split.enrolment], [u.id for u in split.tests]) == (["a1"], ["a2", "b2"])


def test_librispeech(tree):
    texts = {
        "SPEAKERS.TXT": ";ID |SEX| SUBSET\n84 | F | dev-clean | 8.0 | A | B\n19 | M | train\n",
        "dev-clean/84/12/84-12.trans.txt": "84-12-0000 GO ON\n",
        "train-clean-100/19/5/19-5.trans.txt": "19-5-0001 NO\n",
    }
    root = tree("dev-clean/84/12/84-12-0000.flac", "train-clean-100/19/5/19-5-0001.flac", **texts)
    (split,) = read_splits(root)
    assert labels([*split.pool, *split.training]) == [
        ("84", "f", "GO ON", None),
        ("19", "m", "NO", None),
    ]
    assert read_splits(root / "dev-clean")[0].pool == split.pool
    tree(**{"dev-clean/84/12/84-12.trans.txt": "84-12-0000 GO ON\n84-12-0001 LOST\n"})
    with pytest.raises(AnonkitError, match="line 2: there is no audio"):
        read_splits(root)


def test_crema(tree):
    audio = (
        "AudioMP3/1001_DFA_ANG_XX.mp3",
        "AudioWAV/1001_DFA_ANG_XX.wav",
        "AudioWAV/1002_IEO_FEA_HI.wav",
    )
    people = '"ActorID","Age","Sex"\n1001,51,"Male"\n1002,21,"Female"\n'
    (split,) = read_splits(tree(*audio, **{"VideoDemographics.csv": people}))
    assert labels(split.pool) == [
        ("1001", "m", "Don't forget a jacket", "ang"),
        ("1002", "f", "It's eleven o'clock", None),
    ]
    assert [u.path.suffix for u in split.emotional] == [".wav"]


def test_ravdess(tree):
    speech, song = "Actor_12/03-01-04-01-02-01-12.wav", "Actor_12/03-02-04-01-02-01-12.wav"
    (split,) = read_splits(tree(speech, f"copy/{speech}", song))
    assert labels(split.emotional) == [("Actor_12", "f", "Dogs are sitting by the door", "sad")]


def test_iemocap(tree):
    dialog = "Ses02F_impro01"
    texts = {
        f"Session2/dialog/EmoEvaluation/{dialog}.txt": (
            f"% [START - END] TURN EMOTION\n\n[6.2 - 8.2]\t{dialog}_M000\texc\t[2.5, 2.5, 2.5]\n"
            f"C-E2:\tNeutral;\t()\n\n[9.0 - 9.9]\t{dialog}_F001\txxx\t[2.5, 2.5, 2.5]\n"
        ),
        f"Session2/dialog/transcriptions/{dialog}.txt": (
            f"{dialog}_M000 [006.2-008.2]: [LAUGHTER] Excuse me.\r\nF: Hm.\r\n"
        ),
    }
    audio = [f"Session2/sentences/wav/{dialog}/{dialog}_{turn}.wav" for turn in ("M000", "F001")]
    (split,) = read_splits(tree(*audio, f"Session2/dialog/wav/{dialog}.wav", **texts))
    assert labels(split.pool) == [("Ses02F", "f", None, None), ("Ses02M", "m", "Excuse me.", "hap")]
    assert split.folds == {"Ses02F": "Ses02", "Ses02M": "Ses02"}


def test_plain_folders_need_a_speaker_for_each_file(tree):
    (split,) = read_splits(tree("ann/take 1.wav"))
    assert [(u.id, u.speaker) for u in split.pool] == [("ann_take_1", "ann")]
    with pytest.raises(AnonkitError, match=r"loose\.wav: its speaker is unknown"):
        read_splits(tree("loose.wav"))
