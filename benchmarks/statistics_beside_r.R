# R's side of statistics_beside_r.py. Prints three lines: the LASSO's CPU seconds; its objective at each lambda;
# and the nested pipeline's CPU seconds and mean AUC.
suppressMessages({ library(glmnet); library(pROC) })
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1])
all_x <- as.matrix(table[, -(1:5)])
cpu <- function(work) sum(system.time(work)[1:2])

rows <- seq_len(as.integer(arguments[2]))
x <- all_x[rows, ]
y <- table$y[rows]
cat(min(replicate(5, cpu(cv.glmnet(x, y, family = "binomial", foldid = (rows - 1) %% 10 + 1)))), "\n")
fit <- glmnet(x, y, family = "binomial")
eta <- predict(fit, x)
sds <- sqrt(colMeans(scale(x, scale = FALSE)^2))
cat(sprintf("%.17g", colMeans(log1p(exp(eta)) - y * eta) + fit$lambda * colSums(abs(as.matrix(fit$beta)) * sds)), "\n")

uncorrelated <- function(r, limit) {
  keep <- rep(TRUE, ncol(r))
  for (j in seq_len(ncol(r))) if (keep[j]) keep[abs(r[, j]) > limit & seq_along(keep) > j] <- FALSE
  which(keep)
}

# Debian has no mRMRe. This is its criterion, on the correlations that the filter has computed already.
mrmr <- function(r, with_outcome, count) {
  information <- function(r) -log(pmax(1 - r^2, 1e-16)) / 2
  relevance <- redundancy <- information(with_outcome)
  chosen <- integer(0)
  for (step in seq_len(count)) {
    score <- if (step == 1) relevance else relevance - redundancy / step
    score[chosen] <- -Inf
    chosen <- c(chosen, which.max(score))
    redundancy <- redundancy + information(r[, chosen[step]])
  }
  chosen
}

held_out_auc <- function(test) {
  z <- scale(all_x[!test, ])
  y <- table$y[!test]
  r <- crossprod(z) / (nrow(z) - 1)
  kept <- uncorrelated(r, 0.9)
  kept <- kept[mrmr(r[kept, kept], cor(z[, kept], y)[, 1], 50)]
  fit <- cv.glmnet(z[, kept], y, family = "binomial", nfolds = 10)
  unseen <- scale(all_x[test, kept], attr(z, "scaled:center")[kept], attr(z, "scaled:scale")[kept])
  auc(table$y[test], predict(fit, unseen, s = "lambda.min")[, 1], levels = c(0, 1), direction = "<")
}

set.seed(0)
seconds <- cpu(areas <- replicate(10, {
  fold <- ave(table$y, table$y, FUN = function(same) sample(seq_along(same) %% 5))
  sapply(0:4, function(k) held_out_auc(fold == k))
}))
cat(seconds, mean(areas), "\n")
