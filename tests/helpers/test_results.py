"""What the results hold, show and plot."""

import doctest
import inspect
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import helpers


@pytest.fixture
def models(d):
    return helpers.dredge(smf.ols("y ~ a + b + c + f + g", d).fit())


def test_selections_keep_their_weights_and_averages_rescale_them(models):
    table = models.table
    assert list(table) == ["df", "logLik", "AICc", "delta", "weight"] and "(null)" in table.index
    pd.testing.assert_frame_equal(models.top(3).table, table.head(3))
    pd.testing.assert_frame_equal(models.within(4).table, table[table.delta <= 4])
    weights = models.confidence_set(0.9).table["weight"]
    assert weights.iloc[:-1].sum() < 0.9 <= weights.sum()
    np.testing.assert_allclose(
        models.confidence_set(0.9).average().weights, weights / weights.sum()
    )
    assert len(models.confidence_set(1)) == len(models.top(99)) == 32


def test_editing_a_table_does_not_reach_the_results(models):
    before = models.average().table()
    models.table.iloc[0, :], models.coefs.iloc[0, :] = 0, 0
    pd.testing.assert_frame_equal(models.average().table(), before)


def test_importance_says_when_the_set_is_unbalanced(d, models):
    assert not models.importance().attrs["notes"]
    fits = {terms: smf.ols(f"y ~ {terms}", d).fit() for terms in ("a", "a + b", "c", "a + c")}
    weights = helpers.model_sel(fits).table["weight"]
    found = helpers.model_sel(fits).importance()
    assert found["n_models"].to_dict() == {"a": 3, "b": 1, "c": 2}
    assert found.loc["c", "weight"] == pytest.approx(weights["c"] + weights["a + c"])
    assert "unbalanced" in repr(found) and "unbalanced" in found._repr_html_()


def test_an_interaction_is_one_term_in_either_order(d):
    fits = {terms: smf.ols(f"y ~ {terms}", d).fit() for terms in ("a * g", "g * a + c")}
    models = helpers.model_sel(fits)
    assert models.importance().loc["a:g", "n_models"] == 2
    assert models.coefs["a:g[T.wet]"].notna().all()
    assert models.fit(0) is fits[models.table.index[0]]


def test_a_large_set_shows_its_top_rows(models):
    html = models._repr_html_()
    assert html.count("<tr") == 21 and "<p>The best 20 of 32 models.</p>" in html
    assert repr(models).endswith("The best 20 of 32 models.")


def test_the_plots_draw_the_results(models):
    matplotlib.use("agg")
    average = models.average()
    for plot, column, expected in [
        (models.plot_weights(5), "weight", models.table["weight"].head()),
        (models.plot_importance(), "weight", models.importance()["weight"]),
        (average.plot(), "upper", average.table()["upper"].iloc[1:]),
    ]:
        np.testing.assert_allclose(plot.data[column], expected)
        assert plot.draw().axes
    tiles = models.plot_terms(1)
    shown = tiles.data.query("state == 'In the model'")["term"]
    assert set(shown) == set(models.table.index[0].split(" + ")) and tiles.draw().axes


def test_stepwise_paths(d):
    fit = smf.ols("y ~ a + b + c + hours", d).fit()
    for direction in "backward", "forward", "both":
        chosen = helpers.step_aic(fit, direction, fixed=["hours"])
        assert "hours" in chosen.terms and list(chosen.fit.params.index[1:]) == chosen.terms
        assert chosen.steps["AIC"].is_monotonic_decreasing
        assert chosen.steps["AIC"].iloc[-1] == pytest.approx(helpers.aic(chosen.fit))
    assert helpers.step_aic(smf.ols("y ~ a", d).fit()).n_models == 2


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ModelWarning")
def test_drop_collinear(d):
    d = d.assign(near=d.a + d.c / 20, total=d.a + d.b)
    fit = smf.ols("y ~ a + b + near + total + f", d).fit()
    with pytest.raises(helpers.ModelSelectionError, match="aliased.*total"):
        helpers.vif(fit)
    pruned = helpers.drop_collinear(fit, fixed=["a"])
    assert list(pruned.steps["term"]) == ["total", "near"] and pruned.steps["vif"][1] == np.inf
    assert helpers.vif(pruned.fit)["vif"].max() < 5
    assert "total" in helpers.drop_collinear(fit, fixed=["total"]).terms
    assert "a, near" in helpers.drop_collinear(fit, fixed=["a", "near"]).notes[0]


def test_importing_the_package_imports_nothing_else():
    code = "import helpers, sys; assert not {'numpy', 'pandas'} & set(sys.modules); helpers.dredge"
    subprocess.run(
        [sys.executable, "-c", f"{code}; assert 'plotnine' not in sys.modules"], check=True
    )
    assert all(getattr(helpers, name) for name in dir(helpers))


ENGINE = """loglik n_params aic aicc bic qaicc model_sel dredge ModelSet Average fit_ci vif
drop_collinear step_aic Selection anova loo_error cv_error"""


@pytest.mark.parametrize("name", ENGINE.split())
@pytest.mark.filterwarnings("error")
def test_docstring_examples_run_quietly(name, capsys):
    owner = getattr(helpers, name)
    methods = [x for key, x in vars(owner).items() if inspect.isfunction(x) and key[0] != "_"]
    for documented in owner, *methods:
        examples = doctest.DocTestParser().get_examples(inspect.getdoc(documented))
        assert examples
        names = {"helpers": helpers, "pd": pd, "np": np, "sm": sm, "smf": smf}
        exec("".join(example.source for example in examples), names)
    assert not capsys.readouterr().err
