# A result is the reports of a result file as plain R data. The file's table rides along in the attribute `stored`, as
# two Arrow streams: the scores, which results of one benchmark share, and the rest.
result_from_stored <- function(stored, kind = NULL, source = "The result") {
  layout <- schema_file("result")
  table <- from_bytes(stored$rest)
  reports <- intersect(sub("[.]summary$", "", grep("[.]summary$", names(table), value = TRUE)), known_reports())
  defined <- unlist(lapply(structure(reports, names = reports), defined_tables), recursive = FALSE)
  parts <- checked_parts(table, c(layout$tables, defined), c(names(layout$tables), paste0(reports, ".dropped")))
  about <- checked(plain_frame(table[intersect(names(layout$columns), names(table))]), layout$columns, "of columns")
  kind <- kind %||% about$kind
  if (!kind %in% known_reports()) {
    abort_file(source, " holds a report that this steadyrank does not know, ", kind, ". Update steadyrank.")
  }
  if (!kind %in% reports) invalid("it lacks the table ", kind, ".summary")
  recipe <- jsonlite::parse_json(about$recipe, simplifyVector = TRUE)
  inner <- if (kind == "audit") setdiff(reports, kind)
  inner <- lapply(structure(as.list(inner), names = inner), new_report, parts, recipe)
  structure(new_report(kind, parts, recipe, inner), stored = stored)
}

# The tables that are defined, as data frames by name. No other column is converted.
checked_parts <- function(table, defined, needed) {
  absent <- setdiff(needed, names(table))
  if (length(absent)) invalid("it lacks the table ", absent[1])
  row <- plain_frame(table[intersect(names(defined), names(table))])
  Map(function(cell, name) checked(cell[[1]], defined[[name]], name), row, names(row))
}

new_report <- function(kind, parts, recipe, inner = list()) {
  own <- parts[startsWith(names(parts), paste0(kind, "."))]
  names(own) <- substring(names(own), nchar(kind) + 2)
  if (nrow(own$summary) != 1) invalid("its table ", kind, ".summary does not have one row")
  scalars <- lapply(own$summary, `[[`, 1)
  scalars$options <- jsonlite::parse_json(scalars$options, simplifyVector = TRUE)
  last <- names(scalars) %in% names(schema_file("result")$every_report$summary)
  contents <- c(scalars[!last], inner, own[names(own) != "summary"], scalars[last], list(recipe = recipe))
  contents$tau_matrix <- tau_matrix(contents)
  structure(contents, kind = kind, class = c(paste0("steadyrank_", kind), "steadyrank_report"))
}

# The table `pairs` laid out as a matrix.
tau_matrix <- function(contents) {
  labels <- contents[["evaluated_datasets"]] %||% contents[["labels"]]
  pairs <- contents[["pairs"]]
  if (is.null(labels) || is.null(pairs[["tau"]])) return(NULL)
  at <- cbind(match(pairs$a, labels), match(pairs$b, labels))
  tau <- matrix(NA_real_, length(labels), length(labels), dimnames = list(labels, labels))
  tau[at] <- tau[at[, 2:1, drop = FALSE]] <- pairs$tau
  diag(tau) <- ifelse(colSums(!is.na(tau)) > 0, 1, NA)
  tau
}

# The table of a result file: what was stored, but for what has been changed in R since. The hashes stay as they were,
# so that sr_verify() finds those changes.
result_table <- function(result) {
  stored <- attr(result, "stored")
  if (is.null(stored)) abort("This report has lost its scores. Take it from its audit with `$` or `[[`.")
  rest <- from_bytes(stored$rest)
  columns <- lapply(list(rest, from_bytes(stored$scores)), function(x) structure(x$columns, names = names(x)))
  columns <- only_report(unlist(columns), kind_of(result))
  columns <- with_changes(columns, result, result_from_stored(stored, kind_of(result)))
  with_metadata(do.call(arrow::Table$create, columns), metadata_of(rest))
}

# One report of an audit keeps the hashes that its parts have there.
only_report <- function(columns, kind) {
  if (as.vector(columns$kind$cast(arrow::utf8())) == kind) return(columns)
  others <- setdiff(sub("[.]summary$", "", grep("[.]summary$", names(columns), value = TRUE)), c("scores", kind))
  kept <- function(parts) !sub("[.].*", "", parts) %in% others
  hashes <- plain_frame(arrow::Table$create(hashes = columns$hashes))$hashes[[1]]
  hashes <- hashes[kept(hashes$part), ]
  lines <- sort(enc2utf8(paste0(hashes$part, " ", hashes$sha256, "\n")), method = "radix")
  columns$kind <- arrow::Array$create(kind)
  columns$hash <- arrow::Array$create(cli::hash_sha256(paste(lines, collapse = "")))
  columns$hashes <- packed(hashes, schema_file("result")$tables$hashes, "hashes")
  columns[kept(names(columns))]
}

with_changes <- function(columns, report, original) {
  kind <- kind_of(original)
  defined <- defined_tables(kind)
  if (is.null(report)) return(columns[!startsWith(names(columns), paste0(kind, "."))])
  changed <- Filter(function(name) !identical(.subset2(report, name), .subset2(original, name)), names(original))
  for (name in changed) {
    value <- .subset2(report, name)
    column <- paste0(kind, ".", if (name %in% names(defined)) name else "summary")
    if (is_report(.subset2(original, name))) {
      columns <- with_changes(columns, value, .subset2(original, name))
    } else if (name %in% names(defined)) {
      columns[[column]] <- if (!is.null(value)) packed(value, defined[[name]], name)
    } else if (name %in% setdiff(names(defined$summary), "options")) {
      summary <- plain_frame(arrow::Table$create(summary = columns[[column]]))$summary[[1]]
      summary[[name]] <- if (is.list(summary[[name]])) list(value) else value
      columns[[column]] <- packed(summary, defined$summary, "summary")
    } else {
      abort("The `", name, "` of a result records how it was computed, and cannot be changed. Compute it anew.")
    }
  }
  columns
}

packed <- function(frame, columns, name) {
  frame <- tryCatch(
    checked(plain(frame), columns, name),
    steadyrank_invalid = function(error) abort("The result was changed so that ", conditionMessage(error), ".")
  )
  types <- Map(function(x, type) arrow_type(type) %||% arrow::infer_type(x), frame, columns[names(frame)])
  arrow::Array$create(list(frame), type = arrow::list_of(do.call(arrow::struct, types)))
}

arrow_type <- function(type) {
  type <- sub("?", "", type %||% "", fixed = TRUE)
  if (startsWith(type, "list<")) return(arrow::list_of(arrow_type(substr(type, 6, nchar(type) - 1))))
  switch(type, string = arrow::utf8(), int = arrow::int64(), float = arrow::float64(), bool = arrow::boolean())
}
