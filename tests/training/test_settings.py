import pytest

from cavum.cli.settings import parse_settings
from cavum.errors import SettingsError

pytest.importorskip("pydantic")

from cavum.training.recipe import load_recipe


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("stepz = 3", "stepz"),
        ("steps = -1", "steps"),
        ("learning_rate = inf", "finite"),
        ("patch = [10, 32, 32]", "multiples"),
        ('network = "mask-rcnn"', "works on slices"),
        ("patience = 3", "keep"),
        ('extends = "recipe.toml"', "extends itself"),
        ('extends = "sinus-unet-3d+blur"', "flip"),
        ("[", "TOML"),
    ],
)
def test_a_wrong_recipe_names_its_fault(tmp_path, line, named):
    (tmp_path / "recipe.toml").write_text(f'format_version = 1\nname = "x"\n{line}\n')
    with pytest.raises(SettingsError, match=named):
        load_recipe(tmp_path / "recipe.toml")


def test_a_file_extends_a_recipe_table_by_table_and_its_steps_replace_epochs(tmp_path):
    (tmp_path / "a+b.toml").write_text('extends = "appendix-unet"\nsteps = 7\naugmentation.scale = 0.3\n')
    recipe = load_recipe(tmp_path / "a+b.toml")
    assert (recipe.name, recipe.network, recipe.steps, recipe.epochs) == ("a+b", "unet", 7, 0)
    assert (recipe.augmentation.scale, recipe.augmentation.shift) == (0.3, 0.2)


def test_the_three_augmentations_come_alone_or_together():
    def chosen(name):
        augmentation = load_recipe(f"sinus-unet-2d{name}").augmentation
        return augmentation.mirror, augmentation.intensity_share, augmentation.move_share, augmentation.scanner_share

    assert chosen("") == (False, 0, 0, 0)
    assert chosen("+intensity") == (False, 0.5, 0, 0)
    assert chosen("+flip+intensity+affine") == (True, 0.5, 0.5, 0)


def test_set_takes_toml_values_bare_words_and_dotted_keys():
    pairs = ["patch=[1, 64, 64]", "plane = axial", "detector.pretrained=", "augmentation.mirror=True"]
    recipe = load_recipe("mask-rcnn-r50", **parse_settings([*pairs, "name=mine"]))
    assert (recipe.patch, recipe.detector.pretrained, recipe.augmentation.mirror) == ((1, 64, 64), "", True)
    assert recipe.name == "mine"
    with pytest.raises(SettingsError, match="key=value"):
        parse_settings(["batch"])
    with pytest.raises(SettingsError, match="batch"):
        load_recipe("auto", **parse_settings(["batch.size=3"]))
