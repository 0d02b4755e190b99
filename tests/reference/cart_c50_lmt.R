# Records what rpart, C50 and Weka's LMT make of simulated tables. Run from the project's root:
#   Rscript tests/reference/cart_c50_lmt.R
suppressMessages({library(rpart); library(C50); library(RWeka); library(jsonlite)})
set.seed(1)
TRAIN <- 1:400
n <- 500
draw <- function(x, logit) data.frame(x, y = factor(as.integer(runif(n) < plogis(logit))))

x <- data.frame(round(matrix(rnorm(4 * n), n), 2))
numbers <- draw(x, 2 * x$X1 * x$X2 + 1.5 * x$X3)
x <- data.frame(
  age = round(rnorm(n, 60, 10)), bmi = round(rnorm(n, 26, 4), 1),
  sex = factor(sample(c("f", "m"), n, TRUE)), site = factor(sample(letters[1:5], n, TRUE))
)
x$waist <- round(3 * x$bmi + rnorm(n, 0, 6))
clinic <- draw(x, 0.08 * (x$age - 60) + 2 * (x$bmi < 24) + (x$sex == "m") - 2 * (x$site %in% c("b", "e")))
linear <- draw(x, 0.15 * (x$age - 60) - 0.3 * (x$bmi - 26) - 1.5 * (x$site == "c"))
crossed <- draw(x, ifelse(x$sex == "m", 3 + 0.3 * (x$age - 60), -3 - 0.9 * (x$bmi - 26)))
blanks <- clinic
for (name in c("bmi", "site")) blanks[runif(n) < 0.15, name] <- NA

cart <- function(d, cp, w = rep(1, length(TRAIN))) {
  fit <- rpart(y ~ ., d[TRAIN, ], weights = w, cp = cp, xval = 0)
  # caret's importance: each node lists its split, then its competitors, then its surrogates.
  inner <- fit$frame[fit$frame$var != "<leaf>", ]
  counted <- unlist(Map(function(a, b) rep(c(TRUE, FALSE), c(1 + a, b)), inner$ncompete, inner$nsurrogate))
  columns <- factor(rownames(fit$splits)[counted], head(names(d), -1))
  list(
    setting = list(cp = cp), risks = unname(predict(fit, d[-TRAIN, ])[, 2]), nodes = nrow(fit$frame),
    critical = unname(fit$cptable[, "CP"]),
    importance = as.vector(tapply(fit$splits[counted, "improve"], columns, sum, default = 0))
  )
}
c50 <- function(d, trials = 1, rules = FALSE, winnow = FALSE) {
  x <- d[names(d) != "y"]
  fit <- C5.0(x[TRAIN, ], d$y[TRAIN], trials = trials, rules = rules, control = C5.0Control(winnow = winnow))
  list(
    setting = list(trials = trials, rules = rules, winnow = winnow),
    risks = unname(predict(fit, x[-TRAIN, ], type = "prob")[, 2]), importance = C5imp(fit)[names(x), 1]
  )
}
lmt <- function(d, iterations) {
  fit <- LMT(y ~ ., d[TRAIN, ], control = Weka_control(I = iterations))
  list(
    setting = list(iterations = iterations), leaves = fit$classifier$measureNumLeaves(),
    risks = unname(predict(fit, d[-TRAIN, ], type = "probability")[, 2])
  )
}

weights <- sample(c(0.5, 1, 3), length(TRAIN), TRUE)
answers <- list(
  tables = list(numbers = numbers, clinic = clinic, linear = linear, crossed = crossed, blanks = blanks),
  weights = weights,
  cart = list(
    "numbers whole" = cart(numbers, 0), "numbers pruned" = cart(numbers, 0.02), "clinic whole" = cart(clinic, 0),
    "blanks whole" = cart(blanks, 0), "clinic weighted" = cart(clinic, 0.005, weights)
  ),
  c50 = list(
    "numbers tree" = c50(numbers), "numbers rules" = c50(numbers, rules = TRUE),
    "numbers boosted" = c50(numbers, 10), "numbers boosted-rules" = c50(numbers, 10, TRUE),
    "numbers winnowed" = c50(numbers, winnow = TRUE), "crossed tree" = c50(crossed),
    "crossed rules" = c50(crossed, rules = TRUE), "crossed winnowed" = c50(crossed, winnow = TRUE),
    "linear tree" = c50(linear), "linear rules" = c50(linear, rules = TRUE), "blanks tree" = c50(blanks),
    "clinic tree" = c50(clinic), "clinic rules" = c50(clinic, rules = TRUE), "clinic boosted" = c50(clinic, 20)
  ),
  lmt = list("linear few" = lmt(linear, 3), "linear many" = lmt(linear, 30), "crossed few" = lmt(crossed, 5))
)
write_json(answers, "tests/reference/cart_c50_lmt.json", dataframe = "columns", auto_unbox = TRUE, digits = 7, na = "null")
