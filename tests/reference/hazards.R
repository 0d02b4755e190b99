# Answers for tests/fitting/test_hazard_regressions.py. Run from this folder: Rscript hazards.R
suppressMessages({ library(survival); library(cmprsk); library(jsonlite) })
set.seed(1)
n <- 200
x <- cbind(a = round(rnorm(n), 2), b = rbinom(n, 1, 0.4), c = round(runif(n), 2))
waits <- cbind(rexp(n, 0.12), rexp(n, 0.15 * exp(0.7 * x[, 1] - 0.5 * x[, 2])), rexp(n, 0.1 * exp(x[, 3])))
# Whole half-years from zero, so that events, competing events and censoring all tie.
time <- round(2 * apply(waits, 1, min)) / 2
status <- apply(waits, 1, which.min) - 1
data <- data.frame(x, time, status)
horizons <- c(1, 2.5, 4)
new <- 1:6
exact <- coxph.control(eps = 1e-11)

cause <- function(k) coxph(Surv(time, status == k) ~ a + b + c, data, control = exact)
ridged <- coxph(Surv(time, status == 1) ~ ridge(a, b, c, theta = 8, scale = FALSE), data, control = exact)
alone <- summary(survfit(cause(1), data[new, ]), times = horizons)$surv
# survival's hazards for each cause, carried through the three states by matrix exponentials.
every <- seq(0, max(horizons), 0.5)
steps <- lapply(1:2, function(k) diff(rbind(0, summary(survfit(cause(k), data[new, ]), times = every)$cumhaz)))
together <- sapply(new, function(row) {
  moves <- lapply(seq_along(every), function(t) {
    rates <- c(steps[[1]][t, row], steps[[2]][t, row])
    as.matrix(Matrix::expm(rbind(c(-sum(rates), rates), 0, 0)))
  })
  sapply(Reduce(`%*%`, moves, accumulate = TRUE), function(states) states[1, 2])[match(horizons, every)]
})
# crr finds the moment before a time by scaling it, which fails at zero; a shift changes nothing else.
gray <- crr(time + 1, status, x, gtol = 1e-11, maxiter = 50)
gray_risks <- predict(gray, x[new, ])
plain <- timepoints(cuminc(time, status, x[, "b"]), horizons)$est

write_json(list(
  x = x, time = time, status = status, horizons = horizons,
  cox = cbind(coef(cause(1)), coef(cause(2))), ridge = unname(coef(ridged)),
  risks_without_competing = t(1 - alone), incidence = t(together),
  fine_gray = unname(gray$coef), fine_gray_risks = t(gray_risks[findInterval(horizons + 1, gray_risks[, 1]), -1]),
  aalen_johansen_by_b = unname(plain[1:2, ])
), "hazards.json", digits = 10)
