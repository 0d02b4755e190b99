# Answers for tests/validation/test_sample_size.py. Run from this folder: Rscript sample_size.R
library(pmsampsize)
sizes <- function(...) paste(pmsampsize(...)$results_table[1:3, "Samp_size"], collapse = ", ")
line <- function(inputs, answer) sprintf("[[%s], [%s]]", paste(inputs, collapse = ", "), answer)
binary <- sapply(list(c(24, 0.288, 0.174), c(3, 0.11, 0.5), c(60, 0.04, 0.03)), function(a) {
  line(a, sizes("b", parameters = a[1], csrsquared = a[2], prevalence = a[3]))
})
score <- sapply(list(c(25, 0.2), c(8, 0.62), c(60, 0.15)), function(a) {
  line(a, sizes("c", parameters = a[1], rsquared = a[2], intercept = 50, sd = 10))
})
time <- sapply(list(c(30, 0.051, 0.065, 2.07, 2), c(10, 0.2, 0.2, 3, 5)), function(a) {
  line(a, sizes("s", parameters = a[1], csrsquared = a[2], rate = a[3], meanfup = a[4], timepoint = a[5]))
})
joined <- lapply(list(binary, score, time), paste, collapse = ", ")
writeLines(do.call(sprintf, c('{"binary": [%s],\n "score": [%s],\n "time": [%s]}', joined)), "sample_size.json")
