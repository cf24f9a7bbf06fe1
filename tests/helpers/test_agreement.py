"""Every view of one model gives the same likelihood, estimates and standard errors."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import helpers
from tests.helpers.designs import KINDS, design

pytestmark = pytest.mark.filterwarnings("ignore")
fam, links = sm.families, sm.families.links
QUIET = {"disp": False}


def glm(response, family, terms="a + f", fitting=None, **columns):
    def make(d):
        options = {name: d[column] for name, column in columns.items()}
        return smf.glm(f"{response} ~ {terms}", d, family=family(), **options).fit(**fitting or {})

    return make


FITS = {
    "ols": lambda d: smf.ols("y ~ a * g", d).fit(),
    "ols, transformed response": lambda d: smf.ols("np.log(y) ~ a + f", d).fit(),
    "ols, offset": lambda d: smf.ols("y ~ a + f", d, offset=d.hours).fit(),
    "ols, empty baseline cell": lambda d: smf.ols("y ~ f * g", d.query("f + g != 'highdry'")).fit(),
    "ols, far from zero": lambda d: smf.ols("y ~ far + I(far**2)", d).fit(),
    "ols, arrays": lambda d: sm.OLS(d.y, sm.add_constant(d[["a", "b"]])).fit(),
    "wls": lambda d: smf.wls("y ~ a + f", d, weights=d.hours * (d.block > 0)).fit(),
    "gaussian": glm("y", fam.Gaussian, var_weights="hours"),
    "gaussian log": glm("y", lambda: fam.Gaussian(links.Log())),
    "gamma": glm("y", fam.Gamma, var_weights="hours"),
    "gamma identity": glm("y", lambda: fam.Gamma(links.Identity())),
    "inverse gaussian": glm("y", fam.InverseGaussian),
    "0 and 1": glm("alive", fam.Binomial),
    "two columns": glm("up + down", fam.Binomial),
    "two computed columns": glm("up + I(sown - up)", lambda: fam.Binomial(links.CLogLog())),
    "two columns, weighted": glm("up + down", fam.Binomial, var_weights="copies"),
    "two columns, arrays": lambda d: sm.GLM(
        d[["up", "down"]].to_numpy(), sm.add_constant(d[["a", "b"]]), fam.Binomial()
    ).fit(),
    "proportions": glm("I(up / sown)", fam.Binomial, var_weights="sown"),
    "newton": glm("alive", lambda: fam.Binomial(links.Probit()), fitting={"method": "newton"}),
    "logit": lambda d: smf.logit("alive ~ a + f", d).fit(**QUIET),
    "probit": lambda d: smf.probit("alive ~ a + f", d).fit(**QUIET),
    "poisson": lambda d: smf.poisson("count ~ a + f", d, exposure=d.hours).fit(**QUIET),
    "poisson glm": glm("count", fam.Poisson, exposure="hours", var_weights="copies"),
    "unfinished": glm("count", fam.Poisson, fitting={"maxiter": 1}),
    "negative binomial": lambda d: smf.negativebinomial("clumped ~ a + f", d).fit(**QUIET),
    "negative binomial, not clumped": lambda d: smf.negativebinomial("up ~ g", d).fit(**QUIET),
    "separated": glm("I(count * (f != 'mid'))", fam.Poisson),
    "separated logit": lambda d: smf.logit("I(alive * (f != 'mid')) ~ a + f", d).fit(**QUIET),
    "mixed": lambda d: smf.mixedlm("y ~ a + f", d, groups="block").fit(),
    "mixed, slopes": lambda d: smf.mixedlm("y ~ a + b", d, groups="block", re_formula="~a").fit(),
    "mixed, components": lambda d: smf.mixedlm(
        "y ~ a + b", d, groups="block", re_formula="1", vc_formula={"g": "0 + C(g)"}
    ).fit(),
}


@pytest.fixture
def d(d):
    rng = np.random.default_rng(1)
    sown = rng.integers(5, 30, len(d))
    up = rng.binomial(sown, 1 / (1 + np.exp(-d.a / 3 - rng.normal(0, 0.7, len(d)))))
    clumped = rng.negative_binomial(1, 1 / (1 + np.exp(1 + d.a / 2)))
    more = {"sown": sown, "up": up, "down": sown - up, "clumped": clumped}
    return d.assign(**more, far=d.a + 1e4, copies=1 + d.block % 3)


def assert_one_story(models, new, rank=0):
    """`rank` is the model's place in the table. An average of one is made for the best only."""
    fit, coefs = models.fit(rank), models.coefs.iloc[rank].dropna()
    if "(null)" in models.table.index and hasattr(type(fit._results), "llnull"):
        assert_allclose(fit.llnull, models.table.loc["(null)", "logLik"], 1e-4)
    assert_allclose([fit.llf, helpers.loglik(fit)], models.table["logLik"].iloc[rank], 1e-7, 1e-6)
    assert helpers.n_params(fit) == models.table["df"].iloc[rank]
    size = fit.bse[coefs.index].replace(np.inf, 1)
    assert_allclose(fit.params[coefs.index] / size, coefs / size, 1e-5, 1e-4)
    assert str(fit.summary())
    alone = models.top(1) if rank == 0 else helpers.model_sel({"it": fit}, "AIC")
    table = alone.average().table().loc[coefs.index]
    assert_allclose(table["estimate"] / size, coefs / size, 1e-5, 1e-4)
    assert_allclose(table["se"], fit.bse[coefs.index], 1e-3)
    band, averaged = helpers.fit_ci(fit, new), alone.average().predict(new)
    for column in "fit", "se":
        assert_allclose(band[column], averaged[column], 1e-3, 1e-9)
    own = pd.Series(fit.model.predict(fit.params.to_numpy()), fit.model.data.row_labels)
    assert_allclose(band["fit"], own[new.index], 1e-4, 1e-6)


@pytest.mark.parametrize("name", FITS)
def test_every_family_and_way_of_writing_a_response(d, name):
    fit = FITS[name](d)
    new, models = d.loc[fit.model.data.row_labels].query("block > 0").head(8), helpers.dredge(fit)
    for rank in range(len(models)):
        assert_one_story(models, new, rank)
    named = helpers.model_sel({"mine": fit})
    assert named.table["logLik"].item() == pytest.approx(models.table["logLik"].max())
    assert_one_story(named, new)


@pytest.mark.parametrize("name", ["two columns", "proportions", "poisson", "probit"])
@pytest.mark.parametrize("c_hat", [None, 2.5])
def test_qaicc_widens_every_view_alike(d, name, c_hat):
    fit = FITS[name](d)
    assert_one_story(helpers.dredge(fit, rank="QAICc", c_hat=c_hat), d.head())
    assert_one_story(helpers.model_sel({"mine": fit}, "QAICc", c_hat=c_hat), d.head())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", [0, 8])
def test_on_hard_designs(kind, seed):
    case = design(kind, seed)
    assert_one_story(helpers.dredge(case.fit(), rank="AIC"), case.data)


def test_a_quasi_binomial_fit_of_two_columns_has_rs_errors(r_data):
    """R: glm(cbind(incidence, size - incidence) ~ period, quasibinomial, cbpp)."""
    herds = r_data("cbpp").eval("fail = size - incidence")
    model = smf.glm("incidence + fail ~ C(period) + size", herds, family=fam.Binomial())
    quasi = model.fit(scale="X2")
    model.fit()  # statsmodels keeps the kind of scale on the model, which both fits share
    best = helpers.dredge(quasi, rank="QAICc").fit(0)
    assert_allclose(best.bse, [0.214, 0.431, 0.463, 0.611], atol=5e-4)
    assert_allclose(helpers.fit_ci(best, herds)["se"], best.get_prediction(herds).se_mean)
    with pytest.raises(helpers.ModelSelectionError, match="QAICc"):
        helpers.aicc(quasi)


def test_an_unconverged_fit_comes_back_as_it_was_ranked(r_data):
    """R: logLik(glm.nb(TICKS ~ YEAR * HEIGHT, grouseticks)) is -949.29."""
    model = smf.negativebinomial("TICKS ~ C(YEAR) * HEIGHT", r_data("grouseticks"))
    unconverged = model.fit(**QUIET)
    assert unconverged.llf < -1000
    best = helpers.model_sel({"mine": unconverged}).fit(0)
    assert [best.llf, model.loglike(best.params.to_numpy())] == pytest.approx(
        [-949.29] * 2, abs=0.01
    )
