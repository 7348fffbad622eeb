from pathlib import Path

import pytest

from cavum.errors import SettingsError
from cavum.pacs.settings import Caller, Destination, Settings

GIVEN = {"spool": Path("spool"), "callers": (Caller("CT"),), "destination": Destination("PACS", "pacs", 104)}


def test_addresses_are_read_as_people_write_them():
    assert Destination.parse(" MAIN PACS@pacs.example:104 ") == Destination("MAIN PACS", "pacs.example", 104)
    assert Destination.parse("PACS@[::1]:4242") == Destination("PACS", "::1", 4242)
    assert Caller.parse("CT1@10.0.0.5").matches("CT1", "::ffff:10.0.0.5")
    assert not Caller.parse("CT1@10.0.0.5").matches("CT1", "10.0.0.50")


@pytest.mark.parametrize("text", ["", "PACS", "pacs:104", "PACS@pacs", "PACS@pacs:0", "PACS@pacs:70000", " @pacs:104"])
def test_an_incomplete_destination_is_refused(text):
    with pytest.raises(SettingsError):
        Destination.parse(text)


@pytest.mark.parametrize("text", ["", " ", "CT@", "CT@scanner", "CT@10.0.0.5:104", "RÖNTGEN", "A" * 17, "A\\B"])
def test_a_caller_that_could_never_match_is_refused(text):
    with pytest.raises(SettingsError):
        Caller.parse(text)


@pytest.mark.parametrize(
    "change",
    [
        {"callers": ()},
        {"title": "PACS"},
        {"job": "appendix"},
        {"host": ""},
        {"quiet_s": 0},
        {"keep_hours": float("nan")},
    ],
)
def test_settings_that_are_unsafe_or_useless_are_refused(change):
    assert Settings(**GIVEN).host == "127.0.0.1"
    with pytest.raises(SettingsError):
        Settings(**GIVEN | change)


def test_a_missing_model_is_reported_at_the_start(cavum, tmp_path):
    done = cavum("listen", tmp_path / "spool", "--allow", "CT", "--send-to", "P@127.0.0.1:104", "--model", tmp_path)
    assert (done.returncode, "is not a finished model" in done.stderr) == (1, True)
    assert not (tmp_path / "spool").exists()
