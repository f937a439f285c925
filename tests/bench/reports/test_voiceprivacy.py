import re

from hypothesis import example, given
from hypothesis import strategies as st

from anonkit.bench.reports import voiceprivacy
from anonkit.bench.results import Estimate
from anonkit.evaluation import Measure

FIGURES = {"uar": 60, "recall.sad": 50, "wer": 4, "eer": 9}
FIGURES |= {"eer.ignorant.f": 1, "eer.semi-informed.f": 20}


def rank_file(results, figures):
    estimates = [
        Estimate(
            measure=Measure(key=key, label="sad", better="higher"),
            **dict.fromkeys(("value", "low", "high"), value),
            detail=f"model of {key}",
        )
        for key, value in figures.items()
    ]
    comparison = results.comparisons[0]
    rows = [row.model_copy(update={"estimates": estimates}) for row in comparison.rows]
    comparison = comparison.model_copy(update={"rows": rows, "dataset": "libri_dev"})
    files = voiceprivacy.rank_files(results.model_copy(update={"comparisons": [comparison]}))
    lines = files["results_summary/result_for_rank_mcadams"].splitlines()
    return [" ".join(line.split()) for line in lines if line and "Time" not in line]


def test_the_rank_file_has_voiceprivacys_sections_and_columns(published):
    assert [line for line in rank_file(published, FIGURES) if not line.startswith("NOTE")] == [
        "---- SER results ----",
        "dataset split ser UAR ACC_sad",
        "0 libri dev original 60.000 50.000",
        "1 libri dev anon 60.000 50.000",
        "---- ASV_eval results ----",
        "dataset split gender enrollment trial EER",
        "0 libri dev f original original 1.000",
        "---- ASR results ----",
        "dataset split asr WER",
        "0 libri dev original 4.000",
        "1 libri dev anon 4.000",
        "---- ASV_eval^anon results ----",
        "dataset split gender enrollment trial EER",
        "0 libri dev f anon anon 20.000",
    ]


def test_an_attacker_that_is_not_voiceprivacys_is_named(published):
    text = "\n".join(rank_file(published, FIGURES))
    assert (
        "ASV_eval, libri_dev, gender f: anonkit's attacker 'model of eer.ignorant.f', not" in text
    )
    assert "^anon, libri_dev, gender f: anonkit's attacker 'model of eer.semi-informed.f'" in text
    assert "Lowest EER on libri_dev: 9.000 (model of eer)" in text
    assert "ASR model: facebook/wav2vec2" in text


def test_voiceprivacys_attacker_is_reported_if_it_ran_even_if_ours_is_better(published):
    lines = rank_file(published, FIGURES | {"eer.voiceprivacy.f": 30})
    assert lines[-1] == "0 libri dev f anon anon 30.000"
    assert not any("not VoicePrivacy's" in line for line in lines)


@given(st.lists(st.text("aB/. \0声") | st.text("ab_1 ").map(lambda text: text * 60), unique=True))
@example(["b", "a_b", "A b", "../..", "声"])
def test_suffixes_are_short_file_names_and_none_ends_another(names):
    found = [*voiceprivacy.suffixes(names).values()]
    assert sum(one.endswith(other) for one in found for other in found) == len(names)
    assert all(re.fullmatch(r"_[a-z0-9.-]{1,60}", suffix) for suffix in found)
