import itertools
import os
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from cavum import api
from cavum.errors import InputError, SettingsError
from cavum.segment.model import WEIGHTS, Model

torch = pytest.importorskip("torch")

from cavum.training import loop  # noqa: E402
from cavum.training.dataset import find_cases  # noqa: E402
from cavum.training.recipe import load_recipe, recipe_of  # noqa: E402
from cavum.training.run import train_cases  # noqa: E402
from cavum.training.weights import read_weights  # noqa: E402

SMALL_U_NET = {"channels": [4, 8, 8], "size": [8, 16, 16], "batch": 2}
SMALL_DETECTOR = {"backbone": "resnet18", "pretrained": "", "width": 8, "rois": 8, "proposals": 10}

KILLED = """
import os, signal, sys
from cavum import api
def progress(step, steps, loss):
    if step == 7:
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
api.train(".", "broken", recipe="tiny.toml", steps=12, settings={"checkpoint_steps": 5}, progress=progress)
"""

ONE_OF_TWO = """
import os
from cavum import api
from cavum.training import loop, weights
from pathlib import Path
fit = loop.Trainer.fit
def fit_and_keep(trainer, *arguments):
    fit(trainer, *arguments)
    weights.write_weights(Path(os.environ["RANK"]), dict(trainer.network.named_parameters()))
    Path(os.environ["RANK"] + ".loss").write_text(str(trainer.history.losses))
loop.Trainer.fit = fit_and_keep
print(min(api.train(".", "model", recipe="tiny.toml", steps=200, minutes=60, device="cpu").validation_dice.values()))
"""


def same_weights(one, other):
    one, other = read_weights(one), read_weights(other)
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(dataset):
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=dataset, check=False).returncode != 0
    with pytest.raises(InputError, match="not a finished model"):
        Model.load(dataset / "broken")
    settings, steps = {"recipe": dataset / "tiny.toml", "steps": 12, "settings": {"checkpoint_steps": 5}}, []
    with pytest.raises(SettingsError, match="other files or settings"):
        api.train(dataset, dataset / "broken", **settings | {"settings": {"batch": 3}})
    api.train(dataset, dataset / "broken", progress=lambda step, *_: steps.append(step), **settings)
    api.train(dataset, dataset / "whole", **settings)
    assert steps[0] == 6
    assert same_weights(dataset / "broken" / WEIGHTS, dataset / "whole" / WEIGHTS)
    with pytest.raises(SettingsError, match="already holds"):
        api.train(dataset, dataset / "whole", **settings)


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("sinus-unet-3d+affine", SMALL_U_NET | {"validation_steps": 2, "frozen_share": 0.6}),
        ("mask-rcnn-r50", {"detector": SMALL_DETECTOR, "spacing_mm": [8, 2, 2], "patch": [1, 32, 32], "batch": 4}),
    ],
)
def test_dropout_and_sampled_regions_do_not_depend_on_an_interruption(dataset, recipe, settings):
    def interrupt(step, steps, loss):
        if step == 5:
            raise KeyboardInterrupt

    cases, recipe = find_cases(dataset, 0.15, 0), load_recipe(recipe, steps=6, checkpoint_steps=4, **settings)
    with pytest.raises(KeyboardInterrupt):
        train_cases(cases, recipe, dataset / "broken", "cpu", interrupt)
    for folder in ("broken", "whole"):
        train_cases(cases, recipe, dataset / folder, "cpu", lambda *_: None)
    assert same_weights(dataset / "broken" / WEIGHTS, dataset / "whole" / WEIGHTS)


def test_two_processes_see_other_patches_and_learn_the_same_weights(dataset):
    with socket.create_server(("127.0.0.1", 0)) as free:
        group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
    environment = os.environ | group | {"OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-c", ONE_OF_TWO]
    runs = [subprocess.Popen(command, cwd=dataset, env=environment | {"RANK": n}, stdout=subprocess.PIPE) for n in "01"]
    try:
        assert min(float(run.communicate(timeout=900)[0]) for run in runs) > 0.8
    finally:
        for run in runs:
            run.kill()
    assert (dataset / "0.loss").read_text() != (dataset / "1.loss").read_text()
    assert same_weights(dataset / "0", dataset / "1")


def test_a_time_budget_shortens_the_whole_schedule(dataset, monkeypatch):
    shares, step = [], loop.Trainer._step
    monkeypatch.setattr(loop.Trainer, "_step", lambda *given: shares.append(given[2]) or step(*given))
    recipe, seconds = load_recipe(dataset / "tiny.toml"), itertools.count()
    result = train_cases(find_cases(dataset, 0, 0), recipe, dataset / "m", "cpu", lambda *_: None, 1, seconds.__next__)
    assert (len(result.losses), result.seconds) == (60, 60)
    assert max(shares) == 1
    assert shares[-1] < 0.05


def test_early_stopping_returns_to_the_best_state(dataset, monkeypatch):
    states, scores = [], iter([0.2, 0.6, 0.5, 0.6, 0.4])

    def scripted(network, batches):
        states.append({name: value.clone() for name, value in network.state_dict().items()})
        return next(scores)

    monkeypatch.setattr(loop, "patch_dice", scripted)
    result = api.train(dataset, dataset / "m", recipe="sinus-unet-3d", settings=SMALL_U_NET | {"keep": "best-dice"})
    # Six training cases in batches of two are three steps an epoch.
    assert (len(result.losses), result.card.training["kept_step"]) == (15, 6)
    assert all(torch.equal(value, states[1][name]) for name, value in read_weights(result.folder / WEIGHTS).items())


def test_fine_tuning_starts_from_what_a_model_has_learned(dataset):
    first = api.train(dataset, dataset / "first", recipe=dataset / "tiny.toml", steps=100)
    halved = {name: value.half() for name, value in read_weights(first.folder / WEIGHTS).items()}
    pytest.importorskip("safetensors.torch").save_file(halved, first.folder / WEIGHTS)
    tuned = api.train(dataset, dataset / "tuned", start_from=first.folder, steps=10, settings={"seed": 1})
    assert np.mean(tuned.losses) < 0.6 * np.mean(first.losses[:10])
    one = {"merge_labels": True, "labels": ["ball"]}
    assert api.train(dataset, dataset / "one", start_from=first.folder, steps=2, settings=one).card.outputs == {
        "labels": ["ball"]
    }
    assert recipe_of(Model.load(tuned.folder)).learning_rate < recipe_of(Model.load(first.folder)).learning_rate
    with pytest.raises(SettingsError, match="another network"):
        api.train(dataset, dataset / "other", recipe="auto", start_from=first.folder)
    assert api.train(dataset, dataset / "other", start_from=first.folder, steps=1).losses


def test_a_missing_device_or_a_senseless_budget_is_refused_before_anything_is_written(dataset):
    for given, named in (({"device": "cuda:99"}, "no device"), ({"device": "gpu"}, "cpu"), ({"minutes": 0}, "budget")):
        with pytest.raises(SettingsError, match=named):
            api.train(dataset, dataset / "model", **given)
    assert not (dataset / "model").exists()


def test_a_run_that_diverges_says_so(dataset):
    recipe = replace(load_recipe(dataset / "tiny.toml"), optimiser="sgd", learning_rate=1e30)
    with pytest.raises(SettingsError, match="lower learning_rate"):
        train_cases(find_cases(dataset, 0, 0), recipe, dataset / "model", "cpu", lambda *_: None)
