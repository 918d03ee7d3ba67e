# Answers each line of JSON on standard input: runs `setup`, times `call`, and returns the value of `answer`.
requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) {
  request <- jsonlite::fromJSON(line)
  now <- function() if (request$cpu) sum(proc.time()[1:2]) else as.numeric(Sys.time())
  run <- function(code) suppressMessages(eval(str2expression(code), globalenv()))
  reply <- tryCatch(
    {
      x <- array(readBin(request$file, "double", prod(request$shape)), request$shape)
      x[is.nan(x)] <- NA
      run(request$setup)
      seconds <- c()
      while (length(seconds) < request$fewest || sum(seconds) < request$patience) {
        start <- now()
        result <- run(request$call)
        seconds <- c(seconds, max(now() - start, 1e-3 * request$cpu))
      }
      list(seconds = min(seconds), answer = run(request$answer))
    },
    error = function(condition) list(error = conditionMessage(condition))
  )
  cat(jsonlite::toJSON(reply, auto_unbox = TRUE, digits = NA, na = "null", force = TRUE), "\n")
}
