# Records the answers of earth, partykit and kernlab. Run from the project's root.
suppressMessages({ library(earth); library(partykit); library(kernlab); library(jsonlite) })

# tests/reference_cases.py builds the same two tables.
survivors <- read.csv("src/sequela/demos/nhanes_survivors_cognition.csv", na.strings = "", stringsAsFactors = TRUE)
predictors <- c("age", "sex", "ethnicity", "education", "income_poverty_ratio", "bmi", "haemoglobin", "diabetes")
survivors <- na.omit(cbind(survivors[predictors], y = as.numeric(survivors$digit_symbol < 45)))
for (name in names(Filter(is.factor, survivors))) {
  survivors[[name]] <- factor(survivors[[name]], sort(unique(as.character(survivors[[name]])), method = "radix"))
}
spread <- outer(seq_len(500)^2, sqrt(c(2, 3, 5, 7, 11))) %% 1
untied <- data.frame(spread[, 1:4])
untied$y <- as.numeric(spread[, 5] < plogis(6 * abs(untied$X1 - 0.4) + 6 * untied$X2 * (untied$X3 > 0.5) - 3))
tables <- list(survivors = survivors, untied = untied)
shown <- 1:40

mars <- function(table, degree, nprune) {
  rows <- tables[[table]]
  fit <- earth(y ~ ., rows, degree = degree, nprune = nprune, glm = list(family = binomial))
  importance <- evimp(fit, trim = FALSE)
  list(
    table = table, setting = list(degree = degree, nprune = nprune), terms = length(fit$selected.terms),
    knots = sort(fit$cuts[fit$selected.terms, ][abs(fit$dirs[fit$selected.terms, ]) == 1]),
    importance = unname(importance[order(importance[, "col"]), "gcv"]),
    risks = predict(fit, rows[shown, ], type = "response")[, 1]
  )
}

tree <- function(table, mincriterion) {
  rows <- transform(tables[[table]], y = factor(y))
  fit <- ctree(y ~ ., rows, control = ctree_control(mincriterion = mincriterion))
  splits <- nodeapply(fit, setdiff(nodeids(fit), nodeids(fit, terminal = TRUE)), split_node)
  list(
    table = table, setting = list(mincriterion = mincriterion),
    columns = sort(unname(sapply(splits, function(split) names(fit$data)[varid_split(split)])), method = "radix"),
    cuts = sort(unname(unlist(lapply(splits, breaks_split)))),
    leaf_sizes = sort(as.vector(table(predict(fit, type = "node")))),
    risks = unname(predict(fit, rows[shown, ], type = "prob")[, "1"])
  )
}

svm <- function(table, sigma, cost) {
  rows <- tables[[table]]
  x <- scale(model.matrix(y ~ ., rows)[, -1]) * sqrt(nrow(rows) / (nrow(rows) - 1))
  fit <- ksvm(x, factor(rows$y), kpar = list(sigma = sigma), C = cost, scaled = FALSE)
  list(table = table, setting = list(sigma = sigma, cost = cost), decisions = predict(fit, x[shown, ], type = "decision")[, 1])
}

answers <- list(
  mars = list(mars("survivors", 1, 20), mars("survivors", 1, 5), mars("untied", 1, 20), mars("untied", 2, 20), mars("untied", 2, 6)),
  ctree = list(tree("survivors", 0.95), tree("survivors", 0.3), tree("untied", 0.95), tree("untied", 0.1)),
  svm = list(svm("survivors", 0.04, 4), svm("untied", 0.3, 50))
)
write_json(answers, "tests/reference/mars_ctree_svm.json", auto_unbox = TRUE, digits = I(8))
