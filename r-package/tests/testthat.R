library(testthat)
library(steadyrank)

results <- as.data.frame(test_check("steadyrank", stop_on_warning = TRUE))
if (Sys.getenv("CI") == "true" && any(results$skipped)) stop("A skipped test is a failure in CI.", call. = FALSE)
