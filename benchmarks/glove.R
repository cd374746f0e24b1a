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
model <- rsparse::GloVe$new(rank = 300, x_max = 10, learning_rate = 0.05)
vectors <- model$fit_transform(counts, n_iter = 15, n_threads = as.integer(arguments[3]))
writeBin(as.vector(t(vectors) + model$components), file.path(arguments[1], "vectors"), size = 4)
