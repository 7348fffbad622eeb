import itertools
import math
from dataclasses import replace

import pytest

from cavum import api
from cavum.errors import SettingsError
from cavum.training.recipe import load_recipe
from cavum.training.search_space import Choices, Range, search_space
from tests.training.labelled import bodies

pytest.importorskip("torch")

from cavum.training import run
from cavum.training.tuning import Search, Trial

RECIPE = 'format_version = 1\nname = "tiny"\nchannels = [8, 16]\npatch = [8, 24, 24]\nvalidation_share = 0.25\n'


def space(*written):
    return search_space(written, load_recipe("auto"))


def searched(search, count, score):
    done = []
    for number in range(1, count + 1):
        changes = search.propose(done)
        done.append(Trial(number, changes, score(**changes), 0))
    return done


def test_values_are_read_as_a_shell_passes_them():
    assert space(
        "optimiser=adam, 'sgd'", "channels=[8,16],[8, 16, 32]", "augmentation.mirror=true,false", "batch=2..8"
    ) == {
        "optimiser": Choices(["adam", "sgd"]),
        "channels": Choices([[8, 16], [8, 16, 32]]),
        "augmentation.mirror": Choices([True, False]),
        "batch": Range(2, 8),
    }
    assert space("learning_rate = 1e-3..0.1")["learning_rate"].values == [0.001, 0.01, 0.1]
    assert space("foreground_share=0..1")["foreground_share"].values == [0, 0.5, 1]


@pytest.mark.parametrize("text", ["batch", "batch=4..2", "batch=2.5..4", "bacth=2", "validation_share=0.1", "patch=[8"])
def test_a_wrong_space_is_refused(text):
    with pytest.raises(SettingsError, match=text.partition("=")[0]):
        space(text)


def test_a_grid_visits_each_point_once():
    for seed in range(3):
        search = Search(space("batch=2,4", "dropout=0..0.4", "optimiser=adam,sgd"), "grid", seed)
        done = searched(search, search.length(None), lambda **_: 0.5)
        assert sorted(tuple(trial.changes.values()) for trial in done) == list(
            itertools.product([2, 4], [0, 0.2, 0.4], ["adam", "sgd"])
        )


def test_a_bayesian_search_closes_in_on_the_best_value():
    def score(learning_rate=1.0):
        return 1 - abs(math.log10(learning_rate / 0.003)) / 4

    runs = [searched(Search(space("learning_rate=1e-5..1"), "bayes", 100 * seed), 20, score) for seed in range(6)]
    late = [trial.dice for done in runs for trial in done[10:]]
    assert all(done[0].changes == {} for done in runs)
    assert sum(late) / len(late) > 0.75  # 60 random values have a mean of 0.69, give or take 0.02.


def test_tuning_resumes_and_writes_the_best_recipe(tmp_path, monkeypatch):
    (bodies(tmp_path, 4) / "tiny.toml").write_text(RECIPE)
    options = {"recipe": tmp_path / "tiny.toml", "search": "grid", "steps": 40}
    with pytest.raises(SettingsError, match="no trial could use -1"):
        api.tune(tmp_path, tmp_path / "out", vary=["learning_rate=0.1,-1"], **options)
    options["vary"] = ["learning_rate=1e-7,0.08"]
    first = api.tune(tmp_path, tmp_path / "out", trials=1, **options)
    trained, train_cases = [], run.train_cases
    monkeypatch.setattr(run, "train_cases", lambda *given: trained.append(given) or train_cases(*given))
    result = api.tune(tmp_path, tmp_path / "out", **options)
    assert (len(trained), len(result.trials), result.trials[0]) == (1, 2, first.trials[0])
    assert load_recipe(result.recipe) == replace(load_recipe(options["recipe"]), name="tiny-tuned", learning_rate=0.08)
    assert (result.model / "card.json").exists()
    with pytest.raises(SettingsError, match="its search"):
        api.tune(tmp_path, tmp_path / "out", **options | {"vary": ["batch=2,4"]})
