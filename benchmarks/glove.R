# Rscript glove.R FOLDER WORDS THREADS: fit rsparse's GloVe to the counts that baselines.py wrote.
arguments <- commandArgs(trailingOnly = TRUE)
read <- function(name, kind) {
  file <- file.path(arguments[1], name)
  readBin(file, kind, file.size(file) / 4, size = 4)
}
words <- as.integer(arguments[2])
counts <- Matrix::sparseMatrix(
  i = read("rows", "integer"), j = read("columns", "integer"), x = read("values", "double"),
  dims = c(words, words), index1 = FALSE, repr = "T"
)
set.seed(1)
# GloVe's authors start this near zero. rsparse's own start is 300 times as wide, and drowns the fit.
small <- function(size) runif(size, -0.5, 0.5) / 300
start <- list(
  w_i = matrix(small(300 * words), 300), b_i = small(words),
  w_j = matrix(small(300 * words), 300), b_j = small(words)
)
model <- rsparse::GloVe$new(rank = 300, x_max = 10, learning_rate = 0.05, init = start)
vectors <- model$fit_transform(counts, n_iter = 15, n_threads = as.integer(arguments[3]))
writeBin(as.vector(t(vectors) + model$components), file.path(arguments[1], "vectors"), size = 4)
