# Answers for tests/validation. Run from this folder: Rscript measures.R
suppressMessages({
  library(pROC); library(rms); library(riskRegression); library(survival)
  library(cmprsk); library(metafor); library(jsonlite)
})
set.seed(1)
n <- 240
signal <- rnorm(n)
# Two decimals and whole half-years, so that predictions and times are tied.
risk <- round(plogis(-0.9 + 1.2 * signal + rnorm(n, sd = 0.4)) * 0.98 + 0.01, 2)
rival <- round(plogis(-0.7 + 0.6 * signal + rnorm(n, sd = 0.6)) * 0.98 + 0.01, 2)
bounds <- function(value, limits) unname(c(value, limits))
knots <- function(x, k) quantile(x, if (k == 3) c(0.1, 0.5, 0.9) else c(0.05, 0.35, 0.65, 0.95))

y <- rbinom(n, 1, plogis(-0.6 + signal))
curves <- lapply(list(risk, rival), function(p) roc(y, p, direction = "<", quiet = TRUE))
paired <- roc.test(curves[[1]], curves[[2]], method = "delong")
val <- val.prob(risk, y, pl = FALSE)
logit <- qlogis(risk)
line <- robcov(lrm(y ~ logit, x = TRUE, y = TRUE, eps = 1e-9))
at <- knots(logit, 3)
smooth <- lrm(y ~ rcs(logit, at), eps = 1e-9)
brier <- Score(list(risk), y ~ 1, data.frame(y), metrics = "brier")$Brier$score
cut <- coords(curves[[1]], 0.295, ret = c("sensitivity", "specificity", "ppv", "npv", "accuracy"))
binary <- list(
  y = y, auc = as.numeric(ci.auc(curves[[1]]))[c(2, 1, 3)],
  auc_difference = bounds(-diff(paired$estimate), paired$conf.int),
  brier = unname(val["Brier"]), brier_se = brier$se[2], scaled_brier = 1 - brier$Brier[2] / brier$Brier[1],
  log_loss = deviance(glm(y ~ 0 + offset(logit), binomial)) / 2 / n,
  slope = unname(val["Slope"]), slope_se = sqrt(vcov(line)[2, 2]),
  in_the_large = unname(coef(glm(y ~ offset(logit), binomial))),
  calibration_error = mean(abs(predict(smooth, type = "fitted") - risk)),
  smooth = unname(predict(smooth, data.frame(logit = qlogis(c(0.1, 0.3, 0.6))), type = "fitted")),
  cut = as.list(cut),
  sensitivity = prop.test(sum(risk[y == 1] >= 0.295), sum(y), correct = FALSE)$conf.int
)

predicted <- round(50 + 6 * signal + rnorm(n, sd = 2), 1)
value <- round(51 + 5 * signal + signal^2 + rnorm(n, sd = 6))
line <- robcov(ols(value ~ predicted, x = TRUE, y = TRUE))
at <- knots(predicted, 4)
gap <- t.test(value, predicted, paired = TRUE)
score <- list(
  y = value, predicted = predicted, rmse = sqrt(mean((value - predicted)^2)),
  mae = mean(abs(value - predicted)), r2 = 1 - sum((value - predicted)^2) / sum((value - mean(value))^2),
  correlation = cor(value, predicted), in_the_large = bounds(gap$estimate, gap$conf.int),
  slope = unname(coef(line)[2]), slope_se = sqrt(vcov(line)[2, 2]),
  calibration_error = mean(abs(fitted(ols(value ~ rcs(predicted, at))) - predicted))
)

latent <- cbind(rexp(n, 0.12), rexp(n, 0.09 * exp(signal)), rexp(n, 0.08))
time <- round(2 * apply(latent, 1, min)) / 2
status <- apply(latent, 1, which.min) - 1
centre <- rep(0:1, n / 2)
horizon <- 5.2
scored <- function(i) {
  Score(
    list(a = risk[i], b = rival[i]), Hist(time, status) ~ 1, data.frame(time, status)[i, ],
    times = horizon, cause = 1, cens.model = "km", summary = "ipa"
  )
}
plain <- scored(1:n)
# Score ignores strata under cens.model = "km", so the two equal centres are scored apart.
apart <- sapply(0:1, function(k) scored(centre == k)$Brier$score$Brier[2])
incidence <- summary(survfit(Surv(time, factor(status)) ~ 1), times = c(1, 3, horizon))
case <- status == 1 & time <= horizon
reverse <- prodlim::prodlim(prodlim::Hist(time, status != 0) ~ 1, reverse = TRUE)
uncensored <- stepfun(reverse$time, c(1, reverse$surv), right = TRUE)
weight <- (status != 0 | time >= horizon) / uncensored(pmin(time, horizon))
known <- weight > 0
survival <- list(
  time = time, status = status, centre = centre, horizon = horizon,
  auc = plain$AUC$score$AUC[1], auc_se = plain$AUC$score$se[1],
  auc_difference = -plain$AUC$contrasts$delta.AUC[1], auc_difference_se = plain$AUC$contrasts$se[1],
  brier = plain$Brier$score$Brier[2], brier_se = plain$Brier$score$se[2],
  scaled_brier = plain$Brier$score$IPA[2],
  stratified_brier = mean(apart),
  incidence = unname(timepoints(cuminc(time, status), c(1, 3, horizon))$est[1, ]),
  incidence_se = incidence$std.err[, 2], at_risk = summary(survfit(Surv(time, status > 0) ~ 1), 0:5)$n.risk,
  concordance = concordance(
    Surv(ifelse(case, time, 99), case) ~ risk, weights = weight, subset = known, reverse = TRUE
  )$concordance,
  slope = unname(coef(glm(case ~ logit, quasibinomial, weights = weight))[2])
)

aucs <- c(0.62, 0.71, 0.8, 0.66, 0.77, 0.85)
errors <- c(0.04, 0.03, 0.02, 0.06, 0.035, 0.05)
meta <- rma(qlogis(aucs), sei = errors / aucs / (1 - aucs), test = "adhoc", control = list(threshold = 1e-10))
ahead <- predict(meta, transf = plogis, pi.type = "riley")
pooling <- list(
  auc = aucs, se = errors, mean = c(ahead$pred, ahead$ci.lb, ahead$ci.ub),
  new_centre = c(ahead$pred, ahead$pi.lb, ahead$pi.ub), i_squared = meta$I2 / 100
)

write_json(
  list(risk = risk, rival = rival, binary = binary, score = score, time = survival, pooling = pooling),
  "measures.json", auto_unbox = TRUE, digits = 10
)
