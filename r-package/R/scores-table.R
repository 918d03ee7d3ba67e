# Scores are the cells of a scores file as a data frame. The file's metadata rides along, unchanged, as an attribute.
# Once a column that the format needs is gone, they are an ordinary data frame again.
is_scores <- function(x) {
  inherits(x, "steadyrank_scores") && !is.null(attr(x, "metadata")) && all(needed_columns() %in% names(x))
}

cell_columns <- function() schema_file("scores")$tables$cells

needed_columns <- function() names(Filter(function(type) !endsWith(type, "?"), cell_columns()))

# A long table that leaves nothing to interpret, and so can be written without the engine.
is_cells <- function(x) {
  is.data.frame(x) && all(setdiff(needed_columns(), "status") %in% names(x)) &&
    all(names(x) %in% names(cell_columns())) && is.numeric(x$value) && has_known_words(x)
}

has_known_words <- function(cells) {
  layout <- schema_file("scores")
  all(cells$polarity %in% unlist(layout$polarities), cells$status %in% unlist(layout$statuses))
}

scores_from_cells <- function(cells) {
  layout <- schema_file("scores")
  cells <- plain(cells)
  cells$status <- cells$status %||% ifelse(is.na(cells$value), "missing", "ok")
  labels <- intersect(names(cells), names(Filter(function(type) startsWith(type, "string"), cell_columns())))
  cells[labels] <- lapply(cells[labels], as.character)
  header <- jsonlite::toJSON(list(format = layout$format, schema_version = layout$version), auto_unbox = TRUE)
  new_scores(cells, structure(list(as.character(header)), names = layout$metadata_key))
}

new_scores <- function(cells, metadata) {
  structure(cells, metadata = metadata, class = c("steadyrank_scores", "data.frame"))
}

scores_from_table <- function(table, source = "The table") {
  understanding(source, "scores", {
    metadata <- metadata_of(table)
    check_version(header_of(metadata)$schema_version, "scores", source)
    scores <- new_scores(checked(plain_frame(table), cell_columns(), "cells"), metadata)
    described(scores)
    scores
  })
}

scores_table <- function(scores) {
  cells <- tryCatch(
    checked(plain(scores), cell_columns(), "cells"),
    steadyrank_invalid = function(error) abort("The scores were changed so that ", conditionMessage(error), ".")
  )
  added <- setdiff(names(cells), names(cell_columns()))
  if (length(added) && anyDuplicated(cells[intersect(c("method", "dataset", "metric", "replicate"), names(cells))])) {
    abort(
      "The scores have repeated rows, which would be averaged whatever ", toString(added), " says. ",
      "Make it part of the method, the dataset or the replicate, or remove it."
    )
  }
  with_metadata(frame_table(cells), attr(scores, "metadata"))
}

header_of <- function(metadata) jsonlite::parse_json(metadata[[schema_file("scores")$metadata_key]])

# The tables in the metadata, as data frames: summary, metrics, methods and datasets.
described <- function(scores) {
  defined <- schema_file("scores")$tables
  tables <- header_of(attr(scores, "metadata"))$tables
  tables <- tables[names(tables) %in% names(defined)]
  Map(function(columns, name) checked(from_json(columns), defined[[name]], name), tables, names(tables))
}

from_json <- function(columns) {
  values <- lapply(columns, function(column) from_json_values(column$values, column$type))
  names(values) <- vapply(columns, function(column) column$name, "")
  list2DF(Filter(Negate(is.null), values))
}

# NULL for a type of a later version.
from_json_values <- function(values, type) {
  if (startsWith(type, "list<")) return(lapply(values, from_json_values, substr(type, 6, nchar(type) - 1)))
  each <- function(convert) vapply(values, function(value) convert(value %||% NA), convert(NA))
  switch(type,
    string = each(as.character), bool = each(as.logical), float = each(as.double), int = as_whole(each(as.double)),
    date = as.Date(each(as.character))
  )
}
