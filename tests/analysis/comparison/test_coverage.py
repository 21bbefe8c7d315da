from benchmarks.comparison_coverage import coverage


def test_the_paired_difference_is_inside_its_interval_about_95_times_in_100():
    # With listeners this few, an interval that took judgments as independent would fail.
    shares = coverage({"n_listeners": 8}, n_studies=120)
    assert 0.9 <= shares["Model less listener"] <= 0.992
    assert 0.9 <= shares["Constant less listener"] <= 0.992
