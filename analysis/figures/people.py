"""Who spoke, who listened, and who still needs listeners? Huckvale's figure 1 and table 3."""

import pandas as pd

from ..ages import DECADE_YEARS, NOT_GIVEN, band_label, band_start, band_years
from .figure import Figure, Spec
from .marks import UNSTACKED, by_sex, category, chart, layer, quantity, rule, thinned, tooltip
from .theme import colour

MOST_BARS = 120
HEIGHT_PX = 200
ADULT_DECADES = range(20, 70, DECADE_YEARS)


def speakers_by_age(labels: pd.DataFrame) -> Figure:
    known = labels.dropna(subset="speaker_age")
    width = band_years(known["speaker_age"])
    starts, sexes = band_start(known["speaker_age"], width), known["speaker_sex"].fillna(NOT_GIVEN)
    groups = pd.DataFrame({"band": starts, "sex": sexes, "speaker": known["speaker"]})
    table = groups.groupby(["band", "sex"])["speaker"].nunique().reset_index(name="speakers")
    table["band"] = [band_label(start, width) for start in table["band"]]
    # An empty band stays on the axis, since the gap is what a reader looks for.
    bands = [
        band_label(start, width) for start in range(int(starts.min()), int(starts.max()) + 1, width)
    ]
    age = category("band", "True age (years)", axis={"labelAngle": -45}, scale={"domain": bands})
    caption = "Where the bars are uneven, the uniform MAE is the one to compare between studies."
    count = _count("speakers", table["speakers"].max())
    picture = chart(layer("bar", table, x=age, y=count, **by_sex(table["sex"])))
    return Figure("speakers", "Speakers by age and sex", caption, table, picture)


def listeners_by_age_and_sex(listeners: pd.DataFrame) -> Figure:
    """From one row for each listener, with `listener_age` and `listener_sex`."""
    groups = {
        "start": band_start(listeners["listener_age"], DECADE_YEARS),
        "sex": listeners["listener_sex"].astype(object).fillna(NOT_GIVEN).to_numpy(),
    }
    counts = pd.DataFrame(groups).groupby(list(groups), dropna=False, as_index=False).size()
    ages = [NOT_GIVEN if pd.isna(age) else band_label(age, DECADE_YEARS) for age in counts["start"]]
    table = pd.DataFrame({"decade": ages, "sex": counts["sex"], "listeners": counts["size"]})
    # Empty decades stay on the axis, since they are what a recruiter looks for.
    known = [*ADULT_DECADES, *counts["start"].dropna().astype(int)]
    decades = range(min(known), max(known) + 1, DECADE_YEARS)
    axis = [*(band_label(start, DECADE_YEARS) for start in decades), *ages]
    bars = layer(
        {"type": "bar", "cornerRadiusEnd": 2},
        table,
        x=category("decade", "Listener's age (years)", scale={"domain": list(dict.fromkeys(axis))}),
        y=_count("listeners", table["listeners"].max()) | UNSTACKED,
        tooltip=tooltip(listeners="Listeners"),
        **by_sex(table["sex"]),
    )
    return Figure(
        "listeners-by-age-and-sex",
        "Listeners by age and sex",
        "Everyone whose answers count.",
        table,
        chart(bars, height=HEIGHT_PX),
    )


def ratings_per_item(ratings: pd.Series, target: int = 0, unit: str = "speaker") -> Figure:
    """From the number of ratings, indexed by item. A `target` of 0 is none."""
    table = ratings.sort_values(kind="stable").rename_axis("speaker").reset_index(name="ratings")
    units = f"{unit.capitalize()}s"
    shown, fewest, most = thinned(table, MOST_BARS), ratings.min(), ratings.max()
    bars = layer(
        {"type": "bar", "color": colour("panel"), "cursor": "pointer"},
        shown,
        x=category(
            "speaker", f"{units}, least rated first", axis={"labels": False, "ticks": False}
        ),
        y=_count("ratings", max(most, target)),
        tooltip=[category("speaker", "Speaker"), *tooltip(ratings="Ratings")],
    )
    caption = f"{units} have {fewest:,} to {most:,}." if fewest < most else f"All have {most:,}."
    if target:
        reached = f"{(ratings >= target).sum():,} of {len(ratings):,}"
        caption += f" The dashed line is the target of {target:,}, which {reached} have reached."
    picture = chart(bars, *([rule("y", target)] if target else []), height=HEIGHT_PX + 28)
    return Figure("ratings-per-speaker", f"Ratings for each {unit}", caption, table, picture)


def _count(field: str, most: int) -> Spec:
    """An axis of whole numbers, on which a first listener does not fill the chart."""
    return quantity(field, field.capitalize(), (0, max(most, 4) * 1.05), axis={"tickCount": 4})
