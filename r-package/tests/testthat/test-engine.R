# A Python of its own that has no package, or an engine that only states its version.
bare_python <- function(version = NULL, env = parent.frame()) {
  bridge()
  folder <- withr::local_tempdir(.local_envir = env)
  system2(reticulate::py_exe(), c("-m", "venv", "--without-pip", shQuote(folder)))
  if (!is.null(version)) {
    site <- Sys.glob(file.path(folder, "lib", "python3.??", "site-packages"))
    writeLines(sprintf('__version__ = "%s"', version), file.path(site, "steadyrank.py"))
  }
  file.path(folder, "bin", "python")
}

trying <- quote(tryCatch(sr_example(), steadyrank_engine_error = function(error) cat(conditionMessage(error))))

test_that("a chosen Python with no engine, or another version, gives the one command that mends it", {
  for (version in list(NULL, "0.0.1")) {
    python <- bare_python(version)
    output <- in_new_session(trying, c(RETICULATE_PYTHON = python))
    expect_match(output, if (is.null(version)) "has no steadyrank engine" else "has the steadyrank engine 0.0.1")
    expect_match(output, sprintf('steadyrank::sr_install_engine(python = "%s")', python), fixed = TRUE)
  }
})

test_that("a Python that has the engine is found behind one that has not", {
  venv <- dirname(dirname(bare_python()))
  output <- in_new_session(quote(cat(nrow(sr_example()))), c(RETICULATE_PYTHON = NA, VIRTUAL_ENV = venv))
  expect_equal(output, as.character(10 * 16 * 4 * 5))
})

test_that("nothing is installed during a check, or when that is switched off", {
  path <- paste(dirname(bare_python()), Sys.getenv("PATH"), sep = ":")
  home <- withr::local_tempdir()
  for (off in list(c("_R_CHECK_PACKAGE_NAME_" = "other"), c(STEADYRANK_INSTALL = "false"))) {
    output <- in_new_session(trying, c(RETICULATE_PYTHON = NA, PATH = path, R_USER_DATA_DIR = home, off))
    expect_match(output, "is not installed. Install it with\n  steadyrank::sr_install_engine()", fixed = TRUE)
  }
  expect_length(list.files(home, recursive = TRUE), 0)
})

test_that("the engine is never installed by its bare name", {
  expect_error(sr_install_engine(source = "steadyrank"), "must be a folder", class = "steadyrank_engine_error")
})

test_that("the package and its engine have one version", {
  expect_equal(reticulate::py_to_r(bridge()$VERSION), as.character(utils::packageVersion("steadyrank")))
})

test_that("a long call shows its progress and can be interrupted", {
  long <- bquote({
    options(steadyrank.progress = TRUE)
    scores <- sr_example()
    # Another process sends the signal, so that it arrives while the engine is at work.
    sent <- FALSE
    interrupt <- function(message) {
      if (sent || !grepl("[0-9] of [0-9]", conditionMessage(message))) return()
      sent <<- TRUE
      system(paste("sleep 0.1 && kill -INT", Sys.getpid()), wait = FALSE)
    }
    tryCatch(
      withCallingHandlers(
        sr_smaa(array(stats::runif(3000), c(300, 10)), "higher", draws = 1e6, aggregation = "topsis"),
        message = interrupt
      ),
      interrupt = function(condition) cat("interrupted\n")
    )
    cat(nrow(sr_rank(scores)$ranking), "ranked")
  })
  expect_match(in_new_session(long), ": [0-9]+ of [0-9]+.*interrupted\n10 ranked")
})
