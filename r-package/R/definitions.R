# The files under schemas/, which the engine reads too.
schemas <- function(...) system.file("engine", "python", "steadyrank", "schemas", ..., package = "steadyrank")

schema_file <- function(name) {
  if (is.null(session$schemas[[name]])) {
    session$schemas[[name]] <- jsonlite::read_json(schemas(paste0(name, ".json")))
  }
  session$schemas[[name]]
}

definition <- function(report) schema_file(paste0("reports/", report))

known_reports <- function() {
  if (is.null(session$reports)) session$reports <- sub("[.]json$", "", list.files(schemas("reports")))
  session$reports
}

# The columns of each table that a report may have in a result file.
defined_tables <- function(report) {
  every <- schema_file("result")$every_report
  scalars <- lapply(definition(report)$summary, sub, pattern = "[?]?$", replacement = "?")
  c(definition(report)$tables, list(summary = c(scalars, every$summary), dropped = every$dropped))
}

invalid <- function(...) abort(..., class = "steadyrank_invalid")

# Turns whatever is wrong with the content into one message that names its source.
understanding <- function(source, format, code) {
  tryCatch(code, error = function(error) {
    if (inherits(error, "steadyrank_file_error")) stop(error)
    abort_file(source, " is not a valid ", format, " file: ", sub("[.]$", "", conditionMessage(error)), ".")
  })
}

check_version <- function(version, format, source) {
  if (!is_string(version) || !grepl("^[0-9]+([.][0-9]+)+$", version)) invalid("it has no proper schema_version")
  major <- sub("[.].*", "", c(version, schema_file(format)$version))
  if (major[1] != major[2]) {
    abort_file(
      source, " is a ", format, " file of version ", version, ", and this steadyrank reads version ", major[2], ".x. ",
      "Update steadyrank to a newer release to open it."
    )
  }
}

# The data frame, once it has the defined columns, each in the R type that goes with its definition.
checked <- function(frame, columns, name) {
  if (!is.data.frame(frame)) invalid("it lacks the table ", name)
  types <- unlist(columns)
  absent <- setdiff(names(types)[!endsWith(types, "?")], names(frame))
  if (length(absent)) invalid("its table ", name, " lacks ", toString(absent))
  types <- sub("?", "", types[names(types) %in% names(frame)], fixed = TRUE)
  values <- unclass(frame)
  for (column in names(types)) {
    found <- typed(values[[column]], types[[column]])
    if (is.null(found)) invalid(column, " in its table ", name, " does not hold ", types[[column]])
    values[[column]] <- found
  }
  list2DF(values)
}

# NULL if the values are not of this type.
typed <- function(x, type) {
  if (startsWith(type, "list<")) return(typed_lists(x, substr(type, 6, nchar(type) - 1)))
  fits <- switch(type, string = is.character(x), bool = is.logical(x), is.numeric(x))
  if (!fits && !all(is.na(x))) return(NULL)
  if (is.double(x) && anyNA(x)) x[is.nan(x)] <- NA
  switch(type, string = as.character(x), bool = as.logical(x), float = as.double(x), int = as_whole(x))
}

typed_lists <- function(x, item) {
  if (!is.list(x) && !all(is.na(x))) return(NULL)
  items <- lapply(if (is.list(x)) x else vector("list", length(x)), function(x) typed(x %||% logical(), item))
  if (!any(vapply(items, is.null, NA))) items
}

as_whole <- function(x) {
  if (!is.double(x)) return(as.integer(x))
  if (any(x != round(x), na.rm = TRUE)) return(NULL)
  if (any(abs(x) > .Machine$integer.max, na.rm = TRUE)) x else as.integer(x)
}
