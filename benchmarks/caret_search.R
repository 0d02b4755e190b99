# One real caret search, beside the estimate "one fit's time × the count of fits". Called by pruned_stack.py.
suppressMessages(library(caret))
rows <- read.csv(commandArgs(trailingOnly = TRUE)[1], stringsAsFactors = TRUE)
names(rows)[ncol(rows)] <- "y"
cpu <- function(work) sum(system.time(suppressWarnings(work))[c("user.self", "sys.self")])
FOLDS <- 3
SETTINGS <- 6

# The settings that classifiers.py times, and whether caret reads several settings from one fit.
searches <- list(
  earth = list(grid = data.frame(degree = 2, nprune = 20), fits = function(tried) length(unique(tried$degree))),
  C5.0 = list(
    grid = data.frame(trials = 50, model = "tree", winnow = FALSE),
    fits = function(tried) nrow(unique(tried[c("model", "winnow")]))
  ),
  rf = list(grid = data.frame(mtry = 4), fits = nrow),
  nnet = list(grid = data.frame(size = 10, decay = 0.01), fits = nrow)
)
for (method in names(searches)) {
  set.seed(1)
  quiet <- if (method == "nnet") list(trace = FALSE)
  run <- function(...) do.call(train, c(list(y ~ ., method = method, metric = "ROC", ...), quiet))
  control <- function(...) trainControl(..., classProbs = TRUE, summaryFunction = twoClassSummary, sampling = "up")
  fold <- rows[createDataPartition(rows$y, p = 1 - 1 / FOLDS)[[1]], ]
  once <- function() run(data = fold, trControl = control(method = "none"), tuneGrid = searches[[method]]$grid)
  cpu(once())
  one_fit <- cpu(once())
  real <- cpu(found <- run(data = rows, trControl = control(method = "cv", number = FOLDS, search = "random"), tuneLength = SETTINGS))
  fits <- searches[[method]]$fits(found$results) * FOLDS + 1
  cat(sprintf("%-6s real %6.1f s, estimated %6.1f s\n", method, real, one_fit * fits))
}
