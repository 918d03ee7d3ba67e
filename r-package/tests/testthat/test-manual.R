test_that("the manual's R examples run", {
  pages <- c(outside("README.md"), list.files(outside("docs"), "[.]md$", full.names = TRUE))
  ran <- 0
  for (page in normalizePath(pages)) {
    text <- paste(readLines(page, encoding = "UTF-8"), collapse = "\n")
    blocks <- regmatches(text, gregexpr("(?s)(?<=\n```r\n).*?(?=\n```)", text, perl = TRUE))[[1]]
    if (!length(blocks)) next
    withr::with_tempdir(withr::with_pdf("figures.pdf", {
      code <- parse(text = blocks)
      expect_no_error(quietly(utils::capture.output(source(exprs = code, local = new.env(), echo = TRUE))))
    }))
    ran <- ran + length(blocks)
  }
  expect_gte(ran, 3)
})
