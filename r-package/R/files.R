is_arrow_file <- function(path) {
  is_string(path) && utils::file_test("-f", path) && file.access(path, 4) == 0 &&
    identical(readBin(path, "raw", 6), charToRaw("ARROW1"))
}

# The file is not mapped into memory, so that the data outlive it.
with_reader <- function(path, use) {
  tryCatch(
    {
      file <- arrow::ReadableFile$create(path.expand(path))
      on.exit(file$close())
      use(arrow::RecordBatchFileReader$create(file))
    },
    error = function(error) abort_file(path, " is a truncated or damaged Arrow file. Get a fresh copy of it.")
  )
}

read_arrow <- function(path) {
  with_reader(path, function(reader) {
    table <- reader$read_table()
    table$ValidateFull()
    without_r_objects(table)
  })
}

# Which of the two formats a file claims to be in; "" for any other file, and for what is not a file.
format_of <- function(path) {
  if (!is_arrow_file(path)) return("")
  schema <- with_reader(path, function(reader) reader$schema)
  columns <- schema$names
  if ("schema_version" %in% columns && any(c("format", "scores.cells") %in% columns)) {
    return(if ("method" %in% columns) "" else "result")
  }
  if (schema_file("scores")$metadata_key %in% names(schema$raw_metadata)) "scores" else ""
}

# An earlier file of the same format is replaced, but only once the new one is whole.
write_arrow <- function(table, path, format) {
  force(table)
  check_target(path, format)
  target <- normalizePath(path, mustWork = FALSE)
  temporary <- tempfile(".tmp", dirname(target), ".arrow")
  on.exit(unlink(temporary, expand = FALSE))
  failed <- function(why) abort_file(path, " could not be written and is unchanged: ", conditionMessage(why))
  tryCatch(
    {
      dir.create(dirname(target), showWarnings = FALSE, recursive = TRUE)
      write_ipc(table, temporary)
      if (file.exists(target)) Sys.chmod(temporary, file.mode(target), use_umask = FALSE)
      file.rename(temporary, target)
    },
    error = failed, warning = failed
  )
  invisible(path)
}

write_ipc <- function(table, path) {
  file <- arrow::FileOutputStream$create(path)
  on.exit(file$close())
  writer <- arrow::RecordBatchFileWriter$create(file, table$schema)
  writer$write_table(table)
  writer$close()
}

check_target <- function(path, format) {
  if (grepl("[.](csv|tsv|txt|gz|jsonl?|parquet|xlsx?|ya?ml|rds)$", check_path(path), ignore.case = TRUE)) {
    abort_file("A ", format, " file is an Arrow file, so ", path, " is the wrong name. End it in .arrow.")
  }
  if (is_arrow_file(path) && tryCatch(format_of(path) != format, steadyrank_file_error = function(error) FALSE)) {
    abort_file(path, " holds a table that is not a ", format, " file, which would be lost. Choose another name.")
  }
}
