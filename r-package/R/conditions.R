# Every error that this package raises on purpose has the class `steadyrank_error`.
abort <- function(..., class = NULL, data = list()) {
  condition <- c(list(message = paste0(...), call = NULL), data)
  stop(structure(condition, class = c(class, "steadyrank_error", "error", "condition")))
}

abort_file <- function(...) abort(..., class = "steadyrank_file_error")

abort_engine <- function(...) abort(..., class = "steadyrank_engine_error")

is_string <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

check_path <- function(path) {
  if (!is_string(path) || !nzchar(path)) abort("`path` must be the path of one file.")
  path.expand(path)
}

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x
