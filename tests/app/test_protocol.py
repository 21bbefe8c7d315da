"""Protocols are checked with clear messages, survive as TOML, and are documented in full."""

import itertools
import json
import re
from typing import get_args

import pytest
from pydantic import BaseModel

from tests.support.needs import CHECKOUT
from voxage.analysis.errors import InputError
from voxage.app.languages import wording
from voxage.app.protocol import PRESETS, Protocol, build_protocol, columns, stored_protocol
from voxage.app.services.results.exports.columns import TABLES

MANUAL = [CHECKOUT / "docs" / name for name in ("running-a-study.md", "prolific-and-ethics.md")]


@pytest.mark.parametrize("preset", PRESETS)
def test_a_downloaded_protocol_gives_the_same_study(preset):
    protocol = build_protocol(preset, "[[listeners.quotas]]\nlimit = 3")
    assert stored_protocol(protocol.to_toml()) == protocol
    assert build_protocol(config=protocol.to_toml()) == protocol


@pytest.mark.parametrize(("made", "named"), list(itertools.permutations(PRESETS, 2)))
def test_a_download_cannot_just_be_relabelled_as_another_preset(made, named):
    download = build_protocol(made, "trial.max_age = 90").to_toml()
    with pytest.raises(InputError, match=f"Delete those lines to get {named}"):
        build_protocol(named, download)
    with pytest.raises(InputError, match=f"The preset is {named}"):
        build_protocol(config=download.replace(f'"{made}"', f'"{named}"'))


def test_a_much_changed_preset_can_still_be_downloaded_and_used():
    design = {"practice_trials": 0, "repeated_trials": 0, "break_every": 0}
    protocol = build_protocol("online", {"design": design, "checks": {"headphones": False}})
    assert build_protocol(config=protocol.to_toml()) == protocol


def test_standard_texts_follow_the_language_and_ones_own_stay():
    english = build_protocol(config='text.thanks = "Cheers"')
    japanese = build_protocol(
        config=english.to_toml().replace('language = "en"', 'language = "ja"')
    )
    assert japanese.text.consent == wording("ja")["standard"]["consent"]
    assert japanese.text.thanks == "Cheers"
    assert japanese.consent_version != english.consent_version


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("design.max_trails = 3", "design.max_trails: there is no such setting.*max_trials"),
        ("max_trials = 3", "no such setting. Choose from: preset, seed, design"),
        ("design.max_trials = -1", "design.max_trials = -1: .* greater than or equal to 0"),
        ("design.max_audio_minutes = nan", "finite"),
        ("design.close_at_target = true", "needs target_ratings"),
        ("trial.min_age = 80", r"min_age, 80\) must be below the oldest \(max_age, 80"),
        ('text.language = "xx"', "'en' or 'ja'"),
        ('text.title = "\\u0000"', "text.title"),
        ('listeners.questions = [{id = "native_language", text = "?"}]', "two questions"),
        ('prolific = {completed_code = "A", no_consent_code = "A"}', "public"),
        ('design.conditions = ["rate", "rate"]', "'rate' twice"),
        ('trial.questions = [{id = "sure", text = "?"}]', "two or more choices, or a min below"),
        ('trial.questions = [{id = "a", text = "?", choices = ["x", "y"], max = 3}]', "not both"),
        ('trial.questions = [{id = "a", text = "?", choices = ["x", "x "]}]', "'x' is there twice"),
        ('trial.questions = [{id = "noise", text = "?", max = 3}]', "choose another id"),
        ('trial.questions = [{id = "answer_a", text = "?", max = 3}]', "choose another id"),
        ('tests = [{by = ["rate"], respons = "error"}]', "Choose from: by, response"),
        ("preset = [1]", "no preset"),
        ("design = 3", "design = 3"),
        ("[design", "not valid TOML"),
    ],
)
def test_a_mistake_is_named(config, message):
    with pytest.raises(InputError, match=message):
        build_protocol(config=config)


def test_every_variable_gets_a_name_of_its_own():
    protocol = build_protocol(
        config="""
        design.conditions = ["rate", "Model"]
        trial.questions = [{id = "sure", text = "?", max = 5}]
        listeners.questions = [{id = "a", text = "?", choices = ["x"]}, {id = "b", text = "?"}]
        """
    )
    listed = {"rate": "rate", "Model": "listed_Model", "listed_Model": "listed_listed_Model"}
    listed |= {"sure": "listed_sure", "answer_a": "listed_answer_a", "listed_clip": "listed_clip"}
    names = [each.name for each in columns(protocol, listed)]
    assert names == [*listed.values(), "answer_native_language", "answer_a", "sure"]
    assert [each.by for each in protocol.planned_tests] == [("rate", "listed_Model")]
    assert stored_protocol(protocol.to_toml()) == protocol
    assert build_protocol().planned_tests == ()


def test_no_variable_can_take_the_name_of_an_exported_column():
    tables = ("judgments", "labels", "predictions", "clips")
    ours = {name for table in tables for name in TABLES[table].columns}
    assert not ours & {each.name for each in columns(build_protocol(), ours)}


def reference_rows(section=Protocol, prefix=""):
    """The manual's row for each setting. Paste what a failure shows."""
    for name, field in section.model_fields.items():
        inner = (get_args(field.annotation) or [field.annotation])[0]
        if isinstance(inner, type) and issubclass(inner, BaseModel):
            yield from reference_rows(inner, f"{prefix}{name}.")
            continue
        shown = "needed" if field.is_required() else f"`{json.dumps(field.default)}`"
        yield f"| `{prefix}{name}` | {shown} | {field.title}. {field.description} |"


def test_the_manual_lists_every_setting_and_no_other():
    lines = MANUAL[0].read_text("utf-8").partition("## Protocol reference")[2].splitlines()
    assert [line for line in lines if line.startswith("| `")] == list(reference_rows())


def test_the_manuals_protocols_are_valid():
    text = "".join(page.read_text("utf-8") for page in MANUAL)
    examples = re.findall(r"```toml\n(.*?)```", text, re.DOTALL)
    assert len([build_protocol(config=each) for each in examples]) >= 3
