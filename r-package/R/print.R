#' @rdname steadyrank_report
#' @export
print.steadyrank_report <- function(x, n = 25, ...) {
  if (kind_of(x) == "audit") print_audit(x, n) else print_report(x, n)
  invisible(x)
}

print_report <- function(report, n) {
  defined <- definition(kind_of(report))
  say(defined$title)
  say(report$finding)
  for (name in intersect(unlist(defined$show), names(report))) {
    if (kind_of(report) == "run" && name == "ranking") {
      print_leaderboard(report, report, "$ranking", n)
    } else {
      print_table(report[[name]][!names(report[[name]]) %in% unlist(defined$hide)], paste0("$", name), n)
    }
  }
  cat("\n")
  if (kind_of(report) == "run") {
    say(c(report$meaning, recipe_line(report$recipe)))
  } else {
    dropped <- by_reason(report$dropped)
    say(sprintf("Left out: %s (%s).", vapply(dropped, listed, ""), names(dropped)))
  }
  say(report$notes)
}

print_audit <- function(audit, n) {
  say(audit$options$title %||% "Leaderboard")
  say(audit$findings[1])
  print_leaderboard(audit, audit$run, "tidy()", n)
  answers <- audit$answers
  for (at in seq_len(NROW(answers))) {
    cat("\n")
    say(answers$question[at])
    say(answers$answer[at], bullet = TRUE)
  }
  if (!is.null(audit[["changes"]])) say(c("What has changed?", audit$changes$finding))
  # A result of format 1.0 has findings alone.
  if (!NROW(answers)) say(audit$findings[-1], bullet = TRUE)
  cat("\n")
  repeated <- vapply(audit$notes, function(note) any(grepl(note, answers$answer, fixed = TRUE)), NA)
  say(c(recipe_line(audit$recipe), audit$notes[!repeated]))
  say("summary() gives the finding of each check, and $skipped those that did not apply.")
}

# What follows a method's name where the ranking's column says so, and its legend.
method_flags <- list(
  provisional = c(" (provisional)", "A provisional method has too few results for a rank."),
  seen_test_data = c(" (saw test data)", "A method that saw test data in training may be flattered.")
)

print_leaderboard <- function(report, run, where, n) {
  board <- leaderboard(report)
  board$standard_error <- NULL
  methods <- board$method
  shown <- seq_along(methods) <= n
  signs <- if (l10n_info()[["UTF-8"]]) c("\u00b1", "\u2021") else c("+/-", "*")
  meanings <- c(
    "is the standard error over the items.",
    "Over fewer datasets, items or runs, so not to be compared with the others."
  )
  used <- c(FALSE, FALSE)
  columns <- measured_columns(run)
  for (metric in names(columns)) {
    values <- board[[columns[[metric]]]]
    errors <- standard_errors(run, metric, methods)
    spread <- !is.na(values) & !is.na(errors)
    partial <- !is.na(values) & methods %in% partial_methods(run, metric)
    used <- used | c(any(spread & shown), any(partial & shown))
    text <- paste0(ifelse(partial, signs[2], ""), cell_text(values))
    text[spread] <- paste(text, signs[1], cell_text(errors))[spread]
    board[[columns[[metric]]]] <- I(replace(text, is.na(values), NA))
  }
  legend <- paste(signs, meanings)[used]
  for (flag in intersect(names(method_flags), names(board))) {
    flagged <- board[[flag]] %in% TRUE
    board$method[flagged] <- paste0(board$method[flagged], method_flags[[flag]][1])
    board[[flag]] <- NULL
    if (any(flagged & shown)) legend <- c(legend, method_flags[[flag]][2])
  }
  # A result older than format 1.2 does not store what its score is called.
  names(board)[names(board) == "score"] <- report[["scoring"]][["label"]] %||% "score"
  print_table(board, where, n)
  geometric <- unique(run$measured$metric[run$measured[["average"]] %in% "geometric"])
  if (length(geometric)) legend <- c(legend, sprintf("The mean is geometric for %s.", listed(geometric)))
  say(c(units_line(report, names(columns)), legend))
}

units_line <- function(report, metrics) {
  stored <- attr(report, "stored")$scores
  cards <- if (!is.null(stored)) plain_frame(from_bytes(stored)["scores.metrics"])[[1]][[1]]
  known <- cards$metric %in% metrics & !is.na(cards[["unit"]])
  if (any(known)) sprintf("Units: %s.", toString(sprintf("%s (%s)", cards$metric[known], cards$unit[known])))
}

partial_methods <- function(run, metric) {
  if (!is.null(run$partial)) return(run$partial$method[run$partial$metric == metric])
  # A result older than format 1.2 tells only how many datasets each average has.
  rows <- run$measured[run$measured$metric == metric, ]
  rows$method[rows$n_datasets < max(rows$n_datasets)]
}

#' @export
print.steadyrank_summary <- function(x, ...) {
  if (!all(c("report", "concern", "finding") %in% names(x))) return(NextMethod())
  say(sprintf("%s%s: %s", x$report, ifelse(x$concern %in% TRUE, " (concern)", ""), x$finding), bullet = TRUE)
  invisible(x)
}

#' @export
print.steadyrank_scores <- function(x, n = 6, ...) {
  if (!all(needed_columns() %in% names(x))) return(NextMethod())
  sizes <- vapply(c("method", "dataset", "metric"), function(role) counted(length(unique(x[[role]])), role), "")
  say(paste("Scores of", paste(sizes, collapse = " x ")))
  first <- !duplicated(x$metric)
  say(paste("Metrics:", listed(sprintf("%s (%s)", x$metric[first], x$polarity[first]))))
  say(sprintf("Note: %s", unlist(file_tables(x)$summary$notes)))
  aside <- describing(names(x))
  print_table(plain(x)[!aside], "the data frame", n)
  if (any(aside)) say(paste("Further columns:", listed(names(x)[aside], 30)))
  invisible(x)
}

#' @export
as.data.frame.steadyrank_scores <- function(x, ...) plain(x)

recipe_line <- function(recipe) {
  options <- c("controls", "variants", "costs", "items", "min_coverage", "baseline", "clip", "between", "scored")
  shown <- vapply(c(recipe_choices(recipe), Filter(length, recipe[options])), listed, "")
  usual <- c("controls exclude", "variants separate", "costs beside", "items auto")
  choices <- setdiff(paste(names(shown), shown), usual)
  paste0("Recipe: ", toString(choices), ".")
}

by_reason <- function(table) split(table$name, factor(table$reason, unique(table$reason)))

counted <- function(n, noun) paste0(format(n, big.mark = ","), " ", noun, if (n != 1) "s")

listed <- function(names, most = 8) {
  paste0(toString(utils::head(names, most)), if (length(names) > most) paste(" and", length(names) - most, "more"))
}

# A name must not be able to send commands to the terminal.
harmless <- function(text) gsub("[\u0001-\u0009\u000b-\u001f\u007f\u0080-\u009f]", "\ufffd", text, perl = TRUE)

say <- function(lines, bullet = FALSE) {
  for (line in lines[!is.na(lines)]) {
    writeLines(strwrap(harmless(line), getOption("width") - 2, initial = if (bullet) "- " else "", exdent = 2 * bullet))
  }
}

# Numbers stand to the right, as do columns in I(), which hold numbers with their marks.
print_table <- function(table, where, n) {
  shown <- lapply(utils::head(Filter(function(column) !all(is.na(column)), table), n), cell_text)
  if (!length(shown)) return()
  cat("\n")
  text <- !vapply(table[names(shown)], function(column) is.numeric(column) || inherits(column, "AsIs"), NA)
  columns <- Map(
    function(cells, name, text) format(harmless(c(name, cells)), justify = if (text) "left" else "right"),
    shown, names(shown), text
  )
  writeLines(trimws(do.call(paste, c(unname(columns), sep = "  ")), "right"))
  if (nrow(table) > n) cat(counted(nrow(table) - n, "more row"), " in ", where, ".\n", sep = "")
}

cell_text <- function(x) {
  if (is.list(x)) return(vapply(x, function(cell) listed(cell_text(cell)), ""))
  text <- if (is.logical(x)) ifelse(x, "yes", "no") else as.character(x)
  if (is.double(x) && is.numeric(x)) {
    fixed <- abs(x) < 1e-12 | (abs(x) >= 0.001 & abs(x) < 1e5)
    text <- ifelse(fixed, sprintf("%.3f", ifelse(abs(x) < 1e-12, 0, x)), sprintf("%.1e", x))
  }
  ifelse(is.na(x), "", text)
}
