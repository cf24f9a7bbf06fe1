"""A result depends on what a formula means, and not on its spelling, units or number types."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import helpers

pytestmark = pytest.mark.filterwarnings("ignore")


def refused(match):
    return pytest.raises(helpers.ModelSelectionError, match=match)


def compare(d, *formulas):
    return helpers.model_sel({terms: smf.ols(f"y ~ {terms}", d).fit() for terms in formulas})


@pytest.mark.parametrize("terms", ["a * b", "a + I(a**2)", "a + b + I(a*b)", "g * a", "a * b * g"])
@pytest.mark.parametrize("family", [sm.families.Gaussian, sm.families.Poisson])
def test_pruning_ignores_where_zero_lies(d, terms, family):
    d["twin"] = d.c + d.hours / 20
    results = []
    for shift in 0, 10, 3e4:
        moved = d.assign(a=d.a + shift, b=d.b + shift)
        fit = smf.glm(f"count ~ {terms} + c + twin", moved, family=family()).fit()
        results.append(helpers.drop_collinear(fit).steps)
    for steps in results:
        assert len(steps) == 1 and steps["term"].item() in ("c", "twin")
        pd.testing.assert_frame_equal(steps, results[0], rtol=1e-4)


def test_pruning_still_drops_interactions_that_repeat_each_other(d):
    fit = smf.ols("y ~ (a + twin) * b", d.assign(twin=d.a + d.c / 20 + 10)).fit()
    assert len(helpers.drop_collinear(fit).terms) == 3


def test_vif_keeps_cars_number_and_says_why_it_is_high(d):
    moved = d.assign(a=d.a + 10, b=d.b + 10)
    table = helpers.vif(smf.ols("y ~ a * b", moved).fit())
    assert table.loc["a:b", "vif"] == pytest.approx(
        1 / (1 - smf.ols("I(a*b) ~ a + b", moved).fit().rsquared)
    )
    assert "centring" in repr(table) and "a:b 1.00" in repr(table)
    assert "centring" not in repr(helpers.vif(smf.ols("y ~ a * b", d).fit()))


def test_a_curve_in_map_coordinates_is_ranked(d):
    d["y"] += d.a**2
    near, far = (
        helpers.dredge(smf.ols("y ~ a + I(a**2)", d.assign(a=d.a * 100 + north)).fit()).table
        for north in (0, 4.2e6)
    )
    pd.testing.assert_frame_equal(near, far, rtol=1e-5)


@pytest.mark.parametrize(
    ("kind", "size", "formula"),
    [
        ("int16", 300, "y ~ x + I(x**2)"),
        ("int64", 3e6, "y ~ x + I(x**3)"),
        ("uint8", 30, "y ~ I(x - 100) + a"),
        ("int16", 300, "I(x * x) ~ a"),
    ],
)
def test_integers_never_wrap_round(d, engine, kind, size, formula):
    d["y"] += (d.hours - 3) ** 2
    narrow = d.assign(x=(d.hours * size).astype(kind))
    wide = narrow.astype({"x": float})
    for data in narrow, dict(narrow):
        with refused("overflow.*astype"):
            helpers.dredge(smf.ols(formula, data if engine == "patsy" else narrow).fit())
    fit = smf.ols(formula, wide).fit()
    assert_allclose(helpers.fit_ci(fit, narrow)["fit"], helpers.fit_ci(fit, wide)["fit"])
    found, expected = (
        helpers.analyse(x, formula, "explore", family="gaussian") for x in (narrow, wide)
    )
    pd.testing.assert_frame_equal(found.tables["Models"], expected.tables["Models"])


def test_integers_that_do_not_wrap_are_accepted(d, engine):
    fit = smf.ols("y ~ I(block**2) + C(block % 2) + I(block & 2)", d).fit()
    assert np.allclose(helpers.fit_ci(fit, d)["fit"], fit.fittedvalues)


@pytest.mark.parametrize("other", ["C(f)", "Q('f')", "C(f, levels=['high', 'mid', 'low'])"])
def test_one_factor_in_two_spellings_is_one_factor(d, other):
    found, expected = compare(d, "f", f"{other} + c"), compare(d, "f", "f + c")
    pd.testing.assert_frame_equal(found.importance(), expected.importance())
    tables = (x.average().table().rename(lambda name: name[-6:]) for x in (found, expected))
    pd.testing.assert_frame_equal(*tables, check_like=True)


@pytest.mark.parametrize("other", ["C(f, Treatment('low'))", "C(f, Sum)", "0 + f"])
def test_two_codings_share_their_weight_and_are_not_averaged(d, other):
    models = compare(d, "f", f"{other} + c")
    assert sorted(models.importance()["n_models"]) == [1, 2]
    pd.testing.assert_frame_equal(
        models.average().predict(d), compare(d, "f", "f + c").average().predict(d)
    )
    with refused("different baseline"):
        models.average().table()


@pytest.mark.parametrize("other", ["scale(a)", "I(a / 10)"])
def test_two_units_average_their_predictions_alone(d, other):
    found, expected = compare(d, "a * b", f"{other} * b + c"), compare(d, "a * b", "a * b + c")
    assert_allclose(found.importance(), expected.importance())
    pd.testing.assert_frame_equal(found.average().predict(d), expected.average().predict(d))
    assert "only their predictions" in repr(found.average())
    with refused("zero or units"):
        found.average().table()


def test_a_number_and_a_factor_made_from_it_are_two_terms(d):
    assert len(compare(d, "block", "C(block)", "np.log(block + 1)").importance()) == 3


def test_unnamed_columns_have_no_importance(d):
    fits = {x: sm.OLS(d.y, sm.add_constant(d[x].to_numpy())).fit() for x in "ab"}
    with refused("without column names"):
        helpers.model_sel(fits).importance()


def test_labels_may_hold_colons(d):
    ratios = {"low": "1:1", "mid": "1:2", "high": "2:1"}
    d = d.assign(f=d.f.map(ratios), g=(d.block % 3).map(dict(enumerate(ratios.values()))))
    d["f"] = d.f.radd("1:").add(":1")
    d["g"] = d.g.radd("1:").add(":1")
    fit = smf.ols("y ~ f * g", d).fit()
    models = helpers.model_sel({"one": fit, "other": smf.ols("y ~ g * f + a", d).fit()})
    assert models.coefs.loc["one"].dropna().to_dict() == pytest.approx(fit.params.to_dict())
    assert models.coefs.loc["other"].notna().all()


@pytest.mark.parametrize(
    "term", ["I(a / a.max())", "I(a - a.min())", "I(a - np.min(a))", "np.log(a - a.min() + 1)"]
)
@pytest.mark.parametrize("beyond", [-9.0, 9.0])
def test_a_transform_of_the_whole_column_is_refused_beyond_the_data(d, engine, term, beyond):
    with refused("whole column"):
        helpers.fit_ci(smf.ols(f"y ~ {term}", d).fit(), pd.DataFrame({"a": [beyond]}))


def test_a_term_that_reads_an_edited_frame_is_refused(d):
    constants = {"centre": d.a.mean()}
    fits = (
        smf.ols("y ~ I(a - constants['centre'])", d).fit(),
        smf.ols("y ~ I(a - d.a.mean())", d).fit(),
    )
    assert_allclose(helpers.fit_ci(fits[0], new := d.head().copy())["fit"], fits[0].predict()[:5])
    constants["centre"] = 1.0
    d["a"] += 5
    for fit in fits:
        with refused("has changed since"):
            helpers.fit_ci(fit, new)
