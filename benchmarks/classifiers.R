# Fits the reference package of one classifier and times it. Called by classifiers.py with a JSON job.
suppressMessages(library(jsonlite))
job <- fromJSON(commandArgs(trailingOnly = TRUE)[1], simplifyVector = FALSE)

dummies <- function(train, test) {
  x <- model.matrix(y ~ ., rbind(train, test))[, -1, drop = FALSE]
  fitted <- seq_len(nrow(train))
  x <- x[, apply(x[fitted, ], 2, sd) > 0, drop = FALSE]
  x <- scale(x, colMeans(x[fitted, ]), apply(x[fitted, ], 2, sd))
  list(train = x[fitted, ], test = x[-fitted, ])
}

packages <- list(
  logistic = "stats", mars = "earth", cart = "rpart", ctree = "partykit", c50 = "C50", lmt = "RWeka",
  forest = "randomForest", network = "nnet", svm = "kernlab"
)
risks <- list(
  logistic = function(train, test, s) {
    x <- dummies(train, test)
    predict(glm(y ~ ., binomial, data.frame(x$train, y = train$y)), data.frame(x$test), type = "response")
  },
  mars = function(train, test, s) {
    fit <- earth(y ~ ., train, degree = s$degree, nprune = s$nprune, glm = list(family = binomial))
    predict(fit, test, type = "response")[, 1]
  },
  cart = function(train, test, s) predict(rpart(y ~ ., train, cp = s$cp, xval = 0), test)[, "yes"],
  ctree = function(train, test, s) {
    # partykit refuses a level that no training row has.
    train <- droplevels(train)
    for (name in names(Filter(is.factor, train))) test[[name]] <- factor(test[[name]], levels(train[[name]]))
    predict(ctree(y ~ ., train, control = ctree_control(mincriterion = s$mincriterion)), test, type = "prob")[, "yes"]
  },
  c50 = function(train, test, s) {
    control <- C5.0Control(winnow = s$winnow)
    fit <- C5.0(train[names(train) != "y"], train$y, trials = s$trials, rules = s$rules, control = control)
    predict(fit, test, type = "prob")[, "yes"]
  },
  lmt = function(train, test, s) {
    predict(LMT(y ~ ., train, control = Weka_control(I = s$iterations)), test, type = "probability")[, "yes"]
  },
  forest = function(train, test, s) {
    fit <- randomForest(train[names(train) != "y"], train$y, mtry = s$mtry, ntree = c(s$n_estimators, 500)[1])
    predict(fit, test, type = "prob")[, "yes"]
  },
  network = function(train, test, s) {
    x <- dummies(train, test)
    y <- as.numeric(train$y == "yes")
    fit <- nnet(x$train, y, size = s$units, decay = s$decay, entropy = TRUE, trace = FALSE, MaxNWts = 1e5)
    predict(fit, x$test)[, 1]
  },
  svm = function(train, test, s) {
    x <- dummies(train, test)
    fit <- ksvm(x$train, train$y, kpar = list(sigma = s$sigma), C = s$cost, scaled = FALSE, prob.model = TRUE)
    predict(fit, x$test, type = "probabilities")[, "yes"]
  }
)

suppressMessages(library(packages[[job$learner]], character.only = TRUE))
answers <- lapply(job$fits, function(fit) {
  rows <- read.csv(fit$data, stringsAsFactors = TRUE)
  held_out <- rows$held_out == 1
  rows$held_out <- NULL
  # Shuffling gives a package that deals its own inner folds by position another resample for each seed.
  set.seed(fit$seed)
  train <- rows[!held_out, ][sample(sum(!held_out)), ]
  time <- system.time(risk <- suppressWarnings(risks[[job$learner]](train, rows[held_out, ], fit$setting)))
  list(risk = unname(risk), seconds = unname(time["user.self"] + time["sys.self"]))
})
write_json(answers, job$out, auto_unbox = TRUE, digits = 8)
