"""How old do the speakers sound? Minematsu's figures 1, 3, 4 and 7."""

import numpy as np
import pandas as pd

from ..ages import band_start, band_years
from ..human import Judgments, SdCurve
from ..stats.intervals import Floats
from .figure import Figure
from .marks import (
    DOT,
    LISTENERS,
    age_domain,
    category,
    chart,
    clipped,
    layer,
    quantity,
    rank_axis,
    thinned,
    tooltip,
    whole_ticks,
)
from .theme import INK, colour

PERCEIVED = "Perceived age (years)"
CURVE = {"type": "line", "color": INK}
LABEL_TIP = [category("item", "Speaker"), *tooltip(mean="Mean", sd="S.d.", n="Listeners")]
MOST_SPEAKERS = 500
NARROWEST_SD = 0.5  # Answers are whole years, so no distribution is narrower than rounding.


def labels_ranked(labels: pd.DataFrame) -> Figure:
    table = labels.sort_values("mean", kind="stable")
    shown = thinned(table.assign(rank=np.arange(1, len(table) + 1)), MOST_SPEAKERS)
    spread = shown.assign(bottom=shown["mean"] - shown["sd"], top=shown["mean"] + shown["sd"])
    unit = "speaker" if labels["speaker"].is_unique else "item"
    rank = rank_axis(f"{unit.capitalize()}s, youngest-sounding first", len(table))
    ages = age_domain(shown["mean"], spread["bottom"], spread["top"])
    bars = {"type": "rule", "color": colour("panel"), "strokeOpacity": 0.7}
    bars |= clipped(ages, spread["bottom"])
    mean = quantity("mean", PERCEIVED, ages)
    picture = chart(
        layer(bars, spread.dropna(subset="sd"), x=rank, y=quantity("bottom"), y2={"field": "top"}),
        layer(_dot(shown), shown, x=rank, y=mean, tooltip=LABEL_TIP),
    )
    caption = "The listeners' mean, and one s.d. to each side." + _sampled(shown, table)
    return Figure("labels", f"Perceived age of each {unit}", caption, table, picture)


def sd_against_mean(labels: pd.DataFrame, curve: SdCurve) -> Figure:
    table = _usable(labels)[["speaker", "item", "n", "mean", "sd"]]
    table = table.assign(fitted=curve(table["mean"]))
    shown, ages = thinned(table, MOST_SPEAKERS), np.linspace(curve.youngest, curve.oldest, 40)
    mean = quantity("mean", PERCEIVED, age_domain(table["mean"]))
    sd = quantity("sd", "S.d. between listeners (years)")
    picture = chart(
        layer(_dot(shown) | {"opacity": 0.6}, shown, x=mean, y=sd, tooltip=LABEL_TIP),
        layer(CURVE, pd.DataFrame({"mean": ages, "sd": curve(ages)}), x=mean, y=sd),
    )
    degree = len(curve.coefficients) - 1
    caption = f"The line is a polynomial of degree {degree}." + _sampled(shown, table)
    return Figure("sd-against-mean", "Disagreement by perceived age", caption, table, picture)


def one_speaker(judgments: Judgments, labels: pd.DataFrame) -> Figure:
    """A typical item: of those heard most, the one with the middle s.d."""
    usable = _usable(labels.reset_index(drop=True))
    most_heard = usable[usable["n"] >= usable["n"].quantile(0.75)].sort_values(["sd", "item"])
    item = most_heard.index[len(most_heard) // 2]
    answers, speaker = judgments.ratings.value[judgments.ratings.item == item], usable["item"][item]
    mean, sd = answers.mean(), answers.std(ddof=min(1, len(answers) - 1))
    width = band_years(labels["mean"])
    starts, counts = np.unique(band_start(answers, width), return_counts=True)
    table = pd.DataFrame({"from": starts, "to": starts + width, "listeners": counts})
    domain = age_domain(starts, table["to"], [mean - 3 * sd, mean + 3 * sd])
    ages = np.linspace(*domain, 100)
    expected = _normal(ages, np.array([mean]), np.array([sd])) * len(answers) * width
    age = quantity("from", "Estimated age (years)", domain)
    count = quantity("listeners", "Listeners", axis=whole_ticks(counts.max()))
    bars = {"type": "rect", "color": colour("panel"), "stroke": "white"}
    picture = chart(
        layer(bars, table, x=age, x2={"field": "to"}, y=count, y2={"datum": 0}),
        layer(CURVE, pd.DataFrame({"from": ages, "listeners": expected}), x=age, y=count),
    )
    caption = (
        f"The answers for speaker {speaker}, and the normal distribution that stands for them "
        f"(mean {mean:.1f}, s.d. {sd:.1f} years)."
    )
    return Figure("one-speaker", "The answers for one speaker", caption, table, picture)


def label_density(labels: pd.DataFrame) -> Figure:
    usable = _usable(labels)
    low, high = age_domain(usable["mean"] - 2 * usable["sd"], usable["mean"] + 2 * usable["sd"])
    ages = np.arange(low, high + 1.0)
    density = _normal(ages, usable["mean"].to_numpy(), usable["sd"].to_numpy())
    table = pd.DataFrame({"age": ages, "density": density})
    area = layer(
        {"type": "area", "fill": colour("panel"), "fillOpacity": 0.5, "line": {"color": LISTENERS}},
        table,
        x=quantity("age", PERCEIVED, (low, high)),
        y=quantity("density", "Share in each year", axis={"format": "~%"}),
    )
    caption = (
        "The speakers' normal distributions, mixed equally. A model that learns from these "
        "labels leans towards the peaks unless it divides by this curve."
    )
    return Figure("label-density", "Perceived ages in the corpus", caption, table, chart(area))


def _usable(labels: pd.DataFrame) -> pd.DataFrame:
    return labels[labels["sd"].notna() & ~labels["noisy"]]


def _normal(ages: Floats, means: Floats, sds: Floats) -> Floats:
    """The density of an equal mixture of normal distributions."""
    sds = np.maximum(sds, NARROWEST_SD)
    densities = np.exp(-0.5 * ((ages[:, None] - means) / sds) ** 2) / (sds * np.sqrt(2 * np.pi))
    return np.asarray(densities.mean(axis=1))


def _dot(shown: pd.DataFrame) -> dict[str, object]:
    return DOT | {"size": 36 if len(shown) <= 100 else 14, "cursor": "pointer"}


def _sampled(shown: pd.DataFrame, table: pd.DataFrame) -> str:
    return f" {len(shown):,} of {len(table):,} are drawn." if len(shown) < len(table) else ""
