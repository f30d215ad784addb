# Times flexmix, mclust or lavaan. No new start begins after cap_seconds.
settings <- jsonlite::fromJSON(snakemake@params[["settings"]])
program <- snakemake@wildcards[["program"]]
suppressPackageStartupMessages(library(program, character.only = TRUE))
path <- snakemake@input[[1]]
table <- matrix(readBin(path, "double", file.size(path) / 8), nrow = settings$rows)
frame <- as.data.frame(table)
x <- paste0("V", seq_len(settings$covariates), collapse = " + ")
names(frame)[ncol(frame)] <- "y"
K <- settings$components
# Both packages stop on the relative change, and a row adds about 1.5 for each modelled column.
get_relative_tolerance <- function(column_count) settings$peer_tolerance / (1.5 * column_count)

# Returns the log-likelihood of one start, and for lavaan also the estimates.
fit_start <- list(
  flexmix = function() {
    control <- list(tolerance = get_relative_tolerance(1), iter.max = 1000, minprior = 0)
    list(log_likelihood = flexmix(as.formula(paste("y ~", x)), data = frame, k = K, control = control)@logLik)
  },
  mclust = function() {
    start <- unmap(suppressWarnings(kmeans(table, K))$cluster)
    control <- emControl(tol = get_relative_tolerance(ncol(table)), itmax = 1000)
    list(log_likelihood = meVVV(table, z = start, control = control)$loglik)
  },
  lavaan = function() {
    m <- paste0("V", settings$covariates + 1:4)
    k <- seq_len(settings$covariates)
    format_shared_slopes <- function(j) paste0("c(g", j, "_", k, ", g", j, "_", k, ") * V", k, collapse = " + ")
    model <- c(
      paste("f =~", paste0("c(l", 1:4, ", l", 1:4, ") * ", m, collapse = " + "), "+ y"), "f ~~ c(1, 1) * f",
      paste0(m, " ~~ c(e", 1:4, ", e", 1:4, ") * ", m), paste0(m, " ~ c(n", 1:4, ", n", 1:4, ") * 1"),
      paste(m, "~", sapply(1:4, format_shared_slopes)), paste("y ~ 1 +", x), "y ~~ y"
    )
    fit <- lavaan(model, frame, group = paste0("V", settings$covariates + 5), se = "none", test = "none",
                  baseline = FALSE)
    list(log_likelihood = as.numeric(logLik(fit)), estimates = abs(unname(coef(fit)[c(paste0("l", 1:4), paste0("e", 1:4))])))
  }
)[[program]]

get_cpu_time <- function() sum(proc.time()[1:2])
# Returns the best fit, the CPU seconds and the number of starts completed.
fit_all_starts <- function() {
  set.seed(settings$seed)
  start_time <- get_cpu_time()
  fits <- list()
  start_count <- if (K == 1) 1 else settings$starts
  while (length(fits) < start_count && get_cpu_time() - start_time < settings$cap_seconds) {
    fits <- c(fits, list(fit_start()))
  }
  best <- fits[[which.max(sapply(fits, function(fit) fit$log_likelihood))]]
  c(best, seconds = get_cpu_time() - start_time, starts = if (K == 1) settings$starts else length(fits))
}

times <- c()
while (sum(times) < 1) {
  result <- fit_all_starts()
  times <- c(times, result$seconds)
}
result$seconds <- median(times)
result$megabytes <- as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024
result$version <- as.character(packageVersion(program))
jsonlite::write_json(result, snakemake@output[[1]], auto_unbox = TRUE, digits = NA)
