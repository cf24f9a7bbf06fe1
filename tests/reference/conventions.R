# Cases in which a plain port to statsmodels differs from R, on public data (see README.md).
source("summaries.R")
sets <- list(
  mtcars = mtcars, quine = quine, insurance = Insurance,
  cbpp = cbpp, sleepstudy = sleepstudy, cement = Cement,
  cabbages = cabbages, grouseticks = grouseticks
)
for (name in names(sets)) {
  write.csv(sets[[name]], file.path("data", paste0(name, ".csv")), row.names = FALSE, quote = FALSE)
}
cars <- transform(mtcars, twice = 2 * wt, some = rep(0:1, c(4, 28)), f = factor(cyl), g = factor(gear))
claims <- read.csv("data/insurance.csv")
on_cars <- function(family, ...) glm(mpg ~ wt + hp, family, cars, control = tight, ...)
fits <- list(
  "ols" = lm(mpg ~ wt + hp, cars),
  "gaussian" = on_cars(gaussian),
  "gaussian log" = on_cars(gaussian("log")),
  "gamma" = on_cars(Gamma("log")),
  "inverse gaussian" = on_cars(inverse.gaussian("log")),
  "gamma weights" = glm(mpg ~ wt + hp, Gamma("log"), cars, weights = carb, control = tight),
  "logistic" = glm(am ~ wt + hp, binomial, cars, control = tight),
  "negative binomial" = glm.nb(Days ~ Eth + Age, quine, control = glm.control(1e-12, 100)),
  "trials" = glm(cbind(incidence, size - incidence) ~ period, binomial, cbpp, control = tight),
  "wls" = lm(mpg ~ wt + hp, cars, weights = carb),
  "poisson weights" = glm(carb ~ wt + hp, poisson, cars, weights = gear, control = tight),
  "zero weights" = lm(mpg ~ wt + hp, cars, weights = some),
  "exposure" = glm(Claims ~ Age + Group, poisson, claims, offset = log(Holders), control = tight),
  "ols offset" = lm(mpg ~ wt + hp, cars, offset = qsec),
  "mixed" = lmer(Reaction ~ Days + (1 | Subject), sleepstudy, REML = FALSE),
  "aliased" = lm(mpg ~ wt + twice, cars),
  "no intercept" = lm(mpg ~ 0 + f + wt, cars),
  "slopes alone" = lm(mpg ~ f:wt, cars),
  "empty cell" = lm(mpg ~ f * g, cars),
  "square" = lm(mpg ~ hp + I(hp^2), cars)
)
out <- lapply(fits, function(fit) {
  table <- coef(summary(fit))[, 1:2]
  colnames(table) <- c("estimate", "se")
  list(scores = scores(fit), coefs = by_row(table))
})
out$cells <- scores(lm(mpg ~ f:g, cars))
larger <- cars[cars$cyl != 4, ]
out$unused <- scores(lm(mpg ~ f, larger))
out$unused_search <- ranking(dredge(lm(mpg ~ f * wt + hp, larger)))
out$gaussian_p <- coef(summary(fits$gaussian))["hp", 4]
out$exposure_band <- band(fits$exposure, claims[1:3, ], poisson())
out$centred <- predict(fits$ols, data.frame(wt = c(2, 4), hp = 100))
out$vif <- lapply(
  list(
    numeric = lm(mpg ~ wt + hp + disp, cars), factor = lm(mpg ~ wt + hp + f, cars),
    logistic = fits$logistic
  ),
  inflation
)
out$steps <- stepwise(lm(mpg ~ wt + hp + disp + qsec + drat, cars))
out$cement <- averaged(model.avg(dredge(lm(y ~ X1 + X2 + X3 + X4, Cement))))
counts <- glm(carb ~ wt + hp + qsec, poisson, cars, control = tight)
average <- model.avg(dredge(counts), fit = TRUE)
out$poisson_band <- band(average, data.frame(wt = 5, hp = 100, qsec = 16), poisson())
out$qaicc <- suppressWarnings(sapply(c(0.5, 1, 2.5), function(chat) QAICc(counts, chat = chat)))
global <- lm(mpg ~ wt * f + hp + qsec + drat, cars)
out$constrained <- ranking(
  dredge(global, fixed = "qsec", m.lim = c(2, 4), subset = !(hp && drat), rank = "BIC")
)
out$empty_cell_search <- ranking(dredge(lm(mpg ~ f * g + wt, cars)))
save(out, "conventions")
