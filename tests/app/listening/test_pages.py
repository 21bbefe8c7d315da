"""The listener's page as the server sends it."""

import re

import pytest

from tests.support.listening import small_study
from voxage.app.languages import LANGUAGES, wording


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_page_weighs_under_30_kb_with_all_that_it_loads(client, store, language):
    study = small_study(store, f'text.language = "{language}"', preset="online")
    page = client.get(f"/s/{study.name}")
    assert "built-in method" not in page.text  # a word named like one of a dict's methods
    paths = set(re.findall(r'"(/static/[^"]+)"', page.text))
    replies = [page, *map(client.get, paths)]
    imported = re.findall(r'from "\./(\w+\.js)"', "".join(each.text for each in replies))
    assert {f"/static/listen/{name}" for name in imported} <= paths
    assert all(each.headers["content-encoding"] == "gzip" for each in replies)
    assert sum(each.num_bytes_downloaded for each in replies) < 30_000


def test_a_researchers_text_stays_text(client, store):
    hostile = "<script>alert(1)</script>"
    consent = f"# Ethics\n**Yes** {hostile} ![](https://example.org/a.png) [x](javascript:alert(1))"
    question = {"id": "q", "text": hostile, "choices": [f'">{hostile}']}
    config = {
        "text": {"title": hostile, "consent": consent},
        "listeners": {"questions": [question]},
    }
    html = client.get(f"/s/{small_study(store, config).name}").text
    assert "<h2>Ethics</h2>" in html
    assert "<strong>Yes</strong>" in html
    assert not re.search(r'<script>|<img|href="javascript', html)


def test_the_page_holds_no_code_but_the_one_for_declining(client, store):
    codes = {f"{way}_code": f"CODE_{way}" for way in ("completed", "screened_out", "no_consent")}
    html = client.get(f"/s/{small_study(store, {'prolific': codes}).name}").text
    assert re.findall(r"CODE_\w+", html) == ["CODE_no_consent"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_every_phrase_with_its_placeholders(language):
    def shape(words):
        return {
            (section, name): sorted(re.findall(r"\{\w+\}", text))
            for section, phrases in words.items()
            for name, text in phrases.items()
        }

    assert shape(wording(language)) == shape(wording("en"))
