knitted <- function(text, ...) knitr::knit(text = text, quiet = TRUE, envir = list2env(list(...)))

test_that("a results table keeps its typesetting until it is changed", {
  cells <- skipper()
  cells$status <- c("ok", "ok", "ok", "failed", "ok", "ok")
  table <- afresh(quietly(sr_results_table(cells, metric = "accuracy")))
  expect_equal(table$easy[match(c("A", "B", "C"), table$method)], c(0.9, 0.95, 0.8))
  expect_output(print(table), "\\*\\*0.950?\\*\\*.*failed")
  expect_match(sr_format_table(table, "latex"), "\\\\textbf\\{0.950?\\}")
  expect_match(readLines(sr_write_table(table, tempfile(fileext = ".md")))[3], "\\*\\*0.950?\\*\\*")
  expect_match(knitted(c("```{r}", "table", "```"), table = table), "\n\\| B +\\| +\\*\\*0.950?\\*\\*")
  table$easy <- 100 * table$easy
  expect_match(sr_format_table(table), "95")
  expect_no_match(sr_format_table(table), "0.95", fixed = TRUE)
})

test_that("the methods paragraph is knitted inline as text", {
  run <- quietly(sr_rank(cbind("*x*" = c(A = 2, B = 1), y = c(1, 3)), "higher", aggregation = "topsis"))
  text <- knitted("Methods. `r sr_methods_text(run)`", run = run)
  expect_match(text, "^Methods[.] .*\\\\\\*x\\\\\\* \\(higher is better\\).*Hwang and Yoon 1981")
  expect_no_match(text, "Springer")
  expect_match(toBibtex(sr_methods_text(run)), "author = {Hwang, C. L. and Yoon, K.}", fixed = TRUE, all = FALSE)
})

test_that("a run is tidied and printed with its measured values", {
  run <- quietly(sr_rank(quality_and_time()))
  wanted <- data.frame(score = c(0.99, 0.75, 0.51), accuracy = c(0.99, 0.75, 0.51), runtime = c(10.2, 10.1, 10))
  expect_equal(tidy(run)[names(wanted)], wanted)
  expect_output(print(run), "A +1 +0.990 +0.990 +10.200")
  both <- rbind(glance(run), glance(sr_rank(run, weights = c(accuracy = 1, runtime = 9))))
  expect_equal(both$first, c("A", "C"))
  expect_equal(both$weighting, c("equal", "stated"))
})

test_that("every report has a tidy table and one row of single values", {
  audit <- awkward_audit()
  for (report in c(list(audit), lapply(summary(audit)$report, function(name) audit[[name]]))) {
    expect_s3_class(tidy(report), "data.frame", exact = TRUE)
    expect_true(all(lengths(glance(report)) == 1) && all(vapply(glance(report), is.atomic, NA)))
  }
  expect_equal(glance(audit$dataset_concordance)$mean_tau, audit$dataset_concordance$mean_tau)
})

test_that("an altered result is refused, and when allowed marks what is made from it", {
  run <- sr_rank(sr_example())
  run$ranking$score[1] <- 1
  for (use in list(sr_rank, sr_paper_table, sr_read_scores, sr_methods_text)) {
    expect_error(use(run), "options(steadyrank.allow_altered = TRUE)", fixed = TRUE, class = "steadyrank_input_error")
  }
  scores <- withr::with_options(list(steadyrank.allow_altered = TRUE), sr_read_scores(run))
  expect_match(quietly(sr_rank(transform(scores, value = value)))$notes, "altered", all = FALSE)
})

test_that("a unit travels in a column, and is printed with the ranking", {
  scores <- sr_read_scores(
    cbind(runtime = c(a = 2, b = 3), wobble = c(1, 5)), c(wobble = "lower"), cards = list(wobble = list(unit = "mm"))
  )
  rows <- as.data.frame(scores)
  expect_identical(unique(rows$metric.unit[rows$metric == "wobble"]), "mm")
  rows$metric.unit[rows$metric == "runtime"] <- "ms"
  run <- sr_rank(sr_read_scores(sr_write_scores(rows, tempfile(fileext = ".arrow"))))
  stored <- sr_read_result(sr_write_result(run, tempfile(fileext = ".arrow")))
  expect_output(print(stored), "Units: runtime (ms), wobble (mm).", fixed = TRUE)
  expect_output(print(sr_paper_table(run)), "wobble (mm)", fixed = TRUE)
})

test_that("averages over fewer datasets are marked in print, also in a result that does not list them", {
  rows <- data.frame(method = c("a", "a", "a", "b", "b"), dataset = c("x", "y", "z", "x", "y"), accuracy = 5:9 / 10)
  run <- older <- quietly(sr_rank(rows))
  older$partial <- NULL
  for (result in list(run, older)) {
    printed <- utils::capture.output(print(result))
    expect_match(grep("^b +1 ", printed, value = TRUE), " (\u2021|[*])0.850 ")
    expect_match(grep("^a +2 ", printed, value = TRUE), " 0.600 ")
    expect_match(printed, "^(\u2021|[*]) Over fewer datasets", all = FALSE)
  }
})

test_that("a table takes a caption, a label and digits, and keeps them", {
  table <- sr_caption(quietly(sr_results_table(quality_and_time())), "Time_taken", "tab:time", digits = 1)
  expect_match(sr_format_table(table, "latex"), "Time\\_\\allowbreak{}taken}\\label{tab:time}", fixed = TRUE)
  expect_match(readLines(sr_write_table(table, tempfile(fileext = ".md"))), " 10[.]2 ", all = FALSE)
  expect_match(sr_format_table(table, transpose = TRUE), "Method +\\| +A ")
})

test_that("a paper in R Markdown renders to PDF and Word", {
  skip_if_not(rmarkdown::pandoc_available() && nzchar(Sys.which("pdflatex")))
  source <- file.path(withr::local_tempdir(), "paper.Rmd")
  writeLines(c(
    "---", "title: A paper", "---", "`r sr_methods_text(audit)`", "", "`r sr_results_text(audit, 'extra_trees')`", "",
    "```{r, echo = FALSE}", "sr_caption(sr_results_table(audit, metric = 'accuracy'), 'By dataset.', 'tab:each')",
    "sr_plot(audit, 'gaps', method = 'extra_trees', paper = TRUE)", "```"
  ), source)
  audit <- sr_audit(sr_example(), checks = "bootstrap")
  pdf <- rmarkdown::render(source, rmarkdown::pdf_document(keep_tex = TRUE), quiet = TRUE)
  latex <- paste(readLines(sub("pdf$", "tex", pdf)), collapse = " ")
  expect_match(latex, "extra\\_\\allowbreak{}trees ranks 4th of 10", fixed = TRUE)
  expect_match(latex, "\\label{tab:each}", fixed = TRUE)
  expect_gt(file.size(pdf), 1e4)
  word <- utils::unzip(rmarkdown::render(source, "word_document", quiet = TRUE), exdir = dirname(source))
  text <- paste(readLines(grep("/document.xml$", word, value = TRUE), warn = FALSE), collapse = " ")
  for (part in c("extra_trees ranks 4th of 10", "By dataset.")) expect_match(text, part, fixed = TRUE)
  expect_gt(lengths(gregexpr("<w:tbl>", text, fixed = TRUE)), 1)
})

test_that("a printed ranking heads its score with the name that the result stores", {
  heading <- function(result) grep("^method +rank ", utils::capture.output(print(result)), value = TRUE)
  run <- older <- sr_rank(sr_example())
  expect_match(heading(run), " Win rate ")
  expect_match(heading(sr_audit(run, checks = "bootstrap")), " Win rate ")
  expect_match(heading(sr_rank(run, pooling = "elo")), " Elo")
  older$scoring <- NULL
  expect_match(heading(older), " score ")
})
